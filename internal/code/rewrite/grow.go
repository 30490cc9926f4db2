package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// The edits here take a size that is at hand as a guess. The counts of a run then show if it was a good one.

// growForFile sizes a buffer before the rest of a file is copied to it.
//
//	if info, err := f.Stat(); err == nil && info.Size() < 1<<30 {
//		buf.Grow(int(info.Size()) + bytes.MinRead)
//	}
//	io.Copy(&buf, f)
func growForFile(s *site) (drafts []*draft) {
	for _, cur := range s.calls() {
		call := cur.Node().(*ast.CallExpr)
		if !slices.Contains([]string{"io.Copy", "io.CopyBuffer", "bytes.(*Buffer).ReadFrom"}, s.Callee(call)) {
			continue
		}
		operands := s.Operands(call)
		if len(operands) < 2 || flow.TypeName(s.Info.TypeOf(operands[0])) != "bytes.Buffer" ||
			flow.TypeName(s.Info.TypeOf(operands[1])) != "os.File" {
			continue
		}
		d, buffer, file := s.draft(), flow.WithoutAddress(operands[0]), operands[1]
		first := safety.First{Expr: cur}
		d.claim(first, safety.SizedForFile{Copy: cur, Buffer: buffer, File: file})
		taken := func(name string) bool { return name == d.Text(file) || named(flow.Find(cur, buffer), name) > 0 }
		info, err := numbered("info", taken), numbered("err", taken)
		d.before(first.Statement(), fmt.Sprintf("if %[1]s, %[2]s := %[3]s.Stat(); %[2]s == nil && %[1]s.Mode().IsRegular() && "+
			"%[1]s.Size() < 1<<30 {\n%[4]s.Grow(int(%[1]s.Size()) + %[5]s.MinRead) // so that the copy need not grow it\n}",
			info, err, d.source(file), d.source(buffer), d.qualifier("bytes", call.Pos())))
		drafts = append(drafts, d.describe("grow %s to the size of the file before it is read", d.Text(buffer)))
	}
	return drafts
}

// growLikeInput gives a local buffer room for as many bytes as a text that its loop works through.
//
//	var b strings.Builder
//	b.Grow(len(s))
//	for i := 0; i < len(s); {
func growLikeInput(s *site) (drafts []*draft) {
	for _, g := range s.growths(model.ContainerBuilder, model.ContainerBuffer) {
		loop, inLoop := flow.Loop(g.At)
		l, isLocal := s.localAt(g.Container, g.At)
		if !inLoop || !isLocal || loop.Contains(l.def) || s.Presized(g) || !flow.SameFunc(l.def, g.At) {
			continue
		}
		for outer, ok := flow.Loop(loop); ok && !outer.Contains(l.def); outer, ok = flow.Loop(outer) {
			loop = outer
		}
		for _, input := range s.textsWalked(loop) {
			d, length := s.draft(), "len("+input.Name+")"
			d.clip(g.Container, d.Clip(safety.Grown{Growth: g, Loop: loop}))
			d.claim(safety.LengthRead{Of: input, At: loop})
			d.before(loop, l.Name()+".Grow("+length+")")
			drafts = append(drafts, d.describe("start %s with room for %s bytes", l.Name(), length))
		}
	}
	return drafts
}

// textsWalked returns the local strings and byte slices from before a loop that its header names.
func (s *site) textsWalked(loop flow.Cursor) (texts []*ast.Ident) {
	for cur, id := range flow.All[*ast.Ident](loop) {
		v := s.Var(id)
		if !flow.IsLocal(v) || flow.Body(loop).Contains(cur) || flow.Within(v.Pos(), loop.Node()) {
			continue
		}
		isText := flow.IsString(v.Type()) || types.Identical(v.Type().Underlying(), types.NewSlice(types.Typ[types.Byte]))
		if isText && !slices.ContainsFunc(texts, func(other *ast.Ident) bool { return s.Var(other) == v }) {
			texts = append(texts, id)
		}
	}
	return texts
}

// growForLoop gives a slice that outlives the function room for all that a loop appends, once it is full.
//
//	for _, r := range rows {
//		if len(t.names) == cap(t.names) {
//			t.names = slices.Grow(t.names, len(rows))
//		}
//		t.names = append(t.names, r.name)
func growForLoop(s *site) (drafts []*draft) {
	for _, g := range s.growths(model.ContainerSlice) {
		loop, inLoop := flow.Loop(g.At)
		if _, isOwn := s.StartsEmpty(g); isOwn || !inLoop || !flow.Body(loop).Contains(g.At) || !s.EveryTrip(loop, g.At) {
			continue
		}
		bound, ok := s.BoundOf(loop)
		if !ok || !bound.Length || bound.Offset != 0 || !s.IsPath(g.Container) || !s.AtLeast(g.At, "go1.21") {
			continue
		}
		d, name, stmt := s.draft(), s.source(g.Container), flow.Statement(g.At)
		d.needPlainAppend(g)
		d.claim(safety.KeptRoom{Growth: g}, safety.StoredFirst{Growth: g, Empty: true},
			safety.BoundRead{Bound: bound, Loop: loop, At: stmt},
			safety.Reserved{Growth: g, Loop: loop, Bound: bound, Bytes: d.ElementSize(d.Info.TypeOf(g.Container))})
		d.before(stmt, guarded(fmt.Sprintf("len(%[1]s) == cap(%[1]s)", name), fmt.Sprintf("%[1]s = %[2]s.Grow(%[1]s, %[3]s)",
			name, d.qualifier("slices", stmt.Node().Pos()), bound.Spell(d.source(bound.Of)))))
		drafts = append(drafts, d.describe("grow %s once for the whole loop", d.Text(g.Container)))
	}
	return drafts
}
