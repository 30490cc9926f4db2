package safety

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// This file has the claims that change the capacity of a slice that outlives
// the function which appends to it: a field, a package variable, or an element of one.

// KeptRoom claims that a slice gets another capacity when it is full, and keeps
// it. No edit can clip such a slice wherever it goes, so every use must be in
// sight, and none may be able to tell.
type KeptRoom struct{ Growth flow.Growth }

func (c KeptRoom) prove(p *Prover) *Violation {
	container, name := c.Growth.Container, p.Text(c.Growth.Container)
	root, depth := ast.Unparen(container), 0
	for index, ok := root.(*ast.IndexExpr); ok; index, ok = root.(*ast.IndexExpr) {
		root, depth = ast.Unparen(index.X), depth+1
	}
	v := p.Var(root)
	if v == nil || depth > 1 || depth == 1 && flow.IsLocal(v) && v.Kind() != types.LocalVar {
		return NoNewSharing.violated("%s may have other names, which could share its room", name)
	}
	v = v.Origin()
	if violation := (InSight{v}).prove(p); violation != nil {
		return violation
	}
	if v.IsField() {
		if violation := p.neverCopied(v, name); violation != nil {
			return violation
		}
	}
	t := p.newTrail()
	t.throughBareReturns(v, c.Growth.At, false)
	for cur, id := range flow.All[*ast.Ident](p.Root) {
		switch {
		case origin(p.Info.ObjectOf(id)) != v:
		case depth == 1:
			t.followElements(flow.WholeName(cur))
		case p.Info.Uses[id] != nil && !(v.IsField() && cur.ParentEdgeKind() == edge.KeyValueExpr_Key):
			t.follow(flow.WholeName(cur), false)
		}
	}
	if depth == 1 && v.IsField() {
		t.loss = cmp.Or(t.loss, p.PositionalLiteral(v))
	}
	switch {
	case found(t.probe):
		return p.capacityShows(t.probe, container)
	case found(t.loss):
		return NoNewSharing.violated("%s goes out of sight at %s, where its spare capacity could be shared", name, p.Place(t.loss))
	case found(t.alias) && found(t.overwrite):
		return NoNewSharing.violated("%s refers to elements of %s that %s overwrites", p.Place(t.alias), name, p.Place(t.overwrite))
	}
	return nil
}

// followElements follows the slices in the map, slice or array at cur.
func (t *trail) followElements(cur flow.Cursor) {
	parent := cur.Parent()
	switch cur.ParentEdgeKind() {
	case edge.Field_Names, edge.BinaryExpr_X:
	case edge.IndexExpr_X:
		t.follow(parent, false)
	case edge.RangeStmt_X:
		if value := parent.Node().(*ast.RangeStmt).Value; value != nil && t.Text(value) != "_" {
			t.alias = cur
			t.into(t.Var(value), cur, true)
		}
	case edge.AssignStmt_Lhs, edge.ValueSpec_Names, edge.KeyValueExpr_Key:
		// What it is given must have no other name.
		value := flow.Assigned(cur)
		spec, isSpec := parent.Node().(*ast.ValueSpec)
		if !(isSpec && spec.Values == nil) && t.Builtin(value) != "make" && !flow.Is[*ast.CompositeLit](value) {
			t.loss = cur
		}
	default:
		if !slices.Contains([]string{"len", "delete", "clear"}, t.Builtin(parent.Node())) {
			t.loss = cur
		}
	}
}

// PositionalLiteral returns a struct literal that sets a field without naming it, or the zero cursor.
func (p *Prover) PositionalLiteral(field *types.Var) flow.Cursor {
	for cur, lit := range flow.All[*ast.CompositeLit](p.Root) {
		t := p.Underlying(lit)
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		if len(lit.Elts) > 0 && !flow.Is[*ast.KeyValueExpr](lit.Elts[0]) && slices.Contains(fields(t), field) {
			return cur
		}
	}
	return flow.Cursor{}
}

