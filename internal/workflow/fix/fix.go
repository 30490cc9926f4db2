// Package fix finds the edits that make a workload cheaper, and keeps them if they do no harm.
//
// Most edits save less than a proof can show, so each is accepted on the counts of one probed run
// (search.go, count.go). Accepted edits form a chain: the next one is written for the code as they
// leave it, so its safety is proved with them in place. The whole chain must then pass the tests, and
// package prove must not call it worse (confirm.go). Edits reach builds only through overlays, until [Write].
package fix

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/report"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/pipeline"
	"gotoll/internal/workflow/prove"
	"gotoll/internal/workflow/suite"
)

// Options are those of each proof, and more. Notes and Progress are required.
type Options struct {
	prove.Options
	// MaxEdits is how many edits to try. If it is negative, the time limits them.
	MaxEdits  int
	SkipTests bool
	TestFlags toolchain.Flags // for go test
	testArgs  []string        // to follow the packages
}

// SetTestFlags takes more arguments for go test, as they would be typed after it.
func (o *Options) SetTestFlags(text string) error {
	w, err := workload.Parse(workload.Test, toolchain.SplitWords(text), new(flag.FlagSet))
	o.TestFlags, o.testArgs = w.Flags, slices.Concat(w.Target, w.Args)
	return err
}

// DefaultEffect is below a proof's, as edits to mature code save little.
const DefaultEffect = 0.03

// A fixer holds the state of one run of gotoll fix.
type fixer struct {
	Options
	result       *report.Fixes
	workload     workload.Workload
	wantsHolders bool // even if no finding is about live memory
	// judge is prove.Run, but in tests.
	judge func(ctx context.Context, before, after prove.Side, o prove.Options) (*report.Proof, error)

	base         *version         // the code as it was
	findings     []report.Finding // of base
	findingLeads []lead           // of those findings
	gauge        gauge

	edits    []*edit // all that were written, in order
	chain    []*edit // those that are accepted, each on top of the one before
	tries    int
	deadline time.Time // of the search
	refusals []refused // by line of base, each once

	overMemory bool   // the workload is over the allowed memory without any edit
	noFloor    string // why heap-floor was not tried

	suite suite.Suite
}

// An edit is a change to the source on its way to being kept or dropped.
type edit struct {
	*report.Fix
	lead      lead
	identity  string           // the same when the edit is written again for another version
	changes   []rewrite.Change // to the version that it was written for
	after     *version
	saving    float64    // by its counts, in bytes of weight
	objection *objection // what stands against it, if anything
}

// Run returns the result, and the changes that would write the kept edits. If it is
// interrupted or a run fails, it returns the error with the result so far, in which nothing is kept.
func Run(ctx context.Context, w workload.Workload, o Options) (*report.Fixes, []rewrite.Change, error) {
	return newFixer(w, o).run(ctx)
}

func (f *fixer) run(ctx context.Context) (*report.Fixes, []rewrite.Change, error) {
	if err := f.measureBase(ctx); err != nil {
		return nil, nil, err
	}
	f.checkMemory()
	err := f.search(ctx)
	if err == nil {
		err = f.addFloor(ctx)
	}
	if err == nil {
		err = f.confirm(ctx)
	}
	return f.conclude(err)
}

func newFixer(w workload.Workload, o Options) *fixer {
	o.Effect = cmp.Or(o.Effect, DefaultEffect)
	o.SkipCounts = true
	f := &fixer{
		Options: o, result: report.NewFixes(recording.Redact(w.Command())), workload: w, wantsHolders: w.Heap,
		judge: prove.Run,
	}
	f.workload.NoCoverage = true // counts, tests and proofs are all of builds that an overlay can reach
	f.workload.Heap = false      // one run with snapshots is enough
	f.suite = suite.Suite{Workload: f.workload, Dir: o.Dir, Flags: o.TestFlags, Args: o.testArgs, Progress: o.Progress}
	return f
}

// head returns the code with all of the accepted edits.
func (f *fixer) head() *version { return f.withFirst(len(f.chain)) }

// withFirst returns the code with the first n edits of the chain.
func (f *fixer) withFirst(n int) *version {
	if n == 0 {
		return f.base
	}
	return f.chain[n-1].after
}

