package rule

import (
	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

const pacerMechanism = "The runtime starts a GC cycle so that marking ends as the heap reaches its goal. The goal is " +
	"the live heap plus GOGC percent of it. It is at least 4 MiB, and is lowered if it would pass GOMEMLIMIT. "

const (
	// leastCPU is the CPU time, in seconds, under which a process's share of GC means little.
	leastCPU = 0.1
	// leastCycles is how many cycles it takes to tell their share of the cores from their timing alone.
	leastCycles = 5
)

// cycleShare returns the share of the CPU that some time of each cycle takes, or zero if that cannot be told.
// With CPU samples, it is that time's part of what they give the collector. Without,
// it is a share of the process's CPU time, or else of all its cores while it was busy.
func (e *evidence) cycleShare(nanos func(model.Cycle) int64) float64 {
	var part, whole float64
	for _, c := range e.Cycles {
		part += float64(nanos(c))
		whole += float64(c.Cost())
	}
	cpu, cpuKnown := e.metrics[metric.ProcessCPU]
	switch {
	case whole == 0:
		return 0
	case e.hasCPU() && e.total(metric.CPUSamples) >= fewSamples:
		return e.wholeShare(collection(metric.TollWriteBarrier)...) * part / whole
	case cpuKnown && cpu.Value < leastCPU:
		return 0
	case cpuKnown && int(e.total(metric.GCCycles)) == len(e.Cycles):
		return min(part/1e9/cpu.Value, 1)
	case len(e.Cycles) < leastCycles:
		return 0
	case !cpuKnown && e.metrics.Has(metric.GCShareBusy):
		return e.total(metric.GCShareBusy) * part / whole // the figure that heads a log's report
	}
	return min(part/max(e.busyNanos(), 1), 1)
}

// shareOfCycles returns the share of the CPU that the cycles that pass a test take.
func (e *evidence) shareOfCycles(test func(model.Cycle) bool) float64 {
	return e.cycleShare(func(c model.Cycle) int64 {
		if !test(c) {
			return 0
		}
		return c.Cost()
	})
}

// busyNanos returns the time of all cores between cycles. A gap counts for
// at most ten usual ones, as the rest is idleness.
func (e *evidence) busyNanos() (busy float64) {
	var gaps []float64
	for i, c := range e.Cycles[1:] {
		before := e.Cycles[i]
		gaps = append(gaps, float64((c.Start-before.Start)*c.Procs/max(c.Number-before.Number, 1)))
	}
	longest := 10 * stats.Median(gaps)
	for _, gap := range gaps {
		busy += min(gap, longest)
	}
	return busy
}

// costsCycles gives a finding a share from cycleShare as its cost.
func (e *evidence) costsCycles(f *finding, share float64) {
	f.costsCPU(share, metric.Modelled)
	if !e.metrics.Has(metric.ProcessCPU) {
		f.Cost = unit.Figure(share, metric.Ratio, metric.Modelled) + " of all cores"
	}
	f.takeTotals(e.metrics, metric.GCCycles, metric.GCLiveMax)
}

// median returns the median of some figure of the cycles, of which there must be one.
func (e *evidence) median(figure func(model.Cycle) int64) float64 {
	return stats.MedianOf(e.Cycles, figure)
}

func live(c model.Cycle) int64 { return c.Live }

// liveHeap words the usual live heap. A log cuts it to whole MiB.
func (e *evidence) liveHeap() string {
	if e.median(live) == 0 {
		return "under 1 MiB"
	}
	return unit.Bytes(e.median(live))
}

// pace words how often cycles come.
func (e *evidence) pace() string {
	var gaps []float64
	for i := 1; i < len(e.Cycles); i++ {
		gaps = append(gaps, float64(e.Cycles[i].Start-e.Cycles[i-1].Start))
	}
	return "every " + unit.Seconds(stats.Median(gaps)/1e9)
}
