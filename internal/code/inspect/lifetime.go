package inspect

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// The compiler says whether a value escapes, which is not how long it lives: a buffer that is passed to
// an io.Reader escapes, and dies in the call. This file follows a value through the syntax of its package.
// Its answers choose advice, and prove nothing: edits rest on package safety.

// uses are the things that code does with a value, beyond reading and writing it. With none, it dies in the call.
type uses struct {
	returned bool
	wrapped  bool   // it is returned inside another value
	held     bool   // in a field of the receiver, from which nothing takes it
	stored   bool   // anywhere else
	mapKey   bool   // as the key of a map
	invoked  bool   // a method is called on it through an interface
	lost     bool   // it goes where it cannot be followed
	into     string // the first place in which it is held or stored
}

func (u uses) and(v uses) uses {
	return uses{
		u.returned || v.returned, u.wrapped || v.wrapped, u.held || v.held, u.stored || v.stored,
		u.mapKey || v.mapKey, u.invoked || v.invoked, u.lost || v.lost, cmp.Or(u.into, v.into),
	}
}

// fate sums up the uses by the one that keeps the value longest.
func (u uses) fate() model.Fate {
	switch {
	case u.stored, u.held && u.returned:
		return model.Fate{Lifetime: model.Stored, Into: u.into}
	case u.mapKey:
		return model.Fate{Lifetime: model.MapKey, Into: u.into}
	case u.lost, u.invoked:
		return model.Fate{}
	case u.returned:
		return model.Fate{Lifetime: model.Returned, Wrapped: u.wrapped}
	case u.held:
		return model.Fate{Lifetime: model.Held, Into: u.into}
	}
	return model.Fate{Lifetime: model.DiesInCall}
}

// A follower follows one value. Its methods' inside says that the expression
// at hand is not the value but contains it, so that its parts may be the value.
type follower struct {
	*line
	seen map[followed]uses // empty while a variable is being followed
}

// followed is a variable or a field that has, or contains, the value.
type followed struct {
	*types.Var
	inside bool
}

// mostFollowed bounds the work for one value.
const mostFollowed = 100

func (l *line) follower() follower { return follower{l, map[followed]uses{}} }

// value returns the uses of the expression at cur.
func (f follower) value(cur flow.Cursor, inside bool) uses {
	parent := cur.Parent()
	kind, index := cur.ParentEdge()
	switch kind {
	case edge.ParenExpr_X, edge.SliceExpr_X, edge.TypeAssertExpr_X, edge.SelectorExpr_Sel:
		return f.value(parent, inside)
	case edge.UnaryExpr_X:
		if inside || parent.Node().(*ast.UnaryExpr).Op == token.AND {
			return f.value(parent, inside || flow.Is[*ast.Ident](cur.Node()))
		}
	case edge.SelectorExpr_X:
		switch {
		case f.Var(parent.Node().(ast.Expr)) != nil:
			return f.part(parent, inside)
		case parent.ParentEdgeKind() == edge.CallExpr_Fun:
			return f.passed(parent.Parent(), receiver, inside)
		}
		return uses{lost: true} // a method value
	case edge.IndexExpr_X, edge.StarExpr_X:
		return f.part(parent, inside)
	case edge.IndexExpr_Index:
		if m := parent.Node().(*ast.IndexExpr).X; flow.Is[*types.Map](f.Underlying(m)) && f.AccessAt(parent) == flow.Write {
			return uses{mapKey: true, into: f.text(m)}
		}
	case edge.CompositeLit_Elts, edge.KeyValueExpr_Key, edge.KeyValueExpr_Value:
		if kind != edge.CompositeLit_Elts {
			parent = parent.Parent()
		}
		return f.value(parent, true)
	case edge.ReturnStmt_Results:
		return uses{returned: true, wrapped: inside}
	case edge.SendStmt_Value:
		return uses{stored: true, into: f.text(parent.Node().(*ast.SendStmt).Chan)}
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		return f.assignment(cur, inside)
	case edge.RangeStmt_X:
		if loop := parent.Node().(*ast.RangeStmt); inside {
			return f.assigned(loop.Key, parent, true).and(f.assigned(loop.Value, parent, true))
		}
	case edge.CallExpr_Args:
		return f.passed(parent, index, inside)
	}
	return uses{}
}

