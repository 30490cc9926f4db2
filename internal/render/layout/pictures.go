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

// Timelines is a block of charts on one axis of time, with the GC cycles that the reader can pick from.
// Only a page draws it.
type Timelines struct {
	*report.Pictures
	Charts []Chart
	Note   Prose
}

// A Chart is a track with its title, unit and key.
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

// needsCycles names the inputs that give GC cycles, to follow "It takes".
const needsCycles = "a gctrace log, a trace or `gotoll run`, with a few GC cycles in it"

// chartKinds lists the timelines, from the top.
var chartKinds = []struct {
	name               report.TrackName
	title, unit, needs string
	key                []Series
}{
	{report.MemoryTrack, "Resident memory", "bytes", "`gotoll run` on a package", memoryKey()},
	{report.HeapTrack, "Heap", "bytes", needsCycles, []Series{
		{"in use", "collection", "area"}, {"goal", "ink", "dashes"}, {"live", "stack", "line"},
	}},
	{report.PauseTrack, "Pauses", "seconds", needsCycles, []Series{
		{"first", "pause", "stems"}, {"second", "marking", "stems"},
	}},
	{report.CollectorTrack, "GC CPU", "cores", needsCycles, []Series{
		{"pauses", "pause", "stack"}, {"assists", "allocation", "stack"},
		{"background", "marking", "stack"}, {"idle cores", "collection", "stack"},
	}},
	{report.AllocationTrack, "Allocation rate", "bytes/s", needsCycles, []Series{
		{"allocating", "allocation", "steps"},
	}},
	{report.GoroutineTrack, "Goroutines", "count", "`gotoll run` on a package", []Series{
		{"alive", "scheduler", "area"},
	}},
	{report.LatencyTrack, "Latency", "seconds", "`gotoll run --load URL`", []Series{
		{"slowest", "pause", "line"}, {"mean", "marking", "line"},
	}},
}

// timelines returns the charts that there is data for, and then says how to get the others.
func (s subject) timelines() (blocks []Block) {
	p := s.Pictures
	t := Timelines{Pictures: p}
	var missing missingPictures
	for _, kind := range chartKinds {
		track := p.Tracks[kind.name]
		switch {
		case track != nil:
			t.Charts = append(t.Charts, Chart{track, kind.title, kind.unit, kind.key[:len(track.Lines)]})
		case kind.name == report.AllocationTrack && p.WholeMiB && p.Tracks[report.CollectorTrack] != nil:
			missing.add(kind.title, "`gotoll run` on a package, as gctrace does not show growth of under 1 MiB")
		default:
			missing.add(kind.title, kind.needs)
		}
	}
	if len(t.Charts) == 0 {
		return missing.blocks()
	}

	var notes []string
	if len(p.Cycles) < p.AllCycles {
		notes = append(notes, fmt.Sprintf(
			"The heap and the pauses show %s of %s cycles: from each stretch of time, those with its extremes. Rates cover them all.",
			unit.Count(float64(len(p.Cycles))), unit.Count(float64(p.AllCycles))))
	}
	if lost := s.Metrics.Of(metric.GCCycles) - float64(p.AllCycles); lost > 1 && p.AllCycles > 0 {
		notes = append(notes, fmt.Sprintf("Another %s are only in the totals.", unit.Counted(lost, "cycle")))
	}
	t.Note = Prose(strings.Join(notes, " "))
	return append([]Block{t}, missing.blocks()...)
}

// Flames is a block of flame graphs to switch between. Only a page draws it.
type Flames struct{ Trees []Tree }

// A Tree is a flame with its title and unit.
type Tree struct {
	*report.Flame
	Title string
	Unit  metric.Unit
}

// flames returns the flame graphs that there is data for, and then says why each other is missing.
func (s subject) flames() (blocks []Block) {
	var f Flames
	var missing missingPictures
	if holders := s.Pictures.Flames[metric.HeapHeld]; holders != nil {
		f.Trees = append(f.Trees, Tree{holders, "Holders", metric.Bytes})
	}
	for _, view := range model.Flames() {
		total := s.Metrics[view.Metric]
		flame := s.Pictures.Flames[view.Metric]
		switch {
		case flame != nil:
			f.Trees = append(f.Trees, Tree{flame, view.Flame, view.Metric.Unit()})
		case total.Value == 0 && total.Basis == metric.Counted:
			blocks = append(blocks, Absent{Text: Prose(view.Flame + ": there was none.")})
		case total.Value == 0 && total.Basis == metric.Sampled:
			blocks = append(blocks, Absent{Text: Prose(view.Flame + ": too little for a sample to fall in it.")})
		default: // a modelled zero, as from a log's whole MiB, does not show that there was none
			missing.add(view.Flame, view.Needs)
		}
	}
	if len(f.Trees) > 0 {
		blocks = slices.Insert(blocks, 0, Block(f))
	}
	return append(blocks, missing.blocks()...)
}

// missingPictures gathers the pictures that have no data, so that neighbours which need the same input share a sentence.
type missingPictures []struct{ titles, needs string }

func (m *missingPictures) add(title, needs string) {
	last := len(*m) - 1
	if last < 0 || (*m)[last].needs != needs {
		*m = append(*m, missingPictures{{title, needs}}...)
		return
	}
	if title != strings.ToUpper(title) {
		title = strings.ToLower(title)
	}
	(*m)[last].titles += ", " + title
}

func (m missingPictures) blocks() (blocks []Block) {
	for _, group := range m {
		blocks = append(blocks, Absent{Text: Prose(group.titles + ": no data here. It takes " + group.needs + ".")})
	}
	return blocks
}
