package rewrite

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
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

	foreign bool // it is outside the user's modules, so it may be read but not edited
}

func newSite(pkg *inspect.Package, req Request) (*site, error) {
	if pkg == nil {
		return nil, fmt.Errorf("%s could not be loaded", filepath.Base(req.File))
	}
	file, ok := pkg.File(req.File)
	if !ok {
		return nil, fmt.Errorf("%s is not in package %s", filepath.Base(req.File), pkg.Types.Path())
	}
	s := &site{Prover: inspect.Derived(pkg, safety.NewProver), req: req, file: file, nodes: pkg.NodesOn(file, req.Line)}
	if s.path(file.Node().Pos()) != filepath.Clean(req.File) {
		return nil, errCgo
	}
	return s, nil
}

var errCgo = errors.New("the file uses cgo")

// declaration returns the identifier that declares obj, and the site of its
// line, which may be in another package; see [inspect.Package.Declaration].
func (s *site) declaration(obj types.Object) (*site, flow.Cursor, error) {
	pkg, id, err := s.Declaration(obj)
	if err != nil {
		return nil, flow.Cursor{}, err
	}
	return s.at(pkg, id), id, nil
}

// at returns the site of a node in s's package or in one that it imports.
func (s *site) at(pkg *inspect.Package, cur flow.Cursor) *site {
	there := &site{Prover: inspect.Derived(pkg, safety.NewProver), req: s.req, file: flow.Decl(cur).Parent()}
	there.req.File, there.req.Line = there.path(cur.Node().Pos()), pkg.Line(cur.Node().Pos())
	there.nodes = pkg.NodesOn(there.file, there.req.Line)
	there.foreign = s.foreign
	if pkg != s.Package {
		there.foreign = !pkg.IsOwn()
	}
	return there
}

// editable says why the file that holds pos must be left alone, if it must.
func (s *site) editable(pos token.Pos) error {
	switch {
	case s.foreign:
		return fmt.Errorf("%s is not in your module", s.Meta.PkgPath)
	case strings.HasSuffix(s.path(pos), "_test.go"):
		return errors.New("the line is in a test, and a faster test proves nothing of the code")
	case !slices.Contains(s.Meta.GoFiles, s.path(pos)):
		return errCgo
	case ast.IsGenerated(s.Syntax(pos)):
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
