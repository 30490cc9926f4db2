package charts

import (
	"slices"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Charge gives the subjects of a recording's report their charges. A process
// with benchmarks gets none, as its own would count theirs a second time.
func Charge(r *report.Report, rec *model.Recording) {
	benchmarked := map[string]bool{}
	for _, c := range rec.Captures {
		benchmarked[c.Group] = benchmarked[c.Group] || c.Kind == model.Benchmark
	}
	for i, c := range rec.Captures {
		if c.Kind != model.Process || !benchmarked[c.Group] {
			r.Subjects[i].Charges = Charges(c, r.Subjects[i].Metrics)
		}
	}
}

// Charges lists by call stack the views of model.EventKinds whose metrics are known. CPU
// time is sorted and scaled as in the bill, but stays at the stack that spent it.
func Charges(c *model.Capture, known metric.Set) (charges []report.Charge) {
	add := func(stack model.Stack, name metric.Name, value float64) {
		if value > 0 && known.Has(name) {
			charges = append(charges, report.Charge{Stack: stack, Metric: name, Value: value})
		}
	}
	var nanos float64
	for _, s := range c.CPU {
		nanos += float64(s.Nanos)
	}
	partOf := bill.NewClassifier(c)
	for _, s := range c.CPU {
		add(s.Stack, partOf(s.Stack), known.Of(metric.ProcessCPU)*float64(s.Nanos)/nanos)
	}

	for _, delay := range bill.Delays(c) {
		add(delay.Stack, delay.Metric, delay.Value)
	}

	starters := map[int64]model.Stack{} // the user's line of each go statement
	for _, g := range c.Goroutines {
		if yours, ok := g.Stack.Yours(); ok && g.Owner == "" {
			starters[g.ID] = model.Stack{yours}
		}
	}
	for _, kind := range model.EventKinds() {
		for row := range model.Rows(kind.List(c)) {
			stack := *row.Stack
			if kind.UnderGo {
				stack = slices.Concat(stack, starters[row.Sample().Go])
			}
			for _, column := range row.Values {
				if slices.ContainsFunc(kind.Views, func(v model.View) bool { return v.Metric == column.Metric }) {
					add(stack, column.Metric, column.Amount())
				}
			}
		}
	}
	return charges
}
