// Package fix tries an edit for each finding, and keeps those that pass the tests and
// that package prove calls better. Edits reach builds only through overlays, until [Write].
package fix

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/prove"
)

// Options are those of each proof, and more. Notes and Progress are required.
type Options struct {
	prove.Options
	MaxEdits  int
	SkipTests bool

	testFlags toolchain.Flags // for go test
	testArgs  []string        // to follow the packages
}

// SetTestFlags takes more arguments for go test, as they would be typed after it.
func (o *Options) SetTestFlags(text string) error {
	w, err := workload.Parse(workload.Test, toolchain.SplitWords(text), new(flag.FlagSet))
	o.testFlags, o.testArgs = w.Flags, slices.Concat(w.Target, w.Args)
	return err
}

// DefaultEffect is below a proof's, as small edits add up.
const DefaultEffect = 0.03

// A fixer holds the state of one run of gotoll fix.
type fixer struct {
	Options
	result   *report.Fixes
	workload workload.Workload
	probed   *repeat.Trial // the build that gave the findings
	root     string        // the folder that diffs start from
	// judge is prove.Try, but in tests.
	judge func(context.Context, workload.Workload, prove.Candidate, prove.Options) (*report.Proof, error)
}

// An edit is a change to the source on its way to being kept or dropped.
type edit struct {
	*report.Fix
	change    rewrite.Candidate
	benchmark string     // to prove it on, where it should show best; none for a process
	objection *objection // what stands against it besides its own proof, if anything
}

// Run returns the result, and the changes that would write the kept edits. If it is
// interrupted or a proof fails, it returns the error with the result so far, in which nothing is kept.
func Run(ctx context.Context, w workload.Workload, o Options) (*report.Fixes, []rewrite.Change, error) {
	o.Effect = cmp.Or(o.Effect, DefaultEffect)
	o.SkipCounts, o.GainOnly = true, true
	w.NoCoverage = true // findings, tests and proofs are all of builds that an overlay can reach
	f := &fixer{Options: o, result: report.NewFixes(recording.Redact(w.Command())), workload: w, judge: prove.Try}
	edits, err := f.plan(ctx)
	if err != nil {
		return nil, nil, err
	}
	changes, err := f.decide(ctx, edits)
	return f.result, changes, err
}

// decide fills in the result with what becomes of each edit, and returns the changes of those that are kept.
func (f *fixer) decide(ctx context.Context, edits []*edit) ([]rewrite.Change, error) {
	changes, err := f.keepBest(ctx, edits)
	for _, e := range edits {
		e.Reason = e.reason()
		f.result.Fixes = append(f.result.Fixes, e.Fix)
	}
	if err != nil {
		f.result.Caveats = append(f.result.Caveats,
			"gotoll stopped early, so it keeps no edit, even one that it had proved better.")
	}
	return changes, err
}

func (f *fixer) keepBest(ctx context.Context, edits []*edit) ([]rewrite.Change, error) {
	var proved []*edit
	for i, e := range edits {
		if i >= f.MaxEdits {
			e.objection = &objection{kind: tooMany}
		}
		if e.objection != nil {
			continue
		}
		if err := f.try(ctx, fmt.Sprintf("edit %d of %d", i+1, min(len(edits), f.MaxEdits)), e); err != nil {
			return nil, err
		}
		if e.Verdict == report.Better {
			proved = append(proved, e)
		}
	}
	kept, together, err := f.combine(ctx, proved)
	if err != nil || len(kept) == 0 {
		return nil, err
	}
	changes, err := f.apply(kept...)
	if err != nil {
		return nil, err
	}
	f.result.Diff, err = rewrite.Diff(f.root, changes)
	if err != nil {
		return nil, err
	}
	for _, e := range kept {
		e.Kept = true
	}
	f.result.Together = together
	f.result.Caveats = append(f.result.Caveats, together.Caveats...)
	return changes, nil
}

