package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// hoist makes a pure call once, ahead of the loop that repeats it:
//
//	for _, s := range all {             lowerTerm := strings.ToLower(term)
//		use(s, strings.ToLower(term))   for _, s := range all {
//	}                                       use(s, lowerTerm)
//	                                    }
//
// With constant arguments it goes to package level.
func hoist(s *site) (drafts []*draft) {
	var moved []flow.Cursor
	for _, cur := range slices.Backward(s.calls()) {
		call := cur.Node().(*ast.CallExpr)
		_, inFunc := flow.Func(cur)
		_, inLoop := flow.Loop(cur)
		if !s.PurityOf(call).Allocates || !inFunc || !inLoop && !s.FromConstants(call) ||
			slices.ContainsFunc(moved, func(outer flow.Cursor) bool { return outer.Contains(cur) }) {
			continue
		}
		d := hoistCall(s, cur)
		if d.refusal == nil {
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
	loop, inLoop := flow.Loop(cur)
	if inLoop {
		if change := s.Invariance(call, loop); change.Why != "" {
			return d.refuse("%s must stay in the loop: %s", text, change.Why)
		}
	}
	switch kind := flow.Parenthesized(cur).ParentEdgeKind(); {
	case flow.Is[*types.Tuple](s.Info.TypeOf(call)):
		return d.refuse("%s has more than one result", text)
	case kind == edge.ExprStmt_X, kind == edge.GoStmt_Call, kind == edge.DeferStmt_Call:
		return d.refuse("the result of %s is not used", text)
	case !s.onlyRead(cur):
		return d.refuse("the result of %s may be changed or kept, so it cannot be shared", text)
	}
	if s.FromConstants(call) {
		if global := hoistToPackage(s, cur); global.refusal == nil || !inLoop {
			return global
		}
	}
	if flow.Is[*ast.ReturnStmt](statementOf(cur).Node()) {
		return d.refuse("%s runs at most once, as the function returns", text)
	}
	if !s.portable(call, labelled(loop).Node().Pos()) {
		return d.refuse("%s uses a name that is declared in the loop", text)
	}
	eager := s.cannotPanic(call, loop)
	for outer, ok := flow.Loop(loop); ok; outer, ok = flow.Loop(outer) {
		safe := s.cannotPanic(call, outer)
		if s.Invariance(call, outer).Why != "" || !s.portable(call, labelled(outer).Node().Pos()) || eager && !safe {
			break
		}
		loop, eager = outer, safe
	}
	if !eager {
		return hoistLazily(d, cur, loop)
	}
	if stmt, v := s.soleDefinition(cur); v != nil && s.canMoveOut(v, stmt, loop) {
		above, beside := d.cut(stmt.Node())
		d.before(loop, above+s.source(stmt.Node())+beside)
		d.claim(v.Name(), labelled(loop).Parent())
	} else {
		name := d.freshLocal(s.resultName(cur), loop)
		d.before(loop, name+" := "+s.source(call))
		d.replace(call, name)
	}
	return d.describe("compute %s once, before the loop at line %d", text, s.Line(loop.Node().Pos()))
}

// hoistLazily keeps a call that can panic where it is, but makes it on the
// first trip only. So a loop that never reaches it still does not panic.
func hoistLazily(d *draft, cur, loop flow.Cursor) *draft {
	call := cur.Node().(*ast.CallExpr)
	stmt, first := d.evaluatedFirst(cur)
	if !flow.Is[*types.Pointer](d.Underlying(call)) || !first || !flow.Body(loop).Contains(stmt) {
		return d.refuse("%s can panic, and the loop might never have reached it", d.Text(call))
	}
	d.needBuiltins(stmt.Node().Pos(), "nil")
	var name string
	if def, v := d.soleDefinition(cur); v != nil && d.canMoveOut(v, def, loop) {
		name = v.Name()
		d.claim(name, labelled(loop).Parent())
		d.edit(def.Node().Pos(), call.Pos(), "if "+name+" == nil {\n"+name+" = ")
		d.insert(d.endWithComment(def.Node()), "\n}")
	} else {
		name = d.freshLocal(d.resultName(cur), loop)
		d.before(stmt, guarded(name+" == nil", name+" = "+d.source(call)))
		d.replace(call, name)
	}
	d.before(loop, "var "+name+" "+d.spell(d.Info.TypeOf(call), loop.Node().Pos()))
	return d.describe("compute %s once, on the first trip of the loop at line %d", d.Text(call), d.Line(loop.Node().Pos()))
}

// evaluatedFirst returns the statement around a call, and whether running it
// always makes that call before anything else can be seen to happen.
func (s *site) evaluatedFirst(call flow.Cursor) (flow.Cursor, bool) {
	cur := call
	for ; !inList(cur); cur = cur.Parent() {
		switch cur.ParentEdgeKind() {
		case edge.BinaryExpr_Y:
			if op := cur.Parent().Node().(*ast.BinaryExpr).Op; op == token.LAND || op == token.LOR {
				return cur, false
			}
		case edge.IfStmt_Cond:
			if cur.Parent().Node().(*ast.IfStmt).Init != nil {
				return cur, false
			}
		case edge.IfStmt_Else, edge.CaseClause_List, edge.CommClause_Comm, edge.ForStmt_Cond, edge.ForStmt_Post, edge.SwitchStmt_Tag:
			return cur, false
		}
		for prev, ok := cur.PrevSibling(); ok; prev, ok = prev.PrevSibling() {
			if s.hasEffects(prev.Node()) {
				return cur, false
			}
		}
	}
	return cur, true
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
	if !ok || !inList(stmt) {
		return flow.Cursor{}, nil
	}
	return stmt, v
}

// canMoveOut reports whether v can be declared ahead of loop under its own name.
func (s *site) canMoveOut(v *types.Var, def, loop flow.Cursor) bool {
	uses := slices.Collect(s.Uses(def.Parent(), v))
	return named(labelled(loop).Parent(), v.Name()) == len(uses)+1 && s.lookup(v.Name(), loop.Node().Pos()) == nil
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
		if s.PurityOf(call).Allocates && s.nounFor(call) == name && (s.FromConstants(call) || inLoop && s.Invariance(call, loop).Why == "") {
			rank++
		}
	}
	if rank > 1 {
		name += strconv.Itoa(rank)
	}
	return name
}

func (s *site) nounFor(call *ast.CallExpr) string {
	subject := ""
	for _, arg := range call.Args {
		subject = cmp.Or(subject, s.lastName(arg))
	}
	callee := cmp.Or(s.Converter(call), s.Callee(call))
	switch fn := callee[strings.LastIndex(callee, ".")+1:]; fn {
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
