package rewrite_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/inspect"
	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/report"
)

var sweep = flag.String("sweep", "", "edit every line of a copy of the module in this `folder`, whose short tests must pass")

// TestEveryLineOfRealCode makes every edit that fits anywhere in code that
// others wrote, however cold the line, and then runs that code's own tests.
func TestEveryLineOfRealCode(t *testing.T) {
	t.Parallel()
	dir := realCode(t)
	pkgs, _ := inspect.Load(t.Context(), config(t, dir), sourceFiles(dir)) // some are for other platforms
	var lines []rewrite.Lifetime
	for _, file := range sourceFiles(dir) {
		for i := range strings.Count(read(t, file), "\n") {
			if pkgs[file] != nil {
				lines = append(lines, rewrite.Lifetime{File: file, Line: i + 1, Lifetime: report.ShortLived})
			}
		}
	}
	kinds := slices.DeleteFunc(rewrite.Kinds(), func(kind report.Edit) bool { return kind == report.EditHeapFloor })
	var chosen []rewrite.Candidate
	applied, edited := map[report.Edit]int{}, map[flow.Cursor]bool{}
	for _, at := range lines {
		found, _ := rewrite.Suggest(pkgs[at.File],
			rewrite.Request{Edits: kinds, File: at.File, Line: at.Line, Bytes: 4096, Lifetimes: lines})
		if len(found) == 0 {
			continue
		}
		// gotoll fix writes each edit for the code as the last one left it. Here they must be apart.
		file, _ := pkgs[at.File].File(at.File)
		decl := flow.Decl(pkgs[at.File].NodesOn(file, at.Line)[0])
		if !edited[decl] && !slices.ContainsFunc(chosen, found[0].Clashes) {
			chosen, edited[decl] = append(chosen, found[0]), true
			applied[found[0].Kind]++
		}
	}
	t.Logf("%d lines; edits applied: %v", len(lines), applied)
	if len(applied) < 3 {
		t.Fatalf("only these edits fit: %v", applied)
	}
	changes := apply(t, chosen...)
	for _, change := range changes {
		write(t, change.Path, string(change.After))
	}
	if *sweep != "" {
		diff, _ := rewrite.Diff(dir, changes)
		fmt.Fprintln(t.Output(), diff)
	}
	run(t, dir, "go", "test", "-short", "-vet=off", "./...")
}

// realCode returns a module to edit: by default, one made of two parsers from the Go distribution.
func realCode(t *testing.T) string {
	dir, sources := t.TempDir(), map[string]string{".": *sweep}
	if *sweep == "" {
		std := filepath.Join(strings.TrimSpace(run(t, ".", "go", "env", "GOROOT")), "src")
		dir = module(t, nil)
		sources = map[string]string{"syntax": std + "/regexp/syntax", "parse": std + "/text/template/parse"}
	}
	for name, source := range sources {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(source)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// sourceFiles lists the Go files below dir, without tests.
func sourceFiles(dir string) (files []string) {
	filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		_, notModule := os.Stat(filepath.Join(path, "go.mod"))
		if name := entry.Name(); entry.IsDir() && path != dir && (name == "testdata" || name[0] == '_' || notModule == nil) {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			files = append(files, path)
		}
		return err
	})
	return files
}
