package rule

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func gcAssist() Rule {
	return Rule{
		ID: "gc-assist", Fires: "goroutines are drafted to mark",
		Help: Help{
			Mechanism: pacerMechanism + "Background workers mark with a quarter of the Ps. If the program allocates faster than they can finish, each goroutine " +
				"that allocates must first mark in proportion: an assist. That time is inside your request, so it shows as latency. " +
				"A goroutine that finds nothing to mark is parked until others have.",
			Threshold: "Assists take 10% of the CPU, and are two fifths of all marking.",
			Before:    "./server", After: "GOGC=300 ./server # and allocate less at the line named",
			Leave: "In a batch job whose cores are all busy: the marking must be done by someone, and only its total matters.",
		},
		lacks: needsCycles, find: findAssists,
	}
}

func findAssists(e *evidence) []finding {
	share, basis := e.cycleShare(func(c model.Cycle) int64 { return c.Assist }), metric.Modelled
	if e.hasCPU() {
		share, basis = e.whole(metric.TollGCAssist), metric.Sampled
	}
	line := e.top(metric.GCAssistTime)
	if share < 0.1 || e.hasCPU() && !e.matters(share, 0.1) || e.m.Of(metric.GCAssistTime) < 0.4*e.m.Of(metric.GCCPU) || e.thrashing || len(e.Cycles) < 3 {
		return nil
	}
	f := newFinding(nil, share)
	f.Summary = fmt.Sprintf("The program allocates faster than the GC's workers can mark, so its own goroutines spent %s marking", unit.Seconds(e.m.Of(metric.GCAssistTime)))
	if waited := e.m.Of(metric.GCAssistWait); waited > e.m.Of(metric.GCAssistTime)/10 {
		f.Summary += fmt.Sprintf(", and %s waiting for others to", unit.Seconds(waited))
	}
	f.Summary += "."
	f.Action = "Allocate less, or give the GC more room with a higher GOGC."
	if line != nil && line.Values[metric.GCAssistTime] > e.m.Of(metric.GCAssistTime)/3 {
		if e.explained[line.At.Position()] {
			return nil // its own finding says how to allocate less
		}
		c := e.costAt(line, always)
		summary := f.Summary + fmt.Sprintf(" This line, which allocates %[2]s, did %[1]s of it.", unit.Seconds(line.Values[metric.GCAssistTime]), e.amount(c))
		f = e.explain(line.At, max(line.Values[metric.TollShare], share))
		f.Summary, f.Action = summary, "Allocate less here, by reusing the memory; or give the GC more room with a higher GOGC."
	} else if len(findSmallHeap(e)) > 0 {
		return nil // that is the cause
	}
	if e.costsCycles(&f, share); e.hasCPU() {
		f.costsCPU(share, basis)
	}
	f.takeTotals(e.m, metric.GCAssistTime, metric.GCAssistWait)
	f.Try = "gotoll tune " + e.workload()
	return []finding{f}
}

func gcLongPause() Rule {
	return Rule{
		ID: "gc-long-pause", Fires: "pauses are long",
		Help: Help{
			Mechanism: "A cycle stops the world twice, to start marking and to end it. The work in each is tens of microseconds, whatever the heap's size. " +
				"But a pause lasts until the last goroutine has stopped. It is long when a thread has no core, as under a container's CPU quota, " +
				"or when a goroutine cannot be preempted: in a very large copy, in assembly, or in a loop without calls under asyncpreemptoff=1.",
			Threshold: "One pause takes 10 ms. If the machine was busy, or that is not known, it takes 50 ms or one cycle in twenty has such a pause.",
			Before:    "copy(dst, src) // a gigabyte, which cannot be interrupted",
			After:     "for i := 0; i < len(src); i += 1 << 20 {\n\tcopy(dst[i:], src[i:min(i+1<<20, len(src))])\n}",
			Leave:     "In a batch job, where nobody waits for a single answer.",
		},
		lacks: needsCycles, find: findLongPauses,
	}
}

func findLongPauses(e *evidence) []finding {
	const long, sure = 10e6, 50e6 // ns
	var n, total, longest float64
	for _, c := range e.Cycles {
		if pause := float64(max(c.Pause1, c.Pause2)); pause >= long {
			n, total, longest = n+1, total+pause, max(longest, pause)
		}
	}
	// Waiting for a core explains as much pause as there was waiting.
	queued, known := e.m[metric.ProcessQueued]
	switch {
	case n == 0 || e.Kind == model.Benchmark:
		return nil
	case longest >= sure:
	case known && (e.m.Busy() || queued.Value*1e9 > total/2), !known && n < max(float64(len(e.Cycles))/20, 3):
		return nil
	}
	span := max(e.m.Of(metric.ProcessWall)*1e9, float64(e.Cycles[len(e.Cycles)-1].Start-e.Cycles[0].Start), total)
	f := newFinding(nil, max(total/span, min(longest/1e9, 0.3)))
	f.takeTotals(e.m, metric.GCPauseMax, metric.GCPauseTotal)
	f.Cost = "pauses of up to " + unit.Seconds(longest/1e9)
	f.Summary = fmt.Sprintf("In %s of %s the world stood still for over 10 ms, waiting for some goroutine to stop.", unit.Count(n), unit.Counted(float64(len(e.Cycles)), "cycle"))
	f.Action = "Check that GOMAXPROCS is no more than the cores that the process really gets. If so, cut very large copies into pieces, and drop asyncpreemptoff."
	if !known || queued.Value*1e9 > total/2 {
		f.Try = e.trySetting(fmt.Sprint("GOMAXPROCS=", max(e.Cycles[0].Procs/2, 1)))
	}
	return []finding{f}
}
