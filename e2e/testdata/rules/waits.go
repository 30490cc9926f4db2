package main

import (
	"sync"
	"time"
)

var shared sync.Mutex

// contend sleeps under a lock or, for the near miss, after it.
func contend() {
	var all sync.WaitGroup
	for range 8 {
		all.Add(1)
		go func() {
			defer all.Done()
			for range 20 {
				shared.Lock() // @lock-contention
				time.Sleep(either(2*time.Millisecond, 0))
				shared.Unlock()
				time.Sleep(either(0, 2*time.Millisecond))
			}
		}()
	}
	all.Wait()
}
