package main

import (
	"bytes"
	"runtime"
	"runtime/debug"
)

var table [][]byte

func retained() {
	for range 40 {
		table = append(table[:either(len(table), 0)], bytes.Repeat([]byte{1}, 1<<20)) // @heap-retained
	}
	runtime.GC()
	repeat(func() { think(1000) })
}

func burst() {
	for range 150 {
		table = append(table, bytes.Repeat([]byte{1}, 1<<20))
	}
	table = nil
	either(runtime.GC, debug.FreeOSMemory)()
	repeat(func() { think(1000) })
}

func hugeRequest() {
	repeat(func() { think(1000) })
	sink = make([]byte, either(1<<40, 1<<20)) // @out-of-memory
}
