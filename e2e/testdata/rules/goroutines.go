package main

import (
	"runtime"
	"runtime/debug"
	"sync"
)

//go:noinline
func descend(levels int) int {
	if levels == 0 {
		return 0
	}
	return descend(levels-1) + 1
}

// The near miss goes as deep, in one goroutine.
func stackGrowth() {
	runtime.GOMAXPROCS(1)
	done := make(chan int, 1)
	repeat(func() {
		if near {
			done <- descend(2000)
		} else {
			go func() { done <- descend(2000) }() // @stack-growth
		}
		<-done
	})
}

// The near miss has as many goroutines, but they are workers.
func pileup() {
	var wg sync.WaitGroup
	jobs := make(chan int)
	for range 3000 {
		go func() { // @goroutine-pileup
			for range jobs {
				think(10_000)
				wg.Done()
			}
		}()
	}
	for i := 0; near && i < 30_000; i++ {
		wg.Add(1)
		jobs <- i
	}
	wg.Wait()
}

// The near miss is locked too, but gets its work in batches.
func lockedThread() {
	calls, done := make(chan int), make(chan bool, 1)
	go func() {
		runtime.LockOSThread()
		for n := range calls { // @locked-thread
			think(n)
			done <- true
		}
	}()
	repeat(func() {
		calls <- either(10, 2_000_000)
		<-done
	})
}

func churn() {
	debug.SetGCPercent(400)
	runtime.GOMAXPROCS(1)
	ping, pong := make(chan int), make(chan int)
	pass := func(in, out chan int) { out <- <-in } // @scheduler-churn
	go func() {
		for pong <- 0; ; {
			pass(ping, pong)
		}
	}()
	repeat(func() {
		if pass(pong, ping); near {
			think(100_000)
		}
	})
}
