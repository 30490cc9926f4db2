// Stack-growth follows goroutine stacks through their lives. It needs no help
// from the runtime: when a stack moves, so does the address of a variable on it.
// Run it with GOMAXPROCS=1 and GOGC=off, so that stacks change only when asked to.
package main

import (
	"fmt"
	"runtime"
	"sync"

	"gotoll/internal/workflow/lab/programs/harness"
)

const (
	kib = 1 << 10
	// deep bytes in use need a stack of 1 MiB.
	deep = 600 * kib
)

func main() {
	harness.Main(map[string]func(){
		"start": start, "grow": grow, "shrink": shrink, "adapt": adapt, "overflow": overflow, "life": life,
	})
}

// start measures the stacks of goroutines that have done nothing.
func start() {
	const n = 4096
	before := harness.Memory().StackInuse
	park(n, 0)
	harness.Report("size", nearestPowerOfTwo(float64(harness.Memory().StackInuse-before)/n))
}

// grow has two goroutines in turn go deep. The first gets fresh memory, and
// the second whatever the first gave back.
func grow() {
	first, second := dive(deep), dive(deep)
	reused := 0
	for _, m := range second.moves {
		size := int(m.from()) / kib
		harness.Report(fmt.Sprint("used_", size), float64(m.used))
		harness.Report(fmt.Sprint("time_", size), m.took.Seconds())
		if first.covered(m.top) {
			reused++
		}
	}
	harness.Report("moves", float64(len(second.moves)))
	harness.Report("reused", float64(reused))
	harness.Report("time_fresh", first.timeMoving().Seconds())
	harness.Report("time_again", second.timeMoving().Seconds())
}

// shrink collects garbage while a goroutine that once went deep is waiting.
func shrink() {
	runtime.GC() // start the collector's own goroutines first
	before := harness.Memory().StackInuse
	ask, moved := make(chan bool), make(chan bool)
	d := newDiver()
	go func() {
		var anchor byte
		d.start(&anchor, deep)
		moved <- true
		for range ask {
			moved <- d.hasMoved(&anchor)
		}
	}()
	<-moved
	cycles := 0
	for {
		runtime.GC()
		if cycles == 0 {
			harness.Report("size", nearestPowerOfTwo(float64(harness.Memory().StackInuse-before)))
		}
		ask <- true
		if !<-moved {
			break
		}
		cycles++
	}
	harness.Report("cycles", float64(cycles))
}

// adapt shows the collector many goroutines that use 10 KiB each, and then
// measures the stack of a new one.
func adapt() {
	park(500, 10*kib)
	runtime.GC()
	dive(0) // only a recycled goroutine gets the new size: see the runtime's gfget
	harness.Report("size", dive(deep).moves[0].from())
}

// overflow recurses until the runtime ends the program. The last size printed is the largest.
func overflow() {
	var anchor byte
	newDiver().plunge(&anchor)
}

func (d *diver) plunge(anchor *byte) {
	var frame [4 * kib]byte
	if d.hasMoved(anchor) {
		harness.Report("size", 2*move{used: d.top - address(&frame[0])}.from())
	}
	if d.top != 0 {
		d.plunge(anchor)
	}
	keep(frame[:])
}

// life is for a probed build to log: a goroutine that meets one large frame,
// and one that grows frame by frame and is then shrunk.
func life() {
	done := make(chan bool)
	go func() {
		largeFrame()
		done <- true
	}()
	<-done
	d := newDiver()
	go func() {
		var anchor byte
		d.start(&anchor, 20*kib)
		done <- true
		select {}
	}()
	<-done
	for i := 0; i < 4; i++ {
		runtime.GC()
	}
}

//go:noinline
func largeFrame() {
	var frame [100 * kib]byte
	keep(frame[:])
}

// park leaves n goroutines waiting, each with that many bytes of stack in use.
func park(n, bytes int) {
	var parked sync.WaitGroup
	var sink func(left int)
	sink = func(left int) {
		var frame [200]byte
		if left <= 0 {
			parked.Done()
			select {}
		}
		sink(left - len(frame))
		keep(frame[:])
	}
	parked.Add(n)
	for i := 0; i < n; i++ {
		go sink(bytes)
	}
	parked.Wait()
}
