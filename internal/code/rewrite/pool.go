package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// pool returns the variable or field of the sync.Pool that the line gets from,
// puts to, declares or gives its New function; or nil.
func (s *site) pool() *types.Var {
	for _, cur := range s.calls() {
		if call := cur.Node().(*ast.CallExpr); s.PoolMethod(call) != "" {
			return s.poolVar(s.Receiver(call))
		}
	}
	for _, cur := range s.nodes {
		for outer := range cur.Enclosing() {
			e, ok := outer.Node().(ast.Expr)
			if !ok {
				continue
			}
			target := flow.Target(outer)
			if sel, ok := target.(*ast.SelectorExpr); ok && sel.Sel.Name == "New" && s.poolVar(sel.X) != nil {
				target = sel.X
			}
			for _, candidate := range []ast.Expr{target, e} {
				if v := s.poolVar(candidate); v != nil {
					return v
				}
			}
		}
	}
	return nil
}

func (s *site) poolVar(e ast.Expr) *types.Var {
	if v := s.Var(e); v != nil && flow.TypeName(v.Type()) == "sync.Pool" {
		return v.Origin()
	}
	return nil
}

// poolCalls returns the package's calls of one method of a pool.
func (s *site) poolCalls(pool *types.Var, method string) (calls []flow.Cursor) {
	for use := range s.Uses(s.Root, pool) {
		if call := wholeName(use).Parent().Parent(); flow.Is[*ast.CallExpr](call.Node()) {
			n := call.Node().(*ast.CallExpr)
			if s.PoolMethod(n) == method && s.poolVar(s.Receiver(n)) == pool && !slices.Contains(calls, call) {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// wholeName extends the name of a field to its selector.
func wholeName(id flow.Cursor) flow.Cursor {
	if id.ParentEdgeKind() == edge.SelectorExpr_Sel {
		return id.Parent()
	}
	return id
}

// withoutAddress strips a leading &.
func withoutAddress(e ast.Expr) ast.Expr {
	if addr, ok := e.(*ast.UnaryExpr); ok && addr.Op == token.AND {
		return addr.X
	}
	return e
}
