package layout

import (
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func ofTuning(t *report.Tuning) *Document {
	var blocks []Block
	switch r := t.Recommended; {
	case r == nil:
		blocks = []Block{Verdict{Tone: Bad, Headline: "It cannot fit", Text: Prose(t.Summary)}}
	case r.Same(t.Current):
		blocks = []Block{Verdict{Headline: "Keep " + r.Words(), Text: Prose(t.Summary)}}
	default:
		blocks = []Block{Verdict{Tone: Good, Headline: "Set " + r.Words(), Text: Prose(t.Summary)}}
		blocks = append(blocks, toPaste(*r)...)
	}
	blocks = append(blocks, tuningFigures(t))
	blocks = addSection(blocks, Section{
		ID: "trials", Title: "Trials", Intro: "Each was run in pairs with the current setting.",
		Blocks: trialTable(t.Trials).blocks(),
	})
	settings := t.Settings
	if !slices.ContainsFunc(settings, t.Current.Same) {
		settings = append([]report.Setting{t.Current}, settings...)
	}
	blocks = append(blocks, Section{
		ID: "settings", Title: "Settings", Blocks: append(settingTable(t, settings).blocks(), curve(t, settings)...),
	})
	blocks = slices.Concat(blocks, room(t), footnotes(t.Caveats))
	legend := "~ modelled, ≈ sampled; other figures are counted."
	if len(t.Trials) > 0 {
		isBounded := func(t report.Trial) bool { return hasInterval(t.Measured[metric.ProcessCPU]) }
		legend += " Measured CPU and RSS are medians of plain builds" +
			when(slices.ContainsFunc(t.Trials, isBounded), ", with intervals of 95% or more") + "."
	}
	return &Document{Kind: t.Kind, Title: t.Subject, Blocks: blocks, Legend: Prose(legend)}
}

func tuningFigures(t *report.Tuning) Figures {
	f := Figures{Name: t.Subject}
	setting, live := t.Current.Words(), figureCell(t.Current.Metrics, metric.GCLiveMax).Text
	f.Totals.add(
		Stat{Label: "Ran with", Value: setting, Phrase: "ran with " + setting}.with(when(t.Inferred, "(inferred)")),
		Stat{Label: "Live heap", Value: live, Phrase: live + " live"}.with("at most"),
		Stat{Label: "Budget", Value: when(t.Budget > 0, size(t.Budget))},
	)
	return f
}

// toPaste gives a setting for a shell and for a container's spec.
func toPaste(s report.Setting) []Block {
	spec := fmt.Sprintf("env:\n  - {name: GOGC, value: %q}\n", s.GOGC)
	if s.GOMEMLIMIT != "off" {
		spec += fmt.Sprintf("  - {name: GOMEMLIMIT, value: %q}\n", s.GOMEMLIMIT)
	}
	return []Block{Code{"sh", "export " + s.Words()}, Code{"yaml", spec}}
}

func settingTable(t *report.Tuning, settings []report.Setting) Table {
	return tabulate(settings, noLimit, func(s report.Setting) row {
		isRecommended := t.Recommended != nil && s.Same(*t.Recommended)
		roles := Join(", ", when(s.Same(t.Knee), "knee"), when(s.Same(t.Current), "now"),
			when(isRecommended, "recommended"))
		role := textCell(Join("; ", roles, s.Note))
		if isRecommended {
			role.Tone = Good
		}
		of := func(title string, name metric.Name) entry {
			return numbers(title, ranged(s, name)).only(t.Current.Metrics.Has(name))
		}
		return row{
			numbers("GOGC", textCell(s.GOGC)),
			{column: Column{Title: "GOMEMLIMIT", Numeric: true, Usual: "off"}, cell: textCell(s.GOMEMLIMIT)},
			of("cycles", metric.GCCycles), of("GC CPU", metric.GCCPU), of("all CPU", metric.ProcessCPU),
			of("peak heap", metric.GCHeapMax), of("peak RSS", metric.ProcessPeakRSS), words("role", role).obvious(),
		}
	}).whole()
}

// ranged gives a metric's range, if it has one whose ends print differently, and otherwise its value.
func ranged(s report.Setting, name metric.Name) Cell {
	r := s.Ranges[name]
	low, high := unit.Format(r.Low, name.Unit()), unit.Format(r.High, name.Unit())
	if low == high {
		return figureCell(s.Metrics, name)
	}
	if i := strings.IndexByte(high, ' '); i >= 0 { // a unit that both share is said once
		low = strings.TrimSuffix(low, high[i:])
	}
	return numberCell("~"+low+"-"+high, s.Metrics.Of(name))
}

// trialTable gives what was measured beside what was predicted.
func trialTable(trials []report.Trial) Table {
	unknown := textCell("-") // keeps a column whose title names the figure for the columns after it
	ratio := func(c report.Change) Cell {
		if c.Ratio == nil {
			return unknown
		}
		return numberCell(unit.Mark(c.Basis)+unit.Change(*c.Ratio), *c.Ratio)
	}
	return tabulate(trials, noLimit, func(t report.Trial) row {
		peak := unknown
		if rss, known := t.Predicted[metric.ProcessPeakRSS]; known {
			peak = valueCell(metric.Value{Value: rss.After, Unit: rss.Unit, Basis: rss.Basis})
		}
		cpu := t.Measured[metric.ProcessCPU]
		return row{
			words("Run against now", codeCell(t.Words())),
			numbers("CPU:\nmodel", ratio(t.Predicted[metric.ProcessCPU])), numbers("measured", ratio(cpu)),
			words("interval", textCell(interval(cpu))),
			numbers("p99\nlatency", ratio(t.Measured[metric.LoadP99])).only(t.Measured[metric.LoadP99].Ratio != nil),
			numbers("peak RSS:\nmodel", peak), numbers("measured", figureCell(t.Metrics, metric.ProcessPeakRSS)),
			// Cycles are a change, as a benchmark or a timed load does other work in a proof than in its recording.
			numbers("cycles:\nmodel", ratio(t.Predicted[metric.GCCycles])),
			numbers("measured", ratio(t.Measured[metric.GCCycles])),
			numbers("pairs", countCell(int64(t.Pairs))), words("note", textCell(t.Note)).obvious().clipped(40),
		}
	}).whole()
}

// room says how many more goroutines fit in the budget, if that is known.
func room(t *report.Tuning) []Block {
	c := t.Capacity
	if c == nil {
		return nil
	}
	text := fmt.Sprintf("%s more goroutines fit in %s, at the measured %s of stack and bookkeeping each, if they hold no heap.",
		valueCell(c.More).Text, size(t.Budget), unit.Bytes(c.Each.Value))
	if c.Scan != nil {
		text += fmt.Sprintf(" They would add ~%s of scanning", unit.Bytes(c.Scan.Value))
		if c.CPU != nil {
			text += fmt.Sprintf(" and ~%s of CPU", unit.Seconds(c.CPU.Value))
		}
		text += " to each GC cycle."
	}
	return remarks("Room", text)
}
