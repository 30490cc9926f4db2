package text

import (
	"cmp"
	"io"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

// Report writes a report. With several subjects it starts with a table of them.
func Report(w io.Writer, r *report.Report, o Options) error {
	p := o.page()
	if len(r.Subjects) == 0 {
		p.line("Nothing was measured: no test binary ran.")
	}
	detailed := r.Subjects
	compared := slices.ContainsFunc(r.Subjects, func(s *report.Subject) bool { return s.Change != nil })
	if compared {
		detailed = nil
		p.comparisons(r.Subjects)
	} else if len(r.Subjects) > 1 {
		detailed = p.withBrought(p.overview(r.Subjects), r.Subjects)
	}
	for _, s := range detailed {
		p.gap()
		(&subjectPage{p, s, len(detailed) > 1 && !p.all && (len(s.Inputs) == 0 || len(s.Sites) == 0)}).write()
	}
	if !compared && slices.ContainsFunc(r.Subjects, func(s *report.Subject) bool {
		return len(s.Sites) > 0 || s.Metrics.Has(metric.AllocRate) || s.Metrics.Has(metric.SchedSnapshots)
	}) {
		p.gap()
		p.line("≈ sampled, ~ modelled, ± at 95%% confidence; the rest is counted.%s", map[bool]string{false: " Add --all for every row."}[p.all])
		if p.all {
			p.line("Background GC is shared out to lines by their bytes allocated, and scheduling by their switches.")
		}
	}
	p.budgets(r.Budgets)
	return p.writeTo(w)
}

// overview lists the subjects, and returns those worth showing in full: the
// dearest processes, or a lone benchmark. Several benchmarks share one list of findings.
func (p *page) overview(subjects []*report.Subject) []*report.Subject {
	isLog := func(s *report.Subject) bool { return s.Log != nil && len(s.Sites) == 0 }
	if others := slices.DeleteFunc(slices.Clone(subjects), isLog); len(others) < len(subjects) {
		worth := p.logTable(slices.DeleteFunc(slices.Clone(subjects), func(s *report.Subject) bool { return !isLog(s) }))
		if len(others) > 1 {
			p.gap()
			others = p.overview(others)
		}
		if p.all {
			return subjects
		}
		return slices.Concat(worth, others)
	}
	var benchmarks, processes []*report.Subject
	for _, s := range subjects {
		if s.Kind == model.Benchmark {
			benchmarks = append(benchmarks, s)
		} else {
			processes = append(processes, s)
		}
	}
	by := func(name metric.Name) func(a, b *report.Subject) int {
		return func(a, b *report.Subject) int { return cmp.Compare(b.Metrics.Of(name), a.Metrics.Of(name)) }
	}
	slices.SortStableFunc(processes, by(metric.ProcessCPU))
	if len(benchmarks) == 1 && !p.all {
		return benchmarks
	} else if len(benchmarks) > 0 {
		p.subjectTable("Benchmarks, per operation", benchmarks, len(benchmarks))
	}
	if len(benchmarks) == 0 || p.all {
		p.gap()
		p.subjectTable("Processes", processes, 8)
	}
	switch {
	case p.all:
		return subjects
	case len(benchmarks) > 0:
		p.commonFindings(benchmarks)
		return nil
	}
	// The dearest, and any other with a fair part of its CPU.
	worth := processes[:1]
	for _, s := range top(p, processes[1:], 2) {
		if s.Metrics.Of(metric.ProcessCPU) >= processes[0].Metrics.Of(metric.ProcessCPU)/4 && s.Metrics.Of(metric.CPUSamples) >= 25 {
			worth = append(slices.Clip(worth), s)
		}
	}
	return worth
}

func (p *page) subjectTable(title string, subjects []*report.Subject, limit int) {
	rows := [][]string{{title, "time", "CPU", "runtime", "allocated", "objects", "goroutines", "growths"}}
	shown := top(p, subjects, limit)
	for _, s := range shown {
		v := subjectPage{page: p, Subject: s}
		rows = append(rows, []string{
			"  " + s.Name, v.each(metric.ProcessWall), v.each(metric.ProcessCPU), wording.WithMargin(s.Metrics[metric.TollShare]),
			v.each(metric.AllocBytes), v.each(metric.AllocObjects), v.each(metric.GoroutineCreated), v.each(metric.StackGrowths),
		})
	}
	for column := 1; column < len(rows[0]); column++ {
		blanks := []string{"-"}
		if column > 5 {
			blanks = append(blanks, "0", "<0.01")
		}
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return !slices.Contains(blanks, row[column]) }) {
			for _, row := range rows {
				row[column] = "" // it has nothing to say
			}
		}
	}
	p.table("lrrrrrrr", rows)
	p.more(len(subjects) - len(shown))
}

func (p *page) more(n int) {
	if n > 0 {
		p.line("  and %s more", unit.Count(float64(n)))
	}
}

func join(separator string, parts ...string) string { return wording.Join(separator, parts...) }
