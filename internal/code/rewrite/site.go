package rewrite

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/inspect"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// A site is the line of a request, within its package.
type site struct {
	*safety.Prover
	req   Request
	file  flow.Cursor
	nodes []flow.Cursor // on the line, inner ones first
}

func newSite(pkg *inspect.Package, req Request) (*site, error) {
	if strings.HasSuffix(req.File, "_test.go") {
		return nil, errors.New("the line is in a test, and a faster test proves nothing of the code")
	}
	if pkg == nil {
		return nil, fmt.Errorf("%s could not be loaded", filepath.Base(req.File))
	}
	file, ok := pkg.File(req.File)
	if !ok {
		return nil, fmt.Errorf("%s is not in package %s", filepath.Base(req.File), pkg.Types.Path())
	}
	s := &site{safety.NewProver(pkg), req, file, pkg.NodesOn(file, req.Line)}
	return s, s.editable(file.Node().Pos())
}

// editable says why the file that holds pos must be left alone, if it must.
func (s *site) editable(pos token.Pos) error {
	if !slices.Contains(s.Meta.GoFiles, s.path(pos)) {
		return errors.New("the file uses cgo")
	}
	if ast.IsGenerated(s.Syntax(pos)) {
		return fmt.Errorf("%s is generated", filepath.Base(s.path(pos)))
	}
	return nil
}

func (s *site) path(pos token.Pos) string { return s.Fset.File(pos).Name() }

func (s *site) offset(pos token.Pos) int { return s.Fset.File(pos).Offset(pos) }

// source is a node as its author wrote it.
func (s *site) source(n ast.Node) string { return s.between(n.Pos(), n.End()) }

func (s *site) between(from, to token.Pos) string {
	return string(s.Sources[s.path(from)][s.offset(from):s.offset(to)])
}

// growths returns the places on the line that add to a container of the given kinds.
func (s *site) growths(kinds ...model.ContainerKind) (growths []flow.Growth) {
	for _, cur := range s.nodes {
		_, inFunc := flow.Func(cur)
		if g, ok := s.GrowthAt(cur); ok && inFunc && slices.Contains(kinds, g.Kind) {
			growths = append(growths, g)
		}
	}
	return growths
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
