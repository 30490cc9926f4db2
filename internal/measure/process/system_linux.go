package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// processAttributes can give a child its own group, and have it die with gotoll.
func processAttributes(ownGroup, dieWithParent bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: ownGroup}
	if dieWithParent {
		attributes.Pdeathsig = syscall.SIGKILL
	}
	return attributes
}

func signalGroup(leader *os.Process, sig syscall.Signal) { syscall.Kill(-leader.Pid, sig) }

// awaitExit waits for a child to exit without reaping it, and reports whether it could.
func awaitExit(pid int) bool {
	for {
		var info unix.Siginfo
		if err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT, nil); err != unix.EINTR {
			return err == nil
		}
	}
}

// cpuTime returns the CPU time of a process itself, and whether it exists.
func cpuTime(pid int) (time.Duration, bool) {
	const schedulerClock = 2 // a process's clock id is as clock_getcpuclockid makes it
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &t)
	return time.Duration(t.Nano()), err == nil && pid > 0
}

func procStatus(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return string(text)
}

func executableOf(pid int) string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return path
}

// findBelow returns a process, or its first descendant, that was started as path; or zero.
func findBelow(pid int, path string) int {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // unlike exe, another user's can be read
	if strings.HasPrefix(string(command), path+"\x00") {
		return pid
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(word)
			if found := findBelow(child, path); found != 0 {
				return found
			}
		}
	}
	return 0
}

// readQueued updates the time that each thread has waited for a core.
func readQueued(pid int, queued map[string]time.Duration) {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	present := map[string]bool{"": true}
	for _, thread := range threads {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", pid, thread.Name()))
		var ran, waited int64
		if n, _ := fmt.Sscan(string(text), &ran, &waited); n == 2 {
			queued[thread.Name()], present[thread.Name()] = time.Duration(waited), true
		}
	}
	for thread, waited := range queued {
		if !present[thread] { // threads that have ended share one key
			queued[""] += waited
			delete(queued, thread)
		}
	}
}

func resetPeakRSS(pid int) { os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0) }

// peakRSS returns a reaped child's peak resident size, or zero if it cannot be
// told: the mark survives exec, so it starts at the parent's.
func peakRSS(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10
	if peak <= statusBytes(procStatus(os.Getpid()), "VmHWM") {
		return 0
	}
	return peak
}

// writePipe returns a pipe, and whether each read from it gives exactly one write.
func writePipe() (r, w *os.File, packets bool, err error) {
	var fds [2]int
	if unix.Pipe2(fds[:], unix.O_CLOEXEC|unix.O_DIRECT) != nil {
		r, w, err = os.Pipe()
		return r, w, false, err
	}
	// Each write takes a page of the pipe, and the runtime makes some 60 for a cycle.
	unix.FcntlInt(uintptr(fds[0]), unix.F_SETPIPE_SZ, 1<<20)
	unix.SetNonblock(fds[0], true) // so that a read can have a deadline
	return os.NewFile(uintptr(fds[0]), "stderr"), os.NewFile(uintptr(fds[1]), "stderr"), true, nil
}
