package inspect

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"reflect"

	"golang.org/x/tools/go/packages"

	"gotoll/internal/code/flow"
)

// A program is what the packages of one load share. Through it they load the
// packages that they import, each once and only when it is asked for.
type program struct {
	ctx      context.Context // that of the load
	build    *build
	packages map[string]*Package // by import path
}

// Declaration returns the identifier that declares a function, method, type,
// field or variable, and the package that holds it: p, or one that p imports,
// directly or not. Each package has its own types and positions, so in another
// one the object is Info.Defs of that identifier, and not obj.
func (p *Package) Declaration(obj types.Object) (*Package, flow.Cursor, error) {
	if obj == nil || obj.Pkg() == nil {
		return nil, flow.Cursor{}, errors.New("it has no declaration")
	}
	if obj.Pkg() == p.Types {
		id, ok := p.Root.FindByPos(obj.Pos(), obj.Pos()+1)
		if !ok || !flow.Is[*ast.Ident](id.Node()) {
			return nil, flow.Cursor{}, fmt.Errorf("%s has no declaration", obj.Name())
		}
		return p, id, nil
	}
	home, err := p.imported(obj.Pkg().Path())
	if err != nil {
		return nil, flow.Cursor{}, err
	}
	// Export data keeps a declaration's file and line, but not its column.
	want := p.Fset.Position(obj.Pos())
	var found []flow.Cursor
	for path, file := range home.files {
		if filepath.Base(path) != filepath.Base(want.Filename) {
			continue
		}
		for _, cur := range home.NodesOn(file, want.Line) {
			id, _ := cur.Node().(*ast.Ident)
			if def := home.Info.Defs[id]; reflect.TypeOf(def) == reflect.TypeOf(obj) && id.Name == obj.Name() {
				found = append(found, cur)
			}
		}
	}
	if len(found) != 1 {
		return nil, flow.Cursor{}, fmt.Errorf("the declaration of %s was not found in %s", obj.Name(), home.Meta.PkgPath)
	}
	return home, found[0], nil
}

// IsOwn reports whether the package is in one of the user's modules.
func (p *Package) IsOwn() bool { return p.Meta.Module != nil && p.Meta.Module.Main }

// imported loads a package that p depends on. It was listed with p, so this runs no go command.
func (p *Package) imported(path string) (*Package, error) {
	pkg := p.program.packages[path]
	if pkg == nil {
		for meta := range packages.Postorder([]*packages.Package{p.Meta}) {
			if meta.PkgPath == path && len(meta.GoFiles) > 0 {
				pkg = &Package{Meta: meta, patterns: []string{testedPath(meta)}, program: p.program}
			}
		}
		if pkg == nil {
			return nil, fmt.Errorf("%s does not import %s", p.Meta.PkgPath, path)
		}
		pkg.failure = p.program.build.typeCheck(pkg)
		p.program.packages[path] = pkg
	}
	return pkg, pkg.failure
}

// Derived returns what derive makes of a package. It calls derive once for each package and type T.
func Derived[T any](p *Package, derive func(*Package) T) T {
	key := reflect.TypeFor[T]()
	if p.derived == nil {
		p.derived = map[reflect.Type]any{}
	}
	if _, ok := p.derived[key]; !ok {
		p.derived[key] = derive(p)
	}
	return p.derived[key].(T)
}
