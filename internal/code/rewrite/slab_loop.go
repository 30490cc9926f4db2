package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// slabForLoop allocates at once the objects that a bounded loop makes, one on each trip.
//
//	                                  nodes := make([]node, len(rows))
//	for i, r := range rows {          for i, r := range rows {
//		                                  nodes[i] = node{r}
//		out[i] = &node{r}                 out[i] = &nodes[i]
//	}                                 }
func slabForLoop(s *site) []*draft {
	return s.slabs(func(d *draft, made flow.Cursor, t types.Type) *draft {
		loop, ok := flow.Loop(made)
		if !ok || !d.reachesOrEnds(loop, made) {
			return nil
		}
		bound, ok := d.BoundOf(loop)
		if !ok {
			return nil
		}
		name := d.freshLocal(camel(t.(*types.Named).Obj().Name(), "batch"), loop)
		item, size := d.spell(t, loop.Node().Pos()), bound.Spell(d.source(bound.Of))
		if !bound.Length && !d.IsConstant(bound.Of) {
			size = d.extreme("max", size, 0)
		}
		value := item + "{}"
		if address, ok := made.Node().(*ast.UnaryExpr); ok {
			value = d.source(address.X)
		} else {
			d.claim(safety.Portable{Node: made.Node(), Pos: loop.Node().Pos()})
		}
		const comment = " // one allocation for all trips"
		stmt := flow.Statement(made)
		if i := d.position(loop, stmt); i != "" {
			d.before(loop, fmt.Sprintf("%s := make([]%s, %s)%s", name, item, size, comment))
			d.before(stmt, fmt.Sprintf("%s[%s] = %s", name, i, value))
			d.replace(made.Node(), fmt.Sprintf("&%s[%s]", name, i))
		} else {
			d.before(loop, fmt.Sprintf("%s := make([]%s, 0, %s)%s", name, item, size, comment))
			d.before(stmt, fmt.Sprintf("%[1]s = append(%[1]s, %s)", name, value))
			d.replace(made.Node(), fmt.Sprintf("&%[1]s[len(%[1]s)-1]", name))
		}
		d.claim(safety.BatchedAhead{Made: made, Loop: loop, Bound: bound})
		return d.describe("allocate the %s of all trips of the loop at once", item)
	})
}

// reachesOrEnds reports whether every trip reaches the statement around cur, unless the loop ends first.
func (s *site) reachesOrEnds(loop, cur flow.Cursor) bool {
	for _, jump := range s.Jumps(loop) {
		if !jump.Leaves && jump.At.Node().Pos() < cur.Node().Pos() {
			return false
		}
	}
	return flow.Statement(cur).Parent() == flow.Body(loop)
}

// position returns the name by which a statement knows the index of a loop over a slice, or "".
func (s *site) position(loop, stmt flow.Cursor) string {
	rng, ok := loop.Node().(*ast.RangeStmt)
	if !ok || !flow.Is[*types.Slice](s.Underlying(rng.X)) {
		return ""
	}
	key, _ := rng.Key.(*ast.Ident)
	if key == nil || s.Info.Defs[key] == nil || s.Lookup(key.Name, stmt.Node().Pos()) != s.Info.Defs[key] {
		return ""
	}
	for use := range s.Uses(loop, s.Info.Defs[key]) {
		if s.AccessAt(use) != flow.Read {
			return ""
		}
	}
	return key.Name
}
