package runtime

// The testing package gives each timed part of a benchmark a window of its
// own. Every tally belongs to a window, so a timer's switch costs one store.

import (
	"internal/runtime/atomic"
	"unsafe"
)

// tollWindows is the last window given out. The one after tollOutside is the supervisor's.
var tollWindows uint64 = tollOutside + 1

// tollInCensus says that the running benchmark is one that a census counts.
var tollInCensus bool

func TollNewWindow() uint64 { return atomic.Xadd64(&tollWindows, 1) }

func TollEnter(window uint64) {
	systemstack(func() {
		toll.window = window
		if toll.census != 0 {
			debug.malloc = tollInCensus && window != tollOutside // see census.go
		}
		tollCurrentTotals() // for tollSampledForeign
	})
}

// TollLeave closes the current window and returns the goroutine gauge.
func TollLeave() uint64 {
	TollEnter(tollOutside)
	return atomic.Load64(&toll.gauge)
}

// A TollResult is what the testing package measured in a window. Times are ns.
type TollResult struct{ Window, Iterations, Wall, CPU, Bytes, Objects, Gauge uint64 }

// TollReport names the window whose result go test is about to print.
func TollReport(name string, r TollResult) {
	if !tollOn || toll.census != 0 && !tollInCensus {
		return
	}
	key := [...]uint64{r.Window}
	e := tollNew(tollKindBench, key[:], unsafe.Sizeof(tollBench{})+uintptr(len(name)))
	if e == nil {
		tollLose()
		return
	}
	*(*tollBench)(e.value()) = tollBench{
		iterations: r.Iterations, wall: r.Wall, cpu: r.CPU, allocBytes: r.Bytes, allocObjects: r.Objects,
		gauge: r.Gauge, procs: uint64(gomaxprocs), nameLength: uint64(len(name)),
	}
	copy(unsafe.Slice((*byte)(add(e.value(), unsafe.Sizeof(tollBench{}))), len(name)), name)
	e.publish()
}
