package rule

import (
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func gcScanHeavy() Rule {
	return Rule{
		ID: "gc-scan-heavy", Fires: "live pointers make marking dear",
		Help: Help{
			Mechanism: "Each cycle follows every pointer in every live object. Allocation sets how often that happens, and live pointers set what it costs each " +
				"time. Memory without pointers is never looked into, so a gigabyte of []byte or []int costs next to nothing. Strings, slices, maps, " +
				"interfaces and time.Time all hold pointers. The finding is at the line that made most of the live objects that have them, if that is 15% of them.",
			Threshold: "The usual cycle scans 16 MiB of heap, and marking takes 10% of the CPU.",
			Before:    "type node struct {\n\tname        string\n\tleft, right *node\n}",
			After:     "type node struct {\n\tnameAt, nameLen int32 // in one large []byte\n\tleft, right     int32 // in one large []node\n}",
			Leave:     "When memory is plentiful: a higher GOGC makes cycles rarer with no edit.",
		},
		lacks: needsCycles, find: findScanHeavy,
	}
}

func findScanHeavy(e *evidence) []finding {
	if e.gcExplained || len(e.Cycles) < 3 {
		return nil
	}
	// A plain log does not print the scan, but marking is slow only where there are pointers: a millisecond for a few MiB.
	scanned, exact := e.median(func(c model.Cycle) int64 {
		if c.Scan != nil {
			return c.Scan.Heap
		}
		return min(c.Live, c.Cost())
	}), e.Cycles[len(e.Cycles)-1].Scan != nil
	share := e.cycleShare(model.Cycle.Cost)
	if e.hasCPU() {
		share = e.whole(metric.TollGCMark, metric.TollGCAssist, metric.TollGCIdle, metric.TollWriteBarrier)
	}
	if scanned < 16<<20 || share < 0.1 {
		return nil
	}
	e.gcExplained = true
	f, holder := newFinding(nil, share), ""
	if line, objects, part := e.pointerHolder(); line != nil && part < 0.15 {
		holder = fmt.Sprintf(" Many lines made the objects that hold them; %s made the largest part, ≈%s.", line.At.Position(), unit.Percent(part))
	} else if line != nil && !e.explained[line.At.Position()] {
		f = e.explain(line.At, share)
		f.take(line, metric.AllocLiveBytes, metric.AllocLiveObjects)
		holder = fmt.Sprintf(" This line made %s of the live objects that hold them.", unit.Figure(objects, metric.Count, metric.Sampled))
	}
	e.costsCycles(&f, share)
	f.Summary = fmt.Sprintf("Each cycle takes %s to follow the pointers in %s of live heap.%s", unit.Seconds(e.median(model.Cycle.Cost)/1e9), unit.Bytes(scanned), holder)
	if !exact {
		f.Summary = fmt.Sprintf("Each cycle takes %s to mark %s of live heap, which means many pointers.%s", unit.Seconds(e.median(model.Cycle.Cost)/1e9), e.liveHeap(), holder)
	}
	f.Action = "Keep this data in a few large slices, with indexes in place of pointers and strings; or collect less often, with a higher GOGC."
	f.Try = "gotoll tune " + e.workload()
	return []finding{f}
}

// pointerHolder returns the line whose live objects cost most to mark, with their number and their share of that cost.
func (e *evidence) pointerHolder() (holder *report.Site, objects, share float64) {
	told := slices.ContainsFunc(e.Allocs, func(a model.Alloc) bool { return a.Pointers > 0 }) // a profile does not tell
	var most, all float64
	for _, line := range e.subject.SitesOf(report.LineSite) {
		var n, weight float64
		for _, a := range e.allocs[line.At.Position()] {
			if a.Pointers > 0 || !told {
				n, weight = n+float64(a.LiveObjects), weight+float64(a.LiveBytes+64*a.LiveObjects)
			}
		}
		if all += weight; weight > most {
			holder, objects, most = line, n, weight
		}
	}
	return holder, objects, most / max(all, 1)
}

func heapGrowth() Rule {
	return Rule{
		ID: "heap-growth", Fires: "the live heap keeps rising",
		Help: Help{
			Mechanism: "The collector frees only what nothing points to. A cache without a bound, a map whose entries are never deleted, or a small slice " +
				"of a large array keeps memory live. The heap's goal is a multiple of what is live, so the process grows about twice as fast as the leak. " +
				"The finding is at the line that allocated most of what was live at the end; what holds on to it may be elsewhere.",
			Threshold: "The live heap's floor rises through each quarter of the run, by a quarter and 16 MiB in all. In a program that ends by itself it takes 32 MiB, and one line must hold half of it.",
			Before:    "cache[key] = value",
			After:     "if len(cache) >= limit {\n\tclear(cache) // or evict the oldest\n}\ncache[key] = value",
			Leave:     "When the program is loading data that it needs, or a bounded cache is still filling. Measure for longer to tell.",
		},
		lacks: needsCycles, find: findHeapGrowth,
	}
}

func findHeapGrowth(e *evidence) []finding {
	if len(e.Cycles) < 4 || e.Kind == model.Benchmark {
		return nil
	}
	first, last := e.Cycles[0], e.Cycles[len(e.Cycles)-1]
	// floor returns the least that was live from a part of the way on, which a spike does not raise.
	floor := func(part float64) float64 {
		least := last.Live
		for _, c := range e.Cycles {
			if float64(c.Start-first.Start) >= part*float64(last.Start-first.Start) {
				least = min(least, c.Live)
			}
		}
		return float64(least)
	}
	from, to := floor(0.2), float64(last.Live)
	// A pure leak doubles the time between cycles, so the last quarter may hold only the last one.
	lastQuarter := slices.IndexFunc(e.Cycles, func(c model.Cycle) bool { return c.Start-first.Start >= (last.Start-first.Start)*3/4 })
	stillRising := len(e.Cycles)-lastQuarter < 3 || to-floor(0.75) > (to-from)/12
	stale := float64(last.Start-first.Start) < e.m.Of(metric.ProcessWall)*1e9/3
	if to < from*1.25 || to-from < 16<<20 || floor(0.45) < from+(to-from)/12 || floor(0.75) < floor(0.45)+(to-from)/12 || !stillRising || stale {
		return nil
	}
	// A program that runs to its end builds up its data as it goes. There it takes one culprit to suggest a leak.
	line, batch := e.top(metric.AllocLiveBytes), e.subject.ExitStatus != nil && e.subject.Signal == "" && e.HasLive && !e.m.Has(metric.LoadRequests)
	if batch && (line == nil || to-from < 32<<20 || line.Values[metric.AllocLiveBytes] < e.m.Of(metric.AllocLiveBytes)/2) {
		return nil
	}
	f, holder := newFinding(nil, e.memoryStake(2*(to-from))), ""
	if line != nil && line.Values[metric.AllocLiveBytes] > (to-from)/5 {
		test, grown := e.growth(line)
		if e.explained[line.At.Position()] || grown.Local && e.costAt(line, test).bytes > line.Values[metric.AllocBytes]/2 {
			return nil // it has a better finding
		}
		f = e.explain(line.At, max(f.stake, line.Values[metric.TollShare]))
		f.take(line, metric.AllocLiveBytes)
		holder = fmt.Sprintf(" This line allocated ≈%s of what is live.", unit.Bytes(line.Values[metric.AllocLiveBytes]))
	}
	e.gcExplained = true
	f.takeTotals(e.m, metric.GCLiveMax)
	f.Cost = unit.Bytes(to-from) + " of memory, and rising"
	f.Summary = fmt.Sprintf("The live heap rose from %s to %s in %s, and was still rising.%s", unit.Bytes(from), unit.Bytes(to), unit.Seconds(0.8*float64(last.Start-first.Start)/1e9), holder)
	f.Action = "Unless the program must hold all of this, bound what keeps it: delete or evict entries, or process the input as a stream."
	return []finding{f}
}
