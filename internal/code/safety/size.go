package safety

import (
	"go/ast"
	"go/types"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// This file has the claims by which an edit learns a size and reserves memory.

// mostUnproved limits, in bytes, memory that is reserved although the program may never need it.
const mostUnproved = 4 << 20

// BoundRead claims that the bound of a loop is evaluated once more, ahead of
// the statement At: the loop itself, a statement in it, or an earlier one.
type BoundRead struct {
	Bound    flow.Bound
	Loop, At flow.Cursor
}

func (c BoundRead) prove(p *Prover) *Violation {
	of := c.Bound.Of
	for n := range ast.Preorder(of) {
		call, isCall := n.(*ast.CallExpr)
		costs := flow.Is[*ast.CompositeLit](n) || isCall && (p.isFunctionCall(call) || p.Converter(call) != "")
		if costs || p.HasEffects(n) {
			return NoNewWork.violated("%s must not be evaluated twice", p.Text(of))
		}
	}
	if v := (Portable{of, flow.Labelled(c.At).Node().Pos()}).prove(p); v != nil {
		return v
	}
	if flow.Body(c.Loop).Contains(c.At) {
		return Reused{of, c.Loop}.prove(p)
	}
	// The bound is the first thing that a loop evaluates, so just ahead of it even a panic is the same.
	loop := flow.Labelled(c.Loop)
	next, ok := flow.Labelled(c.At), true
	for ok && next != loop && p.onlyDeclares(next) {
		next, ok = next.NextSibling()
	}
	if next == loop || p.IsConstant(of) && c.At.Parent() == loop.Parent() {
		return nil
	}
	// On the way to the loop a number may be checked, and a map may be locked.
	v := p.Holder(of)
	if c.Bound.Length && !flow.Is[*types.Map](p.Underlying(of)) && p.IsPath(of) && flow.IsLocal(v) && p.Fixed(v, c.At) {
		return nil
	}
	return SameValues.violated("%s is not known yet at %s", p.Text(of), p.Place(c.At))
}

// onlyDeclares reports whether a statement does nothing but bring new variables into being.
func (p *Prover) onlyDeclares(stmt flow.Cursor) bool {
	switch n := stmt.Node().(type) {
	case *ast.DeclStmt:
	case *ast.AssignStmt:
		for _, target := range n.Lhs {
			if id, ok := target.(*ast.Ident); !ok || p.Info.Defs[id] == nil {
				return false
			}
		}
	default:
		return false
	}
	return !p.HasEffects(stmt.Node()) && p.RiskOf(stmt.Node(), stmt) == flow.NoRisk
}

// ElementsRead claims that the elements of a range loop are all read once more, ahead of it.
type ElementsRead struct{ Loop flow.Cursor }

func (c ElementsRead) prove(p *Prover) *Violation {
	operand := c.Loop.Node().(*ast.RangeStmt).X
	if p.CanLeave(c.Loop) {
		return NoNewWork.violated("the loop may end before it has read all of %s", p.Text(operand))
	}
	if change := p.ElementChange(operand, c.Loop); !change.None() {
		return NoNewWork.violated("%s cannot be read ahead of the loop: %s", p.Text(operand), change.Why)
	}
	return nil
}

// Reserved claims that memory for all trips of a loop is allocated at once. The
// bound may be absurd, with the loop failing or ending long before memory does.
type Reserved struct {
	Growth flow.Growth
	Loop   flow.Cursor
	Bound  flow.Bound
	Bytes  int64 // for each trip
	Most   int64 // the trips that are reserved for at most; 0 for no limit
}

// Limited returns the claim with a limit under which it holds for any loop.
func (c Reserved) Limited() Reserved {
	c.Most = 1 << 16
	for c.Most > 1 && c.Most*c.Bytes > mostUnproved {
		c.Most /= 2
	}
	return c
}

func (c Reserved) prove(p *Prover) *Violation {
	trips, isConstant := p.Int(c.Bound.Of)
	isConstant = isConstant && !c.Bound.Length
	// The keys of a map may repeat.
	fills := c.Growth.Kind != model.ContainerMap && p.EveryTrip(c.Loop, c.Growth.At) && !p.CanLeave(c.Loop)
	// An offset can wrap a number around.
	sureToFill := fills && (isConstant || c.Bound.Offset == 0) && p.RiskOf(flow.Body(c.Loop).Node(), c.Loop) == flow.NoRisk
	var safe bool
	switch {
	case c.Most > 0:
		safe = c.Most*c.Bytes <= mostUnproved
	case c.Bound.Length && fills:
		safe = c.Bytes <= 64*p.elementBytes(c.Bound.Of)
	case c.Bound.Length:
		safe = c.Bytes <= 4*p.elementBytes(c.Bound.Of)
	case isConstant:
		trips += c.Bound.Offset
		safe = trips <= c.Limited().Most || sureToFill && trips <= 1<<30/max(c.Bytes, 1)
	default:
		safe = sureToFill
	}
	if !safe {
		return NoNewWork.violated("room for %s could be far more than the loop needs", p.Text(c.Bound.Of))
	}
	return nil
}

// elementBytes is the memory that the program holds for each element of a collection.
func (p *Prover) elementBytes(collection ast.Expr) int64 {
	switch t := p.Underlying(collection).(type) {
	case *types.Basic:
		return 1
	case *types.Slice, *types.Array, *types.Map:
		return p.ElementSize(t)
	}
	return 0
}

// ElementSize is the size in bytes of an element of a slice, array or map, with
// its key. A type that depends on a type parameter counts as one word.
func (p *Prover) ElementSize(collection types.Type) int64 {
	size := func(t types.Type) int64 {
		if flow.IsGeneric(t) {
			return p.Size(types.Typ[types.Uintptr])
		}
		return p.Size(t)
	}
	switch t := collection.Underlying().(type) {
	case *types.Map:
		return size(t.Key()) + size(t.Elem())
	case interface{ Elem() types.Type }:
		return size(t.Elem())
	}
	return size(collection)
}

// Summed claims that a buffer is grown by the total length of the strings that
// a loop will write, or by Most bytes if that is less and is not 0.
type Summed struct {
	Loop flow.Cursor
	Most int64
}

// Limited returns the claim with a limit under which it holds for any loop.
func (c Summed) Limited() Summed { return Summed{c.Loop, mostUnproved} }

func (c Summed) prove(p *Prover) *Violation {
	if 0 < c.Most && c.Most <= mostUnproved {
		return nil
	}
	// The strings may all be one, so the sum is no measure of what the program holds.
	if p.RiskOf(flow.Body(c.Loop).Node(), c.Loop) != flow.NoRisk {
		return NoNewWork.violated("the loop may panic long before it has written everything")
	}
	return nil
}
