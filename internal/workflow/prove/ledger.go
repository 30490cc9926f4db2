package prove

import (
	"slices"

	"gotoll/internal/analyze/diff"
	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A ledger holds the pairs of measurements of one thing: the whole workload, or
// one of its benchmarks. Both sides did the same work, so totals can be compared.
type ledger struct {
	name       string
	iterations int                  // of each run of a benchmark; zero for the whole workload
	timed      [][2]metric.Set      // from plain builds
	probed     [][2]metric.Set      // from builds with probes
	subjects   [2][]*report.Subject // of all the probed runs, for their lines
}

// addProbed takes in one pair of probed runs.
func (l *ledger) addProbed(subjects [2][]*report.Subject) {
	var pair [2]metric.Set
	for side := range subjects {
		pair[side] = diff.Sum(subjects[side]).Metrics
		l.subjects[side] = append(l.subjects[side], subjects[side]...)
	}
	l.probed = append(l.probed, pair)
}

// subject returns one run of the side after, at its medians, with its change from the side before.
func (l *ledger) subject(c Criteria) *report.Subject {
	s := &report.Subject{Name: l.name, Metrics: metric.Set{}}
	s.Change = &report.Comparison{Changes: report.Changes{}, Lines: []report.LineChange{}}
	if runs := len(l.probed); runs > 0 {
		old, now := diff.Mean(l.subjects[before], runs), diff.Mean(l.subjects[after], runs)
		s.Sites = now.Sites
		s.Change.Lines, s.Change.Holders = diff.Lines(old, now, runs), diff.Holders(old, now)
		for name := range now.Metrics {
			if change, ok := probedChange(l.probed, name); ok {
				s.Change.Changes[name] = change
				s.Metrics[name] = median(l.probed, after, name)
			}
		}
	}
	if l.iterations > 0 {
		s.Kind = model.Benchmark
		iterations := metric.Value{Value: float64(l.iterations), Unit: metric.Count, Basis: metric.Counted}
		s.Metrics[metric.BenchIterations] = iterations
		s.Change.Changes[metric.BenchIterations] = report.NewChange(iterations, iterations)
	}
	var runs []report.Pair
	for _, pair := range l.timed {
		runs = append(runs, pairOf(pair))
	}
	_, timed := c.compare(runs)
	for name, change := range timed {
		old, now := median(l.timed, before, name), median(l.timed, after, name)
		change.Basis = metric.Weaker(old.Basis, now.Basis)
		change.Partial = old.AtLeast || now.AtLeast
		s.Metrics[name] = now
		s.Change.Changes[name] = change
	}
	return s
}

func pairOf(sets [2]metric.Set) report.Pair {
	return report.Pair{
		Before: report.Run{Values: report.ValuesOf(sets[before])},
		After:  report.Run{Values: report.ValuesOf(sets[after])},
	}
}

// median returns a metric's median over the runs of one side that have it. It is as uncertain as the least certain of them.
func median(pairs [][2]metric.Set, side int, name metric.Name) metric.Value {
	result := metric.Value{Unit: name.Unit()}
	var values []float64
	for _, pair := range pairs {
		if v, ok := pair[side][name]; ok {
			values = append(values, v.Value)
			result.Basis = metric.Weaker(result.Basis, v.Basis)
			result.AtLeast = result.AtLeast || v.AtLeast
		}
	}
	result.Value = stats.Median(values)
	return result
}

// notFromProbes lists the metrics that a proof does not take from probed runs:
// times and memory come from plain builds alone, and the rest is about the measuring.
var notFromProbes = []metric.Name{
	metric.ProcessCPU, metric.ProcessWall, metric.ProcessPeakRSS, metric.ProcessQueued, metric.ProbeCPU, metric.CPUSamples,
}

// probedChange returns the change between the sides' medians of a metric that every probed run
// has. Its bounds are the lowest and the highest ratio of any pair, between which it must lie.
func probedChange(pairs [][2]metric.Set, name metric.Name) (change report.Change, measured bool) {
	if slices.Contains(notFromProbes, name) {
		return change, false
	}
	var ratios []float64
	for _, pair := range pairs {
		if !pair[before].Has(name) || !pair[after].Has(name) {
			return change, false
		}
		if ratio := report.NewChange(pair[before][name], pair[after][name]).Ratio; ratio != nil {
			ratios = append(ratios, *ratio)
		}
	}
	change = report.NewChange(median(pairs, before, name), median(pairs, after, name))
	change.Pairs, change.Probed = len(pairs), true
	if len(ratios) == len(pairs) && len(pairs) > 1 {
		change.Low, change.High = new(slices.Min(ratios)), new(slices.Max(ratios))
	}
	return change, true
}
