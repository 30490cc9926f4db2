package layout

import (
	"fmt"
	"slices"

	"gotoll/internal/core/report"
)

func isBroken(c report.Check) bool { return !c.Kept }

// broken is the verdict of a broken budget, which goes before all else.
func broken(checks []report.Check) []Block {
	i := slices.IndexFunc(checks, isBroken)
	if i < 0 {
		return nil
	}
	c := checks[i]
	pointer := Join(" in ", "`"+c.Budget+"`", c.Subject) + ": " + c.Summary
	return []Block{Verdict{Tone: Bad, Headline: "A budget is broken", Pointer: Prose(pointer)}}
}

// budgets gives each broken check a card with the lines to blame, and each kept budget a sentence.
func budgets(checks []report.Check) []Block {
	if len(checks) == 0 {
		return nil
	}
	var blocks []Block
	for _, c := range where(checks, isBroken) {
		lines := tabulate(c.Lines, noLimit, func(l report.Blame) row { return listingRow(l.At, l.Summary) }).listing()
		title := "Budget broken: " + Join(" in ", c.Budget, c.Subject)
		blocks = append(blocks, Card{Tone: Bad, Title: title, Cost: c.Summary, Blocks: lines.blocks()})
	}
	var unlisted []report.Check // kept by one subject among several
	for _, group := range groupBy(checks, func(c report.Check) string { return c.Budget }) {
		first := group[0]
		switch {
		case slices.ContainsFunc(group, isBroken):
		case len(group) == 1:
			blocks = append(blocks, Prose(fmt.Sprintf("Budget kept: %s: %s", first.Budget, first.Summary)))
		default:
			blocks = append(blocks, Prose(fmt.Sprintf("Budget kept: %s, in %d subjects", first.Budget, len(group))))
		}
		if len(group) > 1 {
			unlisted = append(unlisted, slices.DeleteFunc(group, isBroken)...)
		}
	}
	if len(unlisted) > 0 {
		blocks = append(blocks, Extra{tabulate(unlisted, noLimit, func(c report.Check) row {
			return row{
				words("budget", codeCell(c.Budget)), words("kept by", codeCell(c.Subject)),
				words("measured", textCell(c.Summary)),
			}
		})})
	}
	return []Block{Group{Blocks: blocks}}
}
