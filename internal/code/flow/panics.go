package flow

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"

	"golang.org/x/tools/go/ast/edge"
)

// Risk says how running some code could fail to complete. A larger one includes the smaller.
type Risk int

// The risks.
const (
	NoRisk     Risk = iota
	NilPointer      // it may go through a nil pointer; all such panics look alike
	AnyRisk         // it may panic in any way, block or jump
)

// RiskOf judges an expression or a simple statement as if it ran at the statement at.
// Whatever it does not know to be safe has AnyRisk.
func (c *Code) RiskOf(n ast.Node, at Cursor) (risk Risk) {
	through := func(pointer ast.Expr) {
		if !c.NotNil(pointer, at) {
			risk = max(risk, NilPointer)
		}
	}
	unless := func(safe bool) {
		if !safe {
			risk = AnyRisk
		}
	}
	ast.Inspect(n, func(n ast.Node) bool {
		if e, ok := n.(ast.Expr); ok && (c.IsConstant(e) || c.Info.Types[e].IsType()) {
			return false
		}
		switch n := n.(type) {
		case nil, *ast.Ident, *ast.ParenExpr, *ast.KeyValueExpr, *ast.BlockStmt, *ast.IfStmt, *ast.ExprStmt,
			*ast.DeclStmt, *ast.GenDecl, *ast.ValueSpec, *ast.CommentGroup, *ast.Comment:
		case *ast.FuncLit:
			return false
		case *ast.StarExpr:
			through(n.X)
		case *ast.SelectorExpr:
			switch sel := c.Info.Selections[n]; {
			case sel == nil, sel.Kind() == types.MethodExpr:
			case len(embedded(sel)) > 0, types.IsInterface(sel.Recv()):
				risk = max(risk, NilPointer)
			case Is[*types.Pointer](sel.Recv().Underlying()) && !TakesPointer(sel):
				through(n.X)
			}
		case *ast.SliceExpr:
			whole := func(bound ast.Expr) bool { return bound == nil || !c.mayNotBeZero(bound) }
			unless(Is[*types.Slice](c.Underlying(n.X)) && whole(n.Low) && whole(n.High) && n.Max == nil)
		case *ast.CompositeLit:
			m, isMap := c.Underlying(n).(*types.Map)
			unless(!isMap || len(n.Elts) == 0 || Is[*types.Basic](m.Key().Underlying()))
		case *ast.UnaryExpr:
			unless(n.Op != token.ARROW)
		case *ast.BinaryExpr:
			unless(c.isTotal(n))
		case *ast.AssignStmt:
			unless(n.Tok == token.ASSIGN || n.Tok == token.DEFINE || n.Tok == token.ADD_ASSIGN)
		case *ast.CallExpr:
			purity := c.PurityOf(n)
			g, writes := c.textWrite(n)
			writes = writes && g.Container == c.Receiver(n)
			if writes && Is[*types.Pointer](c.Underlying(g.Container)) {
				through(g.Container)
			}
			valid := purity.Pure && (!purity.Panics || c.argumentsAreValid(n))
			unless(valid || writes || c.Builtin(n) == "append" || c.IsEmpty(n))
		default:
			unless(Is[*ast.IncDecStmt](n))
		}
		return risk != AnyRisk
	})
	return risk
}

// TakesPointer reports whether a selector names a method that gets the pointer before the dot as it is.
func TakesPointer(sel *types.Selection) bool {
	method, ok := sel.Obj().(*types.Func)
	return ok && len(sel.Index()) == 1 && Is[*types.Pointer](types.Unalias(method.Signature().Recv().Type()))
}

