package prove

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// A timedMetric is one that plain builds give, with its say in the verdict.
type timedMetric struct {
	stats.Metric
	noun string // in a summary
}

// timedMetrics lists them. Memory must move further than time to matter.
func timedMetrics(effect float64) []timedMetric {
	shown := func(name metric.Name) timedMetric { return timedMetric{Metric: stats.Metric{Name: string(name)}} }
	return []timedMetric{
		{stats.Metric{Name: string(metric.ProcessCPU), Role: stats.Primary, Weight: 6, RelativeFloor: effect}, "CPU"},
		{stats.Metric{Name: string(metric.ProcessWall), Role: stats.Primary, Weight: 2, RelativeFloor: effect}, "time"},
		{stats.Metric{Name: string(metric.ProcessPeakRSS), Role: stats.Primary, Weight: 1, RelativeFloor: max(effect, 0.1), AbsoluteFloor: 4 << 20}, "memory"},
		{stats.Metric{Name: string(metric.LoadP99), Role: stats.Secondary, Weight: 1, RelativeFloor: max(effect, 0.1)}, "p99 latency"},
		shown(metric.LoadP50), shown(metric.LoadP90), shown(metric.LoadMax), shown(metric.LoadRate), shown(metric.LoadRequests), shown(metric.LoadErrors),
	}
}

// series returns the timed metrics that were measured.
func (p *prover) series() (all []stats.Series) {
	for _, m := range timedMetrics(p.Effect) {
		s := stats.Series{Metric: m.Metric}
		for _, pair := range p.Runs {
			old, hasOld := pair.Before.Values[metric.Name(m.Name)]
			if now, has := pair.After.Values[metric.Name(m.Name)]; has && hasOld {
				s.Pairs = append(s.Pairs, stats.Pair{Before: old, After: now})
			}
		}
		// The peak of a very short run can go unseen; a few sightings must not hold up the verdict.
		if len(s.Pairs) > len(p.Runs)/2 {
			all = append(all, s)
		}
	}
	return all
}

// medians returns the median of a series' ratios, and of its differences.
func medians(s stats.Series) (ratio, difference float64) {
	return stats.MedianOf(s.Pairs, func(p stats.Pair) float64 { return p.After / max(p.Before, 1e-12) }),
		stats.MedianOf(s.Pairs, func(p stats.Pair) float64 { return p.After - p.Before })
}

func (p *prover) soFar() string {
	first := p.series()[0] // the wall time is always there
	ratio, _ := medians(first)
	return strings.TrimPrefix(first.Name, "process.") + " " + unit.Change(ratio) + " so far"
}

// promising reports whether the pairs so far lean toward a worthwhile gain in CPU, time or memory.
func (p *prover) promising() bool {
	return slices.ContainsFunc(p.series(), func(s stats.Series) bool {
		ratio, difference := medians(s)
		return s.Role == stats.Primary && ratio < 1-s.RelativeFloor*0.8 && -difference > s.AbsoluteFloor
	})
}

func changeOf(c stats.Change, pairs int, u metric.Unit, basis metric.Basis) report.Change {
	return report.Change{Before: c.Before, After: c.After, Ratio: c.Ratio, Low: c.Low, High: c.High, Unit: u, Basis: basis, Pairs: pairs}
}

// conclude fills in the proof from what was measured. counted may be nil.
func (p *prover) conclude(counted *counts) {
	series := p.series()
	result := stats.Compare(series)
	for i, c := range result.Changes {
		name := metric.Name(c.Name)
		change := changeOf(c, len(series[i].Pairs), name.Unit(), p.bases[name])
		if series[i].Role != stats.Shown {
			change.Verdict = string(c.Verdict)
		}
		p.Changes[name] = change
	}
	p.compareBenchmarks()
	counted.addTo(p)
	p.Pairs, p.Seconds = len(p.Runs), time.Since(p.began).Seconds()
	p.Verdict, p.Summary = string(result.Verdict), p.moves()

	same, remark := p.outputs.compare()
	if p.SameOutput = same; remark != "" {
		p.say("%s", remark)
	}
	switch {
	case p.failed[before]:
		p.Verdict, p.Summary, p.SameOutput = string(stats.Inconclusive), "the side before fails", nil
	case p.failed[after]:
		p.Verdict, p.Summary, p.SameOutput = string(stats.Worse), "the side after fails", new(false)
	case result.Verdict == stats.Better && same != nil && !*same && !p.AnyOutput:
		p.Verdict, p.Summary = string(stats.Mixed), p.Summary+", but the output differs"
	case result.Verdict == stats.NoDifference:
		p.Summary = fmt.Sprintf("a change of %s or more in CPU or time is ruled out", unit.Percent(p.Effect))
	case result.Verdict == stats.Inconclusive && p.gaveUp:
		p.Summary = fmt.Sprintf("no sign of a gain of %s or more", unit.Percent(p.Effect))
	case result.Verdict == stats.Inconclusive:
		p.Summary = "too noisy to tell; " + p.advice(result.PairsNeeded)
	}
	p.checkBudgets(result, counted)
}

// moves words the metrics that decided the verdict.
func (p *prover) moves() string {
	words := map[string][]string{}
	for _, m := range timedMetrics(p.Effect) {
		switch c := p.Changes[metric.Name(m.Name)]; {
		case c.Ratio == nil:
		case *c.Ratio >= 2:
			words[c.Verdict] = append(words[c.Verdict], fmt.Sprintf("%s times the %s", unit.Count(*c.Ratio), m.noun))
		case *c.Ratio > 1:
			words[c.Verdict] = append(words[c.Verdict], unit.Percent(*c.Ratio-1)+" more "+m.noun)
		default:
			words[c.Verdict] = append(words[c.Verdict], unit.Percent(1-*c.Ratio)+" less "+m.noun)
		}
	}
	gains, losses := strings.Join(words[string(stats.Better)], ", "), strings.Join(words[string(stats.Worse)], ", ")
	if gains != "" && losses != "" {
		return gains + ", but " + losses
	}
	return gains + losses
}

// advice says how long would settle the proof.
func (p *prover) advice(pairsNeeded int) string {
	if pairsNeeded == 0 { // the pairs so far give no hint; four times as many halve an interval
		pairsNeeded = max(4*len(p.Runs), verdictPairs)
	}
	needed := (p.pairTime * time.Duration(pairsNeeded+1+enoughCounts) * 5 / 4).Truncate(10*time.Second) + 10*time.Second
	p.SecondsNeeded = needed.Seconds()
	return fmt.Sprintf("about %d pairs should settle it: add --max-time %v", pairsNeeded, needed)
}

func (p *prover) compareBenchmarks() {
	var series []stats.Series
	for _, pair := range p.Runs {
		for _, old := range pair.Before.Benchmarks {
			i := slices.IndexFunc(series, func(s stats.Series) bool { return s.Name == old.Name })
			j := slices.IndexFunc(pair.After.Benchmarks, func(b report.Benchmark) bool { return b.Name == old.Name })
			if j >= 0 && i < 0 {
				i, series = len(series), append(series, stats.Series{Metric: stats.Metric{Name: old.Name}})
			}
			if j >= 0 {
				series[i].Pairs = append(series[i].Pairs, stats.Pair{Before: old.Seconds, After: pair.After.Benchmarks[j].Seconds})
			}
		}
	}
	for i, c := range stats.Compare(series).Changes {
		p.Benchmarks = append(p.Benchmarks, report.BenchmarkChange{Name: c.Name, Change: changeOf(c, len(series[i].Pairs), metric.Seconds, metric.Counted)})
	}
}
