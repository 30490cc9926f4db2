package rule

import (
	"fmt"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func heapGrowth() Rule {
	return Rule{
		ID: HeapGrowth, Fires: "the live heap keeps rising",
		Help: Help{
			Mechanism: "The collector frees only what nothing points to. A cache without a bound, a map whose " +
				"entries are never deleted, or a small slice of a large array keeps memory live. The heap's goal is " +
				"a multiple of what is live, so the process grows about twice as fast as the leak. The finding is at " +
				"the line that allocated most of what was live at the end. The code that holds on to that memory may " +
				"be elsewhere; with --heap, heap-retained names it.",
			Threshold: "The live heap, leaving spikes aside, rises through each quarter of the run, by 25% and 16 " +
				"MiB in all. In a program that ends by itself the rise must be 32 MiB, and one line must have " +
				"allocated half of what is live.",
			Before: "cache[key] = value",
			After:  "if len(cache) >= limit {\n\tclear(cache) // or evict the oldest\n}\ncache[key] = value",
			Leave: "When the program is loading data that it needs, or a bounded cache is still filling. Measure " +
				"for longer to tell.",
		},
		Remedies: keeperRemedies().describe(),
		needs:    []need{needSeveralCycles}, find: findHeapGrowth,
	}
}

func findHeapGrowth(e *evidence) []finding {
	growth := pacer.GrowthOf(e.Capture)
	if growth == nil || e.Kind == model.Benchmark || e.growthExplained {
		return nil
	}
	rise := growth.To - growth.From
	line := e.top(metric.AllocLiveBytes)
	var held float64
	if line != nil {
		held = line.Values[metric.AllocLiveBytes]
	}
	// A program that runs to its end builds up its data as it goes. There it takes one culprit to suggest a leak.
	batch := e.subject.ExitStatus != nil && e.subject.Signal == "" && e.HasLive && !e.metrics.Has(metric.LoadRequests)
	if batch && (line == nil || rise < 32<<20 || held < e.total(metric.AllocLiveBytes)/2) {
		return nil
	}

	seconds := 0.8 * float64(e.Cycles[len(e.Cycles)-1].Start-e.Cycles[0].Start) / 1e9 // the first fifth is left out
	summary := fmt.Sprintf("The live heap rose from %s to %s in %s, and was still rising.",
		unit.Bytes(growth.From), unit.Bytes(growth.To), unit.Seconds(seconds))
	f := newFinding(nil)
	f.Summary = summary
	keeperRemedies().advise(&f, keeper{rising: true})
	f.next = step{kind: takeSnapshots}
	switch keepers := e.keepers(); {
	case len(keepers) == 0 || keepers[0].bytes <= rise/5:
	case keepers[0].hasHolder() && e.isLarge(keepers[0]):
		e.gcExplained = true
		return nil // heap-retained names the holder, and says how it grew
	case line != nil:
		regrowth, grown := e.growth(line)
		if e.isExplained(line.At) || grown.Local && e.costAt(line, regrowth).bytes > line.Values[metric.AllocBytes]/2 {
			return nil // the line has a better finding
		}
		k := e.takeKeeper(0)
		k.rising = true
		f = e.keeperFinding(k, summary)
		f.stake = line.Values[metric.TollShare]
		e.explain(*f.At)
	}
	e.gcExplained = true
	f.stake = max(f.stake, e.memoryStake(2*rise)) // the goal is twice the live heap
	f.takeTotals(e.metrics, metric.GCLiveMax)
	f.Cost = unit.Bytes(rise) + " of memory, and rising"
	return []finding{f}
}
