package layout

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// An experiment is the results of one, with one for each toolchain.
type experiment = []*report.LabResult

func ofLab(lab *report.Lab, d depth) *Document {
	doc := &Document{
		Kind: lab.Kind, Title: "The runtime's unit costs",
		Legend: "Each figure is the median of its repeats, each in a fresh process, ± at 95% confidence. " +
			"≈ timed, ~ modelled; other figures are counted. A time from another machine holds within a factor of 2.",
	}
	experiments := groupBy(lab.Results, func(r *report.LabResult) string { return r.Experiment })
	switch {
	case len(experiments) == 0:
		return doc
	case len(experiments) == 1:
		d = everything
	case d == brief:
		doc.Legend += " Every row: name one experiment, or add --all."
	}
	m := lab.Machine
	setup := fmt.Sprintf("%s on %s; %s", list(experiments[0], func(r *report.LabResult) string { return r.Toolchain }),
		Join(", ", m.OS, m.CPU, unit.Counted(float64(m.Cores), "core"), fmt.Sprint("GOMAXPROCS=", m.GOMAXPROCS)),
		unit.Counted(float64(lab.Repeats), "repeat"))
	doc.Blocks = []Block{
		labVerdict(experiments), Group{Blocks: append([]Block{Prose(setup)}, remarks("Note", lab.Caveats...)...)},
	}
	if len(experiments) > 1 {
		doc.Blocks = append(doc.Blocks, labOverview(experiments))
	}
	for _, e := range experiments {
		name := e[0].Experiment
		doc.Blocks = append(doc.Blocks, Section{
			ID: name, Title: name, Blocks: []Block{experimentGroup(e, d)}, Detail: len(experiments) > 1,
		})
	}
	return doc
}

// labVerdict counts the claims that hold on the first toolchain.
func labVerdict(experiments []experiment) Verdict {
	var claims []report.Claim
	for _, e := range experiments {
		claims = append(claims, e[0].Claims...)
	}
	v := Verdict{Headline: "No published claim could be tested"}
	if count := held(claims); count != "" {
		v.Headline = count + " published claims hold on " + experiments[0][0].Toolchain
	}
	if len(experiments) == 1 { // several have a table of advice
		v.Pointer = Prose(firstAdvice(experiments[0]))
	}
	return v
}

// held says how many of the claims that could be tested hold, or is "" if none could.
func held(claims []report.Claim) string {
	tested := where(claims, func(c report.Claim) bool { return c.Verdict != report.Untested })
	holding := where(claims, func(c report.Claim) bool { return c.Verdict == report.Holds })
	return when(len(tested) > 0, fmt.Sprintf("%d of %d", len(holding), len(tested)))
}

func firstAdvice(e experiment) string { return strings.Join(top(brief, e[0].Advice, 1), "") }

// labOverview gives each experiment a row, with what to do about it.
func labOverview(experiments []experiment) Table {
	isAlone := len(experiments[0]) == 1 // there is one toolchain
	return tabulate(experiments, noLimit, func(e experiment) row {
		r := row{words("experiment", Cell{Text: e[0].Experiment, Code: true, Link: e[0].Experiment})}
		for _, result := range e {
			cell := textCell(cmp.Or(held(result.Claims), "-"))
			if len(result.Failed) > 0 {
				cell = Cell{Text: "failed", Tone: Bad}
			}
			r = append(r, entry{
				column: Column{Title: result.Toolchain, Named: true, Obvious: isAlone, Numeric: !isAlone}, cell: cell,
			})
		}
		advice := words("what to do", textCell(firstAdvice(e))).obvious().wrapped()
		advice.column.Extra = !isAlone
		return append(r, advice)
	}).titled("Published claims that hold" + when(isAlone, ", and what to do")).whole()
}

// experimentGroup gives an experiment's figures, and then its claims and advice.
func experimentGroup(e experiment, d depth) Group {
	blocks := labFigures(e, d).blocks()
	for _, r := range e {
		probed := ", in one run of " + r.Toolchain + " with probes"
		if len(r.Gets) > 0 && d != brief {
			blocks = append(blocks, Group{
				Blocks: []Block{Prose("Where each Get was served from" + probed), poolGets(r.Gets)},
			})
		}
		if len(r.Moves) > 0 && d != brief {
			blocks = append(blocks, Group{Blocks: []Block{Prose("Each move" + probed), stackSteps(r.Moves, d)}})
		}
	}
	topics := Topics{List: claims(e, d), LabelWidth: len("Does not hold")}
	for _, r := range e {
		toolchain := when(len(e) > 1, r.Toolchain+": ")
		topics.List = append(topics.List, omissions(Topic{Label: "Skipped", Text: toolchain}, r.Skipped)...)
		topics.List = append(topics.List, omissions(Topic{Label: "FAILED", Tone: Bad, Text: toolchain}, r.Failed)...)
		if len(r.Advice) > 0 && (r == e[0] || d != brief) {
			topics.add("What to do", toolchain+strings.Join(r.Advice, " "))
		}
	}
	published := Prose("Published for " + cmp.Or(e[0].PublishedFor, "a Go version that is not on record") + ":")
	blocks = append(blocks, Group{Blocks: append([]Block{published}, topics.blocks()...)})
	return Group{Lead: Topics{List: []Topic{{Label: e[0].Experiment + ":", Text: e[0].Measures}}}, Blocks: blocks}
}

