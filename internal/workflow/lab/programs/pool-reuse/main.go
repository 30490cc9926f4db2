// Pool-reuse counts the objects that a sync.Pool has to make for 1,024 uses.
// Run it with GOGC=off, so that the only collections are those that it asks for.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"gotoll/internal/workflow/lab/programs/harness"
)

const uses = 1024

type object struct{ uses int }

var made int64

var pool = sync.Pool{New: func() interface{} {
	atomic.AddInt64(&made, 1)
	return new(object)
}}

func main() {
	harness.Main(map[string]func(){
		"serial":     serial,
		"concurrent": func() { concurrently(func() {}) },
		"sleep":      func() { concurrently(func() { time.Sleep(100 * time.Millisecond) }) },
		"print":      func() { concurrently(func() { fmt.Fprint(os.Stderr, ".") }) },
		"one-gc":     func() { afterCollections(1) },
		"two-gcs":    func() { afterCollections(2) },
	})
	harness.Report("made", float64(made))
}

func use(whileHolding func()) {
	o := pool.Get().(*object)
	o.uses++
	whileHolding()
	pool.Put(o)
}

func serial() {
	for i := 0; i < uses; i++ {
		use(func() {})
	}
}

// concurrently gives each use a goroutine.
func concurrently(whileHolding func()) {
	var done sync.WaitGroup
	done.Add(uses)
	for i := 0; i < uses; i++ {
		go func() {
			use(whileHolding)
			done.Done()
		}()
	}
	done.Wait()
}

// afterCollections fills the pool, collects, and then takes as many out again.
func afterCollections(n int) {
	for i := 0; i < uses; i++ {
		pool.Put(new(object))
	}
	for i := 0; i < n; i++ {
		runtime.GC()
	}
	for i := 0; i < uses; i++ {
		pool.Get().(*object).uses++
	}
}
