// Anchors gives each probe something to count, and imports little so as to build fast.
package main

import (
	"runtime"
	"sync"
)

var (
	pool = sync.Pool{New: func() any { return new([1 << 20]byte) }}
	sink byte
)

func main() {
	var wg sync.WaitGroup
	for range 40 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			var frame [8 << 10]byte
			for i, b := range pool.Get().(*[1 << 20]byte) {
				frame[i%len(frame)] += b
			}
			sink = frame[sink]
		}()
		wg.Wait()
	}
	runtime.GC()
}
