package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// A compared metric has a label in tables of changes.
type compared struct {
	name   metric.Name
	label  string
	always bool // the others have a row only if they moved
}

// comparedMetrics is in the order of the rows.
var comparedMetrics = []compared{
	{metric.ProcessCPU, "CPU", true},
	{metric.ProcessWall, "time", true},
	{metric.ProcessPeakRSS, "peak memory", true},
	{metric.LoadRate, "request rate", true},
	{metric.LoadP50, "median latency", true},
	{metric.LoadP99, "p99 latency", true},
	{metric.WaitDelay, "held up by waits", false},
	{metric.TollTotal, "runtime's CPU", false},
	{metric.OwnCPU, "own work", false},
	{metric.AllocBytes, "allocated", true},
	{metric.AllocObjects, "objects", true},
	{metric.AllocLiveBytes, "still live", false},
	{metric.MemoryLive, "peak: live heap", false},
	{metric.MemoryGarbage, "peak: garbage", false},
	{metric.MemorySlack, "peak: slack", false},
	{metric.MemoryFree, "peak: free pages", false},
	{metric.MemoryStacks, "peak: stacks", false},
	{metric.MemoryForeign, "peak: C and mmap", false},
	{metric.GCCycles, "GC cycles", true},
	{metric.GCForced, "forced GCs", false},
	{metric.GCPauseTotal, "GC pauses", false},
	{metric.LoadRequestsPerGC, "requests per GC", false},
	{metric.GoroutineCreated, "goroutines", false},
	{metric.StackGrowths, "stack growths", false},
	{metric.PoolMisses, "pool misses", false},
	{metric.SchedSwitches, "switches", false},
	{metric.SchedHandoffs, "hand-offs", false},
}

// comparisons says how subjects differ from their bases, with their caveats. A brief document gives
// only the benchmarks, if there are any.
func comparisons(subjects []subject, d depth) []Block {
	if d == brief && slices.ContainsFunc(subjects, func(s subject) bool { return s.isBenchmark() && s.isCompared() }) {
		subjects = where(subjects, subject.isBenchmark)
	}
	var blocks []Block
	var caveats []string
	for _, s := range subjects {
		if !s.isCompared() {
			blocks = append(blocks, Prose(s.Name+" is not in the base"))
			continue
		}
		table := changeTable(changeRows(s.Change.Changes, nil, d), "base", "now")
		table.Caption = Join(", per ", s.Name, s.Change.Per)
		blocks = append(blocks, Group{Lead: table, Blocks: remarks("Now", nonEmpty(s.ending())...)})
		blocks = slices.Concat(blocks, changedHolders(s.Change.Holders, d), changedLines(s.Change.Lines, d))
		for _, caveat := range s.Caveats {
			if !slices.Contains(caveats, caveat) {
				caveats = append(caveats, caveat)
			}
		}
	}
	return []Block{Section{ID: "change", Title: "Change from the base", Blocks: append(blocks, footnotes(caveats)...)}}
}

// A changeRow is what became of one figure, with its ratio in each pair of runs.
type changeRow struct {
	report.Change
	label  string
	ratios []float64
}

// changeRows returns the changes that are worth a row, or all of them if everything is asked for.
func changeRows(changes report.Changes, runs []report.Pair, d depth) (rows []changeRow) {
	metrics := slices.Clone(comparedMetrics)
	for _, m := range metric.All() {
		if d == everything && !slices.ContainsFunc(metrics, func(c compared) bool { return c.name == m.Name }) {
			metrics = append(metrics, compared{name: m.Name, label: string(m.Name)})
		}
	}
	for _, m := range metrics {
		change, known := changes[m.name]
		if !known || !m.always && d != everything && !moved(m.name, change) {
			continue
		}
		r := changeRow{Change: change, label: m.label}
		for _, pair := range runs {
			if before := pair.Before.Values[m.name]; before > 0 && !change.Probed {
				r.ratios = append(r.ratios, pair.After.Values[m.name]/before)
			}
		}
		rows = append(rows, r)
	}
	return rows
}

// moved reports whether a change is large and steady enough for the first screen.
func moved(name metric.Name, c report.Change) bool {
	switch {
	case name == metric.AllocLiveBytes && max(c.Before, c.After) < 8<<20: // a few samples
		return false
	case slices.Contains(metric.MemoryParts(), name) && math.Abs(c.After-c.Before) < 16<<20: // where a cycle fell
		return false
	case c.Unit == metric.Count && c.Before == float64(int(c.Before)) && max(c.Before, c.After) < 10:
		return false
	case c.Ratio == nil:
		return true
	case hasInterval(c) && *c.Low <= 1 && *c.High >= 1:
		return false
	}
	return *c.Ratio < 0.8 || *c.Ratio > 1.25
}

func changeTable(rows []changeRow, before, after string) Table {
	var ratios []float64
	for _, r := range rows {
		for _, ratio := range []*float64{r.Ratio, r.Low, r.High} {
			if ratio != nil {
				ratios = append(ratios, *ratio)
			}
		}
		ratios = append(ratios, r.ratios...)
	}
	scale := changeAxis(ratios)
	return tabulate(rows, noLimit, func(r changeRow) row {
		old, now := unit.Pair(r.Before, r.After, r.Unit, r.Basis)
		tone := toneOf(r.Verdict)
		var mark Cell
		if r.Ratio != nil {
			mark.Marks = []Mark{scale.mark(cmp.Or(string(tone), "ink"), *r.Ratio, r.Low, r.High, r.ratios)}
		}
		return row{
			words("metric", textCell(r.label)).obvious().clipped(45),
			numbers(before, numberCell(old, r.Before)),
			numbers(after, numberCell(now, r.After)),
			numbers("change", Cell{Text: changeSize(r.Change), Order: r.Ratio, Tone: tone}),
			words("interval", Cell{Text: interval(r.Change), Order: r.Low}),
			picture("", scale.ticks, mark),
		}
	}).whole()
}

func changeSize(c report.Change) string {
	if c.Ratio == nil {
		return "from zero"
	}
	return unit.Change(*c.Ratio)
}

func hasInterval(c report.Change) bool { return c.Low != nil && c.High != nil }

// interval prints a change's bounds, or "" unless it has both.
func interval(c report.Change) string {
	if !hasInterval(c) {
		return ""
	}
	return unit.Change(*c.Low) + " to " + unit.Change(*c.High)
}

// lineCosts says what became of each of a line's costs.
func lineCosts(l report.LineChange) string {
	return list(comparedMetrics, func(m compared) string {
		c, known := l.Changes[m.name]
		before, after := unit.Pair(c.Before, c.After, c.Unit, c.Basis)
		return when(known, m.label+" "+before+" → "+after)
	})
}

// changedLines lists the lines whose costs changed, with what became of each cost.
func changedLines(lines []report.LineChange, d depth) []Block {
	return tabulate(lines, d.rows(topRows), func(l report.LineChange) row {
		r := listingRow(*l.At(), lineCosts(l))
		switch {
		case l.After == nil:
			r[0].cell.Text += " (before)"
		case l.Before != nil && l.Before.Position() != l.After.Position():
			r[0].cell.Text += " (was " + strings.TrimPrefix(l.Before.Position(), l.After.File) + ")"
		}
		return r
	}).titled("Lines that changed").listing().blocks()
}
