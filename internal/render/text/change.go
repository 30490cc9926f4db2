package text

import (
	"cmp"
	"fmt"
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/render/wording"
)

func (p *page) lineChanges(lines []report.LineChange) {
	if len(lines) == 0 {
		return
	}
	p.gap()
	p.line("Lines that changed")
	shown := top(p, lines, topRows)
	for _, l := range shown {
		p.source("  "+wording.ChangedLine(l)+"  ", *l.At())
		p.prose("      ", wording.LineChanges(l))
	}
	p.more(len(lines) - len(shown))
}

// source writes a line's text, or else its function, after a lead.
func (p *page) source(lead string, at report.Location) {
	if !p.fits(length(lead) + 30) {
		p.line("%s", lead)
		lead = "      "
	}
	p.line("%s%s", lead, cut(cmp.Or(at.Source, at.Function), max(p.width()-length(lead), 30)))
}

// comparisons writes how subjects differ from their bases: the benchmarks, if there are any.
func (p *page) comparisons(subjects []*report.Subject) {
	hasBenchmarks := slices.ContainsFunc(subjects, func(s *report.Subject) bool { return s.Kind == model.Benchmark && s.Change != nil })
	var caveats []string
	for _, s := range subjects {
		if s.Kind != model.Benchmark && hasBenchmarks && !p.all {
			continue
		}
		if p.gap(); s.Change == nil {
			p.line("%s is not in the base", s.Name)
			continue
		}
		(&subjectPage{page: p, Subject: s}).comparison()
		for _, caveat := range s.Caveats {
			if !slices.Contains(caveats, caveat) {
				caveats = append(caveats, caveat)
			}
		}
	}
	p.gap()
	for _, caveat := range caveats {
		p.prose("Note: ", caveat)
	}
	p.line("≈ sampled, ~ modelled; other figures are counted.")
}

// comparison writes how a subject differs from its base.
func (p *subjectPage) comparison() {
	title := p.Name
	if p.Change.Per != "" {
		title += ", per " + p.Change.Per
	}
	rows := [][]string{{title, "base", "now", "change"}}
	for _, row := range wording.ShownChanges(p.Change.Changes, p.all) {
		rows = append(rows, append([]string{"  " + row.Label}, wording.ChangeCells(p.Change.Changes[row.Name])...))
	}
	p.table("lrrr", rows)
	if ended := wording.Ended(p.Subject); ended != "" {
		p.line("  Now: %s", ended)
	}
	p.lineChanges(p.Change.Lines)
}

// budgets lists the broken budgets with their lines, and counts the rest.
func (p *page) budgets(checks []report.Check) {
	if len(checks) > 0 {
		p.gap()
	}
	broken := map[string]bool{}
	for _, c := range checks {
		if !c.Kept {
			broken[c.Budget] = true
			p.prose("", fmt.Sprintf("Budget broken: %s: %s", join(" in ", c.Budget, c.Subject), c.Summary))
			for _, l := range c.Lines {
				p.source("  "+l.At.Position()+"  ", l.At)
				p.prose("      ", l.Summary)
			}
		}
	}
	kept := map[string][]report.Check{}
	for _, c := range checks {
		kept[c.Budget] = append(kept[c.Budget], c)
	}
	for _, c := range checks {
		if n := len(kept[c.Budget]); n > 1 && !broken[c.Budget] {
			p.prose("", fmt.Sprintf("Budget kept: %s, in %d subjects", c.Budget, n))
		} else if n == 1 && c.Kept {
			p.prose("", fmt.Sprintf("Budget kept: %s: %s", c.Budget, c.Summary))
		}
		delete(kept, c.Budget)
	}
}
