package safety

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// commotion returns a place where some code may synchronise with another
// goroutine or run code that is out of sight, or else the zero cursor.
// If owner is not nil, the code may call Read and Write methods, but must not
// call a method of that struct, copy one or overwrite one. The code is depth calls deep.
func (p *Prover) commotion(code flow.Cursor, owner *types.Named, depth int) (at flow.Cursor) {
	code.Inspect(nil, func(cur flow.Cursor) bool {
		isCalm := true
		switch n := cur.Node().(type) {
		case *ast.GoStmt, *ast.DeferStmt, *ast.SelectStmt, *ast.SendStmt:
			isCalm = false
		case *ast.UnaryExpr:
			isCalm = n.Op != token.ARROW
		case *ast.RangeStmt:
			switch p.Underlying(n.X).(type) {
			case *types.Chan, *types.Signature, *types.Interface:
				isCalm = false
			}
		case *ast.CallExpr:
			isCalm = p.isCalmCall(n, owner, depth)
		}
		if e, ok := cur.Node().(ast.Expr); ok && owner != nil && cur.ParentEdgeKind() != edge.SelectorExpr_X {
			isCalm = isCalm && !(p.Info.Types[e].IsValue() && contains(p.Info.TypeOf(e), owner))
		}
		if !isCalm && !found(at) {
			at = cur
		}
		return !found(at)
	})
	return at
}

// contains reports whether a t, or an element of it, has an owner in its own storage.
func contains(t types.Type, owner *types.Named) bool {
	if slice, ok := t.Underlying().(*types.Slice); ok {
		t = slice.Elem()
	}
	return hasField(literalFields(owner)[0])(t)
}

func (p *Prover) isCalmCall(call *ast.CallExpr, owner *types.Named, depth int) bool {
	const deepest = 4 // calls; this also ends a recursion
	fn, callee := typeutil.StaticCallee(p.Info, call), p.Callee(call)
	switch {
	case p.Builtin(call) != "":
		return p.Builtin(call) != "close"
	case p.PurityOf(call).Pure, p.isSealed(call), p.isLibraryAppend(call), callee == "errors.New":
		return true
	case strings.HasPrefix(callee, "encoding/binary."):
		return !slices.ContainsFunc(slices.Collect(fn.Signature().Params().Variables()), isInterface)
	case callee == "fmt.Errorf":
		// The method of an error only describes it.
		return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			t := types.Unalias(p.Info.TypeOf(arg))
			return !flow.Is[*types.Basic](t) && t != types.Universe.Lookup("error").Type()
		})
	case fn == nil || fn.Pkg() != p.Types:
		isOwner := func(e ast.Expr) bool { return flow.TypeName(p.Info.TypeOf(e)) == flow.TypeName(owner) }
		return owner != nil && p.lentBytes(call) != nil && !slices.ContainsFunc(p.Operands(call), isOwner)
	}
	if recv := fn.Signature().Recv(); owner != nil && recv != nil && flow.TypeName(recv.Type()) == flow.TypeName(owner) {
		return false
	}
	name, ok := p.Root.FindByPos(fn.Pos(), fn.Pos()+token.Pos(len(fn.Name())))
	if !ok || depth >= deepest {
		return false
	}
	decl, ok := name.Parent().Node().(*ast.FuncDecl)
	return ok && decl.Body != nil && !found(p.commotion(flow.Body(name.Parent()), owner, depth+1))
}

func isInterface(v *types.Var) bool { return types.IsInterface(v.Type()) }
