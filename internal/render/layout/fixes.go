package layout

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func ofFixes(f *report.Fixes, d depth) *Document {
	var kept, dropped []Block
	for _, fix := range f.Fixes {
		if fix.Kept {
			kept = append(kept, fixCard(fix))
		} else {
			dropped = append(dropped, fixCard(fix))
		}
	}
	blocks := append([]Block{outcome(f, len(kept))}, evidenceOf(f).blocks()...)
	blocks = addSection(blocks, Section{ID: "kept", Title: "Kept", Blocks: kept})
	if f.Together != nil && f.Together.Pairs > 0 {
		blocks = addSection(blocks, Section{
			ID: "change", Title: "Change", Intro: "With the kept edits together. " + method(f.Together),
			Blocks: proofTable(f.Together, d).blocks(), Extra: true,
		})
	}
	blocks = addSection(blocks, Section{ID: "dropped", Title: "Dropped", Blocks: dropped, Detail: len(kept) > 0})
	blocks = addSection(blocks, Section{ID: "advice", Title: "By hand", Intro: plainMarks, Blocks: advice(f.Advice, d)})
	blocks = addSection(blocks, Section{
		ID: "refused", Title: "Refused", Intro: "Other lines that allocate, where gotoll would not write an edit.",
		Blocks: refused(f.Refused, d).blocks(), Detail: true, Folded: true, Extra: true,
	})
	blocks = append(blocks, footnotes(f.Caveats)...)
	if f.Diff != "" {
		// git apply skips the text before a diff, so with the diff last the whole can be piped to it.
		blocks = append(blocks, Section{
			ID: "diff", Title: "The whole diff", Intro: Prose("For `git apply`, in the folder `" + f.DiffDir + "`."),
			Blocks: []Block{Code{"diff", f.Diff}}, Folded: true, Last: true,
		})
	}
	return &Document{Kind: f.Kind, Title: "Fixes", Command: report.CommandLine(f.Command), Blocks: blocks}
}

// outcome sums up what came of the edits, and what to do next.
func outcome(f *report.Fixes, kept int) Verdict {
	edits := unit.Counted(float64(len(f.Fixes)), "edit")
	v := Verdict{Joint: ". "}
	switch {
	case len(f.Fixes)+len(f.Advice) == 0:
		v.Headline = "There is no finding, and no edit fits a line that allocates"
	case len(f.Fixes) == 0:
		v.Headline = "No expensive line has an edit that gotoll can make safely"
	case kept == 0:
		v.Headline = "Kept none of " + edits
	default:
		next := "Add --write to make the change, or pipe the diff to git apply" + when(f.DiffDir != ".", " in "+f.DiffDir)
		if f.Written {
			next = "The files have been changed"
		}
		v.Tone, v.Headline = Good, fmt.Sprintf("Kept %d of %s", kept, edits)
		v.Text = Prose(next + ".")
	}
	return v
}

// evidenceOf keeps what is proved of the kept edits together apart from what is only counted.
func evidenceOf(f *report.Fixes) Topics {
	var t Topics
	switch p := f.Together; {
	case p == nil:
	case p.Verdict == report.Better:
		t.List = append(t.List, Topic{Label: "Proved", Tone: Good, Text: "better: " + effect(p)})
	default:
		t.add("Not proved", "no gain or loss in time or memory is sure: "+effect(p))
	}
	if len(f.Counts) > 0 {
		t.add("Counted", countChanges(f.Counts, f.Per))
		tests := "the tests of " + unit.Counted(float64(len(f.Tested)), "package")
		same := f.Together.SameOutput != nil
		t.add("Checked", when(len(f.Tested) > 0, tests), when(len(f.Tested) == 0, "no test was run"),
			when(same, "the output is the same"))
	}
	if len(f.WithMemory) > 0 {
		t.add("Next", "more room for the heap would spare GC cycles. To try heap-floor, which spends memory: "+
			report.CommandLine(f.WithMemory))
	}
	return t
}

// countChanges gives the change in allocation, and in the other counts where it is large.
func countChanges(counts report.Changes, per string) string {
	shown := where(comparedMetrics, func(m compared) bool {
		c, known := counts[m.name]
		isAllocation := m.name == metric.AllocBytes || m.name == metric.AllocObjects
		const least = 20 // events in a whole run, below which chance moves them far
		return known && (isAllocation || per == "" && c.Before >= least && math.Abs(c.After-c.Before) > c.Before/5)
	})
	return list(shown, func(m compared) string {
		c := counts[m.name]
		old, now := unit.Pair(c.Before, c.After, c.Unit, c.Basis)
		return fmt.Sprintf("%s %s (%s to %s)", m.label, changeSize(c), old, now)
	}) + phrase(" for each %s", per)
}

func refused(all []report.Refused, d depth) Table {
	return tabulate(all, d.rows(topRows), func(r report.Refused) row {
		return row{words("line", lineCell(r.At)), words("reason", textCell(r.Reason)).wrapped()}
	})
}

// effect gives the changes that a proof settled, with their intervals, or else the change in CPU.
func effect(p *report.Proof) string {
	measured := where(judgedMetrics(), func(m compared) bool { return p.Changes[m.name].Ratio != nil })
	shown := where(measured, func(m compared) bool { return toneOf(p.Changes[m.name].Verdict) != "" })
	if len(shown) == 0 {
		shown = where(measured, func(m compared) bool { return m.name == metric.ProcessCPU })
	}
	if len(shown) == 0 {
		return "CPU not measured"
	}
	return list(shown, func(m compared) string {
		c := p.Changes[m.name]
		pairs := when(m == shown[len(shown)-1], unit.Counted(float64(p.Pairs), "pair"))
		return m.label + " " + changeSize(c) + phrase(" (%s)", Join(", ", interval(c), pairs))
	})
}

func fixCard(f *report.Fix) Card {
	c := Card{Badge: "dropped", Title: cmp.Or(string(f.Edit), string(f.Rule)) + " at " + f.At.Position(), Cost: f.Description}
	if f.Kept {
		c.Tone, c.Badge = Good, "kept"
	}
	// A reason of several lines goes on with the output of a build or a test.
	reason, output, _ := strings.Cut(f.Reason, "\n")
	reason = when(len(f.Counts) > 0, "counted: ") + reason
	if f.Proof != nil && !f.ProvedTogether && f.Proof.Failure == "" {
		c.Blocks = append(c.Blocks, Prose("timed by itself, "+string(f.Verdict)+": "+effect(f.Proof)))
	}
	c.Text = quoting(f.At.Source, reason)
	if output != "" {
		c.Blocks = append(c.Blocks, Code{Text: output})
	}
	if f.Diff != "" {
		c.Blocks = append(c.Blocks, Extra{Code{"diff", f.Diff}})
	}
	return c
}

// advice gives the findings that are left to the user.
func advice(all []report.Advice, d depth) (blocks []Block) {
	var rest []report.Finding
	for i, a := range all {
		if i >= d.rows(topRows) {
			rest = append(rest, a.Finding)
			continue
		}
		card := subject{Subject: new(report.Subject)}.card("by hand", a.Finding)
		card.Blocks = []Block{Prose("(" + a.NoEdit + ")")}
		if d == brief {
			card.TryLead, card.Try = "", ""
		}
		blocks = append(blocks, card)
	}
	return append(blocks, also(rest)...)
}
