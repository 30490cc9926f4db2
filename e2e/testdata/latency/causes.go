package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

// long is far above what a busy machine adds to a request.
const long = 80 * time.Millisecond

var (
	pricesLock sync.Mutex
	prices     = map[string]int{}
)

func lock() http.HandlerFunc {
	go func() {
		for range time.Tick(3 * long / 2) { // an idle ticker, which is no problem
			refresh()
		}
	}()
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(2 * time.Millisecond)
		pricesLock.Lock() // @lock
		prices[r.PathValue("id")]++
		pricesLock.Unlock()
	}
}

func refresh() {
	pricesLock.Lock() // @holder
	defer pricesLock.Unlock()
	time.Sleep(long) // @held-across
	clear(prices)
}

func semaphore() http.HandlerFunc {
	slots := make(chan struct{}, 1)
	return func(w http.ResponseWriter, r *http.Request) {
		slots <- struct{}{} // @semaphore
		time.Sleep(5 * time.Millisecond)
		<-slots // @release
	}
}

// backend starts a server in this process, and returns its URL.
func backend(delay func() time.Duration) string {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay())
		io.WriteString(w, "answer")
	})).URL
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

func finish(answer *http.Response, err error) {
	if err == nil {
		io.Copy(io.Discard, answer.Body)
		answer.Body.Close()
	}
}

func upstream() http.HandlerFunc {
	isSlow := every(20)
	url := backend(func() time.Duration {
		if isSlow() {
			return long
		}
		return 0
	})
	return func(w http.ResponseWriter, r *http.Request) {
		finish(client.Get(url)) // @upstream
	}
}

func trips() http.HandlerFunc {
	url := backend(func() time.Duration { return 2 * time.Millisecond })
	return func(w http.ResponseWriter, r *http.Request) {
		for range 40 {
			finish(client.Get(url)) // @trips
		}
	}
}

func sleep() http.HandlerFunc {
	isSlow := every(20)
	return func(w http.ResponseWriter, r *http.Request) {
		if isSlow() {
			time.Sleep(long) // @sleep
		}
	}
}

func blockingCall() http.HandlerFunc {
	isSlow := every(20)
	return func(w http.ResponseWriter, r *http.Request) {
		for slow, end := isSlow(), time.Now().Add(long); slow && time.Now().Before(end); {
			syscall.Select(0, nil, nil, nil, until(end)) // @syscall
		}
	}
}

// until returns the time left for a system call, which a signal may end early.
func until(end time.Time) *syscall.Timeval {
	left := syscall.NsecToTimeval(int64(max(time.Until(end), 0)))
	return &left
}

var sink uint64

func work() http.HandlerFunc {
	isSlow := every(20)
	return func(w http.ResponseWriter, r *http.Request) {
		if isSlow() {
			spin(40_000_000)
		}
	}
}

func spin(n int) {
	x := uint64(n)
	for i := 0; i < n; i, x = i+1, x*x*2862933555777941757+3037000493 { // @work
	}
	sink = x
}

func cores() http.HandlerFunc {
	runtime.GOMAXPROCS(1)
	return func(w http.ResponseWriter, r *http.Request) { spin(3_000_000) }
}

type node struct{ left, right *node }

func tree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

var (
	live    *node
	garbage []byte
)

func assists() http.HandlerFunc {
	live = tree(22)
	debug.SetGCPercent(10)
	return func(w http.ResponseWriter, r *http.Request) {
		for range 8 {
			garbage = make([]byte, 256<<10) // @assists
		}
	}
}

// fanOut is slow in one of the goroutines that a request starts.
func fanOut() http.HandlerFunc {
	isSlow := every(60)
	return func(w http.ResponseWriter, r *http.Request) {
		var parts sync.WaitGroup
		for range 3 {
			parts.Add(1)
			go func() {
				defer parts.Done()
				if isSlow() {
					time.Sleep(long) // @fan-out
				}
			}()
		}
		parts.Wait()
	}
}

// workers is slow in a goroutine that is older than the request.
func workers() http.HandlerFunc {
	jobs, isSlow := make(chan chan bool), every(20)
	for range 32 {
		go func() {
			for done := range jobs {
				time.Sleep(time.Millisecond)
				if isSlow() {
					time.Sleep(long) // @workers
				}
				done <- true
			}
		}()
	}
	return func(w http.ResponseWriter, r *http.Request) {
		done := make(chan bool)
		jobs <- done
		<-done
	}
}
