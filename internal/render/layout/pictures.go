package layout

import (
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// Timelines are charts on one axis of time, with the cycles that a click picks from.
type Timelines struct {
	Charts []Chart
	Cycles []model.Cycle
	Lanes  []model.Lanes
	Note   Prose
}

// A Chart is a track with its words.
type Chart struct {
	*report.Track
	Title string
	Unit  string // bytes, seconds, cores, count or bytes/s
	Key   []Series
}

// A Series says how to draw one line of a track.
type Series struct {
	Label, Colour string
	Shape         string // area, line, dashes, stems, steps or stack
}

func (s subject) timelines() (blocks []Block) {
	const fromCycles = "a gctrace log, a trace or `gotoll run`, with a few GC cycles in it"
	p := s.Pictures
	t := Timelines{Cycles: p.Cycles, Lanes: p.Lanes}
	var lacking lacks
	for _, kind := range []struct {
		name               report.TrackName
		title, unit, needs string
		key                []Series
	}{
		{report.HeapTrack, "Heap", "bytes", fromCycles, []Series{{"in use", "collection", "area"}, {"goal", "ink", "dashes"}, {"live", "stack", "line"}}},
		{report.PauseTrack, "Pauses", "seconds", fromCycles, []Series{{"first", "pause", "stems"}, {"second", "marking", "stems"}}},
		{report.CollectorTrack, "GC CPU", "cores", fromCycles, []Series{
			{"pauses", "pause", "stack"}, {"assists", "allocation", "stack"}, {"background", "marking", "stack"}, {"idle cores", "collection", "stack"},
		}},
		{report.AllocationTrack, "Allocation rate", "bytes/s", fromCycles, []Series{{"allocating", "allocation", "steps"}}},
		{report.GoroutineTrack, "Goroutines", "count", "`gotoll run` on a package", []Series{{"alive", "scheduler", "area"}}},
		{report.LatencyTrack, "Latency", "seconds", "`gotoll run --load URL`", []Series{{"slowest", "pause", "line"}, {"mean", "marking", "line"}}},
	} {
		if track := p.Tracks[kind.name]; track != nil {
			t.Charts = append(t.Charts, Chart{track, kind.title, kind.unit, kind.key[:len(track.Lines)]})
		} else {
			lacking.add(kind.title, kind.needs)
		}
	}
	if len(p.Cycles) < p.AllCycles {
		t.Note = Prose(fmt.Sprintf("The heap and the pauses show %s of %s cycles: from each stretch, those with its extremes. Rates cover them all.",
			unit.Count(float64(len(p.Cycles))), unit.Count(float64(p.AllCycles))))
	}
	if before := s.Metrics.Of(metric.GCCycles) - float64(p.AllCycles); before > 1 && p.AllCycles > 0 {
		t.Note += Prose(fmt.Sprintf(" Another %s are only in the totals.", unit.Counted(before, "cycle")))
	}
	if len(t.Charts) > 0 {
		blocks = append(blocks, t)
	}
	return append(blocks, lacking.blocks()...)
}

// Flames are call trees to switch between.
type Flames struct{ Trees []Tree }

// A Tree is a flame with its words.
type Tree struct {
	*report.Flame
	Title string
	Unit  metric.Unit
}

func (s subject) flames() (blocks []Block) {
	const probes = "`gotoll run` or `gotoll test` on a package"
	var f Flames
	var lacking lacks
	for _, kind := range []struct {
		name         metric.Name
		title, needs string
	}{
		{metric.ProcessCPU, "CPU", "a CPU profile, `gotoll attach URL` or a run of some length"},
		{metric.AllocBytes, "Allocation", "a heap profile, `gotoll attach URL` or `gotoll run`"},
		{metric.AllocLiveBytes, "Live heap", "a heap profile, `gotoll attach URL` or `gotoll run`"},
		{metric.StackGrowths, "Stack growth", probes},
		{metric.PoolMisses, "Pool misses", probes},
	} {
		if flame := s.Pictures.Flames[kind.name]; flame != nil {
			f.Trees = append(f.Trees, Tree{flame, kind.title, kind.name.Unit()})
		} else if v, known := s.Metrics[kind.name]; known && v.Value == 0 {
			blocks = append(blocks, Absent{Prose(kind.title + map[bool]string{true: ": too little for a sample to fall in it.", false: ": there was none."}[v.Basis == metric.Sampled])})
		} else {
			lacking.add(kind.title, kind.needs)
		}
	}
	if len(f.Trees) > 0 {
		blocks = slices.Insert(blocks, 0, Block(f))
	}
	return append(blocks, lacking.blocks()...)
}

// lacks groups missing pictures by what they need.
type lacks []struct{ titles, needs string }

func (l *lacks) add(title, needs string) {
	if n := len(*l); n > 0 && (*l)[n-1].needs == needs {
		(*l)[n-1].titles += ", " + strings.Replace(strings.ToLower(title), "gc cpu", "GC CPU", 1)
	} else {
		*l = append(*l, lacks{{title, needs}}...)
	}
}

func (l lacks) blocks() (blocks []Block) {
	for _, lack := range l {
		blocks = append(blocks, Absent{Prose(lack.titles + ": no data here. It takes " + lack.needs + ".")})
	}
	return blocks
}
