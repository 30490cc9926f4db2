package stats

import (
	"math"
	"slices"
)

// A Verdict sums up the deciding metrics. The package comment defines each.
type Verdict string

// The verdicts, spelt as in a proof's JSON.
const (
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Mixed        Verdict = "mixed"
	NoDifference Verdict = "no-difference"
	Inconclusive Verdict = "inconclusive"
)

// A Decision is the verdict on the pairs so far.
type Decision struct {
	Verdict Verdict
	Final   bool // stop: no more pairs are needed
}

// suspicion is the wealth at which an unproved change is worth waiting for.
// Noise alone seldom holds it for long; a large change passes it in a few pairs.
const suspicion = 2

// A standing says how far the evidence for a worthwhile change has come.
type standing int

const (
	unmoved standing = iota
	suspect
	moved
)

func decide(samples []sample) Decision {
	var gain, loss standing
	for _, s := range samples {
		gain = max(gain, s.standing(s.goodSide()))
		loss = max(loss, s.standing(-s.goodSide()))
	}
	switch {
	case gain == moved && loss == moved:
		return Decision{Mixed, true}
	case loss == moved:
		return Decision{Worse, gain == unmoved}
	case gain == moved && loss == unmoved:
		return Decision{Better, true}
	case gain == unmoved && loss == unmoved && primariesSteady(samples):
		return Decision{NoDifference, true}
	}
	return Decision{Inconclusive, false}
}

// primariesSteady is false without a primary metric, as nothing was ruled out.
func primariesSteady(samples []sample) bool {
	found := false
	for _, s := range samples {
		if s.Role == Primary {
			if !s.steady() {
				return false
			}
			found = true
		}
	}
	return found
}

func (m Metric) goodSide() direction {
	if m.HigherIsBetter {
		return up
	}
	return down
}

// worthwhile is the log ratio of the smallest worthwhile change to that side.
// It is infinite if there is none: nothing falls by more than all of it.
func (s sample) worthwhile(side direction) float64 {
	return math.Log(max(0, 1+float64(side)*s.floor))
}

func (s sample) standing(side direction) standing {
	edge := s.worthwhile(side)
	switch {
	case math.IsInf(edge, 0) || float64(side)*(s.median-edge) < 0:
		return unmoved
	case s.wealth(side, 0) < suspicion:
		return unmoved
	case s.beyond(side, 0):
		return moved
	}
	return suspect
}

func (s sample) steady() bool {
	// Without a floor, only exact ties are steady; they need a hair's room.
	const hair = 1e-8
	ruledOut := func(side direction) bool {
		edge := s.worthwhile(side)
		return math.IsInf(edge, 0) || s.beyond(-side, edge+float64(side)*hair)
	}
	return !s.tooFew() && ruledOut(up) && ruledOut(down)
}

// pairsNeeded counts the pairs so far over and over until the decision is final.
func pairsNeeded(samples []sample) int {
	const hopeless = 1_000_000
	have := 0
	for _, s := range samples {
		have = max(have, len(s.pairs))
	}
	if have == 0 {
		return 0
	}
	forecast := slices.Clone(samples)
	for pairs := have + 1; pairs < hopeless; pairs += 1 + pairs/8 {
		for i := range forecast {
			forecast[i].repeats = float64(pairs) / float64(have)
		}
		if decide(forecast).Final {
			return pairs
		}
	}
	return 0
}
