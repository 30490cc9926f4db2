package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// presizeSlice gives a slice its capacity before a loop appends to it. A slice
// that starts as nil stays nil until the first append is certain:
//
//	var out []T
//	if len(rows) > 0 {
//		out = make([]T, 0, len(rows))
//	}
func presizeSlice(s *site) []*draft {
	return s.presizings(func(p *presizing) { p.slice() }, model.ContainerSlice)
}

func (p *presizing) slice() *draft {
	call := p.At.Node().(*ast.CallExpr)
	switch {
	case !p.appendsToItself(p.At):
		return p.refuse("the result of append does not go back to %s", p.name)
	case call.Ellipsis.IsValid() || len(call.Args) < 2:
		return p.refuse("the number of elements that each trip appends to %s is not known", p.name)
	}
	perTrip := int64(0)
	for _, use := range p.mentions() {
		if p.dependsOnCapacity(use) {
			return p.refuse("line %d could tell if %s had another capacity", p.Line(use.Node().Pos()), p.name)
		}
		if other := use.Parent(); p.appendsToItself(other) && (other == p.At || p.everyTrip(other)) {
			perTrip += int64(len(other.Node().(*ast.CallExpr).Args) - 1)
		}
	}
	size, runs := p.size(perTrip)
	p.describe("presize %s from the bound of its loop, %s", p.name, p.bound.Spell(p.Text(p.bound.Of)))
	made := func(at flow.Cursor, size string) string {
		return fmt.Sprintf("make(%s, 0, %s)", p.spell(p.Info.TypeOf(p.Container), at.Node().Pos()), size)
	}

	isVariable := flow.Is[*ast.Ident](p.Container)
	value := flow.Assigned(p.def)
	spec, isSpec := p.def.Parent().Node().(*ast.ValueSpec)
	isResult := p.Base(p.Container).Kind() == types.ResultVar
	startsNil := isVariable && (isSpec && spec.Values == nil || isResult)
	switch {
	case isVariable && p.isEmpty(value):
		if !p.neverNegative() {
			size = p.atLeastZero(size)
		}
		p.remake(value, made(p.def, size))
	case isVariable && !startsNil:
		return p.refuse("%s does not start empty", p.name)
	case p.mayRecover():
		return p.refuse("after a recovered panic, %s could be empty where it was nil", p.name)
	case startsNil && p.untouchedBeforeLoop() && p.everyTrip(p.At) && !p.comparedInLoop():
		p.before(p.loop, guarded(runs, p.name+" = "+made(p.loop, size)))
	default:
		stmt := statementOf(p.At)
		if !p.operandNamed() && (!p.portable(p.bound.Of, stmt.Node().Pos()) || !p.stableBound()) {
			if !flow.Is[*ast.RangeStmt](p.loop.Node()) {
				return p.refuse("%s may have changed by the first append", p.Text(p.bound.Of))
			}
			p.nameOperand()
			size, _ = p.size(perTrip)
		}
		p.needBuiltins(stmt.Node().Pos(), "make", "len", "nil")
		p.before(stmt, guarded(p.name+" == nil", p.name+" = "+made(stmt, size)))
	}
	return p.draft
}

// stableBound reports whether the bound can be evaluated again inside the loop.
func (p *presizing) stableBound() bool { return p.Invariance(p.bound.Of, p.loop).Why == "" }

func (p *presizing) atLeastZero(size string) string {
	if !p.atLeast("go1.21") {
		p.refuse("%s may be negative, and limiting it takes Go 1.21's max", size)
	}
	p.needBuiltins(p.def.Node().Pos(), "min", "max")
	p.needBuiltins(p.loop.Node().Pos(), "max")
	return "max(" + size + ", 0)"
}

// isEmpty matches T{}, make(T) and make(T, 0), with or without a zero capacity.
func (s *site) isEmpty(value ast.Expr) bool {
	if lit, ok := value.(*ast.CompositeLit); ok {
		return len(lit.Elts) == 0
	}
	if s.Builtin(value) != "make" {
		return false
	}
	for _, arg := range value.(*ast.CallExpr).Args[1:] {
		if n, ok := s.Int(arg); !ok || n != 0 {
			return false
		}
	}
	return true
}

// appendsToItself matches the call in x = append(x, ...).
func (p *presizing) appendsToItself(cur flow.Cursor) bool {
	if p.Builtin(cur.Node()) != "append" {
		return false
	}
	target := flow.Target(cur)
	return target != nil && p.Same(target, p.Container) && p.Same(cur.Node().(*ast.CallExpr).Args[0], p.Container)
}

// dependsOnCapacity reports whether a mention of the slice could behave
// differently if append moved the elements at other times: it asks for the
// capacity, forks the slice or holds on to elements while it still grows.
func (p *presizing) dependsOnCapacity(use flow.Cursor) bool {
	parent := use.Parent()
	growing := use.Node().Pos() < p.loop.Node().End()
	switch kind, i := use.ParentEdge(); kind {
	case edge.CallExpr_Args:
		switch p.Builtin(parent.Node()) {
		case "cap":
			return true
		case "append":
			if i == 0 {
				return !p.appendsToItself(parent) && parent.ParentEdgeKind() != edge.ReturnStmt_Results
			}
		}
		callee := p.Callee(parent.Node().(*ast.CallExpr))
		searches := callee == "slices.Contains[...]" || callee == "slices.Index[...]"
		return growing && !searches && !p.readsArgument(parent, i)
	case edge.AssignStmt_Lhs:
		value := flow.Assigned(use)
		return growing && (value == nil || !p.appendsToItself(cursor(use, value)))
	case edge.IndexExpr_X:
		return growing && p.AccessAt(parent) == flow.Address
	case edge.ReturnStmt_Results, edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return false
	case edge.RangeStmt_X:
		return parent.Contains(p.At)
	}
	return growing
}

// comparedInLoop reports whether the loop tests the slice against nil.
func (p *presizing) comparedInLoop() bool {
	for _, use := range p.mentions() {
		if p.loop.Contains(use) && flow.Is[*ast.BinaryExpr](use.Parent().Node()) {
			return true
		}
	}
	return false
}

// mayRecover reports whether the slice can outlive a panic between its make
// and its first append: as a result, or in the eyes of a deferred function.
func (p *presizing) mayRecover() bool {
	fn, _ := flow.Func(p.At)
	v := p.Base(p.Container)
	for _, stmt := range flow.All[*ast.DeferStmt](fn) {
		unlocks := strings.HasPrefix(p.Callee(stmt.Call), "sync.")
		if p.Mentions(stmt, v) || v.Kind() == types.ResultVar && !unlocks {
			return true
		}
	}
	return false
}
