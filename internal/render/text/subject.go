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

// A subjectPage writes one subject.
type subjectPage struct {
	*page
	*report.Subject
	brief bool // it shares the screen with others
}

func (p *subjectPage) write() {
	p.heading()
	p.inputs()
	p.load()
	p.bill()
	p.logLead()
	if p.hasVerdict() {
		p.findings()
	}
	switch {
	case p.brief:
	case !p.all && p.Metrics.Of(metric.CPUSamples) >= 25 && p.Metrics.Has(metric.PoolGets):
		p.digest() // the findings must stay on the screen
	default:
		p.lines()
		p.allocations()
		p.goroutines()
		p.states()
		p.pools()
		p.handoffs()
		p.collector()
		p.trace()
	}
	p.stackLog()
	p.gap()
	if p.all || !p.isOnlyLog() {
		p.skipped(p.Skipped)
	}
	for _, caveat := range p.Caveats {
		p.prose("Note: ", caveat)
	}
}

// operations returns what a benchmark's totals are divided by, and 1 for a process.
func (p *subjectPage) operations() float64 { return max(p.Metrics.Of(metric.BenchIterations), 1) }

// value prints a metric of the subject, or "" if it is absent.
func (p *subjectPage) value(name metric.Name) string {
	v, ok := p.Metrics[name]
	if !ok {
		return ""
	}
	return unit.Figure(v.Value, v.Unit, v.Basis)
}

// each prints a total for each operation, or "-" if it is absent.
func (p *subjectPage) each(name metric.Name) string {
	v, ok := p.Metrics[name]
	if !ok {
		return "-"
	}
	return unit.Figure(v.Value/p.operations(), v.Unit, v.Basis)
}

// phrase puts a total for each operation into a format, if it is known.
func (p *subjectPage) phrase(format string, name metric.Name) string {
	if !p.Metrics.Has(name) {
		return ""
	}
	return fmt.Sprintf(format, p.each(name))
}

// counted is phrase for a count and its noun.
func (p *subjectPage) counted(noun string, name metric.Name) string {
	if !p.Metrics.Has(name) {
		return ""
	}
	return unit.Plural(p.each(name), noun)
}

func (p *subjectPage) heading() {
	allocated := join(" in ", p.phrase("%s allocated", metric.AllocBytes), p.counted("object", metric.AllocObjects))
	if p.Kind == model.Benchmark {
		p.line("%s   %s", p.Name, unit.Counted(p.operations(), "iteration"))
		p.line("Per operation: %s", join("   ", p.each(metric.ProcessWall), p.phrase("%s CPU", metric.ProcessCPU), allocated))
		return
	}
	var cycles, alive string
	if p.Metrics.Has(metric.GCCycles) {
		cycles = unit.Counted(p.Metrics.Of(metric.GCCycles), "GC")
		if p.Log == nil && !p.Metrics.Has(metric.ProcessWall) { // the other figures cover another time
			cycles += p.phrase(" in %s", metric.TraceWall)
		}
	}
	if p.hasSnapshot() && p.Metrics.Has(metric.GoroutineAlive) {
		alive = unit.Counted(p.Metrics.Of(metric.GoroutineAlive), "goroutine")
	}
	p.line("%s", join("   ", p.Name, join(" in ", p.phrase("%s CPU", metric.ProcessCPU), p.value(metric.ProcessWall)),
		p.phrase("%s peak", metric.ProcessPeakRSS), allocated, cycles, alive, wording.Ended(p.Subject)))
}

const noticeable = wording.Noticeable

