package safety

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// This file has the claim by which the elements that are cut off a slice are cleared.

// A Cut is the way in which the statement x = … shortens x, if it is sure never to lengthen it.
type Cut int

// The cuts.
const (
	NoCut       Cut = iota
	CutAll          // x[:0]
	CutFirst        // x[1:]
	CutOne          // x[:len(x)-1], or append(x[:i], x[i+1:]...): the array keeps one element past the new length
	CutTo           // x[:k] for a constant k, as the first statement under `if len(x) > k`
	CutOnlyOnce     // x[:k] for a constant k, where no element can have been cleared before
)

// CutBy returns how a statement shortens the slice that it assigns.
func (p *Prover) CutBy(stmt flow.Cursor) Cut {
	assign, _ := stmt.Node().(*ast.AssignStmt)
	if assign == nil || assign.Tok != token.ASSIGN || len(assign.Lhs) != 1 || !p.IsPath(assign.Lhs[0]) {
		return NoCut
	}
	x := assign.Lhs[0]
	low, high, ok := p.bounds(assign.Rhs[0], x)
	k, isConstant := p.Int(high)
	switch {
	case !flow.Is[*types.Slice](p.Underlying(x)):
	case !ok && p.removesOne(assign.Rhs[0], x):
		return CutOne
	case !ok:
	case high == nil && p.isInt(low, 1):
		return CutFirst
	case high == nil || low != nil && !p.isInt(low, 0):
	case isConstant && k == 0:
		return CutAll
	case p.shortOf(high, x, stmt) == 1:
		return CutOne
	case isConstant && p.isLongerThan(x, k, stmt):
		return CutTo
	case isConstant && p.runsOnce(stmt):
		return CutOnlyOnce
	}
	return NoCut
}

func (p *Prover) isInt(e ast.Expr, want int64) bool {
	n, ok := p.Int(e)
	return ok && n == want
}

// bounds matches x[low:high], either of which may be nil.
func (p *Prover) bounds(e, x ast.Expr) (low, high ast.Expr, ok bool) {
	cut, ok := ast.Unparen(e).(*ast.SliceExpr)
	if !ok || cut.Slice3 || !p.Same(cut.X, x) {
		return nil, nil, false
	}
	return cut.Low, cut.High, true
}

// removesOne matches append(x[:i], x[i+1:]...).
func (p *Prover) removesOne(e, x ast.Expr) bool {
	call, _ := e.(*ast.CallExpr)
	if p.Builtin(e) != "append" || len(call.Args) != 2 || !call.Ellipsis.IsValid() {
		return false
	}
	start, i, _ := p.bounds(call.Args[0], x)
	from, end, _ := p.bounds(call.Args[1], x)
	next, _ := from.(*ast.BinaryExpr)
	return start == nil && end == nil && i != nil && next != nil && p.IsPath(i) &&
		next.Op == token.ADD && p.Same(next.X, i) && p.isInt(next.Y, 1)
}

// shortOf returns by how much e is less than len(x) at a statement, or -1 if that is not known.
func (p *Prover) shortOf(e, x ast.Expr, stmt flow.Cursor) int64 {
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		if p.Builtin(e) == "len" && p.Same(e.Args[0], x) {
			return 0
		}
	case *ast.BinaryExpr:
		if short := p.shortOf(e.X, x, stmt); short >= 0 && e.Op == token.SUB && p.isInt(e.Y, 1) {
			return short + 1
		}
	case *ast.Ident:
		// It must be declared above, with only other declarations in between.
		for above, ok := stmt.PrevSibling(); ok && flow.InList(above); above, ok = above.PrevSibling() {
			define, _ := above.Node().(*ast.AssignStmt)
			if define == nil || define.Tok != token.DEFINE || len(define.Lhs) != 1 || p.HasEffects(define) {
				break
			}
			if v := p.Var(e); v != nil && p.Var(define.Lhs[0]) == v {
				return p.shortOf(define.Rhs[0], x, above)
			}
		}
	}
	return -1
}

// isLongerThan reports whether a statement is the first under `if len(x) > k`, or under a stricter test.
func (p *Prover) isLongerThan(x ast.Expr, k int64, stmt flow.Cursor) bool {
	if _, index := stmt.ParentEdge(); index != 0 || stmt.Parent().ParentEdgeKind() != edge.IfStmt_Body {
		return false
	}
	test, _ := stmt.Parent().Parent().Node().(*ast.IfStmt).Cond.(*ast.BinaryExpr)
	if test == nil || test.Op != token.GTR && test.Op != token.GEQ || !flow.Is[*ast.CallExpr](test.X) {
		return false
	}
	least, isConstant := p.Int(test.Y)
	return isConstant && least >= k && p.shortOf(test.X, x, stmt) == 0
}

