package layout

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

func ofLab(lab *report.Lab) *Document {
	m, experiments := lab.Machine, wording.ByExperiment(lab.Results)
	d := &Document{
		Kind: lab.Kind, Title: "The runtime's unit costs",
		Facts:  []string{wording.Join(", ", m.OS, m.CPU, unit.Counted(float64(m.Cores), "core")), fmt.Sprint("GOMAXPROCS=", m.GOMAXPROCS), unit.Counted(float64(lab.Repeats), "repeat")},
		Legend: wording.LabLegend,
	}
	if len(experiments) == 0 {
		return d
	}
	type results = []*report.LabResult
	fields := []field[results]{words("Experiment", func(r results) Cell { return Cell{Text: r[0].Experiment, Code: true, Link: r[0].Experiment} })}
	var together report.LabResult
	for i, r := range experiments[0] {
		fields = append(fields, numbers("Hold on "+r.Toolchain, func(r results) Cell { return Cell{Text: wording.Held(r[i])} }))
	}
	var sections []Block
	for _, r := range experiments {
		together.Claims = append(together.Claims, r[0].Claims...)
		sections = append(sections, Section{ID: r[0].Experiment, Title: r[0].Experiment, Intro: Prose(wording.Capital(r[0].Measures) + "."),
			Detail: len(experiments) > 1, Blocks: experiment(r)})
	}
	headline := fmt.Sprintf("%s published claims hold on %s", wording.Held(&together), experiments[0][0].Toolchain)
	if wording.Held(&together) == "-" {
		headline = "No published claim could be tested"
	}
	d.Blocks = []Block{Verdict{Headline: headline}, tabulate(experiments, true, append(fields,
		words("What to do", func(r results) Cell { return Cell{Text: strings.Join(r[0].Advice[:min(len(r[0].Advice), 1)], "")} }))...).whole()}
	if len(lab.Caveats) > 0 {
		d.Blocks = append(d.Blocks, notes(lab.Caveats))
	}
	d.Blocks = append(d.Blocks, sections...)
	return d
}

// experiment shows one experiment's results, one for each toolchain.
func experiment(results []*report.LabResult) (blocks []Block) {
	first := results[0]
	if len(first.Advice) > 0 {
		blocks = append(blocks, Prose(strings.Join(first.Advice, " ")))
	}
	if figures := labFigures(results); len(figures.Rows) > 0 {
		blocks = append(blocks, figures)
	}
	blocks = append(blocks, claims(results))
	for _, r := range results {
		if len(r.Gets) > 0 {
			blocks = append(blocks, poolGets(r.Gets).titled("Where each Get was served from, in one run of "+r.Toolchain+" with probes"))
		}
		if len(r.Moves) > 0 {
			blocks = append(blocks, stackSteps(r.Moves).titled("Each move, in one run of "+r.Toolchain+" with probes"))
		}
		for _, o := range r.Skipped {
			blocks = append(blocks, Absent{Prose(fmt.Sprintf("Skipped on %s: %s (%s)", r.Toolchain, o.Variant, o.Reason))})
		}
		for _, o := range r.Failed {
			blocks = append(blocks, Notes{Prose(fmt.Sprintf("Failed on %s: %s (%s)", r.Toolchain, o.Variant, o.Reason))})
		}
	}
	return blocks
}

// labFigures lists an experiment's figures, and charts those of one unit: times, if it compares any.
func labFigures(results []*report.LabResult) Table {
	colours := []string{"marking", "allocation", "stack", "scheduler", "collection", "pause"}
	rows := slices.DeleteFunc(slices.Clone(results[0].Rows), func(row report.LabRow) bool {
		return !slices.ContainsFunc(results, func(r *report.LabResult) bool { return r.Metrics[row.Metric].Basis != "" })
	})
	values, figures := map[metric.Unit][]float64{}, map[metric.Unit]int{}
	for _, r := range results {
		for _, f := range r.Metrics {
			values[f.Unit] = append(append(values[f.Unit], f.Value.Value), f.Samples...)
			figures[f.Unit]++
		}
	}
	charted := metric.Seconds
	if figures[charted] <= len(results) {
		charted = slices.MaxFunc([]metric.Unit{metric.Bytes, metric.Ratio, metric.PerSecond, metric.Count}, func(a, b metric.Unit) int { return figures[a] - figures[b] })
	}
	scale := wideAxis(values[charted], charted)
	fields := []field[report.LabRow]{words("Figure", func(row report.LabRow) Cell { return Cell{Text: row.Meaning} })}
	var key []Segment
	for i, r := range results {
		key = append(key, Segment{Label: "median on " + r.Toolchain, Colour: colours[i%len(colours)]})
		fields = append(fields, numbers(r.Toolchain, func(row report.LabRow) Cell {
			f, ok := r.Metrics[row.Metric]
			if !ok {
				return Cell{}
			}
			return numberCell(wording.Join(" ", wording.LabFigure(f.Value), wording.Spread(f)), f.Value.Value)
		}))
	}
	t := tabulate(rows, true, append(fields,
		numbers("Published", func(row report.LabRow) Cell { return Cell{Text: row.Published} }),
		pictures("", scale.ticks, func(row report.LabRow) (c Cell) {
			for i, r := range results {
				if f := r.Metrics[row.Metric]; f.Unit == charted {
					c.Marks = append(c.Marks, scale.mark(key[i].Colour, f.Value.Value, f.Low, f.High, f.Samples))
				}
			}
			return c
		}))...).whole()
	t.Key = append(key, Segment{Label: "one process", Colour: "dot"})
	return t
}

func claims(results []*report.LabResult) Table {
	first := results[0]
	fields := []field[report.Claim]{words("Published for "+cmp.Or(first.PublishedFor, "a Go version that is not on record"),
		func(c report.Claim) Cell { return Cell{Text: c.Claim, Note: "To hold: " + c.HoldsIf} })}
	for _, r := range results {
		fields = append(fields, words("On "+r.Toolchain, func(c report.Claim) Cell {
			c = r.Claims[slices.Index(first.Claims, c)]
			return Cell{Text: wording.VerdictWords(c.Verdict), Note: c.Measured, Tone: map[report.Verdict]Tone{report.Holds: Good, report.DoesNotHold: Bad}[c.Verdict]}
		}))
	}
	return tabulate(first.Claims, true, fields...).whole()
}

func poolGets(all []report.PoolGets) Table {
	fields := []field[report.PoolGets]{
		words("Variant", func(g report.PoolGets) Cell { return Cell{Text: g.Variant} }),
		pictures("Served from", nil, func(g report.PoolGets) Cell { return servedFrom(g.Values) }),
	}
	for _, source := range poolSources {
		fields = append(fields, numbers(wording.Capital(source.label), func(g report.PoolGets) Cell { return countCell(int64(g.Values[source.name])) }))
	}
	t := tabulate(all, true, fields...).whole()
	t.Key = keyOf(t)
	return t
}
