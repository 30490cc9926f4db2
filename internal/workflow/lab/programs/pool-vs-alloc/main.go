// Pool-vs-alloc gets a 1 KiB heap buffer in three ways.
package main

import (
	"sync"

	"gotoll/internal/workflow/lab/programs/harness"
)

const size = 1 << 10

// Last makes every buffer escape, as one that is passed on through an interface would.
var Last []byte

func use(buffer []byte) {
	buffer[0]++
	Last = buffer
}

func fresh(n int) {
	for i := 0; i < n; i++ {
		use(make([]byte, size))
	}
}

var slices = sync.Pool{New: func() interface{} { return make([]byte, size) }}

func pooledSlice(n int) {
	for i := 0; i < n; i++ {
		buffer := slices.Get().([]byte)
		use(buffer)
		//lint:ignore SA6002 this allocation is what is measured
		slices.Put(buffer)
	}
}

var pointers = sync.Pool{New: func() interface{} { return new([size]byte) }}

func pooledPointer(n int) {
	for i := 0; i < n; i++ {
		buffer := pointers.Get().(*[size]byte)
		use(buffer[:])
		pointers.Put(buffer)
	}
}

func main() {
	measure := func(loop harness.Loop) func() {
		return func() {
			harness.Report("bytes", harness.Allocated(loop)) // first, as this also warms the heap up
			harness.Report("time", harness.Time(loop)[0])
		}
	}
	harness.Main(map[string]func(){
		"fresh": measure(fresh), "slice": measure(pooledSlice), "pointer": measure(pooledPointer),
	})
}
