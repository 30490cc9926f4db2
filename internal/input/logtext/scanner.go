// Package logtext gives back the lines that a program printed, from a log as
// people have it: in UTF-16, wrapped in JSON or CSV, cut into a container
// runtime's pieces, coloured or pasted through a web page. It streams, and knows
// nothing of what the lines mean: packages gclog, dump and bench read them.
package logtext

import (
	"bytes"
	"io"
	"iter"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gotoll/internal/input/limit"
)

const (
	maxLine       = 32 << 20 // bytes
	maxInnerLines = 1 << 20  // that one line of the file may unwrap to

	blockSize   = 1 << 20
	historySize = 32 << 10 // kept behind the current line, for Earlier
	openingSize = 4 << 10
	lineCost    = 32 // a line takes about as long to parse as so many more bytes
)

var errLongLine = limit.Errorf("it has a line of over %d MiB, or one that holds over a million others, the most that is read; "+
	"if it is one JSON document, put a record on each line, as `jq -c '.[]'` does", maxLine>>20)

// A Line is one line of a program's output. A prefix that a log shipper put
// before it in plain text is still there: see Margin.
type Line struct {
	Text   []byte // without its ending; valid until the next Scan or Skip
	Source string // the pod, container or such that a wrapper named
	Stream string // keeps apart the outputs of one source; it has no other meaning
}

// A Scanner reads the lines of one file.
type Scanner struct {
	r        io.Reader
	keywords *keywordSet
	err      error    // what ended r, once buf has all that came before it
	ahead    []*block // in order
	spare    block    // memory that buf is done with

	buf     []byte // the latest block, after what is still needed of those before
	mark    int    // the offset in buf at which Earlier stops
	start   int    // of the file's line last read
	next    int    // of the line after it
	data    int    // of the latest block's data
	hits    []int  // of that block, from about next on
	current block  // whose memory buf is in, unless ownsBuf
	ownsBuf bool   // a long line needed memory of its own

	// Bytes of the file, with lineCost for each line.
	parsed     int64 // not skipped
	reread     int64 // parsed again, for Earlier
	parseLimit int64
	limitErr   error

	head    head
	opening []byte
	csv     *csvLayout // nil unless the file starts as a CSV export does
	pieces  partialLines
	lines   []Line // those of the file's line last read
	taken   int    // how many of them Scan has moved to
}

// NewScanner starts to read text in UTF-8, or in UTF-16 with a byte order mark.
// The keywords, each of three bytes or more, are those for Skip.
func NewScanner(r io.Reader, keywords ...string) *Scanner {
	s := &Scanner{keywords: newKeywordSet(slices.Concat(keywords, pieceMarks()))}
	s.r = io.TeeReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), &s.head)
	s.buf, s.err = fillUp(make([]byte, 0, openingSize), s.r)
	s.opening = s.buf
	s.hits = s.keywords.appendHits(nil, s.buf)
	s.csv = findCSVHeader(s.opening)
	return s
}

// Opening returns the first few kilobytes of the text, still wrapped.
func (s *Scanner) Opening() []byte { return s.opening }

// Head returns the first 4 MiB of a text that has been scanned to its end, still wrapped.
func (s *Scanner) Head() string { return string(s.head) }

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const room = 4 << 20
	*h = append(*h, p[:min(len(p), room-len(*h))]...)
	return len(p), nil
}

// Scan moves to the next line, and reports whether there is one.
func (s *Scanner) Scan() bool {
	for s.taken == len(s.lines) {
		s.lines, s.taken = s.lines[:0], 0
		raw, ok := s.readLine()
		if !ok {
			s.lines = s.pieces.flush(s.lines)
			if len(s.lines) == 0 {
				return false
			}
			break
		}
		s.lines = s.unwrap(s.lines, raw, &s.pieces)
		s.parsed += lineCost * int64(len(s.lines))
		if len(s.lines) > maxInnerLines {
			s.lines = s.lines[:0]
			s.fail(errLongLine)
		}
	}
	s.taken++
	return true
}

// SetLimit makes the scan end with an error once it has parsed some bytes in
// all. Lines that are skipped do not count. A nil error lifts the limit.
func (s *Scanner) SetLimit(bytes int64, err error) { s.parseLimit, s.limitErr = bytes, err }

// fail ends the scan, and drops the rest of the text.
func (s *Scanner) fail(err error) {
	s.Stop()
	s.err, s.pieces = err, partialLines{}
	s.next = len(s.buf)
	s.hits = nil
}

