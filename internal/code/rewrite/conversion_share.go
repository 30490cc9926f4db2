package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// moveConversion makes fewer copies of bytes as strings, by converting later, once, or all at once.
func moveConversion(s *site) (drafts []*draft) {
	for _, cur := range s.calls() {
		_, inFunc := flow.Func(cur)
		if !inFunc || s.copied(cur.Node().(ast.Expr), toString) == nil || s.isFreeString(cur) {
			continue
		}
		for _, write := range []func(*draft, flow.Cursor) bool{(*draft).sink, (*draft).share, (*draft).slicePieces} {
			if d := s.draft(); write(d, cur) {
				drafts = append(drafts, d)
			}
		}
	}
	return drafts
}

// isFreeString reports whether the compiler would not copy the bytes for a string(b) that stood at cur.
func (s *site) isFreeString(cur flow.Cursor) bool {
	switch parent := cur.Parent().Node().(type) {
	case *ast.IndexExpr:
		m, isMap := s.Underlying(parent.X).(*types.Map)
		return isMap && flow.IsString(m.Key()) && s.AccessAt(cur.Parent()) == flow.Read
	case *ast.BinaryExpr:
		return parent.Op != token.ADD
	case *ast.SwitchStmt:
		return true
	}
	return s.Builtin(cur.Parent().Node()) == "len"
}

// sink converts where the string is used, if that is free in all places but one that is not always reached:
//
//	key := string(b)                  if v, ok := m[string(b)]; ok {
//	if v, ok := m[key]; ok {              return v
//		return v                      }
//	}                                 key := string(b)
//	m[key] = parse(key)               m[key] = parse(key)
func (d *draft) sink(cur flow.Cursor) bool {
	call := cur.Node().(*ast.CallExpr)
	def, v := d.soleDefinition(cur)
	if v == nil {
		return false
	}
	var costly []flow.Cursor
	uses := slices.Collect(d.Uses(def.Parent(), v))
	for _, use := range uses {
		if !d.isFreeString(use) {
			costly = append(costly, use)
		}
	}
	home, found := d.homeOf(costly, def)
	if len(costly) > 0 && (!found || home.Parent() == def.Parent() && !returnsBetween(def, home)) {
		return false
	}
	// A slice that is more than a variable is evaluated where it was, into a new one.
	bytes, text := call.Args[0], d.source(call)
	unchanged := safety.Unchanged{Bytes: bytes, Held: !flow.Is[*ast.Ident](bytes)}
	unchanged.From, _ = def.NextSibling()
	moved := d.source(def.Node())
	if unchanged.Held {
		name := d.freshLocal(camel(v.Name(), "bytes"), def)
		d.replace(def.Node(), name+" := "+d.source(bytes))
		text = "string(" + name + ")"
		moved = v.Name() + " := " + text
	} else {
		above, beside := d.cut(def.Node())
		moved = above + moved + beside
	}
	for _, use := range uses {
		if !found || !home.Parent().Contains(use) || use.Node().Pos() < home.Node().Pos() {
			unchanged.At = use
			d.claim(unchanged)
			d.replace(use.Node(), text)
		}
	}
	if found {
		unchanged.At = home
		d.claim(unchanged)
		d.before(home, moved)
		d.declare(v.Name(), home.Parent())
		inner := slices.Collect(d.Uses(home.Parent(), v))
		if home.Parent() != def.Parent() && named(home.Parent(), v.Name()) > len(inner) {
			d.refuse("the name %s has another meaning at line %d", v.Name(), d.Line(home.Node().Pos()))
		}
	}
	d.describe("copy %s to a string only where one is needed", d.Text(bytes))
	return true
}

// homeOf returns the last statement ahead of which a variable can be declared
// for all the given uses, without going into a loop or a function that def is not in.
func (s *site) homeOf(uses []flow.Cursor, def flow.Cursor) (flow.Cursor, bool) {
	if len(uses) == 0 {
		return flow.Cursor{}, false
	}
	outer, _ := flow.Loop(def)
	for cur := range uses[0].Enclosing() {
		loop, _ := flow.Loop(cur)
		isClause := flow.Is[*ast.CaseClause](cur.Node()) || flow.Is[*ast.CommClause](cur.Node())
		holdsAll := flow.InList(cur) && !isClause && cur.Parent().Contains(uses[len(uses)-1])
		if holdsAll && loop == outer && flow.SameFunc(cur, def) {
			return cur, true
		}
	}
	return flow.Cursor{}, false
}

