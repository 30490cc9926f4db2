package rule

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func gcScanHeavy() Rule {
	return Rule{
		ID: GCScanHeavy, Fires: "many live pointers make marking expensive",
		Help: Help{
			Mechanism: "Each cycle follows every pointer in every live object. The allocation rate sets how often " +
				"that happens, and the live pointers set what it costs each time. The GC never looks into memory " +
				"without pointers, so a gigabyte of []byte or []int costs next to nothing. Strings, slices, maps, " +
				"interfaces and time.Time all hold pointers. The finding is at the line that made most of the live " +
				"objects with pointers, if it made at least 15% of them.",
			Threshold: "The median cycle scans 16 MiB of heap, and marking takes 10% of the CPU.",
			Before:    "type node struct {\n\tname        string\n\tleft, right *node\n}",
			After: "type node struct {\n\tnameAt, nameLen int32 // in one large []byte\n" +
				"\tleft, right     int32 // in one large []node\n}",
			Leave: "When memory is plentiful: a higher GOGC makes cycles rarer with no edit.",
		},
		Remedies: scanRemedies().describe(),
		needs:    []need{needSeveralCycles}, find: findScanHeavy,
	}
}

// fewObjects is a number below which the objects of a large heap must be arrays.
const fewObjects = 100

// scanRemedies go by how many objects hold the pointers, which is zero if that is not known.
func scanRemedies() remedies[float64] {
	return remedies[float64]{{
		id: "drop-pointers", when: "Much of the live heap is pointers.",
		advice: "Keep this data in a few large slices, with indexes in place of pointers and strings; " +
			"or collect less often, with a higher GOGC.",
		detail: func(objects float64) string {
			if objects == 0 || objects >= fewObjects {
				return ""
			}
			return "The pointers are in the elements. Replace those, and any strings and slices, by offsets into shared data; " +
				"or collect less often, with a higher GOGC."
		},
		next: alwaysStep[float64](runTune),
	}}
}

func findScanHeavy(e *evidence) []finding {
	if e.gcExplained || len(e.Cycles) < 3 {
		return nil
	}
	scanned := e.median(scannedBytes)
	share := e.cycleShare(model.Cycle.Cost)
	if e.hasCPU() {
		share = e.wholeShare(metric.TollGCMark, metric.TollGCAssist, metric.TollGCIdle, metric.TollWriteBarrier)
	}
	if scanned < 16<<20 || share < 0.1 {
		return nil
	}

	e.gcExplained = true
	f := newFinding(nil)
	line, objects, part := e.pointerHolder()
	atLine := part >= 0.15 && !e.isExplained(line.At)
	if atLine {
		f = e.explain(line.At)
		f.take(line, metric.AllocLiveBytes, metric.AllocLiveObjects)
	}
	e.costsCycles(&f, share)
	each := unit.Seconds(e.median(model.Cycle.Cost) / 1e9)
	if e.Cycles[len(e.Cycles)-1].Scan != nil {
		f.say("Each cycle takes %s to follow the pointers in %s of live heap.", each, unit.Bytes(scanned))
	} else {
		f.say("Each cycle takes %s to mark %s of live heap, which means many pointers.", each, e.liveHeap())
	}
	if atLine && objects < fewObjects {
		f.say("Many are in the large arrays that this line made.")
	} else if atLine {
		f.say("This line made %s of the live objects that hold them.", unit.Figure(objects, metric.Count, metric.Sampled))
	} else if line != nil && part < 0.15 {
		f.say("Many lines made the objects that hold them; %s made the largest part, ≈%s.",
			line.At.Position(), unit.Percent(part))
	}
	if !atLine {
		objects = 0
	}
	scanRemedies().advise(&f, objects)
	return []finding{f}
}

// scannedBytes returns how much heap a cycle searched for pointers. A plain log does not print that,
// but marking is slow only where there are pointers, and takes about a nanosecond for each byte of them.
func scannedBytes(c model.Cycle) int64 {
	if c.Scan != nil {
		return c.Scan.Heap
	}
	return min(c.Live, c.Cost())
}

// pointerHolder returns the line whose live objects cost most to mark, with their number and their share of that cost.
// If no line has any, it returns nil and zeros.
func (e *evidence) pointerHolder() (holder *report.Site, objects, share float64) {
	// A heap profile does not tell which objects hold pointers.
	told := slices.ContainsFunc(e.Allocs, func(a model.Alloc) bool { return a.Pointers > 0 })
	var weights tally[*report.Site]
	counts := map[*report.Site]float64{}
	for _, line := range e.subject.SitesOf(report.LineSite) {
		for _, a := range e.allocs[line.At.Position()] {
			if a.Pointers > 0 || !told {
				weights.add(line, float64(a.LiveBytes+objectWeight*a.LiveObjects))
				counts[line] += float64(a.LiveObjects)
			}
		}
	}
	return weights.top, counts[weights.top], weights.topShare()
}
