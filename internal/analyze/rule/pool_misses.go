package rule

import (
	"cmp"
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

const poolMechanism = "A sync.Pool has a part for each P: one private slot and a list. Get looks in its own P's, then steals from the others' lists, " +
	"then tries the victim cache, and only then calls New. Each GC cycle drops the victim cache and moves everything else into it, so an " +
	"item that lies unused for two cycles is gone. "

func poolMisses() Rule {
	return Rule{
		ID: "pool-misses", Fires: "a pool rarely hits",
		Help: Help{
			Mechanism: poolMechanism + "A pool therefore fails when it is used in bursts with collections between them, or when it is itself short-lived.",
			Threshold: "A fifth of the Gets miss, and what they allocate takes 3% of the CPU.",
			Before:    "func encode(v any) {\n\tpool := sync.Pool{New: newBuffer} // a new, empty pool for each call\n\t…\n}",
			After:     "var pool = sync.Pool{New: newBuffer}\n\nfunc encode(v any) {\n\t…\n}",
			Leave:     "When the misses are the pool filling up at the start, or items are cheap to make. Then the pool itself may not be worth having.",
		},
		lacks: needs(model.ProbePool, needsCPU),
		find:  func(e *evidence) []finding { return e.findMisses(false) },
	}
}

func poolNoPut() Rule {
	return Rule{
		ID: "pool-no-put", Fires: "items are taken from a pool and not put back",
		Help: Help{
			Mechanism: poolMechanism + "A pool holds only what is Put. On a path that skips the Put, each Get searches all of those places and allocates anyway.",
			Threshold: "A fifth of the Gets miss, missing Puts explain most of that, and what the misses allocate takes 3% of the CPU.",
			Before:    "buf := pool.Get().(*bytes.Buffer)\nif err := render(buf); err != nil {\n\treturn err\n}\npool.Put(buf)",
			After:     "buf := pool.Get().(*bytes.Buffer)\ndefer pool.Put(buf)\nif err := render(buf); err != nil {\n\treturn err\n}",
			Leave:     "When the item is still in use after the call. Putting it back would then be a data race; drop the pool instead.",
		},
		lacks: needs(model.ProbePool, needsCPU),
		find:  func(e *evidence) []finding { return e.findMisses(true) },
	}
}

// findMisses finds the pools that miss for want of Puts, or those that miss for another reason.
func (e *evidence) findMisses(forWantOfPuts bool) (found []finding) {
	for _, pool := range e.subject.SitesOf(report.PoolSite) {
		gets, misses, puts := pool.Values[metric.PoolGets], pool.Values[metric.PoolMisses], pool.Values[metric.PoolPuts]
		if misses < 20 || misses < gets/5 || len(pool.Misses) == 0 || (gets-puts > misses/2) != forWantOfPuts || e.Race {
			continue
		}
		var c cost
		var paying []string
		for _, line := range e.open() {
			if part := e.costAt(line, madeFor(pool)); part.toll > 0 {
				c, paying = c.plus(part), append(paying, line.At.Position())
			}
		}
		if !e.matters(c.toll, worthwhile) {
			continue
		}
		for _, position := range paying {
			e.explained[position] = true
		}
		get := pool.Misses[0]
		f := e.explain(*cmp.Or(get.Yours, &get.At), c.toll+c.own)
		e.costs(&f, c)
		f.take(pool, metric.PoolGets, metric.PoolMisses, metric.PoolPuts, metric.PoolDropped)
		f.Summary = fmt.Sprintf("%s of the %s from %s miss, which allocates %s.", unit.Percent(misses/gets), unit.Counted(gets, "Get"), poolName(pool), e.amount(c))
		if *f.At != get.At {
			f.Cause = &get.At
			f.Summary += " The Get is at " + position(f.Cause) + "."
		}
		e.adviseMisses(&f, pool, forWantOfPuts)
		found = append(found, f)
	}
	return found
}

func (e *evidence) adviseMisses(f *finding, pool *report.Site, forWantOfPuts bool) {
	misses, puts := pool.Values[metric.PoolMisses], pool.Values[metric.PoolPuts]
	switch {
	case forWantOfPuts && f.Cause != nil:
		f.Summary += fmt.Sprintf(" Only %s come back.", unit.Count(puts))
		f.Action = "Call the library's Close, Release or Free on what it gives you, on every path."
	case forWantOfPuts:
		f.Summary += fmt.Sprintf(" Only %s come back.", unit.Count(puts))
		f.Action = "Put the item back on every path, with a defer straight after the Get. If it must outlive the call, drop the pool."
	case pool.Name == "" && pool.Values[metric.PoolVictim] == 0 && misses > 10*e.m.Of(metric.GCCycles):
		f.Summary += " The pool is in no package variable, and seems to be made anew each time."
		f.Action = "Keep one pool for the life of the program."
	case pool.Values[metric.PoolDropped] > misses/2:
		f.Summary += fmt.Sprintf(" The GC dropped %s that had lain unused for two cycles.", unit.Counted(pool.Values[metric.PoolDropped], "item"))
		f.Action = "Keep the items in a buffered channel or a free list, which the GC does not empty; or collect less often."
	default:
		f.Summary += " Too many items are out at once."
		f.Action = "Put each item back sooner, before the goroutine waits for anything, or bound how many goroutines hold one."
	}
}

// madeFor returns a test for the stacks that make an item after a miss: in the
// pool's New, or for a pool without one in a function that calls Get.
func madeFor(pool *report.Site) func(model.Stack) bool {
	hasNew := !slices.ContainsFunc(pool.Misses, func(c report.Caller) bool { return c.At.Position() == pool.At.Position() })
	return func(s model.Stack) bool {
		maker, _ := s.Caller()
		for _, get := range pool.Misses {
			for i := 1; i < len(s); i++ {
				if s[i-1].InPool() && s[i].Line == get.At.Line && s[i].File == get.At.File {
					return true
				}
			}
			if lines := maker.Line - get.At.Line; !hasNew && maker.Function == get.At.Function && lines > 0 && lines < 8 {
				return true
			}
		}
		return false
	}
}

func poolName(pool *report.Site) string {
	if pool.Name != "" {
		return spelt(pool.Name)
	}
	return "the pool of " + spelt(pool.At.Function)
}
