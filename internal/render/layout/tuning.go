package layout

import (
	"cmp"
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

func ofTuning(t *report.Tuning) *Document {
	ran := "ran with " + t.Current.Words()
	if t.Inferred {
		ran += " (inferred)"
	}
	d := &Document{Kind: t.Kind, Title: t.Subject, Legend: marks, Facts: []string{ran}}
	if t.Budget > 0 {
		d.Facts = append(d.Facts, "budget "+unit.Bytes(float64(t.Budget)))
	}
	switch r := t.Recommended; {
	case r == nil:
		d.Blocks = []Block{Verdict{Bad, "It cannot fit", Prose(t.Summary)}}
	case r.Same(t.Current):
		d.Blocks = []Block{Verdict{"", "Keep " + r.Words(), Prose(t.Summary)}}
	default:
		d.Blocks = []Block{Verdict{Good, "Set " + r.Words(), Prose(t.Summary)}, Code{"sh", "export " + r.Words()}}
	}
	settings := wording.ShownSettings(t)
	if len(t.Trials) > 0 {
		d.Blocks = append(d.Blocks, Section{ID: "trials", Title: "Trials", Blocks: []Block{trialTable(t.Trials)},
			Intro: "Each was run in pairs with the current setting. CPU and memory are medians of plain builds, with intervals of 95% or more."})
	}
	d.Blocks = append(d.Blocks, Section{ID: "settings", Title: "Settings", Blocks: append(curve(t, settings), settingTable(t, settings))})
	caveats := t.Caveats
	if t.Capacity != nil {
		caveats = append([]string{wording.Room(t)}, caveats...)
	}
	if len(caveats) > 0 {
		d.Blocks = append(d.Blocks, notes(caveats))
	}
	return d
}

func settingTable(t *report.Tuning, settings []report.Setting) Table {
	ranged := func(title string, name metric.Name) field[report.Setting] {
		return numbers(title, func(s report.Setting) Cell { return numberCell(wording.Ranged(s, name), s.Metrics.Of(name)) })
	}
	return tabulate(settings, true,
		words("Setting", func(s report.Setting) Cell { return Cell{Text: s.Words(), Code: true} }),
		ranged("Cycles", metric.GCCycles), ranged("GC CPU", metric.GCCPU), ranged("All CPU", metric.ProcessCPU),
		ranged("Peak heap", metric.GCHeapMax), ranged("Peak RSS", metric.ProcessPeakRSS),
		words("Role", func(s report.Setting) Cell {
			c := Cell{Text: wording.Roles(t, s)}
			if t.Recommended != nil && s.Same(*t.Recommended) {
				c.Tone = Good
			}
			return c
		})).whole()
}

func trialTable(trials []report.Trial) Table {
	type trial = report.Trial
	change := func(title string, name metric.Name) field[trial] {
		return numbers(title, func(t trial) Cell {
			c := Cell{Text: wording.Ratio(t.Measured[name]), Order: t.Measured[name].Ratio}
			if predicted := wording.Ratio(t.Predicted[name]); predicted != "" {
				c.Note = "model " + predicted
			}
			return c
		})
	}
	peak := numbers("Peak RSS", func(t trial) Cell {
		c, predicted := valueCell(t.Metrics[metric.ProcessPeakRSS]), t.Predicted[metric.ProcessPeakRSS]
		c.Note = "model " + unit.Figure(predicted.After, predicted.Unit, predicted.Basis)
		return c
	})
	return tabulate(trials, true,
		words("Setting", func(t trial) Cell { return Cell{Text: t.Words(), Note: t.Note, Code: true} }),
		change("CPU", metric.ProcessCPU),
		numbers("Interval", func(t trial) Cell { return Cell{Text: wording.Interval(t.Measured[metric.ProcessCPU])} }),
		peak, change("Cycles", metric.GCCycles),
		numbers("Pairs", func(t trial) Cell { return countCell(int64(t.Pairs)) })).whole()
}

// curve draws the GC's cost against memory, with a line through the settings that have no limit.
func curve(t *report.Tuning, settings []report.Setting) []Block {
	cost, title := metric.GCCPU, "GC CPU"
	if !t.Current.Metrics.Has(cost) {
		cost, title = metric.GCCycles, "GC cycles"
	}
	settings = slices.DeleteFunc(slices.Clone(settings), func(s report.Setting) bool { return !s.Metrics.Has(cost) || !s.Metrics.Has(metric.ProcessPeakRSS) })
	if len(settings) < 2 {
		return nil
	}
	slices.SortStableFunc(settings, func(a, b report.Setting) int {
		return cmp.Compare(a.Metrics.Of(metric.ProcessPeakRSS), b.Metrics.Of(metric.ProcessPeakRSS))
	})
	var sizes, costs []float64
	for _, s := range settings {
		sizes, costs = append(sizes, s.Metrics.Of(metric.ProcessPeakRSS)), append(costs, s.Metrics.Of(cost))
	}
	x, y := wideAxis(sizes, metric.Bytes), linearAxis(costs, cost.Unit())
	p := Plot{Title: title + " against memory, as modelled", XTitle: "peak RSS", X: x.ticks, Y: y.ticks}
	key := []Segment{{Label: "now", Colour: "before"}, {Label: "recommended", Colour: "good"}, {Label: "another setting", Colour: "after"}}
	if at := x.at(float64(t.Budget)); t.Budget > 0 && at <= 1 {
		p.Strokes, key = []Stroke{{at, 0, at, 1, "budget"}}, append(key, Segment{Label: "the budget", Colour: "budget"})
	}
	var last *Point
	for i, s := range settings {
		point := Point{X: x.at(sizes[i]), Y: y.at(costs[i]), Colour: "after",
			Hint: fmt.Sprintf("%s: %s, %s", s.Words(), wording.Figure(s.Metrics, cost), wording.Figure(s.Metrics, metric.ProcessPeakRSS))}
		switch {
		case t.Recommended != nil && s.Same(*t.Recommended):
			point.Colour, point.Label = "good", "GOGC="+s.GOGC
		case s.Same(t.Current):
			point.Colour, point.Label = "before", "GOGC="+s.GOGC
		}
		if p.Points = append(p.Points, point); s.GOMEMLIMIT != "off" {
			continue
		}
		if last != nil {
			p.Strokes = append(p.Strokes, Stroke{last.X, last.Y, point.X, point.Y, "after"})
		}
		last = &point
	}
	return []Block{Plots{[]Plot{p}, key}}
}
