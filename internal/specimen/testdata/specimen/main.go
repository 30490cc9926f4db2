// Specimen writes, into the current folder, every kind of profile of a program
// whose answers are known. It builds with Go 1.11 and later. The samples beside
// it come from `GODEBUG=gctrace=1 specimen`, whose output up to "trace ends" is
// gc.log. Tests rely on its line numbers.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"time"

	"example.com/specimen/work"
)

func main() {
	runtime.GOMAXPROCS(2)
	runtime.MemProfileRate = 16 << 10
	forever := make(chan int)
	for i := 0; i < 3; i++ {
		go early(forever)
	}
	time.Sleep(10 * time.Millisecond)

	check(trace.Start(create("trace.out")))
	for i := 0; i < 7; i++ {
		go work.Hang()
	}
	var wg sync.WaitGroup
	gate := make(chan int)
	for i := 0; i < 20; i++ {
		wg.Add(1)
		go func() {
			defer wg.Done()
			<-gate
			work.Churn(250)
		}()
	}
	close(gate)
	wg.Wait()
	runtime.GC()
	runtime.GC()
	trace.Stop()
	println("trace ends")

	write("heap", "heap.pprof", 0)
	write("heap", "heap.txt", 1)
	write("goroutine", "goroutine.pprof", 0)
	write("goroutine", "goroutine.txt", 1)
	write("goroutine", "dump.txt", 2)
	write("goroutineleak", "leak.pprof", 0)
	write("goroutineleak", "leak.txt", 1)
	write("block", "block.pprof", 0)

	check(pprof.StartCPUProfile(create("cpu.pprof")))
	for start := time.Now(); time.Since(start) < 1500*time.Millisecond; {
		work.Churn(100)
	}
	pprof.StopCPUProfile()
	close(forever)
}

func early(c chan int) {
	runtime.LockOSThread()
	<-c
}

func write(profile, file string, debug int) {
	if p := pprof.Lookup(profile); p != nil {
		check(p.WriteTo(create(file), debug))
	}
}

func create(name string) *os.File {
	f, err := os.Create(name)
	check(err)
	return f
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
