package rule

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func outOfMemory() Rule {
	return Rule{
		ID: OutOfMemory, Fires: "the process died for lack of memory",
		Help: Help{
			Mechanism: "The runtime ends a process when the system refuses it memory. In a container the kernel " +
				"kills it first, without a word. The allocation that fails is often an innocent one, so the finding " +
				"is at that line only if it asked for much. Otherwise it goes by what had filled the memory.",
			Threshold: "The runtime printed \"out of memory\", or the process died of SIGKILL while the kernel's " +
				"count of kills for lack of memory rose.",
			Before: "body := make([]byte, header.Length)",
			After:  "if header.Length > maxBody {\n\treturn errTooLarge\n}\nbody := make([]byte, header.Length)",
			Leave:  "Never. If the program needs that much, give it more.",
		},
		Remedies: slices.Concat(deathRemedies().describe(), keeperRemedies().describe(), overheadRemedies().describe()),
		needs:    []need{needEnding}, find: findOutOfMemory,
	}
}

// needEnding is met by any input, as a crash would show in it.
func needEnding(e *evidence) string {
	return unless(e.End != nil || len(e.Inputs) > 0, "it needs the end of the run: let `gotoll run` finish")
}

// A death is one for lack of memory. inUse is the bytes that the process had, or zero if that is not known.
type death struct {
	*report.Crash
	inUse float64
}

func (d death) askedForMuch() bool { return float64(d.Bytes) >= max(128<<20, d.inUse/4) }

func deathRemedies() remedies[death] {
	return remedies[death]{{
		id: "bound-allocation", when: "One allocation asked for more than there was.",
		applies: death.askedForMuch,
		advice:  "Check the size before you allocate it, above all if it comes from input, or do the work in pieces.",
		next:    alwaysStep[death](measureAgain),
	}, {
		id: "find-holder", when: "Something else had filled the memory, and the data does not show what.",
		advice: "Find what had filled the memory: run it with --heap, use `gotoll attach URL` while it grows, " +
			"or give gotoll a heap profile from before the crash.",
		next: alwaysStep[death](takeSnapshots),
	}}
}

func findOutOfMemory(e *evidence) []finding {
	if e.subject.Crash == nil || e.subject.Crash.Kind != model.OutOfMemory {
		return nil
	}
	d := death{e.subject.Crash, max(e.total(metric.MemoryTotal), e.total(metric.ProcessPeakRSS), e.total(metric.GCHeapMax))}
	f := newFinding(nil)
	e.sayDeath(&f, d)
	keepers := e.keepers()
	overhead, hasOverhead := e.largeOverhead()
	switch {
	case d.askedForMuch():
		f.At = d.At
		f.put(metric.AllocBytes, float64(d.Bytes), metric.Counted)
		deathRemedies().advise(&f, d)
	case hasOverhead && (len(keepers) == 0 || overhead.size > 1.5*keepers[0].bytes):
		f, e.overheadExplained = overhead.finding(f.Summary), true
	case len(keepers) > 0 && keepers[0].bytes >= d.inUse/8:
		k := e.takeKeeper(0)
		k.rising, e.growthExplained, e.overheadExplained = true, true, true
		f = e.keeperFinding(k, f.Summary)
	default:
		deathRemedies().advise(&f, d)
	}
	if f.At != nil {
		e.explain(*f.At)
	}
	f.takeTotals(e.metrics, metric.MemoryTotal, metric.MemoryLimit)
	f.Cost, f.stake = "the process died", 3 // above all others
	return []finding{f}
}

func (e *evidence) sayDeath(f *finding, d death) {
	text := "It ran out of memory"
	switch {
	case d.Killed:
		text = "The kernel killed it for lack of memory"
	case d.Bytes > 0:
		text = "It died asking for " + unit.Bytes(float64(d.Bytes))
	}
	if d.At != nil {
		text += " at " + d.At.Position()
	}
	if d.inUse > 0 {
		text += ", with " + unit.Bytes(d.inUse) + " in use"
	}
	if limit := e.total(metric.MemoryLimit); limit > 0 && d.Killed {
		text += " and a limit of " + unit.Bytes(limit)
	}
	f.say("%s.", text)
}
