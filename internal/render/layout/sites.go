package layout

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// siteCell gives a site's value, for one operation if it is a benchmark's total. It is empty if the value is absent.
func (s subject) siteCell(site *report.Site, name metric.Name) Cell {
	value, known := site.Values[name]
	v := s.perOperation(name, metric.Value{Value: value, Unit: name.Unit(), Basis: site.Basis[name]})
	return numberCell(when(known, unit.Figure(v.Value, v.Unit, v.Basis)+s.opSuffix(name)), v.Value)
}

func (s subject) siteFigure(site *report.Site, name metric.Name) string {
	return s.siteCell(site, name).Text
}

// entries returns what makes the entries of a site's metrics.
func (s subject) entries(site *report.Site) func(title string, name metric.Name) entry {
	return func(title string, name metric.Name) entry { return measured(title, name, s.siteCell(site, name)) }
}

// times says how often something happened, for one operation if the subject is a benchmark.
func (s subject) times(what string, count int64) string {
	return what + " ×" + unit.Count(float64(count)/s.operations()) + when(s.isBenchmark(), "/op")
}

// placeCell names a site by the user's line, and the line that it led to if that is another.
func (s subject) placeCell(site *report.Site) Cell {
	c := lineCell(*site.Owner())
	c.Text = s.depth.place(site.At, site.Yours)
	if site.Owner().Source == "" {
		c.Note = s.depth.short(site.At.Function)
	}
	return c
}

// notable returns the sites of one kind. A brief document has only those that pass a test.
func (s subject) notable(kind report.SiteKind, test func(*report.Site) bool) []*report.Site {
	return where(s.SitesOf(kind), func(site *report.Site) bool { return s.depth != brief || test(site) })
}

// lines lists the user's lines by what the runtime charged them.
func (s subject) lines() []Block {
	if len(s.SitesOf(report.LineSite)) == 0 {
		return []Block{Absent{"No cost is tied to a line of yours. Use `gotoll run` on the package, " +
			"or `gotoll attach URL` on the service from within its module."}}
	}
	hasCPU := s.Metrics.Has(metric.TollShare)
	lines := s.notable(report.LineSite, func(l *report.Site) bool {
		return (!hasCPU || isNoticeable(l)) && s.causes(l) != ""
	})
	var table Table
	if hasCPU {
		table = s.lineTable(lines, 5, s.causes)
	} else { // there are no shares for a margin, so the costs fit beside the source
		table = tabulate(lines, s.depth.rows(5), func(l *report.Site) row {
			return append(row{
				words("line", codeCell(l.At.Position())),
				words("source", codeCell(cmp.Or(l.At.Source, s.depth.short(l.At.Function)))).obvious().clipped(45),
				words("cost", textCell(s.causes(l))).obvious(),
			}, s.sortKeys(l)...)
		}).titled("Your lines")
	}
	if s.depth == brief {
		table.More = 0
	}
	return table.blocks()
}

func isNoticeable(line *report.Site) bool { return line.Values[metric.TollShare] >= noticeable }

// topLines lists as many lines as fit beside the findings, without their causes.
func (s subject) topLines() Table {
	lines := top(brief, s.notable(report.LineSite, isNoticeable), max(5-len(s.Findings), topRows))
	return s.lineTable(lines, noLimit, func(*report.Site) string { return "" })
}

// lineTable lists lines, most expensive first, with their shares of the CPU and a detail each.
func (s subject) lineTable(lines []*report.Site, limit int, detail func(*report.Site) string) Table {
	return tabulate(lines, s.depth.rows(limit), func(l *report.Site) row {
		bar := s.lineShares(l)
		for i := range bar {
			bar[i].Width /= lines[0].Values[metric.TollShare]
		}
		of := s.entries(l)
		shares := row{of("toll", metric.TollShare), picture("made of", nil, Cell{Bar: bar}), of("own", metric.OwnShare)}
		return slices.Concat(listingRow(l.At, detail(l)), shares, s.sortKeys(l))
	}).titled("Your lines, by what the runtime charged them, beside their own work").listing().keyed()
}

// sortKeys are the extra columns by which lines can be sorted.
func (s subject) sortKeys(line *report.Site) row {
	of := func(title string, name metric.Name) entry { return s.entries(line)(title, name).extra().unlessBelow(0) }
	return row{
		of("allocated", metric.AllocBytes), of("objects", metric.AllocObjects), of("growths", metric.StackGrowths),
		of("pool misses", metric.PoolMisses), of("switches", metric.SchedSwitches),
	}
}

func (s subject) lineShares(line *report.Site) []Segment {
	return s.shares(func(name metric.Name) (float64, metric.Basis) { return line.Values[name], line.Basis[name] })
}

// lineCounts are the events that a line can be charged for. Bytes need no noun.
var lineCounts = []struct {
	name metric.Name
	noun string
}{
	{metric.AllocBytes, ""}, {metric.GoroutineCreated, "goroutine"}, {metric.StackGrowths, "growth"},
	{metric.SchedHandoffs, "hand-off"}, {metric.PoolMisses, "pool miss"}, {metric.GCForced, "forced GC"},
}

// causes says what a line's toll is made of, and the counts behind it.
func (s subject) causes(line *report.Site) string {
	var parts, counts []string
	for i, share := range s.lineShares(line) {
		if i == 0 || share.Width >= noticeable || s.depth == everything {
			parts = append(parts, share.Label+" "+share.Value)
		}
	}
	for _, c := range lineCounts {
		v := line.Values[c.name]
		// A count that is small beside the subject's, or a sliver of an operation, says nothing.
		isTrifle := v < s.Metrics.Of(c.name)/50 || v < s.operations()/100
		switch {
		case v == 0, isTrifle && s.depth != everything:
		case c.noun == "":
			counts = append(counts, s.siteFigure(line, c.name))
		default:
			counts = append(counts, unit.Counted(v/s.operations(), c.noun)+s.opSuffix(c.name))
		}
	}
	return Join("; ", Join(", ", parts...), Join(", ", counts...))
}

// sampledEnough reports whether sites' bytes rest on more than a few samples of 512 KiB each.
func (s subject) sampledEnough() bool {
	return s.Metrics[metric.AllocBytes].Basis != metric.Counted || s.Metrics.Of(metric.AllocBytes) >= 4<<20
}

// allocations lists where memory was allocated, in libraries too.
func (s subject) allocations() []Block {
	sites := s.notable(report.AllocSite, func(site *report.Site) bool {
		return s.sampledEnough() && site.Values[metric.AllocBytes] >= s.Metrics.Of(metric.AllocBytes)/100
	})
	return tabulate(sites, s.depth.rows(topRows), func(site *report.Site) row {
		of := s.entries(site)
		width := site.Values[metric.AllocBytes] / max(sites[0].Values[metric.AllocBytes], 1)
		return row{
			words("place", s.placeCell(site)), of("bytes", metric.AllocBytes),
			picture("", nil, barCell(metric.TollAlloc, width)),
			of("objects", metric.AllocObjects), of("still live", metric.AllocLiveBytes).unlessBelow(0),
		}
	}).titled("Allocations").counted().blocks()
}

func (s subject) allocationGist() string {
	i := slices.IndexFunc(s.Sites, func(site *report.Site) bool { return site.Kind == report.AllocSite })
	if i < 0 || !s.sampledEnough() {
		return ""
	}
	return "most at " + s.placeCell(s.Sites[i]).Text + ": " + s.siteFigure(s.Sites[i], metric.AllocBytes)
}
