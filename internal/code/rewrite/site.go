package rewrite

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/version"
	"path/filepath"
	"slices"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/inspect"
)

// A site is the line of a request, within its package.
type site struct {
	*inspect.Package
	req   Request
	file  flow.Cursor
	nodes []flow.Cursor // on the line, inner ones first
}

func newSite(pkg *inspect.Package, req Request) (*site, error) {
	if pkg == nil {
		return nil, fmt.Errorf("%s could not be loaded", filepath.Base(req.File))
	}
	file, ok := pkg.File(req.File)
	if !ok {
		return nil, fmt.Errorf("%s is not in package %s", filepath.Base(req.File), pkg.Types.Path())
	}
	s := &site{pkg, req, file, pkg.NodesOn(file, req.Line)}
	return s, s.editable(file.Node().Pos())
}

// editable says why the file that holds pos must be left alone, if it must.
func (s *site) editable(pos token.Pos) error {
	if !slices.Contains(s.Meta.GoFiles, s.path(pos)) {
		return errors.New("the file uses cgo")
	}
	if ast.IsGenerated(s.syntax(pos)) {
		return fmt.Errorf("%s is generated", filepath.Base(s.path(pos)))
	}
	return nil
}

func (s *site) path(pos token.Pos) string { return s.Fset.File(pos).Name() }

func (s *site) offset(pos token.Pos) int { return s.Fset.File(pos).Offset(pos) }

func (s *site) syntax(pos token.Pos) *ast.File {
	i := slices.IndexFunc(s.Meta.Syntax, func(f *ast.File) bool { return f.FileStart <= pos && pos <= f.FileEnd })
	return s.Meta.Syntax[i]
}

// source is a node as its author wrote it.
func (s *site) source(n ast.Node) string { return s.between(n.Pos(), n.End()) }

func (s *site) between(from, to token.Pos) string {
	return string(s.Sources[s.path(from)][s.offset(from):s.offset(to)])
}

// atLeast reports whether the site's file may use what came with a Go version.
func (s *site) atLeast(v string) bool {
	return version.Compare(s.Info.FileVersions[s.file.Node().(*ast.File)], v) >= 0
}

// cursor finds an expression or statement below the declaration around near.
func cursor(near flow.Cursor, n ast.Node) flow.Cursor {
	cur, _ := flow.Decl(near).FindNode(n)
	return cur
}

// calls returns the calls on the line.
func (s *site) calls() (calls []flow.Cursor) {
	for _, cur := range s.nodes {
		if flow.Is[*ast.CallExpr](cur.Node()) {
			calls = append(calls, cur)
		}
	}
	return calls
}
