package probe

import (
	"errors"
	"math"
	"os"
	"time"
	"unsafe"

	"gotoll/internal/core/model"
)

// A Window is a stretch of a process's life that is counted apart.
type Window uint64

// The windows that gotoll can choose, as for a load. Benchmarks take later ones.
const (
	Outside  Window = tollOutside
	Measured Window = tollOutside + 1
)

// Counters is the file of one process. It may be read at any time, also after
// the process was killed.
type Counters struct {
	file      *os.File
	capacity  int64
	lastCycle uint64
	window    Window    // that OpenWindow opens
	before    *Snapshot // of a process that is alone, from just before that
}

// A Status is the cheap part of a process's counters.
type Status struct {
	Started  bool
	Exited   bool // it ran its exit hook, which set the fields below PID
	Replaced bool // by exec
	PID      int  // zero if unknown
	Point    model.Point
	// Memory is the runtime's part of the footprint, now and when it had most mapped.
	Memory, MostMemory model.Footprint

	CPU, Wall  time.Duration
	ProcStatus string // the text of /proc/self/status
}

// header reads all of the header but its buckets and its ring.
func (c *Counters) header() (*tollFixed, error) {
	h := new(tollFixed)
	_, err := c.file.ReadAt(bytesOf(h), 0)
	return h, err
}

// Status reads the process's state and running totals.
func (c *Counters) Status() (Status, error) {
	h, err := c.header()
	if err != nil {
		return Status{}, err
	}
	goroutines, stackBytes := unpackGauge(h.gauge)
	s := Status{
		Started: h.state != tollUnborn, Exited: h.state >= tollExited, Replaced: h.state == tollReplaced, PID: int(h.pid),
		Point: model.Point{
			Heap: int64(h.heap), AllocBytes: int64(h.allocated.bytes), AllocObjects: int64(h.allocated.objects),
			Cycles: int64(h.cycles), Goroutines: goroutines, StackBytes: stackBytes,
		},
		Memory: footprintOf(h.memory), MostMemory: footprintOf(h.mostMemory),
	}
	if s.Exited {
		s.CPU, s.Wall, s.ProcStatus = time.Duration(h.cpu), time.Duration(h.wall), string(h.status[:])
	}
	return s, nil
}

// footprintOf makes sense of figures that were not all read at one instant.
func footprintOf(m tollMemory) model.Footprint {
	spans, free, stacks := int64(m.spans), int64(m.free), max(int64(m.stacks), 0)
	return model.Footprint{
		Objects: min(max(int64(m.objects), 0), spans), Spans: spans, Free: free, Stacks: stacks,
		Tables: max(int64(m.mapped)-spans-free-stacks, 0), Live: int64(m.live),
		Goal: max(int64(m.goal), 0), // with the GC off, it is all ones
	}
}

func unpackGauge(gauge uint64) (goroutines, stackBytes int64) {
	return int64(gauge >> tollGaugeShift), int64(gauge%(1<<tollGaugeShift)) * 1024
}

// OpenWindow makes the process count apart from now on.
func (c *Counters) OpenWindow() error {
	h, err := c.header()
	if err != nil {
		return err
	}
	return errors.Join(
		put(c, unsafe.Offsetof(h.beforeMeasured), &h.allocated), put(c, unsafe.Offsetof(h.mostMemory), &h.memory),
		put(c, unsafe.Offsetof(h.window), &c.window),
	)
}

// CloseWindow ends that.
func (c *Counters) CloseWindow() error {
	return errors.Join(
		put(c, unsafe.Offsetof(tollFixed{}.window), new(Outside)), put(c, unsafe.Offsetof(tollFixed{}.closed), new(monotonicNow())),
	)
}

// put writes a field of the header.
func put[T any](c *Counters, offset uintptr, value *T) error {
	_, err := c.file.WriteAt(bytesOf(value), int64(offset))
	return err
}

// A Cycle is a GC cycle and the window that it ended in.
type Cycle struct {
	model.Cycle
	Window Window
}

// NewCycles returns the cycles up to number last that no earlier call returned,
// less any that the process has since written over.
func (c *Counters) NewCycles(last int64) []Cycle {
	var cycles []Cycle
	for n := max(c.lastCycle+1, uint64(max(last-tollRing+1, 1))); n <= uint64(last); n++ {
		var raw tollCycle
		offset := uint64(unsafe.Offsetof(tollHeader{}.ring)) + (n-1)%tollRing*uint64(unsafe.Sizeof(raw))
		if _, err := c.file.ReadAt(bytesOf(&raw), int64(offset)); err == nil && raw.number == n {
			cycles = append(cycles, Cycle{cycleOf(&raw), Window(raw.window)})
		}
		c.lastCycle = n
	}
	return cycles
}

func cycleOf(c *tollCycle) model.Cycle {
	cycle := model.Cycle{
		Number: int64(c.number), Start: int64(c.start),
		Pause1: int64(c.pause1), Mark: int64(c.mark), Pause2: int64(c.pause2),
		Assist: int64(c.assist), Background: int64(c.background), Idle: int64(c.idle),
		Trigger: int64(c.trigger), End: int64(c.end), Live: int64(c.live),
		Scan:   &model.Scan{Heap: int64(c.scanHeap), Stacks: int64(c.scanStacks), Globals: int64(c.scanGlobals)},
		Memory: &model.Memory{Allocated: int64(c.allocated), Mapped: int64(c.mapped)},
		Procs:  int64(c.procs), Forced: c.forced != 0, Limited: new(c.limited != 0),
	}
	if c.goal < math.MaxInt64/4 { // with the GC off, the goal is a little under the largest number
		cycle.Goal = int64(c.goal)
	}
	return cycle
}

// Close releases the file.
func (c *Counters) Close() { c.file.Close() }
