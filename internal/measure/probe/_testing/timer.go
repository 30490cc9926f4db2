package testing

import (
	"runtime"
	"syscall"
)

// A tollTimer follows a benchmark's timer. Its hooks run outside the timed part.
type tollTimer struct {
	window, gauge uint64
	cpu, started  int64 // ns of the process's CPU time
}

func tollCPUTime() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func (t *tollTimer) start() {
	if t.window == 0 {
		t.window = runtime.TollNewWindow()
	}
	runtime.TollEnter(t.window)
	t.started = tollCPUTime()
}

func (t *tollTimer) stop() {
	t.cpu += tollCPUTime() - t.started
	t.gauge = runtime.TollLeave()
}

func (t *tollTimer) report(name string, r BenchmarkResult) {
	runtime.TollReport(name, runtime.TollResult{
		Window: t.window, Iterations: uint64(r.N), Wall: uint64(r.T), CPU: uint64(t.cpu),
		Bytes: r.MemBytes, Objects: r.MemAllocs, Gauge: t.gauge,
	})
}
