package flow

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// FuncName spells fn as stack traces do: bytes.(*Buffer).Write.
func FuncName(fn *types.Func) string {
	if fn.Pkg() == nil {
		return "error." + fn.Name()
	}
	pkg := fn.Pkg().Path()
	if fn.Pkg().Name() == "main" {
		pkg = "main"
	}
	sig := fn.Origin().Signature()
	if sig.Recv() == nil {
		return pkg + "." + fn.Name() + typeArguments(sig.TypeParams())
	}
	recv := types.Unalias(sig.Recv().Type())
	pointer, isPointer := recv.(*types.Pointer)
	if isPointer {
		recv = types.Unalias(pointer.Elem())
	}
	named, ok := recv.(*types.Named)
	if !ok {
		return pkg + "." + fn.Name()
	}
	owner := named.Obj().Name() + typeArguments(named.TypeParams())
	if isPointer {
		owner = "(*" + owner + ")"
	}
	return pkg + "." + owner + "." + fn.Name()
}

func typeArguments(params *types.TypeParamList) string {
	if params.Len() == 0 {
		return ""
	}
	return "[...]"
}

// Callee names the function that a call is known to run, or returns "".
func (c *Code) Callee(call *ast.CallExpr) string {
	if fn := typeutil.StaticCallee(c.Info, call); fn != nil {
		return FuncName(fn)
	}
	return ""
}

// Builtin names the built-in function that e calls, or returns "".
func (c *Code) Builtin(e ast.Node) string {
	if call, ok := e.(*ast.CallExpr); ok {
		if b, ok := typeutil.Callee(c.Info, call).(*types.Builtin); ok {
			return b.Name()
		}
	}
	return ""
}

// Receiver returns x in the method call x.M(), or nil.
func (c *Code) Receiver(call *ast.CallExpr) ast.Expr {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if s := c.Info.Selections[sel]; s != nil && s.Kind() == types.MethodVal {
			return sel.X
		}
	}
	return nil
}

// IsPromoted reports whether a call is of a method of an embedded field.
func (c *Code) IsPromoted(call *ast.CallExpr) bool {
	return c.Receiver(call) != nil && len(c.Info.Selections[ast.Unparen(call.Fun).(*ast.SelectorExpr)].Index()) > 1
}

// Operands returns the receiver of a call, if it has one, and its arguments.
func (c *Code) Operands(call *ast.CallExpr) []ast.Expr {
	if recv := c.Receiver(call); recv != nil {
		return append([]ast.Expr{recv}, call.Args...)
	}
	return call.Args
}

// IsConversion reports whether call converts a value to a type.
func (c *Code) IsConversion(call *ast.CallExpr) bool { return c.Info.Types[call.Fun].IsType() }

// Converter names the runtime's function for a conversion that copies text,
// or returns "".
func (c *Code) Converter(call *ast.CallExpr) string {
	if !c.IsConversion(call) || c.IsConstant(call) {
		return ""
	}
	form := func(t types.Type) string {
		if slice, ok := t.(*types.Slice); ok {
			if IsInteger(slice.Elem()) && c.Sizes.Sizeof(slice.Elem()) == 1 {
				return "slicebyte"
			}
			return "slicerune"
		}
		if IsString(t) {
			return "string"
		}
		return ""
	}
	from, to := form(c.Underlying(call.Args[0])), form(c.Underlying(call))
	if from == "" || to == "" || (from == "string") == (to == "string") {
		return ""
	}
	return "runtime." + from + "to" + to
}

// PoolMethod returns "Get" or "Put" for those calls on a sync.Pool, else "".
func (c *Code) PoolMethod(call *ast.CallExpr) string {
	if method, ok := strings.CutPrefix(c.Callee(call), "sync.(*Pool)."); ok && c.Receiver(call) != nil {
		return method
	}
	return ""
}
