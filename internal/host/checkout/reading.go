package checkout

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A reading is one way to take the paths in a patch.
type reading struct {
	base  string   // the directory that they start from
	strip int      // leading directories to drop, as for "patch -p"
	names []string // the old and new names after that, sorted
}

// readings returns the readings that fit the user's files best, likeliest first.
// There is at least one, or an error.
func (p patch) readings(ctx context.Context, bases []string) ([]reading, error) {
	strips := []int{0, 1}
	if p.prefixed() {
		strips = []int{1, 0}
	}
	var best []reading
	var bestFit int
	var refused error
	for i, strip := range strips {
		names, err := p.names(ctx, strip)
		if isRefusal(err) {
			refused = cmp.Or(refused, err)
			continue
		} else if err != nil {
			return nil, err
		}
		for _, name := range names {
			if !filepath.IsLocal(name) {
				return nil, fmt.Errorf("%s names %s, which leads outside the tree: make the patch from the top of the module or repository, with relative paths", p.file, name)
			}
		}
		for _, base := range bases {
			r := reading{base, strip, names}
			files, parents := r.found()
			if i > 0 {
				// A new file fits anywhere, so it is no reason to doubt the guessed prefix.
				parents = 0
				if files == 0 && best != nil {
					continue
				}
			}
			if fit := files*(len(names)+1) + parents; best == nil || fit > bestFit {
				best, bestFit = []reading{r}, fit
			} else if fit == bestFit {
				best = append(best, r)
			}
		}
	}
	if best == nil {
		return nil, fmt.Errorf("%s is not a patch that git can read (git says: %w): write it with git diff or diff -u, without colour", p.file, refused)
	}
	return best, nil
}

// names asks git which files the patch touches. Git lists only the new name of
// a renamed file, so it is asked about the reverse too.
func (p patch) names(ctx context.Context, strip int) ([]string, error) {
	var names []string
	for _, direction := range []string{"--no-reverse", "--reverse"} {
		out, err := p.gitApply(ctx, p.own, strip, "--numstat", "-z", direction)
		if err != nil {
			return nil, err
		}
		for _, record := range records(out) {
			fields := strings.SplitN(record, "\t", 3) // lines added, lines removed, name
			names = append(names, fields[len(fields)-1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// found counts the names that exist, and those of which only the directory does.
func (r reading) found() (files, parents int) {
	for _, name := range r.names {
		if path := filepath.Join(r.base, name); isFile(path) {
			files++
		} else if exists(filepath.Dir(path)) {
			parents++
		}
	}
	return files, parents
}

// topOf returns the top of the repository that holds dir, or else of its workspace or module.
func topOf(dir string) (top string, inRepository bool) {
	if top, found := findUp(dir, ".git"); found {
		return top, true
	}
	module, _ := findUp(dir, "go.mod")
	workspace, _ := findUp(dir, "go.work")
	return cmp.Or(workspace, module, dir), false
}

// bases lists the directories that a patch's paths may start from, likeliest
// first. They are spelt as the go command will spell them when it runs in dir,
// links included, or it would not match them with the overlay.
func bases(dir, patchDir string, fromGit bool) []string {
	top, inRepository := topOf(dir)
	list := []string{dir}
	for dir != top {
		dir = filepath.Dir(dir)
		list = append(list, dir)
	}
	if fromGit && inRepository { // git writes paths from the top, wherever it runs
		list = append([]string{top}, list[:len(list)-1]...)
	}
	if _, ok := within(top, patchDir); ok && !slices.Contains(list, patchDir) {
		list = append(list, patchDir)
	}
	return list
}
