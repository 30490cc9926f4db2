package gclog

import (
	"bytes"
	"regexp"
	"slices"

	"gotoll/internal/input/logtext"
)

// A fragment is the start of a runtime's line whose rest is on other lines.
//
// A line is folded where a mail program or a console ran out of columns: the
// rest is on the very next line, and the break may be inside a word or number.
// It is torn where the program's own output came between two of the runtime's
// writes: that output runs to the end of its line, and any number of its lines
// may come before the rest. As its first bytes can pass for the runtime's, a
// fragment keeps every candidate that is possible so far, and the rest decides.
type fragment struct {
	group      *formatGroup
	margin     logtext.Margin
	source     string // the margin's name
	candidates []candidate
	cycle      cycleID // if it is a cycle's line, once that has been read
	certain    bool    // it has gone too far to be the program's own words
	echo       bool    // it starts as the cycle before it does: PowerShell quotes a line again in an error record
	needsRoots bool    // a line has shown that no candidate without stacks and globals is whole

	linesSince   int // offered to it
	recordsSince int // of its source, read whole
}

// A candidate is one way to read the runtime's text so far.
type candidate struct {
	text   []byte
	folded bool // it reached the end of its line, so only the next line can go on from it
	torn   bool // the program's output was taken out of it
}

func (c candidate) isFolded() bool { return c.folded }

func addCandidate(list []candidate, c candidate) []candidate {
	if slices.ContainsFunc(list, func(o candidate) bool { return o.folded == c.folded && bytes.Equal(o.text, c.text) }) {
		return list
	}
	return append(list, c)
}

// How long a fragment waits. The runtime's print lock keeps a process's lines
// apart, so records that come meanwhile are another's, or mean that the rest is lost.
const (
	maxLinesIfCertain  = 20_000
	maxLinesIfDoubtful = 200
	maxRecordsBetween  = 8
	maxCandidates      = 32
)

// newFragment returns nil unless a line's text at an offset starts as the group's formats do.
func newFragment(group *formatGroup, line logtext.Line, at int) *fragment {
	line.Text = line.Text[:min(len(line.Text), at+longestLine)]
	text := line.Text[at:]
	if rest := text[len(group.word):]; len(rest) > 0 && rest[0] != ' ' && rest[0] != ':' && !isDigit(rest[0]) {
		return nil
	}
	fr := &fragment{group: group, margin: logtext.MarginOf(line, at)}
	fr.source = fr.margin.Name()
	if inner, ok := fr.margin.Cut(line); ok && bytes.HasPrefix(inner, []byte(group.word)) {
		text = inner // without a closing quote
	}
	fr.candidates = fr.extend(nil, candidate{}, text)
	if len(fr.candidates) == 0 && !fr.certain {
		return nil
	}
	return fr
}

func (fr *fragment) expired() bool {
	maxLines := maxLinesIfDoubtful
	if fr.certain {
		maxLines = maxLinesIfCertain
	}
	return len(fr.candidates) == 0 || fr.recordsSince > maxRecordsBetween || fr.linesSince > maxLines
}

// offer tries a line as the next piece. If it was the last, ended is true,
// and whole is the text unless that is in doubt.
func (fr *fragment) offer(line logtext.Line) (whole *candidate, ended bool) {
	fr.linesSince++
	line.Text = line.Text[:min(len(line.Text), longestLine)]
	text, sameMargin := fr.margin.Cut(line)
	if !sameMargin {
		text = line.Text
	}
	if !fr.margin.SameWrapper(line) || len(bytes.TrimSpace(text)) == 0 {
		return nil, false
	}
	var longer []candidate
	for _, c := range fr.candidates {
		if c.folded {
			longer = fr.extendFolded(longer, c, text, line.Text)
		} else if sameMargin || fr.certain {
			longer = fr.extend(longer, c, text)
		}
	}
	if sameMargin && (bytes.Contains(text, []byte("MB stacks")) || bytes.Contains(text, []byte("MB globals"))) {
		fr.needsRoots = true
	}
	if whole, ended := fr.chooseWhole(longer); ended {
		return whole, true
	}
	// Another source's line may come between the halves of a fold.
	if sameMargin || len(longer) > 0 {
		fr.candidates = slices.DeleteFunc(fr.candidates, candidate.isFolded)
	}
	for _, c := range longer {
		fr.candidates = addCandidate(fr.candidates, c)
	}
	fr.candidates = fr.candidates[max(len(fr.candidates)-maxCandidates, 0):]
	return nil, false
}

