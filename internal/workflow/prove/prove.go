// Package prove measures whether a change helps. It is the one judge of the
// commands prove, fix and tune: each makes a [Candidate], and [Try] gives its verdict.
//
// A proof times plain builds of both sides in shuffled pairs until package stats has
// a verdict. A few runs of probed builds then give counts and the lines that changed.
package prove

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"gotoll/internal/analyze/budget"
	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/measure/workload"
)

// Options shape a proof. Only Dir is required.
type Options struct {
	Criteria
	Budgets []budget.Budget

	Dir   string        // a scratch folder, which the caller removes
	Input *repeat.Input // each run's standard input, if it has any
	// MaxTime limits the time spent on runs. Zero gives a minute, or for a slow workload what a verdict takes.
	MaxTime time.Duration
	// GainOnly is for a caller that drops whatever is not better. The proof then
	// gives up early on a change that shows no gain, and by default waits longer for one that does.
	GainOnly bool
	// OnlyCounts compares what each benchmark allocates, and times nothing.
	OnlyCounts bool
	// SkipCounts leaves out the probed runs.
	SkipCounts bool

	Notes    io.Writer           // for remarks on builds
	Progress func(status string) // called after each pair
}

func (o *Options) setDefaults() {
	o.Notes = cmp.Or(o.Notes, io.Discard)
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
}

const (
	defaultTime = time.Minute
	longestTime = 10 * time.Minute // by default
	// verdictPairs are enough for a verdict on a clear change, with a few probed pairs.
	verdictPairs = 18
	maxPairs     = 2000
)

// The sides, as indexes.
const before, after = 0, 1

func label(side int) string { return [...]string{"before", "after"}[side] }

// A prover makes the runs of one proof, and holds what they have shown so far.
type prover struct {
	Options
	proof *report.Proof
	sides [2]Side
	work  repeat.Work

	began    time.Time     // of the runs, less the builds since
	pairTime time.Duration // the mean
	outputs  outputs

	whole         ledger
	benchmarks    []*ledger // that both sides have
	oneSided      [2][]repeat.Benchmark
	newBenchmarks []*report.Subject // of oneSided[after], if a budget needs them
}

// Try proves a candidate against the workload as it stands. Its results are those of [Run].
func Try(ctx context.Context, w workload.Workload, c Candidate, o Options) (*report.Proof, error) {
	return Run(ctx, WorkTree(w), c.Apply(w), o)
}

// Run makes a proof. If it is cut short, or the side before fails, there may
// be both an error and a proof of what was measured.
func Run(ctx context.Context, old, changed Side, o Options) (*report.Proof, error) {
	o.setDefaults()
	dir, err := os.MkdirTemp(o.Dir, "proof")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	o.Dir = dir

	p := newProver(old, changed, o)
	if o.OnlyCounts {
		err = p.gate(ctx)
	} else if err = p.measure(ctx); err == nil || len(p.proof.Runs) > 0 {
		p.conclude()
	}
	if p.proof.Verdict == "" {
		return nil, err
	}
	if p.proof.Cause == report.BeforeFails {
		err = fmt.Errorf("nothing can be proved while %s fails", old.Name)
	}
	return p.proof, err
}

func newProver(old, changed Side, o Options) *prover {
	if changed.command == nil {
		changed.command = changed.Command()
	}
	proof := report.NewProof(recording.Redact(changed.command), old.Name, changed.Name)
	proof.Caveats = append(proof.Caveats, slices.Concat(old.caveats, changed.caveats)...)
	if proof.ChangedTests = changed.changedTests; len(proof.ChangedTests) > 0 {
		proof.Caveats = slices.Insert(proof.Caveats, 0, fmt.Sprintf("The patch changes what judges it: %s. "+
			"A gain may come from a test or benchmark that does less.", strings.Join(proof.ChangedTests, ", ")))
	}
	if len(changed.Overlay) > 0 { // it is built without coverage, and the sides must be built alike
		old.NoCoverage = true
	}
	return &prover{Options: o, proof: proof, sides: [2]Side{old, changed}, work: repeat.Work{Input: o.Input, Quick: true}}
}

// measure builds and runs both sides. What ends it early, short of an error, is the proof's Cause.
func (p *prover) measure(ctx context.Context) error {
	plain, err := p.build(ctx, false)
	if err != nil {
		return err
	}
	if plain[after].DroppedCoverage {
		p.say("Both sides were built without coverage, as the cover tool would have left the change out.")
	}
	if p.changesOnlySource() && plain[before].SameCode(plain[after]) {
		p.proof.Cause = report.NotBuiltIn
		return nil
	}
	p.began = time.Now()
	defer func() { p.proof.Seconds = time.Since(p.began).Seconds() }()
	if err := p.scout(ctx, plain); err != nil || p.failed() {
		return err
	}
	if err := p.timePairs(ctx, plain); err != nil || p.failed() || p.SkipCounts {
		return err
	}
	return p.count(ctx)
}

// changesOnlySource reports whether the sides differ in nothing but an overlay.
func (p *prover) changesOnlySource() bool {
	old, now := p.sides[before], p.sides[after]
	return !maps.Equal(old.Overlay, now.Overlay) && slices.Equal(old.Env, now.Env) && slices.Equal(old.Flags, now.Flags)
}

