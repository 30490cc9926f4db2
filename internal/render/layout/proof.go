package layout

import (
	"cmp"
	"fmt"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

func ofProof(p *report.Proof, all bool) *Document {
	d := &Document{
		Kind: p.Kind, Title: "Proof", Command: report.CommandLine(p.Command), Legend: marks,
		Facts:  []string{"before: " + p.Before, "after: " + p.After},
		Blocks: append(broken(p.Budgets), Verdict{toneOf(p.Verdict), wording.Capital(strings.ReplaceAll(p.Verdict, "-", " ")), Prose(wording.Capital(p.Summary))}),
	}
	if p.Failure != "" {
		d.Blocks = append(d.Blocks, Code{Text: p.Failure})
	}
	if p.Pairs > 0 {
		d.Blocks = append(d.Blocks, Section{ID: "change", Title: "Change", Blocks: []Block{proofTable(p, all)}})
		d.Legend = Prose(wording.Method(p))
	}
	d.Blocks = append(d.Blocks, budgets(p.Budgets)...)
	if len(p.Caveats) > 0 {
		d.Blocks = append(d.Blocks, notes(p.Caveats))
	}
	d.Blocks = addSection(d.Blocks, Section{ID: "pairs", Title: "Pairs", Detail: true, Blocks: pairs(p.Runs)})
	d.Blocks = addSection(d.Blocks, Section{ID: "lines", Title: "Lines", Blocks: changedLines(p.Lines, all)})
	return d
}

func toneOf(verdict string) Tone { return map[string]Tone{"better": Good, "worse": Bad}[verdict] }

// A changeRow is what became of one figure, with its ratio in each pair of runs.
type changeRow struct {
	report.Change
	label  string
	ratios []float64
}

func changeRows(changes report.Changes, runs []report.Pair, all bool) (rows []changeRow) {
	for _, shown := range wording.ShownChanges(changes, all) {
		row := changeRow{Change: changes[shown.Name], label: shown.Label}
		for _, pair := range runs {
			if before := pair.Before.Values[shown.Name]; before > 0 && !row.Probed {
				row.ratios = append(row.ratios, pair.After.Values[shown.Name]/before)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func proofTable(p *report.Proof, all bool) Table {
	rows := changeRows(p.Changes, p.Runs, all)
	for _, b := range p.Benchmarks {
		rows = append(rows, changeRow{Change: b.Change, label: b.Name})
	}
	t := changeTable(rows, "Before", "After")
	t.Key = []Segment{{Label: "median, with its interval", Colour: "ink"}, {Label: "one pair", Colour: "dot"}}
	return t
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
	return tabulate(rows, true,
		words("Metric", func(r changeRow) Cell { return Cell{Text: r.label} }),
		numbers(before, func(r changeRow) Cell { return numberCell(wording.ChangeCells(r.Change)[0], r.Before) }),
		numbers(after, func(r changeRow) Cell { return numberCell(wording.ChangeCells(r.Change)[1], r.After) }),
		numbers("Change", func(r changeRow) Cell {
			return Cell{Text: wording.ChangeCells(r.Change)[2], Order: r.Ratio, Tone: toneOf(r.Verdict)}
		}),
		numbers("Interval", func(r changeRow) Cell { return Cell{Text: wording.Interval(r.Change), Order: r.Low} }),
		pictures("", scale.ticks, func(r changeRow) Cell {
			if r.Ratio == nil {
				return Cell{}
			}
			return Cell{Marks: []Mark{scale.mark(cmp.Or(string(toneOf(r.Verdict)), "ink"), *r.Ratio, r.Low, r.High, r.ratios)}}
		}),
	).whole()
}

func changedLines(lines []report.LineChange, all bool) []Block {
	if len(lines) == 0 {
		return nil
	}
	return []Block{tabulate(lines, all,
		words("Line that changed", func(l report.LineChange) Cell {
			c := lineCell(*l.At())
			c.Text = wording.ChangedLine(l)
			return c
		}),
		words("Its costs", func(l report.LineChange) Cell { return Cell{Text: wording.LineChanges(l)} }))}
}

// pairs shows each run, as a chart for each metric and as a table.
func pairs(runs []report.Pair) []Block {
	if len(runs) == 0 {
		return nil
	}
	plots := Plots{Key: []Segment{{Label: "before", Colour: "before"}, {Label: "after", Colour: "after"}}}
	indexes := make([]int, len(runs))
	for i := range indexes {
		indexes[i] = i
	}
	fields := []field[int]{numbers("Pair", func(i int) Cell { return countCell(int64(i + 1)) })}
	for _, m := range []struct {
		title string
		name  metric.Name
	}{{"CPU", metric.ProcessCPU}, {"Time", metric.ProcessWall}, {"Peak memory", metric.ProcessPeakRSS}, {"p99 latency", metric.LoadP99}} {
		if _, known := runs[0].Before.Values[m.name]; !known {
			continue
		}
		cell := func(r report.Run) Cell {
			return numberCell(unit.Precise(r.Values[m.name], m.name.Unit()), r.Values[m.name])
		}
		fields = append(fields, numbers(m.title+" before", func(i int) Cell { return cell(runs[i].Before) }), numbers("after", func(i int) Cell { return cell(runs[i].After) }))
		plots.Plots = append(plots.Plots, pairPlot(m.title, m.name, runs))
	}
	return []Block{plots, tabulate(indexes, true, fields...)}
}

func pairPlot(title string, name metric.Name, runs []report.Pair) Plot {
	var values []float64
	for _, pair := range runs {
		values = append(values, pair.Before.Values[name], pair.After.Values[name])
	}
	y := linearAxis(values, name.Unit())
	p := Plot{Title: title, XTitle: "pair", Y: y.ticks}
	for i := range runs {
		x, before, after := (float64(i)+0.5)/float64(len(runs)), values[2*i], values[2*i+1]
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
