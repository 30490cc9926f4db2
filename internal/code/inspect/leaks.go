package inspect

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// This file follows the address of an object through the source, by the rules of the compiler's
// escape analysis. The compiler logs one way in which an object escapes, up to the first call.
// To say that only cold branches are at fault takes every way, each to its end.

// A Hop is an expression on an object's way to the heap.
type Hop struct {
	Package *Package
	At      flow.Cursor
	// Depth is how many pointers lie between the expression's value and the object's address.
	// It is 0 for a pointer to the object or a slice of it, and Itself for the object.
	Depth int
	Cold  bool       // it is in a cold branch, which the object is made outside of
	Param *types.Var // the parameter through which the object entered this function, or nil
}

// Itself is the depth of an expression that denotes the object, as a variable does.
const Itself = -1

// A Leak is one way in which an object gets to the heap.
type Leak struct {
	Trail  []Hop             // from the start
	Cause  model.EscapeCause // at the last hop; CauseOutlives if the trail is lost there, and may not be a leak
	Callee string
}

// IsCold reports whether the object leaks this way only if a cold branch runs.
func (l Leak) IsCold() bool {
	return slices.ContainsFunc(l.Trail, func(h Hop) bool { return h.Cold })
}

// Leaks yields the leaks of an object: the variable that the identifier at start
// declares, or else what the expression there makes or is boxed in. What the walk
// does not understand counts as a leak, so an object that has none does not escape.
func (p *Package) Leaks(start flow.Cursor) iter.Seq[Leak] {
	return func(yield func(Leak) bool) {
		w, h := p.newWalk(start, yield)
		if id, ok := start.Node().(*ast.Ident); ok && p.Info.Defs[id] != nil {
			w.intoVariable(h, p.Var(id), Itself)
		} else {
			w.onward(h)
		}
	}
}

// VariadicLeaks yields the leaks of the slice that holds the variadic arguments of a call, if it makes one.
func (p *Package) VariadicLeaks(cur flow.Cursor) iter.Seq[Leak] {
	return func(yield func(Leak) bool) {
		call := cur.Node().(*ast.CallExpr)
		sig, ok := p.Underlying(call.Fun).(*types.Signature)
		if ok && sig.Variadic() && !call.Ellipsis.IsValid() && len(call.Args) >= sig.Params().Len() && p.Builtin(call) == "" {
			w, h := p.newWalk(cur, yield)
			w.intoCall(h, cur, sig.Params().Len()-1, Itself)
		}
	}
}

// IsBorrowed reports whether the address that is taken of a variable at use is
// gone by the end of its statement: nothing keeps it, not even a local variable.
func (p *Package) IsBorrowed(use flow.Cursor) bool {
	w, h := p.newWalk(use, func(Leak) bool { return false })
	w.strict, h.Depth = true, Itself
	w.follow(h)
	return !w.done
}

// Limits of a walk, beyond which the trail counts as lost.
const (
	mostHops  = 3000
	mostDepth = 3
)

// A walk is one search for leaks.
type walk struct {
	start  flow.Cursor
	yield  func(Leak) bool
	strict bool // whatever holds the address in the first function is a leak too
	seen   map[holding]bool
	hops   int
	done   bool
}

func (p *Package) newWalk(start flow.Cursor, yield func(Leak) bool) (*walk, *hop) {
	return &walk{start: start, yield: yield, seen: map[holding]bool{}}, &hop{Hop: Hop{Package: p, At: start}}
}

// A hop is a Hop with the way to it.
type hop struct {
	Hop
	previous *hop
	call     *invocation // nil in the first function
	cold     flow.Cursor // of the first cold hop so far
}

// A holding is a variable that has been followed. Each cold branch that leads to it needs a trail of its own.
type holding struct {
	variable *types.Var
	depth    int
	call     *invocation
	cold     flow.Cursor
}

// to returns the next hop in the same function.
func (h *hop) to(at flow.Cursor, depth int) *hop {
	return &hop{Hop{Package: h.Package, At: at, Depth: depth, Param: h.Param}, h, h.call, h.cold}
}

func (w *walk) leak(h *hop, cause model.EscapeCause, callee string) {
	l := Leak{Cause: cause, Callee: callee}
	for ; h != nil; h = h.previous {
		l.Trail = append(l.Trail, h.Hop)
	}
	slices.Reverse(l.Trail)
	w.done = w.done || !w.yield(l)
}

func (w *walk) lose(h *hop) { w.leak(h, model.CauseOutlives, "") }

