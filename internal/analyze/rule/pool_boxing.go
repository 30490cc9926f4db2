package rule

import (
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

func poolBoxing() Rule {
	return Rule{
		ID: PoolBoxing, Fires: "each Put to a pool allocates",
		Help: Help{
			Mechanism: "Put takes an interface, which holds one word. A pointer fits in it. A slice is three words, " +
				"so its header is copied to the heap on every Put: the pool saves the array, and still allocates " +
				"each time.",
			Threshold: "Those copies take 3% of the CPU.",
			Before:    "buf := pool.Get().([]byte)\n…\npool.Put(buf)",
			After:     "p := pool.Get().(*[]byte)\nbuf := *p\n…\n*p = buf\npool.Put(p)",
			Leave:     "When other packages use the pool too, and cannot all be changed at once.",
		},
		Remedies: boxingRemedies().describe(),
		needs:    []need{needStacks}, find: findBoxing,
	}
}

func boxingRemedies() remedies[*report.Site] {
	return remedies[*report.Site]{{
		id: "pool-pointer", when: "A pool's items are not pointers.",
		advice: "Pool a pointer, and put back the same pointer that Get gave.",
		edits:  []report.Edit{report.EditPoolPointer},
	}}
}

func findBoxing(e *evidence) (found []finding) {
	boxes := func(s model.Stack) bool { return direct(s) && under("runtime.convT", "runtime.newobject")(s) }
	for _, line := range e.unexplained() {
		what, ok := e.boxedPut(line)
		if !ok {
			continue
		}
		c := e.costAt(line, boxes)
		if e.isCostly(c, worthwhile) {
			f := e.explain(line.At)
			e.costs(&f, c)
			f.say("Each Put copies %s to the heap to fit it in an interface, which allocates %s.", what, e.amount(c))
			boxingRemedies().advise(&f, line)
			found = append(found, f)
		}
	}
	return found
}

// boxedPut reports whether a line may put something other than a pointer in a pool, and words what.
func (e *evidence) boxedPut(line *report.Site) (what string, ok bool) {
	uses := e.facts(line.At).Pools
	for _, use := range uses {
		if use.Boxed {
			return "the " + use.Type, true
		}
	}
	// Without types, the spelling of the line must do.
	return "its argument", len(uses) == 0 && strings.Contains(strings.ToLower(line.At.Source), "pool.put(")
}
