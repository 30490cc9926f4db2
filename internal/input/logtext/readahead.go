package logtext

import "io"

// A block is a part of a file, read and searched ahead of the scanner.
// Copying a file from the kernel takes nearly as long as searching it, so one
// block is read while the one before is searched and a third is scanned.
type block struct {
	buf  []byte // headroom bytes for the scanner's use, then the data
	hits []int  // where the first keyword of each line is, in the data
	err  error  // what ended the file in this block, or before it

	read, ready chan struct{} // closed when buf and err are set, and when hits are
}

const (
	headroom    = 2 * historySize // for the end of the block before
	blocksAhead = 3
)

// startBlock begins to read the block after another, which is nil for the first. It reuses a spare's memory.
func startBlock(r io.Reader, keywords *keywordSet, after *block, spare block) *block {
	b := &block{buf: spare.buf[:headroom], hits: spare.hits[:0], read: make(chan struct{}), ready: make(chan struct{})}
	go func() {
		if after != nil {
			<-after.read
			b.err = after.err
		}
		if b.err == nil {
			b.buf, b.err = fillUp(b.buf, r)
		}
		close(b.read)
		b.hits = keywords.appendHits(b.hits, b.buf[headroom:])
		close(b.ready)
	}()
	return b
}

// fillUp reads into the rest of a buffer's capacity. Unlike io.ReadFull it passes on the reader's own error.
func fillUp(buf []byte, r io.Reader) (_ []byte, err error) {
	for len(buf) < cap(buf) && err == nil {
		var n int
		n, err = r.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
	}
	return buf, err
}
