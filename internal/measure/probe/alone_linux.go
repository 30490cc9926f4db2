package probe

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ErrNotCounting says that a process with probes has no counters of its own.
var ErrNotCounting = errors.New("it does not count by itself")

// OpenAlone returns the counters of a process that was started with GOTOLL=1, and keeps
// other gotolls from them until they are closed. The process must have passed Check.
func OpenAlone(pid int) (*Counters, error) {
	dir := fmt.Sprintf("/proc/%d/fd", pid)
	descriptors, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, d := range descriptors {
		path := filepath.Join(dir, d.Name())
		if name, _ := os.Readlink(path); !strings.HasPrefix(name, "/memfd:"+tollAloneName+" ") {
			continue
		}
		file, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
			file.Close()
			return nil, errors.New("another gotoll is measuring it; try again when that has ended")
		}
		return &Counters{file: file, capacity: tollAloneBytes}, nil
	}
	return nil, ErrNotCounting
}

// settleTime is how long after a window's end any hook that was counting into it is taken to have returned.
const settleTime = time.Second

// EmptyWindow frees what the last window of a process that is alone has counted, and readies a new one for OpenWindow.
func (c *Counters) EmptyWindow() error {
	h, err := c.header()
	if err != nil {
		return err
	}
	if h.window != tollOutside { // its gotoll was killed
		if err := c.CloseWindow(); err != nil {
			return err
		}
		h.closed = uint64(monotonicNow())
	}
	time.Sleep(min(settleTime-(monotonicNow()-time.Duration(h.closed)), settleTime))

	const half = tollAloneBytes / 2
	var buckets [tollBuckets]tollRef
	c.window = max(Window(h.lastWindow), Measured) + 1
	c.lastCycle = h.cycles
	err = errors.Join(
		put(c, unsafe.Offsetof(tollHeader{}.passingBuckets), &buckets),
		unix.Fallocate(int(c.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, half, half),
		put(c, unsafe.Offsetof(h.passingUsed), new(uint64(half))),
		put(c, unsafe.Offsetof(h.lastWindow), &c.window),
	)
	if err == nil {
		c.before, err = c.Snapshot()
	}
	return err
}

// Age returns the time since a process started counting.
func (c *Counters) Age() time.Duration {
	h, _ := c.header()
	return monotonicNow() - time.Duration(h.started)
}

// monotonicNow reads the runtime's clock.
func monotonicNow() time.Duration {
	var t unix.Timespec
	unix.ClockGettime(unix.CLOCK_MONOTONIC, &t)
	return time.Duration(t.Nano())
}
