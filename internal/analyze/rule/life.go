package rule

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Whether memory can be used again depends on how long its value is needed. The source says what a
// function does with a value, the sampled stacks say who called it, and this file joins the two.

// mostReturns is how many returns a value is followed through.
const mostReturns = 3

// A life is what is known of how long the objects of a line are needed.
type life struct {
	model.Fate
	// caller is the line that decides the fate, if the objects are returned to it.
	caller   *report.Location
	measured report.Lifetime // by the garbage collector
}

func (l life) dies() bool     { return l.Lifetime == model.DiesInCall }
func (l life) diesHere() bool { return l.dies() && l.caller == nil }
func (l life) isKnown() bool  { return l.Lifetime != "" }

// isKept reports whether the objects may be needed for any length of time, so that they cannot be reused.
func (l life) isKept() bool { return l.isKnown() && !l.dies() && l.Lifetime != model.Held }

// words says it in a sentence, or is empty if it is not known.
func (l life) words() string {
	place := ""
	if l.Into != "" {
		place = "`" + l.Into + "`"
	}
	var fate string
	switch l.Lifetime {
	case "":
		return ""
	case model.Returned:
		return "The value is returned."
	case model.DiesInCall:
		fate = "not needed after the call"
	case model.Held:
		fate = "kept in " + cmp.Or(place, "a field") + " only until the next replaces it"
	case model.MapKey:
		fate = "kept as a key of " + cmp.Or(place, "a map")
	case model.Stored:
		fate = strings.TrimSuffix("kept in "+place, " in ")
	}
	switch {
	case l.caller == nil:
		return "The value is " + fate + "."
	case l.dies():
		return "The value is returned to " + l.caller.Position() + ", which soon drops it."
	}
	return "The value is returned to " + l.caller.Position() + ", and " + fate + "."
}

// lifeOf follows those of a line's allocations that pass a test, given what the line's own function does with them.
func (e *evidence) lifeOf(line *report.Site, test stackTest, own model.Fate) life {
	found := life{Fate: own, measured: line.Lifetime()}
	if own.Lifetime == model.Returned {
		type outcome struct {
			fate model.Fate
			at   model.Frame
		}
		var lifetimes tally[model.Lifetime]
		outcomes := map[model.Lifetime]*tally[outcome]{}
		for _, a := range e.allocs[line.At.Position()] {
			if test(a.Stack) {
				fate, at := e.afterReturn(own, a.Stack)
				lifetimes.add(fate.Lifetime, float64(weightOf(a)))
				outcomes[fate.Lifetime] = cmp.Or(outcomes[fate.Lifetime], new(tally[outcome]))
				outcomes[fate.Lifetime].add(outcome{fate, at}, float64(weightOf(a)))
			}
		}
		if lifetimes.topShare() >= 2.0/3 && lifetimes.top != model.Returned {
			usual := outcomes[lifetimes.top].top
			found.Fate, found.caller = usual.fate, e.location(usual.at)
		}
	}
	if found.dies() && found.measured == report.LongLived { // the source has misled
		return life{measured: found.measured}
	}
	return found
}

// afterReturn follows a returned value up a stack to the line that decides its fate. If none is known to, it stays returned.
func (e *evidence) afterReturn(fate model.Fate, stack model.Stack) (model.Fate, model.Frame) {
	calls := returnPath(stack)
	for i := 1; i < len(calls) && fate.Lifetime == model.Returned && !fate.Wrapped; i++ {
		name := calls[i-1].Function
		fate = commonFate(e.facts(report.LocationOf(calls[i])).Calls, func(c model.Call) bool {
			return c.Callee == name || c.Method != "" && strings.HasSuffix(name, "."+c.Method)
		})
		if fate.Lifetime != "" && fate.Lifetime != model.Returned {
			return fate, calls[i]
		}
	}
	return model.Fate{Lifetime: model.Returned}, model.Frame{}
}

// returnPath returns the user's nearest line on a stack, and those that its result could be followed to.
func returnPath(stack model.Stack) model.Stack {
	path := stack[len(inner(stack)):]
	if i := slices.IndexFunc(path, func(f model.Frame) bool { return !f.Yours }); i >= 0 {
		path = path[:i]
	}
	return path[:min(len(path), 1+mostReturns)]
}

// usualCallers returns the lines to which a good part of a line's allocations could be returned.
func (e *evidence) usualCallers(at report.Location) (lines []report.Location) {
	const goodPart = 0.1
	var all float64
	var callers tally[model.Frame]
	for _, a := range e.allocs[at.Position()] {
		all += float64(weightOf(a))
	}
	for _, a := range e.allocs[at.Position()] {
		for i, f := range returnPath(a.Stack) {
			wasLess := callers.weights[f] < goodPart*all
			callers.add(f, float64(weightOf(a)))
			if i > 0 && wasLess && callers.weights[f] >= goodPart*all {
				lines = append(lines, report.LocationOf(f))
			}
		}
	}
	return lines
}

// commonFate returns the fate of those calls of a line that match, if they agree on how long it is.
func commonFate(calls []model.Call, matches func(model.Call) bool) model.Fate {
	calls = filter(calls, matches)
	if len(calls) == 0 || slices.ContainsFunc(calls, func(c model.Call) bool { return c.Lifetime != calls[0].Lifetime }) {
		return model.Fate{}
	}
	return calls[0].Fate
}

// ownFate returns what the function of a line does with an allocation of its own.
func (a allocation) ownFate(facts model.Facts) model.Fate {
	ofKind := func(kinds ...model.CallKind) model.Fate {
		return commonFate(facts.Calls, func(c model.Call) bool { return slices.Contains(kinds, c.Kind) })
	}
	var fate model.Fate
	switch {
	case a.in("runtime.convT"), a.escape.Kind == model.EscapeClosure:
	case a.isConversion():
		fate = ofKind(model.CallConversion)
	case a.in("runtime.concatstring"):
		fate = ofKind(model.CallConcat)
	case a.in("runtime.growslice", "runtime.mapassign") && len(facts.Grows) == 1:
		fate = growthFate(facts.Grows[0])
	case a.in("runtime.growslice"):
		fate = ofKind(model.CallAppend)
	case a.escape.Kind == model.EscapeValue && a.escape.Fate.Lifetime != "":
		fate = a.escape.Fate
	case a.escape.Kind != model.EscapeValue:
		fate = ofKind(model.CallMake, model.CallNew, model.CallLiteral)
	}
	if fate.Lifetime != "" {
		return fate
	}
	// The compiler's reason is the last word, as it knows only that a value may outlive the call.
	return model.Fate{Wrapped: true, Lifetime: lifetimeOfCause(a.escape.Cause)}
}

// lifetimeOfCause returns the lifetime that a cause of escape implies, or "".
func lifetimeOfCause(cause model.EscapeCause) model.Lifetime {
	return map[model.EscapeCause]model.Lifetime{
		model.CauseReturned: model.Returned, model.CauseStored: model.Stored, model.CauseMapKey: model.MapKey,
	}[cause]
}

// growthFate returns what becomes of a container that a line adds to.
func growthFate(g model.Growth) model.Fate {
	if g.Name == "" || g.Local || g.Parameter {
		return g.Fate
	}
	return model.Fate{Lifetime: model.Stored, Into: g.Name}
}
