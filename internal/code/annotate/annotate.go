// Package annotate gathers what is known of the user's hot lines, to store
// with a recording so that it explains itself on any machine.
package annotate

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

const (
	sitesOfKind  = 25  // the top sites of each kind whose lines are kept
	contextLines = 2   // on each side
	lineBytes    = 400 // generated code can have lines of megabytes
	// Lines rank by their toll. One with this share of the CPU in its own work is kept at any rank.
	muchOwnWork = 0.03
	muchLive    = 1 << 20 // bytes; the same for what it keeps alive
)

// HotLines returns the lines that a report is likely to show.
func HotLines(r *report.Report) []report.Location {
	var hot []report.Location
	for _, subject := range r.Subjects {
		if crash := subject.Crash; crash != nil && crash.At != nil && crash.At.Yours {
			hot = append(hot, *crash.At)
		}
		hot = append(hot, waitingLines(subject)...)
		taken := map[report.SiteKind]int{}
		for _, s := range subject.Sites {
			if s.Yours == nil {
				continue
			}
			taken[s.Kind]++
			if taken[s.Kind] > sitesOfKind && s.Values[metric.OwnShare] < muchOwnWork && s.Values[metric.AllocLiveBytes] < muchLive {
				continue
			}
			hot = append(hot, *s.Yours)
			for _, callers := range [][]report.Caller{s.Misses, s.LargePuts} {
				if len(callers) > 0 && callers[0].Yours != nil {
					hot = append(hot, *callers[0].Yours)
				}
			}
			for _, state := range s.States[:min(len(s.States), 2)] {
				if state.Yours != nil {
					hot = append(hot, *state.Yours)
				}
			}
			for _, f := range s.Frames {
				if f.Yours {
					hot = append(hot, f.At)
				}
			}
		}
	}
	return hot
}

// waitingLines returns the user's lines that the larger parts of a subject's requests and waits name.
func waitingLines(s *report.Subject) (lines []report.Location) {
	var named []*report.Location
	for _, tail := range s.Tails() {
		for _, p := range tail.Parts[:min(len(tail.Parts), 3)] {
			named = append(named, p.At, p.Behind)
		}
	}
	sites := s.SitesOf(report.WaitSite)
	for _, site := range sites[:min(len(sites), sitesOfKind)] {
		named = append(named, site.Behind)
	}
	for _, l := range named {
		if l != nil && l.Yours {
			lines = append(lines, *l)
		}
	}
	return lines
}

// HolderLines returns the user's lines that declare, change or allocate the larger holders of a recording.
func HolderLines(rec *model.Recording) (lines []report.Location) {
	for _, c := range rec.Captures {
		for _, s := range c.Snapshots {
			for _, h := range s.Holders {
				frames := []model.Frame{h.At, h.SetAt, h.DeletedAt}
				for _, o := range h.Origins {
					frames = append(frames, o.Stack.Nearest())
				}
				for _, f := range frames {
					if f.Yours && h.Reached >= s.Bytes/100 {
						lines = append(lines, report.LocationOf(f))
					}
				}
			}
		}
	}
	return lines
}

// Sources returns the text of lines, by position. It asks read for each file
// once, by its name in the recording, and skips those that it cannot give.
func Sources(hot []report.Location, read func(file string) ([]byte, error)) map[string]*model.Source {
	sources := map[string]*model.Source{}
	files := map[string]sourceFile{}
	for _, l := range hot {
		file, seen := files[l.File]
		if !seen {
			if content, err := read(l.File); err == nil {
				file = newSourceFile(content)
			}
			files[l.File] = file
		}
		if l.Line >= 1 && l.Line <= len(file.lines) {
			sources[l.Position()] = file.around(l.Line - 1)
		}
	}
	return sources
}

// Quote gives each of the user's lines in a report its text, as far as sources has it.
// The holder of a lock moves from the line that lets it go to the one that takes it.
func Quote(r *report.Report, sources map[string]*model.Source) {
	for _, s := range r.Subjects {
		for _, l := range s.LockHolders() {
			if source := sources[l.Position()]; l.Yours && source != nil && source.Hold != nil {
				l.Line = source.Hold.From
			}
		}
		for _, l := range s.Locations() {
			l.Quote(sources)
		}
	}
}

// A sourceFile is a file's lines, as they are fit to be stored.
type sourceFile struct {
	lines    []string
	checksum string
}

func newSourceFile(content []byte) sourceFile {
	file := sourceFile{checksum: fmt.Sprintf("%.8x", sha256.Sum256(content))}
	for line := range strings.Lines(string(content)) {
		line = strings.TrimRight(line, "\r\n")
		file.lines = append(file.lines, strings.ToValidUTF8(line[:min(len(line), lineBytes)], ""))
	}
	return file
}

// around returns the line with index i, and its context.
func (f sourceFile) around(i int) *model.Source {
	return &model.Source{
		Text:    f.lines[i],
		Before:  f.lines[max(i-contextLines, 0):i],
		After:   f.lines[i+1 : min(i+1+contextLines, len(f.lines))],
		FileSum: f.checksum,
	}
}
