package inspect

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"gotoll/internal/code/flow"
)

// typeCheck gives pkg its syntax and types. Its dependencies come from the compiler's export data.
func (b *build) typeCheck(pkg *Package) error {
	meta := pkg.Meta
	fail := func(err error) error { return fmt.Errorf("loading %s: %w", meta.PkgPath, err) }
	for dep := range packages.Postorder([]*packages.Package{meta}) {
		if len(dep.Errors) > 0 {
			return fail(fmt.Errorf("%s", strings.TrimSpace(dep.Errors[0].Msg)))
		}
	}
	fset := token.NewFileSet()
	pkg.Sources = map[string][]byte{}
	for _, path := range meta.CompiledGoFiles {
		src, err := b.readFile(path)
		if err != nil {
			return fail(err)
		}
		file, err := parser.ParseFile(fset, path, src, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return fail(err)
		}
		pkg.Sources[path] = src
		meta.Syntax = append(meta.Syntax, file)
	}
	info := &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Scopes:       map[ast.Node]*types.Scope{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	conf := types.Config{
		Importer:  exportData{fset, meta.Imports, map[string]*types.Package{}},
		Sizes:     meta.TypesSizes,
		GoVersion: b.languageVersion(meta),
	}
	checked, err := conf.Check(meta.PkgPath, fset, meta.Syntax, info)
	if err != nil {
		return fail(err)
	}
	meta.Fset, meta.Types, meta.TypesInfo = fset, checked, info
	pkg.Code = &flow.Code{Fset: fset, Types: checked, Info: info, Sizes: meta.TypesSizes, Root: inspector.New(meta.Syntax).Root()}
	pkg.files = map[string]flow.Cursor{}
	for file := range pkg.Root.Children() {
		// cgo's output names its input in a //line comment.
		path := fset.File(file.Node().Pos()).Name()
		if !slices.Contains(meta.GoFiles, path) {
			path = filepath.Clean(fset.Position(file.Node().Pos()).Filename)
		}
		pkg.files[path] = file
	}
	return nil
}

// languageVersion is the package's, held to the newest that go/types knows.
func (b *build) languageVersion(meta *packages.Package) string {
	v := goVersion(b.Go.Version)
	if meta.Module != nil {
		v = "go1.16" // what go assumes of a go.mod that does not say
		if meta.Module.GoVersion != "" {
			v = "go" + meta.Module.GoVersion
		}
	}
	if own := version.Lang(goVersion(runtime.Version())); own != "" && version.Compare(version.Lang(v), own) > 0 {
		return own
	}
	return v
}

// goVersion drops what follows the number in "go1.26.8 X:nodwarf5".
func goVersion(reported string) string {
	v, _, _ := strings.Cut(strings.TrimPrefix(reported, "devel "), " ")
	return v
}

// exportData imports packages from the compiler's output in the build cache.
type exportData struct {
	fset    *token.FileSet
	imports map[string]*packages.Package
	known   map[string]*types.Package
}

func (e exportData) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	meta := e.imports[path]
	if meta == nil {
		return nil, fmt.Errorf("go list does not know %s", path)
	}
	if pkg := e.known[meta.PkgPath]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	f, err := os.Open(meta.ExportFile)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	//lint:ignore SA1019 up to Go 1.27 an export file is the compiler's archive, which only this opens
	r, err := gcexportdata.NewReader(f)
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(r, e.fset, e.known, meta.PkgPath)
}
