package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/host/scratch"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/fix"
	"gotoll/internal/workflow/prove"
	"gotoll/internal/workflow/suite"
)

// A Job is a workload that is to be run many times, beside the tests.
type Job struct {
	Workload
	MaxSeconds int    `json:"max_seconds,omitempty" jsonschema:"the most time for the timed runs; by default a minute"`
	SkipTests  string `json:"skip_tests,omitempty" jsonschema:"a regular expression for tests to leave out, as go test's -skip; the result says so"`
	ShortTests bool   `json:"short_tests,omitempty" jsonschema:"run the tests with -short"`
}

func (j Job) testFlags() (flags toolchain.Flags) {
	if j.SkipTests != "" {
		flags = append(flags, "-skip="+j.SkipTests)
	}
	if j.ShortTests {
		flags = append(flags, "-short")
	}
	return flags
}

// start returns the workload and the options of a proof. The caller removes their Dir.
func (j Job) start(progress Progress) (w workload.Workload, o prove.Options, err error) {
	if w, err = j.parse(); err != nil {
		return w, o, err
	}
	o = prove.Options{MaxTime: time.Duration(min(max(j.MaxSeconds, 0), 3600)) * time.Second, Notes: io.Discard, Progress: progress}
	o.Dir, err = scratch.Temp()
	return w, o, err
}

// A Patch is a change to prove.
type Patch struct {
	Job
	Patch   string `json:"patch" jsonschema:"a unified diff against the files as they are now, as git diff writes it. It is applied to copies"`
	Counts  bool   `json:"counts,omitempty" jsonschema:"compare only what each benchmark allocates: exact, and done in seconds"`
	Latency bool   `json:"latency,omitempty" jsonschema:"for a server under --load: judge by p99 latency, not by CPU"`
}

// A Verdict says whether a patch helped.
type Verdict struct {
	Warning      string              `json:"warning,omitempty"`
	ChangedTests []string            `json:"changed_tests,omitempty"`
	Verdict      report.ProofVerdict `json:"verdict"`
	Summary      string              `json:"summary"`
	Tests        string              `json:"tests"`
	Failure      string              `json:"failure,omitempty"`
	SameOutput   *bool               `json:"same_output,omitempty"`
	Changes      map[string]string   `json:"changes,omitempty"` // by metric, or by benchmark
	Lines        []Line              `json:"lines,omitempty"`   // that moved
	Notes        []string            `json:"notes,omitempty"`
}

// Prove runs the tests that a patch could break and then, if it breaks none, measures it.
func (s *Session) Prove(ctx context.Context, in Patch, progress Progress) (*Verdict, error) {
	w, o, err := in.start(progress)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(o.Dir)
	o.OnlyCounts, o.Latency = in.Counts, in.Latency
	if in.Counts && w.Verb != workload.Test || in.Latency && w.Load == nil {
		return nil, errors.New("counts is for a workload of benchmarks, and latency for one with --load")
	}
	if strings.TrimSpace(in.Patch) == "" || len(in.Patch) > 4<<20 {
		return nil, errors.New("the patch is empty or over 4 MiB; give the text of a unified diff")
	}
	file := filepath.Join(o.Dir, "the patch")
	if err := os.WriteFile(file, []byte(recounted(in.Patch)), 0o600); err != nil {
		return nil, err
	}
	patch, err := prove.Patch(ctx, w, file, o.Dir)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), file, "the patch"))
	}
	v := &Verdict{ChangedTests: patch.ChangedTests[:min(len(patch.ChangedTests), 10)]}
	if len(v.ChangedTests) > 0 {
		v.Warning = "The patch changes the tests or benchmarks that judge it, so a pass or a gain may only mean that they do less. " +
			"Prove the change to the program by itself."
	}
	if passed, err := v.test(ctx, &suite.Suite{Workload: w, Dir: o.Dir, Flags: in.testFlags(), Progress: progress}, patch); err != nil || !passed {
		return v, err
	}
	proof, err := prove.Try(ctx, w, patch, o)
	if proof == nil || ctx.Err() != nil {
		return nil, errors.Join(err, context.Cause(ctx))
	}
	v.take(proof)
	return v, nil
}

// test reports whether a patch breaks no test. If it does, that is the verdict.
func (v *Verdict) test(ctx context.Context, tests *suite.Suite, patch prove.Candidate) (bool, error) {
	packages, err := tests.Affected(ctx, patch.Overlay)
	if err != nil || len(packages) == 0 {
		v.Tests = "no test is built from the patched files, so only the output was compared"
		return err == nil, err
	}
	broken, err := tests.Broken(ctx, "running the tests", patch.Overlay, packages)
	if len(broken) > 0 {
		v.Verdict, v.Summary, v.Tests = report.Worse, "the patch breaks the build or a test, so it was not measured", "failed"
		v.Failure = cut(broken.Printed(), 2000)
		return false, err
	}
	v.Tests = strings.TrimSpace(fmt.Sprint("passed in ", unit.Counted(float64(len(packages)), "package"), " ", strings.Join(tests.Flags, " ")))
	if names := tests.FailingAnyway(); names != "" {
		v.Tests += "; these fail without the patch too: " + cut(names, 300)
	}
	return true, err
}

