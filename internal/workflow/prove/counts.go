package prove

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gotoll/internal/analyze/diff"
	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/workflow/pipeline"
)

// enoughCounts pairs span their median ratio with 97% confidence, whatever the noise.
const enoughCounts = 6

// counts is what probed runs gave.
type counts struct {
	pairs [][2]metric.Set
	// whole sums each side's runs, which gives its lines the most samples.
	whole [2]*report.Subject
}

// countPairs returns how many probed pairs fit in a fifth of the time.
func (p *prover) countPairs() int {
	if p.SkipCounts {
		return 0
	}
	return min(max(int(p.limit()/5/max(p.pairTime, 1)), 1), enoughCounts)
}

func (p *prover) count(ctx context.Context) (*counts, error) {
	building := time.Now()
	probed, err := p.build(ctx, true)
	if err != nil {
		return nil, err
	}
	p.began = p.began.Add(time.Since(building))
	c := new(counts)
	var subjects [2][]*report.Subject
	for n := range p.countPairs() {
		p.Progress(fmt.Sprintf("counting with probes, pair %d of %d", n+1, p.countPairs()))
		outcomes, err := p.runPair(ctx, probed)
		if err != nil {
			return nil, err
		}
		var pair [2]metric.Set
		for i, o := range outcomes {
			if o.Failure != "" {
				p.say("Counts and lines are missing, as a run with probes failed: %s", o.Failure)
				return nil, nil
			}
			measured := subjectsOf(ctx, probed[i], o)
			pair[i], subjects[i] = diff.Sum(measured).Metrics, append(subjects[i], measured...)
		}
		c.pairs = append(c.pairs, pair)
	}
	for i := range subjects {
		c.whole[i] = diff.Mean(subjects[i], len(c.pairs))
	}
	return c, nil
}

// subjectsOf returns the benchmarks of a run if it had any, and otherwise its processes.
func subjectsOf(ctx context.Context, t *repeat.Trial, o *repeat.Outcome) []*report.Subject {
	r := pipeline.Report(ctx, o.Recording, pipeline.Source{Files: o.Files, Build: t.Builder})
	return slices.DeleteFunc(r.Subjects, func(s *report.Subject) bool {
		return len(o.Benchmarks) > 0 && s.Kind != model.Benchmark
	})
}

// addTo gives the proof each metric that only probes see, and the lines that changed.
func (c *counts) addTo(p *prover) {
	if c == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.pairs[0][after])) {
		// Times come from plain builds alone, and the rest is about the measuring.
		aside := []metric.Name{metric.ProcessCPU, metric.ProcessWall, metric.ProcessPeakRSS, metric.ProcessQueued, metric.ProbeCPU, metric.CPUSamples}
		if _, timed := p.Changes[name]; !timed && !slices.Contains(aside, name) {
			if change, ok := c.change(name); ok {
				p.Changes[name] = change
			}
		}
	}
	p.Lines = diff.Lines(c.whole[before], c.whole[after], len(c.pairs))
	if !c.whole[after].Metrics.Has(metric.CPUSamples) {
		p.say("Measured without probes, so GC figures come from gctrace and no line is named. `gotoll run` says why.")
	}
}

// change bounds a metric's median ratio by the lowest and the highest.
func (c *counts) change(name metric.Name) (change report.Change, measured bool) {
	change = report.Change{Unit: name.Unit(), Pairs: len(c.pairs), Probed: true}
	var olds, nows, ratios []float64
	for _, pair := range c.pairs {
		if !pair[before].Has(name) || !pair[after].Has(name) {
			return change, false
		}
		one := report.NewChange(pair[before][name], pair[after][name])
		olds, nows, change.Basis = append(olds, one.Before), append(nows, one.After), metric.Weaker(change.Basis, one.Basis)
		if one.Ratio != nil {
			ratios = append(ratios, *one.Ratio)
		}
	}
	change.Before, change.After = stats.Median(olds), stats.Median(nows)
	if change.Before > 0 && len(ratios) < len(c.pairs) {
		change.Ratio = new(change.After / change.Before)
	} else if len(ratios) == len(c.pairs) {
		if change.Ratio = new(stats.Median(ratios)); len(ratios) > 1 {
			change.Low, change.High = new(slices.Min(ratios)), new(slices.Max(ratios))
		}
	}
	return change, true
}
