package gclog

import (
	"maps"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A collector sums the cycles of one process that are in the chosen window.
// Its size is bounded, and but for kept it stands for all of them.
type collector struct {
	totals      model.GCTotals
	first, last cycle
	pauses      map[int64]int64 // how many of each length; the runtime prints few lengths
	timeline    timeline
	kept        []model.Cycle // the latest
	earlier     model.Outline // those before kept

	overshoots        int64
	overMax, overGoal int64
	paced             int64 // cycles with a pacer's line
	scanned           float64
	untimed, crowded  int64
	fewestPs, mostPs  int64
}

func (g *collector) add(c *cycle) {
	if g.totals.Cycles == 0 {
		g.first, g.pauses, g.fewestPs = *c, map[int64]int64{}, c.Procs
	}
	g.last, g.kept = *c, append(g.kept, c.Cycle)
	printed := c.Cycle
	printed.End = c.heapEnd
	g.totals.Add(printed)
	g.pauses[fourDigits(c.Pause1)]++
	g.pauses[fourDigits(c.Pause2)]++
	g.fewestPs, g.mostPs = min(g.fewestPs, c.Procs), max(g.mostPs, c.Procs)
	if c.over > 0 {
		g.overshoots++
	}
	if c.over > g.overMax {
		g.overMax, g.overGoal = c.over, c.overGoal
	}
	if c.scanned > 0 {
		g.paced, g.scanned = g.paced+1, g.scanned+float64(c.scanned)
	}
	if c.crowded {
		g.crowded++
	}
	if c.untimed {
		g.untimed++
	} else {
		g.timeline.add(stretch{from: c.finish(), to: c.finish(), cycles: 1, live: float64(c.Live), heapMax: c.heapEnd})
	}
}

// fourDigits bounds the lengths that a file can make up. It changes none that the runtime prints under 10 s.
func fourDigits(nanos int64) int64 {
	scale := int64(1000)
	for nanos >= 10_000*scale {
		scale *= 10
	}
	return nanos / scale * scale
}

// link adds the interval between the ends of two cycles in a row.
func (g *collector) link(before, c *cycle) {
	covered := c.finish() - before.finish()
	g.timeline.add(stretch{
		from: before.finish(), to: c.finish(), intervals: 1, covered: covered, capacity: float64(covered) * float64(c.Procs),
		cpu: float64(c.cpu), idle: float64(c.Idle), allocated: float64(max(c.heapEnd-before.Live, 0)),
	})
}

// append adds later cycles of the same process.
func (g *collector) append(later *collector) {
	if later.totals.Cycles == 0 {
		return
	}
	if g.totals.Cycles == 0 {
		g.first, g.pauses, g.fewestPs = later.first, map[int64]int64{}, later.fewestPs
	}
	if len(later.earlier.Waypoints) > 0 { // so the cycles that g keeps are not the latest
		g.earlier.Add(g.kept...)
		g.earlier.Append(later.earlier)
		g.kept = nil
	}
	g.last, g.kept = later.last, append(g.kept, later.kept...)
	g.totals.Merge(later.totals)
	for length, n := range later.pauses {
		g.pauses[length] += n
	}
	g.timeline.append(later.timeline)
	g.fewestPs, g.mostPs = min(g.fewestPs, later.fewestPs), max(g.mostPs, later.mostPs)
	if later.overMax > g.overMax {
		g.overMax, g.overGoal = later.overMax, later.overGoal
	}
	g.overshoots, g.paced, g.scanned = g.overshoots+later.overshoots, g.paced+later.paced, g.scanned+later.scanned
	g.untimed, g.crowded = g.untimed+later.untimed, g.crowded+later.crowded
}

// fit forgets the oldest cycles, and the timeline's detail, beyond some number of each.
func (g *collector) fit(rows int) {
	if drop := len(g.kept) - rows; drop > 0 {
		g.earlier.Add(g.kept[:drop]...)
		g.kept = slices.Delete(g.kept, 0, drop)
	}
	g.earlier.Fit(rows/2, nil)
	if cap(g.kept) > 4*rows {
		g.kept = slices.Clone(g.kept)
	}
	if len(g.timeline.stretches) > rows {
		g.timeline.fit(rows)
		g.timeline.stretches = slices.Clone(g.timeline.stretches)
	}
}

// ran returns how many cycles the process ran from the first that was read to the last.
func (g *collector) ran() int64 {
	if g.totals.Cycles == 0 {
		return 0
	}
	return g.last.Number - g.first.Number + 1
}

// pauseAt returns the shortest pause that a share of all pauses do not exceed.
func (g *collector) pauseAt(share float64) int64 {
	rank := int64(math.Ceil(share*float64(2*g.totals.Cycles) - 1e-9))
	for _, length := range slices.Sorted(maps.Keys(g.pauses)) {
		if rank -= g.pauses[length]; rank <= 0 {
			return length
		}
	}
	return g.totals.PauseMax
}

// put sets the metrics, and the facts that go with them.
func (g *collector) put(set metric.Set, facts *model.LogFacts) {
	if g.totals.Cycles == 0 {
		return
	}
	facts.FirstCycle, facts.LastCycle, facts.OvershotGoal = g.first.Number, g.last.Number, g.overGoal
	facts.Earlier = g.earlier
	g.totals.Put(set)
	if g.totals.PauseMax == 0 { // the clock was too coarse to see them
		delete(set, metric.GCPauseTotal)
		delete(set, metric.GCPauseMax)
	} else {
		set.Nanos(metric.GCPauseP50, g.pauseAt(0.50))
		set.Nanos(metric.GCPauseP90, g.pauseAt(0.90))
		set.Nanos(metric.GCPauseP99, g.pauseAt(0.99))
	}
	set.Count(metric.GCLiveFirst, g.first.Live)
	set.Count(metric.GCLiveLast, g.last.Live)
	if slope, margin, ok := g.timeline.trend(); ok {
		set[metric.GCLiveTrend] = metric.Value{Value: slope, Unit: metric.PerSecond, Basis: metric.Modelled, Margin: margin}
	}
	if g.last.Goal > 0 || g.first.Goal > 0 || g.overshoots > 0 {
		set.Count(metric.GCOvershoots, g.overshoots)
		set.Count(metric.GCOvershootMax, g.overMax)
	}
	if marking := float64(g.totals.Assist) + float64(g.totals.Background) + float64(g.totals.Idle); marking > 0 {
		set.Put(metric.GCAssistShare, float64(g.totals.Assist)/marking, metric.Counted)
	}
	if g.paced > 0 {
		set.Put(metric.GCScanMean, g.scanned/float64(g.paced), metric.Counted)
	}
	set.Put(metric.GCSharePrinted, float64(g.last.percent)/100, metric.Counted)
	g.putWindows(set, facts)
}

func (g *collector) putWindows(set metric.Set, facts *model.LogFacts) {
	stretches := g.timeline.linked()
	if len(stretches) == 0 {
		return
	}
	all := sum(stretches)
	if all.allocated > 0 { // a heap under a MiB is printed as 0, which says nothing of allocation
		set.Put(metric.AllocBytes, all.allocated, metric.Modelled)
	}
	if all.covered <= 0 || all.capacity <= 0 {
		return
	}
	set.Put(metric.GCShareIdle, min(all.idle/all.capacity, 1), metric.Counted)
	facts.Whole = newWindow(all)
	maps.Copy(set, facts.Whole.Metrics)
	if w, ok := busy(stretches); ok {
		facts.Busy = newWindow(w)
		set.Put(metric.GCShareBusy, w.share(), metric.Counted)
	}
	if w, ok := worst(stretches); ok {
		facts.Worst = newWindow(w)
		set.Put(metric.GCShareWorst, w.share(), metric.Counted)
	}
}

func newWindow(s stretch) *model.Window {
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

// series returns the running totals at the end of each stretch.
func (g *collector) series() (points []model.Point) {
	var p model.Point
	for _, s := range g.timeline.stretches {
		p.At, p.Heap, p.Cycles, p.AllocBytes = s.to, s.heapMax, p.Cycles+s.cycles, p.AllocBytes+int64(s.allocated)
		points = append(points, p)
	}
	return points
}
