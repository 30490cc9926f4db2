package safety

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// A trail follows the copies of a slice through the package's variables, calls
// and returns. It keeps a place where each thing that matters happens.
type trail struct {
	*Prover
	visited map[visit]bool

	probe     flow.Cursor // the capacity shows: it is asked for, or two appends could start from one header
	alias     flow.Cursor // a second reference to the elements exists
	overwrite flow.Cursor // an element may be stored more than once
	loss      flow.Cursor // a copy goes where it cannot be followed
}

// A visit is a variable or function that a trail has been through.
type visit struct {
	object types.Object
	result int // of a function
	isCopy bool
}

func (p *Prover) newTrail() *trail { return &trail{Prover: p, visited: map[visit]bool{}} }

// follow records what happens to the slice at cur. It is a copy if the header
// that it came from may still be used.
func (t *trail) follow(cur flow.Cursor, isCopy bool) {
	isStored := t.Base(expr(cur)) != nil
	switch role, view := t.roleOf(cur); role {
	case probed:
		t.probe = cur
	case grown:
		if isCopy {
			t.probe = cur
		}
	case extended:
		if isCopy || isStored && !t.isLastUse(cur, view.Parent()) {
			t.probe = cur
		} else {
			t.follow(view.Parent(), false)
		}
	case written, cut:
		t.overwrite = cur
	case pinned:
		t.alias, t.overwrite = cur, cur
	case ranged:
		if t.mayGrowSlices(flow.Body(view.Parent())) {
			t.alias = cur
		}
	case passed:
		if isStored && !t.isLastUse(cur, view) {
			t.alias, isCopy = cur, true
		}
		t.pass(view, isCopy)
	}
}

func (t *trail) mayGrowSlices(body flow.Cursor) bool {
	for _, rng := range flow.All[*ast.RangeStmt](body) {
		if flow.Is[*types.Signature](t.Underlying(rng.X)) {
			return true
		}
	}
	return t.HasEffects(body.Node())
}

// isLastUse matches a local variable at cur whose function returns it, once, as value.
func (t *trail) isLastUse(cur, value flow.Cursor) bool {
	v := t.Holder(expr(cur))
	fn, inFunc := flow.Func(cur)
	isOwn := inFunc && flow.IsLocal(v) && flow.Within(v.Pos(), fn.Node())
	if !isOwn || value.ParentEdgeKind() != edge.ReturnStmt_Results {
		return false
	}
	for use := range t.Uses(value.Parent(), v) {
		if !value.Contains(use) && t.Builtin(use.Parent().Node()) != "len" {
			return false
		}
	}
	return true
}

// pass follows a slice to where it is assigned, passed or returned.
func (t *trail) pass(value flow.Cursor, isCopy bool) {
	switch kind, i := value.ParentEdge(); kind {
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values, edge.KeyValueExpr_Value:
		t.into(t.Var(flow.Target(value)), value, isCopy)
	case edge.CompositeLit_Elts:
		var field *types.Var
		if all := literalFields(t.Info.TypeOf(expr(value.Parent()))); all != nil {
			field = all[i]
		}
		t.into(field, value, isCopy)
	case edge.CallExpr_Args:
		fn := typeutil.StaticCallee(t.Info, value.Parent().Node().(*ast.CallExpr))
		decl, param := t.parameter(fn, value.Parent(), i)
		if param == nil {
			t.loss = value
			return
		}
		t.into(param, decl, isCopy)
	case edge.ReturnStmt_Results:
		t.toCallers(value, i, isCopy)
	default:
		t.loss = value
	}
}

// parameter returns the variable that gets a call's i'th argument as it is,
// with its function's body; or nil if that is not in this package.
func (p *Prover) parameter(fn *types.Func, call flow.Cursor, i int) (flow.Cursor, *types.Var) {
	if fn == nil || fn.Pkg() != p.Types {
		return flow.Cursor{}, nil
	}
	sig, args := fn.Origin().Signature(), call.Node().(*ast.CallExpr).Args
	name, ok := p.Root.FindByPos(fn.Pos(), fn.Pos()+token.Pos(len(fn.Name())))
	isMethodExpr := sig.Recv() != nil && p.Receiver(call.Node().(*ast.CallExpr)) == nil
	if !ok || isMethodExpr || len(args) < sig.Params().Len()-1 || sig.Variadic() && i >= sig.Params().Len()-1 {
		return flow.Cursor{}, nil
	}
	decl := flow.Decl(name)
	if fn, ok := decl.Node().(*ast.FuncDecl); !ok || fn.Body == nil {
		return flow.Cursor{}, nil
	}
	return flow.Body(decl), sig.Params().At(i)
}

