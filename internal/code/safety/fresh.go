package safety

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// This file finds the objects to which only one pointer leads, and what could make a second.

// Fresh describes a pointer to a new struct, to which nothing else points.
type Fresh struct {
	Type types.Type    // of the struct; nil if the pointer is not known to be such
	Made []flow.Cursor // where it may have been allocated
}

// Fresh describes the value at cur, looking through the calls that return it.
func (g *CallGraph) Fresh(cur flow.Cursor) Fresh {
	if _, known := g.objects[cur]; !known {
		g.objects[cur] = g.fresh(cur, nil)
	}
	return g.objects[cur]
}

// FreshResult describes the only result of a function.
func (g *CallGraph) FreshResult(fn *types.Func) Fresh { return g.freshResult(fn, nil) }

func (g *CallGraph) fresh(cur flow.Cursor, callers []*types.Func) Fresh {
	e := expr(cur)
	if t := g.Allocated(e); t != nil {
		return Fresh{t, []flow.Cursor{cur}}
	}
	if call, ok := e.(*ast.CallExpr); ok {
		return g.freshResult(g.target(call), callers)
	}
	// A variable ends with its function, so it can hand over its object as that returns.
	id, ok := flow.WithoutAddress(e).(*ast.Ident)
	if !ok || cur.ParentEdgeKind() != edge.ReturnStmt_Results {
		return Fresh{}
	}
	v := g.Var(id)
	def, ok := g.Definition(v, cur)
	if !ok || v.Kind() != types.LocalVar || !flow.SameFunc(def, cur) {
		return Fresh{}
	}
	var object Fresh
	search := g.newLeakSearch()
	leak := search.ofPart
	if value := flow.Assigned(def); id == e && value != nil && flow.Is[*types.Pointer](v.Type()) {
		object, leak = g.fresh(flow.Find(def, value), callers), search.ofPointer
	} else if id != e && flow.Is[*types.Struct](v.Type().Underlying()) {
		object = Fresh{v.Type(), []flow.Cursor{def}}
	}
	for use := range g.Uses(flow.Decl(cur), v) {
		result := use
		if id != e {
			result = use.Parent()
		}
		kind, i := result.ParentEdge()
		isReturned := kind == edge.ReturnStmt_Results && i == cur.ParentEdgeIndex() && g.Text(result.Node()) == g.Text(e)
		if !flow.SameFunc(use, def) || !isReturned && found(leak(use)) {
			return Fresh{}
		}
	}
	return object
}

func (g *CallGraph) freshResult(fn *types.Func, callers []*types.Func) (all Fresh) {
	decl := g.decls[fn]
	if !found(decl) || slices.Contains(callers, fn) || fn.Signature().Results().Len() != 1 || defers(decl) ||
		fn.Signature().TypeParams() != nil || fn.Signature().RecvTypeParams() != nil {
		return Fresh{}
	}
	for _, ret := range Returns(decl) {
		result, ok := ret.FirstChild()
		if !ok {
			return Fresh{}
		}
		one := g.fresh(result, append(callers, fn))
		if one.Type == nil || all.Type != nil && !types.Identical(one.Type, all.Type) {
			return Fresh{}
		}
		all = Fresh{one.Type, append(all.Made, one.Made...)}
	}
	return all
}

// Returns lists the return statements of a declared function, without those of its function literals.
func Returns(decl flow.Cursor) []flow.Cursor {
	return slices.DeleteFunc(slices.Collect(decl.Preorder((*ast.ReturnStmt)(nil))), func(ret flow.Cursor) bool {
		return !flow.SameFunc(ret, flow.Body(decl))
	})
}

// defers reports whether a function has a deferred call, which could replace its results or recover.
func defers(decl flow.Cursor) bool {
	return len(slices.Collect(decl.Preorder((*ast.DeferStmt)(nil)))) > 0
}

// A leakSearch looks for a place where a pointer into a struct may outlive the
// expression that uses the struct. Its methods return the zero cursor if there is none.
type leakSearch struct {
	*CallGraph
	// lent has the declarations of the parameters that get such a pointer for the length of a call.
	lent map[*types.Var]flow.Cursor
}

func (g *CallGraph) newLeakSearch() *leakSearch { return &leakSearch{g, map[*types.Var]flow.Cursor{}} }

// ofPointer searches from an occurrence of a pointer.
func (s *leakSearch) ofPointer(cur flow.Cursor) flow.Cursor {
	cur = flow.Parenthesized(cur)
	parent := cur.Parent()
	switch kind, i := cur.ParentEdge(); kind {
	case edge.SelectorExpr_X:
		return s.ofMember(parent, s.Info.TypeOf(expr(cur)))
	case edge.StarExpr_X:
		return s.ofPart(parent)
	case edge.BinaryExpr_X:
		if s.Info.Types[parent.Node().(*ast.BinaryExpr).Y].IsNil() {
			return flow.Cursor{}
		}
	case edge.CallExpr_Args:
		call := parent.Node().(*ast.CallExpr)
		if param, decl := s.input(call, i+len(s.Operands(call))-len(call.Args)); param != nil && runsAtOnce(parent) {
			return s.ofInput(param, decl)
		}
	}
	return cur
}

// ofPart searches from an occurrence of the struct, or of something in its own storage.
func (s *leakSearch) ofPart(cur flow.Cursor) flow.Cursor {
	cur = flow.Parenthesized(cur)
	if s.AccessAt(cur) != flow.Address {
		return flow.Cursor{}
	}
	switch cur.ParentEdgeKind() {
	case edge.SelectorExpr_X:
		return s.ofMember(cur.Parent(), s.Info.TypeOf(expr(cur)))
	case edge.IndexExpr_X:
		return s.ofPart(cur.Parent())
	case edge.UnaryExpr_X:
		return s.ofPointer(cur.Parent())
	}
	return cur
}

// ofMember searches from the selector of a field or method of a value whose dynamic type is t.
func (s *leakSearch) ofMember(selector flow.Cursor, t types.Type) flow.Cursor {
	member, _, _ := types.LookupFieldOrMethod(t, true, s.Types, selector.Node().(*ast.SelectorExpr).Sel.Name)
	if flow.Is[*types.Var](member) {
		return s.ofPart(selector)
	}
	method, _ := member.(*types.Func)
	isCalled := selector.ParentEdgeKind() == edge.CallExpr_Fun && runsAtOnce(selector.Parent())
	if method == nil || !isCalled || !found(s.decls[method.Origin()]) {
		return selector
	}
	recv := method.Origin().Signature().Recv()
	if !flow.Is[*types.Pointer](types.Unalias(recv.Type())) {
		return flow.Cursor{} // it gets a copy
	}
	return s.ofInput(recv, s.decls[method.Origin()])
}

// ofInput searches a function from its receiver or parameter.
func (s *leakSearch) ofInput(param *types.Var, decl flow.Cursor) flow.Cursor {
	if found(s.lent[param]) {
		return flow.Cursor{}
	}
	s.lent[param] = decl
	for use := range s.Uses(decl, param) {
		if !flow.SameFunc(use, flow.Body(decl)) || !flow.Is[*types.Pointer](types.Unalias(param.Type())) {
			return use
		}
		if leak := s.ofPointer(use); found(leak) {
			return leak
		}
	}
	return flow.Cursor{}
}