// runsOnce reports whether a statement runs at most once for the variable that it assigns.
func (p *Prover) runsOnce(stmt flow.Cursor) bool {
	fn, _ := flow.Func(stmt)
	if _, repeats := flow.Loop(stmt); repeats || flow.HasGoto(fn) {
		return false
	}
	if v := p.Var(stmt.Node().(*ast.AssignStmt).Lhs[0]); flow.IsLocal(v) {
		return flow.Within(v.Pos(), fn.Node())
	}
	decl, _ := fn.Node().(*ast.FuncDecl)
	if decl == nil || decl.Recv != nil || decl.Name.Name != "main" || p.Types.Name() != "main" {
		return false
	}
	for range p.Uses(p.Root, p.Info.Defs[decl.Name]) {
		return false
	}
	return true
}

// Cleared claims that the elements which a statement cuts off a slice are set to zero. No code
// may be able to see them again: nothing else refers to the array, and the slice is never cut longer.
type Cleared struct{ Cut flow.Cursor }

func (c Cleared) prove(p *Prover) *Violation {
	x := c.Cut.Node().(*ast.AssignStmt).Lhs[0]
	v, name := p.Var(x).Origin(), p.Text(x)
	if flow.IsLocal(v) && v.Kind() != types.LocalVar {
		return NoNewSharing.violated("the caller may still see the elements of %s", name)
	}
	if violation := (InSight{v}).prove(p); violation != nil {
		return violation
	}
	if v.IsField() {
		if at := p.copyOf(v); found(at) {
			return NoNewSharing.violated("%s copies the struct with %s, and the copy would lose the elements too", p.Place(at), name)
		}
		if at := p.PositionalLiteral(v); found(at) {
			return NoNewSharing.violated("%s gets an array at %s that may have other names", name, p.Place(at))
		}
	}
	for cur, id := range flow.All[*ast.Ident](p.Root) {
		if use := flow.WholeName(cur); origin(p.Info.ObjectOf(id)) == v && !p.keepsToItself(use, c.Cut) {
			return NoNewSharing.violated("after %s, other code may still see the elements that are cut off %s", p.Place(use), name)
		}
	}
	return nil
}

// keepsToItself reports whether a mention of a slice gives its array no other name, and looks only within its length.
func (p *Prover) keepsToItself(use, cut flow.Cursor) bool {
	x, parent := expr(use), use.Parent()
	kind, index := use.ParentEdge()
	switch kind {
	case edge.Field_Names, edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return true
	case edge.IndexExpr_X:
		return p.AccessAt(parent) != flow.Address
	case edge.RangeStmt_X: // the loop has its own copy of the slice
		return parent.Node().(*ast.RangeStmt).Value == nil || p.Invariance(x, parent).None()
	case edge.AssignStmt_Lhs, edge.ValueSpec_Names, edge.KeyValueExpr_Key:
		spec, isSpec := parent.Node().(*ast.ValueSpec)
		value := flow.Assigned(use)
		if value == nil {
			return isSpec && spec.Values == nil
		}
		return p.Builtin(value) == "make" || flow.Is[*ast.CompositeLit](value) || p.Info.Types[value].IsNil() ||
			p.AppendsTo(flow.Find(use, value), x) || p.onlyShortens(parent, cut)
	case edge.SliceExpr_X:
		return p.onlyShortens(flow.Statement(use), cut) && p.Same(flow.Statement(use).Node().(*ast.AssignStmt).Lhs[0], x)
	case edge.CallExpr_Args:
		switch call := parent.Node().(*ast.CallExpr); p.Builtin(call) {
		case "len", "cap", "copy", "clear":
			return !flow.Is[*ast.DeferStmt](parent.Parent().Node()) && !flow.Is[*ast.GoStmt](parent.Parent().Node())
		case "append":
			return index == 0 && p.AppendsTo(parent, x) || index > 0 && call.Ellipsis.IsValid()
		}
	}
	return false
}

// onlyShortens reports whether a statement is a cut that cannot uncover what another has cleared.
func (p *Prover) onlyShortens(stmt, cleared flow.Cursor) bool {
	cut := p.CutBy(stmt)
	return cut != NoCut && (cut != CutOnlyOnce || stmt == cleared)
}