// part returns the uses of a field or an element. They are the value's own only by address, or if it is inside.
func (f follower) part(cur flow.Cursor, inside bool) uses {
	if f.AccessAt(cur) == flow.Address || inside && mayRefer(f.Info.TypeOf(cur.Node().(ast.Expr))) {
		return f.value(cur, inside)
	}
	return uses{}
}

// assignment returns the uses of a value on the right of an assignment or a declaration.
func (f follower) assignment(cur flow.Cursor, inside bool) (all uses) {
	if target := flow.Target(cur); target != nil {
		return f.assigned(target, cur, inside)
	}
	assign, ok := cur.Parent().Node().(*ast.AssignStmt)
	if !ok {
		return uses{lost: true}
	}
	if len(assign.Lhs) == 1 { // such as +=, which copies
		return uses{}
	}
	candidates := 0
	for _, target := range assign.Lhs {
		if mayRefer(f.Info.TypeOf(target)) {
			all = all.and(f.assigned(target, cur, inside))
			candidates++
		}
	}
	if candidates > 1 && all != (uses{}) {
		return uses{lost: true} // which of the results it is, is not known
	}
	return all
}

// assigned returns the uses of a value that the code at cur gives to a target, which may be nil.
func (f follower) assigned(target ast.Expr, cur flow.Cursor, inside bool) uses {
	name, isName := target.(*ast.Ident)
	if target == nil || isName && name.Name == "_" {
		return uses{}
	}
	v, base := f.Holder(target), f.Base(target)
	switch field := f.Var(target); {
	case isName && v == nil: // the variable of a type switch
		return uses{lost: true}
	case !mayRefer(f.Info.TypeOf(target)):
		return uses{}
	case flow.IsLocal(v):
		inside = inside || !isName
		_, again := f.seen[followed{v, inside}]
		loop, inLoop := flow.Loop(cur)
		outlivesTrip := inLoop && !again && !flow.Within(v.Pos(), loop.Node())
		return f.variable(v, cur, inside).and(uses{lost: outlivesTrip})
	case !inside && base != nil && base.Kind() == types.RecvVar && f.IsPath(target) && field != nil && !field.Exported():
		if u := f.variable(field.Origin(), cur, false); u == (uses{invoked: u.invoked}) {
			return uses{held: true, into: f.text(target)}
		}
	}
	return uses{stored: true, into: f.text(target)}
}

// variable returns the uses of a field, or of a local variable of the declaration around near.
func (f follower) variable(v *types.Var, near flow.Cursor, inside bool) uses {
	key := followed{v, inside}
	if u, ok := f.seen[key]; ok {
		return u
	}
	if len(f.seen) >= mostFollowed {
		return uses{lost: true}
	}
	f.seen[key] = uses{}
	scope := f.Root
	if !v.IsField() {
		scope = flow.Decl(near)
	}
	u := uses{returned: v.Kind() == types.ResultVar}
	u.wrapped = u.returned && inside
	for use := range f.Uses(scope, v) {
		fn, _ := flow.Func(use)
		switch {
		case v.IsField() && use.ParentEdgeKind() == edge.KeyValueExpr_Key: // a literal sets it
		case !v.IsField() && !flow.Within(v.Pos(), fn.Node()): // a function literal captures it
			u.lost = true
		default:
			u = u.and(f.value(use, inside))
		}
	}
	f.seen[key] = u
	return u
}

