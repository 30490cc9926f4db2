package safety

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/inspect"
)

// This file has the claims that change where a local variable or a function literal lives.

// A Tail is a statement and those that follow it in its block or clause.
type Tail struct{ From flow.Cursor }

// Contains reports whether cur is in the tail.
func (t Tail) Contains(cur flow.Cursor) bool {
	return t.From.Parent().Contains(cur) && cur.Node().Pos() >= t.From.Node().Pos()
}

// Relocated claims that a tail works on a copy of the variable that Def declares, made at its start.
type Relocated struct {
	Def flow.Cursor
	In  Tail
}

func (c Relocated) prove(p *Prover) *Violation {
	v, from := p.Var(expr(c.Def)), c.In.From
	switch {
	case v.Kind() == types.ResultVar:
		return SameValues.violated("%s is a result, which a return reads", v.Name())
	case !inspect.IsStatement(from) || !flow.SameFunc(c.Def, from) || flow.HasGoto(flow.Decl(from)):
		return SameValues.violated("%s could be used again after its copy has changed", v.Name())
	case mustNotBeCopied(v.Type()):
		return NoNewSharing.violated("%s holds a lock or the like, which must not be copied", v.Name())
	case !p.Fixed(v, from) && !p.isDeadAfter(v, from):
		return SameValues.violated("%s may be used again after the branch at %s", v.Name(), p.Place(from))
	}
	return nil
}

// mustNotBeCopied matches what vet's copylocks does, and types that are not known yet.
func mustNotBeCopied(t types.Type) bool {
	if flow.Is[*types.TypeParam](types.Unalias(t)) {
		return true
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		return mustNotBeCopied(u.Elem())
	case *types.Struct:
		lock, _, _ := types.LookupFieldOrMethod(t, true, nil, "Lock")
		inField := func(f *types.Var) bool { return mustNotBeCopied(f.Type()) }
		return lock != nil || slices.ContainsFunc(slices.Collect(u.Fields()), inField)
	}
	return false
}

// isDeadAfter reports whether no statement outside the tail from a statement on can mention v once that has begun.
func (p *Prover) isDeadAfter(v *types.Var, from flow.Cursor) bool {
	// renews reports whether each trip of a loop has a v of its own, which owes nothing to the last.
	renews := func(loop flow.Cursor) bool {
		ranged := flow.Is[*ast.RangeStmt](loop.Node()) && flow.Within(v.Pos(), loop.Node()) && p.AtLeast(loop, "go1.22")
		return ranged || flow.Within(v.Pos(), flow.Body(loop).Node())
	}
	ends := func(stmt flow.Cursor) bool {
		switch n := stmt.Node().(type) {
		case *ast.ExprStmt:
			return p.Builtin(n.X) == "panic"
		case *ast.BranchStmt:
			loop, _ := flow.Loop(stmt)
			return n.Tok == token.CONTINUE && n.Label == nil && renews(loop)
		}
		return flow.Is[*ast.ReturnStmt](stmt.Node())
	}
	jumps := false // whether control may skip the end of a list
	for cur := from; ; cur = cur.Parent() {
		switch cur.ParentEdgeKind() {
		case edge.FuncDecl_Body, edge.FuncLit_Body:
			return true
		case edge.ForStmt_Body, edge.RangeStmt_Body:
			return renews(cur.Parent())
		}
		if !inspect.IsStatement(cur) {
			continue
		}
		for stmt, ok := cur, true; ok; stmt, ok = stmt.NextSibling() {
			if cur != from && stmt == cur {
				continue
			}
			if cur != from && p.Mentions(stmt.Node(), v) {
				return false
			}
			for at, branch := range flow.All[*ast.BranchStmt](stmt) {
				if branch.Tok == token.FALLTHROUGH {
					return false
				}
				jumps = jumps || !ends(at)
			}
			if !jumps && ends(stmt) {
				return true
			}
		}
	}
}

// Unshared claims that outside some tails, nothing holds on to the variable that Def declares.
type Unshared struct {
	Def    flow.Cursor
	Except []Tail
}

