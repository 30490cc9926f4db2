package safety

import (
	"cmp"
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"

	"gotoll/internal/code/flow"
)

// This file has the claims about names, and about variables whose type changes.

// Syntax returns the file that holds pos.
func (p *Prover) Syntax(pos token.Pos) *ast.File {
	i := slices.IndexFunc(p.Meta.Syntax, func(f *ast.File) bool { return f.FileStart <= pos && pos <= f.FileEnd })
	return p.Meta.Syntax[i]
}

// Lookup returns what a name means at pos, or nil.
func (p *Prover) Lookup(name string, pos token.Pos) types.Object {
	file := p.Info.Scopes[p.Syntax(pos)]
	_, obj := cmp.Or(file.Innermost(pos), file).LookupParent(name, pos)
	return obj
}

// Means claims that new code at Pos uses a name for Object. A nil Object is one that the edit declares.
type Means struct {
	Name   string
	Pos    token.Pos
	Object types.Object
}

func (c Means) prove(p *Prover) *Violation {
	if p.Lookup(c.Name, c.Pos) != c.Object {
		return SameNames.violated("the name %s is shadowed at line %d", c.Name, p.Line(c.Pos))
	}
	if c.Object == nil || c.Object.Parent() == types.Universe {
		for _, file := range p.unseen() {
			if file.declares(c.Name) {
				return SameNames.violated("%s may declare the name %s", file.name, c.Name)
			}
		}
	}
	return nil
}

// Written claims that Code is put at Pos, and means each predeclared name in its usual sense.
type Written struct {
	Code string
	Pos  token.Pos
}

func (c Written) prove(p *Prover) *Violation {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(c.Code)), []byte(c.Code), nil, 0)
	for previous := token.ILLEGAL; previous != token.EOF; {
		_, tok, name := s.Scan()
		if obj := types.Universe.Lookup(name); tok == token.IDENT && previous != token.PERIOD && obj != nil {
			if v := (Means{name, c.Pos, obj}).prove(p); v != nil {
				return v
			}
		}
		previous = tok
	}
	return nil
}

// Portable claims that a node is moved or copied to Pos.
type Portable struct {
	Node ast.Node
	Pos  token.Pos
}

func (c Portable) prove(p *Prover) *Violation {
	selected := map[*ast.Ident]bool{} // these are not looked up in a scope
	for n := range ast.Preorder(c.Node) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			selected[n.Sel] = true
		case *ast.Ident:
			obj := p.Info.Uses[n]
			isFree := obj != nil && obj.Parent() != nil && !selected[n] && !flow.Within(obj.Pos(), c.Node)
			if isFree && p.Lookup(n.Name, c.Pos) != obj {
				return SameNames.violated("the name %s does not mean the same at line %d", n.Name, p.Line(c.Pos))
			}
		}
	}
	return nil
}

// Postponed claims that the declaration of one variable, whose identifier is
// Def, moves down to just ahead of a later statement.
type Postponed struct{ Def, To flow.Cursor }

func (c Postponed) prove(p *Prover) *Violation {
	decl, to, v := flow.Statement(c.Def), flow.Labelled(c.To), p.Var(expr(c.Def))
	movable := flow.InList(decl) && decl.Parent() == to.Parent() && p.onlyDeclares(decl)
	for def, id := range flow.All[*ast.Ident](decl) {
		movable = movable && (def == c.Def || p.Info.Defs[id] == nil)
	}
	for use := range p.Uses(decl.Parent(), v) {
		movable = movable && use.Node().Pos() > flow.Body(c.To).Node().Pos()
	}
	if !movable {
		return SameValues.violated("the size of %s is not known where it is declared", v.Name())
	}
	return Portable{decl.Node(), to.Node().Pos()}.prove(p)
}

// Confined claims that the local variable which Def declares is stored
// differently, or at other times, which only its own function's statements may see.
type Confined struct{ Def flow.Cursor }

func (c Confined) prove(p *Prover) *Violation {
	v := p.Var(expr(c.Def))
	if v.Kind() != types.LocalVar {
		return SameNames.violated("%s is not a variable of the function's body", v.Name())
	}
	for use := range p.Uses(flow.Decl(c.Def), v) {
		if !flow.SameFunc(use, c.Def) || p.AccessAt(use) == flow.Address {
			return NoNewSharing.violated("a pointer or a function literal shares %s", v.Name())
		}
	}
	return nil
}

// InSight claims that the package's loaded files hold every use of a variable or field.
type InSight struct{ Var *types.Var }

func (c InSight) prove(p *Prover) *Violation {
	name := c.Var.Name()
	if flow.IsLocal(c.Var) {
		return nil
	}
	if c.Var.Pkg() != p.Types || c.Var.Embedded() || p.isImported(c.Var) {
		return SameNames.violated("other packages can use %s", name)
	}
	for _, file := range p.unseen() {
		if file.mentions(name) {
			return SameNames.violated("%s, which is not part of this build, may use %s", file.name, name)
		}
	}
	// Structs with the same fields convert to each other, and then a field has two declarations.
	if owner := p.owner(c.Var); owner != nil {
		for cur, spec := range flow.All[*ast.StructType](p.Root) {
			if other := p.Info.TypeOf(spec); other != owner && types.IdenticalIgnoreTags(other, owner) {
				return SameNames.violated("the struct at %s could stand for the one with %s", p.Place(cur), name)
			}
		}
	}
	return nil
}

// isImported reports whether another package could name obj.
func (p *Prover) isImported(obj types.Object) bool { return obj.Exported() && p.Types.Name() != "main" }

// owner returns the struct of this package that declares a field, or nil.
func (p *Prover) owner(field *types.Var) types.Type {
	for _, spec := range flow.All[*ast.StructType](p.Root) {
		if t, ok := p.Info.TypeOf(spec).(*types.Struct); ok && slices.Contains(slices.Collect(t.Fields()), field) {
			return t
		}
	}
	return nil
}
