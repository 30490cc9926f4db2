// Package logtext gives back the lines that a program printed, from a log as
// people have it: re-encoded, wrapped in JSON or CSV, cut into a container
// runtime's pieces, coloured or pasted through a web page. It streams, and
// knows nothing of what the lines mean.
package logtext

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxLine is the most bytes that a line may have.
	MaxLine = 32 << 20

	blockSize   = 1 << 20
	historySize = 32 << 10 // kept behind the current line, for Earlier
	openingSize = 4 << 10
)

// ErrLongLine is the error for a line over MaxLine.
var ErrLongLine = fmt.Errorf("it has a line of over %d MiB, the most that is read; "+
	"if it is one JSON document, put a record on each line, as `jq -c '.[]'` does", MaxLine>>20)

// A Line is one line of a program's output. A prefix that a log shipper put
// before it in plain text is still there: see Margin.
type Line struct {
	Text   []byte // without its ending; valid until the next Scan or Skip
	Source string // the pod, container or such that a wrapper named
	Stream string // keeps apart the outputs of one source; it has no other meaning
}

// A Scanner reads the lines of one file.
type Scanner struct {
	r     io.Reader
	words *wordSet
	err   error    // what ended r, once buf has all that came before it
	ahead []*block // in order
	spare block    // memory that buf is done with

	buf []byte
	// Offsets in buf: where Earlier stops, the file's line last read, the next, and the latest block's data.
	mark, start, next, data int
	hits                    []int // of that block, from about next on
	current                 block // whose memory buf is in, unless a long line needed its own
	isLong                  bool

	opening []byte
	table   *table
	pieces  pieces
	lines   []Line // those of the file's line last read
	taken   int    // of lines
}

// NewScanner starts to read UTF-8 or UTF-16 text. The words, each of three bytes or more, are those for Skip.
func NewScanner(r io.Reader, words ...string) *Scanner {
	s := &Scanner{r: decode(r), words: newWordSet(slices.Concat(words, pieceMarks()))}
	s.buf, s.err = fillUp(make([]byte, 0, openingSize), s.r)
	s.opening, s.hits = s.buf, s.words.appendHits(nil, s.buf)
	s.table = findTable(s.opening)
	return s
}

// decode turns UTF-16 into UTF-8. The tail of such a file has no byte order mark.
func decode(r io.Reader) io.Reader {
	b := bufio.NewReader(r)
	head, err := b.Peek(4)
	if err != nil {
		return io.MultiReader(bytes.NewReader(head), failing{err})
	}
	order := unicode.LittleEndian
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
	case bytes.HasPrefix(head, []byte("\xfe\xff")), head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		order = unicode.BigEndian
	default:
		return b
	}
	return transform.NewReader(b, unicode.UTF16(order, unicode.UseBOM).NewDecoder())
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// Opening returns the first few kilobytes of the text, still wrapped.
func (s *Scanner) Opening() []byte { return s.opening }

// Scan moves to the next line, and reports whether there is one.
func (s *Scanner) Scan() bool {
	for s.taken == len(s.lines) {
		s.lines, s.taken = s.lines[:0], 0
		if raw, ok := s.readLine(); ok {
			s.lines = s.unwrap(s.lines, raw, &s.pieces)
		} else if s.lines = s.pieces.flush(s.lines); len(s.lines) == 0 {
			return false
		}
	}
	s.taken++
	return true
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

// Skip passes over lines that hold none of the words, far faster than Scan.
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
// Mark, skipped ones included. It reaches about 32 KiB or more.
func (s *Scanner) Earlier() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for end := s.start; end > s.mark; {
			start := s.mark + bytes.LastIndexByte(s.buf[s.mark:end-1], '\n') + 1
			for _, line := range slices.Backward(s.unwrap(nil, s.buf[start:end-1], nil)) {
				if !yield(line) {
					return
				}
			}
			end = start
		}
	}
}

func (s *Scanner) readLine() ([]byte, bool) {
	n := s.fillLine()
	if n == 0 { // the last line has no ending
		if n = len(s.buf) - s.next; n == 0 || s.err == ErrLongLine {
			return nil, false
		}
	}
	s.start, s.next = s.next, s.next+n
	return bytes.TrimSuffix(s.buf[s.start:s.next], []byte("\n")), true
}

// fillLine reads until the next line's ending is in buf, and returns the
// line's length with it. That is zero if no ending comes.
func (s *Scanner) fillLine() int {
	for searched := 0; ; {
		if i := bytes.IndexByte(s.buf[s.next+searched:], '\n'); i >= 0 {
			return searched + i + 1
		}
		if searched = len(s.buf) - s.next; searched > MaxLine {
			s.Stop()
			s.err = ErrLongLine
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
		s.ahead, s.spare = append(s.ahead, startBlock(s.r, s.words, last, s.spare)), block{}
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
	case s.isLong:
		s.buf = append(kept, b.buf[headroom:]...)
	default:
		s.buf = slices.Concat(kept, b.buf[headroom:])
	}
	s.isLong = len(kept) > headroom
	s.mark, s.start, s.next, s.data = max(s.mark-drop, 0), max(s.start-drop, 0), s.next-drop, len(kept)
	s.ahead, s.spare, s.current, s.hits, s.err = s.ahead[1:], s.current, *b, b.hits, b.err
	return true
}