// follow goes on from an expression to whatever takes its value.
func (w *walk) follow(h *hop) {
	if !w.done && (h.Depth == Itself || h.Depth > Itself && hasPointers(h.Package.Info.TypeOf(h.At.Node().(ast.Expr)))) {
		w.onward(h)
	}
}

func (w *walk) onward(h *hop) {
	p, e := h.Package, h.At.Node().(ast.Expr)
	w.hops++
	if w.hops > mostHops || h.Depth > mostDepth {
		w.lose(&hop{Hop: h.Hop})
		w.done = true
		return
	}
	h.Cold = p.isCold(h.At, w.start)
	if h.Cold && h.cold == (flow.Cursor{}) {
		h.cold = h.At
	}

	parent := h.At.Parent()
	on := func(change int) { w.follow(h.to(parent, h.Depth+change)) }
	switch h.At.ParentEdgeKind() {
	case edge.ParenExpr_X:
		on(0)
	case edge.StarExpr_X:
		on(-1)
	case edge.UnaryExpr_X:
		if parent.Node().(*ast.UnaryExpr).Op == token.AND {
			on(+1)
		}
	case edge.SelectorExpr_X:
		w.selected(h)
	case edge.IndexExpr_X, edge.SliceExpr_X:
		change := 0
		if flow.Is[*ast.SliceExpr](parent.Node()) {
			change = 1
		}
		switch p.Underlying(e).(type) {
		case *types.Array:
			on(change)
		case *types.Map: // what is in a map is on the heap already
		case *types.Interface: // a type parameter
			w.lose(h)
		default:
			on(change - 1)
		}
	default:
		if h.Depth > Itself { // to use the object's value is to copy it
			w.used(h)
		}
	}
}

// selected follows x into x.f, which may be a field or a method.
func (w *walk) selected(h *hop) {
	p, parent := h.Package, h.At.Parent()
	sel := p.Info.Selections[parent.Node().(*ast.SelectorExpr)]
	depth, t := h.Depth, sel.Recv()
	for i, index := range sel.Index() {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			depth, t = depth-1, pointer.Elem()
		}
		if i < len(sel.Index())-1 || sel.Kind() == types.FieldVal {
			t = t.Underlying().(*types.Struct).Field(index).Type()
		}
	}
	if sel.Kind() == types.FieldVal {
		w.follow(h.to(parent, depth))
		return
	}
	recv := sel.Obj().Type().(*types.Signature).Recv().Type()
	if flow.Is[*types.Pointer](types.Unalias(recv)) {
		depth++
	}
	switch {
	case depth <= Itself || !hasPointers(recv):
	case parent.ParentEdgeKind() == edge.CallExpr_Fun:
		w.intoCall(h, parent.Parent(), receiver, depth)
	default:
		w.lose(h) // a method value
	}
}

// used follows a value that leads to the object, where it is an operand.
func (w *walk) used(h *hop) {
	p, parent := h.Package, h.At.Parent()
	switch kind, i := h.At.ParentEdge(); kind {
	case edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.ExprStmt_X, edge.SwitchStmt_Tag, edge.CaseClause_List,
		edge.AssignStmt_Lhs, edge.RangeStmt_Key, edge.RangeStmt_Value, edge.SendStmt_Chan,
		edge.DeferStmt_Call, edge.GoStmt_Call:
	case edge.TypeAssertExpr_X:
		w.asserted(h)
	case edge.IndexExpr_Index:
		if p.AccessAt(parent) == flow.Write {
			w.leak(h, model.CauseMapKey, "")
		}
	case edge.KeyValueExpr_Key, edge.KeyValueExpr_Value:
		w.intoLiteral(h, parent.Parent())
	case edge.CompositeLit_Elts:
		w.intoLiteral(h, parent)
	case edge.SendStmt_Value:
		w.leak(h, model.CauseStored, "")
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		w.assigned(h, i)
	case edge.ReturnStmt_Results:
		if flow.Is[*types.Tuple](p.Info.TypeOf(h.At.Node().(ast.Expr))) {
			i = anyResult
		}
		w.returned(h, i)
	case edge.RangeStmt_X:
		w.ranged(h)
	case edge.CallExpr_Args:
		w.argument(h, i)
	case edge.CallExpr_Fun:
		if w.outlasts(parent) {
			w.leak(h, model.CauseCaptured, "")
		}
	default:
		w.lose(h)
	}
}

