package text

import (
	"io"
	"strings"

	"gotoll/internal/core/report"
	"gotoll/internal/render/wording"
)

// Proof writes a proof, its verdict first.
func Proof(w io.Writer, proof *report.Proof, o Options) error {
	p := o.page()
	p.prose(proof.Verdict+": ", proof.Summary)
	p.gap()
	for line := range strings.Lines(proof.Failure) {
		p.line("%s", strings.TrimSuffix(line, "\n"))
	}
	if proof.Pairs > 0 {
		p.gap()
		p.proofTable(proof)
		p.lineChanges(proof.Lines)
	}
	p.budgets(proof.Budgets)
	p.gap()
	for _, caveat := range proof.Caveats {
		p.prose("Note: ", caveat)
	}
	if proof.Pairs > 0 {
		p.gap()
		p.prose("", wording.Method(proof))
	}
	return p.writeTo(w)
}

func (p *page) proofTable(proof *report.Proof) {
	rows := [][]string{{"", "before", "after", "change", "interval"}}
	add := func(label string, c report.Change) {
		rows = append(rows, append(append([]string{label}, wording.ChangeCells(c)...), wording.Interval(c)))
	}
	for _, row := range wording.ShownChanges(proof.Changes, p.all) {
		add(row.Label, proof.Changes[row.Name])
	}
	for _, b := range top(p, proof.Benchmarks, 12) {
		add(cut(b.Name, 45), b.Change)
	}
	p.table("lrrrl", rows)
	p.more(len(proof.Benchmarks) - len(top(p, proof.Benchmarks, 12)))
}
