package rewrite

import (
	"cmp"
	"fmt"
	"go/ast"
	"slices"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// presizeSlice gives a slice its capacity before a loop appends to it. A slice
// that starts as nil stays nil until the first append is certain:
//
//	var out []T
//	if len(rows) > 0 {
//		out = make([]T, 0, len(rows))
//	}
//
// If the loop may not fill it, it is clipped where it leaves the function.
func presizeSlice(s *site) []*draft { return s.presizings((*presizing).slice, model.ContainerSlice) }

func (p *presizing) slice() *draft {
	call := p.At.Node().(*ast.CallExpr)
	_, startsEmpty := p.StartsEmpty(p.Growth)
	switch {
	case !p.AppendsTo(p.At, p.Container):
		return p.refuse("the result of append does not go back to %s", p.name)
	case call.Ellipsis.IsValid() || len(call.Args) < 2:
		return p.refuse("the number of elements that each trip appends to %s is not known", p.name)
	case !startsEmpty:
		return p.refuse("%s does not start empty", p.name)
	}
	perTrip := int64(0)
	for cur, other := range flow.All[*ast.CallExpr](flow.Body(p.loop)) {
		if cur == p.At || p.AppendsTo(cur, p.Container) && p.EveryTrip(p.loop, cur) {
			perTrip += int64(len(other.Args) - 1)
		}
	}

	room := safety.Room{Growth: p.Growth, Loop: p.loop}
	var s size
	if flow.Is[*ast.Ident](p.Container) && p.IsEmpty(flow.Assigned(p.def)) {
		room.Made, s = p.remake("0, ", perTrip)
	} else {
		room.Made = p.loop
		if !flow.Is[*ast.Ident](p.Container) || !p.Holds(safety.MadeEarly{Growth: p.Growth, At: p.loop}) {
			room.Made = flow.Statement(p.At)
		}
		p.readBound(room.Made)
		s = p.size(perTrip, p.ElementSize(p.Info.TypeOf(p.Container)))
		condition := s.runs
		if room.Made != p.loop {
			condition = p.name + " == nil"
		}
		p.claim(safety.MadeEarly{Growth: p.Growth, At: room.Made})
		p.before(room.Made, guarded(condition, p.name+" = "+p.makeSlice(p.Container, room.Made, s.code)))
	}
	if !s.limited {
		room.PerTrip = perTrip
	}
	p.claimRoom(room)
	return p.describeBound()
}

// makeSlice spells an empty slice of the container's type, for a place ahead of stmt.
func (d *draft) makeSlice(container ast.Expr, stmt flow.Cursor, capacity any) string {
	return fmt.Sprintf("make(%s, 0, %v)", d.spell(d.Info.TypeOf(container), stmt.Node().Pos()), capacity)
}

// claimRoom claims another capacity for a local slice, and writes the clips that this needs.
func (d *draft) claimRoom(room safety.Room) {
	d.clip(room.Growth.Container, d.Clip(room))
	// Each proof assumes that no other edit chooses the slice's capacity.
	if def, ok := d.StartsEmpty(room.Growth); ok {
		d.declare("the capacity of "+d.Text(room.Growth.Container), def)
	}
}

// clip makes a claim, and takes spare capacity away from its container, or from the values that come from it.
func (d *draft) clip(container ast.Expr, claim safety.Clipped) {
	d.claims = slices.Insert(d.claims, 0, safety.Claim(claim)) // its violations explain the most
	for _, clip := range claim.Clips {
		at, value := cmp.Or(clip.Value, clip.Before, clip.After), container
		if at == clip.Value {
			value = at.Node().(ast.Expr)
		}
		pos := at.Node().Pos()
		d.claim(safety.Portable{Node: value, Pos: pos})
		var head, tail string
		switch {
		case d.AtLeast(at, "go1.21") && d.Holds(d.packageName("slices", pos)):
			head, tail = d.qualifier("slices", pos)+".Clip(", ")"
		case d.IsPath(value):
			tail = fmt.Sprintf("[:len(%[1]s):len(%[1]s)]", d.source(value))
		default:
			d.refuse("clipping %s takes Go 1.21's package slices", d.Text(value))
		}
		statement := d.source(value) + " = " + head + d.source(value) + tail
		switch at {
		case clip.Value:
			d.insert(pos, head)
			d.insert(value.End(), tail)
		case clip.Before:
			d.before(at, statement)
		case clip.After:
			d.after(at, statement)
		}
	}
}
