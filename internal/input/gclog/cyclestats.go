package gclog

import (
	"maps"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// cycleStats sums the cycles of one process that lie between --from and --to.
// Its size is bounded, and every field but kept stands for all of those cycles.
type cycleStats struct {
	totals      model.GCTotals
	first, last cycle
	pauses      map[int64]int64 // how many of each length; the runtime prints few lengths
	timeline    timeline
	kept        []model.Cycle // the latest
	earlier     model.Outline // those before kept

	overshoots         int64   // cycles that ended over their goal
	overMax            int64   // bytes by which the worst of them did
	overGoal           int64   // and its goal
	paced              int64   // cycles with a pacer's line
	scanned            float64 // bytes, summed over those
	untimed            int64   // cycles whose start is not known
	oversubscribed     int64   // cycles that ran on fewer CPUs than Ps
	minProcs, maxProcs int64
}

func (stats *cycleStats) add(c *cycle) {
	if stats.totals.Cycles == 0 {
		stats.first = *c
		stats.pauses = map[int64]int64{}
		stats.minProcs = c.Procs
	}
	stats.last = *c
	stats.kept = append(stats.kept, c.Cycle)
	printed := c.Cycle
	printed.End = c.heapEnd
	stats.totals.Add(printed)
	stats.pauses[roundPause(c.Pause1)]++
	stats.pauses[roundPause(c.Pause2)]++
	stats.minProcs = min(stats.minProcs, c.Procs)
	stats.maxProcs = max(stats.maxProcs, c.Procs)
	if c.over > 0 {
		stats.overshoots++
	}
	if c.over > stats.overMax {
		stats.overMax, stats.overGoal = c.over, c.overGoal
	}
	if c.scanned > 0 {
		stats.paced++
		stats.scanned += float64(c.scanned)
	}
	if c.oversubscribed {
		stats.oversubscribed++
	}
	if c.untimed {
		stats.untimed++
	} else {
		stats.timeline.add(bucket{from: c.finish(), to: c.finish(), cycles: 1, live: float64(c.Live), heapMax: c.heapEnd})
	}
}

// roundPause keeps four digits, which bounds the number of lengths that a file
// can make up. It changes none that the runtime prints under 10 s.
func roundPause(nanos int64) int64 {
	scale := int64(1000)
	for nanos >= 10_000*scale {
		scale *= 10
	}
	return nanos / scale * scale
}

// link adds the interval between the ends of two cycles in a row.
func (stats *cycleStats) link(before, c *cycle) {
	covered := c.finish() - before.finish()
	stats.timeline.add(bucket{
		from: before.finish(), to: c.finish(), intervals: 1, covered: covered,
		capacity: float64(covered) * float64(c.Procs),
		cpu:      float64(c.cpu), idle: float64(c.Idle), allocated: float64(max(c.heapEnd-before.Live, 0)),
	})
}

// append adds later cycles of the same process.
func (stats *cycleStats) append(later *cycleStats) {
	if later.totals.Cycles == 0 {
		return
	}
	if stats.totals.Cycles == 0 {
		stats.first = later.first
		stats.pauses = map[int64]int64{}
		stats.minProcs = later.minProcs
	}
	if len(later.earlier.Waypoints) > 0 { // so the cycles that stats keeps are not the latest
		stats.earlier.Add(stats.kept...)
		stats.earlier.Append(later.earlier)
		stats.kept = nil
	}
	stats.last = later.last
	stats.kept = append(stats.kept, later.kept...)
	stats.totals.Merge(later.totals)
	for length, n := range later.pauses {
		stats.pauses[length] += n
	}
	stats.timeline.append(later.timeline)
	stats.minProcs = min(stats.minProcs, later.minProcs)
	stats.maxProcs = max(stats.maxProcs, later.maxProcs)
	if later.overMax > stats.overMax {
		stats.overMax, stats.overGoal = later.overMax, later.overGoal
	}
	stats.overshoots += later.overshoots
	stats.paced += later.paced
	stats.scanned += later.scanned
	stats.untimed += later.untimed
	stats.oversubscribed += later.oversubscribed
}

// trim forgets the oldest cycles, and the timeline's detail, beyond some number of each.
func (stats *cycleStats) trim(rows int) {
	if drop := len(stats.kept) - rows; drop > 0 {
		stats.earlier.Add(stats.kept[:drop]...)
		stats.kept = slices.Delete(stats.kept, 0, drop)
	}
	stats.earlier.Fit(rows/2, nil)
	if cap(stats.kept) > 4*rows {
		stats.kept = slices.Clone(stats.kept)
	}
	if len(stats.timeline.buckets) > rows {
		stats.timeline.fit(rows)
		stats.timeline.buckets = slices.Clone(stats.timeline.buckets)
	}
}

// ran returns how many cycles the process ran from the first that was read to the last.
func (stats *cycleStats) ran() int64 {
	if stats.totals.Cycles == 0 {
		return 0
	}
	return stats.last.Number - stats.first.Number + 1
}

// pausePercentile returns the shortest pause that a share of all pauses do not exceed.
func (stats *cycleStats) pausePercentile(share float64) int64 {
	rank := int64(math.Ceil(share*float64(2*stats.totals.Cycles) - 1e-9))
	for _, length := range slices.Sorted(maps.Keys(stats.pauses)) {
		rank -= stats.pauses[length]
		if rank <= 0 {
			return length
		}
	}
	return stats.totals.PauseMax
}

// put sets the metrics, and the facts that go with them.
func (stats *cycleStats) put(set metric.Set, facts *model.LogFacts) {
	if stats.totals.Cycles == 0 {
		return
	}
	facts.FirstCycle = stats.first.Number
	facts.LastCycle = stats.last.Number
	facts.OvershotGoal = stats.overGoal
	facts.Earlier = stats.earlier
	stats.totals.Put(set)
	if stats.totals.PauseMax == 0 { // the clock was too coarse to see them
		delete(set, metric.GCPauseTotal)
		delete(set, metric.GCPauseMax)
	} else {
		set.Nanos(metric.GCPauseP50, stats.pausePercentile(0.50))
		set.Nanos(metric.GCPauseP90, stats.pausePercentile(0.90))
		set.Nanos(metric.GCPauseP99, stats.pausePercentile(0.99))
	}
	set.Count(metric.GCLiveFirst, stats.first.Live)
	set.Count(metric.GCLiveLast, stats.last.Live)
	if slope, margin, ok := stats.timeline.trend(); ok {
		set[metric.GCLiveTrend] = metric.Value{Value: slope, Unit: metric.PerSecond, Basis: metric.Modelled, Margin: margin}
	}
	if stats.last.Goal > 0 || stats.first.Goal > 0 || stats.overshoots > 0 {
		set.Count(metric.GCOvershoots, stats.overshoots)
		set.Count(metric.GCOvershootMax, stats.overMax)
	}
	if marking := float64(stats.totals.Assist) + float64(stats.totals.Background) + float64(stats.totals.Idle); marking > 0 {
		set.Put(metric.GCAssistShare, float64(stats.totals.Assist)/marking, metric.Counted)
	}
	if stats.paced > 0 {
		set.Put(metric.GCScanMean, stats.scanned/float64(stats.paced), metric.Counted)
	}
	set.Put(metric.GCSharePrinted, float64(stats.last.percent)/100, metric.Counted)
	stats.putWindows(set, facts)
}

// putWindows sets the rates and shares: of all the time, of its busy part and of its worst part.
func (stats *cycleStats) putWindows(set metric.Set, facts *model.LogFacts) {
	buckets := stats.timeline.linked()
	if len(buckets) == 0 {
		return
	}
	all := sum(buckets)
	if all.allocated > 0 { // a heap under a MiB is printed as 0, which says nothing of allocation
		set.Put(metric.AllocBytes, all.allocated, metric.Modelled)
	}
	if all.covered <= 0 || all.capacity <= 0 {
		return
	}
	set.Put(metric.GCShareIdle, min(all.idle/all.capacity, 1), metric.Counted)
	facts.Whole = newWindow(all)
	maps.Copy(set, facts.Whole.Metrics)
	if w, ok := busyWindow(buckets); ok {
		facts.Busy = newWindow(w)
		set.Put(metric.GCShareBusy, w.share(), metric.Counted)
	}
	if w, ok := worstWindow(buckets); ok {
		facts.Worst = newWindow(w)
		set.Put(metric.GCShareWorst, w.share(), metric.Counted)
	}
}

func newWindow(s bucket) *model.Window {
	w := &model.Window{From: float64(s.from) / 1e9, To: float64(s.to) / 1e9, Metrics: metric.Set{}}
	seconds := float64(s.covered) / 1e9
	w.Metrics.Nanos(metric.LogCovered, s.covered)
	w.Metrics.Put(metric.GCShare, s.share(), metric.Counted)
	w.Metrics.Put(metric.GCRate, float64(s.intervals)/seconds, metric.Counted)
	if s.allocated > 0 {
		w.Metrics.Put(metric.AllocRate, s.allocated/seconds, metric.Modelled)
	}
	return w
}

// series returns the running totals at the end of each bucket.
func (stats *cycleStats) series() (points []model.Point) {
	var p model.Point
	for _, s := range stats.timeline.buckets {
		p.At = s.to
		p.Heap = s.heapMax
		p.Cycles += s.cycles
		p.AllocBytes += int64(s.allocated)
		points = append(points, p)
	}
	return points
}