// into follows a slice through a variable that is declared near cur.
func (t *trail) into(v *types.Var, cur flow.Cursor, isCopy bool) {
	if v == nil || !flow.Is[*types.Slice](v.Type().Underlying()) {
		t.loss = cur
		return
	}
	if !flow.IsLocal(v) {
		t.loss = cur
		t.intoKept(v.Origin(), flow.Cursor{})
		return
	}
	if t.visited[visit{v, 0, isCopy}] {
		return
	}
	t.visited[visit{v, 0, isCopy}] = true
	for use := range t.Uses(flow.Decl(cur), v) {
		t.follow(use, isCopy)
	}
	t.throughBareReturns(v, cur, isCopy)
}

// intoKept follows a slice through a field or package variable, as far as the
// package uses it outside the declaration except, which may be the zero cursor.
func (t *trail) intoKept(v *types.Var, except flow.Cursor) {
	if t.visited[visit{object: v}] {
		return
	}
	t.visited[visit{object: v}] = true
	appended := false
	for use := range t.Uses(t.Root, v) {
		if use.ParentEdgeKind() != edge.KeyValueExpr_Key && flow.Decl(use) != except {
			role, _ := t.roleOf(flow.WholeName(use))
			appended = appended || role == grown
			t.follow(flow.WholeName(use), false)
		}
	}
	if appended && v.IsField() {
		t.probe = cmp.Or(t.probe, t.copyOf(v))
	}
}

// throughBareReturns follows a named result out of its function.
func (t *trail) throughBareReturns(v *types.Var, near flow.Cursor, isCopy bool) {
	for cur, ret := range flow.All[*ast.ReturnStmt](flow.Decl(near)) {
		if ret.Results == nil && flow.IsResultOf(v, cur) {
			t.toCallers(cur, slices.Index(t.results(cur), v), isCopy)
		}
	}
}

// results returns the results of the function around cur.
func (p *Prover) results(cur flow.Cursor) []*types.Var {
	fn, _ := flow.Func(cur)
	name, ok := fn.Node().(ast.Expr)
	if !ok {
		name = fn.Node().(*ast.FuncDecl).Name
	}
	return slices.Collect(p.Info.TypeOf(name).(*types.Signature).Results().Variables())
}

// toCallers follows the i'th result of the function around cur to its calls.
func (t *trail) toCallers(cur flow.Cursor, i int, isCopy bool) {
	around, _ := flow.Func(cur)
	decl, ok := around.Node().(*ast.FuncDecl)
	if !ok {
		t.loss = cur
		return
	}
	fn := t.Info.Defs[decl.Name].(*types.Func)
	result := fn.Signature().Results().At(i)
	// An interface could call a method.
	if decl.Recv != nil || t.isImported(fn) || !flow.Is[*types.Slice](result.Type().Underlying()) {
		t.loss = cur
	}
	if t.visited[visit{fn, i, isCopy}] {
		return
	}
	t.visited[visit{fn, i, isCopy}] = true
	for use, id := range flow.All[*ast.Ident](t.Root) {
		if origin(t.Info.Uses[id]) != fn {
			continue
		}
		call := flow.WholeName(use).Parent()
		assign, _ := call.Parent().Node().(*ast.AssignStmt)
		switch {
		case flow.WholeName(use).ParentEdgeKind() != edge.CallExpr_Fun:
			t.loss = use
		case call.ParentEdgeKind() == edge.ExprStmt_X:
		case fn.Signature().Results().Len() == 1:
			t.follow(call, isCopy)
		case assign != nil:
			t.into(t.Var(assign.Lhs[i]), call, isCopy)
		default:
			t.loss = call
		}
	}
}

func (p *Prover) capacityShows(at flow.Cursor, container ast.Expr) *Violation {
	return NoNewSharing.violated("%s could tell if %s had another capacity", p.Place(at), p.Text(container))
}
