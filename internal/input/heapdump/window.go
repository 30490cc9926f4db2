package heapdump

import (
	"encoding/binary"
	"io"
)

// A window shows one part of a file at a time. Past the end it shows zeros.
type window struct {
	file  io.ReaderAt
	start int64
	bytes []byte
	short bool // something was asked of it that the file does not have
}

// from returns at least 16 bytes from an offset on.
func (w *window) from(at int64) []byte {
	const size, least = 64 << 10, 16
	if at < w.start || at+least > w.start+int64(len(w.bytes)) {
		if w.bytes == nil {
			w.bytes = make([]byte, size)
		}
		w.bytes = w.bytes[:size]
		n, _ := w.file.ReadAt(w.bytes, at)
		clear(w.bytes[n:])
		w.start, w.bytes, w.short = at, w.bytes[:max(n, least)], w.short || n == 0
	}
	return w.bytes[at-w.start:]
}

func (w *window) word(at int64) uint64 { return binary.LittleEndian.Uint64(w.from(at)) }

// A cursor reads the fields of a dump one after another.
type cursor struct {
	window
	at int64
}

func (c *cursor) number() uint64 {
	n, size := binary.Uvarint(c.from(c.at))
	c.at, c.short = c.at+int64(max(size, 1)), c.short || size <= 0
	return n
}

func (c *cursor) skip(numbers int) {
	for range numbers {
		c.number()
	}
}

// contents passes over some bytes, and returns where they are.
func (c *cursor) contents() (at int64, size uint64) {
	size = c.number()
	at = c.at
	c.at += int64(size % (1 << 48))
	return at, size
}

func (c *cursor) text() string {
	const longest = 4 << 10
	at, size := c.contents()
	text := make([]byte, min(size, longest))
	c.file.ReadAt(text, at) // a short file shows at the next field
	return string(text)
}
