package safety

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// This file has the claims about conversions between strings and bytes.

// Uncopied claims that Call, or its twin for the other kind of text, reads the
// operands of the conversions among its arguments in place of their copies.
type Uncopied struct{ Call flow.Cursor }

func (c Uncopied) prove(p *Prover) *Violation {
	call := c.Call.Node().(*ast.CallExpr)
	if isPostponed(c.Call) {
		return SameValues.violated("the bytes could change before the call runs")
	}
	if p.IsConversion(call) && !p.isPrivate(call.Args[0].(*ast.CallExpr).Args[0], c.Call) {
		return p.isAlone(c.Call)
	}
	for i, a := range call.Args {
		for j, b := range call.Args {
			isTarget := j == 0 && p.Builtin(call) != "" && p.IsPath(b)
			if i != j && p.HasEffects(a) && !p.isPrivate(b, c.Call) && !isTarget {
				return SameOrder.violated("%s could change %s", p.Text(a), p.Text(b))
			}
		}
	}
	// A Buffer that has been read slides its bytes down before a write, and those could be the ones to write.
	if p.Callee(call) == "bytes.(*Buffer).WriteString" && !p.isOwnBuffer(p.Receiver(call), c.Call) {
		return SameValues.violated("the bytes could be those of %s itself", p.Text(p.Receiver(call)))
	}
	return nil
}

// isAlone proves that nothing beside an expression in its statement has an effect, so that it may be read at any time.
func (p *Prover) isAlone(at flow.Cursor) *Violation {
	for cur := at; flow.Is[ast.Expr](cur.Node()); cur = cur.Parent() {
		for other := range cur.Parent().Children() {
			if other != cur && flow.Is[ast.Expr](other.Node()) && p.HasEffects(other.Node()) {
				return SameOrder.violated("the order of %s and %s could change", p.Text(at.Node()), p.Text(other.Node()))
			}
		}
	}
	return nil
}

// Unchanged claims that the slice Bytes, which was converted at the start of the statement From, is
// converted at At, which is in that statement or a later one of its list. With Held, the slice
// itself is still evaluated where it was, and only its elements are read later.
type Unchanged struct {
	Bytes    ast.Expr
	Held     bool
	From, At flow.Cursor
}

func (c Unchanged) prove(p *Prover) *Violation {
	name := p.Text(c.Bytes)
	if !flow.SameFunc(c.From, c.At) || flow.HasGoto(flow.Decl(c.At)) {
		return SameValues.violated("%s could change before %s runs", name, p.Place(c.At))
	}
	for _, code := range runsBefore(c.At, c.From) {
		if !p.ElementChange(c.Bytes, code).None() || !c.Held && !p.Invariance(c.Bytes, code).None() {
			return SameValues.violated("%s could change %s", p.Place(code), name)
		}
	}
	if c.Held {
		return nil
	}
	return Portable{c.Bytes, c.At.Node().Pos()}.prove(p)
}

// runsBefore returns the code that can run from the start of the statement from until the expression at is evaluated.
func runsBefore(at, from flow.Cursor) (code []flow.Cursor) {
	for cur := at; cur != from.Parent(); cur = cur.Parent() {
		parent := cur.Parent()
		switch kind := cur.ParentEdgeKind(); kind {
		case edge.ForStmt_Cond, edge.ForStmt_Post, edge.ForStmt_Body, edge.RangeStmt_Body, edge.SelectStmt_Body:
			code = append(code, parent)
			continue
		}
		for other := range parent.Children() {
			isEarlier := other.Node().Pos() < cur.Node().Pos()
			// The operands of one statement have no fixed order. An assignment stores last.
			isOperand := flow.Is[ast.Expr](other.Node()) && flow.Is[ast.Expr](cur.Node())
			isOtherBranch := cur.ParentEdgeKind() == edge.IfStmt_Else && other.ParentEdgeKind() == edge.IfStmt_Body
			isClause := flow.Is[*ast.CaseClause](other.Node()) // a default clause may stand before those that are tried
			mayRun := (isEarlier || isOperand || isClause) && !isOtherBranch
			if other != cur && mayRun && other.Node().Pos() >= from.Node().Pos() {
				code = append(code, other)
			}
		}
	}
	return code
}

// Sliced claims that the conversion Piece, string(x[i:j]), is cut from one copy
// of all of x, which is made when a trip of Loop first needs it. The copy of
// an array is made anew whenever its piece differs from that of x.
type Sliced struct{ Piece, Loop flow.Cursor }

