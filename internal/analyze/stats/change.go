package stats

import (
	"math"
	"strconv"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// A Change is what happened to one metric. No field is ever infinite or NaN.
type Change struct {
	Name          metric.Name
	Before, After float64 // each side's median

	// Ratio is the median of after/before over the pairs, so it need not equal
	// After/Before. Low and High bound it. Each is nil where it has no finite
	// value, as when a count rises from zero.
	Ratio, Low, High *float64

	// TooFew says that there are too few pairs for any bound: Low and High are nil.
	TooFew bool

	// Verdict judges this metric alone: any verdict but Mixed.
	Verdict report.ProofVerdict
}

func (s sample) change() Change {
	c := Change{Name: s.Name, Before: s.medianBefore(), After: s.medianAfter(), TooFew: s.tooFew()}
	if len(s.pairs) > 0 {
		c.Ratio = ratio(s.median)
	}
	if !c.TooFew {
		c.Low, c.High = ratio(s.bound(down)), ratio(s.bound(up))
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
