package probe

import (
	"bytes"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gotoll/internal/core/model"
	"gotoll/internal/host/toolchain"
)

func target(t *testing.T) (Target, *toolchain.Toolchain) {
	tools, err := toolchain.Find(t.Context(), t.TempDir(), os.Environ(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(tools.Root, "src", name)) }
	return Target{GoVersion: tools.Version, OS: "linux", Arch: "amd64", Read: read}, tools
}

func TestEveryAnchorFitsAndAddsNoLine(t *testing.T) {
	target, _ := target(t)
	patch, err := NewPatch(target)
	if err != nil || len(patch.Missing) > 0 || len(notes(patch)) > 0 {
		t.Fatal(err, patch)
	}
	for name, patched := range patch.Files {
		original, err := target.Read(name)
		if added := strings.Contains(name, model.ProbeFilePrefix); added != (err != nil) {
			t.Errorf("%s: %v", name, err)
		} else if !added && bytes.Count(original, []byte("\n")) != bytes.Count(patched, []byte("\n")) {
			t.Errorf("%s has other line numbers once patched", name)
		}
	}
}

// notes returns what a program that is built with a patch would say of its hooks.
func notes(p *Patch) []string {
	_, quoted, _ := strings.Cut(string(p.Files[addedPath("_runtime/layout.go")]), "const tollMarker = ")
	marker, _ := strconv.Unquote(strings.TrimSpace(quoted))
	return markerNotes(marker)
}

// without returns the patch for a Go in which one hook finds no place. Probe -1 is the core.
func without(t *testing.T, target Target, probe, hook int) *Patch {
	all := slices.Insert(probes(), 0, core())
	all[probe+1].hooks[hook].match = func(*sourceFile, ast.Node) (edit, bool) { return edit{}, false }
	patch, err := newPatch(target, all[0], all[1:])
	if err != nil {
		t.Fatal(err)
	}
	return patch
}

func TestMissingAnchorTurnsOffOnlyItsProbe(t *testing.T) {
	target, _ := target(t)
	for i, p := range probes() {
		want := []model.Probe{p.name}
		if p.name == model.ProbeGoroutine {
			want = append(want, model.ProbeRequest, model.ProbeSched, model.ProbeWait)
		} else if p.name == model.ProbeWait {
			want = []model.Probe{model.ProbeRequest, p.name}
		} else if p.name == model.ProbeBench {
			want = append(want, model.ProbeCensus)
		} else if p.name == model.ProbeAlloc {
			want = append(want, Snapshots)
		}
		first := without(t, target, i, 0)
		if _, added := first.Files[addedPath(p.files[0])]; added || !slices.Equal(slices.Sorted(maps.Keys(first.Missing)), want) {
			t.Errorf("without an anchor of %s, %v are missing; its file is added: %v", p.name, first.Missing, added)
		}
		for j, h := range p.hooks {
			if h.without == "" && !maps.EqualFunc(without(t, target, i, j).Files, first.Files, bytes.Equal) {
				t.Errorf("without its anchor %q, part of the %s probe went in", h.anchor, p.name)
			}
		}
	}
}

func TestOtherAnchorsTurnOffNoProbe(t *testing.T) {
	target, _ := target(t)
	for i, p := range slices.Insert(probes(), 0, core()) {
		for j, h := range p.hooks {
			if i > 0 && h.without == "" {
				continue
			}
			patch := without(t, target, i-1, j)
			if said := strings.Join(notes(patch), "\n"); len(patch.Missing) > 0 || !strings.Contains(said, h.without) || (said == "") != (h.fallback != nil) {
				t.Errorf("without the anchor in %s, %v are missing, and the notes are %q", h.decl, patch.Missing, said)
			}
			if !bytes.Contains(patch.Files["runtime/proc.go"], []byte("tollInit()")) {
				t.Errorf("without the anchor in %s, nothing starts the probes", h.decl)
			}
		}
	}
}

func TestUnsupportedTargets(t *testing.T) {
	for want, target := range map[string]Target{
		"Go 1.24 or later": {GoVersion: "go1.23.4", OS: "linux", Arch: "amd64"},
		"windows/amd64":    {GoVersion: "go1.26.0", OS: "windows", Arch: "amd64"},
		"linux/386":        {GoVersion: "go1.26.0", OS: "linux", Arch: "386"},
		"not one that":     {GoVersion: "go1.99.0", OS: "linux", Arch: "amd64", Read: func(string) ([]byte, error) { return []byte("package runtime"), nil }},
	} {
		if _, err := NewPatch(target); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// The go command skips the folders of the injected files, so they are vetted where they are used.
func TestInjectedCodePassesVet(t *testing.T) {
	if os.Getenv("CI") == "" || runtime.GOOS != "linux" {
		t.Skip("it compiles the runtime again; set CI=1")
	}
	target, tools := target(t)
	patch, _ := NewPatch(target)
	overlay, dir := toolchain.Overlay{}, t.TempDir()
	for name, content := range patch.Files {
		overlay.Add(dir, filepath.Join(tools.Root, "src", name), content)
	}
	flags, _ := overlay.Flags(dir)
	if _, err := tools.Output(t.Context(), slices.Concat([]string{"vet", "-unsafeptr=false"}, flags, PatchedPackages())...); err != nil {
		t.Error(err)
	}
}

// A probe must not lean on another's code, which may be missing from the next Go release.
func TestRuntimeCompilesWithoutAnyOneProbe(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("it checks against this machine's compiled packages")
	}
	target, tools := target(t)
	context := build.Default
	context.CgoEnabled = false
	pkg, err := context.ImportDir(filepath.Join(tools.Root, "src", "runtime"), 0)
	if err != nil {
		t.Fatal(err)
	}
	set := token.NewFileSet()
	parse := func(name string, text []byte) *ast.File {
		f, err := parser.ParseFile(set, name, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		return f
	}
	declarations := map[string]*ast.File{} // of the files as Go has them, whose functions need no checking
	for _, name := range pkg.GoFiles {
		name = "runtime/" + name
		text, _ := target.Read(name)
		declarations[name] = parse(name, text)
		for _, decl := range declarations[name].Decls {
			if function, ok := decl.(*ast.FuncDecl); ok {
				function.Body = nil
			}
		}
	}
	exports, err := tools.Output(t.Context(), "list", "-export", "-deps", "-f={{.ImportPath}} {{.Export}}", "runtime")
	if err != nil {
		t.Fatal(err)
	}
	imports := importer.ForCompiler(set, "gc", func(path string) (io.ReadCloser, error) {
		_, rest, _ := strings.Cut("\n"+string(exports), "\n"+path+" ")
		file, _, _ := strings.Cut(rest, "\n")
		return os.Open(file)
	})
	for i, p := range probes() {
		files := maps.Clone(declarations)
		for name, text := range without(t, target, i, 0).Files {
			if strings.HasPrefix(name, "runtime/") {
				files[name] = parse(name, text)
			}
		}
		config := types.Config{Importer: imports, Error: func(err error) {
			// Soft errors, such as unused imports, come of dropping the bodies.
			if e := err.(types.Error); !e.Soft {
				t.Errorf("without the %s probe: %v", p.name, err)
			}
		}}
		config.Check("runtime", set, slices.Collect(maps.Values(files)), nil)
	}
}
