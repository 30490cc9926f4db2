package rewrite_test

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/code/rewrite"
)

const untidy = `package m

import "fmt"

var  spaced   = 1

func f(n int) string {
    m := n+1
	return fmt.Sprint(m) // fix strconv
}
`

func TestOnlyTouchedLinesChange(t *testing.T) {
	t.Parallel()
	edited := strings.NewReplacer(`"fmt"`, `"strconv"`, "fmt.Sprint", "strconv.Itoa").Replace(untidy)
	for _, newline := range []string{"\n", "\r\n"} {
		dir := module(t, map[string]string{"a b.go": strings.ReplaceAll(untidy, "\n", newline)})
		changes := apply(t, candidates(t, dir)...)
		want := strings.ReplaceAll(edited, "\n", newline)
		if diff := cmp.Diff(want, string(changes[0].After)); diff != "" {
			t.Errorf("with %q (-want +got):\n%s", newline, diff)
		}
		if _, err := exec.LookPath("git"); err != nil {
			continue
		}
		patch, err := rewrite.Diff(dir, changes)
		if err != nil {
			t.Fatal(err)
		}
		write(t, filepath.Join(dir, "fix.patch"), patch)
		run(t, dir, "git", "-c", "core.autocrlf=false", "apply", "fix.patch")
		if got := read(t, changes[0].Path); got != want {
			t.Errorf("git apply gave %q, want %q", got, want)
		}
	}
}

func TestCRLFGetsTheSameEdits(t *testing.T) {
	t.Parallel()
	dir := copyOf(t, "edits")
	for _, path := range goFiles(dir) {
		write(t, path, strings.ReplaceAll(read(t, path), "\n", "\r\n"))
	}
	for _, change := range apply(t, candidates(t, dir)...) {
		want := strings.ReplaceAll(read(t, change.Path+".golden"), "\n", "\r\n")
		if diff := cmp.Diff(want, string(change.After)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", filepath.Base(change.Path), diff)
		}
	}
}

func TestApplyRefusesConflictsAndChangedFiles(t *testing.T) {
	t.Parallel()
	dir := module(t, map[string]string{"m.go": `package m

import "fmt"

func f(xs []string, n int) {
	for i := range xs {
		xs[i] = fmt.Sprint(n) // fix hoist,strconv
	}
}
`})
	m := markers(t, dir)[0]
	both, _ := rewrite.Suggest(m.pkg, m.Request)
	if _, err := rewrite.Apply(nil, both...); len(both) != 2 || !errors.Is(err, rewrite.ErrConflict) {
		t.Fatalf("%d candidates for one call gave %v, want two that conflict", len(both), err)
	}
	if diff := cmp.Diff(apply(t, both[0]), apply(t, both[0], both[0])); diff != "" {
		t.Errorf("a repeated candidate counts twice:\n%s", diff)
	}
	if _, err := rewrite.Diff(t.TempDir(), apply(t, both[0])); err == nil {
		t.Error("Diff accepted a file outside its root")
	}
	write(t, filepath.Join(dir, "m.go"), "package m\n")
	if _, err := rewrite.Apply(nil, both[0]); !errors.Is(err, rewrite.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}

func TestHelperIsSharedOnlyByFilesOfEveryBuild(t *testing.T) {
	t.Parallel()
	starts := func(name string) string {
		return "package m\n\nfunc " + name + "() {\n\tgo " + name + "() // fix grow-stack 16384\n}\n"
	}
	dir := module(t, map[string]string{"a.go": starts("a"), "b.go": "//go:build !never\n\n" + starts("b"), "c.go": starts("c")})
	changes := apply(t, candidates(t, dir)...)
	var helpers []int
	for _, change := range changes {
		helpers = append(helpers, strings.Count(string(change.After), "func growStack"))
	}
	if diff := cmp.Diff([]int{1, 1, 0}, helpers); diff != "" {
		t.Errorf("helpers in each file (-want +got):\n%s", diff)
	}
	cfg := config(t, dir)
	if err := rewrite.Verify(t.Context(), cfg, changes); err != nil {
		t.Error(err)
	}
	if err := rewrite.Verify(t.Context(), cfg, changes[2:]); err == nil {
		t.Error("Verify accepted a call of a missing helper")
	}
}

func TestADiffOfManyEditsShowsOnlyTheirLines(t *testing.T) {
	var before, after strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&before, "line", i)
		fmt.Fprintln(&after, "line", i+10000*(i%10/9))
	}
	diff, err := rewrite.Diff("/m", []rewrite.Change{{Path: "/m/a.go", Before: []byte(before.String()), After: []byte(after.String())}})
	if added := strings.Count(diff, "\n+line"); err != nil || added != 300 {
		t.Errorf("%d lines are added, want 300: %v", added, err)
	}
}
