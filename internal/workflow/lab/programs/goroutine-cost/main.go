// Goroutine-cost parks many goroutines and measures what each one takes.
package main

import (
	"flag"
	"runtime"
	"sync"

	"gotoll/internal/workflow/lab/programs/harness"
)

var goroutines = flag.Int("goroutines", 100000, "how many to park")

func main() { harness.Main(map[string]func(){"park": park}) }

func park() {
	n := *goroutines
	harness.Report("gc_before", collectionTime())
	before := harness.Memory()

	var started sync.WaitGroup
	release := make(chan struct{})
	wait := func() {
		started.Done()
		<-release
	}
	took := harness.Seconds(func() {
		started.Add(n)
		for i := 0; i < n; i++ {
			go wait()
		}
		started.Wait()
	})
	runtime.GC()
	after := harness.Memory()

	each := func(before, after uint64) float64 { return (float64(after) - float64(before)) / float64(n) }
	harness.Report("start", took/float64(n))
	// Sys alone would count address space that is not yet used: up to 64 MiB in old releases.
	harness.Report("system", each(before.Sys-before.HeapReleased, after.Sys-after.HeapReleased))
	harness.Report("stack", each(before.StackInuse, after.StackInuse))
	harness.Report("heap", each(before.HeapAlloc, after.HeapAlloc))
	harness.Report("gc_after", collectionTime())
	runtime.KeepAlive(release)
}

func collectionTime() float64 {
	return harness.Median([]float64{harness.Seconds(runtime.GC), harness.Seconds(runtime.GC), harness.Seconds(runtime.GC)})
}
