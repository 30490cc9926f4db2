// Package stats judges a change from pairs of runs, one before and one after.
// It is the statistics behind a proof: the workflow runs a pair, asks [Decide]
// whether to stop, and ends with [Compare]. It has no clock and does no I/O.
//
// # Method
//
// A fair coin must choose which side of each pair runs first. If nothing has
// changed, the logarithm of after/before is then symmetric about zero, however
// the machine drifts and however heavy the tails are. A metric's interval holds
// the centres of symmetry that a set of bets has failed to refute (see
// evidence.go). It is a confidence sequence: the chance that it ever misses the
// centre is bounded, so it may be looked at after every pair. The metrics that
// decide share one error budget of 5%.
//
// # Verdicts
//
// A deciding metric has moved when its interval excludes "no change" and its
// median ratio is at least its smallest worthwhile change. It is suspect when
// the median ratio is that large and the bets lean the same way, short of
// proof. It is steady when its whole interval is less than worthwhile.
//
//   - better: a metric moved the good way, and none moved or is suspect the bad way.
//   - worse: a metric moved the bad way, and none moved the good way. While one
//     is suspect the good way the verdict stands but is not final; see also [Trade].
//   - mixed: metrics moved both ways.
//   - no-difference: every [Primary] metric is steady, and no [Secondary] one
//     moved or is suspect. A change that is certain but tiny ends here.
//   - inconclusive: anything else.
//
// If nothing has changed, the chance of ever seeing better, worse or mixed is
// at most 5% over all metrics together.
package stats

import (
	"math"

	"gotoll/internal/core/metric"
)

// errorBudget is the chance that any deciding metric's interval ever misses.
const errorBudget = 0.05

// A Role says what part a metric has in the verdict.
type Role int

const (
	// Shown metrics get a 95% interval each, and no say.
	Shown Role = iota
	// Primary metrics decide, and no-difference waits until each is steady.
	Primary
	// Secondary metrics decide when they move, but need not be shown steady.
	// The role suits those too noisy to pin down, such as tail latency.
	Secondary
)

// A Trade says whether a loss in a metric may be the price of a gain in another.
type Trade int

const (
	// NotTraded metrics make a change worse as soon as their loss is proved.
	NotTraded Trade = iota
	// Traded metrics, such as memory, are often spent on a gain that takes more pairs
	// to show. A loss in one is not final until such a gain is proved or ruled out.
	Traded
	// Allowed metrics are traded, and their loss does not count once a gain is proved.
	Allowed
)

// A Metric describes one measured quantity.
type Metric struct {
	Name           metric.Name
	HigherIsBetter bool
	Role           Role
	Trade          Trade
	OnlyLoses      bool // a gain in it does not make a change better

	// Weight is the metric's part of the error budget, relative to the other
	// deciding metrics. More weight narrows the interval. Zero counts as 1.
	Weight float64

	// A change is worthwhile when it reaches both floors.
	RelativeFloor float64 // a share of the value before: 0.05 is 5%
	AbsoluteFloor float64 // in the metric's own unit
}

// A Pair is one run of each side. Zero is a value like any other; a pair that
// holds a negative, infinite or NaN value is left out.
type Pair struct{ Before, After float64 }

// A Series is all the pairs so far for one metric.
type Series struct {
	Metric
	Pairs []Pair
}

// Ratio returns the median of after/before over the pairs. It is infinite if most of them rose from zero.
func (s Series) Ratio() float64 { return math.Exp(newSample(s, errorBudget).median) }

// A Result is the whole outcome of a comparison.
type Result struct {
	Decision
	Changes []Change // one for each series, in the order given

	// PairsNeeded is roughly how many pairs in all would make the decision
	// final, if later pairs are like these. It is 0 when the decision is final
	// already, and when the pairs so far give no way to tell.
	PairsNeeded int
}

// Decide gives the verdict alone. It is cheap enough to call after every pair,
// and always agrees with [Compare].
func Decide(series []Series) Decision {
	return decide(deciding(series))
}

// Compare gives the verdict with every metric's interval. Finding intervals
// makes it some tens of times dearer than [Decide].
func Compare(series []Series) Result {
	samples := deciding(series)
	result := Result{Decision: decide(samples), Changes: make([]Change, len(series))}
	if !result.Final {
		result.PairsNeeded = pairsNeeded(samples)
	}
	for i, s := range series {
		result.Changes[i] = newSample(s, errorShare(s.Metric, series)).change()
	}
	return result
}

func deciding(series []Series) []sample {
	samples := make([]sample, 0, len(series))
	for _, s := range series {
		if s.Role != Shown {
			samples = append(samples, newSample(s, errorShare(s.Metric, series)))
		}
	}
	return samples
}

// errorShare is the chance allowed to m's interval of ever missing.
func errorShare(m Metric, all []Series) float64 {
	if m.Role == Shown {
		return errorBudget
	}
	var total float64
	for _, s := range all {
		if s.Role != Shown {
			total += s.weight()
		}
	}
	return errorBudget * m.weight() / total
}

func (m Metric) weight() float64 {
	if m.Weight > 0 {
		return m.Weight
	}
	return 1
}
