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

// Charges lists by call stack those of a capture's metrics that are known. CPU time
// is sorted and scaled as in the bill, but stays at the stack that spent it.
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
	for _, a := range c.Allocs {
		add(a.Stack, metric.AllocBytes, float64(a.Bytes))
		add(a.Stack, metric.AllocObjects, float64(a.Objects))
		add(a.Stack, metric.AllocLiveBytes, float64(a.LiveBytes))
	}
	starters := map[int64]model.Stack{}
	for _, g := range c.Goroutines {
		if g.Owner != model.OwnerRuntime {
			add(g.Stack, metric.GoroutineCreated, float64(g.Created))
		}
		if yours, ok := g.Stack.Yours(); ok && g.Owner == "" {
			starters[g.ID] = model.Stack{yours}
		}
	}
	for _, m := range c.Moves {
		if m.To > m.From {
			// The go statement is the line to change, so it stands as the outermost call.
			stack := slices.Concat(m.Stack, starters[m.Go])
			add(stack, metric.StackGrowths, float64(m.Count))
			add(stack, metric.StackCopied, float64(m.Copied))
		}
	}
	for _, miss := range c.Misses {
		add(miss.Stack, metric.PoolMisses, float64(miss.Count))
	}
	for _, h := range c.Handoffs {
		add(h.Stack, metric.SchedHandoffs, float64(h.Count))
	}
	return charges
}
