package fix

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/report"
)

// An objection is a reason to drop an edit.
type objection struct {
	kind   objectionKind
	detail string        // what the compiler, the tests or the workload printed; or a subject's name
	proof  *report.Proof // that gave rise to it, if one did
}

type objectionKind int

const (
	notTried objectionKind = iota
	unconfirmed
	outdone
	builtOnDropped
	fileChanged
	doesNotBuild
	sameCode
	workloadFails
	savesTooLittle
	withinNoise
	tradesForBytes
	costsOne
	raisesPeak
	testsFail
	otherOutput
	notBetter
	harmsTheWhole
)

// isOpen reports whether the objection is not to the edit itself, which may therefore be tried again.
func (o *objection) isOpen() bool {
	return o != nil && (o.kind == notTried || o.kind == outdone || o.kind == builtOnDropped)
}

// cannotApply returns the objection to an edit for which rewrite gave an error.
func cannotApply(err error) *objection {
	if errors.Is(err, rewrite.ErrChanged) || errors.Is(err, fs.ErrNotExist) {
		return &objection{kind: fileChanged}
	}
	return &objection{kind: doesNotBuild, detail: err.Error()}
}

func (o *objection) String() string {
	switch o.kind {
	case notTried:
		return "not tried; raise --max-edits"
	case unconfirmed:
		return "it was not yet tested and proved"
	case outdone:
		return "another edit for this line saves more"
	case builtOnDropped:
		return "it was written on top of an edit that was dropped"
	case fileChanged:
		return "its file was edited while gotoll ran; run gotoll fix again"
	case doesNotBuild:
		return "it does not build:\n" + o.detail
	case sameCode:
		return "the executable is the same without it"
	case workloadFails:
		return "the workload fails with it:\n" + o.detail
	case savesTooLittle:
		return "that is no worthwhile saving"
	case withinNoise:
		return "the workload's own counts vary about as much"
	case tradesForBytes:
		return "the bytes outweigh the objects"
	case costsOne:
		return "it costs " + strings.TrimSpace(o.detail) + " more"
	case raisesPeak:
		return "the peak memory rises; --memory would allow that"
	case testsFail:
		return "the tests fail with it:\n" + o.detail
	case otherOutput:
		return strings.Join(append([]string{"the workload's output differs"}, o.proof.Caveats...), "\n")
	case notBetter:
		return "it is kept only if its gain is proved"
	}
	return fmt.Sprintf("the workload with it is %s: %s", o.proof.Verdict, o.proof.Summary)
}

// reason says in words what was counted of an edit, and what stood against it.
func (e *edit) reason() string {
	switch {
	case e.Counts == nil && e.objection == nil:
		return "not tried"
	case e.Counts == nil:
		return e.objection.String()
	case e.objection == nil:
		return countWords(e.Edit, e.Counts)
	case e.objection.kind == savesTooLittle:
		return countWords(e.Edit, e.Counts) + ": " + e.objection.String()
	}
	return countWords(e.Edit, e.Counts) + ", but " + e.objection.String()
}

// firstLines returns the start of what a command printed.
func firstLines(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[:min(len(lines), 8)], "\n")
}
