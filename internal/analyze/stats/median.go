package stats

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// LowMedian sorts values and returns their middle one, or the lower of two. Unlike
// [Median] it is always one of the values, as suits a count. There must be at least one.
func LowMedian(values []float64) float64 {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// MedianInterval returns a 95% confidence interval for the median of independent
// values, from their order alone. It reports false for fewer than six, which give none.
func MedianInterval(values []float64) (low, high float64, ok bool) {
	sample := benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	summary := benchmath.AssumeNothing.Summary(sample, 0.95)
	return summary.Lo, summary.Hi, !math.IsInf(summary.Hi-summary.Lo, 0)
}
