package main

import (
	"bytes"
	"runtime"
	"runtime/debug"
	"sync"
)

func newPage() any { return new([4096]byte) }

var pages = &sync.Pool{New: newPage}

// The fault makes a new pool for every two Gets.
func poolMisses() {
	debug.SetGCPercent(400)
	repeat(func() {
		pool := pages
		if !near {
			pool = &sync.Pool{New: func() any { return new([1 << 16]byte) }}
		}
		for range 2 {
			pool.Put(pool.Get()) // @pool-misses
		}
	})
}

// The near miss forgets one Put in a thousand.
func poolNoPut() {
	debug.SetGCPercent(400)
	n := 0
	repeat(func() {
		page := pages.Get() // @pool-no-put
		if n++; near && n%1000 != 0 || n%10 == 0 {
			pages.Put(page)
		}
	})
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// In the near miss every request is large.
func poolOversized() {
	runtime.GOMAXPROCS(1)
	n := 0
	repeat(func() {
		buf := buffers.Get().(*bytes.Buffer)
		if n++; near || n == 1000 {
			buf.Grow(32 << 20)
		}
		buf.WriteString("hello")
		think(10_000)
		buf.Reset()
		buffers.Put(buf) // @pool-oversized
	})
}

// The first request is the one huge one. In the near miss every request is huge.
func poolHugeFirst() {
	runtime.GOMAXPROCS(1)
	piece, first := make([]byte, 4096), true
	repeat(func() {
		buf := buffers.Get().(*bytes.Buffer)
		for (first || near) && buf.Len() < 12<<20 {
			buf.Write(piece)
		}
		first = false
		think(10_000)
		buf.Reset()
		buffers.Put(buf) // @pool-huge-first
	})
}

var slices = sync.Pool{New: func() any { return make([]byte, 100) }}

func poolBoxing() {
	coldly(func() {
		buf := slices.Get().([]byte)
		slices.Put(buf[:0]) // @pool-boxing
	})
}
