package rewrite

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// clonePiece stores a copy of a string, which may be a piece of a long one. Of several on
// the line, each is an edit, and so are all together: only a run tells which are pieces.
//
//	ids = append(ids, id)      ids = append(ids, strings.Clone(id))
func clonePiece(s *site) (drafts []*draft) {
	var stored []flow.Cursor
	for _, cur := range s.nodes {
		e, isExpr := cur.Node().(ast.Expr)
		_, inFunc := flow.Func(cur)
		if isExpr && inFunc && s.mayBePiece(e) && s.isStored(cur) {
			stored = append(stored, cur)
			drafts = append(drafts, s.draft().clone(cur))
		}
	}
	if len(stored) > 1 {
		drafts = append(drafts, s.draft().clone(stored...))
	}
	return drafts
}

// mayBePiece reports whether e is a string that is not sure to have memory of its own.
func (s *site) mayBePiece(e ast.Expr) bool {
	call, isCall := e.(*ast.CallExpr)
	isCopy := flow.Is[*ast.BinaryExpr](e) || isCall && (s.Converter(call) != "" || s.Callee(call) == "strings.Clone")
	return types.Identical(s.Info.TypeOf(e), types.Typ[types.String]) && !s.IsConstant(e) && !isCopy
}

// isStored reports whether the value at cur goes into a container, a field or a package variable.
func (s *site) isStored(cur flow.Cursor) bool {
	parent := cur.Parent()
	switch kind, index := cur.ParentEdge(); kind {
	case edge.KeyValueExpr_Value, edge.CompositeLit_Elts, edge.SendStmt_Value:
		return true
	case edge.IndexExpr_Index:
		return s.AccessAt(parent) == flow.Write
	case edge.AssignStmt_Rhs:
		target := flow.Target(cur)
		return target != nil && s.Text(target) != "_" && (s.Var(target) == nil || !flow.IsLocal(s.Var(target)))
	case edge.CallExpr_Args:
		call := parent.Node().(*ast.CallExpr)
		return s.Builtin(call) == "append" && index > 0 && !call.Ellipsis.IsValid() || s.Callee(call) == "sync.(*Map).Store"
	}
	return false
}

func (d *draft) clone(values ...flow.Cursor) *draft {
	var names []string
	for i, cur := range values {
		if i > 0 && cur.Contains(values[i-1]) {
			return d.refuse("one string is part of the other")
		}
		if !d.AtLeast(cur, "go1.18") {
			return d.refuse("strings.Clone needs go 1.18 in go.mod")
		}
		d.replace(cur.Node(), d.qualifier("strings", cur.Node().Pos())+".Clone("+d.source(cur.Node())+")")
		d.claim(safety.ClonedString{Value: cur})
		names = append(names, d.Text(cur.Node()))
	}
	return d.describe("keep a copy of %s, and not a piece of a longer string", strings.Join(names, " and "))
}
