package rule

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func gcForced() Rule {
	return Rule{
		ID: GCForced, Fires: "the program forces GC cycles",
		Help: Help{
			Mechanism: "runtime.GC and debug.FreeOSMemory run a whole cycle at once, and wait for it and for its " +
				"sweep. The cost of a cycle depends on how much is live, however little garbage there is to free. A " +
				"cycle also empties pools and shrinks stacks, which the program must then fill and grow again.",
			Threshold: "Five or more forced cycles take 3% of the CPU.",
			Before:    "for _, batch := range batches {\n\tprocess(batch)\n\truntime.GC()\n}",
			After: "for _, batch := range batches {\n" +
				"\tprocess(batch) // with GOMEMLIMIT set, if memory is short\n}",
			Leave: "In a test or before a heap profile, or once after a phase that freed most of the heap.",
		},
		Remedies: forcedRemedies().describe(),
		needs:    []need{needSeveralCycles}, find: findForced,
	}
}

func forcedRemedies() remedies[*evidence] {
	return remedies[*evidence]{{
		id: "remove-forced-gc", when: "The program asks for GC cycles itself.",
		advice: "Remove the call of runtime.GC or debug.FreeOSMemory. To hold memory down, set GOMEMLIMIT.",
	}}
}

func findForced(e *evidence) []finding {
	// The testing package forces cycles around each benchmark.
	forced := e.total(metric.GCForced)
	for _, call := range e.ForcedGCs {
		if caller, _ := call.Stack.Caller(); hasPrefix(caller.Function, "testing.") {
			forced -= float64(call.Count)
		}
	}
	share := e.shareOfCycles(func(c model.Cycle) bool { return c.Forced }) * forced / max(e.total(metric.GCForced), 1)
	line := e.top(metric.GCForced)
	if line != nil && e.matters(line.Values[metric.TollShare], worthwhile) {
		share = max(share, line.Values[metric.TollShare]) // small cycles cost more in waking and waiting than in marking
	}
	if len(e.Cycles) == 0 || forced < 5 || share < worthwhile {
		return nil
	}

	e.gcExplained = forced > e.total(metric.GCCycles)/2
	f := newFinding(nil)
	if line != nil {
		f = e.explain(line.At)
	}
	e.costsCycles(&f, share)
	f.takeTotals(e.metrics, metric.GCForced)
	f.say("The program asked for %s of its %s, and each marks all that is live: %s.",
		unit.Count(forced), unit.Counted(e.total(metric.GCCycles), "GC cycle"), e.liveHeap())
	forcedRemedies().advise(&f, e)
	return []finding{f}
}
