package safety

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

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
		return NoNewSharing.violated("%s goes out of sight at %s, where its spare capacity could be shared",
			name, p.Place(t.loss))
	case found(t.alias) && found(t.overwrite):
		return NoNewSharing.violated("%s refers to elements of %s that %s overwrites",
			p.Place(t.alias), name, p.Place(t.overwrite))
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
		switch flow.Parenthesized(cur).ParentEdgeKind() {
		case edge.SelectorExpr_X, edge.SelectorExpr_Sel, edge.IndexExpr_X, edge.KeyValueExpr_Key:
			continue
		}
		isLength := p.Builtin(cur.Parent().Node()) == "len" && flow.Is[*types.Slice](p.Underlying(e))
		if e == call.Args[0] || p.Base(e) == nil || isLength {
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
