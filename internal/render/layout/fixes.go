package layout

import (
	"fmt"
	"strings"

	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

func ofFixes(f *report.Fixes, all bool) *Document {
	d := &Document{Kind: f.Kind, Title: "Fixes", Command: report.CommandLine(f.Command), Legend: marks}
	var kept, dropped, advice []Block
	for _, fix := range f.Fixes {
		if fix.Kept {
			kept = append(kept, fixCard(fix))
		} else {
			dropped = append(dropped, fixCard(fix))
		}
	}
	for _, a := range f.Advice {
		card := subject{Subject: new(report.Subject)}.card("by hand", a.Finding)
		card.Blocks = []Block{Absent{Prose(wording.Capital(a.NoEdit) + ".")}}
		advice = append(advice, card)
	}
	verdict := Verdict{Headline: strings.TrimSuffix(wording.Outcome(f), ".")}
	if len(kept) > 0 {
		verdict = Verdict{Good, fmt.Sprintf("Kept %d of %s", len(kept), unit.Counted(float64(len(f.Fixes)), "edit")),
			Prose(fmt.Sprintf("On the whole workload, %s: %s. ", f.Together.Verdict, wording.CPUChange(f.Together)))}
		if f.Written {
			verdict.Text += "The files have been changed."
		} else {
			verdict.Text += "Add `--write` to make the change, or give the whole diff to `git apply`."
		}
	}
	d.Blocks = addSection([]Block{verdict}, Section{ID: "kept", Title: "Kept", Blocks: kept})
	if f.Together != nil && f.Together.Pairs > 0 {
		d.Blocks = append(d.Blocks, Section{ID: "change", Title: "Change", Intro: "With the kept edits together.", Blocks: []Block{proofTable(f.Together, all)}})
		d.Legend = Prose(wording.Method(f.Together))
	}
	d.Blocks = addSection(d.Blocks, Section{ID: "dropped", Title: "Dropped", Blocks: dropped, Detail: len(kept) > 0})
	d.Blocks = addSection(d.Blocks, Section{ID: "advice", Title: "By hand", Blocks: advice})
	if len(f.Caveats) > 0 {
		d.Blocks = append(d.Blocks, notes(f.Caveats))
	}
	if f.Diff != "" {
		d.Blocks = append(d.Blocks, Section{ID: "diff", Title: "The whole diff", Intro: Prose("For `git apply`, in the folder `" + f.DiffDir + "`."),
			Folded: true, Blocks: []Block{Code{"diff", f.Diff}}})
	}
	return d
}

func fixCard(f *report.Fix) Card {
	reason, output, _ := strings.Cut(f.Reason, "\n")
	c := Card{Badge: "dropped", Title: f.Rule + " at " + f.At.Position(), Text: quoting(f.At.Source, wording.Join(". ", wording.Capital(strings.TrimSuffix(f.Description, ".")), wording.Capital(reason)))}
	if f.Kept {
		c.Tone, c.Badge = Good, "kept"
	}
	if f.Proof != nil && f.Proof.Failure == "" {
		c.Cost = f.Verdict + ": " + wording.CPUChange(f.Proof)
	}
	for _, code := range []Code{{"", output}, {"diff", f.Diff}} {
		if code.Text != "" {
			c.Blocks = append(c.Blocks, code)
		}
	}
	return c
}
