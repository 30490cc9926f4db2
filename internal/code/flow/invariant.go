package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// Change says whether an expression differs from one trip of a loop to the
// next. The zero value is a proof that it does not, in a program free of data
// races.
type Change struct {
	Varies bool   // the loop is seen to change it
	Why    string // how it changes or, without Varies, how it might
}

func varies(why string) Change { return Change{Varies: true, Why: why} }

func (a Change) or(b Change) Change {
	if a.Varies || (a.Why != "" && !b.Varies) {
		return a
	}
	return b
}

// Invariance says whether e has the same value before a loop and all through it.
func (c *Code) Invariance(e ast.Expr, loop Cursor) Change {
	if e == nil || c.IsConstant(e) || c.Info.Types[e].IsNil() {
		return Change{}
	}
	of := func(parts ...ast.Expr) (change Change) {
		for _, part := range parts {
			change = change.or(c.Invariance(part, loop))
		}
		return change
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return of(e.X)
	case *ast.BinaryExpr:
		return of(e.X, e.Y)
	case *ast.UnaryExpr:
		if e.Op != token.ARROW && e.Op != token.AND {
			return of(e.X)
		}
	case *ast.SliceExpr:
		return of(e.X, e.Low, e.High, e.Max)
	case *ast.StarExpr:
		return of(e.X).or(c.memoryChange(e, c.placeOf(e), loop))
	case *ast.IndexExpr:
		if IsString(c.Underlying(e.X)) {
			return of(e.X, e.Index)
		}
		return of(e.X, e.Index).or(c.memoryChange(e, c.placeOf(e), loop))
	case *ast.Ident, *ast.SelectorExpr:
		if v := c.Holder(e); v != nil {
			if sel, ok := e.(*ast.SelectorExpr); ok && c.Info.Selections[sel] != nil {
				return of(sel.X)
			}
			return c.variableChange(v, e, loop)
		}
		if sel, ok := e.(*ast.SelectorExpr); ok && c.Var(sel) != nil {
			return of(sel.X).or(c.memoryChange(e, c.placeOf(e), loop))
		}
	case *ast.CallExpr:
		if !c.PurityOf(e).Pure {
			break
		}
		change := of(c.Operands(e)...)
		for _, operand := range c.Operands(e) {
			change = change.or(c.contentChange(operand, e, loop))
		}
		return change
	}
	return varies(c.Text(e) + " may differ each time")
}

func (c *Code) variableChange(v *types.Var, e ast.Expr, loop Cursor) Change {
	if Within(v.Pos(), loop.Node()) {
		return varies(v.Name() + " is declared in the loop")
	}
	for use := range c.Uses(loop, v) {
		if c.AccessAt(use) != Read {
			return varies("the loop changes " + v.Name())
		}
	}
	if c.Shared(v, loop) {
		return c.memoryChange(e, c.placeOf(e), loop)
	}
	return Change{}
}

// contentChange covers what a pure call reads through a reference that it is given.
func (c *Code) contentChange(operand ast.Expr, call *ast.CallExpr, loop Cursor) Change {
	switch t := c.Underlying(operand).(type) {
	case *types.Slice:
		// A length is part of the slice's value, and a new slice has no other users.
		if inner, ok := operand.(*ast.CallExpr); c.Builtin(call) != "" || ok && c.Converter(inner) != "" {
			return Change{}
		}
		change := c.memoryChange(operand, place{"[]", t.Elem()}, loop)
		if nested, ok := t.Elem().Underlying().(*types.Slice); ok {
			change = change.or(c.memoryChange(operand, place{"[]", nested.Elem()}, loop))
		}
		return change
	case *types.Map:
		return c.memoryChange(operand, place{"map", t}, loop)
	case *types.Pointer:
		return c.memoryChange(operand, place{"*", t.Elem()}, loop)
	case *types.Chan, *types.Interface:
		return varies(c.Text(operand) + " may differ each time")
	}
	return Change{}
}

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
	if Is[*types.TypeParam](p.typ) || Is[*types.TypeParam](q.typ) {
		return true
	}
	if types.Identical(p.typ.Underlying(), q.typ.Underlying()) {
		return p.slot == q.slot || p.slot == "*" || q.slot == "*"
	}
	return slices.ContainsFunc(p.parts(), q.overlaps) || slices.ContainsFunc(q.parts(), p.overlaps)
}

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