// returnsBetween reports whether the statements between two of one list can jump.
func returnsBetween(from, to flow.Cursor) bool {
	for cur, _ := from.NextSibling(); cur != to; cur, _ = cur.NextSibling() {
		for range cur.Preorder((*ast.ReturnStmt)(nil), (*ast.BranchStmt)(nil)) {
			return true
		}
	}
	return false
}

// share converts once what the statements of a block convert several times:
//
//	ids[string(b)] = len(names)             bString := string(b)
//	names = append(names, string(b))        ids[bString] = len(names)
//	                                        names = append(names, bString)
func (d *draft) share(cur flow.Cursor) bool {
	call := cur.Node().(*ast.CallExpr)
	var copies []flow.Cursor
	for other, again := range flow.All[*ast.CallExpr](flow.Decl(cur)) {
		if d.copied(again, toString) != nil && d.Same(again.Args[0], call.Args[0]) && !d.isFreeString(other) {
			copies = append(copies, other)
		}
	}
	for i, head := range copies {
		first := safety.First{Expr: head}
		stmt, group := first.Statement(), []flow.Cursor{head}
		bytes := head.Node().(*ast.CallExpr).Args[0]
		unchanged := func(at flow.Cursor) safety.Claim { return safety.Unchanged{Bytes: bytes, From: stmt, At: at} }
		for _, later := range copies[i+1:] {
			if stmt.Parent().Contains(later) && d.Holds(unchanged(later)) {
				group = append(group, later)
			}
		}
		if len(group) < 2 || !slices.Contains(group, cur) || !d.Holds(first, unchanged(head)) {
			continue
		}
		name := d.freshLocal(camel(d.lastName(slicedPart(call.Args[0])), "string"), stmt)
		d.claim(first)
		d.before(stmt, name+" := "+d.source(call))
		for _, each := range group {
			d.claim(unchanged(each))
			d.replace(each.Node(), name)
		}
		d.describe("convert %s to a string once, not %d times", d.Text(call.Args[0]), len(group))
		return true
	}
	return false
}

// slicedPart returns x for x[i:j], and any other expression as it is.
func slicedPart(e ast.Expr) ast.Expr {
	if slice, ok := e.(*ast.SliceExpr); ok {
		return slice.X
	}
	return e
}

// slicePieces cuts the pieces that a loop converts from one string:
//
//	for i, c := range b {                       var bString string
//		...                                     for i, c := range b {
//		out = append(out, string(b[j:i]))           if bString == "" {
//	}                                                   bString = string(b)
//	                                                }
//	                                                out = append(out, bString[j:i])
func (d *draft) slicePieces(cur flow.Cursor) bool {
	piece, isPiece := cur.ChildAt(edge.CallExpr_Args, 0).Node().(*ast.SliceExpr)
	loop, inLoop := flow.Loop(cur)
	if !isPiece || !inLoop || !flow.Body(loop).Contains(cur) || piece.Slice3 || !d.IsPath(piece.X) ||
		piece.Low == nil && piece.High == nil || flow.Within(d.Base(piece.X).Pos(), loop.Node()) {
		return false
	}
	name := d.freshLocal(camel(d.lastName(piece.X), "string"), loop)
	whole, cut := d.source(piece.X), name+d.between(piece.Lbrack, piece.End())
	stale := name + ` == ""`
	// Even the loop's own appends could change an array, so its copy is compared, which does not allocate.
	isArray := !flow.Is[*types.Slice](d.Underlying(piece.X))
	if isArray {
		whole += "[:]"
		stale += " || " + cut + " != " + d.source(cur.Node())
	}
	first := safety.First{Expr: cur}
	d.claim(safety.Sliced{Piece: cur, Loop: loop}, first)
	d.before(loop, fmt.Sprintf("var %s string // one copy of %s, which its pieces share", name, d.Text(piece.X)))
	d.before(first.Statement(), guarded(stale, name+" = string("+whole+")"))
	d.replace(cur.Node(), cut)
	d.describe("convert %s to a string once, and slice that", d.Text(piece.X))
	return true
}
