package prove

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gotoll/internal/analyze/budget"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/repeat"
)

// enoughCounts pairs span their median ratio with 97% confidence, whatever the noise.
const enoughCounts = 6

// countPairs returns how many probed pairs fit in a fifth of the time. They never outnumber the timed ones.
func (p *prover) countPairs() int {
	if p.SkipCounts {
		return 0
	}
	fit := int(p.limit() / 5 / max(p.pairTime, 1))
	return max(1, min(fit, enoughCounts, len(p.proof.Runs)))
}

// count runs builds with probes, for what plain ones cannot tell: allocation, GC and the lines that changed.
func (p *prover) count(ctx context.Context) error {
	building := time.Now()
	probed, err := p.build(ctx, true)
	p.began = p.began.Add(time.Since(building))
	if err != nil {
		return err
	}
	for n := range p.countPairs() {
		p.Progress(fmt.Sprintf("counting with probes, pair %d of %d", n+1, p.countPairs()))
		outcomes, err := p.runPair(ctx, probed)
		if err != nil {
			return err
		}
		var subjects [2][]*report.Subject
		for side, o := range outcomes {
			if o.Failure != nil {
				p.say("Counts and lines are missing or from fewer runs, as a run with probes failed: %s", o.Failure)
				return nil
			}
			subjects[side] = Subjects(ctx, probed[side], o, false)
		}
		p.addProbed(outcomes, subjects)
	}
	if !p.whole.probed[0][after].Has(metric.CPUSamples) {
		p.say("Measured without probes, so GC figures come from gctrace and no line is named. `gotoll run` says why.")
	}
	return p.countNewBenchmarks(ctx, probed[after])
}

// countNewBenchmarks runs those that only the side after has. They have nothing to be
// compared with, but a budget that needs no base holds for them too.
func (p *prover) countNewBenchmarks(ctx context.Context, probed *repeat.Trial) error {
	if len(p.oneSided[after]) == 0 || !slices.ContainsFunc(p.Budgets, func(b budget.Budget) bool { return !b.Relative }) {
		return nil
	}
	p.Progress("counting the new benchmarks")
	o, err := probed.Run(ctx, probed.WithBenchmarks(p.work, p.oneSided[after]))
	if err != nil {
		return err
	}
	p.noteFailure(after, o)
	subjects := Subjects(ctx, probed, o, false)
	for _, b := range o.Benchmarks {
		if s := subjectOf(b, subjects); s != nil {
			s.Name = b.Label()
			p.newBenchmarks = append(p.newBenchmarks, s)
		}
	}
	return nil
}
