package main

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"runtime/debug"
)

type point struct{ x, y, z int }

//go:noinline
func newPoint(x int) *point {
	return &point{x: x} // @hot-allocation
}

func hotAllocation() { coldly(func() { sum += uint64(newPoint(1).x) }) }

func loopInvariant() {
	words := []string{"12", "ab", "345"}
	coldly(func() {
		for _, word := range words {
			if regexp.MustCompile(`^\d+$`).MatchString(word) { // @loop-invariant
				sum++
			}
		}
	})
}

//go:noinline
func squares(n int) []int {
	var all []int
	for i := range n {
		all = append(all, i*i) // @growing-container
	}
	return all
}

func growingContainer() { coldly(func() { sum += uint64(len(squares(1000))) }) }

//go:noinline
func joined(n int) string {
	text := ""
	for range n {
		text += "word " // @concatenation
	}
	return text
}

func concatenation() { coldly(func() { sum += uint64(len(joined(50))) }) }

//go:noinline
func overLimit(i int) byte {
	buf := make([]byte, 64<<10+1) // @large-local
	buf[i] = 1
	return buf[i/2]
}

//go:noinline
func atLimit(i int) byte {
	buf := make([]byte, 64<<10) // @zeroing
	buf[i] = 1
	return buf[i/2]
}

func largeLocal() { coldly(func() { sum += uint64(overLimit(5)) }) }
func zeroing()    { coldly(func() { sum += uint64(atLimit(5)) }) }

type row struct{ name, city, country string }

//go:noinline
func rows() []row {
	var all []row
	for len(all) < 40 {
		all = append(all, row{}) // @forty
	}
	return all
}

func forty() { coldly(func() { sum += uint64(len(rows())) }) }

var kept [2]any

//go:noinline
func keep(a, b any) { kept = [2]any{a, b} }

// The integer allocates nothing. The near miss has nothing else.
func smallInteger() {
	debug.SetGCPercent(400)
	repeat(func() {
		for n := range 100 {
			if near {
				keep(int64(n), int32(n))
			} else {
				keep(point{x: n}, int64(n)) // @small-integer
			}
		}
	})
}

//go:noinline
func number(text []byte) {
	for i := range text {
		sum += uint64(len(fmt.Sprint(i))) // @index
	}
}

func index() {
	text := make([]byte, 100_000)
	coldly(func() { number(text) })
}

// reader hides that a bytes.Reader knows its length.
func reader(data []byte) io.Reader { return struct{ io.Reader }{bytes.NewReader(data)} }

func readAll() {
	data := make([]byte, 3<<20)
	coldly(func() {
		all, _ := io.ReadAll(reader(data)) // @read-all
		sum += uint64(len(all))
	})
}

// Few GC cycles run, so nearly all of the cost is in clearing the buffer's new arrays.
func copyToBuffer() {
	data := make([]byte, 23<<20)
	coldly(func() {
		var buf bytes.Buffer
		io.Copy(&buf, reader(data)) // @copy-to-buffer
		think(30_000_000)
	})
}
