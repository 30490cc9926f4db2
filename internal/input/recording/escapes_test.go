package recording

import (
	"testing"

	"gotoll/internal/core/model"
)

func TestEscapesWithOnlyASentenceAreTyped(t *testing.T) {
	const heap = " is allocated on the heap because "
	for _, want := range []model.Escape{
		{Subject: "&node{...}", Kind: model.EscapeNew, Cause: model.CauseReturned, Reason: "`&node{...}`" + heap + "it is returned at line 9"},
		{Subject: "append(hits, s)", Kind: model.EscapeAppend, Cause: model.CauseReturned, Reason: "`append(hits, s)`" + heap + "it is returned in `hits`"},
		{Subject: "huge", Kind: model.EscapeValue, Cause: model.CauseTooLarge, Reason: "`huge` is moved to the heap because it is too large for the stack"},
		{Subject: "make([]byte, n)", Kind: model.EscapeMake, Cause: model.CauseVariableSize,
			Reason: "`make([]byte, n)` is allocated on the heap, unless tiny, because its size is not a constant"},
		{Subject: "id", Kind: model.EscapeValue, Cause: model.CauseInterface, Callee: "slog.(*Logger).Debug",
			Reason: "`id`" + heap + "it is passed to slog.(*Logger).Debug as an interface at line 4"},
		{Subject: "func literal", Kind: model.EscapeClosure, Cause: model.CauseOutlives,
			Reason: "the function literal" + heap + "it is passed to `s.visit` at walk.go:12"},
		// The user's own words decide nothing.
		{Subject: `"it is returned" + s`, Kind: model.EscapeValue, Cause: model.CauseOutlives,
			Reason: "`\"it is returned\" + s`" + heap + "it is sent on `ch` at line 3"},
	} {
		facts := &model.Facts{Escapes: []model.Escape{{Subject: want.Subject, Reason: want.Reason}}}
		typeEscapes(map[string]*model.Source{"a.go:1": {Facts: facts}, "a.go:2": {}, "a.go:3": nil})
		if got := facts.Escapes[0]; got != want {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}
