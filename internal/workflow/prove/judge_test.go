package prove

import (
	"math"
	"regexp"
	"testing"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

const mib = 1 << 20

// A figure is a metric before and after. The value after is off by a share, the noise, up and down in turn.
type figure struct{ before, after, noise float64 }

type figures map[metric.Name]figure

// proofOf returns an unjudged proof of so many pairs.
func proofOf(pairs int, all figures) *report.Proof {
	p := report.NewProof(nil, "", "")
	for i := range pairs {
		pair := report.Pair{Before: report.Run{Values: report.Values{}}, After: report.Run{Values: report.Values{}}}
		for name, f := range all {
			pair.Before.Values[name] = f.before
			pair.After.Values[name] = f.after * (1 + f.noise*float64(i%3-1))
		}
		p.Runs = append(p.Runs, pair)
	}
	return p
}

func TestJudge(t *testing.T) {
	const cpu, wall, memory, p99 = metric.ProcessCPU, metric.ProcessWall, metric.ProcessPeakRSS, metric.LoadP99
	same, halved, noisy := figure{1, 1, 0}, figure{2, 1, 0}, figure{1, 1, 0.5}
	tripled := figure{50 * mib, 150 * mib, 0}
	trade := figures{cpu: halved, memory: tripled}
	for _, c := range []struct {
		name     string
		figures  figures
		criteria Criteria
		differs  bool
		verdict  report.ProofVerdict
		cause    report.Cause
		summary  string
	}{
		{name: "a gain", figures: figures{cpu: halved, wall: same}, verdict: report.Better, summary: `^50% less CPU$`},
		{name: "a loss", figures: figures{cpu: {1, 1.2, 0}}, verdict: report.Worse, summary: `^20% more CPU$`},
		{name: "neither", figures: figures{cpu: same}, verdict: report.NoDifference, summary: `5% or more .* ruled out`},
		{name: "noise", figures: figures{cpu: noisy}, verdict: report.Inconclusive, summary: `^too noisy to tell; .* add --max-time`},
		{name: "a gain under the effect", figures: figures{cpu: {1, 0.9, 0}}, criteria: Criteria{Effect: 0.2}, verdict: report.NoDifference},
		{
			name: "a gain with other output", figures: figures{cpu: halved}, differs: true,
			verdict: report.Mixed, cause: report.OtherOutput, summary: `less CPU, but the output differs`,
		},
		{name: "any output", figures: figures{cpu: halved}, differs: true, criteria: Criteria{AnyOutput: true}, verdict: report.Better},

		{name: "a trade", figures: trade, verdict: report.Mixed, summary: `less CPU, but 3 times the memory`},
		{name: "a trade within the allowance", figures: trade, criteria: Criteria{Memory: 150 * mib}, verdict: report.Better},
		{
			name: "one run past the allowance", figures: figures{cpu: halved, memory: {50 * mib, 150 * mib, 0.1}},
			criteria: Criteria{Memory: 160 * mib}, verdict: report.Worse, cause: report.OverMemory,
			summary: `165 MiB, over the 160 MiB`,
		},
		{
			name: "memory that buys nothing", figures: figures{cpu: same, memory: tripled},
			criteria: Criteria{Memory: AnyMemory}, verdict: report.Worse,
		},
		{
			name: "an allowance forgives only memory", figures: figures{cpu: halved, memory: tripled, p99: {1, 2, 0}},
			criteria: Criteria{Memory: AnyMemory}, verdict: report.Mixed,
		},

		{
			name:    "gains are told while latency is in doubt",
			figures: figures{cpu: {1, 0.6, 0}, memory: {50 * mib, 15 * mib, 0}, p99: {1, 1.25, 0.22}},
			verdict: report.Inconclusive, summary: `^40% less CPU, 70% less memory; not settled: p99 latency \(\+25% so far\); .* add --max-time`,
		},
		{
			name: "what is steady is told", figures: figures{cpu: same, wall: noisy},
			verdict: report.Inconclusive, summary: `^no worthwhile change in CPU; too noisy to tell for time `,
		},
		{
			name: "memory that may have bought something", figures: figures{cpu: noisy, memory: tripled},
			verdict: report.Worse, summary: `^3 times the memory; not settled: CPU`,
		},
	} {
		p := proofOf(18, c.figures)
		p.SameOutput = new(!c.differs)
		Judge(p, c.criteria)
		if p.Verdict != c.verdict || p.Cause != c.cause || !regexp.MustCompile(c.summary).MatchString(p.Summary) {
			t.Errorf("%s: %s (%s): %s\nwant %s (%s): %s", c.name, p.Verdict, p.Cause, p.Summary, c.verdict, c.cause, c.summary)
		}
	}
}

func TestAFailureOverrulesTheStatistics(t *testing.T) {
	for cause, want := range map[report.Cause]report.ProofVerdict{report.BeforeFails: report.Inconclusive, report.AfterFails: report.Worse} {
		p := proofOf(18, figures{metric.ProcessCPU: {2, 1, 0}})
		p.Cause = cause
		Judge(p, Criteria{})
		if p.Verdict != want {
			t.Errorf("%s: %s, want %s", cause, p.Verdict, want)
		}
	}
}

func TestARowAddsUp(t *testing.T) {
	// The machine drifts: most pairs rise by 2%, yet the median after is below the median before.
	p := report.NewProof(nil, "", "")
	for _, pair := range [][2]float64{{100, 102}, {150, 153}, {168, 157}, {200, 204}, {250, 120}} {
		run := func(side int) report.Run { return report.Run{Values: report.Values{metric.ProcessCPU: pair[side]}} }
		p.Runs = append(p.Runs, report.Pair{Before: run(before), After: run(after)})
	}
	Judge(p, Criteria{})
	if c := p.Changes[metric.ProcessCPU]; c.Before != 168 || *c.Ratio != 1.02 || math.Abs(c.After-171.36) > 1e-9 {
		t.Errorf("%v to %v is said to be a ratio of %v", c.Before, c.After, *c.Ratio)
	}
}

func TestOnePairHasNoIntervals(t *testing.T) {
	p := &prover{proof: proofOf(1, figures{metric.ProcessCPU: {2, 1, 0}}), pairTime: time.Millisecond}
	for range p.countPairs() {
		s := &report.Subject{Metrics: metric.Set{}}
		s.Metrics.Count(metric.AllocBytes, 100)
		p.whole.addProbed([2][]*report.Subject{{s}, {s}})
	}
	p.conclude()
	for _, name := range []metric.Name{metric.ProcessCPU, metric.AllocBytes} {
		if c := p.proof.Changes[name]; c.Pairs != 1 || c.Low != nil || c.High != nil {
			t.Errorf("%s: %+v", name, c)
		}
	}
}
