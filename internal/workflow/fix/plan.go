package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gotoll/internal/code/inspect"
	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/report"
	"gotoll/internal/workflow/pipeline"
	"gotoll/internal/workflow/prove"
)

// A target is a finding, with the benchmark in which it costs most, if any.
type target struct {
	report.Finding
	benchmark string
	path      string // of its file, if that is the user's and is as it was measured
}

// plan measures the workload, and returns an edit or more for each finding that has any, dearest first.
func (f *fixer) plan(ctx context.Context) (edits []*edit, err error) {
	targets, err := f.measure(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, t := range targets {
		if t.path != "" && len(t.Edits) > 0 {
			paths = append(paths, t.path)
		}
	}
	f.findRoot(paths)
	f.Progress("writing edits")
	cfg, err := pipeline.InspectConfig(f.probed.Builder)
	if err != nil {
		return nil, err
	}
	packages, loadErr := inspect.Load(ctx, cfg, paths)
	for _, t := range targets {
		candidates, err := t.suggest(packages)
		if err != nil {
			if t.path != "" && len(t.Edits) > 0 && packages[t.path] == nil {
				err = cmp.Or(loadErr, err)
			}
			f.result.Advice = append(f.result.Advice, report.Advice{Finding: t.Finding, NoEdit: err.Error()})
		}
		for _, c := range candidates {
			e := f.newEdit(ctx, cfg, t, c)
			if !slices.ContainsFunc(edits, func(other *edit) bool { return other.Diff == e.Diff }) {
				edits = append(edits, e)
			}
		}
	}
	return edits, context.Cause(ctx)
}

func (t target) suggest(packages map[string]*inspect.Package) ([]rewrite.Candidate, error) {
	switch {
	case len(t.Edits) == 0:
		return nil, errors.New("it takes a change of design or of settings")
	case t.path == "":
		return nil, errors.New("the line is not in your module, or its file has changed")
	}
	return rewrite.Suggest(packages[t.path], rewrite.Request{Edits: t.Edits, File: t.path, Line: t.At.Line, Bytes: t.EditBytes})
}

// newEdit returns an edit with its diff, and with an objection if it cannot be tried.
func (f *fixer) newEdit(ctx context.Context, cfg inspect.Config, t target, c rewrite.Candidate) *edit {
	fix := &report.Fix{Rule: t.Rule, At: *t.At, Description: c.Description, Verdict: report.Unproved}
	e := &edit{Fix: fix, change: c, benchmark: t.benchmark}
	changes, err := f.apply(e)
	if err == nil {
		e.Diff, err = rewrite.Diff(f.root, changes)
	}
	if err == nil {
		err = rewrite.Verify(ctx, cfg, changes)
	}
	if err != nil {
		e.objection = cannotApply(err)
	}
	return e
}

// measure runs the workload with probes, and returns its findings, each once.
func (f *fixer) measure(ctx context.Context) (targets []target, err error) {
	options := f.Options.Options
	options.MaxTime = 0 // it is for proofs
	probed, o, err := prove.Record(ctx, f.workload, options)
	if err != nil {
		return nil, err
	}
	if probed.Unprobed != "" {
		return nil, fmt.Errorf("no line can be named: %s", probed.Unprobed)
	}
	f.probed = probed
	read := probed.SourceReader(o.Files)
	subjects := prove.Subjects(ctx, probed, o, true)
	for _, s := range subjects {
		if len(s.Skipped) > 0 {
			f.result.Caveats = append(f.result.Caveats,
				fmt.Sprintf("Some rules could not run on %s: %s.", s.Name, s.Skipped[0].Reason))
		}
	}
	for _, common := range report.CommonFindings(subjects) {
		t := target{Finding: common.Finding}
		if common.Subjects[0].Kind == model.Benchmark {
			t.benchmark = common.Subjects[0].Name
		}
		if t.At != nil {
			if _, err := read(t.At.File); err == nil {
				t.path = o.Files[t.At.File]
			}
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// findRoot picks the folder that diffs start from: the current one if it holds all of
// the files, or else the module's, or the nearest above that which does.
func (f *fixer) findRoot(paths []string) {
	cwd, _ := os.Getwd()
	outside := func(path string) bool {
		rel, err := filepath.Rel(f.root, path)
		return err != nil || !filepath.IsLocal(rel)
	}
	f.root = cwd
	if slices.ContainsFunc(paths, outside) {
		f.root = origin.FindWorkspace(f.workload.Dir).Dir
	}
	for slices.ContainsFunc(paths, outside) && f.root != filepath.Dir(f.root) {
		f.root = filepath.Dir(f.root)
	}
	f.result.DiffDir, _ = filepath.Rel(cwd, f.root)
}
