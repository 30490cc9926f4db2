package lab

import (
	"slices"

	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// MinRepeats is the fewest processes whose median has an interval at 95% confidence.
const MinRepeats = 6

// summarise makes a figure of one reading from each process. Sizes and counts
// are counted; a time is a sample of what the machine gives at one moment.
func (y yield) summarise(samples []float64) report.Figure {
	f := report.Figure{Value: metric.Value{Unit: y.unit, Basis: metric.Sampled}}
	if y.unit == metric.Bytes || y.unit == metric.Count {
		f.Basis = metric.Counted
	}
	if y.sum {
		for _, v := range samples {
			f.Value.Value += v
		}
		return f
	}
	f.Samples = samples
	if f.Basis == metric.Counted {
		f.Value.Value = stats.LowMedian(slices.Clone(samples))
	} else {
		f.Value.Value = stats.Median(slices.Clone(samples))
	}
	if low, high, ok := stats.MedianInterval(samples); ok {
		f.Low, f.High = &low, &high
		f.Margin = max(f.Value.Value-low, high-f.Value.Value)
	}
	return f
}

// figures gives claims, advice and derived metrics their inputs. It notes a
// request for one that is absent, so that none of them has to.
type figures struct {
	metrics map[metric.Name]report.Figure
	lacking bool
}

// consult returns f's answer, and whether every figure that f asked for was there.
func consult[T any](metrics map[metric.Name]report.Figure, f func(*figures) T) (T, bool) {
	in := &figures{metrics: metrics}
	answer := f(in)
	return answer, !in.lacking
}

func (f *figures) has(name metric.Name) bool {
	_, ok := f.metrics[name]
	return ok
}

func (f *figures) of(name metric.Name) float64 { return f.estimate(name).mid }

// text prints a figure in its unit.
func (f *figures) text(name metric.Name) string {
	return unit.Precise(f.of(name), f.metrics[name].Unit)
}

func (f *figures) estimate(name metric.Name) estimate {
	figure, ok := f.metrics[name]
	f.lacking = f.lacking || !ok
	if figure.Low == nil {
		return exactly(figure.Value.Value)
	}
	return estimate{*figure.Low, figure.Value.Value, *figure.High}
}

// ratio divides one figure by another, which must be above zero. Its interval
// comes from dividing round by round, in which the machine's drift cancels.
func (f *figures) ratio(a, b metric.Name) estimate {
	mid := f.of(a) / f.of(b)
	f.lacking = f.lacking || f.of(b) <= 0
	above, below := f.metrics[a].Samples, f.metrics[b].Samples
	if len(above) != len(below) || len(above) < MinRepeats {
		return exactly(mid)
	}
	ratios := make([]float64, len(above))
	for i := range ratios {
		ratios[i] = above[i] / below[i]
	}
	low, high, ok := stats.MedianInterval(ratios)
	if !ok {
		return exactly(mid)
	}
	return estimate{min(low, mid), mid, max(high, mid)}
}

// An estimate is a value with its 95% confidence interval.
type estimate struct{ low, mid, high float64 }

func exactly(v float64) estimate { return estimate{v, v, v} }
