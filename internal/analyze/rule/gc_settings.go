package rule

import (
	"fmt"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func gcSmallHeap() Rule {
	return Rule{
		ID: "gc-small-heap", Fires: "a tiny heap is collected too often",
		Help: Help{
			Mechanism: pacerMechanism + "With a few MiB live, a busy program reaches that goal hundreds of times a second. Each cycle has fixed costs: " +
				"two pauses, waking workers, scanning stacks and globals, emptying pools and caches. A few more MiB buy most of that back.",
			Threshold: "There are 20 cycles with at most 32 MiB live, collection takes 5% of the CPU, and the model of `gotoll tune` finds a better setting. " +
				"It does not fire for a benchmark, whose heap is not its program's, or for a program that keeps changing its GOGC.",
			Before: "./server", After: "GOGC=800 ./server",
			Leave: "When memory is scarcer than CPU, or the heap is far larger in production than in this run.",
		},
		lacks: needsCycles, find: findSmallHeap,
	}
}

func (e *evidence) hasSmallHeap() bool {
	return len(e.Cycles) >= 20 && e.median(func(c model.Cycle) int64 { return c.Trigger }) <= 64<<20 && e.median(live) <= 32<<20
}

func findSmallHeap(e *evidence) []finding {
	if !e.hasSmallHeap() {
		return nil
	}
	return e.higherGOGC(0.05, 0, 0.6, "Only %s is live, so the GC runs %s.")
}

func gcHeadroom() Rule {
	return Rule{
		ID: "gc-headroom", Fires: "more memory would spare much of the collection",
		Help: Help{
			Mechanism: pacerMechanism + "A cycle costs about the same however much it frees, so twice the room halves the cost. A batch program that builds " +
				"up its data pays as well: it marks all of that again each time the heap doubles.",
			Threshold: "Collection takes 15% of the CPU, by CPU samples, and the model of `gotoll tune` finds a setting that saves 8%. " +
				"It does not fire for a benchmark, for a program that keeps changing its GOGC, or where `gc-small-heap` or another rule explains the cost.",
			Before: "./indexer", After: "GOGC=300 ./indexer",
			Leave: "When memory is scarcer than CPU, or the input can be far larger than in this run. Then give `gotoll tune` a budget with --memory.",
		},
		lacks: needsCycles, find: findHeadroom,
	}
}

func findHeadroom(e *evidence) []finding {
	if len(e.Cycles) < 4 || e.hasSmallHeap() || e.m.Of(metric.CPUSamples) < fewSamples {
		return nil
	}
	return e.higherGOGC(0.15, 0.08, 0.4, "The GC runs %[2]s, and usually finds %[1]s live.")
}

// higherGOGC advises the model's setting, if cycles take at least a share of the CPU and it saves at least
// another. Only the cycles that it spares are at stake, at a discount for the memory. summary takes the live heap and the pace.
func (e *evidence) higherGOGC(leastShare, leastSaving, discount float64, summary string) []finding {
	share := e.cycleShare(func(c model.Cycle) int64 {
		if c.Forced {
			return 0
		}
		return c.Cost()
	})
	if e.gcExplained || e.GCVaried || e.Kind == model.Benchmark || share < leastShare {
		return nil
	}
	advice, ok := pacer.Advise(e.Capture)
	if !ok || advice.Verdict != pacer.Change || advice.Saving <= 0 {
		return nil
	}
	spared := 1 - advice.Cycles.Value/advice.Observed.Cycles.Value
	if spared < 0.3 || advice.Saving < leastSaving*advice.Observed.CPU {
		return nil
	}
	f := newFinding(nil, discount*share*spared)
	e.costsCycles(&f, share)
	f.Summary = fmt.Sprintf(summary, e.liveHeap(), e.pace())
	e.adviseSetting(&f, advice)
	return []finding{f}
}

func gcLimitThrash() Rule {
	return Rule{
		ID: "gc-limit-thrash", Fires: "a memory limit makes cycles run back to back",
		Help: Help{
			Mechanism: pacerMechanism + "As the live heap nears the limit, the room between the two shrinks to nothing, and each cycle marks the whole " +
				"heap to free almost none of it. The runtime caps the GC at about half of the CPU and then lets the heap pass the limit. " +
				"The program does not crash, but crawls.",
			Threshold: "The limit leaves under half of the live heap as room, in 10 cycles or more, and collection takes 15% of the CPU.",
			Before:    "GOMEMLIMIT=100MiB ./server # with 95 MiB live", After: "GOMEMLIMIT=200MiB ./server",
			Leave: "When it is a short spike, and the limit is what keeps the process from being killed.",
		},
		lacks: needsCycles, find: findThrash,
	}
}

func findThrash(e *evidence) []finding {
	if len(e.Cycles) < 10 {
		return nil
	}
	setting, inferred := pacer.SettingOf(e.Capture)
	squeezed := map[int64]bool{}
	for i := 1; i < len(e.Cycles) && setting.Limit > 0; i++ {
		// With a low GOGC the room is small by choice.
		room := 0.5
		if setting.Percent != pacer.Off {
			room = min(room, float64(setting.Percent)/200)
		}
		if c, before := e.Cycles[i], e.Cycles[i-1]; !c.Forced && c.Goal > 0 && float64(c.Goal) < max(float64(before.Live)*(1+room), 1<<20) {
			squeezed[c.Number] = true
		}
	}
	share := e.cycleShare(func(c model.Cycle) int64 {
		if squeezed[c.Number] {
			return c.Cost()
		}
		return 0
	})
	if len(squeezed) < 10 || share < 0.15 {
		return nil
	}
	e.gcExplained, e.thrashing = true, true
	f := newFinding(nil, share)
	e.costsCycles(&f, share)
	f.takeTotals(e.m, metric.GCLimited)
	limit := "GOMEMLIMIT is " + unit.Bytes(float64(setting.Limit))
	if inferred {
		limit = "The goals show a memory limit of ~" + unit.Bytes(float64(setting.Limit))
	}
	f.Summary = fmt.Sprintf("%s, and up to %s is live, so %s ran with almost nothing to free.", limit, unit.Bytes(e.m.Of(metric.GCLiveMax)), unit.Counted(float64(len(squeezed)), "cycle"))
	f.Action = "Raise GOMEMLIMIT to twice the live heap, or keep less live."
	if advice, ok := pacer.Advise(e.Capture); ok && advice.Verdict == pacer.Change {
		e.adviseSetting(&f, advice)
	}
	return []finding{f}
}
