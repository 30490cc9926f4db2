package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// scratchLoop declares ahead of a loop what each trip makes and drops, and resets it:
//
//	for _, row := range rows {          var cells []string
//		var cells []string              for _, row := range rows {
//		...                                 cells = cells[:0]
func scratchLoop(s *site) (drafts []*draft) {
	for _, l := range s.localsMadeOrGrown(model.ContainerSlice, model.ContainerMap, model.ContainerBuffer) {
		if _, inLoop := flow.Loop(l.def); !inLoop {
			continue
		}
		if d := s.draft().reuse(l); d != nil {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

// localsMadeOrGrown returns the locals that the line declares, and those of some kinds that it adds to.
func (s *site) localsMadeOrGrown(kinds ...model.ContainerKind) (locals []local) {
	var names []ast.Expr
	for _, g := range s.growths(kinds...) {
		names = append(names, g.Container)
	}
	for _, cur := range s.nodes {
		if id, ok := cur.Node().(*ast.Ident); ok && s.Info.Defs[id] != nil {
			names = append(names, id)
		}
	}
	for _, name := range names {
		if l, ok := s.localAt(name, s.nodes[0]); ok {
			locals = append(locals, l)
		}
	}
	return locals
}

// reuse returns nil if the local is no new buffer, slice or map.
func (d *draft) reuse(l local) *draft {
	loop, _ := flow.Loop(l.def)
	name := l.Name()
	if !d.canMoveOut(l.Var, l.stmt, loop) {
		name = d.freshLocal(name, loop)
		for use := range d.Uses(loop, l.Var) {
			d.replace(use.Node(), name)
		}
	}
	d.declare(name, flow.Labelled(loop).Parent())
	reset, isMoved, exact := d.resetOf(l, name)
	if reset == "" {
		return nil
	}
	pos := flow.Labelled(loop).Node().Pos()
	ahead := "var " + name + " " + d.spell(l.Type(), pos)
	if isMoved {
		ahead = name + " := " + d.source(l.value)
		d.claim(safety.Portable{Node: l.value, Pos: pos})
	}
	d.claim(safety.Reset{Def: l.def, Exact: exact})
	d.before(loop, ahead+" // reused by each iteration")
	d.replace(l.stmt.Node(), reset)
	return d.describe("reuse %s on each trip of the loop at line %d", l.Name(), d.Line(loop.Node().Pos()))
}

// resetOf returns the statement that makes a used variable as good as new, or
// "". It also says whether the variable's first value must move ahead of the
// loop, and whether the reset keeps its capacity as it was.
func (d *draft) resetOf(l local, name string) (reset string, isMoved, exact bool) {
	const mostAhead = 64 << 10 // bytes to allocate for a loop that may make no trip
	var sizes []ast.Expr
	isEmpty := l.value == nil || d.IsEmpty(l.value)
	if d.Builtin(l.value) == "make" {
		sizes = l.value.(*ast.CallExpr).Args[1:]
	}
	isSmall := func(element types.Type) bool {
		n, ok := d.Int(sizes[len(sizes)-1])
		return ok && n <= mostAhead && d.Size(element) > 0 && n*d.Size(element) <= mostAhead
	}
	hasClear := d.AtLeast(l.def, "go1.21")
	if flow.TypeName(l.Type()) == "bytes.Buffer" && d.IsNewBuffer(l.def) {
		return name + ".Reset()", l.value != nil, false
	}
	switch t := l.Type().Underlying().(type) {
	case *types.Array:
		if size := d.Size(t); isEmpty && 0 < size && size <= mostAhead {
			return name + " = " + d.spell(l.Type(), l.def.Node().Pos()) + "{}", false, true
		}
	case *types.Map:
		isNew := l.value != nil && isEmpty || len(sizes) == 1 && isSmall(types.NewPointer(t))
		if isNew && hasClear {
			return "clear(" + name + ")", true, true
		}
		if key := numbered("key", func(key string) bool { return key == name }); isNew && isExactKey(t.Key()) {
			return fmt.Sprintf("for %s := range %s {\ndelete(%[2]s, %[1]s)\n}", key, name), true, true
		}
	case *types.Slice:
		switch {
		case isEmpty:
			return name + " = " + name + "[:0]", false, false
		case len(sizes) == 2 && d.isZero(sizes[0]) && isSmall(t.Elem()):
			return name + " = " + name + "[:0]", true, false
		case len(sizes) == 2 && d.isZero(sizes[0]) && d.Builtin(sizes[1]) == "len" && hasClear:
			grow := d.qualifier("slices", l.def.Node().Pos()) + ".Grow"
			return fmt.Sprintf("%s = %s(%[1]s[:0], %[3]s)", name, grow, d.source(sizes[1])), false, false
		case len(sizes) == 1 && isSmall(t.Elem()) && hasClear && d.Holds(safety.Reset{Def: l.def, Exact: true}):
			return "clear(" + name + ")", true, true
		case len(sizes) == 1:
			// The compiler zeroes the elements in place, and makes no second slice.
			return fmt.Sprintf("%s = append(%[1]s[:0], %s...)", name, d.source(l.value)), false, false
		}
	}
	return "", false, false
}

// isExactKey matches the keys that delete always finds, which NaN is not.
func isExactKey(t types.Type) bool {
	return flow.IsString(t) || flow.IsInteger(t) || flow.Is[*types.Pointer](t.Underlying())
}