func (c Unshared) prove(p *Prover) *Violation {
	for _, use := range p.Holders(c.Def) {
		if !slices.ContainsFunc(c.Except, func(t Tail) bool { return t.Contains(use) }) {
			return NoNewSharing.violated("%s may keep the address of %s", p.Place(use), p.Text(c.Def.Node()))
		}
	}
	return nil
}

// Holders returns the uses of a variable whose address may outlast their statement.
func (p *Prover) Holders(def flow.Cursor) (uses []flow.Cursor) {
	v := p.Var(expr(def))
	for use := range p.Uses(flow.Decl(def), v) {
		literal, _ := flow.Func(use)
		captured := !flow.SameFunc(use, def) && p.IsCapturedByReference(v, literal)
		if captured || p.AccessAt(use) == flow.Address && !p.IsBorrowed(use) {
			uses = append(uses, use)
		}
	}
	return uses
}

// Merged claims that the variables which Defs declare become the fields of one
// struct. That is declared ahead of the first, and their declarations become assignments.
type Merged struct{ Defs []flow.Cursor }

func (c Merged) prove(p *Prover) *Violation {
	const mostBytes = 1024 // they are all allocated with the first
	first, size := flow.Statement(c.Defs[0]), int64(0)
	if flow.HasGoto(flow.Decl(first)) {
		return SameValues.violated("a goto could repeat a declaration")
	}
	for _, def := range c.Defs {
		v, decl := p.Var(expr(def)), flow.Statement(def)
		if v.Kind() != types.LocalVar || !flow.InList(decl) || decl.Parent() != first.Parent() {
			return SameValues.violated("%s is not declared as often as the others", v.Name())
		}
		size += p.Size(v.Type())
		if size > mostBytes || flow.IsGeneric(v.Type()) {
			return NoNewWork.violated("%s may be too large to allocate early", v.Name())
		}
		for other := range def.Parent().Children() {
			id, _ := other.Node().(*ast.Ident)
			if p.Info.Defs[id] != nil && id.Name != "_" && !slices.Contains(c.Defs, other) {
				return SameNames.violated("%s is declared together with %s", v.Name(), id.Name)
			}
		}
		for use := range p.Uses(decl.Parent(), v) {
			if assign, ok := use.Parent().Node().(*ast.AssignStmt); ok && assign.Tok == token.DEFINE &&
				use.ParentEdgeKind() == edge.AssignStmt_Lhs {
				return SameNames.violated("%s declares %s again", p.Place(use), v.Name())
			}
			if p.AccessAt(use) == flow.Address && !worksAsField(v.Type(), use) {
				return SameResults.violated("%s may need %s to be an object of its own", p.Place(use), v.Name())
			}
		}
	}
	return nil
}

// worksAsField matches the methods of types that are made to be fields. Other
// code may set a finalizer on a pointer, or need it aligned for 64-bit atomics.
func worksAsField(t types.Type, use flow.Cursor) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && use.ParentEdgeKind() == edge.SelectorExpr_X && named.Obj().Pkg() != nil &&
		slices.Contains([]string{"sync", "sync/atomic", "bytes", "strings"}, named.Obj().Pkg().Path())
}

// MadeOnce claims that a function literal is evaluated once, ahead of a loop, in place of on each trip.
// A function has no state but the variables that it captures, and no identity that code can compare.
type MadeOnce struct{ Literal, Loop flow.Cursor }

func (c MadeOnce) prove(p *Prover) *Violation {
	for _, id := range flow.All[*ast.Ident](c.Literal) {
		obj := p.Info.Uses[id]
		if obj != nil && flow.Within(obj.Pos(), c.Loop.Node()) && !flow.Within(obj.Pos(), c.Literal.Node()) {
			return SameValues.violated("the function literal uses %s, which belongs to the loop", id.Name)
		}
	}
	return Portable{c.Literal.Node(), flow.Labelled(c.Loop).Node().Pos()}.prove(p)
}
