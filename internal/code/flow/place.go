package flow

import (
	"go/ast"
	"go/types"
	"slices"
)

// A place is a class of memory that two expressions may both refer to.
type place struct {
	slot string // a variable's or field's name, "[]", "map", or "*" for anywhere
	typ  types.Type
}

func (c *Code) placeOf(e ast.Expr) place {
	if v := c.Var(e); v != nil {
		return place{v.Name(), v.Type()}
	}
	if index, ok := ast.Unparen(e).(*ast.IndexExpr); ok {
		if m, ok := c.Underlying(index.X).(*types.Map); ok {
			return place{"map", m}
		}
		return place{"[]", c.Info.TypeOf(e)}
	}
	return place{"*", c.Info.TypeOf(e)}
}

func (p place) overlaps(q place) bool {
	if Is[*types.TypeParam](types.Unalias(p.typ)) || Is[*types.TypeParam](types.Unalias(q.typ)) {
		return true
	}
	sameType := types.Identical(p.typ.Underlying(), q.typ.Underlying())
	sameSlot := p.slot == q.slot || p.slot == "*" || q.slot == "*"
	if sameType || sameSlot && (mentionsTypeParam(p.typ) || mentionsTypeParam(q.typ)) {
		return sameSlot
	}
	return slices.ContainsFunc(p.parts(), q.overlaps) || slices.ContainsFunc(q.parts(), p.overlaps)
}

// parts returns the places that lie inside p.
func (p place) parts() (parts []place) {
	switch t := p.typ.Underlying().(type) {
	case *types.Array:
		parts = append(parts, place{"[]", t.Elem()})
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, place{field.Name(), field.Type()})
		}
	}
	return parts
}

// MayAlias reports whether two variables, fields, elements or indirections could share storage.
func (c *Code) MayAlias(a, b ast.Expr) bool { return c.placeOf(a).overlaps(c.placeOf(b)) }

// embedded returns the places of the pointers that a selector goes through without naming them.
func embedded(sel *types.Selection) (places []place) {
	t := sel.Recv()
	for _, i := range sel.Index()[:len(sel.Index())-1] {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		field := t.Underlying().(*types.Struct).Field(i)
		t = field.Type()
		if Is[*types.Pointer](t.Underlying()) {
			places = append(places, place{field.Name(), t})
		}
	}
	return places
}

// mentionsTypeParam reports whether t could be another type once its type parameters are known.
func mentionsTypeParam(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), mentionsTypeParam)
	case *types.Map:
		return mentionsTypeParam(t.Key()) || mentionsTypeParam(t.Elem())
	case interface{ Elem() types.Type }:
		return mentionsTypeParam(t.Elem())
	}
	return false
}
