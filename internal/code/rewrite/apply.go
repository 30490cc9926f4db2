package rewrite

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/code/inspect"
)

var (
	// ErrConflict says that two candidates cannot both be applied.
	ErrConflict = errors.New("the edits conflict")
	// ErrChanged says that a file is no longer the one that an edit was written for.
	ErrChanged = errors.New("the file has changed")
)

// Change is a file before and after its edits.
type Change struct {
	Path          string
	Before, After []byte
}

// Hash identifies the content of a file: its SHA-256, in hexadecimal.
func Hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// Apply returns the files as the candidates leave them, in order of path. It
// gets the originals from read; nil is [os.ReadFile].
func Apply(read func(path string) ([]byte, error), candidates ...Candidate) ([]Change, error) {
	if read == nil {
		read = os.ReadFile
	}
	merged, err := merge(candidates)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(merged)) {
		before, err := read(path)
		if err != nil {
			return nil, err
		}
		if Hash(before) != merged[path].Hash {
			return nil, fmt.Errorf("%s: %w", path, ErrChanged)
		}
		after, err := merged[path].apply(before)
		if err != nil {
			return nil, fmt.Errorf("editing %s: %w", path, err)
		}
		changes = append(changes, Change{path, before, after})
	}
	return changes, nil
}

// merge joins the candidates into one edit for each file.
func merge(candidates []Candidate) (map[string]*FileEdit, error) {
	merged := map[string]*FileEdit{}
	helpers := map[[2]string]bool{} // by directory and text
	for i, c := range candidates {
		if slices.ContainsFunc(candidates[:i], c.sameEdits) {
			continue
		}
		if j := slices.IndexFunc(candidates[:i], c.conflicts); j >= 0 {
			return nil, fmt.Errorf("%w: %q and %q", ErrConflict, candidates[j].Description, c.Description)
		}
		for _, f := range c.Files {
			if merged[f.Path] == nil {
				merged[f.Path] = &FileEdit{Path: f.Path, Hash: f.Hash}
			}
			m := merged[f.Path]
			if m.Hash != f.Hash {
				return nil, fmt.Errorf("%s: %w", f.Path, ErrChanged)
			}
			m.Edits = append(m.Edits, f.Edits...)
			m.Imports = append(m.Imports, f.Imports...)
			m.Unused = append(m.Unused, f.Unused...)
			for _, helper := range f.Helpers {
				if key := [2]string{filepath.Dir(f.Path), helper}; !helpers[key] {
					helpers[key] = true
					m.Helpers = append(m.Helpers, helper)
				}
			}
		}
	}
	return merged, nil
}

// conflicts reports whether two candidates change the same code or declare the same name.
func (c Candidate) conflicts(other Candidate) bool {
	for _, f := range c.Files {
		for _, g := range other.Files {
			if slices.ContainsFunc(f.Names, func(name string) bool { return slices.Contains(g.Names, name) }) {
				return true
			}
			overlaps := func(e TextEdit) bool { return slices.ContainsFunc(g.Edits, e.overlaps) }
			if f.Path == g.Path && slices.ContainsFunc(f.Edits, overlaps) {
				return true
			}
		}
	}
	return false
}

func (e TextEdit) overlaps(other TextEdit) bool { return e.Start < other.End && other.Start < e.End }

func (f *FileEdit) apply(before []byte) ([]byte, error) {
	edited, err := splice(string(before), f.Edits)
	if err != nil {
		return nil, err
	}
	for _, helper := range f.Helpers {
		edited += "\n\n" + helper
	}
	formatted, err := formatWithImports(edited, f.Imports, f.Unused)
	if err != nil {
		return nil, err
	}
	return keepLayout(string(before), formatted)
}

// splice makes the edits. Insertions at one offset keep their order.
func splice(src string, edits []TextEdit) (string, error) {
	var out strings.Builder
	done := 0
	for _, e := range slices.SortedStableFunc(slices.Values(edits), func(a, b TextEdit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	}) {
		if e.Start < done || e.End < e.Start || e.End > len(src) {
			return "", ErrConflict
		}
		out.WriteString(src[done:e.Start])
		out.WriteString(e.New)
		done = e.End
	}
	return out.String() + src[done:], nil
}

// Verify type-checks and compiles the changed packages through an overlay.
func Verify(ctx context.Context, cfg inspect.Config, changes []Change) error {
	overlay := map[string][]byte{}
	maps.Copy(overlay, cfg.Overlay)
	var files []string
	for _, c := range changes {
		overlay[c.Path] = c.After
		files = append(files, c.Path)
	}
	cfg.Overlay = overlay
	_, err := inspect.Load(ctx, cfg, files)
	return err
}
