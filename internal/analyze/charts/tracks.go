package charts

import (
	"maps"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// maxSteps is the most steps in a rate that is worked out from cycles.
const maxSteps = 1000

// unknown stands in a track where there is no data. It is drawn as a gap.
var unknown = math.NaN()

// timelines returns the tracks that a capture has data for, with about limit of its cycles or fewer.
func timelines(c *model.Capture, limit int) *report.Pictures {
	cycles := outline(c, limit)
	p := &report.Pictures{Lanes: c.Lanes, WholeMiB: inWholeMiB(cycles)}
	for _, w := range cycles {
		p.Cycles = append(p.Cycles, w.Cycle)
		p.AllCycles += int(w.Since.Cycles)
	}
	// A single one is no loss: a trace can begin within a cycle.
	p.Partial = c.End != nil && len(cycles) > 0 && c.End.LostCycles > int64(p.AllCycles-len(c.Cycles))+1
	p.Tracks = map[report.TrackName]*report.Track{
		report.MemoryTrack:     memory(c),
		report.HeapTrack:       heap(cycles),
		report.PauseTrack:      pauses(cycles),
		report.CollectorTrack:  collector(cycles),
		report.GoroutineTrack:  sampled(c.Series, func(p model.Point) int64 { return p.Goroutines }),
		report.AllocationTrack: countedAllocation(c.Series),
		report.LatencyTrack:    latency(c.Latency),
	}
	if len(cycles) == 0 {
		p.Tracks[report.HeapTrack] = sampled(c.Series, func(p model.Point) int64 { return p.Heap })
	}
	// A log's series is itself modelled from the cycles, and does not tell where some are missing.
	if c.Log != nil || len(p.Tracks[report.AllocationTrack].At) == 0 {
		p.Tracks[report.AllocationTrack] = modelledAllocation(cycles, p.WholeMiB)
	}
	maps.DeleteFunc(p.Tracks, func(_ report.TrackName, t *report.Track) bool { return len(t.At) == 0 })
	return p
}

// outline thins a capture's cycles to about limit. Those whose Ps a trace shows always stay.
func outline(c *model.Capture, limit int) []model.Waypoint {
	var o model.Outline
	if c.Log != nil {
		o.Append(c.Log.Earlier)
	}
	o.Add(c.Cycles...)

	hasLanes := map[int64]bool{} // by start
	for _, l := range c.Lanes {
		hasLanes[l.Start] = true
	}
	pinned := map[int64]bool{}
	for _, cycle := range c.Cycles {
		if hasLanes[cycle.Start] {
			pinned[cycle.Number] = true
		}
	}
	o.Fit(limit+len(pinned), pinned)
	return o.Waypoints
}

// inWholeMiB reports whether the sizes of some cycles were cut to whole MiB, as gctrace cuts them.
func inWholeMiB(cycles []model.Waypoint) bool {
	return len(cycles) > 0 && !slices.ContainsFunc(cycles, func(w model.Waypoint) bool { return w.Live%(1<<20) != 0 })
}

func seconds(nanos int64) float64 { return float64(nanos) / 1e9 }

// point adds one value to each line. A log's rounded times can overlap, and are kept in order.
func point(t *report.Track, nanos int64, values ...float64) {
	at := seconds(nanos)
	if len(t.At) == 0 {
		t.Lines = make([][]float64, len(values))
	} else {
		at = max(at, t.At[len(t.At)-1])
	}
	t.At = append(t.At, at)
	for i, v := range values {
		t.Lines[i] = append(t.Lines[i], v)
	}
}

// addRates adds rates that hold from one time to another. If they do not join the ones before, a gap comes first.
func addRates(t *report.Track, from, to int64, values ...float64) {
	if len(t.At) == 0 || t.At[len(t.At)-1] < seconds(from) {
		point(t, from, slices.Repeat([]float64{unknown}, len(values))...)
		point(t, from, values...)
	}
	point(t, to, values...)
}

// followsGap reports whether the input lacks the cycles of most of the time from before to w.
func followsGap(before, w model.Waypoint) bool {
	missing := w.Number != before.Number+w.Since.Cycles
	return missing && 2*w.Since.Covered <= w.Ended-before.Ended
}

func goalOf(w model.Waypoint) float64 {
	if w.Goal == 0 {
		return unknown // the GC is off
	}
	return float64(w.Goal)
}

// heap draws the heap in use, its goal and its live part. In each cycle the heap rises from
// the trigger to the end of marking, and then falls to what is live.
func heap(cycles []model.Waypoint) *report.Track {
	t := &report.Track{Basis: metric.Counted}
	for i, w := range cycles {
		goal, live := goalOf(w), float64(w.Live)
		liveBefore := live
		switch {
		case i == 0:
		case followsGap(cycles[i-1], w):
			point(t, w.Start, unknown, unknown, unknown)
		default:
			liveBefore = float64(cycles[i-1].Live)
			if w.Since.Cycles > 1 {
				point(t, w.Start, unknown, goal, liveBefore) // a line across the dropped cycles would be false
			}
		}
		point(t, w.Start, float64(w.Trigger), goal, liveBefore)
		point(t, w.Ended, float64(w.End), goal, liveBefore)
		if i+1 < len(cycles) && !followsGap(w, cycles[i+1]) {
			goal = goalOf(cycles[i+1]) // which is set as this one ends
		}
		point(t, w.Ended, live, goal, live)
	}
	return t
}

func pauses(cycles []model.Waypoint) *report.Track {
	t := &report.Track{Basis: metric.Counted}
	for _, w := range cycles {
		point(t, w.Start, seconds(w.Pause1), unknown)
		point(t, w.Ended-w.Pause2, unknown, seconds(w.Pause2))
	}
	return t
}

// rates divides the cycles into steps, and gives each the amounts of its cycles for each second.
// No step crosses a gap in the input. A step whose amounts are nil is a gap too.
func rates(cycles []model.Waypoint, basis metric.Basis, amounts func(model.Interval) []float64) *report.Track {
	t := &report.Track{Basis: basis}
	perStep := len(cycles)/maxSteps + 1
	var sum model.Interval
	from := 0 // the cycle at whose end this step starts
	for i := 1; i < len(cycles); i++ {
		if followsGap(cycles[i-1], cycles[i]) {
			sum, from = model.Interval{}, i
			continue
		}
		sum.Add(cycles[i].Since)
		lastOfRun := i+1 == len(cycles) || followsGap(cycles[i], cycles[i+1])
		if sum.Covered == 0 || i-from < perStep && !lastOfRun {
			continue
		}
		values := amounts(sum)
		for j := range values {
			values[j] /= seconds(sum.Covered)
		}
		if values != nil {
			addRates(t, cycles[from].Ended, cycles[i].Ended, values...)
		}
		sum, from = model.Interval{}, i
	}
	return t
}

// collector draws the cores that each kind of GC work took.
func collector(cycles []model.Waypoint) *report.Track {
	return rates(cycles, metric.Counted, func(sum model.Interval) []float64 {
		return []float64{seconds(sum.Paused), seconds(sum.Assist), seconds(sum.Background), seconds(sum.Idle)}
	})
}

// modelledAllocation draws the rate at which the heap grew between cycles.
func modelledAllocation(cycles []model.Waypoint, wholeMiB bool) *report.Track {
	return rates(cycles, metric.Modelled, func(sum model.Interval) []float64 {
		if wholeMiB && sum.Allocated == 0 {
			return nil // too little for the printed sizes to show
		}
		return []float64{float64(sum.Allocated)}
	})
}

// countedAllocation draws the rate at which the probes' running total rose.
func countedAllocation(series []model.Point) *report.Track {
	const shortest = 20e6 // ns; the runtime counts a span at a time, so a briefer rate is noise
	t := &report.Track{Basis: metric.Counted}
	var last model.Point
	for _, p := range series {
		switch {
		case p.AllocBytes == 0:
		case last.AllocBytes == 0:
			last = p
		case p.At-last.At >= shortest:
			addRates(t, last.At, p.At, float64(p.AllocBytes-last.AllocBytes)/seconds(p.At-last.At))
			last = p
		}
	}
	return t
}

// sampled draws one figure of a series, in which zero means that it was not read.
func sampled(series []model.Point, figure func(model.Point) int64) *report.Track {
	t := &report.Track{Basis: metric.Sampled}
	for _, p := range series {
		if v := figure(p); v > 0 {
			point(t, p.At, float64(v))
		}
	}
	return t
}

func latency(stretches []model.Latency) *report.Track {
	t := &report.Track{Basis: metric.Counted}
	for _, s := range stretches {
		point(t, s.At, seconds(s.Max), seconds(s.Total)/float64(s.Requests))
	}
	return t
}
