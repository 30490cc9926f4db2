package gclog

import (
	"bytes"
	"regexp"
	"slices"

	"gotoll/internal/input/logtext"
)

// A stump is the start of a runtime's line whose rest is on other lines.
//
// A line is folded where a mail program or a console ran out of columns: the
// rest is on the very next line, and the break may be inside a word or number.
// It is torn where the program's own output came between two of the runtime's
// writes: that output runs to the end of its line, and any number of its lines
// may come before the rest. As its first bytes can pass for the runtime's, a
// stump keeps every reading that is possible so far, and the rest decides.
type stump struct {
	family   *family
	margin   logtext.Margin
	readings []reading
	head     [2]float64 // a cycle's number and start, once they are read
	sure     bool       // it has gone too far to be the program's own words
	echo     bool       // it starts as the cycle before it does: PowerShell quotes a line again in an error record
	sawRoots bool       // a line has shown that no reading without stacks and globals is whole
	lines    int        // offered so far
	records  int        // read whole since it began
}

// A reading is the runtime's text so far.
type reading struct {
	text   []byte
	folded bool // it reached the end of its line, so only the next line can go on from it
	torn   bool
}

func (r reading) isFolded() bool { return r.folded }

func addReading(list []reading, r reading) []reading {
	if slices.ContainsFunc(list, func(o reading) bool { return o.folded == r.folded && bytes.Equal(o.text, r.text) }) {
		return list
	}
	return append(list, r)
}

// How long a stump waits. The runtime's print lock keeps a process's lines
// apart, so records that come meanwhile are another's, or mean that the rest is lost.
const (
	sureLines    = 20_000
	unsureLines  = 200
	mostRecords  = 8
	mostReadings = 32
)

// newStump returns nil unless a line's text at an offset starts as those of the family do.
func newStump(f *family, line logtext.Line, at int) *stump {
	text := line.Text[at:]
	if rest := text[len(f.word):]; len(rest) > 0 && rest[0] != ' ' && rest[0] != ':' && !isDigit(rest[0]) {
		return nil
	}
	s := &stump{family: f, margin: logtext.MarginOf(line, at)}
	if inner, ok := s.margin.Cut(line); ok && bytes.HasPrefix(inner, []byte(f.word)) {
		text = inner // without a closing quote
	}
	if s.readings = s.extend(nil, reading{}, text); len(s.readings) == 0 && !s.sure {
		return nil
	}
	return s
}

func (s *stump) expired() bool {
	return len(s.readings) == 0 || s.records > mostRecords || s.lines > sureLines || !s.sure && s.lines > unsureLines
}

// offer tries a line as the next piece. If it was the last, ended is true,
// and whole is the text unless that is in doubt.
func (s *stump) offer(line logtext.Line) (whole *reading, ended bool) {
	s.lines++
	text, own := s.margin.Cut(line)
	if !own {
		text = line.Text
	}
	if !s.margin.Shares(line) || len(bytes.TrimSpace(text)) == 0 {
		return nil, false
	}
	var longer []reading
	for _, r := range s.readings {
		if !r.folded {
			if own || s.sure {
				longer = s.extend(longer, r, text)
			}
			continue
		}
		// A console does not repeat the margin, and mail may repeat a part of it.
		for _, piece := range [][]byte{text, line.Text, bytes.TrimLeft(line.Text, " >")} {
			before := len(longer)
			if longer = s.extend(longer, r, bytes.TrimLeft(piece, " \t")); len(longer) > before {
				break
			}
		}
	}
	s.sawRoots = s.sawRoots || own && (bytes.Contains(text, []byte("MB stacks")) || bytes.Contains(text, []byte("MB globals")))
	if whole, ended = s.settle(longer); ended {
		return whole, true
	}
	// Another source's line may come between the halves of a fold.
	if own || len(longer) > 0 {
		s.readings = slices.DeleteFunc(s.readings, reading.isFolded)
	}
	for _, r := range longer {
		s.readings = addReading(s.readings, r)
	}
	s.readings = s.readings[max(len(s.readings)-mostReadings, 0):]
	return nil, false
}

// settle returns the whole reading that has the most tokens, unless another with as many differs from it.
func (s *stump) settle(readings []reading) (best *reading, ended bool) {
	var m, bestMatch match
	for i, r := range readings {
		if !s.family.match(&m, r.text) {
			continue
		}
		ended = true
		switch {
		case !m.possible(), !m.coherent(r.text), s.sawRoots && m.shape.kind == cycleLine && !m.has(stacks):
		case m.tokens > bestMatch.tokens:
			best, bestMatch = &readings[i], m
		case m.tokens == bestMatch.tokens && m.values != bestMatch.values:
			best = nil
		case m.tokens == bestMatch.tokens && best != nil && !r.torn:
			best = &readings[i]
		}
	}
	return best, ended
}

