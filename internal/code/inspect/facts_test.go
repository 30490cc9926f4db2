package inspect_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/code/inspect"
	"gotoll/internal/core/model"
	"gotoll/internal/host/toolchain"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func TestFactsMatchGoldenFile(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.Abs(filepath.Join("testdata", "sample"))
	path, golden := filepath.Join(dir, "sample.go"), filepath.Join(dir, "facts.golden")
	src, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var lines []inspect.Line
	var names []string
	for i, text := range strings.Split(string(src), "\n") {
		if _, name, ok := strings.Cut(text, "// at "); ok {
			lines, names = append(lines, inspect.Line{File: path, Line: i + 1}), append(names, name)
		}
	}
	facts, _, err := inspect.Facts(t.Context(), inspect.Config{Go: goIn(t, dir)}, lines)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	enc := json.NewEncoder(&got)
	enc.SetEscapeHTML(false)
	for i, line := range lines {
		got.WriteString(names[i] + ": ")
		if err := enc.Encode(facts[line]); err != nil {
			t.Fatal(err)
		}
	}
	if *update {
		write(t, golden, got.String())
	}
	want, _ := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

const goMod = "module m\n\ngo 1.26\n"

// leaky is a file whose line 4 moves the variable x to the heap.
func leaky(pkg, fn string) string {
	return fmt.Sprintf("package %s\n\nfunc %s() *int {\n\tx := 1\n\treturn &x\n}\n", pkg, fn)
}

// returned is the escape of a leaky file.
var returned = model.Escape{
	Subject: "x", Kind: model.EscapeValue, Cause: model.CauseReturned, Bytes: 8,
	Reason: "`x` is moved to the heap because it is returned at line 5",
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		write(t, filepath.Join(dir, name), content)
	}
	return dir
}

// TestMain keeps the tests out of the user's cache.
func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "inspect")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("GOTOLL_CACHE", cache)
	m.Run()
}