func (p *prover) build(ctx context.Context, probed bool) (built [2]*repeat.Trial, err error) {
	for i, s := range p.sides {
		built[i], err = repeat.Build(ctx, s.Workload, probed, p.Dir, p.Notes)
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("the side %s, %s, does not build: %w%s", label(i), s.Name, err, s.hintLine())
		}
		if err != nil {
			break
		}
	}
	return built, err
}

// scout runs each side once, unmeasured: to see that it works, to warm the
// machine's caches, and to fix the amount of work and the time that it may take.
func (p *prover) scout(ctx context.Context, plain [2]*repeat.Trial) (err error) {
	p.Progress("a first run of each side")
	var outcomes [2]*repeat.Outcome
	p.work.Limit = cmp.Or(p.MaxTime, repeat.Patience)
	for i, t := range plain {
		outcomes[i], err = t.Run(ctx, p.work)
		if err != nil {
			return err
		}
		p.noteFailure(i, outcomes[i])
		if p.failed() {
			return nil
		}
		p.work.Limit = 20*time.Since(p.began) + 30*time.Second // past this a run is taken to hang
	}
	p.pairTime = time.Since(p.began)
	p.noteOneSided(outcomes)
	p.work, err = plain[before].Pin(p.work, outcomes[before], outcomes[after])
	return err
}

// noteFailure ends the proof if a run is the first to fail.
func (p *prover) noteFailure(side int, o *repeat.Outcome) {
	if o.Failure == nil || p.failed() {
		return
	}
	s := p.sides[side]
	p.proof.Cause = [...]report.Cause{before: report.BeforeFails, after: report.AfterFails}[side]
	p.proof.Failure = fmt.Sprintf("The side %s, %s, failed: %s%s", label(side), s.Name, o.Failure, s.hintLine())
}

func (p *prover) failed() bool {
	return p.proof.Cause == report.BeforeFails || p.proof.Cause == report.AfterFails
}

// runPair runs both sides in an order that a fair coin picks, which is what the statistics stand on.
func (p *prover) runPair(ctx context.Context, trials [2]*repeat.Trial) (outcomes [2]*repeat.Outcome, err error) {
	for _, i := range rand.Perm(2) {
		outcomes[i], err = trials[i].Run(ctx, p.work)
		if err != nil {
			break
		}
	}
	return outcomes, err
}

// timePairs runs the plain builds until more pairs would be of no use, or time is up.
func (p *prover) timePairs(ctx context.Context, plain [2]*repeat.Trial) error {
	started := time.Now()
	for pairs := 1; pairs <= maxPairs; pairs++ {
		outcomes, err := p.runPair(ctx, plain)
		if err != nil {
			return err
		}
		p.noteFailure(before, outcomes[before])
		p.noteFailure(after, outcomes[after])
		if p.failed() {
			break
		}
		p.addTimed(outcomes)
		p.pairTime = time.Since(started) / time.Duration(pairs)
		p.showProgress()

		if p.GainOnly && pairs >= verdictPairs && !p.promising(p.proof.Runs) {
			p.proof.Cause = report.NoGainInSight
			break
		}
		if p.overMemory(p.proof) || p.outOfTime() || p.settled() {
			break
		}
	}
	return nil
}

func (p *prover) showProgress() {
	first := p.series(p.proof.Runs)[0] // the wall time is always there
	p.Progress(fmt.Sprintf("%s in %s of at most %s: %s %s so far",
		unit.Counted(float64(len(p.proof.Runs)), "pair"),
		unit.Seconds(time.Since(p.began).Seconds()), unit.Seconds(p.limit().Seconds()),
		nouns[first.Name], unit.Change(first.Ratio())))
}

// settled reports whether the verdict is final, each metric has its interval, and each budget is decided.
func (p *prover) settled() bool {
	series := p.series(p.proof.Runs)
	if !stats.Decide(series).Final {
		return false
	}
	lacksInterval := func(c stats.Change) bool { return c.TooFew }
	return !slices.ContainsFunc(stats.Compare(series).Changes, lacksInterval) && p.budgetsDecided()
}

// outOfTime reports whether one more pair would leave too little time for the probed ones.
func (p *prover) outOfTime() bool {
	return time.Since(p.began)+p.pairTime*time.Duration(1+p.countPairs()) > p.limit()
}

// limit returns the time that the runs may take.
func (p *prover) limit() time.Duration {
	usual := max(defaultTime, verdictPairs*p.pairTime)
	if p.GainOnly {
		usual *= 2
	}
	return cmp.Or(p.MaxTime, min(usual, longestTime))
}

// say adds a caveat, unless one that differs only in its numbers is there.
func (p *prover) say(format string, args ...any) {
	caveat := fmt.Sprintf(format, args...)
	alike := func(other string) bool { return strings.Map(dropDigits, other) == strings.Map(dropDigits, caveat) }
	if !slices.ContainsFunc(p.proof.Caveats, alike) {
		p.proof.Caveats = append(p.proof.Caveats, caveat)
	}
}

func dropDigits(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}
