package rewrite

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// hoist makes a pure call once, ahead of the loop that repeats it:
//
//	for _, s := range all {             lowerTerm := strings.ToLower(term)
//		use(s, strings.ToLower(term))   for _, s := range all {
//	}                                       use(s, lowerTerm)
//	                                    }
//
// With constant arguments it goes to package level. A call that is not harmless
// ahead of the loop is made on the first trip that reaches it.
func hoist(s *site) (drafts []*draft) {
	var moved []flow.Cursor
	for _, cur := range slices.Backward(s.calls()) {
		call := cur.Node().(*ast.CallExpr)
		_, inFunc := flow.Func(cur)
		_, inLoop := flow.Loop(cur)
		repeats := inFunc && (inLoop || s.FromConstants(call))
		holdsIt := func(outer flow.Cursor) bool { return outer.Contains(cur) }
		if !repeats || !s.PurityOf(call).Allocates || slices.ContainsFunc(moved, holdsIt) {
			continue
		}
		d := hoistCall(s, cur)
		if d.refusal == nil && s.Holds(d.claims...) {
			moved = append(moved, cur)
		}
		drafts = append(drafts, d)
	}
	slices.Reverse(drafts)
	return drafts
}

func hoistCall(s *site, cur flow.Cursor) *draft {
	d, call := s.draft(), cur.Node().(*ast.CallExpr)
	text := s.Text(call)
	switch kind := flow.Parenthesized(cur).ParentEdgeKind(); {
	case flow.Is[*types.Tuple](s.Info.TypeOf(call)):
		return d.refuse("%s has more than one result", text)
	case kind == edge.ExprStmt_X, kind == edge.GoStmt_Call, kind == edge.DeferStmt_Call:
		return d.refuse("the result of %s is not used", text)
	}
	loop, inLoop := flow.Loop(cur)
	if s.FromConstants(call) {
		if global := hoistToPackage(s, cur); !inLoop || s.Holds(global.claims...) {
			return global
		}
	}
	if flow.Is[*ast.ReturnStmt](flow.Statement(cur).Node()) {
		return d.refuse("%s runs at most once, as the function returns", text)
	}
	ahead := func(loop flow.Cursor) bool { return s.Holds(safety.Ahead{Expr: call, Of: loop}) }
	for outer, ok := flow.Loop(loop); ok; outer, ok = flow.Loop(outer) {
		if !s.Holds(safety.Reused{Expr: call, Loop: outer}) || ahead(loop) && !ahead(outer) {
			break
		}
		loop = outer
	}
	d.claim(safety.Reused{Expr: call, Loop: loop}, safety.OneCopy{Value: cur})
	if !ahead(loop) && flow.Body(loop).Contains(cur) {
		return d.hoistLazily(cur, loop)
	}
	d.claim(safety.Ahead{Expr: call, Of: loop})
	if stmt, v := s.soleDefinition(cur); v != nil && s.canMoveOut(v, stmt, loop) {
		above, beside := d.cut(stmt.Node())
		d.before(loop, above+s.source(stmt.Node())+beside)
		d.declare(v.Name(), flow.Labelled(loop).Parent())
	} else {
		name := d.freshLocal(s.resultName(cur), loop)
		d.before(loop, name+" := "+s.source(call))
		d.replace(call, name)
	}
	return d.describe("compute %s once, before the loop at line %d", text, s.Line(loop.Node().Pos()))
}

// hoistLazily keeps a call where it is, but makes it only while its variable is
// still zero. So it never runs where it did not before, whatever it reads and
// however it may fail. A result that is itself zero is merely computed again.
//
//	var wanted string
//	for _, word := range q.words {
//		if wanted == "" {
//			wanted = strings.ToUpper(q.term)
//		}
func (d *draft) hoistLazily(cur, loop flow.Cursor) *draft {
	call := cur.Node().(*ast.CallExpr)
	zero := "nil"
	if flow.IsString(d.Underlying(call)) {
		zero = `""`
	}
	var name string
	def, v := d.soleDefinition(cur)
	if v != nil && d.canMoveOut(v, def, loop) && d.Holds(safety.Confined{Def: flow.Find(cur, flow.Target(cur))}) {
		name = v.Name()
		d.declare(name, flow.Labelled(loop).Parent())
		d.edit(def.Node().Pos(), call.Pos(), "if "+name+" == "+zero+" {\n"+name+" = ")
		d.insert(d.endWithComment(def.Node()), "\n}")
	} else {
		first := safety.First{Expr: cur}
		d.claim(first)
		name = d.freshLocal(d.resultName(cur), loop)
		d.before(first.Statement(), guarded(name+" == "+zero, name+" = "+d.source(call)))
		d.replace(call, name)
	}
	d.before(loop, "var "+name+" "+d.spell(d.Info.TypeOf(call), loop.Node().Pos()))
	return d.describe("compute %s once, when the loop at line %d first needs it", d.Text(call), d.Line(loop.Node().Pos()))
}

