package rewrite

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns a unified diff that `git apply` takes in the directory root.
func Diff(root string, changes []Change) (string, error) {
	var out strings.Builder
	for _, c := range changes {
		rel, err := filepath.Rel(root, c.Path)
		if err != nil || !filepath.IsLocal(rel) {
			return "", fmt.Errorf("%s is outside %s", c.Path, root)
		}
		name := filepath.ToSlash(rel)
		if strings.Contains(name, " ") {
			name += "\t" // ends the name, for patch
		}
		var edits []udiff.Edit
		for _, hunk := range Hunks(string(c.Before), string(c.After)) {
			edits = append(edits, udiff.Edit(hunk))
		}
		text, err := udiff.ToUnified("a/"+name, "b/"+name, string(c.Before), edits, udiff.DefaultContextLines)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// Hunks returns the runs of whole lines to replace in order to turn a into b.
func Hunks(a, b string) (hunks []TextEdit) {
	var runs []TextEdit
	for _, e := range udiff.Lines(a, b) {
		if last := len(runs) - 1; last >= 0 && runs[last].End == e.Start {
			runs[last].End, runs[last].New = e.End, runs[last].New+e.New
		} else {
			runs = append(runs, TextEdit(e))
		}
	}
	for _, run := range runs {
		if run.End-run.Start == len(a) {
			return runs
		}
		// After a hundred differences udiff gives up, and replaces all that lies between those it has found.
		for _, hunk := range Hunks(a[run.Start:run.End], run.New) {
			hunks = append(hunks, TextEdit{run.Start + hunk.Start, run.Start + hunk.End, hunk.New})
		}
	}
	return hunks
}
