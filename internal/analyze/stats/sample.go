package stats

import (
	"math"
	"slices"
)

// A sample is a series made ready for betting.
type sample struct {
	Metric
	pairs     []Pair    // the usable ones
	logRatios []float64 // sorted; infinite where just one side is zero
	median    float64   // of logRatios
	floor     float64   // the smallest worthwhile change, as a share of the value before
	proof     float64   // the wealth that refutes a centre
	repeats   float64   // how often each pair counts: 1, except in a forecast
}

func newSample(series Series, errorShare float64) sample {
	s := sample{
		Metric:    series.Metric,
		pairs:     series.Pairs,
		logRatios: make([]float64, 0, len(series.Pairs)),
		floor:     series.RelativeFloor,
		proof:     2 / errorShare, // half of the share for each end of the interval
		repeats:   1,
	}
	if slices.ContainsFunc(s.pairs, Pair.unusable) {
		s.pairs = slices.DeleteFunc(slices.Clone(s.pairs), Pair.unusable)
	}
	for _, p := range s.pairs {
		s.logRatios = append(s.logRatios, p.logRatio())
	}
	s.median = Median(s.logRatios)

	if s.AbsoluteFloor > 0 {
		if before := s.medianBefore(); before > 0 {
			s.floor = max(s.floor, s.AbsoluteFloor/before)
		} else if s.medianAfter() < s.AbsoluteFloor {
			s.floor = math.Inf(1)
		}
	}
	return s
}

func (p Pair) unusable() bool {
	return !(p.Before >= 0 && p.After >= 0) || math.IsInf(p.Before+p.After, 1)
}

func (p Pair) logRatio() float64 {
	if p.Before == p.After { // zero against zero is a tie too
		return 0
	}
	return math.Log(p.After / p.Before)
}

func (s sample) medianBefore() float64 {
	return MedianOf(s.pairs, func(p Pair) float64 { return p.Before })
}
func (s sample) medianAfter() float64 {
	return MedianOf(s.pairs, func(p Pair) float64 { return p.After })
}

// MedianOf returns the Median of one figure of some items.
func MedianOf[T any, V int64 | float64](items []T, figure func(T) V) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = float64(figure(item))
	}
	return Median(values)
}

// Median sorts values and returns their middle, or 0 if there are none.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	lower, upper := values[(len(values)-1)/2], values[len(values)/2]
	if math.IsInf(lower, -1) || math.IsInf(upper, 1) {
		return max(lower, min(0, upper)) // there is no midpoint: claim the least
	}
	return (lower + upper) / 2
}
