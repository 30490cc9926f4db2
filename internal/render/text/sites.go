package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

// topRows is how many sites of a kind are shown unless every row is asked for.
const topRows = 3

// A column of a table of sites.
type column struct {
	title string
	cell  func(*report.Site) string
}

func (p *subjectPage) perOp(title string, name metric.Name) column {
	return column{title, func(s *report.Site) string { return p.siteEach(s, name) }}
}

func whole(title string, name metric.Name) column {
	return column{title, func(s *report.Site) string { return siteValue(s, name, 1) }}
}

// siteTable writes the top sites. The first column is the label; details gives lines to go under a row.
func (p *subjectPage) siteTable(sites []*report.Site, details func(*report.Site) []string, columns ...column) {
	if len(sites) == 0 {
		return
	}
	limit := topRows
	if len(sites[0].States) > 0 && !p.Metrics.Has(metric.TollShare) {
		limit = 6 // they are most of the report
	}
	shown := top(p.page, sites, limit)
	rows := make([][]string, len(shown)+1)
	columns = slices.DeleteFunc(columns, func(c column) bool {
		return !slices.ContainsFunc(shown, func(s *report.Site) bool { return c.cell(s) != "-" })
	})
	for _, c := range columns {
		rows[0] = append(rows[0], c.title)
		for i, s := range shown {
			rows[i+1] = append(rows[i+1], c.cell(s))
		}
	}
	if more := len(sites) - len(shown); more > 0 {
		rows[0][0] += fmt.Sprintf(" (%d of %s)", len(shown), unit.Count(float64(len(sites))))
	}
	p.gap()
	p.tableWith("l"+strings.Repeat("r", len(columns)-1), rows, func(i int) {
		if i > 0 && details != nil && (i == 1 || p.all || limit > topRows) {
			for _, detail := range details(shown[i-1]) {
				p.prose("    ", detail)
			}
		}
	})
}

// short abridges a position or a function, unless every row is asked for.
func (p *page) short(name string) string {
	if p.all {
		return name
	}
	return wording.Short(name)
}

// place names a line, with the user's line that led to it if that is another.
func (p *page) place(at report.Location, yours *report.Location) string {
	switch {
	case yours == nil:
		return p.short(at.Position())
	case yours.Position() == at.Position():
		return at.Position()
	}
	return yours.Position() + " → " + p.short(at.Position())
}

func (p *subjectPage) placeColumn(title string) column {
	return column{title, func(s *report.Site) string {
		if s.Kind == report.GoroutineSite && s.Name == model.OwnerMain {
			return "  the main goroutine"
		}
		return "  " + p.place(s.At, s.Yours)
	}}
}

// notable returns the sites of a kind that pass a test, or all if every row is asked for.
func (p *subjectPage) notable(kind report.SiteKind, worth func(report.Values) bool) []*report.Site {
	return slices.DeleteFunc(p.SitesOf(kind), func(s *report.Site) bool { return !p.all && !worth(s.Values) })
}

// sampledEnough reports whether sites' bytes rest on more than a few samples of 512 KiB each.
func (p *subjectPage) sampledEnough() bool {
	return p.Metrics[metric.AllocBytes].Basis != metric.Counted || p.Metrics.Of(metric.AllocBytes) >= 4<<20
}

func (p *subjectPage) allocations() {
	sites := p.notable(report.AllocSite, func(v report.Values) bool {
		return p.sampledEnough() && v[metric.AllocBytes] >= p.Metrics.Of(metric.AllocBytes)/100
	})
	columns := []column{p.placeColumn("Allocations"), p.perOp("bytes", metric.AllocBytes), p.perOp("objects", metric.AllocObjects)}
	if slices.ContainsFunc(top(p.page, sites, topRows), func(s *report.Site) bool { return s.Values[metric.AllocLiveBytes] > 0 }) {
		columns = append(columns, whole("still live", metric.AllocLiveBytes))
	}
	p.siteTable(sites, nil, columns...)
}

func (p *subjectPage) goroutines() {
	seen := p.hasSnapshot()
	sites := p.notable(report.GoroutineSite, func(v report.Values) bool {
		const deep = 64 << 10 // bytes; a lone goroutine is worth a row only from this size
		return seen && v[metric.GoroutineAlive] > 0 || max(v[metric.GoroutineCreated], v[metric.GoroutinePeak]) > 1 ||
			v[metric.StackSizeMax] >= deep || v[metric.SchedSwitches] >= 1000
	})
	columns := []column{p.placeColumn("Goroutines"), p.perOp("started", metric.GoroutineCreated), whole("peak", metric.GoroutinePeak)}
	if p.Kind != model.Benchmark {
		columns = append(columns, whole("alive", metric.GoroutineAlive))
	}
	for _, c := range []struct {
		title string
		name  metric.Name
	}{{"locked", metric.GoroutineLocked}, {"leaked", metric.GoroutineLeaked}} {
		if p.Metrics.Of(c.name) > 0 {
			columns = append(columns, whole(c.title, c.name))
		}
	}
	columns = append(columns, whole("memory", metric.GoroutineBytes), p.perOp("switches", metric.SchedSwitches), p.perOp("growths", metric.StackGrowths))
	p.siteTable(sites, p.stackDetails, columns...)
}

