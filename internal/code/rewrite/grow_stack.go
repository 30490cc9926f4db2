package rewrite

import (
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/types"
	"math/bits"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gotoll/internal/code/flow"
)

// Stack sizes in bytes. Below the least, a stack doubles at most once anyway.
const (
	leastStack = 8 << 10
	mostStack  = 1 << 20
)

// growStack has a goroutine call a function with a large frame before anything
// else. runtime.newstack then doubles the stack until that frame fits, and
// copies it once, while it is nearly empty.
//
//	go serve(conn)      go func(conn net.Conn) {
//	                        growStack32K(0)
//	                        serve(conn)
//	                    }(conn)
func growStack(s *site) []*draft {
	d := s.draft()
	if s.req.Bytes <= leastStack/2 || s.req.Bytes > mostStack {
		return []*draft{d.refuse("growing a stack at entry suits sizes from 8 KiB to 1 MiB, not %d bytes", s.req.Bytes)}
	}
	size := int64(1) << bits.Len64(uint64(s.req.Bytes-1))
	d.describe("grow the goroutine's stack to %d KiB once, at entry", size>>10)
	for _, cur := range slices.Backward(s.nodes) {
		if stmt, ok := cur.Node().(*ast.GoStmt); ok {
			if lit, ok := ast.Unparen(stmt.Call.Fun).(*ast.FuncLit); ok {
				return []*draft{d.growInLiteral(lit, size)}
			}
			return []*draft{d.growAroundCall(cur, size)}
		}
	}
	for _, cur := range slices.Backward(s.calls()) {
		call := cur.Node().(*ast.CallExpr)
		sel, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || sel.Sel.Name != "Go" && sel.Sel.Name != "TryGo" && sel.Sel.Name != "AfterFunc" || len(call.Args) == 0 {
			continue
		}
		task := call.Args[len(call.Args)-1]
		if lit, ok := ast.Unparen(task).(*ast.FuncLit); ok {
			return []*draft{d.growInLiteral(lit, size)}
		}
		return []*draft{d.growAroundValue(task, cur, size)}
	}
	return []*draft{d.refuse("the line starts no goroutine")}
}

func (d *draft) growInLiteral(lit *ast.FuncLit, size int64) *draft {
	body := lit.Body
	if len(body.List) == 0 || strings.HasPrefix(d.source(body.List[0]), "growStack") {
		return d.refuse("the goroutine is empty, or already grows its stack")
	}
	grow := d.growCall(size, body.List[0].Pos())
	if d.Line(body.List[0].Pos()) == d.Line(body.Lbrace) {
		grow = "\n" + grow
	}
	d.insert(d.top(body.List[0]), grow+"\n")
	return d
}

// growAroundCall wraps the call of a go statement in a function literal. The
// arguments, and a function value that could change, go through its
// parameters, so they are still evaluated at the go statement.
func (d *draft) growAroundCall(stmt flow.Cursor, size int64) *draft {
	call := stmt.Node().(*ast.GoStmt).Call
	sig, ok := d.Underlying(call.Fun).(*types.Signature)
	if !ok || d.Builtin(call) != "" {
		return d.refuse("the goroutine runs a built-in or generic value")
	}
	grow := d.growCall(size, call.Pos())
	var params, names []string
	param := func(hint, typ string) string {
		name := numbered(hint, func(name string) bool {
			return slices.Contains(names, name) || named(cursor(stmt, call.Fun), name) > 0 && d.isSteady(call.Fun, stmt)
		})
		params, names = append(params, name+" "+typ), append(names, name)
		return name
	}
	callee, passed := d.source(call.Fun), ""
	if !d.isSteady(call.Fun, stmt) {
		if len(call.Args) > 0 && flow.Is[*types.Tuple](d.Info.TypeOf(call.Args[0])) {
			return d.refuse("the arguments are the results of one call")
		}
		passed, callee = callee, param("run", d.spell(withoutNames(sig), call.Pos()))
		if len(call.Args) > 0 {
			passed += ", "
		}
	}
	var args []string
	for i, v := range slices.Collect(sig.Params().Variables()) {
		hint, variadic := v.Name(), sig.Variadic() && i == sig.Params().Len()-1
		if !variadic && i < len(call.Args) && flow.Is[*ast.Ident](call.Args[i]) && d.Var(call.Args[i]) != nil {
			hint = d.Text(call.Args[i])
		}
		if hint == "" || hint == "_" {
			hint = "arg"
		}
		if variadic {
			args = append(args, param(hint, "..."+d.spell(v.Type().(*types.Slice).Elem(), call.Pos()))+"...")
		} else {
			args = append(args, param(hint, d.spell(v.Type(), call.Pos())))
		}
	}
	d.edit(call.Pos(), call.Lparen+1,
		fmt.Sprintf("func(%s) {\n%s\n%s(%s)\n}(%s", strings.Join(params, ", "), grow, callee, strings.Join(args, ", "), passed))
	return d
}

