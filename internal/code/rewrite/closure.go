package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// closure makes a function literal that escapes take fewer allocations. It
// takes one for itself, and one for each variable that it captures by reference.
// The line may be that of the literal or of such a variable.
func closure(s *site) (drafts []*draft) {
	if len(s.nodes) == 0 {
		return nil
	}
	for literal := range flow.All[*ast.FuncLit](flow.Decl(s.nodes[0])) {
		all, shared := s.captures(literal)
		onLine := func(cur flow.Cursor) bool { return slices.Contains(s.nodes, cur) }
		if len(all) == 0 || !onLine(literal) && !slices.ContainsFunc(shared, onLine) || !s.escapes(literal) {
			continue
		}
		if loop, ok := flow.Loop(literal); ok && onLine(literal) {
			drafts = append(drafts, s.draft().makeOnce(literal, loop))
		}
		for _, def := range shared {
			v, tail := s.Var(def.Node().(*ast.Ident)), safety.Tail{From: safety.First{Expr: literal}.Statement()}
			if onLine(def) && s.Fixed(v, literal) && s.Size(v.Type()) <= 128 {
				d := s.draft()
				d.claim(safety.Unshared{Def: def, Except: []safety.Tail{tail}})
				d.copyVariable(def, tail, "A copy that never changes is captured by value.")
				drafts = append(drafts, d.describe("capture %s by value", v.Name()))
			}
		}
		for _, group := range s.mergeable(shared) {
			if onLine(literal) || slices.ContainsFunc(group, onLine) {
				drafts = append(drafts, s.draft().merge(group))
			}
		}
	}
	return drafts
}

// captures returns the declarations of the variables that a literal captures, and of those that it does by reference.
func (s *site) captures(literal flow.Cursor) (all, shared []flow.Cursor) {
	for def, id := range flow.All[*ast.Ident](flow.Decl(literal)) {
		v, _ := s.Info.Defs[id].(*types.Var)
		if flow.IsLocal(v) && id.Pos() < literal.Node().Pos() && s.Mentions(literal.Node(), v) {
			all = append(all, def)
			if s.IsCapturedByReference(v, literal) {
				shared = append(shared, def)
			}
		}
	}
	return all, shared
}

func (s *site) escapes(made flow.Cursor) bool {
	for range s.Leaks(made) {
		return true
	}
	return false
}

// makeOnce moves a literal ahead of its loop.
func (d *draft) makeOnce(literal, loop flow.Cursor) *draft {
	d.claim(safety.MadeOnce{Literal: literal, Loop: loop})
	d.describe("make the function literal once, ahead of the loop")
	// A variable that is only a name for the literal moves with it.
	if assign, ok := literal.Parent().Node().(*ast.AssignStmt); ok && assign.Tok == token.DEFINE && len(assign.Lhs) == 1 {
		v, stmt := d.Var(assign.Lhs[0]), literal.Parent()
		isOnly := named(flow.Decl(loop), v.Name()) == 1+len(slices.Collect(d.Uses(loop, v)))
		if flow.InList(stmt) && isOnly && d.Fixed(v, stmt) && d.Lookup(v.Name(), loop.Node().Pos()) == nil {
			above, beside := d.cut(assign)
			d.before(loop, above+d.source(assign)+beside)
			return d
		}
	}
	name := "fn"
	switch kind, i := literal.ParentEdge(); {
	case literal.Parent().ParentEdgeKind() == edge.GoStmt_Call:
		name = "work"
	case kind == edge.CallExpr_Args:
		sig, ok := d.Underlying(literal.Parent().Node().(*ast.CallExpr).Fun).(*types.Signature)
		if ok && i < sig.Params().Len() && len(sig.Params().At(i).Name()) > 1 {
			name = sig.Params().At(i).Name()
		}
	}
	name = d.freshLocal(name, loop)
	d.before(loop, name+" := "+d.source(literal.Node()))
	d.replace(literal.Node(), name)
	return d
}

// mergeable groups the variables that could be fields of one struct by the block that declares them.
// Groups of one are left out.
func (s *site) mergeable(defs []flow.Cursor) (groups [][]flow.Cursor) {
	for _, def := range defs {
		stmt := flow.Statement(def)
		together := slices.DeleteFunc(slices.Clone(defs), func(d flow.Cursor) bool { return flow.Statement(d) != stmt })
		if !s.Holds(safety.Merged{Defs: together}) {
			continue
		}
		i := slices.IndexFunc(groups, func(g []flow.Cursor) bool { return flow.Statement(g[0]).Parent() == stmt.Parent() })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], def)
	}
	return slices.DeleteFunc(groups, func(g []flow.Cursor) bool { return len(g) < 2 })
}

// merge turns variables into the fields of one struct.
func (d *draft) merge(defs []flow.Cursor) *draft {
	d.claim(safety.Merged{Defs: defs})
	first := flow.Statement(defs[0])
	owner, start := d.freshLocal("state", first), d.top(first.Node())
	if d.startsLine(start) {
		start = d.lineStart(start)
	}
	var names, fields []string
	for i, def := range defs {
		id := def.Node().(*ast.Ident)
		var above, beside string
		switch decl := def.Parent().Node().(type) {
		case *ast.AssignStmt:
			d.replace(id, owner+"."+id.Name)
			if i == 0 || defs[i-1].Parent() != def.Parent() {
				d.edit(decl.TokPos, decl.TokPos+token.Pos(len(":=")), "=")
			}
		case *ast.ValueSpec:
			if i == 0 || defs[i-1].Parent() != def.Parent() {
				above, beside = d.undeclare(def.Parent(), owner, defs)
			}
		}
		names = append(names, id.Name)
		fields = append(fields, above+id.Name+" "+d.spell(d.Info.Defs[id].Type(), first.Node().Pos())+beside)
		for use := range d.Uses(first.Parent(), d.Info.Defs[id]) {
			d.replace(use.Node(), owner+"."+id.Name)
		}
	}
	d.insert(start, fmt.Sprintf("// One struct takes one allocation, where each captured variable would take its own.\n"+
		"var %s struct {\n%s\n}\n", owner, strings.Join(fields, "\n")))
	return d.describe("capture %s in one struct", strings.Join(names, ", "))
}

// undeclare turns a var declaration into an assignment to owner's fields.
// One without values is deleted, and then its comments are returned.
func (d *draft) undeclare(cur flow.Cursor, owner string, defs []flow.Cursor) (above, beside string) {
	spec, stmt := cur.Node().(*ast.ValueSpec), flow.Statement(cur).Node()
	stays := func(other ast.Spec) bool {
		return !slices.ContainsFunc(defs, func(def flow.Cursor) bool { return def.Parent().Node() == other })
	}
	switch group := cur.Parent().Node().(*ast.GenDecl); {
	case group.Lparen.IsValid() && spec.Values != nil:
		d.refuse("line %d gives a value within a group of declarations", d.Line(spec.Pos()))
	case slices.ContainsFunc(group.Specs, stays):
		return d.cut(spec)
	case spec.Values == nil && spec == group.Specs[0]:
		return d.cut(stmt)
	case spec.Values == nil:
		return "", ""
	}
	var targets []string
	for _, id := range spec.Names {
		if id.Name == "_" {
			d.refuse("line %d declares a blank variable", d.Line(id.Pos()))
		}
		targets = append(targets, owner+"."+id.Name)
	}
	d.edit(stmt.Pos(), spec.Values[0].Pos(), strings.Join(targets, ", ")+" = ")
	return "", ""
}
