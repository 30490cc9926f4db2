// Package harness is what the lab's programs share. Each is run as
//
//	PROGRAM [flags] VARIANT
//
// and prints a line "NAME VALUE" for each thing that it measured, with times
// in seconds and sizes in bytes. They keep to the language and library of Go 1.13.
package harness

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"sort"
	"time"
)

// Main runs the variant that the command line names.
func Main(variants map[string]func()) {
	flag.Parse()
	run := variants[flag.Arg(0)]
	if run == nil {
		var names []string
		for name := range variants {
			names = append(names, name)
		}
		sort.Strings(names)
		Check(fmt.Errorf("give one of the variants %v", names))
	}
	run()
	Memory() // waits until the runtime has logged its last GC cycle
}

// Report prints a measurement.
func Report(name string, value float64) { fmt.Println(name, value) }

// Check ends the program if there is an error.
func Check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Memory returns the runtime's account of its memory. It stops the world.
func Memory() *runtime.MemStats {
	m := new(runtime.MemStats)
	runtime.ReadMemStats(m)
	return m
}

// Seconds times one call.
func Seconds(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

// Median sorts values and returns the middle one.
func Median(values []float64) float64 {
	sort.Float64s(values)
	return values[len(values)/2]
}

// A Loop does an operation n times. It must leave a result in a global or pass
// one to a function that is not inlined, or the compiler may delete the work.
type Loop func(n int)

// Time returns the seconds that one operation of each loop takes. The loops
// take turns, so that a disturbance falls on all of them alike.
func Time(loops ...Loop) []float64 {
	const turns = 7
	sizes, times := make([]int, len(loops)), make([][]float64, len(loops))
	for i, loop := range loops {
		sizes[i] = batchSize(loop)
	}
	for turn := 0; turn < turns; turn++ {
		for i, loop := range loops {
			times[i] = append(times[i], Seconds(func() { loop(sizes[i]) })/float64(sizes[i]))
		}
	}
	medians := make([]float64, len(loops))
	for i := range loops {
		medians[i] = Median(times[i])
	}
	return medians
}

// batchSize finds how many operations fill a batch, and warms the loop up.
func batchSize(loop Loop) int {
	const batch = 0.008 // seconds
	loop(2)
	for n := 16; ; n *= 2 {
		if took := Seconds(func() { loop(n) }); took >= batch/4 {
			return int(float64(n)*batch/took) + 2
		}
	}
}

// Allocated returns the heap bytes that one operation allocates, rounded down
// as go test does.
func Allocated(loop Loop) float64 {
	const n = 1 << 15
	after := new(runtime.MemStats)
	before := Memory()
	loop(n)
	runtime.ReadMemStats(after)
	return float64((after.TotalAlloc - before.TotalAlloc) / n)
}
