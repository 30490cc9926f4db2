package rewrite_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/code/inspect"
	"gotoll/internal/code/rewrite"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/report"
	"gotoll/internal/host/toolchain"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// A marker is a request that a comment in the test's source makes for its line.
type marker struct {
	rewrite.Request
	pkg     *inspect.Package
	refusal string // a part of the reason, if there must be no edit
}

func config(t *testing.T, dir string) inspect.Config {
	t.Helper()
	tools, err := toolchain.Find(t.Context(), dir, os.Environ(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return inspect.Config{Go: tools}
}

// markerPattern matches "// fix EDITS [BYTES]" and "// refuse EDITS [BYTES]: TEXT",
// where EDITS are kinds of edit with commas between them.
var markerPattern = regexp.MustCompile(`// (?:fix|refuse) ([a-z,-]+)(?: (\d+))?(?:: (.*))?$`)

// markers returns the markers of every Go file below dir, with their packages loaded.
func markers(t *testing.T, dir string) (found []marker) {
	t.Helper()
	var files []string
	for _, path := range goFiles(dir) {
		for i, line := range strings.Split(read(t, path), "\n") {
			match := markerPattern.FindStringSubmatch(strings.TrimSpace(line))
			if match == nil {
				continue
			}
			m := marker{Request: rewrite.Request{File: path, Line: i + 1}, refusal: match[3]}
			m.Bytes, _ = strconv.ParseInt(match[2], 10, 64)
			for name := range strings.SplitSeq(match[1], ",") {
				if !slices.Contains(rewrite.Kinds(), report.Edit(name)) {
					t.Fatalf("%s:%d: there is no edit %q", path, m.Line, name)
				}
				m.Edits = append(m.Edits, report.Edit(name))
			}
			found, files = append(found, m), append(files, path)
		}
	}
	pkgs, err := inspect.Load(t.Context(), config(t, dir), files)
	if err != nil || len(found) == 0 {
		t.Fatalf("%d markers in %s: %v", len(found), dir, err)
	}
	measured := lifetimes(found)
	for i := range found {
		found[i].pkg, found[i].Lifetimes = pkgs[found[i].File], measured
	}
	return found
}

// goFiles lists the Go files in dir and in the folders directly below it.
func goFiles(dir string) []string {
	top, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	below, _ := filepath.Glob(filepath.Join(dir, "*", "*.go"))
	return append(top, below...)
}

// candidates returns the edits that the markers below dir ask for, and checks the refusals that they expect.
func candidates(t *testing.T, dir string) (all []rewrite.Candidate) {
	t.Helper()
	for _, m := range markers(t, dir) {
		found, err := rewrite.Suggest(m.pkg, m.Request)
		at := fmt.Sprintf("%s:%d", filepath.Base(m.File), m.Line)
		switch {
		case m.refusal == "" && err != nil:
			t.Errorf("%s: no edit: %v", at, err)
		case m.refusal != "" && err == nil:
			t.Errorf("%s: got the edit %q, want a refusal", at, found[0].Description)
		case m.refusal != "" && !strings.Contains(err.Error(), m.refusal):
			t.Errorf("%s: refused with %q, want %q", at, err, m.refusal)
		}
		for i, c := range found {
			if !slices.ContainsFunc(found[:i], c.Clashes) { // those are alternatives
				all = append(all, c)
			}
		}
	}
	return all
}

func apply(t *testing.T, candidates ...rewrite.Candidate) []rewrite.Change {
	t.Helper()
	changes, err := rewrite.Apply(nil, candidates...)
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func module(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "go.mod"), "module m\n\ngo 1.26\n")
	for name, content := range files {
		write(t, filepath.Join(dir, name), content)
	}
	return dir
}

func copyOf(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

func goRun(t *testing.T, dir string) string {
	t.Helper()
	return run(t, dir, "go", "run", ".")
}

// The program in edits has the ordinary shape of each edit. The one in cases
// has shapes in which the obvious edit would change what the program does.
func TestEditsMatchGoldenFilesAndKeepBehaviour(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"edits", "cases"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := copyOf(t, name)
			changes := apply(t, candidates(t, dir)...)
			before := goRun(t, dir)
			for _, change := range changes {
				rel, _ := filepath.Rel(dir, change.Path)
				golden := filepath.Join("testdata", name, rel+".golden")
				if *update {
					write(t, golden, string(change.After))
				}
				if diff := cmp.Diff(read(t, golden), string(change.After)); diff != "" {
					t.Errorf("%s (-want +got):\n%s", golden, diff)
				}
				write(t, change.Path, string(change.After))
			}
			if diff := cmp.Diff(before, goRun(t, dir)); diff != "" {
				t.Errorf("output (-before +after):\n%s", diff)
			}
		})
	}
}

