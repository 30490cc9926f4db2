package rewrite

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// stringBuilder turns a string that is extended again and again into a
// strings.Builder. String does not copy, so the variable may be read anywhere.
//
//	s := ""                        var s strings.Builder
//	for _, w := range words {      for _, w := range words {
//		s += w                         s.WriteString(w)
//	}                              }
//	return s                       return s.String()
func stringBuilder(s *site) (drafts []*draft) {
	for _, g := range s.growths(model.ContainerString) {
		drafts = append(drafts, (&building{draft: s.draft()}).write(g))
	}
	return drafts
}

// A building is the edit that puts a Builder in the place of one string variable.
type building struct {
	*draft
	v       *types.Var
	def     flow.Cursor
	builder string // its name, which is v's own unless v is a result
}

func (b *building) write(g flow.Growth) *draft {
	name, declared := b.Text(g.Container), false
	b.v = b.Var(g.Container)
	b.def, declared = b.Definition(b.v, g.At)
	switch {
	case !declared || !flow.Is[*ast.Ident](g.Container) || b.v.Kind() != types.LocalVar && b.v.Kind() != types.ResultVar:
		return b.refuse("%s is not a variable of the function's body", name)
	case !b.growsOften():
		return b.refuse("%s does not grow in a loop, or often enough without one", name)
	case !types.Identical(b.v.Type(), types.Typ[types.String]):
		return b.refuse("%s has a type of its own", name)
	}
	b.claim(safety.Built{Def: b.def})
	if b.v.Kind() == types.ResultVar {
		b.declareForResult()
	} else {
		b.declareInPlace()
	}
	var rewritten []ast.Node
	for use := range b.Uses(flow.Decl(b.def), b.v) {
		parent := use.Parent().Node()
		switch {
		case slices.Contains(rewritten, use.Node()):
		case b.AccessAt(use) == flow.Write:
			assign, ok := parent.(*ast.AssignStmt)
			if !ok || len(assign.Lhs) > 1 {
				return b.refuse("line %d gives %s a new value", b.Line(parent.Pos()), name)
			}
			if b.Appended(assign) != nil && assign.Tok == token.ASSIGN {
				rewritten = append(rewritten, ast.Unparen(b.Terms(assign.Rhs[0])[0]))
			}
			b.assign(use.Parent())
		case b.Builtin(parent) == "len":
			b.replace(parent, b.builder+".Len()")
		default:
			b.replace(use.Node(), b.builder+".String()")
		}
	}
	return b.describe("build %s with a strings.Builder", name)
}

// growsOften reports whether the string is extended by a loop, a function literal or at least three statements.
func (b *building) growsOften() bool {
	statements := 0
	for use := range b.Uses(flow.Decl(b.def), b.v) {
		assign, ok := use.Parent().Node().(*ast.AssignStmt)
		if ok && assign.Lhs[0] == use.Node() && b.Appended(assign) != nil {
			loop, inLoop := flow.Loop(use)
			if inLoop && !loop.Contains(b.def) || !flow.SameFunc(use, b.def) {
				return true
			}
			statements++
		}
	}
	return statements >= 3
}

func (s *site) isEmptyString(e ast.Expr) bool {
	value := s.Info.Types[e].Value
	return value != nil && value.Kind() == constant.String && constant.StringVal(value) == ""
}