// passed returns the uses of an argument of the call at cur.
func (f follower) passed(cur flow.Cursor, index int, inside bool) uses {
	call := cur.Node().(*ast.CallExpr)
	fn, _ := typeutil.Callee(f.Info, call).(*types.Func)
	switch builtin := f.Builtin(call); {
	case cur.ParentEdgeKind() == edge.GoStmt_Call:
	case f.Converter(call) != "":
		return uses{}
	case f.IsConversion(call), builtin == "min", builtin == "max", builtin == "append" && index == 0:
		return f.value(cur, inside)
	case builtin == "append" && (inside || !call.Ellipsis.IsValid()):
		return uses{stored: true, into: f.text(call.Args[0])}
	case builtin != "":
		return uses{lost: inside && builtin == "copy"}
	case fn == nil:
	case fn.Pkg() == f.Types && f.Callee(call) != "":
		return f.parameter(fn.Origin(), cur, index, inside)
	case index != receiver && readsOrWrites(fn), onlyCopies(fn):
		return uses{}
	case keepsNothing(fn):
		result, _ := f.Info.TypeOf(call).(*types.Tuple)
		if result == nil && !mayRefer(f.Info.TypeOf(call)) {
			return uses{}
		}
		return f.value(cur, inside || !flow.IsString(f.Info.TypeOf(call)))
	case index == receiver && f.Callee(call) == "":
		return uses{invoked: true}
	}
	return uses{lost: true}
}

// parameter returns the uses of an argument of the call at cur, whose callee is in this package.
func (f follower) parameter(fn *types.Func, cur flow.Cursor, index int, inside bool) uses {
	name, found := f.Root.FindByPos(fn.Pos(), fn.Pos()+token.Pos(len(fn.Name())))
	if !found {
		return uses{lost: true}
	}
	call, sig := cur.Node().(*ast.CallExpr), fn.Signature()
	decl, ok := flow.Decl(name).Node().(*ast.FuncDecl)
	// The arguments of T.Method(x) and of f(g()) are not in line with the parameters.
	shifted := sig.Recv() != nil && f.Receiver(call) == nil || len(call.Args) == 1 && sig.Params().Len() > 1 && !sig.Variadic()
	if !ok || decl.Body == nil || shifted {
		return uses{lost: true}
	}
	param := sig.Recv()
	if last := sig.Params().Len() - 1; index != receiver {
		param = sig.Params().At(min(index, last))
		inside = inside || sig.Variadic() && index >= last && !call.Ellipsis.IsValid()
	}
	u := f.variable(param, name, inside)
	after := uses{stored: u.stored || u.held, mapKey: u.mapKey, invoked: u.invoked, lost: u.lost}
	if u.returned {
		return after.and(f.value(cur, u.wrapped))
	}
	return after
}

// readsOrWrites reports whether a function is one of package io's, or has the name of
// such a method. Their contract is that they do not keep the bytes.
func readsOrWrites(fn *types.Func) bool {
	names := []string{"Read", "ReadAt", "ReadFull", "ReadAtLeast", "Write", "WriteAt", "WriteString"}
	params := fn.Signature().Params()
	takesText := slices.ContainsFunc(slices.Collect(params.Variables()), func(p *types.Var) bool {
		return p.Type().String() == "[]byte" || p.Type().String() == "string"
	})
	return takesText && fn.Signature().Results().Len() == 2 && slices.Contains(names, fn.Name())
}

// onlyCopies reports whether a function of the standard library neither keeps its operands nor returns a part of them.
func onlyCopies(fn *types.Func) bool {
	name := flow.FuncName(fn)
	return strings.HasPrefix(name, "fmt.") && !strings.HasPrefix(name, "fmt.Append") || strings.HasPrefix(name, "io.Copy") ||
		name == "bytes.(*Buffer).String" || name == "encoding/json.Marshal" || name == "encoding/json.Unmarshal"
}

// keepsNothing reports whether a function of the standard library keeps its operands at most in its result.
func keepsNothing(fn *types.Func) bool {
	packages := strings.Fields(`bytes strings strconv slices maps sort unicode/utf8
		encoding/binary encoding/hex encoding/base64`)
	return fn.Pkg() != nil && slices.Contains(packages, fn.Pkg().Path()) && fn.Name() != "Reset"
}

// mayRefer reports whether a t may refer to other memory. An error is taken not to.
func mayRefer(t types.Type) bool {
	if t == nil || t == types.Universe.Lookup("error").Type() {
		return false
	}
	return flow.IsString(t) || !flow.Is[*types.Basic](t.Underlying())
}
