package fix

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/code/inspect"
	"gotoll/internal/code/rewrite"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/workflow/pipeline"
)

// A version is the user's code with some edits, or with none, and what a probed run of it showed.
type version struct {
	files   map[string]rewrite.Change // those that are edited, from how they first were; by path
	overlay toolchain.Overlay         // of those files

	dir       string // of its build
	trial     *repeat.Trial
	counts    counts
	leads     []lead
	lifetimes []rewrite.Lifetime

	packages map[string]loaded // by the path of a file
}

// A loaded is a package, or the reason that there is none.
type loaded struct {
	*inspect.Package
	err error
}

// with returns the version that has some more changes. Their text is stored in the scratch folder dir.
func (v *version) with(changes []rewrite.Change, dir string) (*version, error) {
	next := &version{files: map[string]rewrite.Change{}, overlay: toolchain.Overlay{}}
	maps.Copy(next.files, v.files)
	maps.Copy(next.overlay, v.overlay)
	for _, c := range changes {
		if earlier, ok := v.files[c.Path]; ok {
			c.Before = earlier.Before
		}
		next.files[c.Path] = c
		if err := next.overlay.Add(dir, c.Path, c.After); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// changes returns the edited files, in order of path.
func (v *version) changes() []rewrite.Change {
	byPath := func(a, b rewrite.Change) int { return strings.Compare(a.Path, b.Path) }
	return slices.SortedFunc(maps.Values(v.files), byPath)
}

// load returns the package of a file. The files of the other leads in its folder come with it at no cost.
func (v *version) load(ctx context.Context, path string) (*inspect.Package, error) {
	if known, ok := v.packages[path]; ok {
		return known.Package, known.err
	}
	cfg, err := pipeline.InspectConfig(v.trial.Builder)
	if err != nil {
		return nil, err
	}
	paths := []string{path}
	for _, l := range v.leads {
		if filepath.Dir(l.path) == filepath.Dir(path) {
			paths = append(paths, l.path)
		}
	}
	found, err := inspect.Load(ctx, cfg, paths)
	if v.packages == nil {
		v.packages = map[string]loaded{}
	}
	for _, path := range paths {
		v.packages[path] = loaded{found[path], nil}
		if found[path] == nil {
			v.packages[path] = loaded{nil, err}
		}
	}
	return v.packages[path].Package, v.packages[path].err
}

// lineIn returns the number that one of v's lines has in another version.
func (v *version) lineIn(other *version, path string, line int) int {
	here, there := v.files[path].After, other.files[path].After
	if here == nil {
		here = other.files[path].Before
	}
	if there == nil {
		there = v.files[path].Before
	}
	if bytes.Equal(here, there) {
		return line
	}
	return moveLine(string(here), string(there), line)
}

// moveLine returns the number that a line of one text has in another. A line
// that was changed goes to the most alike of those that took its place.
func moveLine(from, to string, line int) int {
	shift := 0
	for _, hunk := range rewrite.Hunks(from, to) {
		first := 1 + strings.Count(from[:hunk.Start], "\n")
		old, now := slices.Collect(strings.Lines(from[hunk.Start:hunk.End])), slices.Collect(strings.Lines(hunk.New))
		switch {
		case line < first:
			return line + shift
		case line < first+len(old):
			return first + shift + mostAlike(old[line-first], now)
		}
		shift += len(now) - len(old)
	}
	return line + shift
}

// mostAlike returns the index of the line that shares most words with a text, or 0.
func mostAlike(text string, lines []string) (best int) {
	words, most := strings.Fields(text), 0
	for i, line := range lines {
		shared := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return !slices.Contains(words, word) })
		if len(shared) > most {
			best, most = i, len(shared)
		}
	}
	return best
}

// isStale reports whether the user has changed one of an edit's files since gotoll started.
func (f *fixer) isStale(e *edit) bool {
	return slices.ContainsFunc(e.changes, func(c rewrite.Change) bool {
		now, err := f.base.trial.SourceReader(map[string]string{c.Path: c.Path})(c.Path)
		return err != nil || !bytes.Equal(now, e.after.files[c.Path].Before)
	})
}