// soleDefinition matches the statement "v := call" where v is never changed.
func (s *site) soleDefinition(call flow.Cursor) (flow.Cursor, *types.Var) {
	id, ok := flow.Target(call).(*ast.Ident)
	if !ok || s.Info.Defs[id] == nil || id.Name == "_" {
		return flow.Cursor{}, nil
	}
	stmt, v := call.Parent(), s.Var(id)
	switch n := stmt.Node().(type) {
	case *ast.AssignStmt:
		ok = len(n.Lhs) == 1
	case *ast.ValueSpec:
		ok = len(n.Names) == 1 && n.Type == nil && !stmt.Parent().Node().(*ast.GenDecl).Lparen.IsValid()
		stmt = stmt.Parent().Parent()
	}
	for use := range s.Uses(flow.Decl(call), v) {
		ok = ok && s.AccessAt(use) == flow.Read
	}
	if !ok || !flow.InList(stmt) {
		return flow.Cursor{}, nil
	}
	return stmt, v
}

// canMoveOut reports whether v can be declared ahead of loop under its own name.
func (s *site) canMoveOut(v *types.Var, def, loop flow.Cursor) bool {
	uses := slices.Collect(s.Uses(def.Parent(), v))
	return named(flow.Labelled(loop).Parent(), v.Name()) == len(uses)+1 && s.Lookup(v.Name(), loop.Node().Pos()) == nil
}

// resultName suggests a name for the result of a call. Calls of one function
// that would get the same name are numbered, so that their edits combine.
func (s *site) resultName(cur flow.Cursor) string {
	name, rank := s.nounFor(cur.Node().(*ast.CallExpr)), 1
	for other, call := range flow.All[*ast.CallExpr](flow.Decl(cur)) {
		if other == cur {
			break
		}
		loop, inLoop := flow.Loop(other)
		alike := s.PurityOf(call).Allocates && s.nounFor(call) == name
		if alike && (s.FromConstants(call) || inLoop && s.Invariance(call, loop).None()) {
			rank++
		}
	}
	if rank > 1 {
		name += strconv.Itoa(rank)
	}
	return name
}

// nounFor describes the result of a call in a word or two.
func (s *site) nounFor(call *ast.CallExpr) string {
	subject := ""
	for _, arg := range call.Args {
		subject = cmp.Or(subject, s.lastName(arg))
	}
	callee := cmp.Or(s.Converter(call), s.Callee(call))
	fn := callee[strings.LastIndex(callee, ".")+1:]
	switch fn {
	case "ToLower", "ToUpper", "ToTitle":
		return camel(fn[len("To"):], subject)
	case "MustCompile", "MustCompilePOSIX":
		return camel(subject, "regexp")
	case "NewReplacer":
		return "replacer"
	case "stringtoslicebyte":
		return camel(cmp.Or(subject, "text"), "bytes")
	case "stringtoslicerune", "Runes":
		return camel(subject, "runes")
	case "Split", "SplitN", "SplitAfter", "SplitAfterN", "Fields":
		return camel(subject, "parts")
	case "Join":
		return camel("joined", subject)
	case "Repeat":
		return camel("repeated", subject)
	case "Replace", "ReplaceAll":
		return camel("replaced", subject)
	case "Quote", "QuoteMeta":
		return camel("quoted", subject)
	}
	if flow.IsString(s.Underlying(call)) {
		return camel(subject, "text")
	}
	return camel(subject, "result")
}
