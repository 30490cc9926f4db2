package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gotoll/internal/analyze/budget"
	"gotoll/internal/analyze/diff"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/measure/repeat"
)

// A benchmark that seems to have changed is counted again, in new processes, until it no longer does or
// this is sure: after mostRuns of each side or, once that has taken confirmTime, after leastRuns.
const (
	leastRuns, mostRuns = 3, 8
	confirmTime         = 10 * time.Second
)

// A gated is one benchmark in a proof by counts. One that is new has no census before.
type gated struct {
	repeat.Benchmark
	isNew  bool
	census [2]diff.Census
	change *report.Comparison // nil if it is new
}

func (g *gated) hasChanged() bool {
	return g.change != nil && slices.ContainsFunc(diff.CensusMetrics(), func(name metric.Name) bool {
		return g.change.Changes[name].Verdict != report.NoDifference
	})
}

// gate compares what each benchmark allocates, and times nothing.
func (p *prover) gate(ctx context.Context) error {
	trials, err := p.build(ctx, true)
	if err != nil {
		return err
	}
	if why := cmp.Or(trials[before].Unprobed, trials[after].Unprobed); why != "" {
		return fmt.Errorf("--counts needs probes, and %s", why)
	}
	p.began = time.Now()
	defer func() { p.proof.Seconds = time.Since(p.began).Seconds() }()
	all, err := p.findBenchmarks(ctx, trials)
	open, confirming := slices.Clone(all), time.Time{}
	for runs := 1; err == nil && !p.failed() && len(open) > 0; runs++ {
		p.Progress(fmt.Sprintf("counting %s, run %d", unit.Counted(float64(len(open)), "benchmark"), runs))
		for side := 0; side < len(trials) && err == nil && !p.failed(); side++ {
			err = p.takeCensus(ctx, trials[side], side, open)
		}
		if err != nil || p.failed() {
			break
		}
		p.proof.Pairs, confirming = runs, cmp.Or(confirming, time.Now())
		for _, g := range open {
			if !g.isNew {
				g.change = diff.CompareCensuses(&g.census[before], &g.census[after], p.Effect)
			}
		}
		open = slices.DeleteFunc(open, func(g *gated) bool { return !g.hasChanged() })
		if runs >= mostRuns || runs >= leastRuns && time.Since(confirming) > cmp.Or(p.MaxTime, confirmTime) {
			break
		}
	}
	switch {
	case err != nil:
		return err
	case p.failed():
		Judge(p.proof, p.Criteria)
	default:
		p.concludeGate(all)
	}
	return nil
}

// findBenchmarks runs one iteration of each, to learn which both sides have and how many to count.
func (p *prover) findBenchmarks(ctx context.Context, trials [2]*repeat.Trial) (all []*gated, err error) {
	p.Progress("finding the benchmarks")
	var outcomes [2]*repeat.Outcome
	for side, t := range trials {
		outcomes[side], err = t.Run(ctx, repeat.Work{Census: true, Limit: repeat.Patience})
		if err != nil {
			return nil, err
		}
		if p.noteFailure(side, outcomes[side]); p.failed() {
			return nil, nil
		}
	}
	p.noteOneSided(outcomes)
	for _, b := range outcomes[after].Benchmarks {
		old, both := b.In(outcomes[before])
		b.Iterations = trials[after].CensusIterations(max(b.Seconds, old.Seconds))
		all = append(all, &gated{Benchmark: b, isNew: !both})
	}
	if len(outcomes[before].Benchmarks)+len(all) == 0 {
		return nil, NoBenchmarks{}
	}
	return all, nil
}

// NoBenchmarks is the error of a proof by counts whose workload runs none.
type NoBenchmarks struct{}

func (NoBenchmarks) Error() string {
	return "--counts compares benchmarks, and none ran; give a workload such as `test -bench . ./...`"
}

// takeCensus runs some benchmarks on one side.
func (p *prover) takeCensus(ctx context.Context, t *repeat.Trial, side int, benchmarks []*gated) error {
	benchmarks = slices.DeleteFunc(slices.Clone(benchmarks), func(g *gated) bool { return g.isNew && side == before })
	var wanted []repeat.Benchmark
	for _, g := range benchmarks {
		wanted = append(wanted, g.Benchmark)
	}
	if len(wanted) == 0 {
		return nil
	}
	o, err := t.Run(ctx, repeat.CensusOf(wanted))
	if err != nil {
		return err
	}
	if p.noteFailure(side, o); p.failed() {
		return nil
	}
	var all []*report.Site
	lines := make([][]*report.Site, len(benchmarks))
	for i, g := range benchmarks {
		b, ran := g.In(o)
		var whole bool
		if lines[i], whole = linesOf(b, o); !ran || !whole {
			return errors.New(g.Label() + " could not be counted on the side " + label(side) +
				": its name may change from run to run, or the probes' tables were full. Leave it out with -skip, or raise GOTOLL_TABLE_BYTES")
		}
		all = append(all, lines[i]...)
	}
	quoteLines(all, t, o)
	for i, g := range benchmarks {
		g.census[side].AddRun(lines[i])
	}
	return nil
}

