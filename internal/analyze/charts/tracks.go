package charts

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// maxRates is the most steps in a rate that is worked out from cycles.
const maxRates = 1000

// thin returns about limit cycles or fewer: the first, the last, those with
// lanes, and from each run of cycles those that hold its extremes.
func thin(cycles []model.Cycle, lanes []model.Lanes, limit int) []model.Cycle {
	if len(cycles) <= limit {
		return cycles
	}
	extremes := []func(model.Cycle) int64{
		func(c model.Cycle) int64 { return c.Pause1 },
		func(c model.Cycle) int64 { return c.Pause2 },
		func(c model.Cycle) int64 { return c.Mark },
		func(c model.Cycle) int64 { return c.Assist },
		func(c model.Cycle) int64 { return c.End },
		func(c model.Cycle) int64 { return c.Goal },
		func(c model.Cycle) int64 { return c.Live },
		func(c model.Cycle) int64 { return -c.Live },
	}
	wanted := map[int64]bool{cycles[0].Start: true, cycles[len(cycles)-1].Start: true}
	for _, l := range lanes {
		wanted[l.Start] = true
	}
	var kept []model.Cycle
	for run := range slices.Chunk(cycles, len(cycles)*len(extremes)/limit+1) {
		var holders []model.Cycle
		for _, of := range extremes {
			holders = append(holders, slices.MaxFunc(run, func(a, b model.Cycle) int { return cmp.Compare(of(a), of(b)) }))
		}
		for _, c := range run {
			if wanted[c.Start] || slices.Contains(holders, c) {
				delete(wanted, c.Start) // a log's clock gives many cycles one start
				kept = append(kept, c)
			}
		}
	}
	return kept
}

// tracks returns the timelines that a capture has data for. Levels are drawn from the kept cycles, and rates from all.
func tracks(c *model.Capture, kept []model.Cycle) map[report.TrackName]*report.Track {
	all := map[report.TrackName]*report.Track{
		report.HeapTrack:       heap(kept, c.Series),
		report.PauseTrack:      pauses(kept),
		report.CollectorTrack:  collector(c.Cycles),
		report.GoroutineTrack:  goroutines(c.Series),
		report.AllocationTrack: allocation(c),
		report.LatencyTrack:    latency(c.Latency),
	}
	maps.DeleteFunc(all, func(_ report.TrackName, t *report.Track) bool { return len(t.At) == 0 })
	return all
}

// point adds one value to each line. A log's rounded times can overlap, and are kept in order.
func point(t *report.Track, nanos int64, values ...float64) {
	at := float64(nanos) / 1e9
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

func end(c model.Cycle) int64 { return c.Start + c.Pause1 + c.Mark + c.Pause2 }

func goalOf(c model.Cycle) float64 { return cmp.Or(float64(c.Goal), math.NaN()) }

func heap(cycles []model.Cycle, series []model.Point) *report.Track {
	t, unknown := &report.Track{Basis: metric.Counted}, math.NaN()
	for i, c := range cycles {
		goal, live := goalOf(c), float64(c.Live)
		before := live
		if i > 0 {
			before = float64(cycles[i-1].Live)
			if c.Number != cycles[i-1].Number+1 {
				point(t, c.Start, unknown, goal, before) // a line across the cycles between would be false
			}
		}
		point(t, c.Start, float64(c.Trigger), goal, before)
		point(t, end(c), float64(c.End), goal, before)
		if i+1 < len(cycles) {
			goal = goalOf(cycles[i+1]) // which is set as this one ends
		}
		point(t, end(c), live, goal, live)
	}
	if len(cycles) == 0 {
		for _, p := range series {
			if t.Basis = metric.Sampled; p.Heap > 0 {
				point(t, p.At, float64(p.Heap))
			}
		}
	}
	return t
}

func pauses(cycles []model.Cycle) *report.Track {
	t := &report.Track{Basis: metric.Counted}
	for _, c := range cycles {
		point(t, c.Start, float64(c.Pause1)/1e9, math.NaN())
		point(t, end(c)-c.Pause2, math.NaN(), float64(c.Pause2)/1e9)
	}
	return t
}

// rates gives amounts for each second, over runs of cycles without a gap. A cycle's
// time runs from the end of the one before, which amounts is given too.
func rates(cycles []model.Cycle, basis metric.Basis, amounts func(before, c model.Cycle) []float64) *report.Track {
	t, run := &report.Track{Basis: basis}, len(cycles)/maxRates+1
	follows := func(i int) bool { return 0 < i && i < len(cycles) && cycles[i].Number == cycles[i-1].Number+1 }
	var sums []float64
	from, open := 0, false // the cycle before the run; whether a step ends there
	for i, c := range cycles {
		if !follows(i) {
			sums, from, open = nil, i, false
			continue
		}
		more := amounts(cycles[i-1], c)
		for j := range sums {
			more[j] += sums[j]
		}
		sums = more
		seconds := float64(end(c)-end(cycles[from])) / 1e9
		if seconds <= 0 || i-from < run && follows(i+1) {
			continue
		}
		for j := range sums {
			sums[j] /= seconds
		}
		if !open {
			point(t, end(cycles[from]), slices.Repeat([]float64{math.NaN()}, len(sums))...)
			point(t, end(cycles[from]), sums...)
		}
		point(t, end(c), sums...)
		sums, from, open = nil, i, true
	}
	return t
}

func collector(cycles []model.Cycle) *report.Track {
	return rates(cycles, metric.Counted, func(_, c model.Cycle) []float64 {
		return []float64{float64(c.Pause1+c.Pause2) / 1e9, float64(c.Assist) / 1e9, float64(c.Background) / 1e9, float64(c.Idle) / 1e9}
	})
}

func goroutines(series []model.Point) *report.Track {
	t := &report.Track{Basis: metric.Sampled}
	for _, p := range series {
		if p.Goroutines > 0 {
			point(t, p.At, float64(p.Goroutines))
		}
	}
	return t
}

func allocation(c *model.Capture) *report.Track {
	const shortest = 20e6 // ns; the runtime counts a span at a time, so a briefer rate is noise
	t := &report.Track{Basis: metric.Counted}
	var last model.Point
	for _, p := range c.Series {
		switch {
		case p.AllocBytes == 0:
		case last.AllocBytes == 0:
			last = p
		case p.At-last.At >= shortest:
			rate := float64(p.AllocBytes-last.AllocBytes) * 1e9 / float64(p.At-last.At)
			if len(t.At) == 0 {
				point(t, last.At, rate)
			}
			point(t, p.At, rate)
			last = p
		}
	}
	if len(t.At) > 1 {
		return t
	}
	return rates(c.Cycles, metric.Modelled, func(before, c model.Cycle) []float64 { return []float64{float64(max(c.End-before.Live, 0))} })
}

func latency(stretches []model.Latency) *report.Track {
	t := &report.Track{Basis: metric.Counted}
	for _, s := range stretches {
		point(t, s.At, float64(s.Max)/1e9, float64(s.Total)/float64(s.Requests)/1e9)
	}
	return t
}
