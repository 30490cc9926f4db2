package safety

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// This file has the claims by which a value takes the place of a pointer to it.

// Recycled claims that the statements Stores, each of which puts a fresh object
// in a field of Parent, copy it into the parent and point the field at the copy.
// That overwrites the last such object, which must be out of use by then.
type Recycled struct {
	Parent   types.Type
	Field    *types.Var
	Stores   []flow.Cursor
	Children []types.Type
}

func (c Recycled) prove(p *Prover) *Violation {
	g, name := p.CallGraph(), c.Field.Name()
	if v := p.all(InSight{c.Field}, Stationary{c.Parent}); v != nil {
		return v
	}
	if at := p.overwriteOf(c.Field); found(at) {
		return NoNewSharing.violated("%s overwrites the whole struct with %s", p.Place(at), name)
	}
	for _, store := range c.Stores {
		parent := store.Node().(*ast.AssignStmt).Lhs[0].(*ast.SelectorExpr).X
		if v := p.Var(parent); !flow.Is[*ast.Ident](parent) || !flow.IsLocal(v) || p.isRepointed(v, store) {
			return SameValues.violated("%s must not be evaluated twice", p.Text(parent))
		}
	}
	if slices.ContainsFunc(c.Children, hasField(c.Field)) {
		return SameNames.violated("a struct cannot hold itself")
	}
	mayStore := func(cur flow.Cursor) bool {
		return slices.Contains(c.Stores, cur) || g.coordinates(cur) || g.callsOut(cur)
	}
	search := g.newLeakSearch()
	var meanwhile []flow.Cursor // the code that runs while a child is in use
	for use := range p.Uses(p.Root, c.Field) {
		cur := flow.Parenthesized(flow.WholeName(use))
		if kind := cur.ParentEdgeKind(); kind == edge.AssignStmt_Lhs || kind == edge.KeyValueExpr_Key && cur == use {
			continue
		}
		for _, child := range c.Children {
			var leak flow.Cursor
			if cur.ParentEdgeKind() == edge.SelectorExpr_X {
				leak = search.ofMember(cur.Parent(), types.NewPointer(child))
			} else {
				leak = search.ofPointer(cur)
			}
			if found(leak) {
				return NoNewSharing.violated("%s may keep the object in %s after it is replaced", p.Place(leak), name)
			}
		}
		meanwhile = append(meanwhile, beside(cur)...)
	}
	for _, decl := range search.lent {
		meanwhile = append(meanwhile, decl)
	}
	slices.SortFunc(meanwhile, func(a, b flow.Cursor) int { return int(a.Node().Pos() - b.Node().Pos()) })
	for _, code := range meanwhile {
		if at := g.find(code, mayStore); found(at) {
			return NoNewSharing.violated("%s could replace the object in %s while it is in use", p.Place(at), name)
		}
	}
	return nil
}

// callsOut matches code that may run functions of this package which the call graph does not show.
func (g *CallGraph) callsOut(cur flow.Cursor) bool {
	if loop, ok := cur.Node().(*ast.RangeStmt); ok {
		return flow.Is[*types.Signature](g.Underlying(loop.X))
	}
	call, ok := cur.Node().(*ast.CallExpr)
	if !ok || g.IsConversion(call) || g.Builtin(call) != "" || g.target(call) != nil || g.PurityOf(call).Pure {
		return false
	}
	fn := typeutil.StaticCallee(g.Info, call)
	if fn == nil {
		return !flow.Is[*ast.FuncLit](call.Fun)
	}
	// These packages call only the functions that they are given.
	knows := slices.Contains([]string{"errors", "math/bits", "slices", "sort", "strconv", "unicode/utf8"}, fn.Pkg().Path())
	return !knows || slices.ContainsFunc(g.Operands(call), func(e ast.Expr) bool {
		t := g.Underlying(e)
		return !flow.Is[*ast.FuncLit](e) && !flow.Is[*types.Basic](t) && !flow.Is[*types.Slice](g.Info.TypeOf(e))
	})
}

