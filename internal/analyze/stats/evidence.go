package stats

import "math"

// A direction is a side of a ratio, and the sign of its logarithm.
type direction float64

const (
	down direction = -1
	up   direction = +1
)

// A bet stakes part of its wealth, pair after pair, on the log ratio x falling
// on one side of a supposed centre. Its wealth is multiplied by
//
//	1 + stake × clip((x − centre) / scale)
//
// where clip limits to [−1, 1]. Clip is odd, so the bet is fair if x is
// symmetric about the centre, and by Ville's inequality the chance that a unit
// of wealth ever grows to 1/α is at most α. Clip is bounded, so one wild run
// costs no more than the stake. Clip never falls, so refuted centres form a
// half-line.
type bet struct {
	scale float64 // the distance in log ratio that wins or loses the whole stake
	stake float64
	funds float64 // starting wealth; all bets together start with 1
}

// bets spreads the wealth over sizes of noise and of effect, as neither is
// known beforehand. The spread affects only how soon a verdict comes, never its
// validity. It favours noise near 10%, which is usual on a shared machine.
var bets = [...]bet{
	// All on the sign: settles exact counts and gross changes in the fewest pairs.
	{scale: 1e-9, stake: 1, funds: 0.25},

	{scale: 0.005, stake: 0.6, funds: 0.03},
	{scale: 0.005, stake: 0.2, funds: 0.02},
	{scale: 0.03, stake: 0.8, funds: 0.06},
	{scale: 0.03, stake: 0.3, funds: 0.04},
	{scale: 0.12, stake: 0.85, funds: 0.24},
	{scale: 0.12, stake: 0.5, funds: 0.20},
	{scale: 0.12, stake: 0.2, funds: 0.06},
	{scale: 0.4, stake: 0.8, funds: 0.07},
	{scale: 0.4, stake: 0.25, funds: 0.03},
}

// wealth is what the bets hold after backing side of centre on every pair.
// It may be +Inf.
func (s sample) wealth(side direction, centre float64) float64 {
	var total float64
	for _, b := range bets {
		total += b.funds * math.Exp(s.repeats*b.logGrowth(s.logRatios, side, centre))
	}
	return total
}

func (b bet) logGrowth(logRatios []float64, side direction, centre float64) float64 {
	// Multiplying a block at a time saves logarithms, and cannot overflow.
	const block = 256
	slope := float64(side) / b.scale
	var sum float64
	for ; len(logRatios) > 0; logRatios = logRatios[min(block, len(logRatios)):] {
		product := 1.0
		for _, x := range logRatios[:min(block, len(logRatios))] {
			win := (x - centre) * slope
			if win > 1 {
				win = 1
			} else if win < -1 {
				win = -1
			}
			product *= 1 + b.stake*win
		}
		sum += math.Log(product)
	}
	return sum
}

// beyond reports whether the whole interval lies on that side of centre.
//
// A real change can skew the ratios, so that bets on the typical pair and bets
// on the large ones win in opposite directions. Such a centre stays in the
// interval, and so does the median, so the interval is never empty.
func (s sample) beyond(side direction, centre float64) bool {
	return float64(side)*(s.median-centre) > 0 &&
		s.wealth(side, centre) >= s.proof &&
		s.wealth(-side, centre) < s.proof
}

// farthest exceeds the log ratio of any two real measurements but zero.
const farthest = 50

// bound is the end of the interval on that side, as a log ratio. It may be infinite.
func (s sample) bound(side direction) float64 {
	outside, inside := float64(side)*farthest, -float64(side)*farthest
	switch {
	case !s.beyond(-side, outside):
		return math.Inf(int(side))
	case s.beyond(-side, inside):
		return math.Inf(-int(side))
	}
	for math.Abs(outside-inside) > 1e-8 {
		if middle := (outside + inside) / 2; s.beyond(-side, middle) {
			outside = middle
		} else {
			inside = middle
		}
	}
	return outside
}

// tooFew reports whether even winning every bet would have proved nothing yet.
func (s sample) tooFew() bool {
	var best float64
	for _, b := range bets {
		best += b.funds * math.Pow(1+b.stake, s.repeats*float64(len(s.logRatios)))
	}
	return best < s.proof
}