// subject returns the side after, for one operation, as budgets take it.
func (g *gated) subject() *report.Subject {
	s := &report.Subject{
		Name: g.Name, Package: g.Package, Kind: model.Benchmark, Metrics: metric.Set{}, Sites: g.census[after].Sites(), Change: g.change,
	}
	s.Metrics.Count(metric.BenchIterations, 1)
	for _, name := range diff.CensusMetrics() {
		s.Metrics.Count(name, 0)
		for _, line := range s.Sites {
			s.Metrics.Put(name, s.Metrics.Of(name)+line.Values[name], metric.Counted)
		}
	}
	s.Sites = slices.DeleteFunc(s.Sites, func(line *report.Site) bool { return line.At.File == "" })
	if g.change != nil {
		s.Change = new(*g.change)
		s.Change.Changes = report.Changes{metric.BenchIterations: report.NewChange(s.Metrics[metric.BenchIterations], s.Metrics[metric.BenchIterations])}
		for _, name := range diff.CensusMetrics() {
			s.Change.Changes[name] = g.change.Changes[name]
		}
	}
	return s
}

// verdict is worse for more objects, or for more bytes in no fewer objects.
func (g *gated) verdict() report.ProofVerdict {
	objects, bytes := g.change.Changes[metric.AllocObjects].Verdict, g.change.Changes[metric.AllocBytes].Verdict
	switch {
	case objects == report.Better && bytes == report.Worse:
		return report.Mixed
	case objects == report.NoDifference:
		return bytes
	}
	return objects
}

func (p *prover) concludeGate(all []*gated) {
	proof := p.proof
	var subjects []*report.Subject
	totals := map[metric.Name][2]float64{}
	for _, g := range all {
		s := g.subject()
		if subjects = append(subjects, s); g.isNew {
			continue
		}
		counted := report.Counted{Name: g.Label(), Iterations: g.Iterations, Verdict: g.verdict(), Changes: g.change.Changes, Lines: []report.LineChange{}}
		counted.Budgeted = counted.Verdict == report.Worse && budget.Allot(p.Budgets, s)
		if g.hasChanged() {
			counted.Lines = g.change.Lines
			proof.Lines = append(proof.Lines, counted.Lines...)
		}
		proof.Counts = append(proof.Counts, counted)
		for name, c := range g.change.Changes {
			totals[name] = [2]float64{totals[name][before] + c.Before, totals[name][after] + c.After}
		}
	}
	for name, sums := range totals {
		value := func(side int) metric.Value {
			return metric.Value{Value: sums[side], Unit: name.Unit(), Basis: metric.Counted}
		}
		proof.Changes[name] = report.NewChange(value(before), value(after))
	}
	proof.Budgets = append(proof.Budgets, budget.Check(p.Budgets, subjects)...)
	proof.Verdict, proof.Summary = judgeCounts(proof.Counts)
}

// judgeCounts is worse if any one benchmark is, whatever the others gain, unless a budget speaks for that one.
func judgeCounts(counts []report.Counted) (report.ProofVerdict, string) {
	n := map[report.ProofVerdict]int{}
	for _, c := range counts {
		if c.Budgeted {
			n[report.Mixed]++
		} else {
			n[c.Verdict]++
		}
	}
	of := func(verdict report.ProofVerdict) string {
		return fmt.Sprintf("%d of %s", n[verdict], unit.Counted(float64(len(counts)), "benchmark"))
	}
	switch {
	case len(counts) == 0:
		return report.Inconclusive, "the sides have no benchmark in common"
	case n[report.Worse] > 0:
		return report.Worse, "allocation rose in " + of(report.Worse)
	case n[report.Mixed] > 0:
		return report.Mixed, "allocation rose in " + of(report.Mixed) + ", but under a budget of its own or in fewer objects"
	case n[report.Better] > 0:
		return report.Better, "allocation fell in " + of(report.Better) + ", and rose in none"
	}
	return report.NoDifference, "allocation is the same in " + of(report.NoDifference)
}