// memoryChange judges a read of memory that other code can reach. Another
// goroutine may change it only if the loop synchronises, which takes a
// channel or a call; so a loop with neither is judged by its own stores.
func (c *Code) memoryChange(e ast.Expr, read place, loop Cursor) (change Change) {
	base, name := c.Base(e), c.Text(e)
	doubt := func(culprit string) { change = change.or(Change{Why: culprit + " could change " + name}) }
	store := func(target ast.Expr, written place) {
		switch {
		case !written.overlaps(read):
		case base != nil && c.Base(target) == base:
			change = change.or(varies("the loop changes " + name))
		default:
			doubt("the store to " + c.Text(target))
		}
	}
	assign := func(targets ...ast.Expr) {
		for _, target := range targets {
			if target == nil || c.Info.TypeOf(target) == nil {
				continue
			}
			if v := c.Holder(target); v == nil || c.Shared(v, loop) {
				store(target, c.placeOf(target))
			}
		}
	}
	for n := range ast.Preorder(loop.Node()) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			assign(n.Lhs...)
		case *ast.IncDecStmt:
			assign(n.X)
		case *ast.SendStmt, *ast.SelectStmt, *ast.GoStmt:
			doubt("another goroutine")
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				doubt("another goroutine")
			}
		case *ast.RangeStmt:
			assign(n.Key, n.Value)
			switch c.Underlying(n.X).(type) {
			case *types.Chan, *types.Signature, *types.Interface:
				doubt("the code that feeds the loop")
			}
		case *ast.CallExpr:
			switch c.Builtin(n) {
			case "append", "copy", "clear", "delete":
				switch t := c.Underlying(n.Args[0]).(type) {
				case *types.Slice:
					store(n.Args[0], place{"[]", t.Elem()})
				case *types.Map:
					store(n.Args[0], place{"map", t})
				default:
					doubt(c.Text(n))
				}
			case "close":
				doubt("another goroutine")
			case "":
				if c.PurityOf(n).Pure {
					continue
				}
				if g, ok := c.textWrite(n); ok && c.Receiver(n) != nil {
					store(g.Container, place{"[]", types.Typ[types.Byte]})
					continue
				}
				if slices.ContainsFunc(c.Operands(n), func(arg ast.Expr) bool { return c.leadsTo(arg, e) }) {
					change = change.or(varies(c.Text(n.Fun) + " is given " + name))
				}
				doubt("the call of " + cmp.Or(c.Callee(n), c.Text(n.Fun)))
			}
		}
	}
	return change
}

// leadsTo reports whether arg is a reference through which e is reached.
func (c *Code) leadsTo(arg, e ast.Expr) bool {
	if slice, ok := ast.Unparen(arg).(*ast.SliceExpr); ok {
		arg = slice.X
	}
	base := c.Base(arg)
	return base != nil && base == c.Base(e) && !Is[*types.Basic](c.Underlying(arg)) &&
		strings.HasPrefix(c.Text(e), c.Text(arg))
}

// FromConstants reports whether e is a constant, or pure calls of constants.
func (c *Code) FromConstants(e ast.Expr) bool {
	if c.IsConstant(e) {
		return true
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		return c.FromConstants(e.X) && c.FromConstants(e.Y)
	case *ast.CallExpr:
		variable := func(e ast.Expr) bool { return !c.FromConstants(e) }
		return c.PurityOf(e).Pure && !slices.ContainsFunc(c.Operands(e), variable)
	}
	return false
}
