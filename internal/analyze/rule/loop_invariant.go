package rule

import (
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func loopInvariant() Rule {
	return Rule{
		ID: "loop-invariant", Fires: "a loop repeats an allocating call whose result cannot change",
		Help: Help{
			Mechanism: "The compiler does not move calls out of loops, as it cannot know that they are pure. A call such as regexp.MustCompile or " +
				"strings.ToLower is done again on each trip, and allocates its result again. The call's own work goes too when it is moved, " +
				"so the saving is often several times the toll. The same holds for a call on stored data that each request converts anew.",
			Threshold: "The call's toll and own work take 6% of the CPU, and its toll 1%.",
			Before:    "for _, line := range lines {\n\tif regexp.MustCompile(`^\\d+$`).MatchString(line) {\n\t\tn++\n\t}\n}",
			After:     "var digits = regexp.MustCompile(`^\\d+$`)\n\nfor _, line := range lines {\n\tif digits.MatchString(line) {\n\t\tn++\n\t}\n}",
			Leave:     "When the loop changes the result afterwards, or something that gotoll cannot see changes the argument.",
		},
		lacks: all(needsSites, needsSource), find: findInvariants,
		edits: []report.Edit{report.EditHoist},
	}
}

const leastInvariantToll = 0.01

func findInvariants(e *evidence) (found []finding) {
	for _, line := range e.open() {
		var call model.Call
		var c cost
		for _, candidate := range e.facts(line.At).Calls {
			if !candidate.Allocates || !candidate.Constant && !candidate.Invariant && candidate.Element == "" || e.outweighed(line, candidate) {
				continue
			}
			if other := e.costAt(line, makes(candidate)); other.toll+other.own > c.toll+c.own {
				call, c = candidate, other
			}
		}
		if c.toll < leastInvariantToll || !e.matters(c.toll+c.own, 2*worthwhile) {
			continue
		}
		f := e.explain(line.At, c.toll+c.own)
		e.costs(&f, c)
		if f.put(metric.OwnShare, c.own, metric.Sampled); c.own >= 0.01 {
			f.Cost += ", and ≈" + unit.Percent(c.own) + " in the call itself"
		}
		switch loop := e.facts(line.At).Loop; {
		case call.Constant:
			f.Summary = fmt.Sprintf("%s always gives the same result, yet allocates %s.", call.Text, e.amount(c))
			f.Action, f.Try = "Compute it once, in a package variable.", e.tryFix()
		case call.Invariant && loop != nil:
			f.Summary = fmt.Sprintf("%s gives the same result on each trip of the loop at line %d, and allocates %s.", call.Text, loop.Line, e.amount(c))
			if f.Action, f.Try = "Compute it once, before the loop.", e.tryFix(); call.Doubt != "" {
				f.Action, f.Try = fmt.Sprintf("Compute it once, before the loop, if you know that it cannot change: %s.", call.Doubt), ""
			}
		default:
			f.Summary = fmt.Sprintf("%s converts the stored %s again on each pass, and allocates %s.", call.Text, call.ElementOf, e.amount(c))
			f.Action = fmt.Sprintf("Compute it once, where %s is set, and keep the result beside it.", call.Element)
		}
		found = append(found, f)
	}
	return found
}

// makes returns a test for the stacks of a call.
func makes(call model.Call) func(model.Stack) bool {
	return func(s model.Stack) bool {
		calls := inner(s)
		if call.Callee == "strings.NewReplacer" && under("strings.(*Replacer).build")(s) {
			return true // it builds its tables on first use
		}
		return len(calls) > 0 && call.Callee != "" && hasPrefix(calls[len(calls)-1].Function, call.Callee)
	}
}

// outweighed reports whether another call of the same function on the line is
// the dear one. Stacks do not tell the two apart, but sizes can: a call whose
// arguments do not change allocates the same size each time.
func (e *evidence) outweighed(line *report.Site, call model.Call) bool {
	fixed := func(c model.Call) bool { return c.Constant || c.Invariant }
	if !slices.ContainsFunc(e.facts(line.At).Calls, func(c model.Call) bool { return c.Callee == call.Callee && fixed(c) != fixed(call) }) {
		return false
	}
	return fixed(call) != e.oneSize(line, makes(call), 0.75)
}