// say adds a caveat to the result, once.
func (f *fixer) say(format string, args ...any) {
	caveat := fmt.Sprintf(format, args...)
	if !slices.Contains(f.result.Caveats, caveat) {
		f.result.Caveats = append(f.result.Caveats, caveat)
	}
}

// conclude fills in the result, given the error that ended the work early, if one did.
func (f *fixer) conclude(stopped error) (*report.Fixes, []rewrite.Change, error) {
	if stopped != nil {
		f.say("gotoll stopped early, so it keeps no edit, even one that it had accepted.")
		for _, e := range f.chain {
			e.objection = &objection{kind: unconfirmed}
		}
		f.chain, f.result.Together = nil, nil
	}
	if len(f.chain) == 0 {
		f.result.Tested = nil
	} else {
		f.noteFailingTests()
		f.result.Counts = f.gauge.changes(f.base.counts, f.head().counts)
		f.result.Caveats = append(f.result.Caveats, f.result.Together.Caveats...)
	}
	for _, e := range f.chain {
		e.Kept = true
		if e.Proof == nil {
			e.Proof, e.ProvedTogether = f.result.Together, true
		}
	}
	root := f.findRoot()
	dropped := slices.DeleteFunc(slices.Clone(f.edits), func(e *edit) bool { return e.Kept })
	var err error
	for _, e := range slices.Concat(f.chain, dropped) {
		if e.Proof != nil {
			e.Verdict = e.Proof.Verdict
		}
		e.Reason = e.reason()
		e.Diff, err = rewrite.Diff(root, e.changes)
		if err != nil {
			return nil, nil, err
		}
		f.result.Fixes = append(f.result.Fixes, e.Fix)
	}
	f.advise()
	changes := f.head().changes()
	f.result.Diff, err = rewrite.Diff(root, changes)
	if err != nil {
		return nil, nil, err
	}
	return f.result, changes, stopped
}

// advise leaves to the user the findings for which no edit was written, and lists the other refusals.
func (f *fixer) advise() {
	var refused []report.Refused
	for _, r := range f.refusals {
		if !slices.ContainsFunc(f.edits, func(e *edit) bool { return e.At.Position() == r.at.Position() }) {
			refused = append(refused, report.Refused{At: r.at, Reason: r.reasons.Error()})
		}
	}
	for _, finding := range f.findings {
		isAt := func(at report.Location) bool { return finding.At != nil && finding.At.Position() == at.Position() }
		answers := func(e *edit) bool { return isAt(e.At) || finding.At == nil && e.Rule == finding.Rule }
		if slices.ContainsFunc(f.edits, answers) {
			continue
		}
		advice := report.Advice{Finding: finding, NoEdit: "it takes a change of design or of settings"}
		i := slices.IndexFunc(refused, func(r report.Refused) bool { return isAt(r.At) })
		switch {
		case i >= 0:
			advice.NoEdit = refused[i].Reason
			refused = slices.Delete(refused, i, i+1)
		case finding.Rule == pipeline.SmallHeapRule:
			advice.NoEdit = cmp.Or(f.noFloor, advice.NoEdit)
		case len(finding.Edits) > 0 && finding.At != nil && !finding.At.Yours:
			advice.NoEdit = "the line is not in your module"
		case len(finding.Edits) > 0:
			advice.NoEdit = rewrite.Refusal{}.Error()
		}
		f.result.Advice = append(f.result.Advice, advice)
	}
	f.result.Refused = refused
}

// findRoot returns the folder that diffs start from: the current one if it holds all of
// the edited files, or else the module's, or the nearest above that which does.
func (f *fixer) findRoot() string {
	cwd, _ := os.Getwd()
	root := cwd
	outside := func(e *edit) bool {
		return slices.ContainsFunc(e.changes, func(c rewrite.Change) bool {
			rel, err := filepath.Rel(root, c.Path)
			return err != nil || !filepath.IsLocal(rel)
		})
	}
	if slices.ContainsFunc(f.edits, outside) {
		root = origin.FindWorkspace(f.workload.Dir).Dir
	}
	for slices.ContainsFunc(f.edits, outside) && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	f.result.DiffDir, _ = filepath.Rel(cwd, root)
	return root
}
