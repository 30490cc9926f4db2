package rewrite

import (
	"go/ast"
	"go/types"
	"slices"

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
		if call := flow.WholeName(use).Parent().Parent(); flow.Is[*ast.CallExpr](call.Node()) {
			n := call.Node().(*ast.CallExpr)
			if s.PoolMethod(n) == method && s.poolVar(s.Receiver(n)) == pool && !slices.Contains(calls, call) {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// hasNew reports whether the package gives a pool a New function.
func (s *site) hasNew(pool *types.Var) bool {
	for cur, id := range flow.All[*ast.Ident](s.Root) {
		if s.poolVar(id) != pool {
			continue
		}
		cur = flow.WholeName(cur)
		lit, isLiteral := flow.WithoutAddress(flow.Assigned(cur)).(*ast.CompositeLit)
		sel, isSelected := cur.Parent().Node().(*ast.SelectorExpr)
		if isLiteral && len(lit.Elts) > 0 || isSelected && sel.Sel.Name == "New" {
			return true
		}
	}
	return false
}
