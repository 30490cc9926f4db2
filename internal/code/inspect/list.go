package inspect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A listing is what go list says of one package. Packages are listed here, and
// not by packages.Load, because that can run only the first go on this process's PATH.
type listing struct {
	ImportPath, Name, Dir, ForTest, Export string
	DepOnly                                bool
	GoFiles, CgoFiles, CompiledGoFiles     []string
	Imports                                []string          // each an ImportPath of another listing
	ImportMap                              map[string]string // from a path as written to an ImportPath, where they differ
	Module                                 *packages.Module
	Error                                  *struct{ Err string }
}

const listedFields = "ImportPath,Name,Dir,ForTest,Export,DepOnly,GoFiles,CgoFiles,CompiledGoFiles,Imports,ImportMap,Module,Error"

// list returns the packages that some patterns match, with their dependencies compiled.
func (b *build) list(ctx context.Context, patterns []string) ([]*Package, error) {
	// A profile or a stamp would only make more variants of each package.
	args := []string{"list", "-e", "-json=" + listedFields, "-compiled", "-export", "-deps", "-pgo=off", "-buildvcs=false", fmt.Sprint("-test=", b.Tests)}
	out, err := b.Go.Output(ctx, slices.Concat(args, b.Flags.Without("pgo", "buildvcs"), []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	var matched []*Package
	known := map[string]*packages.Package{} // go lists each package after those that it imports
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var l listing
		if err := decoder.Decode(&l); err != nil {
			return nil, fmt.Errorf("reading go list: %w", err)
		}
		meta := l.meta(known)
		meta.TypesSizes = types.SizesFor("gc", b.Go.Arch)
		known[meta.ID] = meta
		if l.DepOnly {
			continue
		}
		pkg := &Package{Meta: meta, patterns: patterns}
		if path := testedPath(meta); path != looseFiles {
			pkg.patterns = []string{path}
		}
		matched = append(matched, pkg)
	}
	return matched, nil
}

// meta returns a listing in the form that analyzers take. known holds its imports.
func (l *listing) meta(known map[string]*packages.Package) *packages.Package {
	path, _, _ := strings.Cut(l.ImportPath, " ") // a variant for tests is named "p [p.test]"
	meta := &packages.Package{
		ID: l.ImportPath, PkgPath: path, Name: l.Name, Dir: l.Dir, ForTest: l.ForTest, ExportFile: l.Export, Module: l.Module,
		GoFiles:         l.absolute(slices.Concat(l.GoFiles, l.CgoFiles)),
		CompiledGoFiles: l.absolute(l.CompiledGoFiles),
		Imports:         map[string]*packages.Package{},
	}
	written := map[string]string{}
	for asWritten, id := range l.ImportMap {
		written[id] = asWritten
	}
	for _, id := range l.Imports {
		if imported := known[id]; imported != nil { // "C" is no package
			meta.Imports[cmp.Or(written[id], id)] = imported
		}
	}
	if l.Error != nil {
		meta.Errors = []packages.Error{{Msg: l.Error.Err, Kind: packages.ListError}}
	}
	return meta
}

func (l *listing) absolute(files []string) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file
		if !filepath.IsAbs(file) {
			paths[i] = filepath.Join(l.Dir, file)
		}
	}
	return paths
}
