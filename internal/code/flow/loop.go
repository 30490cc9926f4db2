package flow

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// Loop returns the innermost loop of the same function that repeats cur.
// A range expression and an init statement run once, so theirs does not count.
func Loop(cur Cursor) (Cursor, bool) {
	for ; cur.Node() != nil; cur = cur.Parent() {
		switch cur.ParentEdgeKind() {
		case edge.ForStmt_Cond, edge.ForStmt_Post, edge.ForStmt_Body, edge.RangeStmt_Body:
			return cur.Parent(), true
		case edge.FuncLit_Body:
			return Cursor{}, false
		}
	}
	return Cursor{}, false
}

// Body returns the body of a loop or a function.
func Body(loop Cursor) Cursor {
	body, _ := loop.LastChild()
	return body
}

// A Jump is a statement that cuts a trip of a loop short.
type Jump struct {
	At     Cursor
	Leaves bool // it also ends the loop
}

// Jumps returns a loop's returns, calls of panic, breaks, continues and gotos, in source order.
func (c *Code) Jumps(loop Cursor) (jumps []Jump) {
	Body(loop).Inspect(nil, func(cur Cursor) bool {
		switch n := cur.Node().(type) {
		case *ast.FuncLit:
			return false
		case *ast.BranchStmt:
			if target := jumpTarget(cur); !Body(loop).Contains(target) {
				jumps = append(jumps, Jump{cur, n.Tok != token.CONTINUE || target != loop})
			}
		default:
			if Is[*ast.ReturnStmt](n) || c.Builtin(n) == "panic" {
				jumps = append(jumps, Jump{cur, true})
			}
		}
		return true
	})
	return jumps
}

// jumpTarget returns the statement that a break, continue or fallthrough applies to.
func jumpTarget(branch Cursor) Cursor {
	n := branch.Node().(*ast.BranchStmt)
	for cur := range branch.Enclosing() {
		switch cur.Node().(type) {
		case *ast.ForStmt, *ast.RangeStmt:
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			if n.Tok == token.CONTINUE {
				continue
			}
		default:
			continue
		}
		label, isLabelled := cur.Parent().Node().(*ast.LabeledStmt)
		if n.Label == nil || isLabelled && label.Label.Name == n.Label.Name {
			return cur
		}
	}
	return Decl(branch)
}

// CanLeave reports whether a statement in a loop can end it early.
func (c *Code) CanLeave(loop Cursor) bool {
	return slices.ContainsFunc(c.Jumps(loop), func(j Jump) bool { return j.Leaves })
}

// EveryTrip reports whether each trip of a loop reaches the statement around cur, unless it panics first.
func (c *Code) EveryTrip(loop, cur Cursor) bool {
	jumps := c.Jumps(loop)
	return Statement(cur).Parent() == Body(loop) && (len(jumps) == 0 || jumps[0].At.Node().Pos() > cur.Node().Pos())
}

// Bound is the most trips that a loop makes: Of, or its length, plus Offset.
type Bound struct {
	Of     ast.Expr
	Length bool
	Offset int64
}

// Spell writes the bound, given the text of Of.
func (b Bound) Spell(of string) string {
	if b.Length {
		of = "len(" + of + ")"
	}
	if b.Offset != 0 {
		return fmt.Sprintf("%s%+d", of, b.Offset)
	}
	return of
}

// Int returns the value of an integer constant.
func (c *Code) Int(e ast.Expr) (int64, bool) {
	if v := c.Info.Types[e].Value; v != nil {
		return constant.Int64Val(constant.ToInt(v))
	}
	return 0, false
}

// BoundOf returns the bound of a loop, if it is settled before the first trip.
func (c *Code) BoundOf(loop Cursor) (Bound, bool) {
	if rng, ok := loop.Node().(*ast.RangeStmt); ok {
		t := c.Underlying(rng.X)
		switch t.(type) {
		case *types.Slice, *types.Array, *types.Map:
			return Bound{Of: rng.X, Length: true}, true
		default:
			return Bound{Of: rng.X, Length: IsString(t)}, IsString(t) || IsInteger(t)
		}
	}
	stmt := loop.Node().(*ast.ForStmt)
	init, _ := stmt.Init.(*ast.AssignStmt)
	cond, _ := stmt.Cond.(*ast.BinaryExpr)
	step, _ := stmt.Post.(*ast.IncDecStmt)
	if init == nil || cond == nil || step == nil || len(init.Lhs) != 1 || init.Tok != token.DEFINE {
		return Bound{}, false
	}
	counter := c.Var(init.Lhs[0])
	if counter == nil || !IsInteger(counter.Type()) || c.Var(cond.X) != counter || c.Var(step.X) != counter {
		return Bound{}, false
	}
	for use := range c.Uses(Body(loop), counter) {
		if c.AccessAt(use) != Read {
			return Bound{}, false
		}
	}
	var low, high ast.Expr
	switch {
	case step.Tok == token.INC && (cond.Op == token.LSS || cond.Op == token.LEQ):
		low, high = init.Rhs[0], cond.Y
		if c.Invariance(high, loop).Varies {
			return Bound{}, false
		}
	case step.Tok == token.DEC && (cond.Op == token.GTR || cond.Op == token.GEQ):
		low, high = cond.Y, init.Rhs[0]
	default:
		return Bound{}, false
	}
	first, ok := c.Int(low)
	b := Bound{Of: ast.Unparen(high), Offset: -first}
	if cond.Op == token.LEQ || cond.Op == token.GEQ {
		b.Offset++
	}
	if diff, isBinary := b.Of.(*ast.BinaryExpr); isBinary && diff.Op == token.SUB {
		if n, isConst := c.Int(diff.Y); isConst && n > 0 {
			b.Of, b.Offset = diff.X, b.Offset-n
		}
	}
	if c.Builtin(b.Of) == "len" {
		b.Of, b.Length = b.Of.(*ast.CallExpr).Args[0], true
		ok = ok && !Is[*types.Chan](c.Underlying(b.Of))
	}
	return b, ok
}

// ElementOf returns the stored data of which e is an element, or a part of
// one, as a loop around cur walks it; or nil.
func (c *Code) ElementOf(e ast.Expr, cur Cursor) ast.Expr {
	base := c.Base(e)
	if base == nil {
		return nil
	}
	for loop, ok := Loop(cur); ok; loop, ok = Loop(loop) {
		bound, ok := c.BoundOf(loop)
		if !ok || !bound.Length || !c.IsPath(bound.Of) {
			continue
		}
		if rng, ok := loop.Node().(*ast.RangeStmt); ok {
			keyIsStored := Is[*types.Map](c.Underlying(rng.X))
			if c.Var(rng.Value) == base || keyIsStored && c.Var(rng.Key) == base {
				return bound.Of
			}
		}
		for n := range ast.Preorder(e) {
			if index, ok := n.(*ast.IndexExpr); ok && c.Same(index.X, bound.Of) {
				return bound.Of
			}
		}
	}
	// One step of naming is common: story := stories[i].
	if def, ok := c.Definition(base, cur); ok && c.Fixed(base, cur) {
		if value := Assigned(def); value != nil {
			return c.ElementOf(WithoutAddress(value), def)
		}
	}
	return nil
}
