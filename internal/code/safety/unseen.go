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
// for another platform. It has no types, so it is judged by names alone.
type unseenFile struct {
	name         string
	declarations []unseenDeclaration
	unreadable   bool // then it may mention and declare anything
}

// An unseenDeclaration is a function, method, type, variable or constant in such a file.
type unseenDeclaration struct {
	name                 string
	isMethod, isVariable bool
	mentions             map[string]bool // every identifier in it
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
		case syntax == nil:
			files = append(files, unseenFile{name: name, unreadable: true})
		case syntax.Name.Name == p.Types.Name():
			files = append(files, unseenFile{name, unseenDeclarations(syntax), err != nil})
		}
	}
	return files
}

func unseenDeclarations(file *ast.File) (all []unseenDeclaration) {
	add := func(d unseenDeclaration, n ast.Node) {
		d.mentions = map[string]bool{}
		for n := range ast.Preorder(n) {
			if id, ok := n.(*ast.Ident); ok {
				d.mentions[id.Name] = true
			}
		}
		all = append(all, d)
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			add(unseenDeclaration{name: n.Name.Name, isMethod: n.Recv != nil}, n)
		case *ast.TypeSpec:
			add(unseenDeclaration{name: n.Name.Name}, n)
		case *ast.ValueSpec:
			for _, id := range n.Names {
				add(unseenDeclaration{name: id.Name, isVariable: n.Values != nil}, n)
			}
		}
		return flow.Is[*ast.File](n) || flow.Is[*ast.GenDecl](n)
	})
	return all
}

// IsDeclaredElsewhere reports whether a test, or a file for another platform, declares a name in the package.
func (p *Prover) IsDeclaredElsewhere(name string) bool {
	return slices.ContainsFunc(p.unseen(), func(f unseenFile) bool { return f.declares(name) })
}

func (f unseenFile) isTest() bool { return strings.HasSuffix(f.name, "_test.go") }

func (f unseenFile) mentions(name string) bool {
	return f.unreadable || slices.ContainsFunc(f.declarations, func(d unseenDeclaration) bool { return d.mentions[name] })
}

// declares reports whether the file declares a name in the package's scope.
func (f unseenFile) declares(name string) bool {
	return f.unreadable || slices.ContainsFunc(f.declarations, func(d unseenDeclaration) bool {
		return d.name == name && !d.isMethod
	})
}
