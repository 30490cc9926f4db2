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
	"gotoll/internal/code/safety"
)

// leastStack is a size in bytes below which a stack doubles at most once anyway.
const leastStack = 8 << 10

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
	if s.req.Bytes <= leastStack/2 {
		return []*draft{d.refuse("growing a stack at entry suits sizes from 8 KiB, not %d bytes", s.req.Bytes)}
	}
	size := int64(1) << bits.Len64(uint64(s.req.Bytes-1))
	d.claim(safety.Entered{Bytes: size})
	if !d.Holds(d.claims...) {
		return []*draft{d} // the claim says why not
	}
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
		if !ok || !slices.Contains([]string{"Go", "TryGo", "AfterFunc"}, sel.Sel.Name) || len(call.Args) == 0 {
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
	late := safety.Later{Expr: call.Fun, At: stmt}
	isSteady := d.Holds(late)
	var params, names []string
	param := func(hint, typ string) string {
		name := numbered(hint, func(name string) bool {
			return slices.Contains(names, name) || isSteady && named(flow.Find(stmt, call.Fun), name) > 0
		})
		params, names = append(params, name+" "+typ), append(names, name)
		return name
	}
	callee, passed := d.source(call.Fun), ""
	if isSteady {
		d.claim(late)
	} else {
		for _, arg := range call.Args {
			if flow.Is[*types.Tuple](d.Info.TypeOf(arg)) {
				return d.refuse("the arguments are the results of one call")
			}
			d.claim(safety.Regrouped{Exprs: []ast.Expr{call.Fun, arg}, At: stmt})
		}
		passed = callee
		callee = param("run", d.spell(withoutNames(sig), call.Pos()))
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
	body := fmt.Sprintf("%s\n%s(%s)", grow, callee, strings.Join(args, ", "))
	d.edit(call.Pos(), call.Lparen+1, fmt.Sprintf("func(%s) {\n%s\n}(%s", strings.Join(params, ", "), body, passed))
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
	if !ok || sig.Params().Len() > 0 {
		return d.refuse("the line starts no goroutine")
	}
	d.claim(safety.Wrapped{Call: at.Node().(*ast.CallExpr)}, safety.Later{Expr: task, At: at})
	result := ""
	if sig.Results().Len() > 0 {
		result = "return "
	}
	body := fmt.Sprintf("%s\n%s%s()", d.growCall(size, task.Pos()), result, d.source(task))
	d.replace(task, d.spell(withoutNames(sig), task.Pos())+" {\n"+body+"\n}")
	return d
}

// growCall returns the statement that grows the stack, and adds its function
// to the package unless an earlier edit has.
func (d *draft) growCall(size int64, from token.Pos) string {
	name := fmt.Sprintf("growStack%dK%s", size>>10, d.fileSuffix())
	earlier, ok := d.Lookup(name, from).(*types.Func)
	if !ok || earlier.Pkg() != d.Types || !d.fileHas(earlier.Pos(), stackGrower(name, size)) {
		name = d.freshGlobal(name, from)
		d.helpers = append(d.helpers, stackGrower(name, size))
	}
	return name + "(0)"
}

// fileHas reports whether the file that holds pos has some text in it, with either line ending.
func (s *site) fileHas(pos token.Pos, text string) bool {
	return strings.Contains(strings.ReplaceAll(string(s.Sources[s.path(pos)]), "\r", ""), text)
}

// fileSuffix sets apart the helper of a file that some builds leave out, so
// that no other file comes to rely on it.
func (s *site) fileSuffix() string {
	base := strings.TrimSuffix(filepath.Base(s.req.File), ".go")
	constrained := strings.Contains(base, "_")
	for _, group := range s.file.Node().(*ast.File).Comments {
		for _, comment := range group.List {
			constrained = constrained || constraint.IsGoBuild(comment.Text)
		}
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
		frames = append(frames, frame)
		stores = append(stores, frame+"[zero] = 1")
		loads = append(loads, frame+"[zero/2]")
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