// extendFolded is extend for the line after a fold, which is given without and
// with its margin. A console does not repeat the margin, and mail may repeat a part of it.
func (fr *fragment) extendFolded(list []candidate, from candidate, text, withMargin []byte) []candidate {
	for _, piece := range [][]byte{text, withMargin, bytes.TrimLeft(withMargin, " >")} {
		if longer := fr.extend(list, from, bytes.TrimLeft(piece, " \t")); len(longer) > len(list) {
			return longer
		}
	}
	return list
}

// chooseWhole returns the whole candidate that has the most tokens, unless another with as many differs from it.
func (fr *fragment) chooseWhole(candidates []candidate) (best *candidate, ended bool) {
	var m, bestMatch match
	for i, r := range candidates {
		if !fr.group.match(&m, r.text) {
			continue
		}
		ended = true
		switch {
		case !m.possible(), !m.consistent(r.text), fr.needsRoots && m.format.kind == cycleLine && !m.has(stacks):
		case m.tokens > bestMatch.tokens:
			best, bestMatch = &candidates[i], m
		case m.tokens == bestMatch.tokens && m.values != bestMatch.values:
			best = nil
		case m.tokens == bestMatch.tokens && best != nil && !r.torn:
			best = &candidates[i]
		}
	}
	return best, ended
}

// A program's line most often starts with the time, whose digits fuse with a number of the runtime's.
var timestamp = regexp.MustCompile(`(?:\d{4}[-/.]\d\d[-/.]\d\d|\d\d[-/.]\d\d[-/.]\d{4})[ T_]\d\d:\d\d|\d\d:\d\d:\d\d`)

// extend appends the candidates that go on from one into a piece.
func (fr *fragment) extend(list []candidate, from candidate, piece []byte) []candidate {
	piece = bytes.TrimRight(piece, " \t")
	text := slices.Concat(from.text, piece)
	m := fr.group.farthest(text)
	if len(piece) == 0 || !m.ranOut && m.end(m.tokens) <= len(from.text) {
		return list
	}
	if at := timestamp.FindIndex(piece); at != nil {
		text = append(text[:len(from.text)+at[0]], '~') // no format goes on with this
		m = fr.group.farthest(text)
	}
	// Quoted-printable mail ends a folded line with an equals sign.
	if folded, ok := bytes.CutSuffix(text, []byte("=")); ok && !m.ranOut {
		if shorter := fr.group.farthest(folded); shorter.ranOut {
			text, m = folded, shorter
		}
	}
	fr.noteProgress(&m)
	if m.ranOut || m.tokens == len(m.format.tokens) {
		list = addCandidate(list, candidate{text: text, folded: true, torn: from.torn})
	}
	for _, end := range tearPoints(&m, text) {
		if end > len(from.text) {
			// The tab ends a number, and is no literal's space.
			list = addCandidate(list, candidate{text: append(text[:end:end], '\t'), torn: true})
		}
	}
	return list
}

// farthest returns the match of the format that a text follows the farthest.
func (g *formatGroup) farthest(text []byte) (best match) {
	var m match
	for i, s := range g.formats {
		if m.try(s, text) {
			return m
		}
		if i == 0 || m.ranOut && !best.ranOut || m.ranOut == best.ranOut && m.end(m.tokens) > best.end(best.tokens) {
			best = m
		}
	}
	return best
}

// noteProgress remembers how far a fragment has got.
func (fr *fragment) noteProgress(m *match) {
	const certainTokens = 3 // such as "gc ", a number and " @"
	fr.certain = fr.certain || m.tokens >= certainTokens
	if m.format.kind == cycleLine && m.tokens > certainTokens && fr.cycle.number == 0 {
		fr.cycle = cycleID{m.of[number], m.of[start]}
	}
}
