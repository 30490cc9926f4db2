package rewrite

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// unseen returns a file of the package that was not loaded, being a test or
// for another platform, and of which matches is true. A file that cannot be
// read counts as a match.
func (s *site) unseen(matches func(*ast.File) bool) (string, bool) {
	dir := filepath.Dir(s.req.File)
	entries, _ := os.ReadDir(dir) // a directory may exist in the overlay alone
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(name, ".go") || name[0] == '.' || name[0] == '_' || slices.Contains(s.Meta.GoFiles, path) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if file == nil || file.Name.Name == s.Types.Name() && (err != nil || matches(file)) {
			return name, true
		}
	}
	return "", false
}

// unseenMention looks for an identifier in the files that were not loaded.
func (s *site) unseenMention(name string) (string, bool) {
	return s.unseen(func(file *ast.File) bool {
		for n := range ast.Preorder(file) {
			if id, ok := n.(*ast.Ident); ok && id.Name == name {
				return true
			}
		}
		return false
	})
}

// unseenDeclaration looks for a package-level name in the files that were not loaded.
func (s *site) unseenDeclaration(name string) (string, bool) {
	return s.unseen(func(file *ast.File) (found bool) {
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.File, *ast.GenDecl:
				return true
			case *ast.FuncDecl:
				found = found || n.Recv == nil && n.Name.Name == name
			case *ast.TypeSpec:
				found = found || n.Name.Name == name
			case *ast.ValueSpec:
				found = found || slices.ContainsFunc(n.Names, func(id *ast.Ident) bool { return id.Name == name })
			}
			return false
		})
		return found
	})
}
