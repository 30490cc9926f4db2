// Package flow answers questions about type-checked Go code: which calls are
// pure, what a loop leaves unchanged, how often it runs and what it grows.
// Package inspect stores the answers as facts, and package safety decides by
// them whether an edit is safe. It reads no files and runs nothing.
package flow

import (
	"go/ast"
	"go/printer"
	"go/token"
	"go/types"
	"go/version"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// Cursor is a syntax node together with its place in the tree.
type Cursor = inspector.Cursor

// Code is one type-checked package.
type Code struct {
	Fset  *token.FileSet
	Types *types.Package
	Info  *types.Info
	Sizes types.Sizes
	Root  Cursor // its children are the files

	uses map[types.Object][]Cursor // in all of the package; made at first need
}

// Text prints a node on one line, for people to read.
func (c *Code) Text(n ast.Node) string {
	var b strings.Builder
	// A builder cannot fail, and an empty file set drops the line breaks.
	_ = printer.Fprint(&b, token.NewFileSet(), n)
	return strings.Join(strings.Fields(b.String()), " ")
}

// Line is the line of pos, as stack traces give it.
func (c *Code) Line(pos token.Pos) int { return c.Fset.Position(pos).Line }

// IsConstant reports whether the compiler knows the value of e.
func (c *Code) IsConstant(e ast.Expr) bool { return c.Info.Types[e].Value != nil }

// Underlying is the underlying type of e, or nil if e has none.
func (c *Code) Underlying(e ast.Expr) types.Type {
	if t := c.Info.TypeOf(e); t != nil {
		return t.Underlying()
	}
	return nil
}

// All yields the nodes of type N at or below root, in source order.
func All[N ast.Node](root Cursor) iter.Seq2[Cursor, N] {
	return func(yield func(Cursor, N) bool) {
		var filter []ast.Node // none if N is an interface
		if kind := ast.Node(*new(N)); kind != nil {
			filter = append(filter, kind)
		}
		for cur := range root.Preorder(filter...) {
			if n, ok := cur.Node().(N); ok && !yield(cur, n) {
				return
			}
		}
	}
}

// Is reports whether x, a node or a type, is a T.
func Is[T any](x any) bool {
	_, ok := x.(T)
	return ok
}

// Within reports whether pos lies in n.
func Within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }

// Func returns the innermost function, declared or literal, strictly around cur.
func Func(cur Cursor) (Cursor, bool) {
	for fn := range cur.Parent().Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return fn, true
	}
	return Cursor{}, false
}

// Decl returns the top-level declaration that holds cur.
func Decl(cur Cursor) Cursor {
	for !Is[*ast.File](cur.Parent().Node()) {
		cur = cur.Parent()
	}
	return cur
}

// Find returns the cursor of a node that is in the same declaration as near.
func Find(near Cursor, n ast.Node) Cursor {
	cur, _ := Decl(near).FindNode(n)
	return cur
}

// Statement returns the innermost statement at or around cur, or else its declaration.
func Statement(cur Cursor) Cursor {
	for !Is[ast.Stmt](cur.Node()) && !Is[*ast.File](cur.Parent().Node()) {
		cur = cur.Parent()
	}
	return cur
}

// Labelled returns a statement with its labels.
func Labelled(stmt Cursor) Cursor {
	for Is[*ast.LabeledStmt](stmt.Parent().Node()) {
		stmt = stmt.Parent()
	}
	return stmt
}

// InList reports whether cur is a statement beside which others can stand.
func InList(cur Cursor) bool {
	switch cur.ParentEdgeKind() {
	case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body:
		return true
	}
	return false
}

// SameFunc reports whether two nodes belong to the same function, declared or literal.
func SameFunc(a, b Cursor) bool {
	f, _ := Func(a)
	g, _ := Func(b)
	return f == g
}

// WholeName extends the name of a field or method to its selector.
func WholeName(id Cursor) Cursor {
	if id.ParentEdgeKind() == edge.SelectorExpr_Sel {
		return id.Parent()
	}
	return id
}

// WithoutAddress strips a leading & from e.
func WithoutAddress(e ast.Expr) ast.Expr {
	if addr, ok := e.(*ast.UnaryExpr); ok && addr.Op == token.AND {
		return addr.X
	}
	return e
}

// AtLeast reports whether the file around cur has the language of a Go version, such as "go1.21".
func (c *Code) AtLeast(cur Cursor, goVersion string) bool {
	for !Is[*ast.File](cur.Node()) {
		cur = cur.Parent()
	}
	return version.Compare(c.Info.FileVersions[cur.Node().(*ast.File)], goVersion) >= 0
}

// Parenthesized returns cur with any parentheses around it.
func Parenthesized(cur Cursor) Cursor {
	for cur.ParentEdgeKind() == edge.ParenExpr_X {
		cur = cur.Parent()
	}
	return cur
}

// IsString reports whether t is a string type.
func IsString(t types.Type) bool { return hasInfo(t, types.IsString) }

// IsInteger reports whether t is an integer type.
func IsInteger(t types.Type) bool { return hasInfo(t, types.IsInteger) }

func hasInfo(t types.Type, info types.BasicInfo) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// TypeName names a defined type, or the one that t points to: bytes.Buffer.
func TypeName(t types.Type) string {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	return named.Obj().Pkg().Path() + "." + named.Obj().Name()
}

// Size is the size of a t in bytes, or 0 if that depends on a type parameter.
func (c *Code) Size(t types.Type) int64 {
	if t == nil || IsGeneric(t) {
		return 0
	}
	return c.Sizes.Sizeof(t)
}

// IsGeneric reports whether the layout of t depends on a type parameter.
func IsGeneric(t types.Type) bool {
	return Is[*types.TypeParam](types.Unalias(t)) ||
		slices.ContainsFunc(place{typ: t}.parts(), func(p place) bool { return IsGeneric(p.typ) })
}

// Parts returns the types of what a value of type t holds or points to, as far as its type shows.
func Parts(t types.Type) (parts []types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			parts = append(parts, field.Type())
		}
	case *types.Tuple:
		for v := range u.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Map:
		parts = append(parts, u.Key(), u.Elem())
	case interface{ Elem() types.Type }:
		parts = append(parts, u.Elem())
	}
	return parts
}
