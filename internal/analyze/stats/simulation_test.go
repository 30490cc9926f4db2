package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gotoll/internal/core/report"
)

// A machine makes pairs of runs with drifting, skewed and heavy-tailed noise.
type machine struct {
	*rand.Rand
	noise float64 // about the standard deviation of a pair's log ratio of CPU
	drift float64 // log of how slow the machine is now
	runs  int
}

func newMachine(seed int, noise float64) *machine {
	return &machine{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), noise: noise}
}

// jitter has variance near 1: one run in twelve is held up by a neighbour.
func (m *machine) jitter() float64 {
	x := 0.75 * m.NormFloat64()
	if m.IntN(12) == 0 {
		x += 1.65 * m.ExpFloat64()
	}
	return x
}

// An effect is the true ratio of each metric, in the order of serverMetrics.
type effect [4]float64

var nothing = effect{1, 1, 1, 1}

func serverMetrics() []Series {
	return []Series{
		{Metric: Metric{Name: "cpu", Role: Primary, Weight: 6, RelativeFloor: 0.05}},
		{Metric: Metric{Name: "wall", Role: Primary, Weight: 2, RelativeFloor: 0.05}},
		{Metric: Metric{Name: "rss", Role: Primary, Weight: 1, RelativeFloor: 0.10, AbsoluteFloor: 4, Trade: Traded}},
		{Metric: Metric{Name: "p99", Role: Secondary, Weight: 1, RelativeFloor: 0.10}},
	}
}

func (m *machine) run(e effect) effect {
	m.runs++
	m.drift += 0.002 + 0.02*m.NormFloat64()
	slow := m.drift + 0.02*float64(m.runs%2) // the first run of a pair finds cold caches
	each := 0.99 * m.noise / math.Sqrt2
	cpu := each * m.jitter()
	return effect{
		e[0] * math.Exp(slow+cpu),
		e[1] * math.Exp(slow+0.8*cpu+0.6*each*m.jitter()),
		e[2] * 100 * math.Exp(0.04*m.jitter()),
		e[3] * math.Exp(slow+0.35*m.jitter()),
	}
}

func (m *machine) addPair(series []Series, e effect) {
	var before, after effect
	if m.IntN(2) == 0 {
		before, after = m.run(nothing), m.run(e)
	} else {
		after, before = m.run(e), m.run(nothing)
	}
	for i := range series {
		series[i].Pairs = append(series[i].Pairs, Pair{before[i], after[i]})
	}
}

// prove looks after every pair, as a proof does.
func (m *machine) prove(e effect, limit int) (verdict report.ProofVerdict, pairs int) {
	series := serverMetrics()
	for pairs = 1; ; pairs++ {
		m.addPair(series, e)
		if d := Decide(series); d.Final || pairs == limit {
			return d.Verdict, pairs
		}
	}
}

func TestSimulatedProofs(t *testing.T) {
	const trials = 300
	for _, c := range []struct {
		name        string
		effect      effect
		noise       float64
		limit       int
		want        []report.ProofVerdict
		atLeast     float64 // share of the trials that must end in want
		medianPairs int     // at most
	}{
		{"no change is rarely called one", nothing, 0.13, 400, []report.ProofVerdict{report.NoDifference, report.Inconclusive}, 0.95, 400},
		{"no change ends as no-difference", nothing, 0.10, 300, []report.ProofVerdict{report.NoDifference}, 0.93, 130},
		{"no change on a quiet machine", nothing, 0.01, 100, []report.ProofVerdict{report.NoDifference}, 0.95, 30},
		{"10% saving", effect{0.9, 0.9, 1, 1}, 0.10, 50, []report.ProofVerdict{report.Better}, 0.97, 25},
		{"10% saving in more noise", effect{0.9, 0.9, 1, 1}, 0.13, 50, []report.ProofVerdict{report.Better}, 0.90, 30},
		{"10% saving in CPU alone", effect{0.9, 1, 1, 1}, 0.13, 50, []report.ProofVerdict{report.Better}, 0.90, 30},
		{"50% saving", effect{0.5, 0.5, 1, 1}, 0.13, 30, []report.ProofVerdict{report.Better}, 0.97, 9},
		{"10% regression", effect{1.1, 1.1, 1, 1}, 0.13, 150, []report.ProofVerdict{report.Worse}, 0.97, 40},
		{"a just worthwhile regression is not waved through", effect{1.05, 1, 1, 1}, 0.13, 250, []report.ProofVerdict{report.Worse, report.Inconclusive}, 0.95, 250},
		{"a tiny saving is not better", effect{0.99, 0.99, 1, 1}, 0.01, 100, []report.ProofVerdict{report.NoDifference}, 0.95, 30},
		{"less CPU for more memory", effect{0.5, 0.5, 1.3, 1}, 0.13, 50, []report.ProofVerdict{report.Mixed}, 0.98, 13},
		{"a little less CPU for more memory", effect{0.9, 0.9, 2, 1}, 0.13, 80, []report.ProofVerdict{report.Mixed}, 0.95, 30},
		{"less CPU for twice the tail latency", effect{0.5, 0.5, 1, 2}, 0.13, 80, []report.ProofVerdict{report.Mixed}, 0.90, 25},
		{"only tail latency regresses", effect{1, 1, 1, 1.5}, 0.13, 200, []report.ProofVerdict{report.Worse}, 0.95, 60},
	} {
		t.Run(c.name, func(t *testing.T) {
			verdicts := map[report.ProofVerdict]int{}
			var lengths []int
			for seed := range trials {
				verdict, pairs := newMachine(seed, c.noise).prove(c.effect, c.limit)
				verdicts[verdict]++
				lengths = append(lengths, pairs)
			}
			slices.Sort(lengths)
			t.Logf("%v; pairs: median %d, 90th percentile %d", verdicts, lengths[trials/2], lengths[trials*9/10])

			wanted := 0
			for _, v := range c.want {
				wanted += verdicts[v]
			}
			if float64(wanted) < c.atLeast*trials {
				t.Errorf("%d of %d ended in %v, want at least %.0f%%", wanted, trials, c.want, 100*c.atLeast)
			}
			if lengths[trials/2] > c.medianPairs {
				t.Errorf("the median proof took %d pairs, want at most %d", lengths[trials/2], c.medianPairs)
			}
		})
	}
}