// Line returns the line that Scan moved to.
func (s *Scanner) Line() Line { return s.lines[s.taken-1] }

// Err returns the error that ended the scan, unless that was the end of the file.
func (s *Scanner) Err() error {
	if s.err == io.EOF {
		return nil
	}
	return s.err
}

// Skip passes over lines that hold none of the keywords, far faster than Scan.
// It may leave some such lines.
func (s *Scanner) Skip() {
	// A line that began before the latest block was not searched whole.
	if s.taken < len(s.lines) || len(s.pieces.open) > 0 || s.next < s.data {
		return
	}
	for len(s.hits) > 0 && s.data+s.hits[0] < s.next {
		s.hits = s.hits[1:]
	}
	end := len(s.buf)
	if len(s.hits) > 0 {
		end = s.data + s.hits[0]
	}
	s.next += bytes.LastIndexByte(s.buf[s.next:end], '\n') + 1
}

// Stop waits for the reading ahead to end. Only a caller that leaves before Scan returns false needs it.
func (s *Scanner) Stop() {
	for _, b := range s.ahead {
		<-b.ready
	}
}

// Mark sets the current line as the one at which Earlier stops.
func (s *Scanner) Mark() { s.mark = s.next }

// Earlier goes backwards over the lines between the current one and the last
// Mark, skipped ones included. It reaches about 32 KiB or more. So that the cost
// of a file stays linear, all calls together parse only a few times its size.
func (s *Scanner) Earlier() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for end := s.start; end > s.mark && s.reread < 4*s.parsed+blockSize; {
			start := s.mark + bytes.LastIndexByte(s.buf[s.mark:end-1], '\n') + 1
			s.reread += int64(end-start) + lineCost
			for _, line := range slices.Backward(s.unwrap(nil, s.buf[start:end-1], nil)) {
				if !yield(line) {
					return
				}
			}
			end = start
		}
	}
}

// readLine returns the file's next line, without its ending.
func (s *Scanner) readLine() ([]byte, bool) {
	if s.limitErr != nil && s.parsed > s.parseLimit {
		s.fail(s.limitErr)
	}
	n := s.fillLine()
	if n == 0 {
		n = len(s.buf) - s.next // the last line has no ending
	}
	s.start = s.next
	s.next += n
	s.parsed += int64(n)
	return bytes.TrimSuffix(s.buf[s.start:s.next], []byte("\n")), n > 0
}

// fillLine reads until the next line's ending is in buf, and returns the
// line's length with it. That is zero if no ending comes.
func (s *Scanner) fillLine() int {
	for searched := 0; ; {
		if i := bytes.IndexByte(s.buf[s.next+searched:], '\n'); i >= 0 {
			return searched + i + 1
		}
		searched = len(s.buf) - s.next
		if searched > maxLine {
			s.fail(errLongLine)
		}
		if !s.fill() {
			return 0
		}
	}
}

// fill moves to the next block, with what is still needed of buf before it. It reports false at the end of the file.
func (s *Scanner) fill() bool {
	if s.err != nil {
		return false
	}
	for len(s.ahead) < blocksAhead {
		var last *block
		if len(s.ahead) > 0 {
			last = s.ahead[len(s.ahead)-1]
		}
		if s.spare.buf == nil {
			s.spare.buf = make([]byte, headroom+blockSize)
		}
		s.ahead = append(s.ahead, startBlock(s.r, s.keywords, last, s.spare))
		s.spare = block{}
	}
	b := s.ahead[0]
	<-b.ready

	drop := max(s.next-historySize, s.mark)
	if drop > s.mark { // to the start of a line
		drop += bytes.IndexByte(s.buf[drop-1:s.next], '\n')
	}
	kept := s.buf[drop:]
	switch {
	case len(kept) <= headroom:
		s.buf = b.buf[headroom-len(kept):]
		copy(s.buf, kept)
	case s.ownsBuf:
		s.buf = append(kept, b.buf[headroom:]...)
	default:
		s.buf = slices.Concat(kept, b.buf[headroom:])
	}
	s.ownsBuf = len(kept) > headroom
	s.mark = max(s.mark-drop, 0)
	s.start = max(s.start-drop, 0)
	s.next -= drop
	s.data = len(kept)
	s.ahead = s.ahead[1:]
	s.spare, s.current = s.current, *b
	s.hits, s.err = b.hits, b.err
	return true
}
