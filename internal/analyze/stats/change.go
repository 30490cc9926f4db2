package stats

import (
	"math"
	"strconv"
)

// A Change is what happened to one metric. No field is ever infinite or NaN.
type Change struct {
	Name          string
	Before, After float64 // each side's median

	// Ratio is the median of after/before over the pairs, so it need not equal
	// After/Before. Low and High bound it. Each is nil where it has no finite
	// value, as when a count rises from zero.
	Ratio, Low, High *float64

	// TooFew says that there are too few pairs for any bound: Low and High are nil.
	TooFew bool

	// Verdict judges this metric alone: any verdict but Mixed.
	Verdict Verdict

	fromZero bool // the whole interval is infinite
}

func (s sample) change() Change {
	c := Change{Name: s.Name, Before: s.medianBefore(), After: s.medianAfter(), TooFew: s.tooFew()}
	if len(s.pairs) > 0 {
		c.Ratio = ratio(s.median)
	}
	if !c.TooFew {
		low := s.bound(down)
		c.Low, c.High, c.fromZero = ratio(low), ratio(s.bound(up)), math.IsInf(low, 1)
	}
	s.Role = Primary
	c.Verdict = decide([]sample{s}).Verdict
	return c
}

// ratio undoes the logarithm. It keeps six digits, fewer than the search for a
// bound finds, so that exact counts get exact bounds.
func ratio(logRatio float64) *float64 {
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(math.Exp(logRatio), 'g', 6, 64), 64)
	if err != nil || math.IsInf(rounded, 0) {
		return nil
	}
	return &rounded
}

// A Gate is the answer to a budget on one metric.
type Gate int

const (
	Undecided Gate = iota // the interval spans the limit
	Kept                  // the whole interval keeps to the limit
	Broken                // the whole interval is past the limit
)

// AtMost tests a ceiling on the ratio: 1.05 for a budget of "<=+5%".
func (c Change) AtMost(limit float64) Gate {
	switch {
	case c.High != nil && *c.High <= limit:
		return Kept
	case c.fromZero || c.Low != nil && *c.Low > limit:
		return Broken
	}
	return Undecided
}

// AtLeast tests a floor on the ratio: 0.95 for a budget of ">=-5%".
func (c Change) AtLeast(limit float64) Gate {
	switch {
	case c.fromZero || c.Low != nil && *c.Low >= limit:
		return Kept
	case c.High != nil && *c.High < limit:
		return Broken
	}
	return Undecided
}
