//go:build unix

package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// fakeGo returns the path of a go command that answers go env, and runs a shell script for any other verb.
func fakeGo(t *testing.T, root, goflags, script string) string {
	t.Helper()
	env := fmt.Sprintf(`{"GOVERSION": "go1.26.0", "GOROOT": %q, "GOMODCACHE": "/mod", "GOFLAGS": %q}`, root, goflags)
	path := filepath.Join(t.TempDir(), "go")
	if err := os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\nif [ $1 = env ]; then echo '%s'; exit; fi\n%s\n", env, script), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func find(t *testing.T, goCommand, linkDir string) *Toolchain {
	t.Helper()
	tools, err := At(t.Context(), goCommand, t.TempDir(), os.Environ(), linkDir)
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

func TestAToolchainInTheModuleCacheIsReachedThroughALink(t *testing.T) {
	tools := find(t, fakeGo(t, "/mod/toolchain", "", ""), t.TempDir())
	if target, _ := os.Readlink(tools.Root); target != "/mod/toolchain" || !slices.Contains(tools.Env, "GOROOT="+tools.Root) {
		t.Errorf("the root %s leads to %q, and gotoll set %v", tools.Root, target, tools.Added)
	}
	if tools := find(t, fakeGo(t, "/elsewhere", "", ""), t.TempDir()); tools.Root != "/elsewhere" || len(tools.Added) > 0 {
		t.Errorf("another toolchain was moved to %s", tools.Root)
	}
}

// On Windows a link needs a privilege.
func TestAToolchainThatCannotBeLinkedToStillBuilds(t *testing.T) {
	tools := find(t, fakeGo(t, "/mod/toolchain", "", "echo built"), filepath.Join(t.TempDir(), "missing"))
	out, err := tools.Output(t.Context(), "build")
	if string(out) != "built\n" || err != nil || tools.LinkErr == nil {
		t.Errorf("got %q and %v, and the link's error is %v", out, err, tools.LinkErr)
	}
}

func TestAFailureHasTheCommandsOutput(t *testing.T) {
	_, err := find(t, fakeGo(t, "/go", "", "echo undefined: x >&2; exit 1"), "").Output(t.Context(), "build")
	if failure, ok := errors.AsType[*Failure](err); !ok || failure.Verb != "build" || failure.Output != "undefined: x\n" {
		t.Errorf("got %#v", err)
	}
}

func TestCoverageIsDroppedFromGOFLAGS(t *testing.T) {
	tools := find(t, fakeGo(t, "/go", "-coverprofile=c.out -tags=a", `echo "$GOFLAGS"`), "")
	if err := tools.DropCoverage(); err != nil {
		t.Fatal(err)
	}
	out, _ := tools.Output(t.Context(), "test")
	if got := SplitWords(string(out)); !slices.Equal(got, []string{"-tags=a", "-cover=false"}) {
		t.Errorf("GOFLAGS is %q", got)
	}
}

func TestCancellingGoTestEndsItsTestBinaries(t *testing.T) {
	// The stand-in for a test binary ignores interrupts, and holds a pipe open for as long as it lives.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	script := fmt.Sprintf(`(trap '' INT; echo started; sleep 30; echo survived) >%q 2>&1 & wait`, pipe)
	tools := find(t, fakeGo(t, "/go", "", script), "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rest := make(chan string)
	go func() {
		f, _ := os.Open(pipe)
		defer f.Close()
		io.ReadFull(f, make([]byte, len("started\n")))
		cancel()
		text, _ := io.ReadAll(f)
		rest <- string(text)
	}()
	if _, err := tools.Output(ctx, "test"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if text := <-rest; text != "" {
		t.Errorf("the test binary went on to say %q", text)
	}
}

func TestAnOverlayAddsToTheUsers(t *testing.T) {
	tools := find(t, fakeGo(t, "/go", "-overlay=user.json", ""), "")
	os.WriteFile(tools.Abs("user.json"), []byte(`{"Replace": {"a.go": "other.go", "gone.go": ""}}`), 0o600)
	os.WriteFile(tools.Abs("other.go"), []byte("other"), 0o600)
	os.WriteFile(tools.Abs("gone.go"), []byte("gone"), 0o600)
	overlay, err := tools.UserOverlay(nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := overlay.Add(t.TempDir(), tools.Abs("b.go"), []byte("added")); err != nil {
		t.Fatal(err)
	}
	flags, err := overlay.Flags(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	whole, _ := tools.UserOverlay(flags)
	for name, want := range map[string]string{"a.go": "other", "b.go": "added", "gone.go": ""} {
		if got, err := whole.ReadFile(tools.Abs(name)); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestFlags(t *testing.T) {
	tools := &Toolchain{Flags: Flags{"-ldflags=-X=a", "-tags=env"}}
	flags := Flags{"-tags=line", "--race", "-run=X", "-v", "-ldflags=./cmd=-w"}
	for name, c := range map[string]struct {
		got  []string
		want string
	}{
		"for a build":     {flags.ForBuild(), "-tags=line|--race|-ldflags=./cmd=-w"},
		"every value":     {tools.Effective(flags).Values("tags"), "env|line"},
		"a bare flag":     {flags.Values("race"), "true"},
		"symbols kept":    {tools.KeepSymbols(flags).Only("ldflags"), "-ldflags=-s=false |-ldflags=-s=false -X=a|-ldflags=./cmd=-s=false -w"},
		"words in quotes": {SplitWords(` a "b c" 'd "e"' `), `a|b c|d "e"`},
	} {
		if got := strings.Join(c.got, "|"); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestJoinWordsIsTheReverseOfSplitWords(t *testing.T) {
	words := []string{"/a b/gotoll", `say "hi"`, "it's"}
	if joined, err := JoinWords(words...); err != nil || !slices.Equal(SplitWords(joined), words) {
		t.Errorf("got %s and %v", joined, err)
	}
	if _, err := JoinWords(`it's "both"`); err == nil {
		t.Error("a word with both kinds of quote was taken")
	}
}
