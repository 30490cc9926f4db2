package safety

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// A struct is solitary if no value of it can ever reach a second goroutine. To get there it would have to pass
// through a package variable, a channel, a go statement or other packages' code; or hide from this
// search in an interface, a function value or a type parameter.

// isSolitary reports whether a struct type of the package is.
func (t *Turns) isSolitary(owner types.Type) bool {
	if _, known := t.solitary[owner]; !known {
		t.solitary[owner] = t.staysAlone(carrierOf(owner))
	}
	return t.solitary[owner]
}

// carrierOf returns a test for the types whose values can be, hold or point to a goal.
func carrierOf(goal types.Type) func(types.Type) bool {
	known := map[types.Type]bool{}
	return func(t types.Type) bool {
		if _, ok := known[t]; !ok && t != nil {
			known[t] = carries(t, goal, map[types.Type]bool{})
		}
		return known[t]
	}
}

func carries(t, goal types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	return types.Identical(t.Underlying(), goal.Underlying()) ||
		slices.ContainsFunc(flow.Parts(t), func(part types.Type) bool { return carries(part, goal, seen) })
}

func (t *Turns) staysAlone(isCarrier func(types.Type) bool) bool {
	if slices.ContainsFunc(t.unseen(), func(f unseenFile) bool { return !f.isTest() }) {
		return false
	}
	// An option such as func(*parser) gives nothing away, as other packages cannot name its parameter to write one.
	seen := map[types.Type]bool{}
	for _, name := range t.Types.Scope().Names() {
		option, ok := t.Types.Scope().Lookup(name).(*types.TypeName)
		if ok && flow.Is[*types.Signature](option.Type().Underlying()) {
			seen[option.Type()] = !isCarrier(option.Type().Underlying().(*types.Signature).Results())
		}
	}
	for _, name := range t.Types.Scope().Names() {
		obj := t.Types.Scope().Lookup(name)
		if flow.Is[*types.Var](obj) && isCarrier(obj.Type()) || t.isImported(obj) && exposes(obj.Type(), isCarrier, seen) {
			return false
		}
	}
	for _, instance := range t.Info.Instances {
		if slices.ContainsFunc(slices.Collect(instance.TypeArgs.Types()), isCarrier) {
			return false
		}
	}
	for cur, e := range flow.All[ast.Expr](t.Root) {
		if t.Info.Types[e].IsValue() && isCarrier(t.Info.TypeOf(e)) && (t.isCaptured(cur) || !t.staysInSight(cur)) {
			return false
		}
	}
	return true
}

// isCaptured reports whether an expression is in a go statement, or is a variable that a lasting function literal captures.
func (t *Turns) isCaptured(cur flow.Cursor) bool {
	v := t.Var(expr(cur))
	for outer := range cur.Enclosing((*ast.GoStmt)(nil), (*ast.FuncLit)(nil)) {
		if flow.Is[*ast.GoStmt](outer.Node()) {
			return true
		}
		captures := flow.IsLocal(v) && !flow.Within(v.Pos(), outer.Node())
		if captures && !isDeferredLiteral(outer) && !t.isCalledInPlace(outer) {
			return true
		}
	}
	return false
}

// staysInSight reports whether the value at cur keeps a type that shows what it carries.
func (t *Turns) staysInSight(cur flow.Cursor) bool {
	isPlain := func(to types.Type) bool { return to != nil && !types.IsInterface(to) }
	if parts, ok := t.Info.TypeOf(expr(cur)).(*types.Tuple); ok {
		assign, isAssigned := cur.Parent().Node().(*ast.AssignStmt)
		return isAssigned && t.keepsParts(assign.Lhs, parts)
	}
	kind, i := cur.ParentEdge()
	switch parent := cur.Parent().Node().(type) {
	case *ast.SelectorExpr:
		return t.Var(parent) != nil || cur.Parent().ParentEdgeKind() == edge.CallExpr_Fun
	case *ast.ParenExpr, *ast.StarExpr, *ast.UnaryExpr, *ast.BinaryExpr, *ast.SliceExpr, *ast.ExprStmt:
		return true
	case *ast.IndexExpr:
		return kind == edge.IndexExpr_X
	case *ast.RangeStmt:
		return parent.Tok != token.ASSIGN
	case *ast.AssignStmt, *ast.ValueSpec:
		target := flow.Target(cur)
		return kind == edge.AssignStmt_Lhs || target != nil && (t.Text(target) == "_" || isPlain(t.Info.TypeOf(target)))
	case *ast.ReturnStmt:
		return isPlain(t.results(cur)[i].Type())
	case *ast.KeyValueExpr:
		field := t.Var(parent.Key)
		return kind == edge.KeyValueExpr_Value && field != nil && field.IsField() && isPlain(field.Type())
	case *ast.CallExpr:
		sig, ok := t.Underlying(parent.Fun).(*types.Signature)
		if !ok || t.IsConversion(parent) || kind != edge.CallExpr_Args {
			return false
		}
		to := sig.Params().At(min(i, sig.Params().Len()-1)).Type()
		if rest, ok := to.(*types.Slice); ok && sig.Variadic() && i >= sig.Params().Len()-1 {
			to = rest.Elem()
		}
		return isPlain(to)
	}
	return false
}

// keepsParts reports whether each target has just the type of its part of a tuple.
func (t *Turns) keepsParts(targets []ast.Expr, parts *types.Tuple) bool {
	for i, target := range targets {
		if t.Text(target) != "_" && !types.Identical(t.Info.TypeOf(target), parts.At(i).Type()) {
			return false
		}
	}
	return true
}
