package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

// Lab writes the lab's results, with a column for each toolchain. Of several
// experiments it starts with what to do, and leaves their details out.
func Lab(w io.Writer, lab *report.Lab, o Options) error {
	experiments := wording.ByExperiment(lab.Results)
	o.All = o.All || len(experiments) == 1
	p := o.page()
	var toolchains []string
	for _, r := range experiments[0] {
		toolchains = append(toolchains, r.Toolchain)
	}
	m := lab.Machine
	p.prose("", fmt.Sprintf("%s on %s; %s", strings.Join(toolchains, ", "),
		join(", ", m.OS, m.CPU, unit.Counted(float64(m.Cores), "core"), fmt.Sprint("GOMAXPROCS=", m.GOMAXPROCS)), unit.Counted(float64(lab.Repeats), "repeat")))
	for _, caveat := range lab.Caveats {
		p.prose("Note: ", caveat)
	}
	if len(experiments) > 1 {
		p.gap()
		p.labOverview(experiments)
	}
	for _, results := range experiments {
		p.gap()
		p.experiment(results)
	}
	p.gap()
	legend := wording.LabLegend
	if !p.all {
		legend += " Every row: name one experiment, or add --all."
	}
	p.prose("", legend)
	return p.writeTo(w)
}

func (p *page) labOverview(experiments [][]*report.LabResult) {
	if len(experiments[0]) == 1 {
		p.line("Published claims that hold, and what to do")
		for _, results := range experiments {
			r := results[0]
			p.prose(fmt.Sprintf("  %-16s%-8s", r.Experiment, wording.Held(r)), strings.Join(r.Advice[:min(len(r.Advice), 1)], ""))
		}
		return
	}
	rows := [][]string{{"Published claims that hold"}}
	for _, r := range experiments[0] {
		rows[0] = append(rows[0], r.Toolchain)
	}
	for _, results := range experiments {
		row := []string{"  " + results[0].Experiment}
		for _, r := range results {
			row = append(row, wording.Held(r))
		}
		rows = append(rows, row)
	}
	p.table("l"+strings.Repeat("r", len(experiments[0])), rows)
}

func (p *page) experiment(results []*report.LabResult) {
	first := results[0]
	p.prose(first.Experiment+": ", first.Measures)
	p.figures(results)
	for _, r := range results {
		if p.all {
			p.poolGets(r)
			p.loggedMoves(r)
		}
	}
	p.gap()
	p.line("  Published for %s:", cmp.Or(first.PublishedFor, "a Go version that is not on record"))
	for i := range first.Claims {
		p.claim(results, i)
	}
	for _, r := range results {
		of := ""
		if len(results) > 1 {
			of = r.Toolchain + ": "
		}
		p.omissions("  Skipped        ", of, r.Skipped)
		p.omissions("  FAILED         ", of, r.Failed)
		if len(r.Advice) > 0 && (r == first || p.all) {
			p.prose("  What to do     ", of+strings.Join(r.Advice, " "))
		}
	}
}

func (p *page) figures(results []*report.LabResult) {
	heading := []string{""}
	for _, r := range results {
		heading = append(heading, r.Toolchain, "")
	}
	rows := [][]string{append(heading, "published")}
	for _, row := range results[0].Rows {
		cells, known := []string{"  " + row.Meaning}, false
		for _, r := range results {
			f, ok := r.Metrics[row.Metric]
			if known = known || ok; ok {
				cells = append(cells, wording.LabFigure(f.Value), wording.Spread(f))
			} else {
				cells = append(cells, "-", "")
			}
		}
		if known && (p.all || !row.Detail) {
			rows = append(rows, append(cells, row.Published))
		}
	}
	if len(rows) > 1 {
		p.table("l"+strings.Repeat("rl", len(results))+"r", rows)
	}
}

func (p *page) poolGets(r *report.LabResult) {
	if len(r.Gets) == 0 {
		return
	}
	p.gap()
	p.line("  Where each Get was served from, in one run of %s with probes", r.Toolchain)
	rows := [][]string{{"", "own slot", "own list", "stolen", "victim cache", "made"}}
	for _, gets := range r.Gets {
		row := []string{"  " + gets.Variant}
		for _, name := range []metric.Name{metric.PoolPrivate, metric.PoolShared, metric.PoolStolen, metric.PoolVictim, metric.PoolMisses} {
			row = append(row, unit.Count(gets.Values[name]))
		}
		rows = append(rows, row)
	}
	p.table("lrrrrr", rows)
}

func (p *page) loggedMoves(r *report.LabResult) {
	if len(r.Moves) > 0 {
		p.gap()
		p.line("  Each move, in one run of %s with probes", r.Toolchain)
		p.stackSteps(r.Moves)
	}
}

// claim writes the ith claim, with each toolchain's verdict.
func (p *page) claim(results []*report.LabResult, i int) {
	c := results[0].Claims[i]
	statement := c.Claim + "."
	if len(results) == 1 {
		if c.Measured != "" {
			statement += " Here: " + c.Measured + "."
		}
		if p.all && c.HoldsIf != c.Measured {
			statement += " To hold: " + c.HoldsIf + "."
		}
		p.prose(fmt.Sprintf("  %-15s", wording.Capital(wording.VerdictWords(c.Verdict))), statement)
		return
	}
	p.prose("  Claim          ", statement+" To hold: "+c.HoldsIf+".")
	var rows [][]string
	for _, r := range results {
		rows = append(rows, []string{strings.Repeat(" ", 19) + r.Toolchain, wording.VerdictWords(r.Claims[i].Verdict), r.Claims[i].Measured})
	}
	p.table("lll", rows)
}

// omissions gives each reason once, with the variants that share it.
func (p *page) omissions(lead, toolchain string, all []report.Omission) {
	var reasons []string
	variants := map[string][]string{}
	for _, o := range all {
		if variants[o.Reason] == nil {
			reasons = append(reasons, o.Reason)
		}
		if !slices.Contains(variants[o.Reason], o.Variant) {
			variants[o.Reason] = append(variants[o.Reason], o.Variant)
		}
	}
	for _, reason := range reasons {
		p.prose(lead, fmt.Sprintf("%s%s (%s)", toolchain, strings.Join(variants[reason], "; "), reason))
	}
}
