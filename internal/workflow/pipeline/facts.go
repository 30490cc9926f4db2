package pipeline

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/code/annotate"
	"gotoll/internal/code/inspect"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/workload"
)

// mostInspected is how many lines one run inspects at most.
const mostInspected = 200

// An inspector asks the type checker and the compiler about the code of one build.
type inspector struct {
	Source
	packages map[string]*inspect.Package // those loaded so far, by the path of a file; nil after a failure
}

func newInspector(source Source) *inspector {
	return &inspector{source, map[string]*inspect.Package{}}
}

// InspectConfig returns the settings under which a build's packages are in Go's build cache already.
func InspectConfig(b *workload.Builder) (inspect.Config, error) {
	flags, err := b.GoFlags()
	if err != nil {
		return inspect.Config{}, err
	}
	cfg := inspect.Config{Go: b.Toolchain, Flags: flags.ForBuild().Without("ldflags"), Tests: b.Verb == workload.Test}
	if slices.ContainsFunc(b.Target, func(target string) bool { return strings.HasSuffix(target, ".go") }) {
		cfg.Files = b.Target
	}
	return cfg, nil
}

// wantedFacts are the lines whose facts the rules could use.
type wantedFacts struct {
	lines        []report.Location
	needsEscapes map[string]bool // by file
}

func wantFacts(rec *model.Recording, r *report.Report) wantedFacts {
	w := wantedFacts{needsEscapes: map[string]bool{}}
	var allCallers []report.Location
	for i, s := range r.Subjects {
		lines, callers := rule.NeedFacts(s, rec.Captures[i])
		for _, at := range lines {
			w.needsEscapes[at.File] = w.needsEscapes[at.File] || rule.NeedsEscapes(rec.Captures[i], at)
		}
		w.lines, allCallers = append(w.lines, lines...), append(allCallers, callers...)
	}
	for _, at := range allCallers { // they come last, as they matter less
		if _, known := w.needsEscapes[at.File]; !known {
			w.needsEscapes[at.File] = false
		}
		w.lines = append(w.lines, at)
	}
	return w
}

// addFacts gives the recording the wanted facts, and the text of the lines that those name.
// If some cannot be had, the rules that need them say so.
func (in *inspector) addFacts(ctx context.Context, rec *model.Recording, wanted wantedFacts, hot []report.Location) {
	needsEscapes := wanted.needsEscapes
	needed := slices.DeleteFunc(wanted.lines, func(at report.Location) bool { return rec.Sources[at.Position()] == nil })
	if len(needed) == 0 {
		return
	}

	known := openFactsCache(in.Build)
	unknown := slices.DeleteFunc(slices.Clone(needed), func(at report.Location) bool {
		line, ok := known.Lines[at.Position()]
		return ok && (line.HasEscapes || !needsEscapes[at.File])
	})
	if len(unknown) > 0 {
		for at, facts := range in.gather(ctx, withNeighbours(unknown, hot), needsEscapes) {
			known.Lines[at.Position()] = cachedLine{Facts: &facts, HasEscapes: needsEscapes[at.File]}
		}
		known.save()
	}
	var named []report.Location
	for _, at := range needed {
		facts := known.Lines[at.Position()].Facts
		rec.Sources[at.Position()].Facts = facts
		if facts != nil {
			for _, f := range facts.Named(model.Frame{Function: at.Function, File: at.File}) {
				named = append(named, report.LocationOf(f))
				in.Files[f.File] = cmp.Or(in.Files[f.File], in.sibling(at.File, f.File))
			}
		}
	}
	addSources(rec, annotate.Sources(named, in.reader()))
}

// sibling returns the path of a file of the user's that no stack has named, given one that some stack has.
func (in *inspector) sibling(known, name string) string {
	rel, _ := filepath.Rel(filepath.FromSlash(path.Dir(known)), filepath.FromSlash(name))
	return filepath.Join(filepath.Dir(in.Files[known]), rel)
}

// nameLeaks gives the files of a line's leaks the names that a recording has for them, in place of their paths.
func (in *inspector) nameLeaks(facts model.Facts, at report.Location) {
	for i, e := range facts.Escapes {
		if e.Leak.At.File != "" {
			rel, _ := filepath.Rel(filepath.Dir(in.Files[at.File]), e.Leak.At.File)
			facts.Escapes[i].Leak.At.File = path.Join(path.Dir(at.File), filepath.ToSlash(rel))
		}
	}
}

// withNeighbours adds to some lines the hot lines of the same files. Those cost
// almost nothing more to inspect, and the next run may need them.
func withNeighbours(lines, hot []report.Location) []report.Location {
	all := slices.Clone(lines)
	for _, at := range hot {
		if slices.ContainsFunc(lines, func(l report.Location) bool { return l.File == at.File }) {
			all = append(all, at)
		}
	}
	return all
}

// gather returns the facts of the first lines. Only the files in needsEscapes are compiled.
func (in *inspector) gather(ctx context.Context, lines []report.Location, needsEscapes map[string]bool) map[report.Location]model.Facts {
	stopNote := in.Build.NoteIfSlow("asking the compiler about the hot lines. --no-source does without.")
	defer stopNote()
	cfg, err := InspectConfig(in.Build)
	if err != nil {
		in.noteFailure(err)
		return nil
	}
	for file, needed := range needsEscapes {
		if !needed {
			cfg.NoEscapes = append(cfg.NoEscapes, in.Files[file])
		}
	}
	locations := map[inspect.Line]report.Location{}
	for _, at := range lines {
		if len(locations) < mostInspected {
			locations[inspect.Line{File: in.Files[at.File], Line: at.Line}] = at
		}
	}

	found, packages, err := inspect.Facts(ctx, cfg, slices.Collect(maps.Keys(locations)))
	if err != nil {
		in.noteFailure(err)
	}
	maps.Copy(in.packages, packages)
	facts := map[report.Location]model.Facts{}
	for line, f := range found {
		in.nameLeaks(f, locations[line])
		facts[locations[line]] = f
	}
	return facts
}

func (in *inspector) noteFailure(err error) {
	first, _, _ := strings.Cut(err.Error(), "\n")
	in.Build.Note("some hot lines could not be inspected, so findings may say less: %.200s", first)
}

// packageOf returns the package of a file, or nil if it cannot be loaded. It tries each file once.
func (in *inspector) packageOf(ctx context.Context, file string) *inspect.Package {
	if pkg, tried := in.packages[file]; tried {
		return pkg
	}
	in.packages[file] = nil
	if cfg, err := InspectConfig(in.Build); err == nil {
		loaded, _ := inspect.Load(ctx, cfg, []string{file}) // gotoll fix reports this error
		in.packages[file] = loaded[file]
	}
	return in.packages[file]
}
