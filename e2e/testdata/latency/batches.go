package main

import (
	"sync"
	"syscall"
	"time"
)

// batches are programs without requests, which the first argument names.
var batches = map[string]func(){"every-wait": everyWait, "starved": starved, "seconds": longWait, "ping-pong": pingPong}

func together(n int, f func()) {
	var all sync.WaitGroup
	for range n {
		all.Add(1)
		go func() {
			defer all.Done()
			f()
		}()
	}
	all.Wait()
}

func everyWait() {
	var mu sync.Mutex
	slots, url := make(chan bool, 2), backend(func() time.Duration { return 5 * time.Millisecond })
	together(4, func() {
		for range 10 {
			mu.Lock()                         // @every-lock
			time.Sleep(10 * time.Millisecond) // @every-sleep
			mu.Unlock()
		}
	})
	together(4, func() {
		for range 10 {
			slots <- true           // @every-channel
			finish(client.Get(url)) // @every-network
			<-slots
		}
	})
	for end := time.Now().Add(200 * time.Millisecond); time.Now().Before(end); {
		syscall.Select(0, nil, nil, nil, until(end)) // @every-syscall
	}
}

// starved has workers that one producer cannot keep busy.
func starved() {
	jobs := make(chan int)
	for range 4 {
		go func() {
			for range jobs { // @starved
			}
		}()
	}
	for i := range 200 {
		spin(1_000_000)
		jobs <- i // @producer
	}
}

// longWait is longer than 32 bits of nanoseconds.
func longWait() {
	time.Sleep(4500 * time.Millisecond) // @long
}

// pingPong waits so often that its waits are sampled, and then once for long.
func pingPong() {
	ping, pong := make(chan bool), make(chan bool)
	go func() {
		for range ping {
			pong <- true
		}
	}()
	for range 500_000 {
		ping <- true
		<-pong
	}
	time.Sleep(300 * time.Millisecond) // @after-burst
}
