package layout

import (
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

func ofReport(r *report.Report, all bool) *Document {
	d := &Document{Kind: r.Kind, Command: report.CommandLine(r.Command), Legend: marks}
	switch len(r.Subjects) {
	case 0:
		d.Title, d.Blocks = "No subject", []Block{Verdict{Headline: "Nothing was measured", Text: "No test binary ran."}}
	case 1:
		s := subject{r.Subjects[0], r.Sources, "", all}
		d.Title, d.Facts = s.Name, s.facts()
		d.Blocks = slices.Concat(broken(r.Budgets), s.opening(), budgets(r.Budgets), s.body())
	default:
		d.Title, d.Blocks = unit.Counted(float64(len(r.Subjects)), "subject"), several(r, all)
	}
	return d
}

// several gives the subjects one table and one list of findings, and then a fold each.
func several(r *report.Report, all bool) []Block {
	var rows []subject
	var folds, changes []Block
	for i, s := range r.Subjects {
		view := subject{s, r.Sources, fmt.Sprintf("s%d-", i+1), all}
		if rows = append(rows, view); s.Change != nil {
			changes = append(changes, view.changeTable().titled(wording.Join(", per ", s.Name, s.Change.Per)))
		}
		if s.Pictures != nil {
			folds = append(folds, Section{
				ID: view.id + "subject", Title: s.Name, Intro: Prose(strings.Join(view.facts(), " · ")), Folded: true,
				Blocks: append(view.opening(), view.body()...),
			})
		}
	}
	// A process's own findings would repeat those of its benchmarks.
	judged := slices.DeleteFunc(slices.Clone(r.Subjects), func(s *report.Subject) bool { return s.Kind != model.Benchmark })
	perOperation := Prose("A benchmark's totals are for each operation, but for its GC cycles.")
	if len(judged) == 0 {
		judged, perOperation = r.Subjects, ""
	}
	var cards []Block
	for i, f := range report.CommonFindings(judged) {
		card := subject{Subject: f.Subjects[0], sources: r.Sources}.card(fmt.Sprint(i+1), f.Finding)
		if card.Cost += " in " + f.Subjects[0].Name; len(f.Subjects) > 1 {
			card.Cost += fmt.Sprintf(", and less in %d more", len(f.Subjects)-1)
		}
		cards = append(cards, card)
	}
	verdict := Verdict{Headline: toChange(len(cards))}
	if len(cards) == 0 {
		verdict = Verdict{Headline: "No finding", Text: Prose(report.Silence(judged))}
	} else {
		verdict.Text = firstStep(cards[0].(Card))
	}
	blocks := slices.Concat(broken(r.Budgets), []Block{verdict}, budgets(r.Budgets))
	blocks = addSection(blocks, Section{ID: "change", Title: "Change from the base", Blocks: changes})
	blocks = addSection(blocks, Section{ID: "subjects", Title: "Subjects", Intro: perOperation, Blocks: []Block{subjectTable(rows, all)}})
	blocks = addSection(blocks, Section{ID: "findings", Title: "Findings", Blocks: cards})
	details := Section{ID: "details", Title: "Each subject", Blocks: folds}
	if len(folds) < len(rows) {
		details.Intro = Prose(fmt.Sprintf("These are the %d dearest; `--all` gives every one.", len(folds)))
	}
	return addSection(blocks, details)
}

// addSection appends a section, unless it is empty.
func addSection(blocks []Block, s Section) []Block {
	if len(s.Blocks) == 0 {
		return blocks
	}
	return append(blocks, s)
}

func subjectTable(subjects []subject, all bool) Table {
	each := func(title string, name metric.Name) field[subject] {
		return metricField(title, name, func(s subject) metric.Set { return metric.Set{name: s.each(name, s.Metrics[name])} })
	}
	table := tabulate(subjects, all,
		words("Subject", func(s subject) Cell {
			c := Cell{Text: s.Name, Code: true}
			if s.Pictures != nil {
				c.Link = s.id + "subject"
			}
			return c
		}),
		each("CPU", metric.ProcessCPU),
		numbers("Runtime", func(s subject) Cell {
			if !s.Metrics.Has(metric.TollShare) {
				return Cell{}
			}
			return numberCell(wording.WithMargin(s.Metrics[metric.TollShare]), s.Metrics.Of(metric.TollShare))
		}),
		pictures("Share of its CPU", nil, func(s subject) Cell { return Cell{Bar: s.toll()} }),
		each("Allocated", metric.AllocBytes), each("Objects", metric.AllocObjects), each("GC cycles", metric.GCCycles),
		each("GC's share, busy", metric.GCShareBusy), each("Longest pause", metric.GCPauseMax),
	)
	table.Key = keyOf(table)
	return table
}

// keyOf lists the labels and colours of a table's bars.
func keyOf(t Table) (key []Segment) {
	for _, cell := range slices.Concat(t.Rows...) {
		for _, s := range cell.Bar {
			if entry := (Segment{Label: s.Label, Colour: s.Colour}); !slices.Contains(key, entry) {
				key = append(key, entry)
			}
		}
	}
	return key
}

// broken is the verdict of a broken budget, which goes before all else.
func broken(checks []report.Check) []Block {
	i := slices.IndexFunc(checks, func(c report.Check) bool { return !c.Kept })
	if i < 0 {
		return nil
	}
	c := checks[i]
	return []Block{Verdict{Bad, "A budget is broken", Prose(fmt.Sprintf("%s: %s", wording.Join(" in ", "`"+c.Budget+"`", c.Subject), c.Summary))}}
}

// budgets gives each broken budget a card, and the kept ones a table.
func budgets(checks []report.Check) []Block {
	section := Section{ID: "budgets", Title: "Budgets"}
	var kept []report.Check
	for _, c := range checks {
		if c.Kept {
			kept = append(kept, c)
			continue
		}
		card := Card{Tone: Bad, Badge: "broken", Title: wording.Join(" in ", c.Budget, c.Subject), Cost: c.Summary}
		if len(c.Lines) > 0 {
			card.Blocks = []Block{tabulate(c.Lines, true,
				words("Line", func(l report.Blame) Cell { return lineCell(l.At) }),
				words("Its part", func(l report.Blame) Cell { return Cell{Text: l.Summary} }))}
		}
		section.Blocks = append(section.Blocks, card)
	}
	if len(kept) > 0 {
		section.Blocks = append(section.Blocks, tabulate(kept, true,
			words("Budget", func(c report.Check) Cell { return Cell{Text: c.Budget, Code: true} }),
			words("Subject", func(c report.Check) Cell { return Cell{Text: c.Subject} }),
			words("Result", func(report.Check) Cell { return Cell{Text: "kept", Tone: Good} }),
			words("Measured", func(c report.Check) Cell { return Cell{Text: c.Summary} })))
	}
	return addSection(nil, section)
}