func withoutNames(sig *types.Signature) *types.Signature {
	strip := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(sig.Params()), strip(sig.Results()), sig.Variadic())
}

// growAroundValue wraps the function that is handed to WaitGroup.Go or the like.
func (d *draft) growAroundValue(task ast.Expr, at flow.Cursor, size int64) *draft {
	sig, ok := d.Underlying(task).(*types.Signature)
	if !ok || sig.Params().Len() > 0 || !d.isSteady(task, at) {
		return d.refuse("%s could mean another function by the time the goroutine starts", d.Text(task))
	}
	result := ""
	if sig.Results().Len() > 0 {
		result = "return "
	}
	d.replace(task, fmt.Sprintf("%s {\n%s\n%s%s()\n}", d.spell(withoutNames(sig), task.Pos()), d.growCall(size, task.Pos()), result, d.source(task)))
	return d
}

// isSteady reports whether a function value can as well be evaluated later, in
// the new goroutine: it is a declared function, a variable that stays as it
// is, or a method that takes such a variable as its pointer.
func (s *site) isSteady(fn ast.Expr, at flow.Cursor) bool {
	switch fn := ast.Unparen(fn).(type) {
	case *ast.IndexExpr:
		return s.Info.Types[fn.Index].IsType() && s.isSteady(fn.X, at)
	case *ast.IndexListExpr:
		return s.isSteady(fn.X, at)
	case *ast.Ident:
		return flow.Is[*types.Func](s.Info.Uses[fn]) || s.Var(fn) != nil && s.Fixed(s.Var(fn), at)
	case *ast.SelectorExpr:
		sel := s.Info.Selections[fn]
		if sel == nil {
			return s.isSteady(fn.Sel, at)
		}
		method, ok := sel.Obj().(*types.Func)
		return ok && len(sel.Index()) == 1 && flow.Is[*ast.Ident](fn.X) && s.isSteady(fn.X, at) &&
			flow.Is[*types.Pointer](s.Underlying(fn.X)) && flow.Is[*types.Pointer](method.Signature().Recv().Type())
	}
	return false
}

// growCall returns the statement that grows the stack, and adds its function
// to the package unless an earlier edit has.
func (d *draft) growCall(size int64, from token.Pos) string {
	name := fmt.Sprintf("growStack%dK%s", size>>10, d.fileSuffix())
	if fn, ok := d.lookup(name, from).(*types.Func); !ok || fn.Signature().String() != "func(zero int) byte" {
		name = d.freshGlobal(name, from)
		d.needBuiltins(d.file.Node().Pos(), "byte", "int")
		d.helpers = append(d.helpers, stackGrower(name, size))
	}
	return name + "(0)"
}

// fileSuffix sets apart the helper of a file that some builds leave out, so
// that no other file comes to rely on it.
func (s *site) fileSuffix() string {
	base := strings.TrimSuffix(filepath.Base(s.req.File), ".go")
	constrained := strings.Contains(base, "_")
	for _, group := range s.file.Node().(*ast.File).Comments {
		constrained = constrained || slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return constraint.IsGoBuild(c.Text) })
	}
	if !constrained {
		return ""
	}
	words := strings.FieldsFunc(base, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return camel(append([]string{"_"}, words...)...)[1:]
}

// stackGrower writes a function whose frame is half the size wanted, for which
// only the next power of two has room. The frame is in arrays that no compiler
// moves to the heap, and on a branch that is never taken, so it is not zeroed.
func stackGrower(name string, size int64) string {
	array := min(size/2, 128<<10)
	var frames, stores, loads []string
	for i := range size / 2 / array {
		frame := "frame" + strings.TrimPrefix(fmt.Sprint(i), "0")
		frames, stores, loads = append(frames, frame), append(stores, frame+"[zero] = 1"), append(loads, frame+"[zero/2]")
	}
	return fmt.Sprintf(`// %[1]s grows the calling goroutine's stack to %[2]d KiB in one step,
// which is cheaper than doubling it again and again in deep calls. Pass 0:
// the frame only has to be reserved, and is then never touched.
//
//go:noinline
func %[1]s(zero int) byte {
	if zero == 0 {
		return 0
	}
	var %[3]s [%[4]s]byte
	%[5]s
	return %[6]s
}
`, name, size>>10, strings.Join(frames, ", "), spellSize(array), strings.Join(stores, "\n"), strings.Join(loads, " + "))
}
