package layout

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// memoryRows are the parts of memory, in the order of metric.MemoryParts.
var memoryRows = []struct {
	name                metric.Name
	label, note, colour string
}{
	{metric.MemoryLive, "live heap", "", "stack"},
	{metric.MemoryGarbage, "garbage", "not yet collected; GOGC sets how much", "collection"},
	{metric.MemorySlack, "slack", "unused room in spans", "pools"},
	{metric.MemoryFree, "free pages", "not yet returned to the system", "allocation"},
	{metric.MemoryStacks, "stacks", "", "scheduler"},
	{metric.MemoryRuntime, "runtime", "its own tables", "marking"},
	{metric.MemoryFiles, "files", "the executable and other mapped files", "other"},
	{metric.MemoryForeign, "C and mmap", "with package variables", "pause"},
}

// memoryBill says where the resident memory was.
func (s subject) memoryBill(pointer Prose) []Block {
	const large = 64 << 20 // from which the parts are worth more of the first screen than a line
	total := s.Metrics.Of(metric.MemoryTotal)
	if total == 0 || s.crowded {
		return nil
	}
	verdict := Verdict{Headline: "It had " + s.total(metric.MemoryTotal) + " of memory", Joint: ": ", Pointer: pointer}
	if len(s.Inputs) == 0 {
		verdict.Headline = "Memory peaked at " + s.total(metric.MemoryTotal)
	}
	if limit := s.Metrics.Of(metric.MemoryLimit); limit > 0 && (total >= limit/4 || s.depth != brief) {
		verdict.Headline += ", " + unit.Percent(total/limit) + " of the container's " + unit.Bytes(limit)
	}
	parts := s.memoryParts(total)
	isAbout := len(s.Inputs) > 0 && !s.Metrics.Has(metric.TollShare)
	if s.depth == brief && total < large && !isAbout {
		verdict.Text = Prose(list(parts[:min(len(parts), 3)], func(p Segment) string { return p.Label + " " + p.Value }))
		return []Block{verdict}
	}
	if s.depth == brief {
		parts = where(parts, func(p Segment) bool { return p.Width >= 0.03 || p.Colour == memoryRows[0].colour })
	}
	verdict.Joint = ":"
	return []Block{verdict, Bill{Of: "Memory", Parts: parts}}
}

// memoryParts returns those that are known, the largest first, with what is left of the total.
func (s subject) memoryParts(total float64) (parts []Segment) {
	rest := total
	var unknown []string
	for _, row := range memoryRows {
		v, known := s.Metrics[row.name]
		part := Segment{Label: row.label, Value: s.total(row.name), Note: row.note, Colour: row.colour, Width: v.Value / total}
		if row.name == metric.MemoryLive && !s.Metrics.Has(metric.MemoryGarbage) {
			part.Label, part.Note = "heap", "live or not"
		}
		if v.Value > 0 {
			parts = append(parts, part)
		} else if !known && row.name != metric.MemoryGarbage {
			unknown = append(unknown, row.label)
		}
		rest -= v.Value
	}
	if s.Metrics[metric.MemoryTotal].Basis == metric.Modelled { // it is the runtime's own sum
		unknown = slices.DeleteFunc(unknown, func(label string) bool { return label == "files" || label == "C and mmap" })
	}
	if rest >= total/1000 && len(unknown) > 0 {
		parts = append(parts, Segment{
			Label: "the rest", Value: unit.Figure(rest, metric.Bytes, metric.Modelled), Note: strings.Join(unknown, ", "),
			Colour: "own", Width: rest / total,
		})
	}
	slices.SortStableFunc(parts, func(a, b Segment) int { return cmp.Compare(b.Width, a.Width) })
	return parts
}

// memoryKey is that of the timeline of memory.
func memoryKey() (key []Series) {
	for _, row := range memoryRows {
		key = append(key, Series{row.label, row.colour, "stack"})
	}
	return key
}

// holders lists what keeps the heap alive.
func (s subject) holders() []Block {
	sites := s.notable(report.HolderSite, func(h *report.Site) bool {
		return max(h.Values[metric.HeapHeld], h.Values[metric.HeapHeldAtEnd]) >= s.Metrics.Of(metric.HeapReachable)/50
	})
	if len(sites) == 0 {
		return nil
	}
	moment := "at the end"
	if s.HoldersAt == model.Peak {
		moment = "at the peak"
	}
	return tabulate(sites, s.depth.rows(5), func(h *report.Site) row {
		of := s.entries(h)
		name := codeCell(holderName(h))
		name.Note = Join(", ", h.Type, when(h.At.Line > 0, h.At.Position()))
		name.Details = nonEmpty(when(s.depth != brief, phrase("most is in %s", h.MostlyIn)))
		growth := of("grew by", metric.HeapGrowth)
		if h.Basis[metric.HeapGrowthEach] != "" {
			growth = of("per request", metric.HeapGrowthEach)
		}
		var allocated Cell
		if h.AllocatedAt != nil {
			allocated = codeCell(s.depth.place(*h.AllocatedAt, nil))
		}
		return row{
			words("holder", name).clipped(50), of("holds", metric.HeapHeld),
			picture("", nil, barCell(metric.TollStack, h.Values[metric.HeapHeld]/s.Metrics.Of(metric.HeapReachable))),
			of("objects", metric.HeapHeldObjects).extra(), of("entries", metric.HeapEntries).extra(),
			of("at the end", metric.HeapHeldAtEnd).unlessBelow(0), growth.unlessBelow(0), words("allocated at", allocated),
		}
	}).titled("What held the " + s.total(metric.HeapReachable) + " of live heap " + moment).blocks()
}

func holderName(h *report.Site) string {
	if len(h.SharedBy) > 0 {
		return "shared by " + strings.Join(h.SharedBy, " and ")
	}
	return h.Name
}

// changedHolders lists the holders whose size changed.
func changedHolders(holders []report.HolderChange, d depth) []Block {
	return tabulate(holders, d.rows(topRows), func(h report.HolderChange) row {
		before, after := unit.Pair(h.Before, h.After, metric.Bytes, metric.Counted)
		return row{
			words("holder", codeCell(h.Name)).clipped(60),
			numbers("before", numberCell(before, h.Before)), numbers("after", numberCell(after, h.After)),
		}
	}).titled("Holders that changed").blocks()
}
