package gclog

import (
	"bytes"
	"slices"

	"gotoll/internal/input/logtext"
)

// A File finds the records in the lines of one file. It hands them to its Log
// in batches, as only many lines together show whether the file is newest first.
type File struct {
	log     *Log
	scanner *logtext.Scanner
	summary FileSummary

	match      match           // the latest; it is kept here as it is large
	fragments  []*fragment     // lines whose rest is awaited, oldest first
	offersLeft int64           // of lines to fragments
	overflow   *overflowReader // nil unless a stack overflow's traceback is being read
	batch      []record

	newestFirst bool
	position    int64 // of the last record
	lastCycle   cycleID
	lastMargin  logtext.Margin // of the last cycle
	risingRun   int            // cycles in a row whose number was one more than the last's

	// Lines of gctrace that were not whole.
	orphanStarts int64 // their start was found, but not their rest
	middles      int64 // pieces that hold the middle of one
	reassembled  int64
}

// A cycleID is a cycle's number and its start, as they are printed.
type cycleID struct{ number, start float64 }

// Line reads a line. It reports whether the line starts with a whole record, and so can be nothing else.
func (f *File) Line(line logtext.Line) (taken bool) {
	if f.overflow != nil && !f.overflow.line(line) {
		f.overflow = nil
	}
	if f.Found() {
		f.offersLeft += offersPerLine
	}
	first := -1
	if !f.continueFragments(line) {
		first = f.search(line)
	}
	if first < 0 && bytes.Contains(line.Text, []byte("ms cpu, ")) {
		f.middles++
	}
	return first == 0
}

// WantsNext reports whether the next line matters even if it has none of the Keywords.
func (f *File) WantsNext() bool { return len(f.fragments) > 0 || f.overflow != nil }

// Found reports whether any record has been found so far.
func (f *File) Found() bool { return f.position > 0 }

// Err returns the error for a log that is past a limit. No more lines need then be read.
func (f *File) Err() error { return f.log.grouper.err }

// Close ends the file.
func (f *File) Close() FileSummary {
	for len(f.fragments) > 0 {
		f.abandon(0)
	}
	f.flush()
	f.summary.Damaged = max(f.orphanStarts, f.middles-f.reassembled)
	f.log.files = append(f.log.files, f.summary)
	return f.summary
}

// search takes the whole records on a line, and the start of one that is not
// whole. It returns where the first whole one is, or -1.
func (f *File) search(line logtext.Line) (first int) {
	const maxFragmentTries = 16 // on one line; each costs far more than a match
	var begun *fragment         // the first that is certain, or else the first
	first, tries := -1, 0
	for at := 0; at < len(line.Text); at++ {
		if groupsByFirstByte[line.Text[at]] == nil {
			continue
		}
		group := groupAt(line.Text[at:])
		switch {
		case group == nil:
		case group.match(&f.match, line.Text[at:]):
			if !f.match.possible() {
				continue
			}
			if first < 0 && f.match.format.kind != forcedTail {
				first = at
			}
			at += f.take(line, at) - 1
		case tries == maxFragmentTries, f.isOverBudget() && !f.Found():
		case begun == nil, !begun.certain && at < longestLine:
			tries++
			next := newFragment(group, line, at)
			if next != nil && (next.certain || begun == nil && !f.isInSentence(line, at)) {
				begun = next
			}
		}
	}
	if begun != nil {
		f.beginFragment(begun)
	}
	return first
}

// isInSentence reports whether a line has the last cycle's margin, and more text before an offset.
func (f *File) isInSentence(line logtext.Line, at int) bool {
	text, ok := f.lastMargin.Cut(line)
	return ok && f.summary.Cycles > 0 && len(bytes.TrimLeft(text, " \t")) > len(line.Text)-at
}

// take adds the record that f.match has found at an offset of a line, and returns its length.
func (f *File) take(line logtext.Line, at int) int {
	text, end := line.Text[at:], f.match.end(f.match.tokens)
	next := skipSpace(text, end)
	if f.match.format.kind == timerLine && next < len(text) && isLetter(text[next]) {
		return end // the program's own words
	}
	_, length := f.add(text, logtext.MarginOf(line, at))
	return length
}

// A batch is flushed at the first cycle after it has batchSize records, or else at maxBatch.
const batchSize, maxBatch = 256, 4096

// add appends the record that f.match has found in a text.
func (f *File) add(text []byte, margin logtext.Margin) (r *record, length int) {
	// A cycle's line is the border between what tells of two cycles, in either order.
	n := len(f.batch)
	if n >= maxBatch || n >= batchSize && f.match.format.kind == cycleLine && f.batch[n-1].kind != forcedTail {
		f.flush()
	}
	f.batch = slices.Grow(f.batch, 1)[:len(f.batch)+1]
	r = &f.batch[len(f.batch)-1]
	length = r.set(&f.match, text)
	f.position++
	r.source = margin.Name()
	r.position = f.position
	if f.position == 1 {
		f.summary.firstText = bytes.Clone(text[:length])
	}

	switch r.kind {
	case cycleLine:
		f.risingRun++
		if r.of[number] != f.lastCycle.number+1 {
			f.risingRun = 0
		}
		f.summary.Cycles++
		f.lastCycle, f.lastMargin = cycleID{r.of[number], r.of[start]}, margin
	case overflowLine:
		f.overflow = newOverflowReader(r, margin, f.scanner.Earlier())
	}
	if r.kind != forcedTail { // which may end a piece that a line below needs
		f.scanner.Mark()
	}
	for _, open := range f.fragments {
		if open.source == r.source {
			open.recordsSince++
		}
	}
	return r, length
}

// flush puts the batch in order of time and hands it on.
func (f *File) flush() {
	f.newestFirst = isNewestFirst(f.batch, f.newestFirst)
	attachForcedTails(f.batch, f.newestFirst)
	for i := range f.batch {
		r := &f.batch[i]
		if f.newestFirst {
			r = &f.batch[len(f.batch)-1-i]
			r.position = -r.position
		}
		switch {
		case r.kind == forcedTail, r.kind == fragmentStart:
		case r.kind == tooOldLine:
			f.summary.TooOld = true
		case r.rest == below && f.newestFirst, r.rest == above && !f.newestFirst:
			// What was taken for its rest is older than its start, and so another line's.
			if r.kind == cycleLine {
				f.summary.Cycles--
				f.reassembled--
				f.orphanStarts++
			}
		default:
			f.summary.Records++
			f.log.grouper.add(r)
		}
	}
	f.batch = f.batch[:0]
}