// labFigures lists an experiment's figures, with a column for each toolchain, and charts those of one unit.
func labFigures(e experiment, d depth) Table {
	figures := where(e[0].Rows, func(f report.LabRow) bool {
		isKnown := func(result *report.LabResult) bool { return result.Metrics[f.Metric].Basis != "" }
		return slices.ContainsFunc(e, isKnown) && (d != brief || !f.Detail)
	})
	colours := []string{"marking", "allocation", "stack", "scheduler", "collection", "pause"}
	var key []Segment
	for i, result := range e {
		key = append(key, Segment{Label: "median on " + result.Toolchain, Colour: colours[i%len(colours)]})
	}
	charted, scale := labAxis(e)
	t := tabulate(figures, noLimit, func(figure report.LabRow) row {
		r := row{words("figure", textCell(figure.Meaning)).obvious()}
		var chart Cell
		for i, result := range e {
			f := result.Metrics[figure.Metric]
			r = append(r, numbers(result.Toolchain, labFigure(f.Value)).named(),
				words("spread", textCell(spread(f))).obvious())
			if f.Unit == charted {
				chart.Marks = append(chart.Marks, scale.mark(key[i].Colour, f.Value.Value, f.Low, f.High, f.Samples))
			}
		}
		return append(r, numbers("published", textCell(figure.Published)), picture("", scale.ticks, chart))
	}).whole()
	t.Key = append(key, Segment{Label: "one process", Colour: "dot"})
	return t
}

// labAxis returns the unit to chart, with its axis: times if the experiment compares any, or else the commonest unit.
func labAxis(e experiment) (metric.Unit, *axis) {
	values, figures := map[metric.Unit][]float64{}, map[metric.Unit]int{}
	for _, r := range e {
		for _, f := range r.Metrics {
			values[f.Unit] = append(append(values[f.Unit], f.Value.Value), f.Samples...)
			figures[f.Unit]++
		}
	}
	charted := metric.Seconds
	if figures[charted] <= len(e) {
		others := []metric.Unit{metric.Bytes, metric.Ratio, metric.PerSecond, metric.Count}
		charted = slices.MaxFunc(others, func(a, b metric.Unit) int { return figures[a] - figures[b] })
	}
	return charted, wideAxis(values[charted], charted)
}

// labFigure prints a measured figure closely.
func labFigure(v metric.Value) Cell {
	switch {
	case v.Basis == "":
		return textCell("-")
	case v.Unit == metric.Count:
		return valueCell(v)
	}
	return numberCell(unit.Mark(v.Basis)+unit.Precise(v.Value, v.Unit), v.Value)
}

// spread prints a figure's margin, or the ends of an interval so wide that it may be lopsided.
func spread(f report.Figure) string {
	magnitude := math.Abs(f.Value.Value)
	switch {
	case f.Margin == 0:
		return ""
	case f.Margin > magnitude/2:
		return "(" + unit.Precise(*f.Low, f.Unit) + " to " + unit.Precise(*f.High, f.Unit) + ")"
	case f.Unit == metric.Ratio:
		return "±" + strings.TrimSuffix(unit.Percent(f.Margin), "%")
	case f.Unit == metric.Count || f.Margin < magnitude/1000:
		return "±" + unit.Format(f.Margin, f.Unit)
	}
	return "±" + unit.Percent(f.Margin/magnitude)
}

func poolGets(all []report.PoolGets) Table {
	return tabulate(all, noLimit, func(g report.PoolGets) row {
		r := row{words("variant", textCell(g.Variant)).obvious(), picture("served from", nil, servedFrom(g.Values))}
		for _, source := range poolSources {
			r = append(r, numbers(source.meaning, countCell(int64(g.Values[source.name]))))
		}
		return r
	}).whole().keyed()
}

// claims gives each published claim, with each toolchain's verdict on it.
func claims(e experiment, d depth) (topics []Topic) {
	for i, c := range e[0].Claims {
		toHold := " To hold: " + c.HoldsIf + "."
		if len(e) == 1 {
			verdict := claimVerdict(c)
			text := c.Claim + "." + phrase(" Here: %s.", c.Measured) + when(d != brief && c.HoldsIf != c.Measured, toHold)
			topics = append(topics, Topic{Label: Capital(verdict.Text), Tone: verdict.Tone, Text: text})
			continue
		}
		verdicts := tabulate(e, noLimit, func(r *report.LabResult) row {
			return row{
				words("toolchain", textCell(r.Toolchain)).obvious(),
				words("verdict", claimVerdict(r.Claims[i])).obvious(),
				words("measured", textCell(r.Claims[i].Measured)).obvious(),
			}
		})
		topics = append(topics, Topic{Label: "Claim", Text: c.Claim + "." + toHold, Blocks: verdicts.whole().blocks()})
	}
	return topics
}

func claimVerdict(c report.Claim) Cell {
	cell := textCell(strings.ReplaceAll(string(c.Verdict), "-", " "))
	switch c.Verdict {
	case report.Holds:
		cell.Tone = Good
	case report.DoesNotHold:
		cell.Tone = Bad
	}
	return cell
}

// omissions gives each reason a topic that starts as start does, with the variants that share the reason.
func omissions(start Topic, all []report.Omission) (topics []Topic) {
	for _, group := range groupBy(all, func(o report.Omission) string { return o.Reason }) {
		var variants []string
		for _, o := range group {
			if !slices.Contains(variants, o.Variant) {
				variants = append(variants, o.Variant)
			}
		}
		topic := start
		topic.Text += strings.Join(variants, "; ") + " (" + group[0].Reason + ")"
		topics = append(topics, topic)
	}
	return topics
}