// declareInPlace turns the declaration of the string into that of a builder with the same text.
func (b *building) declareInPlace() {
	stmt, value := flow.Statement(b.def), flow.Assigned(b.def)
	b.builder = b.v.Name()
	typed := b.builder + " " + b.qualifier("strings", b.def.Node().Pos()) + ".Builder"
	alone := false
	switch parent := b.def.Parent().Node().(type) {
	case *ast.AssignStmt:
		alone = len(parent.Lhs) == 1
	case *ast.ValueSpec:
		grouped := b.def.Parent().Parent().Node().(*ast.GenDecl).Lparen.IsValid()
		if len(parent.Names) == 1 && grouped && (value == nil || b.isEmptyString(value)) {
			b.replace(parent, typed)
			return
		}
		if len(parent.Names) > 1 && parent.Values == nil && !grouped {
			b.declareApart(stmt, parent, typed)
			return
		}
		alone = len(parent.Names) == 1 && !grouped
	}
	switch {
	case !alone || !flow.InList(stmt) || value != nil && named(flow.Find(b.def, value), b.builder) > 0:
		b.refuse("%s has no declaration to itself", b.builder)
	case value == nil || b.isEmptyString(value):
		b.replace(stmt.Node(), "var "+typed)
	default:
		b.edit(stmt.Node().Pos(), value.Pos(), "var "+typed+"\n"+b.builder+".WriteString(")
		b.edit(value.End(), stmt.Node().End(), ")")
	}
}

// declareApart takes the string out of var a, s string.
func (b *building) declareApart(stmt flow.Cursor, spec *ast.ValueSpec, typed string) {
	var others []string
	for _, name := range spec.Names {
		if name != b.def.Node() {
			others = append(others, name.Name)
		}
	}
	b.edit(spec.Pos(), spec.Names[len(spec.Names)-1].End(), strings.Join(others, ", "))
	b.after(stmt, "var "+typed)
}

// declareForResult declares a builder beside a named result, and spells out the returns that leave that unsaid.
func (b *building) declareForResult() {
	fn, _ := flow.Func(b.def)
	first, _ := flow.Body(fn).FirstChild()
	b.builder = b.freshLocal(b.v.Name()+"Builder", first)
	b.before(first, "var "+b.builder+" "+b.qualifier("strings", first.Node().Pos())+".Builder")
	var results []string
	for _, field := range b.def.Parent().Parent().Node().(*ast.FieldList).List {
		for _, name := range field.Names {
			results = append(results, name.Name)
		}
	}
	results[slices.Index(results, b.v.Name())] = b.builder + ".String()"
	for cur, ret := range flow.All[*ast.ReturnStmt](fn) {
		if ret.Results == nil && flow.IsResultOf(b.v, cur) {
			if slices.Contains(results, "_") {
				b.refuse("line %d returns a result that has no name", b.Line(ret.Pos()))
			}
			b.replace(ret, "return "+strings.Join(results, ", "))
			b.declare("the returns", fn)
		}
	}
}

// assign turns s += a + b into a write for each piece, or into one for them
// all if they cannot be divided. It turns s = a into a Reset and a write.
func (b *building) assign(stmt flow.Cursor) {
	assign, head := stmt.Node().(*ast.AssignStmt), ""
	terms := b.Appended(assign)
	dependent := func(term ast.Expr) bool { return b.Mentions(term, b.v) }
	if terms == nil {
		terms, head = assign.Rhs, b.builder+".Reset()\n"
		if b.isEmptyString(terms[0]) {
			b.replace(assign, b.builder+".Reset()")
			return
		}
		if dependent(terms[0]) || !flow.InList(stmt) || !b.Holds(safety.HalfBuilt{Def: b.def, Operands: terms}) {
			b.refuse("line %d gives %s a new value", b.Line(assign.Pos()), b.v.Name())
		}
	}
	pieces := b.pieces(terms...)
	claims := append(claimsOf(pieces), safety.HalfBuilt{Def: b.def, Operands: operandsOf(pieces)})
	fits := len(pieces) == 1 || flow.InList(stmt) && len(pieces) <= mostPieces
	if !fits || slices.ContainsFunc(terms, dependent) || !b.Holds(claims...) {
		b.edit(assign.Pos(), terms[0].Pos(), head+b.builder+".WriteString(")
		b.insert(assign.End(), ")")
		return
	}
	b.claim(claims...)
	var writes []string
	for _, p := range pieces {
		writes = append(writes, b.builder+"."+b.asWrite(p, onStack, stmt))
	}
	b.replace(assign, head+strings.Join(writes, "\n"))
}
