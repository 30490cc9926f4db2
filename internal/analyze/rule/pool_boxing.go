package rule

import (
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

func poolBoxing() Rule {
	return Rule{
		ID: "pool-boxing", Fires: "each Put to a pool allocates",
		Help: Help{
			Mechanism: "Put takes an interface, which holds one word. A pointer fits in it. A slice is three words, so its header is copied to the heap " +
				"on every Put: the pool saves the array, and still allocates each time.",
			Threshold: "Those copies take 3% of the CPU.",
			Before:    "buf := pool.Get().([]byte)\n…\npool.Put(buf)",
			After:     "p := pool.Get().(*[]byte)\nbuf := *p\n…\n*p = buf\npool.Put(p)",
			Leave:     "When other packages use the pool too, and cannot all be changed at once.",
		},
		lacks: needsSites, find: findBoxing,
		edits: []report.Edit{report.EditPoolPointer},
	}
}

func findBoxing(e *evidence) (found []finding) {
	for _, line := range e.open() {
		uses, what := e.facts(line.At).Pools, "its argument"
		if i := slices.IndexFunc(uses, func(use model.PoolUse) bool { return use.Boxed }); i >= 0 {
			what = "the " + uses[i].Type
		} else if len(uses) > 0 || !strings.Contains(strings.ToLower(line.At.Source), "pool.put(") {
			continue
		}
		c := e.costAt(line, func(s model.Stack) bool { return under("runtime.convT", "runtime.newobject")(s) && callee(s) == "" })
		if stake := e.stake(c, worthwhile); stake > 0 {
			f := e.explain(line.At, stake)
			e.costs(&f, c)
			f.Summary = fmt.Sprintf("Each Put copies %s to the heap to fit it in an interface, which allocates %s.", what, e.amount(c))
			f.Action, f.Try = "Pool a pointer, and put back the same pointer that Get gave.", e.tryFix()
			found = append(found, f)
		}
	}
	return found
}