func goIn(t *testing.T, dir string) *toolchain.Toolchain {
	t.Helper()
	dir, _ = filepath.Abs(dir)
	tools, err := toolchain.Find(t.Context(), dir, os.Environ(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

func line4(t *testing.T, cfg inspect.Config, name string) model.Facts {
	t.Helper()
	line := inspect.Line{File: filepath.Join(cfg.Go.Dir, name), Line: 4}
	facts, _, err := inspect.Facts(t.Context(), cfg, []inspect.Line{line})
	if err != nil {
		t.Fatal(err)
	}
	return facts[line]
}

func TestWaysOfBuilding(t *testing.T) {
	t.Parallel()
	type files = map[string]string
	main := leaky("main", "f") + "\nfunc main() { g() }\n"
	for _, test := range []struct {
		name, file, function string
		files                files
		cfg                  inspect.Config
	}{
		{"outside a module", "a.go", "main.f", files{"a.go": main, "b.go": leaky("main", "g")}, inspect.Config{Files: []string{"a.go", "b.go"}}},
		{"ignored file", "a.go", "main.f", files{"go.mod": goMod, "a.go": "//go:build ignore\npackage main\n" + leaky("main", "f")[len("package main\n\n"):]}, inspect.Config{}},
		{"test file", "a_test.go", "m.f", files{"go.mod": goMod, "a.go": "package m", "a_test.go": leaky("m", "f")}, inspect.Config{}},
		{"external test", "a_test.go", "m_test.f", files{"go.mod": goMod, "a.go": "package m", "a_test.go": leaky("m_test", "f")}, inspect.Config{}},
		{"trimmed paths", "a.go", "m.f", files{"go.mod": goMod, "a.go": leaky("m", "f")}, inspect.Config{Flags: []string{"-trimpath"}}},
		{"coverage", "a.go", "m.f", files{"go.mod": goMod, "a.go": leaky("m", "f")}, inspect.Config{Flags: []string{"-covermode=set"}}},
		{"file in the overlay alone", "a.go", "m.f",
			files{"go.mod": goMod, "a.txt": leaky("m", "f"), "o.json": `{"Replace": {"a.go": "a.txt"}}`}, inspect.Config{Flags: []string{"-overlay=o.json"}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			test.cfg.Go = goIn(t, tree(t, test.files))
			got := line4(t, test.cfg, test.file)
			want := model.Facts{Function: test.function, Escapes: []model.Escape{returned}}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if entries, _ := os.ReadDir(test.cfg.Go.Dir); len(entries) != len(test.files) {
				t.Errorf("the directory now holds %v", entries)
			}
		})
	}
}

func TestOwnCompilerFlagsStayInForce(t *testing.T) {
	t.Parallel()
	dir := tree(t, map[string]string{"go.mod": goMod, "a.go": "package m\n\nfunc f(i int) byte {\n\tvar a [100 << 10]byte\n\ta[i] = 1\n\treturn a[0]\n}\n"})
	for flag, onStack := range map[string]bool{"-gcflags=-l": true, "-gcflags=-smallframes": false, "-gcflags=./...=-smallframes": false} {
		if got := line4(t, inspect.Config{Go: goIn(t, dir), Flags: []string{flag}}, "a.go").Locals; len(got) != 1 || got[0].OnStack != onStack {
			t.Errorf("with %s: got %+v, want OnStack %v", flag, got, onStack)
		}
	}
}

func TestCacheServesUntilTheSourceChanges(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("GOTOLL_CACHE", cache)
	cfg := inspect.Config{Go: goIn(t, tree(t, map[string]string{"go.mod": goMod, "a.go": leaky("m", "f")}))}
	line4(t, cfg, "a.go")
	entries, _ := filepath.Glob(filepath.Join(cache, "*"))
	if len(entries) != 1 {
		t.Fatalf("the cache holds %v", entries)
	}
	entry, _ := os.ReadFile(entries[0])
	write(t, entries[0], strings.ReplaceAll(string(entry), `"Subject":"x"`, `"Subject":"cached"`))
	if got := line4(t, cfg, "a.go").Escapes[0].Subject; got != "cached" {
		t.Errorf("unchanged source was compiled again: subject %q", got)
	}
	cfg.Overlay = map[string][]byte{filepath.Join(cfg.Go.Dir, "a.go"): []byte(leaky("m", "g"))}
	if got := line4(t, cfg, "a.go"); got.Function != "m.g" || got.Escapes[0].Subject != "x" {
		t.Errorf("changed source gave %+v", got)
	}
}

func TestFailureKeepsTheOtherFacts(t *testing.T) {
	t.Parallel()
	dir := tree(t, map[string]string{"go.mod": goMod, "a.go": leaky("m", "f")})
	broken := tree(t, map[string]string{"b.go": "package main\n\nvar x int = nothing\n"})
	good := inspect.Line{File: filepath.Join(dir, "a.go"), Line: 4}
	facts, _, err := inspect.Facts(t.Context(), inspect.Config{Go: goIn(t, dir)},
		[]inspect.Line{good, {File: filepath.Join(broken, "b.go"), Line: 3}, {File: filepath.Join(dir, "gone.go"), Line: 1}})
	if err == nil || !strings.Contains(err.Error(), "nothing") || !strings.Contains(err.Error(), "gone.go") {
		t.Errorf("the error is %v, want both failures", err)
	}
	if len(facts) != 1 || facts[good].Function != "m.f" {
		t.Errorf("got %+v, want the good line alone", facts)
	}
}

func TestTheToolchainNeedNotBeOnPath(t *testing.T) {
	cfg := inspect.Config{Go: goIn(t, tree(t, map[string]string{"go.mod": goMod, "a.go": leaky("m", "f")}))}
	t.Setenv("PATH", t.TempDir())
	if got := line4(t, cfg, "a.go"); len(got.Escapes) != 1 {
		t.Errorf("got %+v, want one escape", got)
	}
}

func TestStackLimits(t *testing.T) {
	for version, want := range map[string]int64{"go1.21.13": 10 << 20, "go1.24rc1": 128 << 10, "go1.26.8 X:nodwarf5": 128 << 10, "": 128 << 10} {
		if got := inspect.StackLimits(version).Declared; got != want {
			t.Errorf("%q: got %d, want %d", version, got, want)
		}
	}
}
