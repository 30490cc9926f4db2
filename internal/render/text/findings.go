package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

// findings writes what to change, or that nothing needs to be.
func (p *subjectPage) findings() {
	limit := topRows
	if p.brief {
		limit = 2
	}
	p.findingsOf([]*report.Subject{p.Subject}, limit)
}

// commonFindings writes the findings and the notes of several subjects, each once.
func (p *page) commonFindings(subjects []*report.Subject) {
	p.findingsOf(subjects, topRows)
	var skipped []report.Skipped
	var kinds []string
	counts, texts := map[string]int{}, map[string]string{}
	for _, s := range subjects {
		if len(skipped) == 0 || len(s.Skipped) < len(skipped) {
			skipped = s.Skipped
		}
		for _, caveat := range s.Caveats {
			kind, _, _ := strings.Cut(caveat, ":") // its figures follow
			if counts[kind]++; counts[kind] == 1 {
				kinds, texts[kind] = append(kinds, kind), s.Name+": "+caveat
			}
		}
	}
	if !slices.ContainsFunc(subjects, func(s *report.Subject) bool { return len(s.Skipped) == 0 }) {
		p.skipped(skipped)
	}
	for _, kind := range kinds {
		if n := counts[kind]; n > 1 {
			texts[kind] += fmt.Sprintf(" The like holds for %d more.", n-1)
		}
		p.prose("Note: ", texts[kind])
	}
}

func (p *page) findingsOf(subjects []*report.Subject, limit int) {
	all := report.CommonFindings(subjects)
	shown := top(p, all, limit)
	for i, f := range shown {
		if len(subjects) > 1 {
			f.Cost += " in " + f.Subjects[0].Name
		}
		if n := len(f.Subjects) - 1; n > 0 {
			f.Cost += fmt.Sprintf(", and less in %d more", n)
		}
		p.gap()
		p.finding(fmt.Sprintf("%-3d", i+1), f.Finding)
		if i == 0 || f.Try != shown[i-1].Try {
			p.command("   Try it: ", f.Try)
		}
	}
	var rest []string
	for _, f := range all[len(shown):] {
		if rest = append(rest, f.Rule); f.At != nil {
			rest[len(rest)-1] += " at " + f.At.Position()
		}
	}
	p.gap()
	switch {
	case len(rest) > 4:
		p.prose("   Also: ", fmt.Sprintf("%s, and %d more", strings.Join(rest[:3], ", "), len(rest)-3))
	case len(rest) > 0:
		p.prose("   Also: ", strings.Join(rest, ", "))
	case len(all) == 0:
		p.line("%s", report.Silence(subjects))
	}
	p.gap()
}

func (p *page) finding(lead string, f report.Finding) {
	p.line("%s%s: %s", lead, f.Rule, f.Cost)
	indent := strings.Repeat(" ", length(lead))
	if f.At != nil {
		p.source(indent+f.At.Position()+"  ", *f.At)
	}
	p.prose(indent, join(" ", f.Summary, f.Why))
	p.prose(indent+"→ ", f.Action)
}

// digest gives the dearest lines, and a line each to what has a table under --all.
func (p *subjectPage) digest() {
	lines := slices.DeleteFunc(p.SitesOf(report.LineSite), func(s *report.Site) bool { return s.Values[metric.TollShare] < noticeable })
	if p.gap(); len(lines) > 0 {
		p.line(" toll   own  Your lines, by what the runtime charged them, beside their own work")
	}
	for _, s := range top(p.page, lines, max(5-len(p.Findings), topRows)) {
		p.source(fmt.Sprintf("%5s %5s  %s  ", share(s, metric.TollShare), share(s, metric.OwnShare), s.At.Position()), s.At)
	}
	p.gap()
	say := func(label, text string) { p.prose(fmt.Sprintf("%-12s", label), text) }
	if sites := p.SitesOf(report.AllocSite); len(sites) > 0 && p.sampledEnough() {
		say("Allocation", fmt.Sprintf("most at %s: %s", p.place(sites[0].At, sites[0].Yours), p.siteEach(sites[0], metric.AllocBytes)))
	}
	if p.Metrics.Of(metric.GoroutineCreated) > 1 || p.Metrics.Of(metric.SchedSwitches) >= 1000 {
		var peak string
		if p.Metrics.Has(metric.GoroutinePeak) {
			peak = p.value(metric.GoroutinePeak) + " at once"
		}
		say("Goroutines", join(", ", p.phrase("%s started", metric.GoroutineCreated), peak,
			p.counted("stack growth", metric.StackGrowths), p.counted("switch", metric.SchedSwitches)))
	}
	if pools := p.SitesOf(report.PoolSite); p.Metrics.Of(metric.PoolGets) >= 200 {
		s := pools[0]
		say("Pools", fmt.Sprintf("%s of Gets miss; most in %s: %s of %s", unit.Percent(p.Metrics.Of(metric.PoolMisses)/p.Metrics.Of(metric.PoolGets)),
			cmp.Or(p.short(s.Name), p.place(s.At, s.Yours)), siteValue(s, metric.PoolMisses, 1), siteValue(s, metric.PoolGets, 1)))
	}
	if p.Metrics.Of(metric.GCCycles) > 0 {
		say("GC", p.cycles())
	}
}

func (p *page) skipped(skipped []report.Skipped) {
	for _, sentence := range wording.Skipped(skipped) {
		p.prose("Not checked: ", sentence)
	}
}
