package stats

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"gotoll/internal/core/report"
)

func constant(m Metric, before, after float64, pairs int) Series {
	return Series{m, slices.Repeat([]Pair{{before, after}}, pairs)}
}

func interval(c Change) string {
	text, err := json.Marshal([]*float64{c.Low, c.Ratio, c.High})
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func TestOneMetric(t *testing.T) {
	cost := Metric{Role: Primary, RelativeFloor: 0.05}
	rate := Metric{Role: Primary, RelativeFloor: 0.05, HigherIsBetter: true}
	memory := Metric{Role: Primary, RelativeFloor: 0.10, AbsoluteFloor: 4}
	for _, c := range []struct {
		name     string
		series   Series
		verdict  report.ProofVerdict
		interval string
	}{
		{"no pairs", constant(cost, 1, 1, 0), report.Inconclusive, "[null,null,null]"},
		{"too few", constant(cost, 2, 1, 3), report.Inconclusive, "[null,0.5,null]"},
		{"halved", constant(cost, 2, 1, 12), report.Better, "[0.5,0.5,0.5]"},
		{"doubled", constant(cost, 1, 2, 12), report.Worse, "[2,2,2]"},
		{"thousands of pairs", constant(cost, 1, 2, 3000), report.Worse, "[2,2,2]"},
		{"higher is better", constant(rate, 1, 2, 12), report.Better, "[2,2,2]"},
		{"ties", constant(cost, 7, 7, 12), report.NoDifference, "[1,1,1]"},
		{"ties without a floor", constant(Metric{Role: Primary}, 7, 7, 12), report.NoDifference, "[1,1,1]"},
		{"certain but tiny", constant(cost, 100, 99, 12), report.NoDifference, "[0.99,0.99,0.99]"},
		{"zero on both sides", constant(cost, 0, 0, 12), report.NoDifference, "[1,1,1]"},
		{"to zero", constant(cost, 5, 0, 12), report.Better, "[0,0,0]"},
		{"from zero", constant(cost, 0, 5, 12), report.Worse, "[null,null,null]"},
		{"under the absolute floor", constant(memory, 5, 2, 12), report.NoDifference, "[0.4,0.4,0.4]"},
		{"over both floors", constant(memory, 5, 10, 12), report.Worse, "[2,2,2]"},
		{"from zero to little", constant(memory, 0, 1, 12), report.NoDifference, "[null,null,null]"},
		{"from zero to much", constant(memory, 0, 50, 12), report.Worse, "[null,null,null]"},
		{"unusable values", constant(cost, math.NaN(), -1, 12), report.Inconclusive, "[null,null,null]"},
	} {
		r := Compare([]Series{c.series})
		change := r.Changes[0]
		if r.Verdict != c.verdict || change.Verdict != c.verdict || interval(change) != c.interval {
			t.Errorf("%s: %s (alone, %s) %s, want %s %s", c.name, r.Verdict, change.Verdict, interval(change), c.verdict, c.interval)
		}
		if want := c.verdict == report.Inconclusive; change.TooFew != want || r.Final == want {
			t.Errorf("%s: TooFew is %v and Final is %v", c.name, change.TooFew, r.Final)
		}
		if _, err := json.Marshal(r); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestShownMetricsHaveNoSay(t *testing.T) {
	shown := constant(Metric{Name: "cycles"}, 1, 9, 12)
	if d := Decide([]Series{shown}); d.Verdict != report.Inconclusive {
		t.Errorf("alone: %v", d)
	}
	r := Compare([]Series{constant(Metric{Role: Primary, RelativeFloor: 0.05}, 1, 1, 12), shown})
	if r.Verdict != report.NoDifference || r.Changes[1].Verdict != report.Worse {
		t.Errorf("verdict %s with cycles %s, want no-difference with worse", r.Verdict, r.Changes[1].Verdict)
	}
}

func TestASuspectMetricDelaysTheVerdict(t *testing.T) {
	// The heavier metric is proved some pairs before the lighter one.
	trade := func(cpu, rss float64, pairs int) []Series {
		return []Series{
			constant(Metric{Role: Primary, Weight: 50, RelativeFloor: 0.05}, 1, cpu, pairs),
			constant(Metric{Role: Primary, Weight: 1, RelativeFloor: 0.10}, 1, rss, pairs),
		}
	}
	if d := Decide(trade(2, 0.5, 8)); d != (Decision{report.Worse, false}) {
		t.Errorf("more CPU, perhaps less memory: %v", d)
	}
	r := Compare(trade(0.5, 2, 8))
	if r.Decision != (Decision{report.Inconclusive, false}) {
		t.Errorf("less CPU, perhaps more memory: %v", r.Decision)
	}
	if d := Decide(trade(0.5, 2, r.PairsNeeded)); d != (Decision{report.Mixed, true}) {
		t.Errorf("after the %d pairs that were forecast: %v", r.PairsNeeded, d)
	}
}

func TestSkewedRatiosKeepAnInterval(t *testing.T) {
	// Most pairs are a little better and many are far worse.
	pairs := slices.Repeat([]Pair{{100, 98}, {100, 98}, {100, 150}}, 300)
	c := Compare([]Series{{Metric{Role: Primary}, pairs}}).Changes[0]
	if !(*c.Low <= *c.Ratio && *c.High > 1) || c.Verdict != report.Inconclusive {
		t.Errorf("%s %s, want an interval over both the median and 1", c.Verdict, interval(c))
	}
}

func TestVerdictsAgreeWithIntervals(t *testing.T) {
	seen := map[report.ProofVerdict]bool{}
	for seed := range 60 {
		m, series := newMachine(seed, 0.06), serverMetrics()[:1]
		for range 20 + seed {
			m.addPair(series, effect{0.9 + 0.05*float64(seed%5), 1, 1, 1})
		}
		r := Compare(series)
		c, want := r.Changes[0], report.Inconclusive
		switch {
		case *c.High < 1 && *c.Ratio <= 0.95:
			want = report.Better
		case *c.Low > 1 && *c.Ratio >= 1.05:
			want = report.Worse
		case *c.Low > 0.95 && *c.High < 1.05:
			want = report.NoDifference
		}
		if r.Verdict != want || r.Decision != Decide(series) {
			t.Errorf("seed %d: %s for %s, want %s", seed, r.Verdict, interval(c), want)
		}
		seen[want] = true
	}
	if len(seen) != 4 {
		t.Errorf("only %v were exercised", seen)
	}
}

func TestALossInATradedMetricWaitsForWhatItBought(t *testing.T) {
	// The noise in CPU hides whether it fell, long after the memory is known to have doubled.
	noisy := Series{Metric{Role: Primary, RelativeFloor: 0.05}, slices.Repeat([]Pair{{100, 80}, {100, 120}}, 6)}
	same := constant(noisy.Metric, 1, 1, 12)
	halved := constant(noisy.Metric, 2, 1, 12)
	for _, c := range []struct {
		cpu   Series
		trade Trade
		want  Decision
	}{
		{noisy, NotTraded, Decision{report.Worse, true}},
		{noisy, Traded, Decision{report.Worse, false}},
		{noisy, Allowed, Decision{report.Worse, false}},
		{same, Traded, Decision{report.Worse, true}},
		{same, Allowed, Decision{report.Worse, true}},
		{halved, Traded, Decision{report.Mixed, true}},
		{halved, Allowed, Decision{report.Better, true}},
	} {
		memory := constant(Metric{Role: Primary, RelativeFloor: 0.1, Trade: c.trade}, 1, 2, 12)
		if got := Decide([]Series{c.cpu, memory}); got != c.want {
			t.Errorf("CPU %v, trade %v: %v, want %v", c.cpu.Pairs[:2], c.trade, got, c.want)
		}
	}
}

func TestBetsStartWithOneUnit(t *testing.T) {
	var funds float64
	for _, b := range bets {
		funds += b.funds
		if b.stake > 1 {
			t.Errorf("%+v can lose more than it has", b)
		}
	}
	if math.Abs(funds-1) > 1e-12 {
		t.Errorf("funds add up to %v: the error bound needs 1", funds)
	}
}

func BenchmarkLook(b *testing.B) {
	for _, pairs := range []int{100, 3000} {
		m, series := newMachine(0, 0.13), serverMetrics()
		for range pairs {
			m.addPair(series, nothing)
		}
		b.Run(fmt.Sprint("Decide/", pairs), func(b *testing.B) {
			for b.Loop() {
				Decide(series)
			}
		})
		b.Run(fmt.Sprint("Compare/", pairs), func(b *testing.B) {
			for b.Loop() {
				Compare(series)
			}
		})
	}
}