func (c Sliced) prove(p *Prover) *Violation {
	const largestArray = 1024 // bytes, which each piece may keep alive
	e := c.Piece.Node().(*ast.CallExpr).Args[0].(*ast.SliceExpr)
	whole, name := e.X, p.Text(e.X)
	for _, bound := range []ast.Expr{e.Low, e.High} {
		if bound != nil && (p.HasEffects(bound) || p.RiskOf(bound, c.Piece) != flow.NoRisk) {
			return SameOrder.violated("%s can panic or have an effect", p.Text(bound))
		}
	}
	isSlice := flow.Is[*types.Slice](p.Underlying(whole))
	isSmall := flow.Is[*types.Array](p.Underlying(whole)) && p.Size(p.Info.TypeOf(whole)) <= largestArray
	switch {
	case isSmall && (p.walks(c.Loop, whole) || e.High == nil && p.hasRead(c.Loop, whole, e.Low)):
		return p.isAlone(c.Piece)
	case !isSlice || !p.walks(c.Loop, whole):
		return NoNewWork.violated("the loop may not read all of %s", name)
	case e.High != nil && !p.countsUpTo(e.High, whole, c.Loop):
		return SameValues.violated("%s may reach beyond the length of %s", p.Text(e), name)
	}
	for _, change := range []flow.Change{p.Invariance(whole, c.Loop), p.ElementChange(whole, c.Loop)} {
		if !change.None() {
			return SameValues.violated("%s must be converted piece by piece: %s", name, change.Why)
		}
	}
	return nil
}

// counter returns the variable that counts the trips of a loop from 0 upwards, or nil.
func (p *Prover) counter(loop flow.Cursor) *types.Var {
	var v *types.Var
	switch n := loop.Node().(type) {
	case *ast.RangeStmt:
		if n.Tok == token.DEFINE && !flow.Is[*types.Map](p.Underlying(n.X)) {
			v = p.Var(n.Key)
		}
	case *ast.ForStmt:
		init, _ := n.Init.(*ast.AssignStmt)
		step, _ := n.Post.(*ast.IncDecStmt)
		if init != nil && init.Tok == token.DEFINE && step != nil && step.Tok == token.INC {
			if first, ok := p.Int(init.Rhs[0]); ok && first == 0 && p.Var(init.Lhs[0]) == p.Var(step.X) {
				v = p.Var(step.X)
			}
		}
	}
	changes := func(use flow.Cursor) bool { return p.AccessAt(use) != flow.Read }
	if v == nil || slices.ContainsFunc(slices.Collect(p.Uses(flow.Body(loop), v)), changes) {
		return nil
	}
	return v
}

// spans reports whether a loop has one trip for each element of whole, unless it is left.
func (p *Prover) spans(loop flow.Cursor, whole ast.Expr) bool {
	bound, ok := p.BoundOf(loop)
	if ok && !bound.Length && p.Builtin(bound.Of) == "len" {
		bound.Of, bound.Length = bound.Of.(*ast.CallExpr).Args[0], true
	}
	return ok && bound.Length && bound.Offset == 0 && p.Same(bound.Of, whole)
}

// countsUpTo matches i and i+1 in a loop that counts i through whole.
func (p *Prover) countsUpTo(n, whole ast.Expr, loop flow.Cursor) bool {
	if sum, ok := n.(*ast.BinaryExpr); ok && sum.Op == token.ADD && p.Text(sum.Y) == "1" {
		n = sum.X
	}
	return p.spans(loop, whole) && p.Var(n) != nil && p.Var(n) == p.counter(loop)
}

// walks reports whether a loop reads each element of whole, unless it fails.
func (p *Prover) walks(loop flow.Cursor, whole ast.Expr) bool {
	for _, jump := range p.Jumps(loop) {
		if ret, ok := jump.At.Node().(*ast.ReturnStmt); jump.Leaves && !(ok && p.returnsError(ret)) {
			return false
		}
	}
	rng, _ := loop.Node().(*ast.RangeStmt)
	hasValue := rng != nil && rng.Value != nil && p.Text(rng.Value) != "_"
	return p.spans(loop, whole) && (hasValue || p.readsEach(loop, whole))
}

func (p *Prover) returnsError(ret *ast.ReturnStmt) bool {
	return len(ret.Results) > 0 &&
		p.Info.TypeOf(ret.Results[len(ret.Results)-1]) == types.Universe.Lookup("error").Type()
}

// hasRead reports whether a loop has read whole[:n], with nothing since that could hand it to another goroutine.
func (p *Prover) hasRead(loop flow.Cursor, whole, n ast.Expr) bool {
	root := p.Base(whole)
	isSteady := flow.IsLocal(root) && p.Fixed(root, loop) || p.Holder(whole) != nil
	return p.Var(n) != nil && p.Var(n) == p.counter(loop) && isSteady && p.readsEach(loop, whole) &&
		!found(p.commotion(loop, nil, 0))
}

// readsEach reports whether each trip begins by reading the element of whole that the loop's counter gives.
func (p *Prover) readsEach(loop flow.Cursor, whole ast.Expr) bool {
	first, ok := flow.Body(loop).FirstChild()
	if !ok {
		return false
	}
	for cur, index := range flow.All[*ast.IndexExpr](first) {
		isAlways := p.Same(index.X, whole) && p.Var(index.Index) != nil && p.Var(index.Index) == p.counter(loop)
		for ; isAlways && cur != first; cur = cur.Parent() {
			isAlways = !p.mayBeSkipped(cur) && !flow.Is[*ast.BlockStmt](cur.Node())
		}
		if isAlways {
			return true
		}
	}
	return false
}