func TestDoubtfulCasesAreRefused(t *testing.T) {
	t.Parallel()
	candidates(t, copyOf(t, "refusals"))
}

func TestCgoFilesAreRefused(t *testing.T) {
	t.Parallel()
	if strings.TrimSpace(run(t, ".", "go", "env", "CGO_ENABLED")) != "1" {
		t.Skip("cgo is off")
	}
	candidates(t, module(t, map[string]string{"c.go": `package m

import "C"

func f(xs []int) (out []int) {
	for _, x := range xs {
		out = append(out, x) // refuse presize-slice: uses cgo
	}
	return out
}
`}))
}

// The program fills most of a stack and sees whether a local variable moved.
func TestGrownStackIsNotCopiedAgain(t *testing.T) {
	t.Parallel()
	dir := module(t, map[string]string{"main.go": `package main

import "unsafe"

//go:noinline
func descend(kib int) byte {
	var frame [960]byte
	if frame[kib%960] = 1; kib > 0 {
		return descend(kib-1) + frame[kib/2%960]
	}
	return 0
}

func moves(kib int, out chan bool) {
	var local byte
	before := uintptr(unsafe.Pointer(&local))
	descend(kib)
	out <- before != uintptr(unsafe.Pointer(&local))
}

func main() {
	out := make(chan bool)
	go moves(24, out) // fix grow-stack 32768
	println(<-out)
	go moves(40, out) // fix grow-stack 32768
	println(<-out)
	go moves(900, out) // fix grow-stack 1048576
	println(<-out)
}
`})
	if got := goRun(t, dir); got != "true\ntrue\ntrue\n" {
		t.Fatalf("before the edit, stacks moved: %q", got)
	}
	change := apply(t, candidates(t, dir)...)[0]
	write(t, change.Path, string(change.After))
	if got, want := goRun(t, dir), "false\ntrue\nfalse\n"; got != want {
		t.Errorf("stacks moved: %q, want %q", got, want)
	}
}

func TestRefusalsNameTheirCondition(t *testing.T) {
	t.Parallel()
	want := []safety.Condition{
		safety.NoNewWork, safety.SameOrder, safety.SameValues, safety.NoNewSharing, safety.SameNames, safety.SameResults,
	}
	var got []safety.Condition
	for _, m := range markers(t, module(t, map[string]string{"m.go": `package m

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

func f(s string, n int, xs []string, kept []byte, strconv int) {
	_ = regexp.MustCompile("(").MatchString(s) // fix hoist
	for _, x := range xs {
		_ = xs[n] + strings.Repeat(s, n) // fix hoist
		_ = strings.ToLower(x) // fix hoist
		kept = []byte(s) // fix hoist
	}
	_ = fmt.Sprint(n) // fix strconv
	_ = fmt.Sprint(time.Duration(n)) // fix strconv
}
`})) {
		_, err := rewrite.Suggest(m.pkg, m.Request)
		if violation, ok := errors.AsType[*safety.Violation](err); ok {
			got = append(got, violation.Condition)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the violated conditions are %v, want %v", got, want)
	}
}
