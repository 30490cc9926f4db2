// Package prove measures whether a change helps. It times plain builds of both
// sides in shuffled pairs until package paired has a verdict, and takes counts
// and the lines that changed from a few runs of probed builds.
package prove

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"gotoll/internal/analyze/budget"
	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/measure/repeat"
)

// Options shape a proof. Only Dir is required.
type Options struct {
	Dir   string // a scratch folder, which the caller removes
	Input string // a file for each run's standard input; see trial.SaveInput
	// MaxTime limits the time spent on runs. Zero gives a minute, or for a slow workload what a verdict takes.
	MaxTime time.Duration
	// Effect is the least change in CPU or wall time that is worth having. Zero is DefaultEffect.
	Effect float64
	// AnyOutput lets a side be better although it prints something else.
	AnyOutput bool
	// GainOnly is for a caller that drops whatever is not better. The proof then
	// gives up early on a change that shows no gain, and by default waits longer for one that does.
	GainOnly bool
	// SkipCounts leaves out the probed runs.
	SkipCounts bool
	// Only, if it is not empty, names the one benchmark to time.
	Only  string
	Gates []budget.Budget

	Notes    io.Writer           // for remarks on builds
	Progress func(status string) // called after each pair
}

// DefaultEffect is above what the layout of two builds of one program can make them differ by.
const DefaultEffect = 0.05

const (
	defaultTime = time.Minute
	longestTime = 10 * time.Minute // by default
	// verdictPairs are enough for a verdict on a clear change, with a few probed pairs.
	verdictPairs = 18
	maxPairs     = 2000
)

// The sides, as indexes.
const before, after = 0, 1

// A prover makes one proof.
type prover struct {
	Options
	*report.Proof
	sides [2]Side
	work  repeat.Work

	began    time.Time // of the runs, less the builds since
	outputs  outputs
	bases    map[metric.Name]metric.Basis // the weakest of any run
	failed   [2]bool
	gaveUp   bool
	pairTime time.Duration // the mean
}

