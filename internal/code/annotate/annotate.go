// Package annotate gathers what is known of the user's hot lines, to store
// with a recording so that it explains itself on any machine.
package annotate

import (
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
)

// HotLines returns the lines that a report is likely to show.
func HotLines(r *report.Report) []report.Location {
	var hot []report.Location
	for _, subject := range r.Subjects {
		taken := map[report.SiteKind]int{}
		for _, s := range subject.Sites {
			if s.Yours == nil {
				continue
			}
			if taken[s.Kind]++; taken[s.Kind] > sitesOfKind && s.Values[metric.OwnShare] < muchOwnWork {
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

// Sources returns the text of lines, by position. It asks read for each file
// once, by its name in the recording, and skips those that it cannot give.
func Sources(hot []report.Location, read func(file string) ([]byte, error)) map[string]*model.Source {
	sources := map[string]*model.Source{}
	files := map[string][]string{}
	for _, l := range hot {
		lines, ok := files[l.File]
		if !ok {
			if content, err := read(l.File); err == nil {
				for line := range strings.Lines(string(content)) {
					line = strings.TrimRight(line, "\r\n")
					lines = append(lines, strings.ToValidUTF8(line[:min(len(line), lineBytes)], ""))
				}
			}
			files[l.File] = lines
		}
		if i := l.Line - 1; i >= 0 && i < len(lines) {
			sources[l.Position()] = &model.Source{
				Text: lines[i], Before: lines[max(i-contextLines, 0):i], After: lines[i+1 : min(i+1+contextLines, len(lines))],
			}
		}
	}
	return sources
}
