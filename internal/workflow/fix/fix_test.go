package fix

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/process"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/prove"
)

// TestMain lets the go command run this executable as it would gotoll, to hand over what it builds.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == workload.HelperCommand {
		status, _ := workload.Helper(os.Args[2:], process.Streams{Out: os.Stdout, Err: os.Stderr})
		os.Exit(status)
	}
	m.Run()
}

// source has an edit in each of two functions. The one in squares saves more.
const source = `package main

var sink []int

func squares(xs []int) (out []int) {
	for _, x := range xs {
		out = append(out, x*x)
	}
	return out
}

func doubles(xs []int) (out []int) {
	for _, x := range xs {
		out = append(out, 2*x)
	}
	return out
}

func main() {
	xs := make([]int, 400)
	for range 10000 {
		sink = squares(xs)
		sink = squares(xs)
		sink = doubles(xs)
	}
}
`

// wantsGrowth is a test that fails once squares is presized.
const wantsGrowth = `package main

import "testing"

func TestGrows(t *testing.T) {
	xs := make([]int, 100)
	if testing.AllocsPerRun(1, func() { sink = squares(xs) }) < 2 {
		t.Fail()
	}
}
`

// testFixer returns a fixer of a small module. It counts for real, but its judge calls every change better without a run.
func testFixer(t *testing.T) *fixer {
	t.Setenv("GOTOLL_CACHE", t.TempDir())
	w := workload.Workload{Verb: workload.Run, Dir: t.TempDir(), Target: []string{"."}}
	f := newFixer(w, Options{
		Options: prove.Options{Dir: t.TempDir(), Notes: io.Discard, Progress: func(string) {}}, MaxEdits: -1,
	})
	f.judgeBy(func(string, *report.Proof) {})
	f.put(t, "go.mod", "module app\n\ngo 1.24\n")
	f.put(t, "app.go", source)
	return f
}

func (f *fixer) setTestFlags(text string) {
	f.SetTestFlags(text)
	f.suite.Flags, f.suite.Args = f.TestFlags, f.testArgs
}

