package rule

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

const poolMechanism = "A sync.Pool keeps its items by processor (P): each P has one private slot and a list. Get " +
	"looks in its own P's, then steals from the other Ps' lists, then tries the items left from before the last GC " +
	"cycle, and only then calls New. Each cycle drops those older items, so an item that lies unused for two cycles " +
	"is gone. "

func poolMisses() Rule {
	return Rule{
		ID: PoolMisses, Fires: "a pool rarely has an item to give",
		Help: Help{
			Mechanism: poolMechanism + "A pool therefore fails when it is used in bursts with collections between " +
				"them, or when it is itself short-lived.",
			Threshold: "A fifth of the Gets miss, and what they allocate takes 3% of the CPU.",
			Before: "func encode(v any) {\n" +
				"\tpool := sync.Pool{New: newBuffer} // a new, empty pool for each call\n\t…\n}",
			After: "var pool = sync.Pool{New: newBuffer}\n\nfunc encode(v any) {\n\t…\n}",
			Leave: "When the misses are the pool filling up at the start, or items are cheap to make. " +
				"In the second case the pool itself may not be worth having.",
		},
		Remedies: missRemedies().describe(),
		needs:    []need{needPools, needCPU}, find: findMisses,
	}
}

// A missCause is why a pool misses although its items are put back.
type missCause int

const (
	madeAnew    missCause = iota // the pool itself is short-lived
	droppedByGC                  // its items lie unused for two cycles
	allInUse
)

func missRemedies() remedies[missCause] {
	return remedies[missCause]{{
		id: "keep-pool", when: "The pool is made anew each time.",
		applies: func(c missCause) bool { return c == madeAnew },
		advice:  "Keep one pool for the life of the program.",
	}, {
		id: "use-free-list", when: "The GC drops the pool's items between uses.",
		applies: func(c missCause) bool { return c == droppedByGC },
		advice:  "Keep the items in a buffered channel or a free list, which the GC does not empty; or collect less often.",
	}, {
		id: "put-back-sooner", when: "Too many of the pool's items are in use at once.",
		advice: "Put each item back sooner, before the goroutine waits for anything, or bound how many goroutines " +
			"hold one.",
	}}
}

func findMisses(e *evidence) (found []finding) {
	for _, pool := range slices.DeleteFunc(e.subject.SitesOf(report.PoolSite), lacksPuts) {
		f, ok := e.costlyMisses(pool)
		if !ok {
			continue
		}
		misses, dropped := pool.Values[metric.PoolMisses], pool.Values[metric.PoolDropped]
		cause := allInUse
		switch {
		case pool.Name == "" && pool.Values[metric.PoolVictim] == 0 && misses > 10*e.total(metric.GCCycles):
			cause = madeAnew
			f.say("The pool is in no package variable, and seems to be made anew each time.")
		case dropped > misses/2:
			cause = droppedByGC
			f.say("The GC dropped %s that had lain unused for two cycles.", unit.Counted(dropped, "item"))
		default:
			f.say("Too many items are out at once.")
		}
		missRemedies().advise(&f, cause)
		found = append(found, f)
	}
	return found
}

func poolNoPut() Rule {
	return Rule{
		ID: PoolNoPut, Fires: "items are taken from a pool and not put back",
		Help: Help{
			Mechanism: poolMechanism + "A pool holds only what is Put. On a path that skips the Put, each Get " +
				"searches all of those places and allocates anyway.",
			Threshold: "A fifth of the Gets miss, missing Puts explain most of that, and what the misses allocate " +
				"takes 3% of the CPU.",
			Before: "buf := pool.Get().(*bytes.Buffer)\nif err := render(buf); err != nil {\n\treturn err\n}\n" +
				"pool.Put(buf)",
			After: "buf := pool.Get().(*bytes.Buffer)\ndefer pool.Put(buf)\nif err := render(buf); err != nil {\n" +
				"\treturn err\n}",
			Leave: "When the item is still in use after the call. Putting it back would then be a data race; " +
				"drop the pool instead.",
		},
		Remedies: noPutRemedies().describe(),
		needs:    []need{needPools, needCPU}, find: findMissingPuts,
	}
}

