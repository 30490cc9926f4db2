package layout

import (
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func ofProof(p *report.Proof, d depth) *Document {
	doc := &Document{
		Kind: p.Kind, Title: "Proof", Facts: []string{"before: " + p.Before, "after: " + p.After},
		Command: report.CommandLine(p.Command),
	}
	verdict := Verdict{Tone: toneOf(p.Verdict), Headline: string(p.Verdict), Joint: ": ", Text: Prose(p.Summary)}
	blocks := append(broken(p.Budgets), verdict)
	if p.Failure != "" {
		blocks = append(blocks, Code{Text: p.Failure})
	}
	if p.Pairs > 0 {
		blocks = addSection(blocks, Section{ID: "change", Title: "Change", Blocks: proofTable(p, d).blocks()})
		blocks = addSection(blocks, Section{ID: "holders", Title: "Holders", Blocks: changedHolders(p.Holders, d)})
		blocks = addSection(blocks, Section{ID: "lines", Title: "Lines", Blocks: changedLines(p.Lines, d)})
		doc.Legend = method(p)
	}
	blocks = addSection(blocks, Section{ID: "budgets", Title: "Budgets", Blocks: budgets(p.Budgets)})
	blocks = append(blocks, footnotes(p.Caveats)...)
	doc.Blocks = addSection(blocks, Section{
		ID: "pairs", Title: "Pairs", Blocks: pairs(p.Runs), Detail: true, Extra: true,
	})
	return doc
}

func toneOf(verdict report.ProofVerdict) Tone {
	switch verdict {
	case report.Better:
		return Good
	case report.Worse:
		return Bad
	}
	return ""
}

// proofTable gives the change in each metric, and then in each benchmark's time.
func proofTable(p *report.Proof, d depth) Table {
	rows := changeRows(p.Changes, p.Runs, d)
	benchmarks := top(d, p.Benchmarks, 12)
	for _, b := range benchmarks {
		rows = append(rows, changeRow{Change: b.Change, label: b.Name})
	}
	t := changeTable(rows, "before", "after")
	t.More = len(p.Benchmarks) - len(benchmarks)
	if p.Pairs > 1 {
		isBounded := slices.ContainsFunc(rows, func(r changeRow) bool { return hasInterval(r.Change) })
		label := "median" + when(isBounded, ", with its interval")
		t.Key = []Segment{{Label: label, Colour: "ink"}, {Label: "one pair", Colour: "dot"}}
	}
	return t
}

// method says how a proof was measured.
func method(p *report.Proof) Prose {
	pairs := unit.Counted(float64(p.Pairs), "shuffled pair") + " of plain builds"
	timed := "Times and memory are from " + pairs + "."
	if hasInterval(p.Changes[metric.ProcessCPU]) {
		timed = "For times and memory, before is the median of " + pairs +
			", and after is that times the pairs' median ratio, whose interval has 95% confidence or more."
	}
	gc := p.Changes[metric.GCCycles]
	probed := "The rest is from " + unit.Counted(float64(gc.Pairs), "probed pair") +
		when(hasInterval(gc), ", with the range of the ratios") + "; ≈ sampled, ~ modelled."
	return Prose(Join(" ",
		fmt.Sprintf("Before: %s. After: %s.", p.Before, p.After),
		when(p.SameOutput != nil && *p.SameOutput, "Their output is the same."),
		timed,
		when(len(p.Benchmarks) > 0, "Each run has the same iterations; time is that of the benchmarks' timers, and CPU includes their set-up."),
		when(gc.Probed, probed),
	))
}

// judgedMetrics are those that have a say in a proof's verdict.
func judgedMetrics() []compared {
	judged := []metric.Name{metric.ProcessCPU, metric.ProcessWall, metric.ProcessPeakRSS, metric.LoadP99}
	return where(comparedMetrics, func(m compared) bool { return slices.Contains(judged, m.name) })
}

// pairs shows each run, as a chart for each metric and as a table.
func pairs(runs []report.Pair) []Block {
	if len(runs) == 0 {
		return nil
	}
	metrics := where(judgedMetrics(), func(m compared) bool {
		_, known := runs[0].Before.Values[m.name]
		return known
	})
	plots := Plots{Key: []Segment{{Label: "before", Colour: "before"}, {Label: "after", Colour: "after"}}}
	for _, m := range metrics {
		plots.Plots = append(plots.Plots, pairPlot(Capital(m.label), m.name, runs))
	}
	var number int64
	return []Block{plots, tabulate(runs, noLimit, func(pair report.Pair) row {
		number++
		r := row{numbers("pair", countCell(number))}
		for _, m := range metrics {
			cell := func(run report.Run) Cell {
				return numberCell(unit.Precise(run.Values[m.name], m.name.Unit()), run.Values[m.name])
			}
			r = append(r, numbers(m.label+" before", cell(pair.Before)), numbers("after", cell(pair.After)).named())
		}
		return r
	})}
}

func pairPlot(title string, name metric.Name, runs []report.Pair) Plot {
	var values []float64
	for _, pair := range runs {
		values = append(values, pair.Before.Values[name], pair.After.Values[name])
	}
	y := linearAxis(values, name.Unit())
	p := Plot{Title: title, XTitle: "pair", Y: y.ticks}
	for i, pair := range runs {
		x := (float64(i) + 0.5) / float64(len(runs))
		before, after := pair.Before.Values[name], pair.After.Values[name]
		if i%(len(runs)/8+1) == 0 {
			p.X = append(p.X, Tick{At: x, Label: fmt.Sprint(i + 1)})
		}
		p.Strokes = append(p.Strokes, Stroke{x, y.at(before), x, y.at(after), "dot"})
		p.Points = append(p.Points,
			Point{X: x, Y: y.at(before), Colour: "before", Hint: "before: " + unit.Precise(before, name.Unit())},
			Point{X: x, Y: y.at(after), Colour: "after", Hint: "after: " + unit.Precise(after, name.Unit())})
	}
	return p
}