func (f *fixer) put(t *testing.T, name, text string) {
	if err := os.WriteFile(filepath.Join(f.workload.Dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// judgeBy has each proof say better, unless amend changes it, given the edited source.
func (f *fixer) judgeBy(amend func(edited string, p *report.Proof)) {
	f.judge = func(_ context.Context, _, after prove.Side, _ prove.Options) (*report.Proof, error) {
		p := report.NewProof(nil, "", "")
		p.Verdict, p.Summary = report.Better, "less CPU"
		p.Changes[metric.ProcessCPU] = report.Change{Ratio: new(0.5)}
		edited, err := os.ReadFile(after.Overlay[filepath.Join(f.workload.Dir, "app.go")])
		amend(string(edited), p)
		return p, err
	}
}

// presizes reports whether the edited source has the edit of a function.
func presizes(edited, function string) bool {
	_, rest, _ := strings.Cut(edited, "func "+function)
	body, _, _ := strings.Cut(rest, "\n}\n")
	return strings.Contains(body, "make(")
}

// expect runs the fixer. The edit of each function must be "kept", or be dropped for a reason that holds the text.
func (f *fixer) expect(t *testing.T, squares, doubles string) *report.Fixes {
	t.Helper()
	result, _, err := f.run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for function, want := range map[string]string{"main.squares": squares, "main.doubles": doubles} {
		i := slices.IndexFunc(result.Fixes, func(fix *report.Fix) bool {
			return fix.At.Function == function && fix.Edit == report.EditPresizeSlice
		})
		if i < 0 {
			t.Fatalf("no edit of %s was written", function)
		}
		if fix := result.Fixes[i]; fix.Kept != (want == "kept") || !fix.Kept && !strings.Contains(fix.Reason, want) {
			t.Errorf("the edit of %s: kept %v: %s\nwant %s", function, fix.Kept, fix.Reason, want)
		}
	}
	return result
}

func TestEditsAreAcceptedOnCountsAndProvedOnce(t *testing.T) {
	f, proofs := testFixer(t), 0
	f.judgeBy(func(edited string, p *report.Proof) {
		proofs++
		p.Verdict, p.Caveats = report.Inconclusive, []string{"A caveat of the proof."}
	})
	result := f.expect(t, "kept", "kept")
	if objects := result.Counts[metric.AllocObjects]; proofs != 1 || objects.After > 31_000 || objects.Before < 120_000 {
		t.Errorf("%d proofs; %v objects became %v", proofs, objects.Before, objects.After)
	}
	if !slices.Contains(result.Caveats, "A caveat of the proof.") || result.Fixes[0].Verdict != report.Inconclusive {
		t.Errorf("the caveats are %q, and the verdict is %s", result.Caveats, result.Fixes[0].Verdict)
	}
}

func TestMaxEditsGoesToTheDearestLine(t *testing.T) {
	f := testFixer(t)
	f.MaxEdits = 1
	f.expect(t, "kept", "raise --max-edits")
}

func TestAnEditThatBreaksTheTestsIsDroppedAlone(t *testing.T) {
	f := testFixer(t)
	f.put(t, "app_test.go", wantsGrowth+"\nfunc TestBroken(t *testing.T) { t.Fail() }\n")
	result := f.expect(t, "the tests fail with it:\n--- FAIL: TestGrows", "kept")
	if notes := strings.Join(result.Caveats, " "); !strings.Contains(notes, "fail without the edits too") ||
		!strings.Contains(notes, "TestBroken") {
		t.Errorf("the test that fails anyway is not named: %s", notes)
	}
}

func TestTheTestsSeeTheEditWhateverTheFlags(t *testing.T) {
	for _, c := range []struct{ name, goflags, workload, testFlags string }{
		{name: "GOFLAGS", goflags: "-coverprofile=c.out"},
		{name: "flags", workload: "-cover", testFlags: "-covermode atomic -coverprofile c.out -short -overlay none.json"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := testFixer(t)
			f.put(t, "none.json", "{}")
			f.put(t, "app_test.go", wantsGrowth)
			t.Setenv("GOFLAGS", c.goflags)
			f.workload.Flags = strings.Fields(c.workload)
			f.setTestFlags(c.testFlags)
			f.expect(t, "the tests fail with it:\n--- FAIL: TestGrows", "kept")
			if _, err := os.Stat(filepath.Join(f.workload.Dir, "c.out")); err == nil {
				t.Error("a profile was written to the user's tree")
			}
		})
	}
}

func TestTheEditThatTheProofObjectsToIsFound(t *testing.T) {
	for want, harm := range map[string]func(*report.Proof){
		"is worse: more CPU":            func(p *report.Proof) { p.Verdict, p.Summary = report.Worse, "more CPU" },
		"the workload's output differs": func(p *report.Proof) { p.SameOutput = new(false) },
		"the peak memory rises": func(p *report.Proof) {
			p.Changes[metric.ProcessPeakRSS] = report.Change{Before: 50 << 20, After: 52 << 20, Ratio: new(1.04), Low: new(1.01)}
		},
	} {
		f := testFixer(t)
		f.judgeBy(func(edited string, p *report.Proof) {
			if presizes(edited, "squares") {
				harm(p)
			}
		})
		f.expect(t, want, "kept")
	}
}

func TestAFileThatIsEditedMeanwhile(t *testing.T) {
	f := testFixer(t)
	f.judgeBy(func(string, *report.Proof) { f.put(t, "app.go", source+"// More.\n") })
	result, changes, err := f.run(t.Context())
	if err != nil || len(changes) > 0 || !strings.Contains(result.Fixes[0].Reason, "its file was edited while gotoll ran") {
		t.Errorf("%d changes, %v: %+v", len(changes), err, result.Fixes[0])
	}
}

func TestAHeapFloorNeedsLeaveToSpendMemory(t *testing.T) {
	hasFloor := func(result *report.Fixes) bool { return strings.Contains(result.Diff, "SetGCPercent") }
	result := testFixer(t).expect(t, "kept", "kept")
	if hasFloor(result) || !slices.Contains(result.WithMemory, "--memory") {
		t.Errorf("without --memory, it offers %q and has the diff\n%s", result.WithMemory, result.Diff)
	}
	f := testFixer(t)
	f.Memory = 128 << 20
	if result := f.expect(t, "kept", "kept"); !hasFloor(result) {
		t.Errorf("with --memory there is no floor: %q", result.Caveats)
	}
}

func TestCountsAreJudgedBeyondTheirNoise(t *testing.T) {
	run := func(objects, bytes float64) counts {
		set := metric.Set{}
		set.Put(metric.AllocObjects, objects, metric.Counted)
		set.Put(metric.AllocBytes, bytes, metric.Counted)
		return counts{subjects: map[string]metric.Set{"app": set}}
	}
	base := run(1e6, 64e6)
	steady, noisy := gauge{runs: []counts{base, base}}, gauge{runs: []counts{base, run(1.02e6, 65e6)}}
	for name, c := range map[string]struct {
		gauge gauge
		after counts
		want  *objection
	}{
		"one percent":           {steady, run(0.99e6, 63.4e6), nil},
		"one percent, in noise": {noisy, run(0.99e6, 63.4e6), &objection{kind: withinNoise}},
		"next to nothing":       {steady, run(0.9995e6, 64e6), &objection{kind: savesTooLittle}},
		"objects for bytes":     {steady, run(0.9e6, 80e6), &objection{kind: tradesForBytes}},
	} {
		_, got := c.gauge.judge(report.EditReserve, base, c.after)
		if (got == nil) != (c.want == nil) || got != nil && *got != *c.want {
			t.Errorf("%s: the objection is %v, want %v", name, got, c.want)
		}
	}
}

func TestALineIsFollowedThroughEdits(t *testing.T) {
	const from, to = "a\nx := f(s)\nb\nc\n", "new\na\nvar y T\nx := g(y, s)\nb\n"
	for line, want := range map[int]int{1: 2, 2: 4, 3: 5} {
		if got := moveLine(from, to, line); got != want {
			t.Errorf("line %d goes to %d, want %d", line, got, want)
		}
	}
}

func TestSubtestsThatAreLeftOutStayOut(t *testing.T) {
	f := testFixer(t)
	ran := filepath.Join(t.TempDir(), "ran")
	t.Setenv("RAN", ran)
	f.put(t, "app_test.go", `package main

import (
	"os"
	"testing"
)

func Test(t *testing.T) {
	t.Run("broken", func(t *testing.T) { t.Fail() })
	t.Run("slow", func(t *testing.T) { os.Mkdir(os.Getenv("RAN"), 0o700) })
}
`)
	f.setTestFlags("-run Test/broken")
	f.expect(t, "kept", "kept")
	if _, err := os.Stat(ran); err == nil {
		t.Error("a subtest ran that -run leaves out")
	}
}
