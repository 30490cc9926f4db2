package rule

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func gcForced() Rule {
	return Rule{
		ID: "gc-forced", Fires: "the program forces GC cycles",
		Help: Help{
			Mechanism: "runtime.GC and debug.FreeOSMemory run a whole cycle at once, and wait for it and for its sweep. A cycle costs as much as there is " +
				"live, however little garbage there is to free. It also empties pools and shrinks stacks, which must then be made again.",
			Threshold: "Five or more forced cycles take 3% of the CPU.",
			Before:    "for _, batch := range batches {\n\tprocess(batch)\n\truntime.GC()\n}",
			After:     "for _, batch := range batches {\n\tprocess(batch) // with GOMEMLIMIT set, if memory is short\n}",
			Leave:     "In a test or before a heap profile, or once after a phase that freed most of the heap.",
		},
		lacks: needsCycles, find: findForced,
	}
}

func findForced(e *evidence) []finding {
	forced, line := e.m.Of(metric.GCForced), e.top(metric.GCForced)
	// The testing package forces cycles around each benchmark.
	for _, call := range e.ForcedGCs {
		if caller, _ := call.Stack.Caller(); hasPrefix(caller.Function, "testing.") {
			forced -= float64(call.Count)
		}
	}
	share := e.cycleShare(func(c model.Cycle) int64 {
		if c.Forced {
			return c.Cost()
		}
		return 0
	}) * forced / max(e.m.Of(metric.GCForced), 1)
	if line != nil && e.matters(line.Values[metric.TollShare], worthwhile) {
		share = max(share, line.Values[metric.TollShare]) // small cycles cost more in waking and waiting than in marking
	}
	if forced < 5 || share < worthwhile {
		return nil
	}
	e.gcExplained = forced > e.m.Of(metric.GCCycles)/2
	f := newFinding(nil, share)
	if line != nil {
		f = e.explain(line.At, share)
	}
	e.costsCycles(&f, share)
	f.takeTotals(e.m, metric.GCForced)
	f.Summary = fmt.Sprintf("The program asked for %s of its %s, and each marks all that is live: %s.", unit.Count(forced), unit.Counted(e.m.Of(metric.GCCycles), "GC cycle"), e.liveHeap())
	f.Action = "Remove the call of runtime.GC or debug.FreeOSMemory. To hold memory down, set GOMEMLIMIT."
	return []finding{f}
}