// A program's line most often starts with the time, whose digits fuse with a number of the runtime's.
var timestamp = regexp.MustCompile(`(?:\d{4}[-/.]\d\d[-/.]\d\d|\d\d[-/.]\d\d[-/.]\d{4})[ T_]\d\d:\d\d|\d\d:\d\d:\d\d`)

// extend appends the readings that go on from one into a piece.
func (s *stump) extend(list []reading, from reading, piece []byte) []reading {
	piece = bytes.TrimRight(piece[:min(len(piece), longestLine)], " \t")
	text := slices.Concat(from.text, piece)
	m := s.family.farthest(text)
	if len(piece) == 0 || !m.ranOut && m.end(m.tokens) <= len(from.text) {
		return list
	}
	if at := timestamp.FindIndex(piece); at != nil {
		text = append(text[:len(from.text)+at[0]], '~')
		m = s.family.farthest(text)
	}
	if folded, ok := bytes.CutSuffix(text, []byte("=")); ok && !m.ranOut { // as quoted-printable mail ends a folded line
		if shorter := s.family.farthest(folded); shorter.ranOut {
			text, m = folded, shorter
		}
	}
	s.note(&m)
	if m.ranOut || m.tokens == len(m.shape.tokens) {
		list = addReading(list, reading{text, true, from.torn})
	}
	for _, end := range tears(&m, text) {
		if end > len(from.text) {
			list = addReading(list, reading{append(text[:end:end], '\t'), false, true}) // the tab ends a number, and is no literal's space
		}
	}
	return list
}

// farthest returns the match of the shape that a text follows the farthest.
func (f *family) farthest(text []byte) (best match) {
	var m match
	for i, s := range f.shapes {
		if m.try(s, text) {
			return m
		}
		if i == 0 || m.ranOut && !best.ranOut || m.ranOut == best.ranOut && m.end(m.tokens) > best.end(best.tokens) {
			best = m
		}
	}
	return best
}

// note remembers how far a stump has got.
func (s *stump) note(m *match) {
	const sureTokens = 3
	s.sure = s.sure || m.tokens >= sureTokens
	if m.shape.kind == cycleLine && m.tokens > sureTokens && s.head[0] == 0 {
		s.head = [2]float64{m.of[number], m.of[start]}
	}
}

// tears returns the places where the program's output may begin in a text that follows a shape only so far.
func tears(m *match, text []byte) []int {
	n := m.tokens
	if n == 0 || n == len(m.shape.tokens) {
		return nil
	}
	last, end := m.shape.tokens[n-1], m.end(n)
	switch {
	case end == len(text):
		return []int{end} // the output was a bare newline, or a shipper made a line of each write
	case m.ranOut:
		return nil // folded
	case last.text == "":
		own, sure := ownEnd(fields[last.field].form, text, skipSpace(text, m.end(n-1)), end)
		if sure {
			return []int{m.end(n - 1), own}
		}
		if len(m.shape.tokens[n-2].text) > 1 {
			return []int{m.end(n - 1)}
		}
		return nil // a lone sign before digits of the program's may be the program's too
	case n > 1 && m.shape.tokens[n-2].text == "" && !bytes.HasSuffix(text[:end], []byte(last.text)):
		// The literal is not as the runtime writes it, so it may be the start of the output.
		own, sure := ownEnd(fields[m.shape.tokens[n-2].field].form, text, skipSpace(text, m.end(n-2)), m.end(n-1))
		if sure {
			return []int{own, end}
		}
	}
	return []int{end}
}

var (
	// The forms that show their own end, whatever digits follow.
	ownMillis  = regexp.MustCompile(`^(?:0\.0\d\d|0\.\d\d|[1-9]\.\d|0)`)
	ownSeconds = regexp.MustCompile(`^\d+\.\d{3}`)
	// A sign and more digits, where the shape has another sign, are the rest of another reading.
	moreNumbers = regexp.MustCompile(`^[+/]\d`)
	// What follows digits that may be the program's: a word, more of an address or a version, or of an id.
	afterForeignDigits = regexp.MustCompile(`^(?:[ \t]+\S|[-+.,:/>]+\d|[0-9a-f]{6})`)
)

// ownEnd returns where a field, read from start to end, ends without the program's digits, and whether that is sure.
func ownEnd(f form, text []byte, start, end int) (int, bool) {
	var own []byte
	switch f {
	case millis:
		own = ownMillis.Find(text[start:end])
	case seconds:
		own = ownSeconds.Find(text[start:end])
	case float, delta:
		return end, true // their values are not used
	case word:
		return end, end == len(text)
	case address:
		return end, end == len(text) || hexDigit(text[end-1]) < 10
	default:
		if text[start] == '0' && f != queues {
			own = text[start : start+1]
		}
	}
	if own != nil {
		return start + len(own), start+len(own) < end || !moreNumbers.Match(text[end:])
	}
	return end, bytes.IndexByte(text[start:end], '.') < 0 && !afterForeignDigits.Match(text[end:])
}