func (p *subjectPage) stackDetails(s *report.Site) []string {
	if len(s.Moves) == 0 {
		return p.stateDetails(s)
	}
	summary := "stacks reach " + siteValue(s, metric.StackSizeMax, 1)
	if start, ok := s.Values[metric.StackSizeStart]; ok {
		sizes := unit.Bytes(start)
		if most := s.Values[metric.StackSizeStartMax]; most > start {
			sizes += " to " + unit.Bytes(most)
		}
		summary = "stacks start at " + sizes + " and reach " + siteValue(s, metric.StackSizeMax, 1)
	}
	var frames, moves []string
	for _, f := range top(p.page, s.Frames, 2) {
		frames = append(frames, p.short(f.At.Function)+" "+unit.Bytes(float64(f.Bytes)))
	}
	details := []string{summary + "; " + p.siteEach(s, metric.StackCopied) + " copied"}
	if len(frames) > 0 {
		details = append(details, "large frames: "+strings.Join(frames, ", "))
	}
	if p.all {
		for _, m := range s.Moves {
			moves = append(moves, fmt.Sprintf("%s → %s ×%s", unit.Bytes(float64(m.From)), unit.Bytes(float64(m.To)), unit.Count(float64(m.Count)/p.operations())))
		}
		details = append(details, "moves: "+strings.Join(moves, ", "))
	}
	return details
}

func (p *subjectPage) pools() {
	sites := p.notable(report.PoolSite, func(v report.Values) bool { return v[metric.PoolGets]+v[metric.PoolPuts] >= 200 })
	name := column{"Pools", func(s *report.Site) string { return "  " + cmp.Or(p.short(s.Name), p.place(s.At, s.Yours)) }}
	p.siteTable(sites, p.poolDetails, name, p.perOp("gets", metric.PoolGets), p.perOp("misses", metric.PoolMisses),
		p.perOp("puts", metric.PoolPuts), p.perOp("dropped", metric.PoolDropped), whole("largest", metric.PoolItemMax))
}

func (p *subjectPage) poolDetails(s *report.Site) []string {
	if !p.all && s.Values[metric.PoolMisses] <= s.Values[metric.PoolGets]/10 {
		return nil
	}
	var details, callers, sizes []string
	for _, c := range top(p.page, s.Misses, 2) {
		callers = append(callers, fmt.Sprintf("%s ×%s", p.place(c.At, c.Yours), unit.Count(float64(c.Count)/p.operations())))
	}
	if len(callers) > 0 {
		details = append(details, "missed at "+strings.Join(callers, ", "))
	}
	if !p.all {
		return details
	}
	details = append(details, fmt.Sprintf("served: %s private, %s shared, %s stolen, %s victim", p.siteEach(s, metric.PoolPrivate),
		p.siteEach(s, metric.PoolShared), p.siteEach(s, metric.PoolStolen), p.siteEach(s, metric.PoolVictim)))
	for _, size := range s.ItemSizes {
		sizes = append(sizes, fmt.Sprintf("%s ×%s", unit.Bytes(float64(size.UpTo)), unit.Count(float64(size.Count)/p.operations())))
	}
	if len(sizes) > 0 {
		details = append(details, "items up to "+strings.Join(sizes, ", "))
	}
	return details
}

func (p *subjectPage) handoffs() {
	sites := p.notable(report.HandoffSite, func(v report.Values) bool { return v[metric.SchedHandoffs] >= 20 })
	p.siteTable(sites, nil, p.placeColumn("Locked threads"), p.perOp("hand-offs", metric.SchedHandoffs), p.perOp("waiting", metric.SchedHandoffTime))
}

func (p *subjectPage) collector() {
	if p.Log != nil {
		p.logFigures()
	} else {
		p.collections()
	}
	p.cycleTable()
}

func (p *subjectPage) collections() {
	if p.Metrics.Of(metric.GCCycles) == 0 {
		return
	}
	p.gap()
	p.prose("GC  ", p.cycles())
}

func (p *subjectPage) cycleTable() {
	if !p.all || len(p.Cycles) == 0 {
		return
	}
	p.gap()
	rows := [][]string{{"  cycle", "at", "pause", "mark", "pause", "assist", "background", "idle", "trigger", "goal", "live", ""}}
	for _, c := range p.Cycles {
		row := []string{fmt.Sprint(c.Number), fmt.Sprintf("%.3f s", float64(c.Start)/1e9)}
		for _, nanos := range []int64{c.Pause1, c.Mark, c.Pause2, c.Assist, c.Background, c.Idle} {
			row = append(row, unit.Seconds(float64(nanos)/1e9))
		}
		goal, note := "-", ""
		if c.Goal > 0 {
			goal = unit.Bytes(float64(c.Goal))
		}
		if c.Forced {
			note = "forced"
		}
		rows = append(rows, append(row, unit.Bytes(float64(c.Trigger)), goal, unit.Bytes(float64(c.Live)), note))
	}
	p.table("rrrrrrrrrrrl", rows)
}

// cycles sums up the GC in a line.
func (p *subjectPage) cycles() string {
	cycles := unit.Counted(p.Metrics.Of(metric.GCCycles), "cycle")
	if p.Metrics.Of(metric.GCForced) > 0 {
		cycles += ", " + p.value(metric.GCForced) + " forced"
	}
	if p.Metrics.Of(metric.GCLimited) > 0 {
		cycles += ", " + p.value(metric.GCLimited) + " held back by the CPU limiter"
	}
	if !p.Metrics.Has(metric.GCPauseMax) {
		return cycles
	}
	return fmt.Sprintf("%s; paused %s in all, %s at most; heap up to %s, %s live", cycles,
		p.value(metric.GCPauseTotal), p.value(metric.GCPauseMax), p.value(metric.GCHeapMax), p.value(metric.GCLiveMax))
}
