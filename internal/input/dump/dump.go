// Package dump reads the stacks that Go prints as text: goroutine dumps from
// debug=2, runtime.Stack, panics and SIGQUIT, and profiles fetched with
// debug=1. They may lie anywhere in a log. Frames stay as the runtime has them.
package dump

import (
	"io"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/input/logtext"
)

// patience is how many lines of other text may pass before a dump or a profile is taken to have ended.
const patience = 200

// A Reader finds the dumps and profiles among the lines of one file. Its zero value is ready.
type Reader struct {
	stacks   stackReader
	listing  *listing                     // the profile being read
	listings map[model.InputKind]*listing // of several of one kind, the last stands
	left     int                          // lines until patience runs out
}

// Read returns the captures in a text that holds nothing else of interest.
func Read(r io.Reader) ([]*model.Capture, error) {
	var d Reader
	s := logtext.NewScanner(r)
	for s.Scan() {
		d.Line(s.Line())
	}
	return d.Captures(), s.Err()
}

// Words returns words of which the first line of any dump or profile has one.
func (r *Reader) Words() []string { return []string{"goroutine ", "goroutineleak ", "heap profile:"} }

// Line reads a line, and reports whether the next is wanted whatever its words.
func (r *Reader) Line(line logtext.Line) (wantsNext bool) {
	text := strings.TrimRight(string(line.Text), " \t")
	if l := startListing(text); l != nil {
		if r.listings == nil {
			r.listings = map[model.InputKind]*listing{}
		}
		if earlier := r.listings[l.kind]; earlier != nil {
			l.earlier = earlier.earlier + 1
		}
		r.listing, r.listings[l.kind], r.left = l, l, patience
		return true
	}
	if r.listing != nil && r.listing.line(text) || r.stackLine(line, text) {
		r.left = patience
	} else if r.left = max(r.left-1, 0); r.left == 0 {
		r.listing = nil
	}
	return r.left > 0
}

func (r *Reader) stackLine(line logtext.Line, text string) bool {
	_, at := parseHeader(text)
	switch {
	case at < 0:
		return r.left > 0 && r.stacks.frame(line, text)
	case !strings.Contains(text[at:], ".go:"):
		return r.stacks.line(line, text)
	}
	r.stacks.interrupted = true
	for piece := range strings.SplitSeq(text[:at]+unflatten(text[at:]), "\n") {
		line.Text = []byte(piece)
		r.stacks.line(line, piece)
	}
	return true
}

// Found reports whether there was any dump or profile.
func (r *Reader) Found() bool { return len(r.listings) > 0 || r.stacks.current != nil }

// Captures returns one capture for each kind of profile, and one for the dumps
// of each process. A process has a Name if the log tells several apart.
func (r *Reader) Captures() []*model.Capture {
	captures := r.stacks.captures()
	for _, kind := range []model.InputKind{model.HeapProfile, model.GoroutineProfile, model.LeakProfile} {
		if l := r.listings[kind]; l != nil {
			captures = append(captures, l.capture())
		}
	}
	return captures
}