// noPutRemedies go by the place of the Get.
func noPutRemedies() remedies[report.Caller] {
	return remedies[report.Caller]{{
		id: "release-item", when: "A library takes the item from its pool, and hands it to you.", applies: inDependency,
		advice: "Call the library's Close, Release or Free on what it gives you, on every path.",
	}, {
		id: "put-back", when: "The Get is in your own code.",
		advice: "Put the item back on every path, with a defer straight after the Get. If it must outlive the call, " +
			"drop the pool.",
	}}
}

func findMissingPuts(e *evidence) (found []finding) {
	for _, pool := range e.subject.SitesOf(report.PoolSite) {
		if !lacksPuts(pool) {
			continue
		}
		if f, ok := e.costlyMisses(pool); ok {
			f.say("Only %s come back.", unit.Count(pool.Values[metric.PoolPuts]))
			noPutRemedies().advise(&f, pool.Misses[0])
			found = append(found, f)
		}
	}
	return found
}

// lacksPuts reports whether items that are not put back explain most of a pool's misses.
func lacksPuts(pool *report.Site) bool {
	return pool.Values[metric.PoolGets]-pool.Values[metric.PoolPuts] > pool.Values[metric.PoolMisses]/2
}

// costlyMisses starts the finding of a pool whose misses cost much, at the Get that misses most.
func (e *evidence) costlyMisses(pool *report.Site) (finding, bool) {
	gets, misses := pool.Values[metric.PoolGets], pool.Values[metric.PoolMisses]
	// Under the race detector a pool drops items at random.
	if misses < 20 || misses < gets/5 || len(pool.Misses) == 0 || e.Race {
		return finding{}, false
	}
	var c cost
	var paying []string
	afterMiss := madeFor(pool)
	for _, line := range e.unexplained() {
		if part := e.costAt(line, afterMiss); part.toll > 0 {
			c = c.plus(part)
			paying = append(paying, line.At.Position())
		}
	}
	if !e.matters(c.toll, worthwhile) {
		return finding{}, false
	}
	for _, position := range paying {
		e.explained[position] = true
	}

	get := pool.Misses[0]
	f := e.explain(*cmp.Or(get.Yours, &get.At))
	e.costs(&f, c)
	f.take(pool, metric.PoolGets, metric.PoolMisses, metric.PoolPuts, metric.PoolDropped)
	f.say("%s of the %s from %s miss, which allocates %s.",
		unit.Percent(misses/gets), unit.Counted(gets, "Get"), poolName(pool), e.amount(c))
	if inDependency(get) {
		f.Cause = &get.At
		f.say("The Get is at %s.", e.place(f.Cause))
	}
	return f, true
}

// inDependency reports whether a call on a pool is made by a library, on behalf of a line of the user's.
func inDependency(call report.Caller) bool { return call.Yours != nil && *call.Yours != call.At }

// madeFor returns a test for the stacks that make an item after a miss: in the
// pool's New or, for a pool without one, in the few lines that follow a Get.
func madeFor(pool *report.Site) stackTest {
	// A pool without New stands at its first use.
	hasNew := !slices.ContainsFunc(pool.Misses, func(get report.Caller) bool {
		return get.At.Position() == pool.At.Position()
	})
	return func(s model.Stack) bool {
		maker, _ := s.Caller()
		for _, get := range pool.Misses {
			for i := 1; i < len(s); i++ {
				if s[i-1].InPool() && s[i].Line == get.At.Line && s[i].File == get.At.File {
					return true
				}
			}
			below := maker.Line - get.At.Line
			if !hasNew && maker.Function == get.At.Function && below > 0 && below < 8 {
				return true
			}
		}
		return false
	}
}

func poolName(pool *report.Site) string {
	if pool.Name != "" {
		return model.ShortName(pool.Name)
	}
	return "the pool of " + model.ShortName(pool.At.Function)
}
