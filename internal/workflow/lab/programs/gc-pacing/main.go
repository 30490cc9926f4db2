// Gc-pacing keeps 32 MiB live and shows when the collector runs. Run it with
// GOMAXPROCS=1 and any GOGC and GOMEMLIMIT. With GODEBUG=gctrace=1, the cycles
// after the one that it prints as "warm" show where each started.
package main

import (
	"runtime"

	"gotoll/internal/workflow/lab/programs/harness"
)

const (
	mib       = 1 << 20
	liveSize  = 32 * mib
	churnSize = 512 * mib
	rootsSize = 8 * mib
)

// Live and Garbage keep the allocations on the heap.
var Live, Garbage []byte

func main() {
	Live = make([]byte, liveSize)
	harness.Main(map[string]func(){"churn": churn, "goal": reportGoal, "deep-stack": func() { descend(rootsSize) }})
}

// reportGoal collects, and prints the goal that the runtime sets for the next cycle.
func reportGoal() {
	runtime.GC()
	m := harness.Memory()
	harness.Report("live", float64(m.HeapAlloc))
	harness.Report("goal", float64(m.NextGC))
}

func churn() {
	const piece = 2 << 10
	reportGoal()
	warm := harness.Memory().NumGC
	harness.Report("warm", float64(warm))
	for i := 0; i < churnSize/piece; i++ {
		Garbage = make([]byte, piece)
		runtime.Gosched() // let marking end soon: what is allocated meanwhile counts as live
	}
	harness.Report("cycles", float64(harness.Memory().NumGC-warm))
}

// descend reports the goal with that many bytes of stack in use.
func descend(bytes int) {
	var frame [16 << 10]byte
	if bytes > len(frame) {
		descend(bytes - len(frame))
	} else {
		reportGoal()
	}
	keep(frame[:])
}

//go:noinline
func keep(frame []byte) { frame[0]++ }
