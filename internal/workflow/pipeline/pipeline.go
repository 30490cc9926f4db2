// Package pipeline goes from a recording to its report, in four steps that each
// run once: bill the captures, quote the hot lines, inspect their code, and advise.
// Every command and workflow that needs a report gets it here.
package pipeline

import (
	"cmp"
	"context"
	"os"
	"slices"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/analyze/rule"
	"gotoll/internal/code/annotate"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/workload"
)

// Source says how to reach the code of the measured program. With the zero
// value, a report uses only what its recording already holds.
type Source struct {
	// Files gives the path on this machine of each of the user's files, by its name in the recording.
	Files map[string]string
	// Build is the build that was measured, if this gotoll made it. Files are then read as it saw them.
	Build *workload.Builder
	// Inspect asks the type checker and the compiler about the hot lines, which can take seconds. It needs Build.
	Inspect bool
	// Asked are more lines to quote and inspect, whatever they cost.
	Asked []report.Location
}

// Report returns everything that can be said of a recording. What it learns from
// the source is added to rec.Sources, so that the recording can be saved with it.
func Report(ctx context.Context, rec *model.Recording, source Source) *report.Report {
	r := bill.Report(rec)

	hot := annotate.HotLines(r)
	var wanted wantedFacts
	if len(source.Files) > 0 {
		wanted = wantFacts(rec, r)
	}
	for _, at := range source.Asked {
		if len(source.Files) > 0 {
			wanted.lines, wanted.needsEscapes[at.File] = slices.Insert(wanted.lines, 0, at), true
		}
	}
	hot = append(hot, wanted.lines...)
	addSources(rec, annotate.Holds(r, source.reader()))
	addSources(rec, annotate.Sources(append(annotate.HolderLines(rec), hot...), source.reader()))
	annotate.Quote(r, rec.Sources)

	edits := &editChecker{sources: rec.Sources, lifetimes: Lifetimes(r.Subjects, source.Files)}
	if source.Inspect && !source.Build.Executable {
		edits.code = newInspector(source)
		edits.code.addFacts(ctx, rec, wanted, hot)
	}

	home, _ := os.UserHomeDir()
	rule.Advise(r, rec, rule.Machine{Home: home, EditFits: func(f report.Finding) bool { return edits.fits(ctx, f) }})
	edits.save()
	return r
}

// addSources gives a recording the text of some lines. Those that it has stay, as they are of the version that ran.
func addSources(rec *model.Recording, sources map[string]*model.Source) {
	if rec.Sources == nil {
		rec.Sources = map[string]*model.Source{}
	}
	for position, text := range sources {
		rec.Sources[position] = cmp.Or(rec.Sources[position], text)
	}
}

// reader returns a function that reads a file by its name in the recording.
func (s Source) reader() func(name string) ([]byte, error) {
	if s.Build != nil {
		return s.Build.SourceReader(s.Files)
	}
	return func(name string) ([]byte, error) { return os.ReadFile(s.Files[name]) }
}
