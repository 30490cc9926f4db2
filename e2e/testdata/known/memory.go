package main

import (
	"bytes"
	"encoding/json"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

type node struct {
	next *node
	pad  [7]int
}

var sink any

//go:noinline
func list(n int) (head *node) {
	for range n {
		head = &node{next: head} // @node
	}
	return head
}

// totals prints what the runtime's own accounts say at the very end. Printing so does not allocate.
func totals() {
	names := []string{"/gc/cycles/total:gc-cycles", "/gc/cycles/forced:gc-cycles", "/gc/heap/allocs:bytes", "/gc/heap/allocs:objects", "/gc/heap/tiny/allocs:objects"}
	samples := make([]metrics.Sample, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	debug.SetGCPercent(100)
	for i := range 40 {
		sink = list(20_000)
		sink = make([]byte, 100_000+i)
		sink = new(int16)
	}
	debug.SetGCPercent(-1)
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	metrics.Read(samples)
	at := func(i int) uint64 { return samples[i].Value.Uint64() }
	println(at(0), at(1), at(2), at(3)+at(4), stats.PauseTotalNs)
}

// sampleAll samples every allocation from now on, so that a site's estimates are exact.
func sampleAll() {
	runtime.GOMAXPROCS(1)
	runtime.MemProfileRate = 1
	sink = make([]byte, 16<<20) // uses up this P's distance to the next sample
}

func live() {
	sampleAll()
	list(3000)        // @garbage
	sink = list(1000) // @kept
	runtime.GC()
	runtime.GC()
}

// deep allocates and grows its stack hundreds of frames below the user's last one.
func deep() {
	sampleAll()
	text := append(repeat(`{"a":[`, 300), repeat("]}", 300)...)
	var value any
	json.Unmarshal(text, &value) // @deep
}

func repeat(s string, n int) (text []byte) {
	for range n {
		text = append(text, s...)
	}
	return text
}

var busy = sync.Pool{New: func() any { return new(int) }}

// parts spends a while on each of the large parts of the toll, and on work of its own.
func parts() {
	debug.SetGCPercent(100)
	kept := list(200_000)
	for range 100 {
		sink = list(50_000) // @allocating
	}
	runtime.KeepAlive(kept)
	debug.SetGCPercent(-1)
	done := make(chan byte)
	for range 3000 {
		go func() { done <- descend(200) }() // @growing
		<-done
	}
	for range 10_000_000 {
		busy.Put(busy.Get()) // @pooling
	}
	for range 1_000_000 {
		runtime.Gosched() // @yielding
	}
	sink = compute() // @computing
}

func compute() (x uint64) {
	for i := range uint64(200_000_000) {
		x = x*31 + i // @own
	}
	return x
}

// manySites starts goroutines whose stacks grow along many different paths.
func manySites() {
	done := make(chan byte)
	for path := range 20_000 {
		go func() { done <- branch(path, 0) }()
		<-done
	}
}

//go:noinline
func branch(path, level int) byte {
	if level == len(steps) {
		return descend(3)
	}
	return steps[(path/powers[level])%len(steps)](path, level)
}

var (
	steps  []func(path, level int) byte
	powers = []int{1, 7, 49, 343, 2401, 16807, 117649}
)

func init() {
	steps = append(steps,
		func(p, l int) byte { return branch(p, l+1) + 1 },
		func(p, l int) byte { return branch(p, l+1) + 2 },
		func(p, l int) byte { return branch(p, l+1) + 3 },
		func(p, l int) byte { return branch(p, l+1) + 4 },
		func(p, l int) byte { return branch(p, l+1) + 5 },
		func(p, l int) byte { return branch(p, l+1) + 6 },
		func(p, l int) byte { return branch(p, l+1) + 7 },
	)
}

var unprofiledSink []byte

// unprofiled turns heap sampling off, as the Go compiler does, and prints how many records its profile then gains.
func unprofiled() {
	records := func() int {
		runtime.GC()
		runtime.GC()
		n, _ := runtime.MemProfile(nil, true)
		return n
	}
	runtime.MemProfileRate = 0
	before := records()
	for i := range 100_000 {
		if unprofiledSink = make([]byte, 4096); i%1000 == 0 { // @unprofiled
			runtime.GC()
		}
	}
	println(records() - before)
}

// growBuffer does nothing but make room in buffers.
func growBuffer() {
	debug.SetGCPercent(100)
	for range 300 {
		var b bytes.Buffer
		b.Grow(8 << 20) // @buffer
	}
}

type plain struct{ a, b, c int }

var text = []byte("a text that is too long to be tiny")

// types allocates through each of the allocator's paths.
func types() {
	sampleAll()
	for i := range 100 {
		sink = &node{}                    // @scan
		sink = &plain{a: i}               // @noscan
		sink = new([40]node)              // @header
		sink = plain{a: i}                // @boxed
		unprofiledSink = make([]byte, 99) // @bytes
		kept = make([]*node, 5000+i)      // @large
		kept = append(kept[:0:0], nil)    // @appended
		word = string(text)               // @string
	}
}

var (
	kept []*node
	word string
)

// lifetimes keeps all of one line's objects for some cycles, none of another's, and half of a third's.
func lifetimes() {
	sampleAll()
	kept = make([]*node, 0, 150)
	for i := range 100 {
		kept = append(kept, &node{}) // @long
		sink = &node{}               // @short
		some := &node{}              // @mixed
		if i%2 == 0 {
			kept = append(kept, some)
		}
	}
	sink = nil
	for range 3 {
		runtime.GC()
	}
	clear(kept[:75]) // some of the long-lived are freed late, and the others never
	runtime.GC()
	runtime.GC()
}
