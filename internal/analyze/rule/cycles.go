package rule

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// What the rules on collection share.

const pacerMechanism = "The pacer starts a cycle so that marking ends as the heap reaches its goal: the live heap plus GOGC percent, at least 4 MiB, " +
	"and less if GOMEMLIMIT is near. "

// cycleShare returns the share of the CPU that some time of each cycle takes.
// With CPU samples, it is its part of what they give the collector. Without,
// it is of the process's CPU time, or else of all its cores while it was busy.
func (e *evidence) cycleShare(nanos func(model.Cycle) int64) float64 {
	var part, whole float64
	var gaps []int64
	for i, c := range e.Cycles {
		if part, whole = part+float64(nanos(c)), whole+float64(c.Cost()); i > 0 {
			gaps = append(gaps, (c.Start-e.Cycles[i-1].Start)*c.Procs/max(c.Number-e.Cycles[i-1].Number, 1))
		}
	}
	switch {
	case whole == 0:
		return 0
	case e.hasCPU() && e.m.Of(metric.CPUSamples) >= fewSamples:
		return e.whole(append(collection(), metric.TollWriteBarrier)...) * part / whole
	case e.m.Of(metric.ProcessCPU) >= 0.1 && int(e.m.Of(metric.GCCycles)) == len(e.Cycles):
		return min(part/1e9/e.m.Of(metric.ProcessCPU), 1)
	case len(gaps) >= 4 && e.m.Has(metric.GCShareBusy) && !e.m.Has(metric.ProcessCPU):
		return e.m.Of(metric.GCShareBusy) * part / whole // the figure that heads a log's report
	case len(gaps) < 4 || e.m.Has(metric.ProcessCPU) && e.m.Of(metric.ProcessCPU) < 0.1:
		return 0
	}
	slices.Sort(gaps)
	var busy float64
	for _, gap := range gaps {
		busy += float64(min(gap, 10*gaps[len(gaps)/2])) // a longer gap is idleness
	}
	return min(part/max(busy, 1), 1)
}

// costsCycles gives a finding a share from cycleShare as its cost.
func (e *evidence) costsCycles(f *finding, share float64) {
	if f.costsCPU(share, metric.Modelled); !e.m.Has(metric.ProcessCPU) {
		f.Cost = strings.Replace(f.Cost, "of CPU", "of all cores", 1)
	}
	f.takeTotals(e.m, metric.GCCycles, metric.GCLiveMax)
}

// median returns the middle one of some figure of the cycles, of which there must be one.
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

// adviseSetting quotes the model's setting and what it would save.
func (e *evidence) adviseSetting(f *finding, a pacer.Advice) {
	f.Action = fmt.Sprintf("Set %s: %s cycles in place of %s", a.Setting, unit.Figure(math.Round(a.Cycles.Value), metric.Count, metric.Modelled), unit.Count(e.m.Of(metric.GCCycles)))
	if a.Observed.CPU > 0 && !a.Busy {
		f.Action += fmt.Sprintf(" and ~%s less CPU", unit.Percent(a.Saving/a.Observed.CPU))
	} else if !a.Busy {
		f.Action += fmt.Sprintf(" and ~%s less CPU", unit.Seconds(a.Saving))
	}
	f.Action += fmt.Sprintf(", for ~%s of memory at the peak. `gotoll tune` weighs other settings.", unit.Bytes(a.RSS.Value))
	if f.Try = e.trySetting(strings.Fields(a.Setting.String())...); e.GCInCode {
		f.Action, f.Try = f.Action+" The program calls debug.SetGCPercent, so change that call.", ""
	}
}
