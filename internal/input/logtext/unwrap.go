package logtext

import (
	"bytes"
	"regexp"
	"slices"
)

// A message is text that a wrapper held. It may be several lines, or a part of one.
type message struct {
	Line
	partial bool // the same source and stream's next message continues it
}

// unwrap appends the program's lines in one line of the file. If p is nil,
// a part of a line counts as a line.
func (s *Scanner) unwrap(lines []Line, raw []byte, p *partialLines) []Line {
	raw = bytes.TrimRight(raw, "\r")
	messages, ok := fromJSON(raw)
	if !ok {
		m, ok := s.csv.row(raw)
		if !ok {
			m = fromContainer(raw)
		}
		return p.add(lines, m)
	}
	for _, m := range messages {
		lines = p.add(lines, m)
	}
	return lines
}

// Kubernetes' container runtimes write "TIME STREAM TAG TEXT". The tag is P for a part of a line, or F.
var containerHead = regexp.MustCompile(`^(.*?)\d{4}-\d\d-\d\dT\S+ (stdout|stderr) ([FP])(?: |$)`)

// pieceMarks are words that Skip must stop at, lest it lose a part of a line.
func pieceMarks() []string { return []string{"r P ", "t P "} }

// fromContainer returns the message of a container runtime's line, or else the line itself.
func fromContainer(raw []byte) message {
	start := raw[:min(len(raw), longestMargin)]
	if bytes.IndexByte(start, 'T') < 0 || !bytes.Contains(start, []byte("std")) {
		return message{Line: Line{Text: raw}}
	}
	head := containerHead.FindSubmatch(start)
	if head == nil {
		return message{Line: Line{Text: raw}}
	}
	return message{Line{raw[len(head[0]):], sourceName(head[1]), string(head[2])}, head[3][0] == 'P'}
}

// partialLines holds the starts of lines whose ends are still to come.
type partialLines struct {
	open []Line
	size int // bytes in all
}

// maxOpenPieces is how many streams may have a line unfinished at once.
const maxOpenPieces = 256

// add appends the lines that a message completes.
func (p *partialLines) add(lines []Line, m message) []Line {
	if p == nil {
		return appendLines(lines, m.Line)
	}
	i := slices.IndexFunc(p.open, func(l Line) bool { return l.Source == m.Source && l.Stream == m.Stream })
	if i >= 0 {
		p.size -= len(p.open[i].Text)
		m.Text = append(p.open[i].Text, m.Text...)
		p.open = slices.Delete(p.open, i, i+1)
	} else if m.partial {
		m.Text = bytes.Clone(m.Text)
	}
	if !m.partial {
		return appendLines(lines, m.Line)
	}
	p.open = append(p.open, m.Line)
	p.size += len(m.Text)
	if len(p.open) > maxOpenPieces || p.size > maxLine {
		return p.flush(lines)
	}
	return lines
}

// flush gives up waiting.
func (p *partialLines) flush(lines []Line) []Line {
	for _, l := range p.open {
		lines = appendLines(lines, l)
	}
	*p = partialLines{}
	return lines
}

// appendLines cleans a text and appends each line of it.
func appendLines(lines []Line, l Line) []Line {
	if isPlain(l.Text) {
		return append(lines, l)
	}
	for text := range bytes.SplitSeq(bytes.TrimSuffix(clean(l.Text), []byte("\n")), []byte("\n")) {
		lines = append(lines, Line{text, l.Source, l.Stream})
		if len(lines) > maxInnerLines {
			break // Scan refuses it
		}
	}
	return lines
}
