package rule

import (
	"slices"
	"strings"

	"gotoll/internal/core/model"
)

// A stackTest picks some of the call stacks that are charged to a line.
type stackTest func(model.Stack) bool

func anyStack(model.Stack) bool { return true }

// under returns a test for stacks on which the user's line reaches a function that starts with a prefix.
func under(prefixes ...string) stackTest {
	return func(s model.Stack) bool {
		return slices.ContainsFunc(inner(s), func(f model.Frame) bool { return hasPrefix(f.Function, prefixes...) })
	}
}

// direct reports whether the user's line went straight to the runtime, through no library.
func direct(s model.Stack) bool { return callee(s) == "" }

// owner returns the position of the user's nearest line, or "".
func owner(s model.Stack) string {
	if f, ok := s.Yours(); ok {
		return f.Position()
	}
	return ""
}

// inner returns the frames of a stack that the user's nearest line called, innermost first.
func inner(s model.Stack) model.Stack {
	if i := slices.IndexFunc(s, func(f model.Frame) bool { return f.Yours }); i >= 0 {
		return s[:i]
	}
	return s
}

// callee returns the function outside the runtime that the user's line called, or "".
func callee(s model.Stack) string {
	if calls := inner(s); len(calls) > 0 && !calls[len(calls)-1].InRuntime() {
		return calls[len(calls)-1].Function
	}
	return ""
}

// entry returns the function that the user's line called, in the runtime or not, or "".
func entry(s model.Stack) string {
	if calls := inner(s); len(calls) > 0 {
		return calls[len(calls)-1].Function
	}
	return ""
}

// callSite returns the position of the first frame outside the runtime.
func callSite(s model.Stack) string {
	f, _ := s.Caller()
	return f.Position()
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// A tally adds up weights by key, and knows the key that has most. Of equals, that is the first to get there.
type tally[K comparable] struct {
	weights map[K]float64
	top     K
	total   float64
}

func (t *tally[K]) add(key K, weight float64) {
	if t.weights == nil {
		t.weights = map[K]float64{}
	}
	t.weights[key] += weight
	t.total += weight
	if t.weights[key] > t.weights[t.top] {
		t.top = key
	}
}

// topShare returns the top key's share of all the weight, or zero if there is none.
func (t *tally[K]) topShare() float64 {
	if t.total == 0 {
		return 0
	}
	return t.weights[t.top] / t.total
}

// filter returns the items that pass a test, in a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
