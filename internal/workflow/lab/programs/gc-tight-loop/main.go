// Gc-tight-loop collects while another goroutine is in a loop that makes no
// calls. Run it with GOMAXPROCS=2, with and without GODEBUG=asyncpreemptoff=1.
package main

import (
	"runtime"
	"sync/atomic"

	"gotoll/internal/workflow/lab/programs/harness"
)

var (
	result  uint32
	looping int32
)

//go:noinline
func spin(n int) {
	atomic.StoreInt32(&looping, 1) // after the prologue, which is the last place to stop
	x := result
	for i := 0; i < n; i++ {
		x = x*1664525 + 1013904223
	}
	result = x
}

func main() { harness.Main(map[string]func(){"collect": collect}) }

func collect() {
	const length = 0.1 // seconds
	n := int(length / harness.Time(spin)[0])
	runtime.GC()
	before := harness.Memory().PauseTotalNs

	looping = 0
	took := make(chan float64)
	go func() { took <- harness.Seconds(func() { spin(n) }) }()
	for atomic.LoadInt32(&looping) == 0 {
		runtime.Gosched()
	}
	runtime.GC()
	harness.Report("loop", <-took)
	harness.Report("pause", float64(harness.Memory().PauseTotalNs-before)/1e9)
}
