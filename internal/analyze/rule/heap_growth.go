package rule

import (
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
				"be elsewhere.",
			Threshold: "The live heap, leaving spikes aside, rises through each quarter of the run, by 25% and 16 " +
				"MiB in all. In a program that ends by itself the rise must be 32 MiB, and one line must have " +
				"allocated half of what is live.",
			Before: "cache[key] = value",
			After:  "if len(cache) >= limit {\n\tclear(cache) // or evict the oldest\n}\ncache[key] = value",
			Leave: "When the program is loading data that it needs, or a bounded cache is still filling. Measure " +
				"for longer to tell.",
		},
		Remedies: heapGrowthRemedies().describe(),
		needs:    []need{needSeveralCycles}, find: findHeapGrowth,
	}
}

func heapGrowthRemedies() remedies[*evidence] {
	return remedies[*evidence]{{
		id: "bound-container", when: "The live heap only grows.",
		advice: "Unless the program must hold all of this, bound what keeps it: delete or evict entries, " +
			"or process the input as a stream.",
	}}
}

func findHeapGrowth(e *evidence) []finding {
	growth := pacer.GrowthOf(e.Capture)
	if growth == nil || e.Kind == model.Benchmark {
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

	f := newFinding(nil)
	if held > rise/5 {
		regrowth, grown := e.growth(line)
		if e.isExplained(line.At) || grown.Local && e.costAt(line, regrowth).bytes > line.Values[metric.AllocBytes]/2 {
			return nil // the line has a better finding
		}
		f = e.explain(line.At)
		f.stake = line.Values[metric.TollShare]
		f.take(line, metric.AllocLiveBytes)
	}
	e.gcExplained = true
	f.stake = max(f.stake, e.memoryStake(2*rise)) // the goal is twice the live heap
	f.takeTotals(e.metrics, metric.GCLiveMax)
	f.Cost = unit.Bytes(rise) + " of memory, and rising"
	seconds := 0.8 * float64(e.Cycles[len(e.Cycles)-1].Start-e.Cycles[0].Start) / 1e9 // the first fifth is left out
	f.say("The live heap rose from %s to %s in %s, and was still rising.",
		unit.Bytes(growth.From), unit.Bytes(growth.To), unit.Seconds(seconds))
	if f.At != nil {
		f.say("This line allocated ≈%s of what is live.", unit.Bytes(held))
	}
	heapGrowthRemedies().advise(&f, e)
	return []finding{f}
}
