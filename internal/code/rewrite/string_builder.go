package rewrite

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// stringBuilder turns a string that a loop extends into a strings.Builder.
// String does not copy, so the variable may be read anywhere.
//
//	s := ""                        var s strings.Builder
//	for _, w := range words {      for _, w := range words {
//		s += w                         s.WriteString(w)
//	}                              }
//	return s                       return s.String()
func stringBuilder(s *site) (drafts []*draft) {
	for _, g := range s.growths(model.ContainerString) {
		drafts = append(drafts, toBuilder(s.draft(), g))
	}
	return drafts
}

func toBuilder(d *draft, g flow.Growth) *draft {
	name, v := d.Text(g.Container), d.Var(g.Container)
	def, declared := d.Definition(v, g.At)
	loop, inLoop := flow.Loop(g.At)
	switch {
	case !inLoop:
		return d.refuse("%s does not grow in a loop here", name)
	case !declared || v.Kind() != types.LocalVar || !flow.Is[*ast.Ident](g.Container):
		return d.refuse("%s is not a variable of the function's body", name)
	case loop.Contains(def):
		return d.refuse("%s is made afresh on each trip of the loop", name)
	case !types.Identical(v.Type(), types.Typ[types.String]):
		return d.refuse("%s has a type of its own", name)
	}
	d.claim(safety.Confined{Def: def})
	declareBuilder(d, def, name)
	rewritten := map[ast.Node]bool{}
	for use := range d.Uses(flow.Decl(def), v) {
		parent := use.Parent().Node()
		switch {
		case rewritten[use.Node()]:
		case d.AccessAt(use) == flow.Write:
			assign, ok := parent.(*ast.AssignStmt)
			switch {
			case ok && d.Appended(assign) != nil:
				if assign.Tok == token.ASSIGN {
					rewritten[ast.Unparen(leftmost(assign.Rhs[0]))] = true
				}
				writeTerms(d, use.Parent(), v)
			case ok && len(assign.Lhs) == 1 && d.isEmptyString(assign.Rhs[0]):
				d.replace(assign, name+".Reset()")
			default:
				return d.refuse("line %d gives %s a new value", d.Line(parent.Pos()), name)
			}
		case d.Builtin(parent) == "len":
			d.replace(parent, name+".Len()")
		default:
			d.replace(use.Node(), name+".String()")
		}
	}
	return d.describe("build %s with a strings.Builder", name)
}

func leftmost(e ast.Expr) ast.Expr {
	if sum, ok := e.(*ast.BinaryExpr); ok {
		return leftmost(sum.X)
	}
	return e
}

func (s *site) isEmptyString(e ast.Expr) bool {
	value := s.Info.Types[e].Value
	return value != nil && value.Kind() == constant.String && constant.StringVal(value) == ""
}

// declareBuilder turns the declaration of the string into that of a builder with the same text.
func declareBuilder(d *draft, def flow.Cursor, name string) {
	stmt, value := flow.Statement(def), flow.Assigned(def)
	builder := d.qualifier("strings", def.Node().Pos()) + ".Builder"
	alone := false
	switch parent := def.Parent().Node().(type) {
	case *ast.AssignStmt:
		alone = len(parent.Lhs) == 1
	case *ast.ValueSpec:
		grouped := def.Parent().Parent().Node().(*ast.GenDecl).Lparen.IsValid()
		if len(parent.Names) == 1 && grouped && (value == nil || d.isEmptyString(value)) {
			d.replace(parent, name+" "+builder)
			return
		}
		alone = len(parent.Names) == 1 && !grouped
	}
	if !alone || !flow.InList(stmt) || value != nil && named(flow.Find(def, value), name) > 0 {
		d.refuse("%s has no declaration to itself", name)
		return
	}
	text := "var " + name + " " + builder
	if value == nil || d.isEmptyString(value) {
		d.replace(stmt.Node(), text)
		return
	}
	d.edit(stmt.Node().Pos(), value.Pos(), text+"\n"+name+".WriteString(")
	d.edit(value.End(), stmt.Node().End(), ")")
}

// writeTerms turns s += a + b into a WriteString for each term, or into one
// for them all if the terms cannot be split or there is room for only one statement.
func writeTerms(d *draft, stmt flow.Cursor, v *types.Var) {
	assign := stmt.Node().(*ast.AssignStmt)
	terms, write := d.Appended(assign), v.Name()+".WriteString("
	d.edit(assign.Pos(), terms[0].Pos(), write)
	dependent := func(term ast.Expr) bool { return d.Mentions(term, v) }
	split := safety.Regrouped{Exprs: terms, At: stmt}
	if flow.InList(stmt) && !slices.ContainsFunc(terms, dependent) && d.Holds(split) {
		d.claim(split)
		for i := 1; i < len(terms); i++ {
			d.edit(terms[i-1].End(), terms[i].Pos(), ")\n"+write)
		}
	}
	d.insert(assign.End(), ")")
}