// told lists the metrics whose changes a verdict gives.
var told = []metric.Name{
	metric.ProcessCPU, metric.ProcessWall, metric.ProcessPeakRSS, metric.LoadP99, metric.AllocBytes, metric.AllocObjects,
	metric.OwnCPU, metric.TollTotal,
}

func (v *Verdict) take(p *report.Proof) {
	v.Verdict, v.Failure, v.SameOutput, v.Changes = p.Verdict, cut(p.Failure, 1500), p.SameOutput, map[string]string{}
	if v.Summary = p.Summary; p.SecondsNeeded > 0 {
		v.Notes = []string{fmt.Sprintf("Here --max-time is max_seconds: %.0f.", p.SecondsNeeded)}
	}
	if v.Warning != "" {
		v.Summary = "with changed tests, so see the warning: " + v.Summary
	}
	for _, name := range told[:6] {
		if c, known := p.Changes[name]; known && len(p.Counts) == 0 {
			v.Changes[string(name)] = changeOf(c)
		}
	}
	for _, b := range p.Benchmarks[:min(len(p.Benchmarks), 8)] {
		v.Changes[cut(b.Name, 80)] = changeOf(b.Change)
	}
	for _, c := range p.Counts {
		if c.Verdict != report.NoDifference && len(v.Changes) < 10 {
			v.Changes[cut(c.Name, 80)] = "objects " + changeOf(c.Changes[metric.AllocObjects]) + "; bytes " + changeOf(c.Changes[metric.AllocBytes])
		}
	}
	for _, l := range p.Lines[:min(len(p.Lines), 6)] {
		var costs []string
		for _, name := range told {
			if c, known := l.Changes[name]; known {
				before, after := unit.Pair(c.Before, c.After, c.Unit, c.Basis)
				costs = append(costs, fmt.Sprint(name, " ", before, " → ", after))
			}
		}
		line := lineAt(l.At(), strings.Join(costs, ", "))
		if l.Before != nil && l.Before.Source != l.At().Source {
			line.Was = cut(l.Before.Source, 120)
		}
		if line.Cost != "" && !slices.Contains(v.Lines, line) {
			v.Lines = append(v.Lines, line)
		}
	}
	notes := p.Caveats[min(len(p.ChangedTests), 1):] // the first would be the warning
	for _, note := range notes[:min(len(notes), 2)] {
		v.Notes = append(v.Notes, cut(note, 400))
	}
	for !fits(v) && len(v.Lines) > 0 {
		v.Lines = v.Lines[:len(v.Lines)-1]
	}
}

// Edits asks for those that gotoll can write.
type Edits struct {
	Job
	Memory string `json:"memory,omitempty" jsonschema:"a size such as 256MiB: also keep edits that spend memory, while the peak stays within it"`
}

// A Diff is the edits that were kept.
type Diff struct {
	Summary string `json:"summary"`
	// Diff applies with git apply in the folder DiffDir, from the server's working folder.
	Diff    string   `json:"diff"`
	DiffDir string   `json:"diff_dir"`
	Edits   []string `json:"edits,omitempty"`
	// Left are findings for which gotoll has no edit.
	Left []Finding `json:"left,omitempty"`
}

// Fix tries gotoll's own edits, and writes none.
func (s *Session) Fix(ctx context.Context, in Edits, progress Progress) (*Diff, error) {
	w, proofs, err := in.start(progress)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(proofs.Dir)
	o := fix.Options{Options: proofs, MaxEdits: -1, TestFlags: in.testFlags()}
	if in.Memory != "" {
		if o.Memory, err = unit.ParseBytes(in.Memory); err != nil {
			return nil, fmt.Errorf("memory: %w", err)
		}
	}
	fixes, _, err := fix.Run(ctx, w, o)
	if err != nil {
		return nil, err
	}
	d := &Diff{Summary: fmt.Sprintf("no edit was kept, of %d tried", len(fixes.Fixes)), Diff: fixes.Diff, DiffDir: fixes.DiffDir}
	if fixes.Together != nil {
		d.Summary = fmt.Sprintf("%s: %s", fixes.Together.Verdict, fixes.Together.Summary)
	}
	for _, f := range fixes.Fixes {
		if f.Kept {
			d.Edits = append(d.Edits, fmt.Sprintf("%s: %s: %s", f.At.Position(), f.Description, f.Reason))
		}
	}
	for _, advice := range fixes.Advice[:min(len(fixes.Advice), 3)] {
		d.Left = append(d.Left, findingOf(advice.Finding))
	}
	return d, nil
}
