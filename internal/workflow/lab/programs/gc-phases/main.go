// Gc-phases puts the collector to work on a known heap. Most of what it shows
// is in the runtime's own account: run it with GODEBUG=gctrace=1, and read the
// cycles after the one that it prints as "warm".
package main

import (
	"flag"
	"runtime"
	"runtime/debug"
	"unsafe"

	"gotoll/internal/workflow/lab/programs/harness"
)

var heap = flag.Int("heap", 64<<20, "bytes of live heap")

const recordSize = 64

// A node is a record of a tree.
type node struct {
	left, right *node
	_           [recordSize - 2*unsafe.Sizeof(uintptr(0))]byte
}

// The collector must find these live.
var (
	Tree    *node
	Table   [][recordSize]byte
	Garbage *node
)

func plant(nodes int) *node {
	if nodes == 0 {
		return nil
	}
	return &node{left: plant(nodes / 2), right: plant((nodes - 1) / 2)}
}

func main() {
	harness.Main(map[string]func(){
		"churn":    churn,
		"pointers": func() { mark(func() { Tree = plant(*heap / recordSize) }) },
		"flat":     func() { mark(func() { Table = make([][recordSize]byte, *heap/recordSize) }) },
		"sweep":    sweep,
	})
}

// settle builds the live heap, and reports the cycles that are to be ignored.
func settle(build func()) {
	percent := debug.SetGCPercent(-1)
	build()
	runtime.GC()
	debug.SetGCPercent(percent)
	harness.Report("warm", float64(harness.Memory().NumGC))
}

// churn allocates as fast as one goroutine can, for about five cycles.
func churn() {
	settle(func() { Tree = plant(*heap / recordSize) })
	for i := 0; i < 5*(*heap/recordSize+1<<16); i++ {
		Garbage = new(node)
	}
}

// mark collects with nothing else to do.
func mark(build func()) {
	settle(build)
	for i := 0; i < 3; i++ {
		runtime.GC()
	}
}

// sweep times a collection of nothing but garbage. runtime.GC returns only
// when all is swept, so what the cycle's log does not account for is sweeping.
func sweep() {
	debug.SetGCPercent(-1)
	settle(func() {})
	for i := 0; i < *heap/recordSize; i++ {
		Garbage = new(node)
	}
	harness.Report("collection", harness.Seconds(runtime.GC))
}
