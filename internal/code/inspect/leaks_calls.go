package inspect

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// This file takes a walk into calls, and back out through their results.

// Indexes that are not those of one argument or result.
const (
	receiver  = -1
	anyResult = -1
)

// argument follows the i'th argument of a call, conversion or built-in function.
func (w *walk) argument(h *hop, i int) {
	p, cur := h.Package, h.At.Parent()
	call := cur.Node().(*ast.CallExpr)
	if p.IsConversion(call) {
		to := p.Underlying(call)
		switch {
		case to == types.Typ[types.UnsafePointer] || flow.IsInteger(to):
			w.lose(h)
		case p.Converter(call) == "":
			w.follow(h.to(cur, h.Depth))
		}
		return
	}
	switch name := p.Builtin(call); name {
	case "":
		if flow.Is[*types.Tuple](p.Info.TypeOf(call.Args[0])) {
			w.lose(h)
		} else {
			w.intoCall(h, cur, i, h.Depth)
		}
	case "len", "cap", "delete", "clear", "close", "print", "println":
	case "min", "max":
		w.follow(h.to(cur, h.Depth))
	case "panic":
		w.leak(h, model.CausePassed, name)
	case "append", "copy":
		isElement := name == "append" && i > 0 && !call.Ellipsis.IsValid()
		slice, _ := p.Underlying(call.Args[i]).(*types.Slice)
		if isElement || h.Depth > 0 && slice != nil && hasPointers(slice.Elem()) {
			w.leak(h, model.CauseStored, "")
		} else if name == "append" && i == 0 {
			w.follow(h.to(cur, h.Depth))
		}
	default:
		w.lose(h)
	}
}

// intoCall follows a value, at a depth, into the i'th parameter of the function that a call runs.
func (w *walk) intoCall(h *hop, cur flow.Cursor, i, depth int) {
	p, call := h.Package, cur.Node().(*ast.CallExpr)
	fn := typeutil.StaticCallee(p.Info, call)
	switch {
	case w.outlasts(cur):
		w.leak(h, model.CauseCaptured, "")
		return
	case fn == nil && (flow.IsLocal(p.Var(call.Fun)) || flow.Is[*ast.FuncLit](call.Fun)):
		w.lose(h) // the compiler may know which function it is
		return
	case fn == nil:
		w.leak(h, model.CauseDynamicCall, strings.Trim(p.calleeName(call), "`"))
		return
	}
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && p.Info.Types[sel.X].IsType() {
		w.lose(h) // T.Method(x)
		return
	}
	param := parameter(fn.Origin().Signature(), i)
	boxed := types.IsInterface(param.Type())
	if fn.Signature().Variadic() && i >= fn.Signature().Params().Len()-1 {
		boxed = types.IsInterface(param.Type().(*types.Slice).Elem())
		if !call.Ellipsis.IsValid() {
			depth++
		}
	}

	// The commonest functions of the standard library are known, and its largest packages are not worth loading.
	switch pkg := fn.Pkg().Path(); {
	case slices.Contains([]string{"fmt", "log", "log/slog", "testing", "encoding/json", "context"}, pkg) && boxed:
		if depth > 0 || !fn.Signature().Variadic() || param != parameter(fn.Signature(), len(call.Args)) {
			w.leak(h, model.CauseInterface, p.calleeName(call))
		}
		return
	case slices.Contains([]string{"fmt", "reflect", "runtime", "testing", "os", "syscall", "net", "net/http"}, pkg):
		w.lose(h)
		return
	case p.PurityOf(call).Pure && !strings.HasPrefix(pkg, "regexp") && fn.Name() != "NewReplacer":
		if i == 0 && fn.Name() != "Clone" && pkg != "strconv" { // the result may be a part of it
			w.follow(h.to(cur, depth))
		}
		return
	}

	home, name, err := p.Declaration(fn.Origin())
	if err != nil {
		w.lose(h)
		return
	}
	decl, ok := name.Parent().Node().(*ast.FuncDecl)
	if !ok || decl.Body == nil {
		if !ok || !hasDirective(decl, "//go:noescape") {
			w.lose(h)
		}
		return
	}
	param = parameter(home.Info.Defs[decl.Name].(*types.Func).Signature(), i)
	caller := h.to(cur, depth)
	for running := h.call; running != nil; running = running.callers[0].call {
		if running.param == param && running.depth == depth {
			running.callers = append(running.callers, caller)
			for _, r := range running.results {
				w.backTo(caller, r)
			}
			return
		}
	}
	running := &invocation{param: param, depth: depth, callers: []*hop{caller}}
	w.intoVariable(&hop{Hop{Package: home, At: name, Depth: depth, Param: param}, h, running, h.cold}, param, depth)
}