// outlasts reports whether a call runs later than the walk allows for.
func (w *walk) outlasts(call flow.Cursor) bool {
	_, inLoop := flow.Loop(call)
	deferred := call.ParentEdgeKind() == edge.DeferStmt_Call
	return call.ParentEdgeKind() == edge.GoStmt_Call || deferred && (inLoop || w.strict && flow.SameFunc(call, w.start))
}

func (w *walk) asserted(h *hop) {
	assertion := h.At.Parent()
	if assertion.Node().(*ast.TypeAssertExpr).Type != nil {
		w.follow(h.to(assertion, h.Depth))
		return
	}
	for _, clause := range assertion.Parent().Parent().Node().(*ast.TypeSwitchStmt).Body.List {
		if v, ok := h.Package.Info.Implicits[clause].(*types.Var); ok {
			w.intoVariable(h, v, h.Depth)
		}
	}
}

func (w *walk) intoLiteral(h *hop, literal flow.Cursor) {
	t, depth := h.Package.Underlying(literal.Node().(ast.Expr)), h.Depth
	if pointer, ok := t.(*types.Pointer); ok { // &T is left out
		t, depth = pointer.Elem().Underlying(), depth+1
	}
	switch t.(type) {
	case *types.Struct, *types.Array:
		w.follow(h.to(literal, depth))
	case *types.Slice:
		w.follow(h.to(literal, depth+1))
	default:
		w.leak(h, model.CauseStored, "")
	}
}

func (w *walk) ranged(h *hop) {
	loop, depth := h.At.Parent().Node().(*ast.RangeStmt), h.Depth
	switch h.Package.Underlying(loop.X).(type) {
	case *types.Signature, *types.Interface:
		w.lose(h)
		return
	case *types.Map, *types.Chan:
		return
	case *types.Slice, *types.Pointer:
		depth--
	}
	if loop.Value != nil && depth > Itself {
		w.intoTarget(h, loop.Value, depth)
	}
}

// assigned follows the i'th value of an assignment or declaration.
func (w *walk) assigned(h *hop, i int) {
	targets, values := sidesOf(h.At.Parent().Node())
	if len(targets) == len(values) {
		targets = targets[i : i+1]
	}
	for _, target := range targets {
		w.intoTarget(h, target, h.Depth)
	}
}

// sidesOf returns the targets and values of = or := or var. Other assignments, such as +=, copy.
func sidesOf(n ast.Node) (targets, values []ast.Expr) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		if n.Tok == token.ASSIGN || n.Tok == token.DEFINE {
			return n.Lhs, n.Rhs
		}
		return nil, n.Rhs
	case *ast.ValueSpec:
		for _, name := range n.Names {
			targets = append(targets, name)
		}
		return targets, n.Values
	}
	return nil, nil
}

func (w *walk) intoTarget(h *hop, target ast.Expr, depth int) {
	p := h.Package
	part, isPart := h.At.Node().(*ast.SliceExpr)
	switch v := p.Holder(target); {
	case p.Text(target) == "_" || !hasPointers(p.Info.TypeOf(target)):
	case flow.IsLocal(v):
		w.intoVariable(h, v, depth)
	case isPart && p.Same(part.X, target): // p.buf = p.buf[n:] stores nothing new
	default:
		w.leak(h, model.CauseStored, "")
	}
}

// intoVariable follows every use of a local variable, whatever their order, as the compiler does.
func (w *walk) intoVariable(h *hop, v *types.Var, depth int) {
	p, key := h.Package, holding{v, depth, h.call, h.cold}
	if w.seen[key] {
		return
	}
	w.seen[key] = true
	if h.call == nil && depth > Itself && (w.strict || w.outlivesStart(v)) {
		w.leak(h, model.CauseStored, "")
		return
	}
	for use := range p.Uses(flow.Decl(h.At), v) {
		w.follow(h.to(use, depth))
		for literal := range use.Enclosing((*ast.FuncLit)(nil)) {
			if !flow.Within(v.Pos(), literal.Node()) && (depth > Itself || p.IsCapturedByReference(v, literal)) {
				w.follow(h.to(literal, max(depth, 0)))
			}
		}
	}
	if v.Kind() == types.ResultVar && depth > Itself {
		def, _ := p.Definition(v, h.At)
		w.returned(h.to(def, depth), anyResult)
	}
}

// outlivesStart reports whether v is declared outside the loop or function that makes the object.
func (w *walk) outlivesStart(v *types.Var) bool {
	around, ok := flow.Loop(w.start)
	if ok {
		around = flow.Body(around)
	} else {
		around, ok = flow.Func(w.start)
	}
	return !ok || !flow.Within(v.Pos(), around.Node())
}
