package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// mostMeasured limits the bytes reserved on the strength of one workload.
const mostMeasured = 16 << 10

// asMeasured says in a description where a capacity comes from.
const asMeasured = "the capacity that it was measured to grow to"

// reserve starts a local slice or buffer at the capacity that it was measured
// to grow to, for one whose size no loop's bound gives.
//
//	fields := []field{}      fields := make([]field, 0, 16)
func reserve(s *site) (drafts []*draft) {
	for _, g := range s.growths(model.ContainerSlice, model.ContainerBuilder, model.ContainerBuffer) {
		v := s.Var(g.Container)
		def, declared := s.Definition(v, g.At)
		isOwn := declared && (v.Kind() == types.LocalVar || v.Kind() == types.ResultVar)
		if !isOwn || s.req.Bytes == 0 || s.Presized(g) {
			continue // presizing has said why not
		}
		d := s.draft()
		switch {
		case s.req.Bytes > mostMeasured:
			d.refuse("the %d bytes that %s grows to here are too many to reserve for every input", s.req.Bytes, v.Name())
		case g.Kind == model.ContainerSlice:
			d.reserveSlice(g, def)
		default:
			d.clip(g.Container, d.Clip(safety.Grown{Growth: g}))
			d.after(flow.Statement(def), fmt.Sprintf("%s.Grow(%d)", v.Name(), s.req.Bytes))
			d.describe("start %s with room for %d bytes, %s", v.Name(), s.req.Bytes, asMeasured)
		}
		drafts = append(drafts, d)
	}
	return drafts
}

func (d *draft) reserveSlice(g flow.Growth, def flow.Cursor) *draft {
	name := d.Text(g.Container)
	loop, inLoop := flow.Loop(g.At)
	if !inLoop || loop.Contains(def) || !d.AppendsTo(g.At, g.Container) || !flow.SameFunc(def, g.At) {
		return d.refuse("%s is not filled by a loop of its own function", name)
	}
	n := d.measuredElements(g.Container)
	room := safety.Room{Growth: g, Made: flow.Statement(def)}
	if value := flow.Assigned(def); d.IsEmpty(value) {
		d.replace(value, d.makeSlice(g.Container, def, n))
	} else {
		room.Made = flow.Statement(g.At)
		d.claim(safety.MadeEarly{Growth: g, At: room.Made})
		d.before(room.Made, guarded(name+" == nil", name+" = "+d.makeSlice(g.Container, room.Made, n)))
	}
	d.claimRoom(room)
	return d.describe("start %s with room for %d elements, %s", name, n, asMeasured)
}

// measuredElements is the capacity that a slice was measured to grow to.
func (d *draft) measuredElements(container ast.Expr) int64 {
	slice, ok := d.Underlying(container).(*types.Slice)
	if !ok || d.Size(slice.Elem()) <= 0 || d.req.Bytes < 2*d.Size(slice.Elem()) {
		d.refuse("%s was not measured to hold more than one element", d.Text(container))
		return 0
	}
	return d.req.Bytes / d.Size(slice.Elem())
}
