package fix

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/report"
)

// An objection is a reason to drop an edit, other than the verdict of its own proof.
type objection struct {
	kind     objectionKind
	detail   string        // what the compiler or the tests printed
	proof    *report.Proof // that gave rise to it, if one did
	together bool          // it is to several edits together, and not to this one alone
}

type objectionKind int

const (
	tooMany objectionKind = iota
	doesNotBuild
	testsFail
	testsFailAnyway
	workloadFails
	fileChanged
	overlaps
	otherOutput
	harmsTheWhole
)

// cannotApply returns the objection to edits for which rewrite gave an error.
func cannotApply(err error) *objection {
	switch {
	case errors.Is(err, rewrite.ErrChanged), errors.Is(err, fs.ErrNotExist):
		return &objection{kind: fileChanged}
	case errors.Is(err, rewrite.ErrConflict):
		return &objection{kind: overlaps}
	}
	return &objection{kind: doesNotBuild, detail: err.Error()}
}

func (o *objection) String() string {
	switch o.kind {
	case tooMany:
		return "not tried; raise --max-edits"
	case doesNotBuild:
		return "it does not build: " + o.detail
	case testsFail:
		return "the tests fail with it:\n" + o.detail
	case testsFailAnyway:
		return "the tests fail even without it; mend them, or leave them out with --test-flags or --skip-tests:\n" + o.detail
	case workloadFails:
		return o.proof.Failure
	case fileChanged:
		return "its file was edited while gotoll ran; run gotoll fix again"
	case otherOutput:
		return strings.Join(append([]string{"the whole workload's output differs"}, o.proof.Caveats...), "\n")
	case overlaps:
		return "it overlaps a better edit"
	}
	return fmt.Sprintf("the whole workload is %s: %s", o.proof.Verdict, cmp.Or(o.proof.Failure, o.proof.Summary))
}

// reason says in words what was measured of an edit, and what stood against it.
func (e *edit) reason() string {
	if e.Proof == nil && e.objection == nil {
		return "not tried"
	}
	if e.Proof == nil {
		return e.objection.String()
	}
	measured := cmp.Or(e.Proof.Failure, e.Proof.Summary)
	if e.benchmark != "" && e.Proof.Failure == "" {
		measured = "in " + e.benchmark + ", " + measured
	}
	switch {
	case e.objection == nil:
		return measured
	case e.objection.together:
		return measured + ", but with the other edits " + e.objection.String()
	}
	return measured + ", but " + e.objection.String()
}