// overwriteOf returns a place where a whole struct with the field is assigned or cleared, or the zero cursor.
func (p *Prover) overwriteOf(field *types.Var) flow.Cursor {
	has := hasField(field)
	for cur, e := range flow.All[ast.Expr](p.Root) {
		id, _ := e.(*ast.Ident)
		if cur.ParentEdgeKind() == edge.AssignStmt_Lhs && p.Info.Defs[id] == nil && has(p.Info.TypeOf(e)) {
			return cur
		}
		if p.Builtin(e) == "clear" {
			if slice, ok := p.Underlying(e.(*ast.CallExpr).Args[0]).(*types.Slice); ok && has(slice.Elem()) {
				return cur
			}
		}
	}
	return flow.Cursor{}
}

// Inlined claims that a field of Parent holds a struct in place of a pointer to it.
// The pointer must be set once, to a fresh object, in every parent that there is.
type Inlined struct {
	Parent *types.Named
	Field  *types.Var
}

func (c Inlined) prove(p *Prover) *Violation {
	g, name, has := p.CallGraph(), c.Field.Name(), hasField(c.Field)
	if v := p.all(InSight{c.Field}, Stationary{c.Parent}); v != nil {
		return v
	}
	unseen := func(f unseenFile) bool { return f.mentions(c.Parent.Obj().Name()) }
	if p.isImported(c.Parent.Obj()) || slices.ContainsFunc(p.unseen(), unseen) {
		return SameValues.violated("code out of sight can make a %s whose %s is nil", c.Parent.Obj().Name(), name)
	}
	if at := p.overwriteOf(c.Field); found(at) {
		return NoNewSharing.violated("%s overwrites the whole struct with %s", p.Place(at), name)
	}
	for use := range p.Uses(p.Root, c.Parent.Obj()) {
		if kind := use.ParentEdgeKind(); kind != edge.StarExpr_X && kind != edge.CompositeLit_Type {
			return SameValues.violated("%s could make a struct whose %s is nil", p.Place(use), name)
		}
	}
	for cur, literal := range flow.All[*ast.CompositeLit](p.Root) {
		sets := func(e ast.Expr) bool {
			pair, ok := e.(*ast.KeyValueExpr)
			return ok && p.Var(pair.Key) == c.Field && g.Fresh(flow.Find(cur, pair.Value)).Type != nil
		}
		if slices.Contains(literalFields(p.Info.TypeOf(literal)), c.Field) && !slices.ContainsFunc(literal.Elts, sets) {
			return SameValues.violated("%s does not give %s a new object", p.Place(cur), name)
		}
	}
	for use := range p.Uses(p.Root, c.Field) {
		cur := flow.Parenthesized(flow.WholeName(use))
		switch kind := cur.ParentEdgeKind(); {
		case kind == edge.KeyValueExpr_Key && cur == use:
		case kind == edge.BinaryExpr_X, kind == edge.BinaryExpr_Y, p.AccessAt(cur) != flow.Read, !p.IsPath(expr(cur)):
			return SameValues.violated("%s needs %s to be a pointer", p.Place(cur), name)
		}
	}
	if has(c.Field.Type().(*types.Pointer).Elem()) {
		return SameNames.violated("a struct cannot hold itself")
	}
	return p.fieldsUnseen(c.Parent)
}

// ReturnedByValue claims that the first result of a function is a struct in place of a
// pointer to it. A second result is an error, with which the pointer may be nil.
type ReturnedByValue struct{ Func *types.Func }

func (c ReturnedByValue) prove(p *Prover) *Violation {
	g, name := p.CallGraph(), c.Func.Name()
	calls, all := g.Calls(c.Func)
	if !all || slices.ContainsFunc(p.unseen(), func(f unseenFile) bool { return f.mentions(name) }) {
		return SameNames.violated("%s may have callers that are out of sight", name)
	}
	if defers(g.decls[c.Func]) {
		return SameOrder.violated("a deferred call could change the result of %s", name)
	}
	mayBeNil := false
	for _, ret := range Returns(g.decls[c.Func]) {
		results := slices.Collect(ret.Children())
		switch {
		case len(results) != c.Func.Signature().Results().Len():
			return SameValues.violated("%s does not list the results", p.Place(ret))
		case len(results) == 2 && p.Info.Types[expr(results[0])].IsNil() && p.isError(results[1]):
			mayBeNil = true
		case g.Fresh(results[0]).Type == nil:
			return NoNewSharing.violated("%s may return nil, or an object that is known elsewhere", p.Place(ret))
		case slices.ContainsFunc(results[1:], p.acts):
			return SameOrder.violated("%s could change the object after it is copied", p.Place(ret))
		}
	}
	for _, call := range calls {
		if v := g.onlyGoesThrough(call, mayBeNil); v != nil {
			return v
		}
	}
	return nil
}