// try gives one edit its proof, or an objection. A few tests run first; many wait for an edit that is worth them.
func (f *fixer) try(ctx context.Context, step string, e *edit) error {
	candidate, against, err := f.test(ctx, step, fewTestFiles, e)
	if against != nil || err != nil {
		e.objection = against
		return err
	}
	proof, err := f.prove(ctx, step, candidate, e.benchmark)
	switch {
	case err == nil:
		e.Proof, e.Verdict = proof, proof.Verdict
	case proof != nil && proof.Failure != "":
		e.objection = &objection{kind: workloadFails, proof: proof}
	}
	return err
}

// combine returns the proved edits that fit together and do no harm to the whole
// workload, with their proof. It objects to the others.
func (f *fixer) combine(ctx context.Context, proved []*edit) (kept []*edit, together *report.Proof, err error) {
	slices.SortStableFunc(proved, func(a, b *edit) int {
		return cmp.Compare(a.Proof.Ratio(metric.ProcessCPU), b.Proof.Ratio(metric.ProcessCPU))
	})
	for _, e := range proved {
		if _, err := f.apply(append(slices.Clip(kept), e)...); err != nil {
			e.objection = cannotApply(err)
		} else {
			kept = append(kept, e)
		}
	}
	for len(kept) > 0 {
		proof, against, err := f.confirm(ctx, kept)
		if against == nil || err != nil {
			return kept, proof, err
		}
		kept, err = f.narrow(ctx, kept, against)
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, nil
}

// confirm runs all of the tests with some proved edits, and proves them on the whole
// workload. It returns that proof, or else what stands against them.
func (f *fixer) confirm(ctx context.Context, edits []*edit) (*report.Proof, *objection, error) {
	const step = "the proved edits together"
	candidate, against, err := f.test(ctx, step, allTestFiles, edits...)
	if against != nil || err != nil {
		return nil, against, err
	}
	proof := edits[0].Proof
	if len(edits) > 1 || edits[0].benchmark != "" {
		candidate.Name = "with the kept edits"
		proof, err = f.prove(ctx, step, candidate, "")
		if err != nil {
			return nil, nil, err
		}
	}
	if _, err := f.apply(edits...); err != nil { // the tests and the proof may have taken minutes
		return nil, cannotApply(err), nil
	}
	switch {
	case proof.Verdict == report.Worse || proof.Verdict == report.Mixed || proof.Cause == report.NotBuiltIn:
		return nil, &objection{kind: harmsTheWhole, proof: proof}, nil
	case proof.OutputDiffers():
		return nil, &objection{kind: otherOutput, proof: proof}, nil
	}
	return proof, nil, nil
}

// narrow returns fewer edits to try, given an objection to all of them together: those
// that apply and pass the tests alone if that leaves any out, or else the best, and then none.
func (f *fixer) narrow(ctx context.Context, edits []*edit, against *objection) ([]*edit, error) {
	if len(edits) == 1 {
		edits[0].objection = against
		return nil, nil
	}
	if against.kind == testsFail || against.kind == fileChanged {
		passed, err := f.passing(ctx, edits)
		if err != nil || len(passed) < len(edits) {
			return passed, err
		}
	}
	against.together = true
	for _, e := range edits[1:] {
		e.objection = against
	}
	return edits[:1], nil
}

// apply returns the files as some edits leave them.
func (f *fixer) apply(edits ...*edit) ([]rewrite.Change, error) {
	var changes []rewrite.Candidate
	for _, e := range edits {
		changes = append(changes, e.change)
	}
	return rewrite.Apply(f.probed.ReadFile, changes...)
}

func (f *fixer) prove(ctx context.Context, step string, c prove.Candidate, benchmark string) (*report.Proof, error) {
	o := f.Options.Options
	o.Only = benchmark
	o.Progress = func(status string) { f.Progress(step + ": " + status) }
	return f.judge(ctx, f.workload, c, o)
}