// Run makes a proof. If it is cut short, or the side before fails, there may
// be both an error and a proof of what was measured.
func Run(ctx context.Context, old, changed Side, o Options) (*report.Proof, error) {
	o.Effect, o.Notes = cmp.Or(o.Effect, DefaultEffect), cmp.Or(o.Notes, io.Discard)
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	p := &prover{
		Options: o, sides: [2]Side{old, changed}, work: repeat.Work{Input: o.Input, Quick: true}, bases: map[metric.Name]metric.Basis{},
		Proof: report.NewProof(changed.Command(), old.Name, changed.Name),
	}
	p.Caveats = append(p.Caveats, slices.Concat(old.caveats, changed.caveats)...)
	var err error
	if p.Dir, err = os.MkdirTemp(o.Dir, "proof"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(p.Dir)

	plain, err := p.build(ctx, false)
	if err != nil {
		return nil, err
	}
	p.began = time.Now()
	if err = p.scout(ctx, plain); err == nil {
		err = p.timePairs(ctx, plain)
	}
	var counted *counts
	if err == nil && p.Failure == "" && !p.SkipCounts {
		counted, err = p.count(ctx)
	}
	if err != nil && len(p.Runs) == 0 {
		return nil, err
	}
	p.conclude(counted)
	if p.failed[before] {
		err = fmt.Errorf("nothing can be proved while %s fails", old.Name)
	}
	return p.Proof, err
}

func (p *prover) build(ctx context.Context, probed bool) (built [2]*repeat.Trial, err error) {
	for i, s := range p.sides {
		if built[i], err = repeat.Build(ctx, s.Workload, probed, p.Dir, p.Notes); err != nil {
			if ctx.Err() == nil {
				err = fmt.Errorf("the side %s, %s, does not build: %w%s", label(i), s.Name, err, strings.TrimSuffix("\n"+s.hint, "\n"))
			}
			return built, err
		}
	}
	return built, nil
}

func label(side int) string { return [...]string{"before", "after"}[side] }

// scout runs each side once, unmeasured: to see that it works, to warm the
// machine's caches, and to fix the amount of work and the time that it may take.
func (p *prover) scout(ctx context.Context, plain [2]*repeat.Trial) (err error) {
	var outcomes [2]*repeat.Outcome
	p.work.Limit = cmp.Or(p.MaxTime, repeat.Patience)
	for i, t := range plain {
		p.Progress("a first run of each side")
		if outcomes[i], err = t.Run(ctx, p.work); err != nil {
			return err
		}
		if p.noteFailure(i, outcomes[i]) && i == before {
			return nil
		}
		p.work.Limit = 20*time.Since(p.began) + 30*time.Second // past this a run is taken to hang
	}
	if p.Failure == "" {
		p.pairTime = time.Since(p.began)
		if p.Only != "" {
			outcomes[before].Benchmarks = slices.DeleteFunc(outcomes[before].Benchmarks, func(b repeat.Benchmark) bool { return b.Name != p.Only })
		}
		p.work, err = plain[before].Pin(p.work, outcomes[:]...)
	}
	return err
}

// noteFailure reports whether a run failed, and if so ends the proof.
func (p *prover) noteFailure(side int, o *repeat.Outcome) bool {
	if o.Failure != "" {
		p.failed[side] = true
		p.Failure = strings.TrimSpace(fmt.Sprintf("The side %s, %s, failed: %s\n%s", label(side), p.sides[side].Name, o.Failure, p.sides[side].hint))
	}
	return o.Failure != ""
}

// runPair runs both sides in an order that a fair coin picks, which is what the statistics stand on.
func (p *prover) runPair(ctx context.Context, trials [2]*repeat.Trial) (outcomes [2]*repeat.Outcome, err error) {
	for _, i := range rand.Perm(2) {
		if outcomes[i], err = trials[i].Run(ctx, p.work); err != nil {
			break
		}
	}
	return outcomes, err
}

func (p *prover) timePairs(ctx context.Context, plain [2]*repeat.Trial) error {
	started := time.Now()
	for p.Failure == "" && len(p.Runs) < maxPairs {
		outcomes, err := p.runPair(ctx, plain)
		if err != nil || p.noteFailure(before, outcomes[before]) || p.noteFailure(after, outcomes[after]) {
			return err
		}
		p.addPair(outcomes)
		p.pairTime = time.Since(started) / time.Duration(len(p.Runs))

		p.Progress(fmt.Sprintf("%s in %s of at most %s: %s", unit.Counted(float64(len(p.Runs)), "pair"),
			unit.Seconds(time.Since(p.began).Seconds()), unit.Seconds(p.limit().Seconds()), p.soFar()))
		if p.gaveUp = p.GainOnly && len(p.Runs) >= verdictPairs && !p.promising(); p.gaveUp || p.settled() || time.Since(p.began)+p.pairTime*time.Duration(1+p.countPairs()) > p.limit() {
			break
		}
	}
	return nil
}

// settled reports whether the verdict is final, each metric has its interval, and each budget is decided.
func (p *prover) settled() bool {
	if !stats.Decide(p.series()).Final {
		return false
	}
	result := stats.Compare(p.series())
	return !slices.ContainsFunc(result.Changes, func(c stats.Change) bool { return c.TooFew }) &&
		!slices.ContainsFunc(p.Gates, func(b budget.Budget) bool { return undecided(b, result) })
}

func (p *prover) limit() time.Duration {
	usual := max(defaultTime, verdictPairs*p.pairTime)
	if p.GainOnly {
		usual *= 3
	}
	return cmp.Or(p.MaxTime, min(usual, longestTime))
}

func (p *prover) addPair(outcomes [2]*repeat.Outcome) {
	var runs [2]report.Run
	for i, o := range outcomes {
		runs[i].Values = report.ValuesOf(o.Metrics)
		for _, b := range o.Benchmarks {
			runs[i].Benchmarks = append(runs[i].Benchmarks, report.Benchmark{Name: b.Label(), Iterations: b.Iterations, Seconds: b.Seconds})
		}
		p.outputs.add(i, o)
		for _, caveat := range o.Caveats {
			p.say("%s", caveat)
		}
		for name, v := range o.Metrics {
			p.bases[name] = metric.Weaker(p.bases[name], v.Basis)
		}
	}
	p.Runs = append(p.Runs, report.Pair{Before: runs[before], After: runs[after]})
}

// say adds a caveat, unless one that differs only in its numbers is there.
func (p *prover) say(format string, args ...any) {
	caveat := fmt.Sprintf(format, args...)
	letters := func(s string) string { return strings.Map(dropDigits, s) }
	if !slices.ContainsFunc(p.Caveats, func(other string) bool { return letters(other) == letters(caveat) }) {
		p.Caveats = append(p.Caveats, caveat)
	}
}

func dropDigits(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}
