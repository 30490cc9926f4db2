package safety

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// This file finds where the structs around a field are made and copied.

// PositionalLiteral returns a struct literal that sets a field without naming it, or the zero cursor.
func (p *Prover) PositionalLiteral(field *types.Var) flow.Cursor {
	for cur, lit := range flow.All[*ast.CompositeLit](p.Root) {
		all := literalFields(p.Info.TypeOf(lit))
		if len(lit.Elts) > 0 && !flow.Is[*ast.KeyValueExpr](lit.Elts[0]) && slices.Contains(all, field) {
			return cur
		}
	}
	return flow.Cursor{}
}

// literalFields returns the fields, as they are declared, of a literal of type t. It returns nil if that is no struct.
func literalFields(t types.Type) (all []*types.Var) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem() // the literal's & is implied
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			all = append(all, field.Origin())
		}
	}
	return all
}

// holds reports whether a value of type t has a field that matches in its own storage.
func holds(t types.Type, matches func(*types.Var) bool) bool {
	if t == nil {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return holds(t.Elem(), matches)
	case *types.Struct:
		for field := range t.Fields() {
			if matches(field.Origin()) || holds(field.Type(), matches) {
				return true
			}
		}
	}
	return false
}

// synchronises matches a field by which goroutines share a struct. Such a struct must not be copied.
func synchronises(field *types.Var) bool {
	return strings.HasPrefix(flow.TypeName(field.Type()), "sync") && !flow.Is[*types.Pointer](field.Type().Underlying())
}

// neverCopied proves that no struct with the field is copied, for two copies would share the slice's room.
func (p *Prover) neverCopied(field *types.Var, name string) *Violation {
	const shared = "and the copies would share its room"
	if at := p.copyOf(field); found(at) {
		return NoNewSharing.violated("%s copies the struct with %s, %s", p.Place(at), name, shared)
	}
	if holds(p.owner(field), synchronises) {
		return nil
	}
	has, seen := hasField(field), map[types.Type]bool{}
	for _, declared := range p.Types.Scope().Names() {
		obj := p.Types.Scope().Lookup(declared)
		if p.isImported(obj) && exposes(obj.Type(), has, seen) {
			return NoNewSharing.violated("other packages can copy the struct with %s, %s", name, shared)
		}
		for _, file := range p.unseen() {
			if has(obj.Type()) && !file.isTest() && file.mentions(declared) {
				return NoNewSharing.violated("%s, which is not in this build, may copy the struct with %s", file.name, name)
			}
		}
	}
	return nil
}

// hasField returns a test for the types that hold a field.
func hasField(field *types.Var) func(types.Type) bool {
	return func(t types.Type) bool { return holds(t, func(v *types.Var) bool { return v == field }) }
}

// copyOf returns a place where the package may copy a struct with the field, or the zero cursor.
func (p *Prover) copyOf(field *types.Var) flow.Cursor {
	has := hasField(field)
	for cur, e := range flow.All[ast.Expr](p.Root) {
		if p.copies(cur, e, has) {
			return cur
		}
	}
	return flow.Cursor{}
}

// copies reports whether the expression at cur may copy a value whose type matches.
func (p *Prover) copies(cur flow.Cursor, e ast.Expr, matches func(types.Type) bool) bool {
	switch e := e.(type) {
	case *ast.Ident:
		if slices.ContainsFunc(slices.Collect(p.Info.Instances[e].TypeArgs.Types()), matches) {
			return true // generic code may copy it
		}
		if method, ok := p.Info.Defs[e].(*types.Func); ok && method.Signature().Recv() != nil {
			return matches(method.Signature().Recv().Type())
		}
		if cur.ParentEdgeKind() == edge.RangeStmt_Value {
			return matches(p.Info.TypeOf(e))
		}
	case *ast.CallExpr:
		if builtin := p.Builtin(e); builtin == "append" || builtin == "copy" {
			slice, ok := p.Underlying(e.Args[0]).(*types.Slice)
			return ok && matches(slice.Elem())
		}
		return false // a result is new, or was copied where it was returned
	case *ast.CompositeLit, *ast.ParenExpr:
		return false
	}
	if !p.Info.Types[e].IsValue() || !matches(p.Info.TypeOf(e)) {
		return false
	}
	switch flow.Parenthesized(cur).ParentEdgeKind() {
	case edge.SelectorExpr_X, edge.IndexExpr_X, edge.UnaryExpr_X, edge.AssignStmt_Lhs:
		return false
	case edge.ReturnStmt_Results:
		// A constructor's variable ends with the return.
		v := p.Var(e)
		fn, _ := flow.Func(cur)
		isSole := len(slices.Collect(p.Uses(flow.Statement(cur), v))) == 1
		return !flow.IsLocal(v) || !flow.Within(v.Pos(), fn.Node()) || p.Shared(v, cur) || !isSole
	}
	return true
}

// exposes reports whether another package that has a t can get at a value whose type matches.
func exposes(t types.Type, matches func(types.Type) bool, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	var parts []types.Type
	add := func(obj types.Object) {
		if v, isVar := obj.(*types.Var); obj.Exported() || isVar && (!v.IsField() || v.Embedded()) {
			parts = append(parts, obj.Type())
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		add(method.Obj())
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			add(field)
		}
	case *types.Interface:
		for method := range t.Methods() {
			add(method)
		}
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			add(v)
		}
	case *types.Map:
		parts = append(parts, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	}
	return matches(t) || slices.ContainsFunc(parts, func(part types.Type) bool { return exposes(part, matches, seen) })
}
