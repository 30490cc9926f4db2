package main

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

type node struct{ left, right *node }

func tree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{tree(depth - 1), tree(depth - 1)} // @gc-scan-heavy
}

var garbage []byte

// spread allocates at many lines, so that none is to blame.
func spread() {
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
	garbage = make([]byte, 2000)
}

// The near miss has turned GOGC up already.
func smallHeap() {
	kept := tree(16)
	if near {
		debug.SetGCPercent(3000)
	}
	repeat(spread)
	runtime.KeepAlive(kept)
}

// The heap is too large for gc-small-heap, and its pointers too few for gc-scan-heavy. The near miss has turned GOGC up already.
func headroom() {
	debug.SetGCPercent(-1)
	kept, ballast := tree(19), make([]byte, 28<<20)
	debug.SetGCPercent(either(100, 3000))
	repeatFor(time.Second, spread)
	runtime.KeepAlive(kept)
	runtime.KeepAlive(ballast)
}

// The near miss allocates as often, but next to nothing.
func assists() {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(-1)
	kept, size := tree(19), either(256<<10, 16)
	debug.SetGCPercent(25)
	repeat(func() {
		garbage = make([]byte, size) // @gc-assist
		think(5000)
	})
	runtime.KeepAlive(kept)
}

// Under asyncpreemptoff=1, think cannot be stopped. The near miss returns from it often.
func longPause() {
	runtime.GOMAXPROCS(2)
	var started sync.WaitGroup
	started.Add(1)
	go func() {
		for started.Done(); ; runtime.Gosched() {
			think(either(150_000_000, 10_000))
		}
	}()
	started.Wait()
	for range 2 {
		time.Sleep(10 * time.Millisecond)
		runtime.GC()
	}
}

func thrash() {
	kept := tree(20) // 16 MiB
	debug.SetMemoryLimit(either[int64](20<<20, 100<<20))
	repeatFor(time.Second, spread)
	runtime.KeepAlive(kept)
}

func forced() {
	kept := tree(12)
	repeat(func() {
		if runtime.GC(); near { // @gc-forced
			think(150_000_000)
		}
	})
	runtime.KeepAlive(kept)
}

// The near miss keeps as much live, without pointers.
func scanHeavy() {
	debug.SetGCPercent(-1)
	if sink = make([]byte, 32<<20); !near {
		sink = tree(21)
	}
	debug.SetGCPercent(50)
	repeatFor(time.Second, spread)
}

// The near miss keeps only its last entries.
func heapGrowth() {
	debug.SetGCPercent(25)
	cache := map[int][]byte{}
	for i := range 2000 {
		if near {
			i %= 400
		}
		cache[i] = make([]byte, 64<<10) // @heap-growth
		think(200_000)
	}
	runtime.KeepAlive(cache)
}
