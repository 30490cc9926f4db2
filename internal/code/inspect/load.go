package inspect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"

	"gotoll/internal/code/flow"
)

// Package is a package with its syntax and types. It learns more on demand, so
// the packages of one load are for one goroutine at a time.
type Package struct {
	*flow.Code
	// Meta is what go list says of it, completed so that analyzers can run.
	Meta *packages.Package
	// Sources holds the content, overlay applied, of each file that was parsed.
	// For a file that uses cgo, that is cgo's output.
	Sources map[string][]byte

	files    map[string]flow.Cursor // by the path that stack traces give
	patterns []string               // name the package to the go command
	program  *program
	failure  error                // of type checking
	derived  map[reflect.Type]any // see [Derived]
}

// File returns the syntax of a file of the package.
func (p *Package) File(path string) (flow.Cursor, bool) {
	file, ok := p.files[filepath.Clean(path)]
	return file, ok
}

// Load loads the packages that hold the given files, and returns them by file.
// Paths are absolute. If some files cannot be loaded, it returns the others
// beside the error.
func Load(ctx context.Context, cfg Config, files []string) (map[string]*Package, error) {
	b, err := newBuild(cfg)
	if err != nil {
		return nil, err
	}
	defer b.close()
	return b.load(ctx, files)
}

func (b *build) load(ctx context.Context, files []string) (map[string]*Package, error) {
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	b.Tests = b.Tests || slices.ContainsFunc(files, isTest)
	found, errs := b.locate(ctx, files)

	pkgs := distinct(found)
	shared := &program{ctx, b, map[string]*Package{}}
	var wg sync.WaitGroup
	for _, pkg := range pkgs {
		pkg.program, shared.packages[pkg.Meta.PkgPath] = shared, pkg
		wg.Go(func() { pkg.failure = b.typeCheck(pkg) })
	}
	wg.Wait()
	for _, pkg := range pkgs {
		errs = append(errs, pkg.failure)
	}
	maps.DeleteFunc(found, func(_ string, pkg *Package) bool { return pkg.Code == nil })
	return found, errors.Join(errs...)
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

func distinct(byFile map[string]*Package) (pkgs []*Package) {
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if !slices.Contains(pkgs, byFile[file]) {
			pkgs = append(pkgs, byFile[file])
		}
	}
	return pkgs
}

// locate finds the package of each file: among Config.Files, else in its
// directory, else as a program of loose files, which is how go runs files
// outside a module and files that are tagged "ignore".
func (b *build) locate(ctx context.Context, files []string) (map[string]*Package, []error) {
	found := map[string]*Package{}
	missing := func() []string {
		return slices.DeleteFunc(slices.Clone(files), func(f string) bool { return found[f] != nil })
	}
	var lastErr error
	try := func(patterns []string) {
		pkgs, err := b.list(ctx, patterns)
		lastErr = err
		for _, file := range missing() {
			if pkg := holder(pkgs, filepath.Clean(file)); pkg != nil {
				found[file] = pkg
			}
		}
	}
	if len(b.Files) > 0 {
		var named []string
		for _, file := range b.Files {
			named = append(named, b.Go.Abs(file))
		}
		try(named)
	}
	if rest := byDirectory(missing()); len(rest) > 0 {
		try(slices.Sorted(maps.Keys(rest)))
	}
	var errs []error
	rest := byDirectory(missing())
	for _, dir := range slices.Sorted(maps.Keys(rest)) {
		try(rest[dir])
		for _, file := range rest[dir] {
			if found[file] != nil {
				continue
			}
			if lastErr == nil {
				lastErr = errors.New("no package holds it")
			}
			errs = append(errs, fmt.Errorf("loading %s: %w", file, lastErr))
		}
	}
	return found, errs
}

func byDirectory(files []string) map[string][]string {
	dirs := map[string][]string{}
	for _, file := range files {
		dirs[filepath.Dir(file)] = append(dirs[filepath.Dir(file)], file)
	}
	return dirs
}

// looseFiles is the import path that go gives to files named on its command line.
const looseFiles = "command-line-arguments"

// testedPath is the path of a package or, for an external test, of the one that it tests.
func testedPath(meta *packages.Package) string {
	if meta.ForTest != "" {
		return meta.ForTest
	}
	return meta.PkgPath
}

// holder picks the fullest package with the file, which is the one with its tests.
func holder(pkgs []*Package, file string) (best *Package) {
	for _, pkg := range pkgs {
		if slices.Contains(pkg.Meta.GoFiles, file) && (best == nil || len(pkg.Meta.GoFiles) > len(best.Meta.GoFiles)) {
			best = pkg
		}
	}
	return best
}
