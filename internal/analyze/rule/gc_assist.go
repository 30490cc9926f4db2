package rule

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func gcAssist() Rule {
	return Rule{
		ID: GCAssist, Fires: "goroutines that allocate must help the GC to mark",
		Help: Help{
			Mechanism: pacerMechanism + "Background workers mark with a quarter of the processors. If the program " +
				"allocates faster than they can finish, each goroutine that allocates must first do some marking " +
				"itself, which is called an assist. That time is spent inside your request, so it shows as latency. " +
				"A goroutine that finds nothing to mark waits until others have marked enough.",
			Threshold: "Assists take 10% of the CPU, and are two fifths of all marking.",
			Before:    "./server", After: "GOGC=300 ./server # and allocate less at the line named", InShell: true,
			Leave: "In a batch job whose cores are all busy. Some goroutine must do the marking, and only its total " +
				"matters.",
		},
		Remedies: assistRemedies().describe(),
		needs:    []need{needSeveralCycles}, find: findAssists,
	}
}

// assistRemedies go by the line that did much of the assisting, which is nil if none did.
func assistRemedies() remedies[*report.Site] {
	return remedies[*report.Site]{{
		id: "allocate-less-here", when: "One line does a third of the assists.",
		applies: func(line *report.Site) bool { return line != nil },
		advice:  "Allocate less here, by reusing the memory; or give the GC more room with a higher GOGC.",
		next:    alwaysStep[*report.Site](runTune),
	}, {
		id: "allocate-less", when: "The assists are spread over many lines, or their lines are not known.",
		advice: "Allocate less, or give the GC more room with a higher GOGC.",
		next:   alwaysStep[*report.Site](runTune),
	}}
}

func findAssists(e *evidence) []finding {
	const least = 0.1
	share := e.cycleShare(func(c model.Cycle) int64 { return c.Assist })
	costly := share >= least
	if e.hasCPU() {
		share = e.wholeShare(metric.TollGCAssist)
		costly = e.matters(share, least)
	}
	assisted := e.total(metric.GCAssistTime)
	if !costly || assisted < 0.4*e.total(metric.GCCPU) || e.thrashing || len(e.Cycles) < 3 {
		return nil
	}

	line := e.top(metric.GCAssistTime)
	if line != nil && line.Values[metric.GCAssistTime] <= assisted/3 {
		line = nil
	}
	f := newFinding(nil)
	switch {
	case line == nil && len(findSmallHeap(e)) > 0:
		return nil // that is the cause
	case line != nil && e.isExplained(line.At):
		return nil // its own finding says how to allocate less
	case line != nil:
		f = e.explain(line.At)
	}

	e.costsCycles(&f, share)
	if e.hasCPU() {
		f.costsCPU(share, metric.Sampled)
	}
	f.takeTotals(e.metrics, metric.GCAssistTime, metric.GCAssistWait)
	var waiting string
	if waited := e.total(metric.GCAssistWait); waited > assisted/10 {
		waiting = ", and " + unit.Seconds(waited) + " waiting for others to"
	}
	f.say("The program allocates faster than the GC's workers can mark, so its own goroutines spent %s marking%s.",
		unit.Seconds(assisted), waiting)
	if line != nil {
		c := e.costAt(line, anyStack)
		f.say("This line, which allocates %s, did %s of it.", e.amount(c), unit.Seconds(line.Values[metric.GCAssistTime]))
		if c.toll > share { // allocating less here saves more than the assists
			f.costsCPU(c.toll, c.basis)
		}
	}
	assistRemedies().advise(&f, line)
	return []finding{f}
}
