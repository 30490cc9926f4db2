package layout

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// ofCounts arranges a proof by counts. Unless everything is asked for, it has only what changed, and fits a comment of 40 lines.
func ofCounts(p *report.Proof, d depth) *Document {
	const mostBenchmarks, mostBudgets, mostNotes = 10, 5, 2
	doc := &Document{Kind: p.Kind, Title: "Allocation", Facts: []string{"before: " + p.Before, "after: " + p.After}, Command: report.CommandLine(p.Command)}
	verdict := Verdict{Tone: toneOf(p.Verdict), Headline: string(p.Verdict), Joint: ": ", Text: Prose(p.Summary)}
	brokenChecks := where(p.Budgets, isBroken)
	if len(brokenChecks) > 0 && p.Verdict != report.Worse {
		verdict.Tone, verdict.Headline = Bad, "a budget is broken"
	}

	shown := where(p.Counts, func(c report.Counted) bool { return c.Verdict != report.NoDifference || d == everything })
	order := []report.ProofVerdict{report.Worse, report.Mixed, report.Better, report.NoDifference}
	slices.SortStableFunc(shown, func(a, b report.Counted) int { return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict) })
	benchmarks := tabulate(shown, len(few(d, shown, mostBenchmarks)), countedRow)
	checks := tabulate(brokenChecks, len(few(d, brokenChecks, mostBudgets)), func(c report.Check) row {
		var line string
		if len(c.Lines) > 0 {
			line = c.Lines[0].At.Position()
		}
		return row{
			words("broken budget", codeCell(c.Budget)), words("in", codeCell(c.Subject)).clipped(40),
			words("most at", codeCell(line)), words("measured", textCell(c.Summary)).wrapped(),
		}
	})
	var notes []string
	for _, note := range few(d, p.Caveats, mostNotes) {
		notes = append(notes, cmp.Or(when(d != everything, Cut(note, 400)), note))
	}
	doc.Blocks = slices.Concat([]Block{verdict}, benchmarks.whole().blocks(), checks.blocks(), footnotes(notes))
	doc.Legend = Prose(Join(" ", "Every allocation of each operation is counted, after a run to warm up. Nothing is timed.",
		when(len(p.Budgets) > 0 && len(brokenChecks) == 0, "The budgets are kept.")))
	return doc
}

func countedRow(c report.Counted) row {
	change := func(title string, name metric.Name) entry {
		change := c.Changes[name]
		before, after := exactPair(change)
		if change.Verdict == report.NoDifference {
			return numbers(title, numberCell(before, change.Before))
		}
		return numbers(title, Cell{Text: before + " → " + after, Order: &change.After, Tone: toneOf(change.Verdict)})
	}
	var line, source Cell
	if l := c.Cause(); l != nil {
		line, source = codeCell(l.At().Position()+when(l.After == nil, " (before)")), codeCell(Cut(l.At().Source, 80))
	}
	return row{
		words("benchmark", codeCell(c.Name)).clipped(50), change("objects/op", metric.AllocObjects), change("bytes/op", metric.AllocBytes),
		words("line", line), words("source", source).obvious().clipped(40),
	}
}

// exactPair prints both sides of a change in counts, with the digits that tell them apart.
func exactPair(c report.Change) (before, after string) {
	digits := func(v float64) string {
		if v < 100 && math.Abs(v-math.Round(v)) >= 0.05 {
			return fmt.Sprintf("%.1f", v)
		}
		if v < 1e6 {
			return unit.Count(math.Round(v))
		}
		return fmt.Sprintf("%.0f", v)
	}
	return digits(c.Before), digits(c.After)
}