func (p *subjectPage) bill() {
	if !p.Metrics.Has(metric.TollShare) {
		return
	}
	p.gap()
	p.line("The runtime took %s of the CPU, by %s", wording.WithMargin(p.Metrics[metric.TollShare]), unit.Counted(p.Metrics.Of(metric.CPUSamples), "sample"))
	var rows [][]string
	var shown []string // each row's parts
	for _, s := range wording.Shares(p.Metrics.Of(metric.ProcessCPU), func(n metric.Name) (float64, metric.Basis) { return p.Metrics.Of(n), metric.Sampled }) {
		if s.Share >= noticeable && p.Metrics.Of(metric.CPUSamples) >= 10 || p.all {
			rows, shown = append(rows, []string{"  " + s.Label, unit.Percent(s.Share), p.bar(s.Share)}), append(shown, wording.CollectionParts(p.Metrics, s.Parts, p.all))
		}
	}
	for i, parts := range shown {
		if p.fits(length(rows[i][2]+parts) + 24) { // 24 is for the label and the share
			rows[i][2], shown[i] = join("  ", rows[i][2], parts), ""
		}
	}
	p.tableWith("lrl", rows, func(i int) {
		if shown[i] != "" {
			p.prose("    ", shown[i])
		}
	})
}

// bar draws a share, with two fifths of the page to the whole.
func (p *page) bar(share float64) string {
	halves := int(min(max(share, 0), 1)*float64(p.width())*4/5 + 0.5)
	return strings.Repeat("█", halves/2) + strings.Repeat("▌", halves%2)
}

func (p *subjectPage) lines() {
	hasCPU := p.Metrics.Has(metric.TollShare)
	lines := slices.DeleteFunc(p.SitesOf(report.LineSite), func(s *report.Site) bool {
		return !p.all && (hasCPU && s.Values[metric.TollShare] < noticeable || p.causes(s) == "")
	})
	if len(lines) == 0 {
		return
	}
	p.gap()
	shown := top(p.page, lines, 5)
	if !hasCPU {
		rows := [][]string{{"Your lines", "", ""}}
		for _, s := range shown {
			rows = append(rows, []string{"  " + s.At.Position(), cut(cmp.Or(s.At.Source, p.short(s.At.Function)), 45), p.causes(s)})
		}
		p.table("lll", rows)
		return
	}
	p.line(" toll   own  Your lines, by what the runtime charged them, beside their own work")
	for _, s := range shown {
		p.source(fmt.Sprintf("%5s %5s  %s  ", share(s, metric.TollShare), share(s, metric.OwnShare), s.At.Position()), s.At)
		if causes := p.causes(s); causes != "" {
			p.prose(strings.Repeat(" ", 15), causes)
		}
	}
}

func share(s *report.Site, name metric.Name) string {
	if _, ok := s.Values[name]; !ok {
		return "-"
	}
	return unit.Mark(s.Basis[name]) + unit.Percent(s.Values[name])
}

// causes says what a line's toll is made of, and the counts behind it.
func (p *subjectPage) causes(s *report.Site) string {
	var parts, counts []string
	for i, row := range wording.Shares(p.Metrics.Of(metric.ProcessCPU), func(n metric.Name) (float64, metric.Basis) { return s.Values[n], s.Basis[n] }) {
		if i == 0 || row.Share >= noticeable || p.all {
			parts = append(parts, row.Label+" "+unit.Mark(row.Basis)+unit.Percent(row.Share))
		}
	}
	for _, c := range []struct {
		name metric.Name
		noun string
	}{
		{metric.AllocBytes, ""}, {metric.GoroutineCreated, "goroutine"}, {metric.StackGrowths, "growth"},
		{metric.SchedHandoffs, "hand-off"}, {metric.PoolMisses, "pool miss"}, {metric.GCForced, "forced GC"},
	} {
		// A count that is a trifle beside the subject's, or a sliver of an operation, says nothing.
		switch v := s.Values[c.name]; {
		case v == 0, !p.all && (v < p.Metrics.Of(c.name)/50 || v < p.operations()/100):
		case c.noun == "":
			counts = append(counts, p.siteEach(s, c.name))
		default:
			counts = append(counts, unit.Counted(v/p.operations(), c.noun))
		}
	}
	return join("; ", strings.Join(parts, ", "), strings.Join(counts, ", "))
}

// siteEach prints a site's total for each operation.
func (p *subjectPage) siteEach(s *report.Site, name metric.Name) string {
	return siteValue(s, name, p.operations())
}

func siteValue(s *report.Site, name metric.Name, divisor float64) string {
	v, ok := s.Values[name]
	if !ok {
		return "-"
	}
	return unit.Figure(v/divisor, name.Unit(), s.Basis[name])
}
