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
	Unsure bool   // the loop might change it
	Why    string // for people: how it does, or how it might
}

// None reports whether the expression is proved not to change.
func (a Change) None() bool { return !a.Varies && !a.Unsure }

func varies(why string) Change { return Change{Varies: true, Why: why} }

// or returns the more certain of two changes.
func (a Change) or(b Change) Change {
	if a.Varies || a.Unsure && !b.Varies {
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
			change := of(sel.X).or(c.memoryChange(e, c.placeOf(e), loop))
			for _, pointer := range embedded(c.Info.Selections[sel]) {
				change = change.or(c.memoryChange(e, pointer, loop))
			}
			return change
		}
	case *ast.CallExpr:
		if !c.PurityOf(e).Pure {
			break
		}
		change := of(c.Operands(e)...)
		for _, operand := range c.Operands(e) {
			// A length is part of a slice's value.
			if c.Builtin(e) == "" || !Is[*types.Slice](c.Underlying(operand)) {
				change = change.or(c.ContentChange(operand, loop))
			}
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

// ElementChange says whether a loop changes the elements of a slice, array or map.
func (c *Code) ElementChange(collection ast.Expr, loop Cursor) Change {
	if t, ok := c.Underlying(collection).(*types.Slice); ok {
		return c.memoryChange(collection, place{"[]", t.Elem()}, loop)
	}
	return c.ContentChange(collection, loop)
}

// ContentChange says whether a loop changes what a slice, map or pointer refers to.
func (c *Code) ContentChange(operand ast.Expr, loop Cursor) Change {
	switch t := c.Underlying(operand).(type) {
	case *types.Slice:
		if inner, ok := operand.(*ast.CallExpr); ok && c.Converter(inner) != "" {
			return Change{} // a new slice has no other users
		}
		change := c.ElementChange(operand, loop)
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

// memoryChange judges a read of memory that other code can reach. Another
// goroutine may change it only if the loop synchronises, which takes a
// channel or a call; so a loop with neither is judged by its own stores.
func (c *Code) memoryChange(e ast.Expr, read place, loop Cursor) (change Change) {
	base, name := c.Base(e), c.Text(e)
	doubt := func(culprit string) { change = change.or(Change{Unsure: true, Why: culprit + " could change " + name}) }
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
				if g, ok := c.textWrite(n); ok && !c.printsWithMethods(n) {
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

// printsWithMethods reports whether a call of fmt.Fprint or the like could run its operands' code.
func (c *Code) printsWithMethods(call *ast.CallExpr) bool {
	return strings.HasPrefix(c.Callee(call), "fmt.") && slices.ContainsFunc(call.Args[1:], c.runsCodeWhenPrinted)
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