// isTotal reports whether an operator has a result for any operands that it may get.
func (c *Code) isTotal(e *ast.BinaryExpr) bool {
	switch e.Op {
	case token.QUO, token.REM, token.SHL, token.SHR:
		return c.IsConstant(e.Y) || hasInfo(c.Info.TypeOf(e.X), types.IsFloat)
	case token.EQL, token.NEQ:
		// Interfaces, and what holds them, panic if their values cannot be compared.
		plain := func(x ast.Expr) bool { return Is[*types.Basic](c.Underlying(x)) || c.Info.Types[x].IsNil() }
		return plain(e.X) || plain(e.Y)
	}
	return true
}

// argumentsAreValid does here the test by which a call would panic.
func (c *Code) argumentsAreValid(call *ast.CallExpr) bool {
	between := func(i int, low, high int64) bool {
		if i >= len(call.Args) {
			return false
		}
		n, ok := c.Int(call.Args[i])
		return ok && low <= n && n <= high
	}
	compiles := func(compile func(string) (*regexp.Regexp, error)) bool {
		pattern := c.Info.Types[call.Args[0]].Value
		if pattern == nil {
			return false
		}
		_, err := compile(constant.StringVal(pattern))
		return err == nil
	}
	switch c.Callee(call) {
	case "regexp.MustCompile":
		return compiles(regexp.Compile)
	case "regexp.MustCompilePOSIX":
		return compiles(regexp.CompilePOSIX)
	case "strings.NewReplacer":
		return len(call.Args)%2 == 0 && !call.Ellipsis.IsValid()
	case "strings.Repeat", "bytes.Repeat":
		return between(1, 0, 1<<12)
	case "strconv.FormatInt", "strconv.FormatUint":
		return between(1, 2, 36)
	case "strconv.FormatFloat":
		return between(3, 32, 32) || between(3, 64, 64)
	}
	return false
}

// NotNil reports whether the pointer p cannot be nil at a statement: it is a
// local variable that never changes, and it was given an address or the
// program has gone through it.
func (c *Code) NotNil(p ast.Expr, stmt Cursor) bool {
	v := c.Var(p)
	if !Is[*ast.Ident](p) || !IsLocal(v) || c.Shared(v, stmt) || len(c.Writes(v, stmt)) > 0 || HasGoto(Decl(stmt)) {
		return false
	}
	if def, ok := c.Definition(v, stmt); ok {
		value := Assigned(def)
		if WithoutAddress(value) != value || c.Builtin(value) == "new" {
			return true
		}
	}
	for cur := range stmt.Enclosing() {
		if cur.ParentEdgeKind() == edge.RangeStmt_Body {
			// A range over an array may not evaluate it.
			operand := cur.Parent().Node().(*ast.RangeStmt).X
			if Is[*types.Slice](c.Underlying(operand)) && c.Dereferences(operand, p) {
				return true
			}
		}
		for prev, ok := cur.PrevSibling(); ok && InList(cur); prev, ok = prev.PrevSibling() {
			switch n := prev.Node().(type) {
			case *ast.AssignStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.DeclStmt:
				if InList(prev) && c.Dereferences(n, p) {
					return true
				}
			case *ast.IfStmt:
				if c.Dereferences(n.Cond, p) {
					return true
				}
			}
		}
	}
	return false
}

// Dereferences reports whether running n panics whenever the pointer p is nil.
func (c *Code) Dereferences(n ast.Node, p ast.Expr) (found bool) {
	ast.Inspect(n, func(n ast.Node) bool {
		if e, ok := n.(ast.Expr); ok && c.IsConstant(e) {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.BinaryExpr:
			if n.Op == token.LAND || n.Op == token.LOR {
				found = found || c.Dereferences(n.X, p)
				return false
			}
		case *ast.StarExpr:
			found = found || c.Same(n.X, p)
		case *ast.SelectorExpr:
			found = found || c.Var(n) != nil && c.Same(n.X, p)
		case *ast.CallExpr:
			callee := c.Callee(n)
			resets := callee == "bytes.(*Buffer).Reset" || callee == "strings.(*Builder).Reset"
			found = found || resets && c.Same(c.Receiver(n), p)
		}
		return !found
	})
	return found
}