// isError matches an error that cannot be nil: a new one, or a variable that has just been tested.
func (p *Prover) isError(cur flow.Cursor) bool {
	if call, ok := cur.Node().(*ast.CallExpr); ok {
		return p.Callee(call) == "errors.New" || p.Callee(call) == "fmt.Errorf"
	}
	ret, v := cur.Parent(), p.Var(expr(cur))
	test := ret.Parent().Parent()
	return p.Allocated(expr(cur)) != nil || ret.ParentEdgeIndex() == 0 && v != nil && !p.Shared(v, cur) &&
		ret.Parent().ParentEdgeKind() == edge.IfStmt_Body && p.testsError(test, v)
}

// testsError matches the statement `if err != nil`.
func (p *Prover) testsError(stmt flow.Cursor, err *types.Var) bool {
	test, ok := stmt.Node().(*ast.IfStmt)
	if !ok {
		return false
	}
	cond, ok := test.Cond.(*ast.BinaryExpr)
	return ok && cond.Op == token.NEQ && p.Var(cond.X) == err && p.Info.Types[cond.Y].IsNil() &&
		types.Identical(err.Type(), types.Universe.Lookup("error").Type())
}

// ResultVariable returns the variable that a statement declares for the first result of a call, or nil.
func (p *Prover) ResultVariable(call flow.Cursor) *types.Var {
	assign, ok := call.Parent().Node().(*ast.AssignStmt)
	if !ok || assign.Tok != token.DEFINE || len(assign.Rhs) != 1 || !flow.InList(call.Parent()) {
		return nil
	}
	v, _ := p.Info.Defs[assign.Lhs[0].(*ast.Ident)].(*types.Var)
	return v
}

// onlyGoesThrough proves that a caller only reads and writes through a call's result, and not if that is nil.
func (g *CallGraph) onlyGoesThrough(call flow.Cursor, mayBeNil bool) *Violation {
	needs := func(at flow.Cursor) *Violation {
		return NoNewSharing.violated("%s needs the result of %s to be a pointer",
			g.Place(at), g.Text(call.Node().(*ast.CallExpr).Fun))
	}
	v := g.ResultVariable(call)
	if v == nil {
		readsField := call.ParentEdgeKind() == edge.SelectorExpr_X && g.Var(expr(call.Parent())) != nil &&
			g.AccessAt(call.Parent()) == flow.Read
		if readsField || call.ParentEdgeKind() == edge.ExprStmt_X {
			return nil
		}
		return needs(call)
	}
	if mayBeNil {
		err := g.Var(call.Parent().Node().(*ast.AssignStmt).Lhs[1])
		next, ok := call.Parent().NextSibling()
		if !ok || err == nil || !g.testsError(next, err) || !g.returnsWithout(next.Node().(*ast.IfStmt), v) {
			return SameValues.violated("%s may be used where it is nil, after %s", v.Name(), g.Place(call))
		}
	}
	search := g.newLeakSearch()
	for use := range g.Uses(flow.Decl(call), v) {
		if !flow.SameFunc(use, call) || flow.Parenthesized(use).ParentEdgeKind() == edge.BinaryExpr_X {
			return needs(use)
		}
		if leak := search.ofPointer(use); found(leak) {
			return needs(leak)
		}
	}
	return nil
}

// returnsWithout reports whether the body of an if statement ends in a return, and does not use v.
func (p *Prover) returnsWithout(test *ast.IfStmt, v *types.Var) bool {
	body := test.Body.List
	jumps := slices.ContainsFunc(slices.Collect(ast.Preorder(test.Body)), func(n ast.Node) bool {
		return flow.Is[*ast.BranchStmt](n)
	})
	return test.Init == nil && !jumps && len(body) > 0 && flow.Is[*ast.ReturnStmt](body[len(body)-1]) &&
		!p.Mentions(test.Body, v)
}
