package gclog

import (
	"bytes"
	"slices"

	"gotoll/internal/input/logtext"
)

// A fileReader finds the records in one file, and hands them on in batches, oldest first.
type fileReader struct {
	scanner *logtext.Scanner
	deliver func(*record)

	stumps   []*stump // oldest first
	overflow *overflowReader
	batch    []record
	match    match

	newestFirst bool
	position    int64
	lastCycle   [2]float64     // its number and start
	risen       int            // cycles in a row that followed the number under theirs
	lastMargin  logtext.Margin // of the last cycle

	records   int64
	firstText []byte // of the first record
	cycles    int64  // whole lines of gctrace
	stumped   int64  // lines of gctrace whose start alone was found
	middles   int64  // pieces with the middle of a line of gctrace
	mended    int64  // lines of gctrace that were put together
	ancient   bool
}

// wantsNext reports whether the next line matters even if it has none of the skipWords.
func (f *fileReader) wantsNext() bool { return len(f.stumps) > 0 || f.overflow != nil }

// damaged returns how many lines of gctrace could not be read.
func (f *fileReader) damaged() int64 { return max(f.stumped, f.middles-f.mended) }

// line reads a line, and reports whether it starts with a whole record, and so is nothing else.
func (f *fileReader) line(line logtext.Line) bool {
	if f.overflow != nil && !f.overflow.line(line) {
		f.overflow = nil
	}
	first := -1
	if !f.mendOn(line) {
		first = f.find(line)
	}
	if first < 0 && bytes.Contains(line.Text, []byte("ms cpu, ")) {
		f.middles++
	}
	return first == 0
}

// find takes the whole records on a line, and the starts of others. It returns where the first whole one is, or -1.
func (f *fileReader) find(line logtext.Line) (first int) {
	first = -1
	var begun *stump // the first that is sure, or else the first
	for at := 0; at < len(line.Text); at++ {
		if families[line.Text[at]] == nil {
			continue
		}
		switch family := familyAt(line.Text[at:]); {
		case family == nil:
		case family.match(&f.match, line.Text[at:]):
			if !f.match.possible() {
				continue
			}
			if first < 0 && f.match.shape.kind != forcedTail {
				first = at
			}
			at += f.take(line, at) - 1
		case begun == nil || !begun.sure && at < longestLine:
			if s := newStump(family, line, at); s != nil && (s.sure || begun == nil && !f.isInSentence(line, at)) {
				begun = s
			}
		}
	}
	if begun != nil {
		f.begin(begun)
	}
	return first
}

// isInSentence reports whether a line has the last cycle's margin, and more text before an offset.
func (f *fileReader) isInSentence(line logtext.Line, at int) bool {
	text, ok := f.lastMargin.Cut(line)
	return ok && f.cycles > 0 && len(bytes.TrimLeft(text, " \t")) > len(line.Text)-at
}

// take adds the record that f.match has found at an offset of a line, and returns its length.
func (f *fileReader) take(line logtext.Line, at int) int {
	text, end := line.Text[at:], f.match.end(f.match.tokens)
	next := skipSpace(text, end)
	if f.match.shape.kind == timerLine && next < len(text) && isLetter(text[next]) {
		return end // the program's own words
	}
	_, length := f.add(text, logtext.MarginOf(line, at))
	return length
}

const batchSize, mostBatch = 256, 4096

// add appends the record that f.match has found in a text.
func (f *fileReader) add(text []byte, margin logtext.Margin) (r *record, length int) {
	// A cycle's line is the border between what tells of two cycles, in either order.
	if n := len(f.batch); n >= batchSize && f.match.shape.kind == cycleLine && f.batch[n-1].kind != forcedTail || n >= mostBatch {
		f.flush()
	}
	f.batch = slices.Grow(f.batch, 1)[:len(f.batch)+1]
	r = &f.batch[len(f.batch)-1]
	length = r.set(&f.match, text)
	f.position++
	r.source, r.position = margin.Name(), f.position
	if r.kind == cycleLine {
		if f.risen++; r.of[number] != f.lastCycle[0]+1 {
			f.risen = 0
		}
		f.cycles, f.lastCycle, f.lastMargin = f.cycles+1, [2]float64{r.of[number], r.of[start]}, margin
	}
	if r.kind == overflowLine {
		f.overflow = newOverflowReader(r, margin, f.scanner.Earlier())
	}
	if r.kind != forcedTail { // which may end a piece that a line below needs
		f.scanner.Mark()
	}
	if f.position == 1 {
		f.firstText = bytes.Clone(text[:length])
	}
	for _, s := range f.stumps {
		if s.margin.Name() == r.source {
			s.records++
		}
	}
	return r, length
}

func (f *fileReader) finish() {
	for len(f.stumps) > 0 {
		f.abandon(0)
	}
	f.flush()
}

// flush puts the batch in order of time and hands it on.
func (f *fileReader) flush() {
	f.newestFirst = isNewestFirst(f.batch, f.newestFirst)
	attachTails(f.batch, f.newestFirst)
	for i := range f.batch {
		r := &f.batch[i]
		if f.newestFirst {
			r = &f.batch[len(f.batch)-1-i]
			r.position = -r.position
		}
		switch {
		case r.kind == forcedTail, r.kind == stumpMark:
		case r.kind == ancientLine:
			f.ancient = true
		case r.rest == below && f.newestFirst, r.rest == above && !f.newestFirst: // that was an older line's
			if r.kind == cycleLine {
				f.cycles, f.mended, f.stumped = f.cycles-1, f.mended-1, f.stumped+1
			}
		default:
			f.records++
			f.deliver(r)
		}
	}
	f.batch = f.batch[:0]
}
