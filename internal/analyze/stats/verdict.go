package stats

import (
	"math"
	"slices"

	"gotoll/internal/core/report"
)

// A Decision is the verdict on the pairs so far.
type Decision struct {
	Verdict report.ProofVerdict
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
	var gain, plainLoss, tradedLoss standing
	for _, s := range samples {
		if !s.OnlyLoses {
			gain = max(gain, s.standing(s.goodSide()))
		}
	}
	for _, s := range samples {
		switch {
		case s.Trade == NotTraded:
			plainLoss = max(plainLoss, s.standing(-s.goodSide()))
		case s.Trade == Traded || gain != moved:
			tradedLoss = max(tradedLoss, s.standing(-s.goodSide()))
		}
	}
	loss := max(plainLoss, tradedLoss)
	switch {
	case gain == moved && loss == moved:
		return Decision{report.Mixed, true}
	case plainLoss == moved:
		return Decision{report.Worse, gain == unmoved}
	case tradedLoss == moved:
		return Decision{report.Worse, gain == unmoved && nothingBought(samples)}
	case gain == moved && loss == unmoved:
		return Decision{report.Better, true}
	case gain == unmoved && loss == unmoved && primariesSteady(samples):
		return Decision{report.NoDifference, true}
	}
	return Decision{report.Inconclusive, false}
}

// nothingBought reports whether a gain is ruled out in each primary metric that a trade could have bought.
func nothingBought(samples []sample) bool {
	return !slices.ContainsFunc(samples, func(s sample) bool {
		return s.Role == Primary && s.Trade == NotTraded && !s.ruledOut(s.goodSide())
	})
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

// ruledOut reports whether the interval excludes every worthwhile change to that side.
func (s sample) ruledOut(side direction) bool {
	// Without a floor, only exact ties are steady; they need a hair's room.
	const hair = 1e-8
	edge := s.worthwhile(side)
	return math.IsInf(edge, 0) || s.beyond(-side, edge+float64(side)*hair)
}

func (s sample) steady() bool { return !s.tooFew() && s.ruledOut(up) && s.ruledOut(down) }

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
