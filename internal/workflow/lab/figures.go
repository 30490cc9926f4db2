package lab

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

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
	median, bounded := medianSpan(samples)
	if f.Basis == metric.Counted { // one that was counted, and not the mean of two
		median.mid = slices.Sorted(slices.Values(samples))[(len(samples)-1)/2]
	}
	if f.Value.Value, f.Samples = median.mid, samples; bounded {
		f.Low, f.High, f.Margin = &median.low, &median.high, max(median.mid-median.low, median.high-median.mid)
	}
	return f
}

// medianSpan returns the median with its 95% interval, if there are enough samples for one.
func medianSpan(samples []float64) (s span, bounded bool) {
	summary := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds), 0.95)
	if math.IsInf(summary.Hi-summary.Lo, 0) {
		return exactly(summary.Center), false
	}
	return span{summary.Lo, summary.Center, summary.Hi}, true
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

func (f *figures) of(name metric.Name) float64 { return f.span(name).mid }

func (f *figures) text(name metric.Name) string {
	return unit.Precise(f.of(name), f.metrics[name].Unit)
}

func (f *figures) span(name metric.Name) span {
	figure, ok := f.metrics[name]
	f.lacking = f.lacking || !ok
	if figure.Low == nil {
		return exactly(figure.Value.Value)
	}
	return span{*figure.Low, figure.Value.Value, *figure.High}
}

// ratio divides one figure by another, which must be above zero. Its interval
// comes from dividing round by round, in which the machine's drift cancels.
func (f *figures) ratio(a, b metric.Name) span {
	mid, above, below := f.of(a)/f.of(b), f.metrics[a].Samples, f.metrics[b].Samples
	if f.lacking = f.lacking || f.of(b) <= 0; len(above) != len(below) || len(above) < MinRepeats {
		return exactly(mid)
	}
	ratios := make([]float64, len(above))
	for i := range ratios {
		ratios[i] = above[i] / below[i]
	}
	paired, _ := medianSpan(ratios)
	return span{min(paired.low, mid), mid, max(paired.high, mid)}
}

// A span is a value with its interval.
type span struct{ low, mid, high float64 }

func exactly(v float64) span { return span{v, v, v} }
