// Rules has a fault for each rule, named by the first argument. With a second
// argument it runs the near miss. The line at fault is marked with the rule's @id.
package main

import (
	"os"
	"runtime/debug"
	"syscall"
	"time"
)

var (
	near = len(os.Args) > 2
	sink any
	sum  uint64
)

var faults = map[string]func(){
	"healthy": func() { repeat(func() { think(1000) }) },

	"hot-allocation":    hotAllocation,
	"loop-invariant":    loopInvariant,
	"growing-container": growingContainer,
	"concatenation":     concatenation,
	"large-local":       largeLocal,
	"zeroing":           zeroing,
	"forty":             forty,
	"small-integer":     smallInteger,
	"index":             index,
	"read-all":          readAll,
	"copy-to-buffer":    copyToBuffer,

	"stack-growth":     stackGrowth,
	"goroutine-pileup": pileup,
	"locked-thread":    lockedThread,
	"scheduler-churn":  churn,
	"lock-contention":  contend,

	"pool-misses":     poolMisses,
	"pool-no-put":     poolNoPut,
	"pool-oversized":  poolOversized,
	"pool-huge-first": poolHugeFirst,
	"pool-boxing":     poolBoxing,

	"gc-small-heap":   smallHeap,
	"gc-assist":       assists,
	"gc-long-pause":   longPause,
	"gc-limit-thrash": thrash,
	"gc-headroom":     headroom,
	"gc-forced":       forced,
	"gc-scan-heavy":   scanHeavy,
	"heap-growth":     heapGrowth,

	"heap-retained":   retained,
	"memory-overhead": burst,
	"out-of-memory":   hugeRequest,
}

func main() { faults[os.Args[1]]() }

// either returns a value for the fault, or another for its near miss.
func either[T any](fault, nearMiss T) T {
	if near {
		return nearMiss
	}
	return fault
}

// repeat calls step for a fixed amount of CPU time, so that a busy machine gives as many samples.
func repeat(step func()) { repeatFor(400*time.Millisecond, step) }

func repeatFor(cpu time.Duration, step func()) {
	for start, batch := used(), 1; used()-start < cpu; {
		began := time.Now()
		for range batch {
			step()
		}
		if time.Since(began) < time.Millisecond {
			batch *= 2
		}
	}
}

func used() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// think works for about n nanoseconds.
//
//go:noinline
func think(n int) {
	x := sum
	for i := range uint64(n) {
		x = x*31 + i
	}
	sum = x
}

// coldly runs a fault all the time or, for the near miss, on a cold line.
func coldly(fault func()) {
	debug.SetGCPercent(400)
	repeat(func() {
		if fault(); near {
			think(5_000_000)
		}
	})
}
