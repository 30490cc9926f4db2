package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

const wordsDir = "testdata/words"

// A repository is a new one of git's, with the library "words" committed in its folder lib.
type repository struct {
	t        *testing.T
	top, lib string
}

func newRepository(t *testing.T) repository {
	r := repository{t: t, top: t.TempDir()}
	r.lib = filepath.Join(r.top, "lib")
	if err := os.CopyFS(r.lib, os.DirFS(wordsDir)); err != nil {
		t.Fatal(err)
	}
	r.git("init", "-q", "-b", "main")
	r.commit()
	return r
}

func (r repository) git(args ...string) string {
	r.t.Helper()
	out, err := command(r.top, append([]string{"git", "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r repository) commit() {
	r.git("add", ".")
	r.git("commit", "-qm", "change")
}

func (r repository) replace(file, old, now string) {
	r.t.Helper()
	path := filepath.Join(r.lib, file)
	text, err := os.ReadFile(path)
	if err != nil || !bytes.Contains(text, []byte(old)) {
		r.t.Fatalf("%s does not hold %q (%v)", file, old, err)
	}
	os.WriteFile(path, bytes.Replace(text, []byte(old), []byte(now), 1), 0o666)
}

// allocateMore gives each call of Width one object more, and returns the line that does it.
func (r repository) allocateMore() string {
	r.replace("words.go", "\treturn b.Len()", "\tKept = new([3]int) // @more\n\treturn b.Len()")
	return marked(r.t, r.lib, "more")
}

// finished runs a command, and returns its standard output if it exits with some status.
func finished(t *testing.T, cmd *exec.Cmd, status int) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%s: %v, want status %d\n%s%s", cmd.Args, err, status, out, &stderr)
	}
	return string(out)
}

func (r repository) gate(status int, flags ...string) string {
	r.t.Helper()
	words := append(append([]string{"gotoll", "prove", "--counts", "--base", "main"}, flags...), "test", "-bench", ".", "./...")
	return finished(r.t, command(r.lib, words...), status)
}

func (r repository) proof(status int, flags ...string) (p report.Proof) {
	r.t.Helper()
	text := r.gate(status, append(flags, "--format", "json")...)
	if err := checkSchema(text); err != nil {
		r.t.Error(err)
	}
	json.Unmarshal([]byte(text), &p)
	return p
}

func TestKnownGate(t *testing.T) {
	if *qemu {
		t.Skip("its commands do not name the emulator")
	}
	t.Parallel()
	r := newRepository(t)
	same := r.proof(0)
	if same.Verdict != report.NoDifference || len(same.Counts) != 7 {
		t.Fatalf("a commit against itself is %s, in %d benchmarks", same.Verdict, len(same.Counts))
	}
	// No operation is charged with the set-up, the pool's first item or the table that is made once.
	for name, want := range map[string]float64{"BenchmarkRepeat": 299, "BenchmarkWidth": 0, "BenchmarkCount/5_words": 0} {
		for _, c := range same.Counts {
			if got := c.Changes[metric.AllocObjects]; c.Name == name && (got.Before != want || got.After != want) {
				t.Errorf("%s has %v and %v objects, want %v", name, got.Before, got.After, want)
			}
		}
	}

	line := r.allocateMore()
	more := r.proof(1)
	for _, c := range more.Counts {
		if (c.Verdict == report.Worse) != (c.Name == "BenchmarkWidth") {
			t.Errorf("%s is %s", c.Name, c.Verdict)
		}
	}
	if len(more.Lines) != 1 || more.Lines[0].At().Position() != line || more.Lines[0].Changes[metric.AllocBytes].After != 24 {
		t.Errorf("the lines that changed are %+v, want %s with 24 bytes", more.Lines, line)
	}
}

func TestGateIsNotOutweighedByAGainElsewhere(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	r.replace("words.go", "for range n {", "for range n / 2 {")
	if p := r.proof(0); p.Verdict != report.Better {
		t.Errorf("half the work is %s", p.Verdict)
	}
	line := r.allocateMore()
	comment := r.gate(1, "--format", "markdown")
	if strings.Count(comment, "\n") >= 40 || !strings.Contains(comment, line) || !strings.Contains(comment, "0 → 1") || strings.Contains(comment, "BenchmarkCount") {
		t.Errorf("the comment is not only what changed, with %s:\n%s", line, comment)
	}
}

func TestGateKeepsBudgetsFromAFile(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	line := r.allocateMore()
	budgets := filepath.Join(r.top, "budgets")
	os.WriteFile(budgets, []byte("\ufeff# for each benchmark\r\nWidth$:alloc.objects/op<=1 # the result\r\n\r\nRepeat:alloc.objects/op<=299\r\n"), 0o666)
	if p := r.proof(0, "--budgets", budgets); len(p.Budgets) != 2 || !report.AllKept(p.Budgets) {
		t.Errorf("the budgets are %+v", p.Budgets)
	}
	out := r.gate(1, "--budgets", budgets, "--budget", "Width:alloc.bytes/op<=16", "--format", "github")
	file, number, _ := strings.Cut(line, ":")
	if !regexp.MustCompile(`(?m)^::error file=lib/` + file + `,line=` + number + `,title=gotoll budget::Width:alloc.bytes/op<=16 is broken`).MatchString(out) {
		t.Errorf("the broken budget is not at %s:\n%s", line, out)
	}
}
