package fix

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/prove"
)

const source = "package app\n\nfunc Tested() int { return 1 }\n\nconst Free, Spare = 2, 3\n"

// testFixer returns a fixer of a small module, whose judge calls every candidate better without a run.
func testFixer(t *testing.T) *fixer {
	t.Setenv("GOTOLL_CACHE", t.TempDir())
	dir := t.TempDir()
	f := &fixer{
		Options:  Options{Options: prove.Options{Dir: t.TempDir(), Notes: io.Discard, Progress: func(string) {}}, MaxEdits: 8},
		workload: workload.Workload{Verb: workload.Test, Dir: dir},
		probed:   &repeat.Trial{Builder: new(workload.Builder)},
		root:     dir,
	}
	f.judgeBy(func(string, *report.Proof) {})
	f.write(t, "go.mod", "module app\n")
	f.write(t, "app.go", source)
	f.write(t, "app_test.go", "package app\nimport \"testing\"\nfunc TestIt(t *testing.T) { if Tested() != 1 { t.Fail() } }\n")
	return f
}

func (f *fixer) write(t *testing.T, name, text string) {
	if err := os.WriteFile(filepath.Join(f.root, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// judgeBy has each proof say better, unless amend changes it for the candidate of that name.
func (f *fixer) judgeBy(amend func(name string, p *report.Proof)) {
	f.judge = func(_ context.Context, _ workload.Workload, c prove.Candidate, _ prove.Options) (*report.Proof, error) {
		p := report.NewProof(nil, "", "")
		p.Verdict, p.Summary = report.Better, "less CPU"
		p.Changes[metric.ProcessCPU] = report.Change{Ratio: new(0.5)}
		amend(c.Name, p)
		return p, nil
	}
}

// together is the name of the candidate that has all of the proved edits.
const together = "with the kept edits"

// edits returns one for each of some digits of the source, which changes it to another. The digit is its name.
func (f *fixer) edits(digits string) (all []*edit) {
	for i, digit := range digits {
		at := strings.IndexRune(source, digit)
		file := rewrite.FileEdit{
			Path: filepath.Join(f.root, "app.go"), Hash: rewrite.Hash([]byte(source)),
			Edits: []rewrite.TextEdit{{Start: at, End: at + 1, New: string(rune('9' - i))}},
		}
		fix := &report.Fix{Description: string(digit), Verdict: report.Unproved}
		all = append(all, &edit{Fix: fix, change: rewrite.Candidate{Files: []rewrite.FileEdit{file}}})
	}
	return all
}

// expect decides on the edits of some digits. Each must be "kept", or be dropped for a reason that holds the text.
func (f *fixer) expect(t *testing.T, digits string, want ...string) {
	t.Helper()
	f.result = report.NewFixes(nil)
	if _, err := f.decide(t.Context(), f.edits(digits)); err != nil {
		t.Fatal(err)
	}
	for i, fix := range f.result.Fixes {
		if fix.Kept != (want[i] == "kept") || !fix.Kept && !strings.Contains(fix.Reason, want[i]) {
			t.Errorf("the edit of %s: kept %v: %s\nwant %s", fix.Description, fix.Kept, fix.Reason, want[i])
		}
	}
}

// Where tests are many, they first run when the proved edits are put together.
func TestAnEditThatBreaksTheTestsIsDroppedAlone(t *testing.T) {
	f := testFixer(t)
	for i := range fewTestFiles {
		f.write(t, fmt.Sprintf("more%d_test.go", i), "package app\n")
	}
	f.expect(t, "12", "less CPU, but the tests fail with it:\n--- FAIL: TestIt", "kept")
}

func TestTestsThatFailAnywayAreNotBlamedOnTheEdit(t *testing.T) {
	f := testFixer(t)
	f.write(t, "broken_test.go", "package app\nimport \"testing\"\nfunc TestBroken(t *testing.T) { t.Fail() }\n")
	f.expect(t, "2", "the tests fail even without it")

	f.SetTestFlags("-skip TestBroken")
	f.expect(t, "2", "kept")
}

func TestOfOverlappingEditsTheBetterIsKept(t *testing.T) {
	f := testFixer(t)
	f.SkipTests, f.MaxEdits = true, 2
	ratio := 1.0
	f.judgeBy(func(_ string, p *report.Proof) {
		ratio /= 2
		p.Changes[metric.ProcessCPU] = report.Change{Ratio: new(ratio)}
	})
	f.expect(t, "223", "it overlaps a better edit", "kept", "raise --max-edits")
}

func TestEditsThatHarmTogetherLeaveTheBest(t *testing.T) {
	f := testFixer(t)
	f.SkipTests = true
	f.judgeBy(func(name string, p *report.Proof) {
		if name == together {
			p.Verdict, p.Summary = report.Worse, "more memory"
		}
	})
	f.expect(t, "23", "kept", "but with the other edits the whole workload is worse: more memory")
}

func TestTheTestsSeeTheEditWhateverTheFlags(t *testing.T) {
	for _, c := range []struct{ name, goflags, workload, testFlags string }{
		{name: "GOFLAGS", goflags: "-coverprofile=c.out"},
		{name: "flags", workload: "-cover", testFlags: "-covermode atomic -coverprofile c.out -short -overlay none.json"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := testFixer(t)
			f.write(t, "none.json", "{}")
			t.Setenv("GOFLAGS", c.goflags)
			f.workload.Flags = strings.Fields(c.workload)
			f.SetTestFlags(c.testFlags)
			f.expect(t, "1", "the tests fail with it:\n--- FAIL: TestIt")
			if _, err := os.Stat(filepath.Join(f.root, "c.out")); err == nil {
				t.Error("a profile was written to the user's tree")
			}
		})
	}
}

func TestTheCombinedProofIsHeeded(t *testing.T) {
	f := testFixer(t)
	f.SkipTests = true
	f.judgeBy(func(name string, p *report.Proof) {
		p.Caveats = []string{"A caveat of " + name}
		if name == together {
			p.Verdict, p.SameOutput = report.Inconclusive, new(false)
		}
	})
	f.expect(t, "23", "kept", "but with the other edits the whole workload's output differs")
	if !slices.Equal(f.result.Caveats, []string{"A caveat of 2"}) {
		t.Errorf("the caveats are %q, want those of the proof of what was kept", f.result.Caveats)
	}
}

func TestAFileThatIsEditedMeanwhile(t *testing.T) {
	for _, during := range []string{"2", "3", together} {
		f := testFixer(t)
		f.SkipTests = true
		f.judgeBy(func(name string, _ *report.Proof) {
			if name == during {
				f.write(t, "app.go", source+"// More.\n")
			}
		})
		f.expect(t, "23", "its file was edited while gotoll ran", "its file was edited while gotoll ran")
	}
}
