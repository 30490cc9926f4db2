package safety

import (
	"cmp"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// This file has the claims that give a local slice other memory than it had.

// Carved claims that a small result of the call Make is cut from a new array,
// with the same length and capacity. No program can tell, but a slice that is
// kept would keep the whole array.
type Carved struct{ Make flow.Cursor }

func (c Carved) prove(p *Prover) *Violation {
	l := p.newLife(flow.Decl(c.Make))
	l.follow(c.Make)
	if len(l.streams) > 0 {
		return NoNewWork.violated("the call at %s would move the array to the heap", p.Place(l.streams[0]))
	}
	stored := l.stored
	for _, result := range l.returned {
		stored = cmp.Or(stored, p.storedByCaller(result))
	}
	if found(stored) {
		return NoNewWork.violated("the slice is kept at %s, and would keep the whole array", p.Place(stored))
	}
	return nil
}

// storedByCaller returns a place where a function's result may outlive its caller, or the zero cursor.
func (p *Prover) storedByCaller(result flow.Cursor) flow.Cursor {
	around, _ := flow.Func(result)
	decl, ok := around.Node().(*ast.FuncDecl)
	if !ok || decl.Name.IsExported() {
		return result
	}
	_, i := result.ParentEdge()
	for cur, id := range flow.All[*ast.Ident](p.Root) {
		// The name stands also for the methods of interfaces.
		if id.Name != decl.Name.Name || !flow.Is[*types.Func](p.Info.Uses[id]) {
			continue
		}
		name, l := flow.WholeName(cur), p.newLife(flow.Decl(cur))
		if name.ParentEdgeKind() != edge.CallExpr_Fun {
			return name
		}
		l.result(name.Parent(), i)
		if found(l.stored) || len(l.returned) > 0 {
			return name
		}
	}
	return flow.Cursor{}
}

// Started claims that the local slice which Def declares starts with spare capacity, and is not nil.
type Started struct{ Def flow.Cursor }

func (c Started) prove(p *Prover) *Violation {
	l := p.lifeOf(c.Def, flow.Decl(c.Def))
	return l.endsUnseen(p.Text(c.Def.Node()))
}

// Reset claims that the variable which Def declares in a loop's body gets, on each
// trip, the memory of the last one, emptied or zeroed. With Exact, it
// also has the capacity that it had, and is nil only if it was.
type Reset struct {
	Def   flow.Cursor
	Exact bool
}

func (c Reset) prove(p *Prover) *Violation {
	v := p.Var(expr(c.Def))
	loop, _ := flow.Loop(c.Def)
	for use := range p.Uses(loop, v) {
		isElement := use.ParentEdgeKind() == edge.IndexExpr_X
		if p.AccessAt(use) == flow.Write && !isElement && (c.Exact || !p.keepsMemory(flow.Assigned(use), v)) {
			return NoNewSharing.violated("%s gives %s other memory, which the next trip would overwrite",
				p.Place(use), v.Name())
		}
	}
	l := p.lifeOf(c.Def, flow.Body(loop))
	if c.Exact {
		return l.ends(v.Name())
	}
	return l.endsUnseen(v.Name())
}

// Borrowed claims that the variable which Def declares, once in each call of its function, gets memory that another
// call has finished with, emptied or zeroed. A call that is deferred at Def gives it back.
type Borrowed struct{ Def flow.Cursor }

func (c Borrowed) prove(p *Prover) *Violation {
	v := p.Var(expr(c.Def))
	fn, _ := flow.Func(c.Def)
	if flow.HasGoto(fn) {
		return SameOrder.violated("a goto could repeat the declaration of %s", v.Name())
	}
	if writes := p.Writes(v, c.Def); len(writes) > 0 && !flow.Is[*types.Array](v.Type()) {
		return NoNewSharing.violated("%s gives %s other memory, which the next call would overwrite",
			p.Place(writes[0]), v.Name())
	}
	l := p.lifeOf(c.Def, fn)
	if flow.TypeName(v.Type()) == "bytes.Buffer" {
		return l.endsUnseen(v.Name())
	}
	return l.ends(v.Name())
}

// keepsMemory matches a value that is a part of the slice v, or v with more appended.
func (p *Prover) keepsMemory(value ast.Expr, v *types.Var) bool {
	switch e := ast.Unparen(value).(type) {
	case *ast.SliceExpr:
		return p.keepsMemory(e.X, v)
	case *ast.CallExpr:
		return (p.Builtin(e) == "append" || p.isLibraryAppend(e)) && p.keepsMemory(e.Args[0], v)
	}
	return p.Var(value) == v
}
