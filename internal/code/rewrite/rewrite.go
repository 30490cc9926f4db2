// Package rewrite writes the edits that `gotoll fix` tries. Given a package
// from package inspect and the line of a finding, it suggests candidates; it
// then applies them in memory, checks them and prints them as a diff. It
// changes no file and measures nothing.
//
// An edit keeps the behaviour of a program that is free of data races, apart
// from what Go leaves open: spare capacity, what a sync.Pool retains and the
// frames of a stack trace. A doubtful case is refused, with the reason.
package rewrite

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"gotoll/internal/code/inspect"
	"gotoll/internal/core/report"
)

// Request asks for the edits that answer a finding.
type Request struct {
	Edits []report.Edit // the kinds to try
	File  string        // absolute
	Line  int           // where the cost shows
	// Bytes is, for stack-growth, the size that stacks reach; for growing-container,
	// the size that the container does, if known; and for pool-oversized, the largest item to keep.
	Bytes int64
}

// Candidate is one edit, to be tried by itself or with others.
type Candidate struct {
	Check       report.Edit // its kind
	Description string      // for people: "build s with a strings.Builder"
	Files       []FileEdit
}

// FileEdit is what a candidate does to one file.
type FileEdit struct {
	Path    string
	Hash    string // of the content that Edits refer to; see [Hash]
	Edits   []TextEdit
	Imports []string // paths to add
	Unused  []Import // to remove, if nothing refers to them any more
	Helpers []string // declarations to add to the package, once
	Names   []string // that Edits declare, each qualified by its scope
}

// TextEdit replaces the bytes from Start up to End. New need not be formatted.
type TextEdit struct {
	Start, End int
	New        string
}

// Import is an imported package, with the name that its file knows it by.
type Import struct{ Name, Path string }

// A check returns a draft, finished or refused, for each place on the line
// where its pattern occurs.
type check struct {
	name report.Edit
	run  func(*site) []*draft
}

// lastResorts are the checks that run only if those before them have no edit.
var lastResorts = []report.Edit{report.EditReserve, report.EditRegrow}

func checks() []check {
	return []check{
		{report.EditHoist, hoist},
		{report.EditPresizeSlice, presizeSlice},
		{report.EditPresizeMap, presizeMap},
		{report.EditPresizeBuffer, presizeBuffer},
		{report.EditStringBuilder, stringBuilder},
		{report.EditReserve, reserve},
		{report.EditRegrow, regrow},
		{report.EditStrconv, useStrconv},
		{report.EditModernize, modernizeLine},
		{report.EditPoolPointer, poolPointer},
		{report.EditPoolCap, poolCap},
		{report.EditGrowStack, growStack},
	}
}

// Kinds lists the kinds of edit that the package can write.
func Kinds() (kinds []report.Edit) {
	for _, c := range checks() {
		kinds = append(kinds, c.name)
	}
	return kinds
}

// Suggest returns the candidates for a request, given the package that holds
// its file. If there are none, the error says why, in words for the user.
func Suggest(pkg *inspect.Package, req Request) ([]Candidate, error) {
	if strings.HasSuffix(req.File, "_test.go") {
		return nil, errors.New("the line is in a test, and a faster test proves nothing of the code")
	}
	s, err := newSite(pkg, req)
	if err != nil {
		return nil, err
	}
	var candidates []Candidate
	var refusals []string
	for _, c := range checks() {
		if !slices.Contains(req.Edits, c.name) || slices.Contains(lastResorts, c.name) && len(candidates) > 0 {
			continue
		}
		for _, d := range c.run(s) {
			candidate, err := d.finish(c.name)
			if err != nil {
				if !slices.Contains(refusals, err.Error()) {
					refusals = append(refusals, err.Error())
				}
			} else if !slices.ContainsFunc(candidates, candidate.sameEdits) {
				candidates = append(candidates, candidate)
			}
		}
	}
	switch {
	case len(candidates) > 0:
		return candidates, nil
	case len(refusals) > 0:
		return nil, errors.New(strings.Join(refusals, "; "))
	}
	return nil, errors.New("no edit fits the code on this line")
}

func (c Candidate) sameEdits(other Candidate) bool { return reflect.DeepEqual(c.Files, other.Files) }
