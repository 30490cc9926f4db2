// Package fix tries an edit for each finding, and keeps those that pass the
// tests and are proved to help. Edits reach builds only through overlays.
package fix

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gotoll/internal/analyze/stats"
	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/prove"
)

// Options are those of each proof, and more. Notes and Progress are required.
type Options struct {
	prove.Options
	MaxEdits  int
	SkipTests bool
	TestFlags []string // for go test
}

// DefaultEffect is below a proof's, as small edits add up.
const DefaultEffect = 0.03

// A fixer works on one workload.
type fixer struct {
	Options
	*report.Fixes
	workload workload.Workload
	probed   *repeat.Trial
	root     string // the folder that diffs start from
}

// An edit is a candidate on its way to a verdict.
type edit struct {
	*report.Fix
	candidate rewrite.Candidate
	benchmark string // to prove it on, where it should show best; none for a process
}

// Run returns the result, and the changes that would write the kept edits. If it is
// interrupted or a proof fails, it returns the error with the result so far, in which nothing is kept.
func Run(ctx context.Context, w workload.Workload, o Options) (*report.Fixes, []rewrite.Change, error) {
	o.Effect, o.SkipCounts, o.GainOnly = cmp.Or(o.Effect, DefaultEffect), true, true
	f := &fixer{Options: o, Fixes: report.NewFixes(w.Command()), workload: w}
	edits, err := f.plan(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range edits {
		f.Fixes.Fixes = append(f.Fixes.Fixes, e.Fix)
	}
	var proved []*edit
	for i, e := range edits {
		switch {
		case i >= f.MaxEdits:
			e.Reason = "not tried; raise --max-edits"
		case e.Reason == "":
			if err := f.try(ctx, fmt.Sprintf("edit %d of %d", i+1, min(len(edits), f.MaxEdits)), e); err != nil {
				return f.cutShort(err)
			}
		}
		if e.Verdict == string(stats.Better) {
			proved = append(proved, e)
		}
	}
	changes, err := f.combine(ctx, proved)
	if err != nil {
		return f.cutShort(err)
	}
	return f.Fixes, changes, nil
}

func (f *fixer) cutShort(err error) (*report.Fixes, []rewrite.Change, error) {
	for _, fix := range f.Fixes.Fixes {
		fix.Kept, fix.Reason = false, cmp.Or(fix.Reason, "not tried")
	}
	f.Together, f.Caveats = nil, append(f.Caveats, "gotoll stopped early, so it keeps no edit, even one that it had proved better.")
	return f.Fixes, nil, err
}

// try proves one edit, and gives it its verdict and reason. A few tests run first. Many wait for an edit that is worth them.
func (f *fixer) try(ctx context.Context, step string, e *edit) (err error) {
	edited, err := f.side(e.Description, e)
	if err != nil {
		return err
	}
	if e.Reason, err = f.test(ctx, step, edited, fewTestFiles); e.Reason != "" || err != nil {
		return err
	}
	proof, err := f.prove(ctx, step, edited, e.benchmark)
	if proof != nil && err == nil {
		e.Proof, e.Verdict, e.Reason = proof, proof.Verdict, cmp.Or(proof.Failure, proof.Summary)
		if e.benchmark != "" && proof.Failure == "" {
			e.Reason = "in " + e.benchmark + ", " + e.Reason
		}
	} else if proof != nil {
		e.Reason = proof.Failure
	}
	return err
}

// side returns the workload with some edits, which must fit together.
func (f *fixer) side(name string, edits ...*edit) (prove.Side, error) {
	edited := prove.Side{Name: name, Workload: f.workload}
	edited.Overlay = toolchain.Overlay{}
	changes, err := f.apply(edits...)
	for _, c := range changes {
		err = cmp.Or(err, edited.Overlay.Add(f.Dir, c.Path, c.After))
	}
	return edited, err
}

func (f *fixer) prove(ctx context.Context, step string, edited prove.Side, benchmark string) (*report.Proof, error) {
	o := f.Options.Options
	o.Only, o.Progress = benchmark, func(status string) { f.Progress(step + ": " + status) }
	return prove.Run(ctx, prove.WorkTree(f.workload), edited, o)
}

// confirm runs all of the tests with some proved edits, and proves them on the whole workload. Without a proof, failure says why.
func (f *fixer) confirm(ctx context.Context, edits []*edit) (proof *report.Proof, failure string, err error) {
	const step = "the proved edits together"
	edited, err := f.side("with the kept edits", edits...)
	if err == nil {
		failure, err = f.test(ctx, step, edited, math.MaxInt)
	}
	switch {
	case failure != "" || err != nil:
		return nil, failure, err
	case len(edits) == 1 && edits[0].benchmark == "":
		return edits[0].Proof, "", nil
	}
	proof, err = f.prove(ctx, step, edited, "")
	return proof, "", err
}

func (f *fixer) apply(edits ...*edit) ([]rewrite.Change, error) {
	var candidates []rewrite.Candidate
	for _, e := range edits {
		candidates = append(candidates, e.candidate)
	}
	return rewrite.Apply(f.probed.ReadFile, candidates...)
}

func cpuRatio(e *edit) float64 {
	if ratio := e.Proof.Changes[metric.ProcessCPU].Ratio; ratio != nil {
		return *ratio
	}
	return 1
}

// combine keeps the proved edits that fit together and do no harm to the whole workload, best first.
func (f *fixer) combine(ctx context.Context, proved []*edit) ([]rewrite.Change, error) {
	slices.SortStableFunc(proved, func(a, b *edit) int { return cmp.Compare(cpuRatio(a), cpuRatio(b)) })
	var kept []*edit
	for _, e := range proved {
		if _, err := f.apply(append(slices.Clip(kept), e)...); err != nil {
			e.Reason += ", but it overlaps a better edit"
		} else {
			kept = append(kept, e)
		}
	}
	for len(kept) > 0 {
		proof, failure, err := f.confirm(ctx, kept)
		if err != nil {
			return nil, err
		}
		if proof != nil && proof.Verdict != string(stats.Worse) && proof.Verdict != string(stats.Mixed) {
			f.Together = proof
			break
		}
		if len(kept) > 1 && strings.HasPrefix(failure, failWithIt) {
			passed, err := f.passing(ctx, kept)
			if err != nil {
				return nil, err
			} else if len(passed) < len(kept) {
				kept = passed
				continue
			}
		}
		if proof != nil {
			failure = "the whole workload is " + proof.Verdict + ": " + cmp.Or(proof.Failure, proof.Summary)
		}
		// Fall back on the best edit alone, and then on none.
		keep := min(len(kept)-1, 1)
		for _, e := range kept[keep:] {
			e.Reason += ", but " + map[bool]string{true: "with the other edits "}[len(kept) > 1] + failure
		}
		kept = kept[:keep]
	}
	changes, err := f.apply(kept...)
	if err != nil {
		return nil, err
	}
	for _, e := range kept {
		e.Kept = true
	}
	f.Diff, err = rewrite.Diff(f.root, changes)
	return changes, err
}
