package rule

import (
	"strings"

	"gotoll/internal/core/model"
)

// The compiler lists every value of a line that may go to the heap, and the samples
// show what did. This file matches the two, so that a finding blames the right value.

// compilerWords hides the compiler's names for the shapes of type arguments, and for the results of inlined calls.
var compilerWords = strings.NewReplacer("go.shape.", "", "~r0", "…", "~r1", "…")

// explain returns the escape that an allocation most likely is, with the sentence
// that says why it is on the heap. Both are zero if none of the escapes can be it.
func (a allocation) explain(escapes []model.Escape) (model.Escape, string) {
	possible := filter(escapes, a.canBe)
	if len(possible) == 0 {
		return model.Escape{}, ""
	}
	// Whether an integer allocates depends on its value, so any other candidate is the surer one.
	others := filter(possible, func(e model.Escape) bool { return e.Kind != model.EscapeInteger })
	if len(others) == 0 && len(possible) > 1 {
		var names []string
		for _, e := range possible {
			names = append(names, "`"+e.Subject+"`")
		}
		const why = " is copied to the heap to fit in an interface; an integer below 256 needs no copy."
		return possible[0], strings.Join(names, " or ") + why
	}
	if len(others) > 0 {
		possible = others
	}
	best := possible[0]
	if likely := filter(possible, a.isLike); len(likely) > 0 {
		best = likely[len(likely)-1]
	}
	reason := compilerWords.Replace(best.Reason) + "."
	return best, strings.ToUpper(reason[:1]) + reason[1:]
}

// canBe reports false for an escape that is known not to be the allocation.
func (a allocation) canBe(e model.Escape) bool {
	boxed := a.boxedSize()
	switch {
	case e.Inlined != "": // an inlined callee's values are charged to its own line
		return false
	case e.Kind == model.EscapeInteger && boxed == 0:
		return false
	case e.Bytes == 1 && (e.Cause == model.CauseInterface || a.in("runtime.convT")):
		return false // an interface holds any single byte without allocating
	case e.Bytes == 0:
		return true
	case boxed > 0:
		return e.Bytes == boxed
	case a.in("runtime.convT") && a.size > 0:
		// The allocator rounds a size up by less than half, or to 16 bytes.
		return e.Bytes <= a.size && a.size <= max(2*e.Bytes, 16)
	}
	return true
}

// boxedSize returns the size of the number that goes into an interface, or zero for any other allocation.
func (a allocation) boxedSize() int64 {
	switch entry(a.stack) {
	case "runtime.convT16":
		return 2
	case "runtime.convT32":
		return 4
	case "runtime.convT64":
		return 8
	}
	return 0
}

// isLike reports whether an escape is of the kind of value that is allocated.
func (a allocation) isLike(e model.Escape) bool {
	switch {
	case a.in("runtime.makeslice", "runtime.makemap"):
		return e.Kind == model.EscapeMake
	case a.in("runtime.growslice"):
		return e.Kind == model.EscapeAppend
	case a.in("runtime.convT"):
		return e.Cause == model.CauseInterface
	}
	return e.Kind == model.EscapeNew
}
