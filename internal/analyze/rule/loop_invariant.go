package rule

import (
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func loopInvariant() Rule {
	return Rule{
		ID: LoopInvariant, Fires: "a loop repeats an allocating call whose result cannot change",
		Help: Help{
			Mechanism: "The compiler does not move calls out of loops, as it cannot know that they have no side " +
				"effects. A call such as regexp.MustCompile or strings.ToLower is made again in each iteration, and " +
				"allocates its result again. Moving the call saves its own work too, so the saving is often several " +
				"times the toll. The same holds for a call on stored data that each request converts anew.",
			Threshold: "The call's toll and its own work together take 6% of the CPU, and its toll alone takes 1%.",
			Before: "for _, line := range lines {\n\tif regexp.MustCompile(`^\\d+$`).MatchString(line) {\n" +
				"\t\tn++\n\t}\n}",
			After: "var digits = regexp.MustCompile(`^\\d+$`)\n\n" +
				"for _, line := range lines {\n\tif digits.MatchString(line) {\n\t\tn++\n\t}\n}",
			Leave: "When the loop changes the result afterwards, or something that gotoll cannot see changes the " +
				"argument.",
		},
		Remedies: invariantRemedies().describe(),
		needs:    []need{needStacks, needSource}, find: findInvariants,
		edits: []report.Edit{report.EditHoist},
	}
}

func invariantRemedies() remedies[model.Call] {
	return remedies[model.Call]{{
		id: "hoist-to-package", when: "The call's arguments are constants.",
		applies: func(c model.Call) bool { return c.Constant },
		advice:  "Compute it once, in a package variable.",
		edits:   []report.Edit{report.EditHoist},
	}, {
		id: "hoist-from-loop", when: "The loop is not seen to change the call's arguments.",
		applies: func(c model.Call) bool { return c.Invariant },
		advice:  "Compute it once, before the loop.",
		detail: func(c model.Call) string {
			if c.Doubt == "" {
				return ""
			}
			return "Compute it once, before the loop, if you know that it cannot change: " + c.Doubt + "."
		},
		edits: []report.Edit{report.EditHoist},
		next:  func(c model.Call) step { return fixIf(c.Doubt == "") },
	}, {
		id: "store-result", when: "The call converts an element of stored data that the loop walks.",
		advice: "Compute it once, where the element is set, and keep the result beside it.",
		detail: func(c model.Call) string {
			return "Compute it once, where " + c.Element + " is set, and keep the result beside it."
		},
	}}
}

// leastInvariantToll is the share of the CPU that a call's toll must take, however much its own work does.
const leastInvariantToll = 0.01

func findInvariants(e *evidence) (found []finding) {
	for _, line := range e.unexplained() {
		call, c := e.costliestRepeat(line)
		if c.toll < leastInvariantToll || !e.matters(c.toll+c.own, 2*worthwhile) {
			continue
		}
		f := e.explain(line.At)
		e.costs(&f, c)
		f.costsOwnWork(c.own)
		if c.own >= 0.01 {
			f.Cost += ", including ≈" + unit.Percent(c.own) + " in the call itself"
		}
		switch loop := e.facts(line.At).Loop; {
		case call.Constant:
			f.say("%s always gives the same result, yet allocates %s.", call.Text, e.amount(c))
		case call.Invariant && loop != nil:
			f.say("%s gives the same result on each trip of the loop at line %d, and allocates %s.",
				call.Text, loop.Line, e.amount(c))
		default:
			f.say("%s converts the stored %s again on each pass, and allocates %s.", call.Text, call.ElementOf, e.amount(c))
		}
		invariantRemedies().advise(&f, call)
		found = append(found, f)
	}
	return found
}

// costliestRepeat returns the most expensive of a line's allocating calls that repeat work, or zeros.
func (e *evidence) costliestRepeat(line *report.Site) (costliest model.Call, most cost) {
	for _, call := range e.facts(line.At).Calls {
		repeats := isFixed(call) || call.Element != ""
		if !call.Allocates || !repeats || e.isOutweighed(line, call) {
			continue
		}
		if c := e.costAt(line, inside(call)); c.toll+c.own > most.toll+most.own {
			costliest, most = call, c
		}
	}
	return costliest, most
}

// isFixed reports whether a call has the same arguments each time.
func isFixed(c model.Call) bool { return c.Constant || c.Invariant }

// inside returns a test for the stacks of a call.
func inside(call model.Call) stackTest {
	return func(s model.Stack) bool {
		if call.Callee == "strings.NewReplacer" && under("strings.(*Replacer).build")(s) {
			return true // it builds its tables on first use
		}
		return call.Callee != "" && hasPrefix(entry(s), call.Callee)
	}
}

// isOutweighed reports whether another call of the same function on the line is
// the expensive one. Stacks do not tell the two apart, but sizes can: a call whose
// arguments do not change allocates the same size each time.
func (e *evidence) isOutweighed(line *report.Site, call model.Call) bool {
	isRival := func(other model.Call) bool { return other.Callee == call.Callee && isFixed(other) != isFixed(call) }
	if !slices.ContainsFunc(e.facts(line.At).Calls, isRival) {
		return false
	}
	looksFixed := e.oneSizeShare(line, inside(call)) > 0.75
	return looksFixed != isFixed(call)
}
