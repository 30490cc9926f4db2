package safety

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// This file has the claims that change when an expression is evaluated.

// Ahead claims that an expression is evaluated just ahead of a statement, even
// if the program would never have reached it.
type Ahead struct {
	Expr ast.Expr
	Of   flow.Cursor
}

func (c Ahead) prove(p *Prover) *Violation {
	text := p.Text(c.Expr)
	switch {
	case p.RiskOf(c.Expr, c.Of) != flow.NoRisk:
		return NoNewWork.violated("%s can panic, and the program might never have reached it", text)
	case !p.isPrivate(c.Expr, c.Of):
		return NoNewWork.violated("%s reads shared memory, and the program might never have reached it", text)
	case p.mayBeHuge(c.Expr):
		return NoNewWork.violated("%s can be very large, and the program might never have reached it", text)
	}
	return Portable{c.Expr, flow.Labelled(c.Of).Node().Pos()}.prove(p)
}

// isPrivate reports whether e reads nothing that other code could be writing.
func (p *Prover) isPrivate(e ast.Expr, at flow.Cursor) bool {
	if e == nil || p.IsConstant(e) || p.Info.Types[e].IsNil() {
		return true
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return p.Var(e) == nil || !p.Shared(p.Var(e), at)
	case *ast.SelectorExpr:
		sel := p.Info.Selections[e]
		if sel == nil {
			return p.isPrivate(e.Sel, at)
		}
		return (!sel.Indirect() && len(sel.Index()) == 1 || p.Holder(e) != nil) && p.isPrivate(e.X, at)
	case *ast.UnaryExpr:
		return e.Op != token.ARROW && p.isPrivate(e.X, at)
	case *ast.BinaryExpr:
		return p.isPrivate(e.X, at) && p.isPrivate(e.Y, at)
	case *ast.CallExpr:
		for _, operand := range p.Operands(e) {
			// A call reads what a reference leads to. That is private only if it is new.
			inner, isCall := ast.Unparen(operand).(*ast.CallExpr)
			isNew := isCall && p.PurityOf(inner).Allocates
			isLength := p.Builtin(e) != "" && flow.Is[*types.Slice](p.Underlying(operand))
			if !p.isPrivate(operand, at) || !flow.Is[*types.Basic](p.Underlying(operand)) && !isNew && !isLength {
				return false
			}
		}
		return p.PurityOf(e).Pure
	}
	return false
}

// mayBeHuge reports whether e can take memory or time out of proportion to its operands.
func (p *Prover) mayBeHuge(e ast.Expr) bool {
	const mostFactor = 16
	for n := range ast.Preorder(e) {
		call, ok := n.(*ast.CallExpr)
		if !ok || !p.PurityOf(call).Expands {
			continue
		}
		// Constants after the first operand say by how much that can be multiplied.
		operands := p.Operands(call)
		for _, operand := range operands[1:] {
			factor, _ := p.Int(operand)
			if value := p.Info.Types[operand].Value; value != nil && value.Kind() == constant.String {
				factor = int64(len(constant.StringVal(value)))
			}
			if !p.IsConstant(operand) || factor > mostFactor && !p.IsConstant(operands[0]) {
				return true
			}
		}
	}
	return false
}

// First claims that an expression is taken out of its statement, and evaluated just ahead of it.
type First struct{ Expr flow.Cursor }

// Statement returns the statement ahead of which the expression goes.
func (c First) Statement() flow.Cursor {
	cur := c.Expr
	for !flow.InList(cur) {
		cur = cur.Parent()
	}
	return cur
}

func (c First) prove(p *Prover) *Violation {
	e, stmt := expr(c.Expr), c.Statement()
	risk := p.RiskOf(e, stmt)
	// Go orders calls among themselves. Anything else may come after a call to its right.
	ordered := p.isFunctionCall(e)
	for cur := c.Expr; cur != stmt; cur = cur.Parent() {
		if p.mayBeSkipped(cur) {
			return NoNewWork.violated("%s is not always evaluated with its statement", p.Text(e))
		}
		for other := range cur.Parent().Children() {
			follows := other.Node().Pos() > cur.Node().Pos()
			if other == cur || follows && (ordered || !flow.Is[ast.Expr](other.Node())) || risk == flow.NoRisk {
				continue
			}
			for _, part := range p.evaluatedParts(other) {
				if p.HasEffects(part) || !commute(risk, p.RiskOf(part, stmt)) {
					return SameOrder.violated("%s can panic, and would then come before %s", p.Text(e), p.Text(part))
				}
			}
		}
	}
	return Portable{e, stmt.Node().Pos()}.prove(p)
}

// commute reports whether two pieces of code without effects fail alike in either order.
func commute(a, b flow.Risk) bool { return min(a, b) == flow.NoRisk || max(a, b) == flow.NilPointer }

// isFunctionCall matches a call that is no conversion and of no built-in function.
func (p *Prover) isFunctionCall(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	return ok && !p.IsConversion(call) && p.Builtin(call) == ""
}

