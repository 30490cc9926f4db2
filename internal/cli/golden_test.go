package cli

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"

	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
)

var update = flag.Bool("update", false, "write the golden files")

// views are the sections of each golden file, named by the flags that give them. JSON is last.
var views = []string{"--format text", "--format text --all", "--format markdown", "--format json"}

// A golden file starts with a command line, and has a section for each view of its result.
// To add a case, write a file with only the command line, and run with -update.
func TestGoldenReports(t *testing.T) {
	goldens, _ := filepath.Glob(filepath.Join(absolute(t, "testdata/golden"), "*.txtar"))
	if len(goldens) == 0 {
		t.Fatal("there is no golden file")
	}
	enterInputs(t)
	for _, path := range goldens {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			command := strings.Fields(string(archive.Comment))[1:]
			checkGolden(t, path, archive.Comment, views, func(flags []string) {
				Main(slices.Concat(command, flags), nil, io.Discard, t.Output())
			})
		})
	}
}

// The commands that need a live program or server have made-up results, and real ones that were saved as
// JSON. The name of such a file starts with its kind.
func TestGoldenResults(t *testing.T) {
	for name, result := range fixture.Results("") {
		if _, stored := result.(*report.Report); !stored {
			checkResult(t, name, result, views)
		}
	}
	saved, _ := filepath.Glob("testdata/results/*.json")
	for _, path := range saved {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		kind, _, _ := strings.Cut(name, "-")
		result := map[string]any{
			"proof": new(report.Proof), "fixes": new(report.Fixes), "tuning": new(report.Tuning), "lab": new(report.Lab),
		}[kind]
		data, err := os.ReadFile(path)
		if err := errors.Join(err, json.Unmarshal(data, result)); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		checkResult(t, name, result, views[:len(views)-1])
	}
}

func checkResult(t *testing.T, name string, result any, views []string) {
	t.Run(name, func(t *testing.T) {
		path := absolute(t, filepath.Join("testdata/results", name+".txtar"))
		t.Chdir(t.TempDir()) // or else this module's main.go would be taken for the result's
		checkGolden(t, path, nil, views, func(args []string) {
			flags := flag.NewFlagSet(name, flag.PanicOnError)
			out := newOutput(flags, Streams{}, toStdout)
			flags.Parse(args)
			if err := out.show(result); err != nil {
				t.Fatal(err)
			}
		})
	})
}

// deepLineBreak matches the line breaks inside a metric, site or finding, so that a golden file has one line for each.
var deepLineBreak = regexp.MustCompile(`\n {9,}|\n {8}([}\]])`)

// checkGolden compares a golden file with what write makes of the flags of each view.
func checkGolden(t *testing.T, path string, comment []byte, views []string, write func(flags []string)) {
	archive := &txtar.Archive{Comment: comment}
	for _, view := range views {
		out := filepath.Join(t.TempDir(), "out")
		write(append(strings.Fields(view), "--out", out))
		data, err := os.ReadFile(out)
		if err != nil {
			t.Fatalf("%s gave no result: %v", view, err)
		}
		if strings.Contains(view, "json") {
			data = deepLineBreak.ReplaceAll(data, []byte("$1"))
		}
		archive.Files = append(archive.Files, txtar.File{Name: view, Data: data})
	}
	got := txtar.Format(archive)
	if *update {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(path)
	if diff := udiff.Unified(path, "now", string(want), string(got)); diff != "" {
		t.Errorf("if this is meant, run go test ./internal/cli -update\n%.4000s", diff)
	}
}

// enterInputs moves to a copy of the stored inputs, outside any module and with an empty cache.
func enterInputs(t *testing.T) {
	dir := t.TempDir()
	for name, from := range map[string]string{".": "../fixture/testdata", "released": "../../e2e/testdata/recordings"} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(from)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	t.Setenv("GOTOLL_CACHE", t.TempDir())
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}
