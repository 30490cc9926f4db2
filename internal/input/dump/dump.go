// Package dump reads the stacks that Go prints as text: goroutine dumps from
// debug=2, runtime.Stack, crashes and SIGQUIT (stacks.go, process.go, crash.go), and
// profiles fetched with debug=1 (textprofile.go). They may lie anywhere in a log.
// Package detect feeds it lines, and shortens the frames' names afterwards.
package dump

import (
	"cmp"
	"io"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/input/logtext"
)

// maxGap is how many lines of other text may pass before a dump or a profile is taken to have ended.
const maxGap = 200

// A Reader finds the dumps and profiles among the lines of one file. Its zero value is ready.
type Reader struct {
	stacks   stackReader
	profile  *textProfile                     // the one being read
	profiles map[model.InputKind]*textProfile // of several of one kind, the last stands
	gapLeft  int                              // lines of other text that may still pass
}

// Read returns the captures in a text that holds nothing else of interest.
func Read(r io.Reader) ([]*model.Capture, error) {
	var d Reader
	s := logtext.NewScanner(r)
	defer s.Stop()
	for d.Err() == nil && s.Scan() {
		d.Line(s.Line())
	}
	return d.Captures(), cmp.Or(d.Err(), s.Err())
}

// Keywords returns words of which the first line of any dump, crash or profile has one.
func Keywords() []string {
	return []string{"goroutine ", "goroutineleak ", "heap profile:", "--- contention:", "--- mutex:", "@ 0x", panicPrefix, fatalPrefix, "annot allocate", "SIG", "xception 0x"}
}

// Line reads a line, and reports whether the next is wanted whatever its words.
func (r *Reader) Line(line logtext.Line) (wantsNext bool) {
	text := strings.TrimRight(string(line.Text), " \t")
	if r.profileLine(text) || r.stacks.line(line, text, r.gapLeft > 0) {
		r.gapLeft = maxGap
	} else if r.gapLeft > 0 {
		r.gapLeft--
	}
	if r.gapLeft == 0 {
		r.profile = nil
	}
	return r.gapLeft > 0
}

// profileLine reports whether a line starts a profile, or goes on with one.
func (r *Reader) profileLine(text string) bool {
	if p := parseTitle(text); p != nil {
		if earlier := r.profiles[p.kind]; earlier != nil && !earlier.untitled {
			p.earlier = earlier.earlier + 1
		}
		r.start(p)
		return true
	}
	if r.profile != nil {
		return r.profile.line(text)
	}
	// People paste the records of a goroutine profile without its title.
	p := r.profiles[model.GoroutineProfile]
	if p != nil && !p.untitled || !isUntitledRecord(text) {
		return false
	}
	if p == nil {
		p = &textProfile{kind: model.GoroutineProfile, untitled: true}
	}
	r.start(p)
	return p.line(text)
}

func (r *Reader) start(p *textProfile) {
	if r.profiles == nil {
		r.profiles = map[model.InputKind]*textProfile{}
	}
	r.profile, r.profiles[p.kind] = p, p
}

// Found reports whether a dump or a profile has begun.
func (r *Reader) Found() bool {
	return r.stacks.current != nil || r.profile != nil && r.profile.isReal()
}

// Err returns the error for a dump or a profile that is past a limit. No more lines need then be read.
func (r *Reader) Err() error {
	if r.profile != nil && r.profile.err != nil {
		return r.profile.err
	}
	if r.stacks.current != nil {
		return r.stacks.current.dump.census.Err
	}
	return nil
}

// Captures returns one capture for each kind of profile, and one for the dumps
// of each process. A process has a Name if the log tells several apart.
func (r *Reader) Captures() []*model.Capture {
	captures := r.stacks.captures()
	for _, kind := range []model.InputKind{model.HeapProfile, model.GoroutineProfile, model.LeakProfile, model.BlockProfile, model.MutexProfile} {
		if p := r.profiles[kind]; p != nil && p.isReal() {
			captures = append(captures, p.capture())
		}
	}
	return captures
}