// mayBeSkipped reports whether the parent of cur can run without running cur once, at its start.
func (p *Prover) mayBeSkipped(cur flow.Cursor) bool {
	switch parent := cur.Parent().Node().(type) {
	case *ast.BinaryExpr:
		return parent.Y == cur.Node() && (parent.Op == token.LAND || parent.Op == token.LOR)
	case *ast.IfStmt:
		return cur.Node() != parent.Init && (cur.Node() != parent.Cond || parent.Init != nil)
	case *ast.SwitchStmt:
		return cur.Node() != parent.Init && parent.Init != nil
	case *ast.ForStmt:
		return cur.Node() != parent.Init
	case *ast.RangeStmt:
		return cur.Node() != parent.X || flow.Is[*types.Array](p.Underlying(parent.X))
	case *ast.CaseClause, *ast.CommClause, *ast.TypeSwitchStmt:
		return true
	case ast.Expr:
		return p.IsConstant(parent)
	}
	return false
}

// evaluatedParts returns what of a node runs before its statement stores anything.
func (p *Prover) evaluatedParts(cur flow.Cursor) []ast.Node {
	if index, ok := cur.Node().(*ast.IndexExpr); ok && cur.ParentEdgeKind() == edge.AssignStmt_Lhs {
		if cur.Parent().Node().(*ast.AssignStmt).Tok == token.ASSIGN {
			return []ast.Node{index.X, index.Index}
		}
	}
	return []ast.Node{cur.Node()}
}

// Reused claims that one value of an expression stands for all that it has in a loop.
type Reused struct {
	Expr ast.Expr
	Loop flow.Cursor
}

func (c Reused) prove(p *Prover) *Violation {
	if change := p.Invariance(c.Expr, c.Loop); !change.None() {
		return SameValues.violated("%s must stay in the loop: %s", p.Text(c.Expr), change.Why)
	}
	return nil
}

// Later claims that an operand of a go or defer statement, or its address, is
// evaluated when the call runs, and not at the statement.
type Later struct {
	Expr    ast.Expr
	Address bool
	At      flow.Cursor
}

func (c Later) prove(p *Prover) *Violation {
	if c.Address && p.hasSteadyAddress(c.Expr, c.At) || !c.Address && p.isSteady(c.Expr, c.At) {
		return nil
	}
	return SameValues.violated("%s could have another value by the time the call runs", p.Text(c.Expr))
}

// isSteady matches a declared function, a variable that stays as it is, a
// steady address, and a method that takes a steady pointer.
func (p *Prover) isSteady(e ast.Expr, at flow.Cursor) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return p.Info.Types[e.Index].IsType() && p.isSteady(e.X, at)
	case *ast.IndexListExpr:
		return p.isSteady(e.X, at)
	case *ast.UnaryExpr:
		return e.Op == token.AND && p.hasSteadyAddress(e.X, at)
	case *ast.Ident:
		return flow.Is[*types.Func](p.Info.Uses[e]) || p.Var(e) != nil && p.Fixed(p.Var(e), at)
	case *ast.SelectorExpr:
		sel := p.Info.Selections[e]
		if sel == nil {
			return p.isSteady(e.Sel, at)
		}
		return flow.TakesPointer(sel) && flow.Is[*types.Pointer](p.Underlying(e.X)) && p.isSteady(e.X, at)
	}
	return false
}

// hasSteadyAddress matches a variable, and a field of one or of what a steady pointer leads to.
func (p *Prover) hasSteadyAddress(e ast.Expr, at flow.Cursor) bool {
	if p.IsPath(e) && p.Holder(e) != nil {
		return true
	}
	field, ok := ast.Unparen(e).(*ast.SelectorExpr)
	return ok && p.IsPath(field) && len(p.Info.Selections[field].Index()) == 1 && p.NotNil(field.X, at)
}

// Regrouped claims that expressions which one statement evaluates are split up
// or combined differently. Go orders only their calls, and the compiler's order
// for the rest depends on the grouping.
type Regrouped struct {
	Exprs []ast.Expr
	At    flow.Cursor
}

func (c Regrouped) prove(p *Prover) *Violation {
	for i, a := range c.Exprs {
		for _, b := range c.Exprs[:i] {
			if !p.inEitherOrder(a, b, c.At) {
				return SameOrder.violated("the order of %s and %s could change", p.Text(b), p.Text(a))
			}
		}
	}
	return nil
}

func (p *Prover) inEitherOrder(a, b ast.Expr, at flow.Cursor) bool {
	riskA, riskB := p.RiskOf(a, at), p.RiskOf(b, at)
	switch {
	case p.isFunctionCall(a) && p.isFunctionCall(b):
		return true
	case riskA == flow.NoRisk && p.isPrivate(a, at), riskB == flow.NoRisk && p.isPrivate(b, at):
		return true
	}
	return !p.HasEffects(a) && !p.HasEffects(b) && commute(riskA, riskB)
}

// Conditional claims that an expression is no longer always evaluated.
type Conditional struct {
	Expr ast.Expr
	At   flow.Cursor
}

func (c Conditional) prove(p *Prover) *Violation {
	if p.HasEffects(c.Expr) || p.RiskOf(c.Expr, c.At) != flow.NoRisk {
		return SameOrder.violated("%s can panic or have an effect, which would be lost", p.Text(c.Expr))
	}
	return nil
}

// Entered claims that a function begins with a call that touches only its own
// frame. Bytes is the size that the stack then has.
type Entered struct{ Bytes int64 }

func (c Entered) prove(*Prover) *Violation {
	if c.Bytes > 1<<20 {
		return NoNewWork.violated("a stack of %d bytes is too large to give to every goroutine", c.Bytes)
	}
	return nil
}