// fields returns the fields of a struct type as they are declared, or nil for another type.
func fields(t types.Type) (all []*types.Var) {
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
	has := func(t types.Type) bool { return holds(t, func(v *types.Var) bool { return v == field }) }
	for cur, e := range flow.All[ast.Expr](p.Root) {
		if p.copies(cur, e, has) {
			return NoNewSharing.violated("%s copies the struct with %s, and the copies would share its room", p.Place(cur), name)
		}
	}
	if holds(p.owner(field), synchronises) {
		return nil
	}
	seen := map[types.Type]bool{}
	for _, declared := range p.Types.Scope().Names() {
		obj := p.Types.Scope().Lookup(declared)
		if p.isImported(obj) && exposes(obj.Type(), has, seen) {
			return NoNewSharing.violated("other packages can copy the struct with %s, and the copies would share its room", name)
		}
		for _, file := range p.unseen() {
			if has(obj.Type()) && !file.isTest() && file.mentions(declared) {
				return NoNewSharing.violated("%s, which is not part of this build, may copy the struct with %s", file.name, name)
			}
		}
	}
	return nil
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

// StoredFirst claims that the statement x = append(x, ...) is preceded by one
// that tests x and may store an equal slice in it, or with Empty one that is no longer nil.
type StoredFirst struct {
	Growth flow.Growth
	Empty  bool
}

func (c StoredFirst) prove(p *Prover) *Violation {
	container, name := c.Growth.Container, p.Text(c.Growth.Container)
	call, stmt := c.Growth.At.Node().(*ast.CallExpr), flow.Statement(c.Growth.At)
	if slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return p.HasEffects(arg) }) {
		return SameOrder.violated("a call on the line could change %s after it has grown", name)
	}
	for _, arg := range call.Args[1:] {
		risk := p.riskBeside(arg, container, stmt)
		if c.Empty && risk != flow.NoRisk {
			return SameValues.violated("after a panic, %s could be empty where it was nil", name)
		}
		if !commute(risk, p.RiskOf(container, stmt)) {
			return SameOrder.violated("the order of %s and %s could change", name, p.Text(arg))
		}
	}
	if !c.Empty {
		return nil
	}
	var table types.Type // the map in which the slice is, if any
	if index, ok := ast.Unparen(container).(*ast.IndexExpr); ok {
		if m, ok := p.Underlying(index.X).(*types.Map); ok {
			table = m
			if mayHoldNaN(m.Key()) {
				return SameValues.violated("storing to %s twice would make two entries for a key of NaN", name)
			}
		}
	}
	for cur, e := range flow.All[ast.Expr](c.Growth.At) {
		// Only the outermost part of a selector or index is loaded, and a slice's length stays 0.
		kind := flow.Parenthesized(cur).ParentEdgeKind()
		isLength := p.Builtin(cur.Parent().Node()) == "len" && flow.Is[*types.Slice](p.Underlying(e))
		if e == call.Args[0] || p.Base(e) == nil || isLength ||
			kind == edge.SelectorExpr_X || kind == edge.SelectorExpr_Sel || kind == edge.IndexExpr_X || kind == edge.KeyValueExpr_Key {
			continue
		}
		if p.MayAlias(e, container) || table != nil && types.Identical(p.Underlying(e), table) {
			return SameValues.violated("%s could tell that %s was made first", p.Text(e), name)
		}
	}
	return nil
}

// riskBeside is the risk of e once other has been evaluated, and so has gone through its pointers.
func (p *Prover) riskBeside(e, other ast.Expr, stmt flow.Cursor) flow.Risk {
	risk := p.RiskOf(e, stmt)
	if risk != flow.NilPointer {
		return risk
	}
	for n := range ast.Preorder(e) {
		var pointer ast.Expr
		switch n := n.(type) {
		case *ast.StarExpr:
			pointer = n.X
		case *ast.SelectorExpr:
			if sel := p.Info.Selections[n]; sel != nil && (len(sel.Index()) > 1 || sel.Kind() != types.FieldVal) {
				return risk
			}
			pointer = n.X
		}
		if flow.Is[*types.Pointer](p.Underlying(pointer)) && !p.NotNil(pointer, stmt) && !p.Dereferences(other, pointer) {
			return risk
		}
	}
	return flow.NoRisk
}

// mayHoldNaN reports whether a value of type t can be unequal to itself.
func mayHoldNaN(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&(types.IsFloat|types.IsComplex) != 0
	case *types.Array:
		return mayHoldNaN(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return mayHoldNaN(f.Type()) })
	}
	return types.IsInterface(t)
}
