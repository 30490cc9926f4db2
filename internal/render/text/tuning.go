package text

import (
	"io"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

// Tuning writes what to set, and then the settings that it was chosen from.
func Tuning(w io.Writer, t *report.Tuning, o Options) error {
	p := o.page()
	now := t.Current
	inferred := ""
	if t.Inferred {
		inferred = " (inferred)"
	}
	p.line("%s   ran with %s%s   %s live at most", t.Subject, now.Words(), inferred, wording.Figure(now.Metrics, metric.GCLiveMax))
	p.gap()
	p.prose("", t.Summary)
	if r := t.Recommended; r != nil && !r.Same(now) {
		p.toPaste(*r)
	}
	p.gap()
	p.trials(t)
	p.gap()
	p.settings(t)
	p.gap()
	p.curve(t)
	p.gap()
	if t.Capacity != nil {
		p.prose("Room: ", wording.Room(t))
	}
	for _, caveat := range t.Caveats {
		p.prose("Note: ", caveat)
	}
	p.gap()
	legend := "~ modelled, ≈ sampled; other figures are counted."
	if len(t.Trials) > 0 {
		legend += " Measured CPU and RSS are medians of plain builds, with intervals of 95% or more."
	}
	p.prose("", legend)
	return p.writeTo(w)
}

// toPaste writes a setting for a shell and for a container spec.
func (p *page) toPaste(s report.Setting) {
	p.gap()
	p.line("  export %s", s.Words())
	p.gap()
	p.line("  env:")
	p.line("    - {name: GOGC, value: %q}", s.GOGC)
	if s.GOMEMLIMIT != "off" {
		p.line("    - {name: GOMEMLIMIT, value: %q}", s.GOMEMLIMIT)
	}
}

func (p *page) settings(t *report.Tuning) {
	list := wording.ShownSettings(t)
	rows := [][]string{{"GOGC", "GOMEMLIMIT"}}
	for _, s := range list {
		rows = append(rows, []string{s.GOGC, s.GOMEMLIMIT})
	}
	for _, column := range []struct {
		title string
		name  metric.Name
	}{{"cycles", metric.GCCycles}, {"GC CPU", metric.GCCPU}, {"all CPU", metric.ProcessCPU}, {"peak heap", metric.GCHeapMax}, {"peak RSS", metric.ProcessPeakRSS}} {
		if t.Current.Metrics.Has(column.name) {
			rows[0] = append(rows[0], column.title)
			for i, s := range list {
				rows[i+1] = append(rows[i+1], wording.Ranged(s, column.name))
			}
		}
	}
	for i, s := range list {
		rows[i+1] = append(rows[i+1], wording.Roles(t, s))
	}
	if !p.fits(widest) { // each part of the table needs the whole setting
		for _, row := range rows {
			row[0], row[1] = strings.TrimSuffix(row[0]+", "+row[1], ", off"), ""
		}
	}
	p.table(strings.Repeat("r", len(rows[0]))+"l", rows)
}

// trials shows what was measured beside what was predicted.
func (p *page) trials(t *report.Tuning) {
	if len(t.Trials) == 0 {
		return
	}
	rows := [][]string{{"", "CPU:", "", "", "peak RSS:", "", "cycles:"}, {"Run against now", "model", "measured", "interval", "model", "measured", "model", "measured", "pairs"}}
	for _, trial := range t.Trials {
		cpu := trial.Measured[metric.ProcessCPU]
		rss := trial.Predicted[metric.ProcessPeakRSS]
		// Cycles are a change, as a benchmark or a timed load does other work in a proof than in its recording.
		row := []string{
			trial.Words(), wording.Ratio(trial.Predicted[metric.ProcessCPU]), wording.Ratio(cpu), wording.Interval(cpu),
			unit.Figure(rss.After, rss.Unit, rss.Basis), wording.Figure(trial.Metrics, metric.ProcessPeakRSS),
			wording.Ratio(trial.Predicted[metric.GCCycles]), wording.Ratio(trial.Measured[metric.GCCycles]),
		}
		rows = append(rows, append(row, unit.Count(float64(trial.Pairs)), cut(trial.Note, 40)))
	}
	p.table("lrrlrrrrrl", rows)
}
