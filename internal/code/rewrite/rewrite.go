// Package rewrite writes the edits that `gotoll fix` tries. Given a package
// from package inspect and the line of a finding, it suggests candidates; it
// then applies them in memory, checks them and prints them as a diff. It
// changes no file and measures nothing.
//
// Each kind of edit is a function in a file of its own, and a row in [kinds].
// It matches a pattern, writes new text into a draft, and states what that text
// does as claims of package safety. A draft becomes a candidate only once its
// claims are proved. A new kind also needs a grammar in testdata/shapes, from
// which the tests generate programs to run before and after it.
package rewrite

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gotoll/internal/code/inspect"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/report"
)

// Request asks for the edits that answer a finding.
type Request struct {
	Edits []report.Edit // the kinds to try
	File  string        // absolute
	Line  int           // where the cost shows
	// Bytes is what was measured: the size that stacks reach, the capacity that
	// a container grows to, or the largest item that a pool should keep. 0 is unknown.
	Bytes int64
	// Lifetimes has a row for each line of the package at which objects were sampled.
	Lifetimes []Lifetime
}

// A Lifetime is what was measured of the objects that one line allocates.
type Lifetime struct {
	File     string // absolute
	Line     int
	Lifetime report.Lifetime // empty if there were too few samples to tell
}

// Candidate is one edit, to be tried by itself or with others.
type Candidate struct {
	Kind        report.Edit
	Description string // for people: "build s with a strings.Builder"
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

// A Refusal is the error of a line that gets no edit. It holds the reason of
// each edit whose pattern is on the line, and is empty if there is none. A
// reason is a *safety.Violation if the edit could be written but not proved.
type Refusal []error

func (r Refusal) Error() string {
	if len(r) == 0 {
		return "no edit fits the code on this line"
	}
	// That an edit is unsafe tells more than that another does not fit.
	isViolation := func(err error) bool { return errors.As(err, new(*safety.Violation)) }
	anyViolation := slices.ContainsFunc(r, isViolation)
	var reasons []string
	for _, err := range r {
		if isViolation(err) == anyViolation && !slices.Contains(reasons, err.Error()) {
			reasons = append(reasons, err.Error())
		}
	}
	return strings.Join(reasons, "; ")
}

// Unwrap returns the reasons.
func (r Refusal) Unwrap() []error { return r }

// A kind is one way to edit a line.
type kind struct {
	name report.Edit
	// write returns a draft, complete or refused, for each place on the line where the pattern occurs.
	write func(*site) []*draft
	// lastResort says that it is tried only if those before it have no edit.
	lastResort bool
}

// kinds lists the edits, the plainest first.
func kinds() []kind {
	return []kind{
		{name: report.EditColdEscape, write: coldEscape},
		{name: report.EditClosure, write: closure},
		{name: report.EditByValue, write: resultByValue},
		{name: report.EditByValue, write: fieldByValue},
		{name: report.EditByValue, write: childByValue},
		{name: report.EditHoist, write: hoist},
		{name: report.EditStackBuffer, write: stackBuffer},
		{name: report.EditScratchBuffer, write: scratchLoop},
		{name: report.EditConversion, write: conversion},
		{name: report.EditPresizeSlice, write: presizeSlice},
		{name: report.EditPresizeMap, write: presizeMap},
		{name: report.EditPresizeBuffer, write: presizeBuffer},
		{name: report.EditStringBuilder, write: stringBuilder},
		{name: report.EditGrow, write: growForFile},
		{name: report.EditGrow, write: growLikeInput},
		{name: report.EditGrow, write: growForLoop},
		{name: report.EditReserve, write: reserve, lastResort: true},
		{name: report.EditRegrow, write: regrow, lastResort: true},
		{name: report.EditStrconv, write: useStrconv},
		{name: report.EditAppendForm, write: appendForm},
		{name: report.EditModernize, write: modernizeLine},
		{name: report.EditScratchBuffer, write: scratchPool},
		{name: report.EditSlab, write: slabForLoop},
		{name: report.EditSlab, write: slabInReceiver},
		{name: report.EditPoolPointer, write: poolPointer},
		{name: report.EditPoolCap, write: poolCap},
		{name: report.EditGrowStack, write: growStack},
		{name: report.EditHeapFloor, write: heapFloor},
		{name: report.EditClonePiece, write: clonePiece},
		{name: report.EditClearTail, write: clearTail},
	}
}

// Suggest returns the candidates for a request, given the package that holds
// its file. If there are none, the error is a [Refusal], in words for the user.
// A candidate may change other packages of the module, but never a test.
func Suggest(pkg *inspect.Package, req Request) ([]Candidate, error) {
	s, err := newSite(pkg, req)
	if err != nil {
		return nil, Refusal{err}
	}
	var candidates []Candidate
	var refusal Refusal
	for _, k := range kinds() {
		if !slices.Contains(req.Edits, k.name) || k.lastResort && len(candidates) > 0 {
			continue
		}
		found, reasons := k.suggest(s)
		refusal = append(refusal, reasons...)
		for _, c := range found {
			if !slices.ContainsFunc(candidates, c.sameEdits) {
				candidates = append(candidates, c)
			}
		}
	}
	if len(candidates) == 0 {
		if len(refusal) == 0 && s.editable(s.file.Node().Pos()) != nil {
			refusal = Refusal{s.editable(s.file.Node().Pos())}
		}
		return nil, refusal
	}
	return candidates, nil
}

// suggest returns the proved drafts of one kind, and the reasons against the others. A panic
// counts as such a reason: one odd line must not cost the user the edits of all the others.
func (k kind) suggest(s *site) (found []Candidate, reasons []error) {
	defer func() {
		if cause := recover(); cause != nil {
			found, reasons = nil, []error{fmt.Errorf("a bug in gotoll kept it from trying %s: %v", k.name, cause)}
			panicked(cause)
		}
	}()
	for _, d := range k.write(s) {
		candidate, err := d.finish(k.name)
		if err != nil {
			reasons = append(reasons, err)
		} else {
			found = append(found, candidate)
		}
	}
	return found, reasons
}

// panicked is told of each such panic, so that tests can fail on it with its stack.
var panicked = func(any) {}

func (c Candidate) sameEdits(other Candidate) bool { return reflect.DeepEqual(c.Files, other.Files) }
