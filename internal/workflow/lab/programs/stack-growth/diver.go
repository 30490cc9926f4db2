package main

import (
	"math"
	"runtime"
	"time"
	"unsafe"
)

// A move is one copy of a stack to a larger one.
type move struct {
	used uintptr // bytes, to within a frame
	top  uintptr // where the new stack starts; it grows down from there
	took time.Duration
}

// from returns the size of the stack that was outgrown. Sizes are powers of
// two, and a stack counts as full with about 1 KiB left: the runtime's stackGuard.
func (m move) from() float64 { return nearestPowerOfTwo(float64(m.used + kib)) }

// A diver recurses on one goroutine and notes each move of its stack. Its
// anchor is a variable in the goroutine's first frame.
type diver struct {
	top   uintptr // the anchor's address when last seen
	began time.Time
	last  time.Duration
	moves []move
}

func newDiver() *diver {
	return &diver{moves: make([]move, 0, 32)} // allocating during the dive would use stack
}

// dive runs a goroutine that goes that many bytes deep, and waits for its end.
func dive(bytes uintptr) *diver {
	d, done := newDiver(), make(chan bool, 1)
	go func() {
		var anchor byte
		d.start(&anchor, bytes)
		done <- true
	}()
	<-done
	runtime.Gosched() // let it give its stack back
	return d
}

func (d *diver) start(anchor *byte, bytes uintptr) {
	d.top, d.began = address(anchor), time.Now()
	d.descend(anchor, bytes)
}

// descend reads the clock at each level, so a move lies between two readings.
func (d *diver) descend(anchor *byte, bytes uintptr) {
	var frame [32]byte
	now := time.Since(d.began)
	used := address(anchor) - address(&frame[0])
	if d.hasMoved(anchor) {
		d.moves = append(d.moves, move{used, d.top, now - d.last})
	}
	d.last = now
	if used < bytes {
		d.descend(anchor, bytes)
	}
	keep(frame[:])
}

func (d *diver) hasMoved(anchor *byte) bool {
	was := d.top
	d.top = address(anchor)
	return d.top != was
}

// covered reports whether an address lies in a stack that the diver moved to.
func (d *diver) covered(at uintptr) bool {
	for _, m := range d.moves {
		if at <= m.top && at > m.top-2*uintptr(m.from()) {
			return true
		}
	}
	return false
}

func (d *diver) timeMoving() (total time.Duration) {
	for _, m := range d.moves {
		total += m.took
	}
	return total
}

func address(p *byte) uintptr { return uintptr(unsafe.Pointer(p)) }

func nearestPowerOfTwo(v float64) float64 { return math.Exp2(math.Round(math.Log2(v))) }

// keep stops the compiler from dropping a frame's array.
//
//go:noinline
func keep(frame []byte) { frame[0]++ }
