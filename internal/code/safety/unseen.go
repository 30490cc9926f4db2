package safety

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
)

// An unseenFile is a file of the package that was not loaded, being a test or
// for another platform. It has syntax but no types, so it is judged by names.
type unseenFile struct {
	name   string
	syntax *ast.File // nil if it cannot be read, and then it may hold anything
}

func (p *Prover) readUnseen() (files []unseenFile) {
	dir := filepath.Dir(p.Meta.GoFiles[0])
	entries, _ := os.ReadDir(dir) // a directory may exist in the overlay alone
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(name, ".go") || name[0] == '.' || name[0] == '_' || slices.Contains(p.Meta.GoFiles, path) {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		switch {
		case syntax != nil && syntax.Name.Name != p.Types.Name():
		case err != nil:
			files = append(files, unseenFile{name, nil})
		default:
			files = append(files, unseenFile{name, syntax})
		}
	}
	return files
}

// IsDeclaredElsewhere reports whether a test, or a file for another platform, declares a name in the package.
func (p *Prover) IsDeclaredElsewhere(name string) bool {
	return slices.ContainsFunc(p.unseen(), func(f unseenFile) bool { return f.declares(name) })
}

func (f unseenFile) isTest() bool { return strings.HasSuffix(f.name, "_test.go") }

// mentions reports whether any identifier in the file matches.
func (f unseenFile) mentions(matches func(name string) bool) bool {
	if f.syntax == nil {
		return true
	}
	for n := range ast.Preorder(f.syntax) {
		if id, ok := n.(*ast.Ident); ok && matches(id.Name) {
			return true
		}
	}
	return false
}

// declares reports whether the file declares a name in the package's scope.
func (f unseenFile) declares(name string) bool {
	return f.has(func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			return n.Recv == nil && n.Name.Name == name
		case *ast.TypeSpec:
			return n.Name.Name == name
		case *ast.ValueSpec:
			return slices.ContainsFunc(n.Names, func(id *ast.Ident) bool { return id.Name == name })
		}
		return false
	})
}

// hasInitialiser reports whether the file gives a package variable a value.
func (f unseenFile) hasInitialiser() bool {
	return f.has(func(n ast.Node) bool {
		decl, ok := n.(*ast.GenDecl)
		hasValue := func(spec ast.Spec) bool { return spec.(*ast.ValueSpec).Values != nil }
		return ok && decl.Tok == token.VAR && slices.ContainsFunc(decl.Specs, hasValue)
	})
}

// has reports whether a declaration or specification at package level matches.
func (f unseenFile) has(matches func(ast.Node) bool) (match bool) {
	if f.syntax == nil {
		return true
	}
	ast.Inspect(f.syntax, func(n ast.Node) bool {
		match = match || matches(n)
		return flow.Is[*ast.File](n) || flow.Is[*ast.GenDecl](n)
	})
	return match
}
