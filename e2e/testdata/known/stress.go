package main

import (
	"runtime"
	"runtime/debug"
	"sync"
)

func million() {
	var started, ended sync.WaitGroup
	release := make(chan struct{})
	for range 1_000_000 {
		started.Add(1)
		ended.Add(1)
		go func() { // @million
			started.Done()
			<-release
			ended.Done()
		}()
	}
	started.Wait()
	close(release)
	ended.Wait()
}

var poolArray [5000]sync.Pool

// manyPools has 5,000 pools in a variable and 5,000 on the heap. Each misses once.
func manyPools() {
	for i := range poolArray {
		for _, p := range []*sync.Pool{&poolArray[i], new(sync.Pool)} {
			p.Get()
			p.Put(&i)
		}
	}
	runtime.GC()
	runtime.GC()
}

// largeHeap keeps 5 GiB, which is past what 32 bits count.
func largeHeap() {
	debug.SetGCPercent(100)
	var kept [][]byte
	for range 5 << 10 {
		kept = append(kept, make([]byte, 1<<20)) // @large-heap
	}
	runtime.GC()
	runtime.KeepAlive(kept)
}

func manyCycles() {
	runtime.GOMAXPROCS(1)
	for range 100_000 {
		runtime.GC() // @cycles
	}
}
