package layout

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

// noticeable is the share of the CPU under which a cost is a trifle.
const noticeable = 0.005

// A billRow is a heading of the bill, with the parts of the toll that it sums.
type billRow struct {
	label, colour string
	parts         []billPart
}

// A billPart has a label if its row has several.
type billPart struct {
	name  metric.Name
	label string
}

var billRows = []billRow{
	{"allocation", "allocation", []billPart{{name: metric.TollAlloc}}},
	{"collection", "collection", []billPart{
		{metric.TollGCMark, "marking"}, {metric.TollGCAssist, "assists"}, {metric.TollGCIdle, "on idle cores"},
		{metric.TollGCSweep, "sweeping"}, {metric.TollWriteBarrier, "barriers"},
	}},
	{"stacks", "stack", []billPart{{name: metric.TollStack}}},
	{"pools", "pools", []billPart{{name: metric.TollPool}}},
	{"scheduler", "scheduler", []billPart{{name: metric.TollScheduler}}},
	{"other", "other", []billPart{{name: metric.TollOther}}},
}

// Colour names the colour of a part of the toll, which is that of its row in the bill. It is empty for any other metric.
func Colour(name metric.Name) string {
	for _, row := range billRows {
		if slices.ContainsFunc(row.parts, func(p billPart) bool { return p.name == name }) {
			return row.colour
		}
	}
	return ""
}

// bill says how much of the CPU the runtime took, and for what.
func (s subject) bill(pointer Prose) []Block {
	if !s.Metrics.Has(metric.TollShare) {
		return nil
	}
	samples := s.Metrics.Of(metric.CPUSamples)
	verdict := Verdict{
		Headline: "The runtime took " + inWords(withMargin(s.Metrics[metric.TollShare])) + " of the CPU",
		Joint:    ", ", Text: Prose("by " + unit.Counted(samples, "sample")), Pointer: pointer,
	}
	bill := where(s.toll(), func(g Segment) bool { return s.depth != brief || g.Width >= noticeable && samples >= 10 })
	if probes := s.Metrics.Of(metric.ProbeCPU) / s.Metrics.Of(metric.ProcessCPU); probes >= noticeable {
		value := unit.Figure(probes, metric.Ratio, metric.Sampled)
		bill = append(bill, Segment{Label: "measuring", Value: value, Colour: "probes", Width: probes, Extra: true})
	}
	own := Segment{
		Label: "own work", Value: s.total(metric.OwnShare), Colour: "own", Width: s.Metrics.Of(metric.OwnShare),
		Extra: true,
	}
	return []Block{verdict, Bill{Of: "CPU", Parts: append(bill, own)}}
}

// toll returns the subject's rows of the bill.
func (s subject) toll() []Segment {
	return s.shares(func(name metric.Name) (float64, metric.Basis) { return s.Metrics.Of(name), metric.Sampled })
}

// shares turns the seconds of each part of a toll into the rows of the bill that cost anything, most expensive
// first. A row's note gives the shares of its parts.
func (s subject) shares(seconds func(metric.Name) (float64, metric.Basis)) (segments []Segment) {
	cpu := s.Metrics.Of(metric.ProcessCPU)
	for _, row := range billRows {
		segment := Segment{Label: row.label, Colour: row.colour}
		var weakest metric.Basis
		for _, part := range row.parts {
			value, basis := seconds(part.name)
			share := value / cpu
			segment.Width += share
			weakest = metric.Weaker(weakest, basis)
			if part.label != "" && (share >= noticeable || s.depth == everything) {
				segment.Note = Join(", ", segment.Note, part.label+" "+unit.Percent(share))
			}
		}
		if segment.Width > 0 {
			segment.Value = unit.Figure(segment.Width, metric.Ratio, weakest)
			segments = append(segments, segment)
		}
	}
	slices.SortStableFunc(segments, func(a, b Segment) int { return cmp.Compare(b.Width, a.Width) })
	return segments
}