func TestSimulatedNoiseIsAsStated(t *testing.T) {
	m, series := newMachine(0, 0.13), serverMetrics()
	const pairs = 20000
	for range pairs {
		m.addPair(series, nothing)
	}
	var variance, fourth float64
	for _, p := range series[0].Pairs {
		variance += math.Pow(p.logRatio(), 2) / pairs
		fourth += math.Pow(p.logRatio(), 4) / pairs
	}
	deviation, kurtosis := math.Sqrt(variance), fourth/(variance*variance)
	if math.Abs(deviation-0.13) > 0.005 || kurtosis < 5 {
		t.Errorf("deviation %.3f and kurtosis %.1f, want 0.13 and at least 5", deviation, kurtosis)
	}
}

func TestIntervalsCoverAtEveryLook(t *testing.T) {
	const trials, looks = 300, 100
	truth := effect{0.8, 0.9, 1.2, 1}
	missed := 0
	for seed := range trials {
		m, series := newMachine(seed, 0.13), serverMetrics()
		for range looks {
			m.addPair(series, truth)
			miss := false
			for i, s := range deciding(series) {
				miss = miss || s.beyond(up, math.Log(truth[i])) || s.beyond(down, math.Log(truth[i]))
			}
			if miss {
				missed++
				break
			}
		}
	}
	t.Logf("some interval missed at some look in %d of %d", missed, trials)
	if missed > trials*errorBudget {
		t.Errorf("%d of %d missed, want at most 5%%", missed, trials)
	}
}

func TestPairsNeededIsOfTheRightSize(t *testing.T) {
	const trials = 100
	var forecasts []int
	for seed := range trials {
		m, series := newMachine(seed, 0.13), serverMetrics()
		for range 30 {
			m.addPair(series, nothing)
		}
		if r := Compare(series); r.PairsNeeded > 30 {
			forecasts = append(forecasts, r.PairsNeeded)
		}
	}
	slices.Sort(forecasts)
	n := len(forecasts)
	t.Logf("%d forecasts: 10th percentile %d, median %d, 90th %d", n, forecasts[n/10], forecasts[n/2], forecasts[n*9/10])
	// Such proofs really take 100 to 150 pairs.
	if n < trials*9/10 || forecasts[n/2] < 100 || forecasts[n/2] > 300 {
		t.Errorf("%d forecasts with median %d, want at least 90 with median 100 to 300", n, forecasts[n/2])
	}
}

// At one deviation, noise without outliers hides an effect best, as more of it
// falls on the typical pair.
func TestPowerInNormalNoise(t *testing.T) {
	const trials, limit = 500, 50
	found := 0
	for seed := range trials {
		random, series := rand.New(rand.NewPCG(uint64(seed), 2)), serverMetrics()
		for range limit {
			noise := 0.13 * random.NormFloat64() // wall time follows CPU, so adds no evidence
			for i, after := range []float64{0.9 * math.Exp(noise), 0.9 * math.Exp(noise), 1, 1} {
				series[i].Pairs = append(series[i].Pairs, Pair{1, after})
			}
			if d := Decide(series); d.Final {
				if d.Verdict == report.Better {
					found++
				}
				break
			}
		}
	}
	t.Logf("found in %d of %d", found, trials)
	if found < trials*9/10 {
		t.Errorf("a 10%% saving was found in %d of %d, want 9 in 10", found, trials)
	}
}