// An invocation is a call that a walk has entered. It stands for the recursive calls within it too.
type invocation struct {
	param   *types.Var
	depth   int    // of param
	callers []*hop // each at a call; the first is not recursive
	results []result
}

// A result is a hop at which an invocation returns a way to the object.
type result struct {
	*hop
	index int
}

func parameter(sig *types.Signature, i int) *types.Var {
	if i == receiver {
		return sig.Recv()
	}
	return sig.Params().At(min(i, sig.Params().Len()-1))
}

func hasDirective(decl *ast.FuncDecl, text string) bool {
	return decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool { return c.Text == text })
}

// returned follows the i'th result of the function around h to its caller.
func (w *walk) returned(h *hop, i int) {
	fn, _ := flow.Func(h.At)
	switch {
	case h.call == nil && flow.SameFunc(h.At, w.start):
		w.leak(h, model.CauseReturned, "")
		return
	case h.call == nil || flow.Is[*ast.FuncLit](fn.Node()):
		w.lose(h)
		return
	}
	// A deferred function can read a named result.
	results := h.Package.Info.Defs[fn.Node().(*ast.FuncDecl).Name].(*types.Func).Signature().Results()
	for j := range results.Len() {
		if results.At(j).Name() != "" && (i == j || i == anyResult) && h.At.ParentEdgeKind() == edge.ReturnStmt_Results {
			for use := range h.Package.Uses(fn, results.At(j)) {
				if !flow.SameFunc(use, h.At) || h.Package.AccessAt(use) == flow.Address {
					w.intoVariable(h, results.At(j), h.Depth)
				}
			}
		}
	}
	known := func(r result) bool { return r.At == h.At && r.Depth == h.Depth && r.cold == h.cold }
	if !slices.ContainsFunc(h.call.results, known) {
		h.call.results = append(h.call.results, result{h, i})
		for _, caller := range h.call.callers {
			w.backTo(caller, result{h, i})
		}
	}
}

// backTo follows a result on from the call that gets it.
func (w *walk) backTo(caller *hop, r result) {
	back := caller.to(caller.At, r.Depth)
	back.previous, back.cold = r.hop, r.cold
	targets, values := sidesOf(back.At.Parent().Node())
	if r.index != anyResult && len(targets) > len(values) {
		w.intoTarget(back, targets[r.index], back.Depth)
	} else {
		w.follow(back)
	}
}

// IsCapturedByReference reports whether a function literal that uses v holds its address, not a copy.
func (p *Package) IsCapturedByReference(v *types.Var, literal flow.Cursor) bool {
	const mostCopied = 128 // bytes; see escape.(*batch).flowClosure
	if !p.Fixed(v, literal) || p.Size(v.Type()) > mostCopied {
		return true
	}
	// The compiler overlooks earlier assignments only if the literal is in no deeper loop.
	loop, inLoop := flow.Loop(literal)
	return inLoop && !flow.Within(v.Pos(), loop.Node()) && len(p.Writes(v, literal)) > 0
}

// hasPointers reports whether a value of type t can lead to an object.
func hasPointers(t types.Type) bool {
	if t == nil {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&types.IsString != 0 || t.Kind() == types.UnsafePointer
	case *types.Array:
		return hasPointers(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return hasPointers(f.Type()) })
	}
	return true
}
