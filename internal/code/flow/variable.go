package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// Var returns the variable or field that e names, or nil.
func (c *Code) Var(e ast.Expr) *types.Var {
	var v *types.Var
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ = c.Info.ObjectOf(e).(*types.Var)
	case *ast.SelectorExpr:
		v, _ = c.Info.ObjectOf(e.Sel).(*types.Var)
	}
	return v
}

// IsLocal reports whether v belongs to a function.
func IsLocal(v *types.Var) bool {
	return v != nil && !v.IsField() && v.Pkg() != nil && v.Parent() != v.Pkg().Scope()
}

// Base returns the variable from which e selects, indexes or slices, or nil.
func (c *Code) Base(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if c.Info.Selections[e] != nil {
			return c.Base(e.X)
		}
	case *ast.IndexExpr:
		return c.Base(e.X)
	case *ast.SliceExpr:
		return c.Base(e.X)
	case *ast.StarExpr:
		return c.Base(e.X)
	}
	return c.Var(e)
}

// IsPath reports whether e is a variable or a chain of fields from one.
// Evaluating a path twice has no more effect than evaluating it once.
func (c *Code) IsPath(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		return c.IsPath(e.X)
	case *ast.SelectorExpr:
		if sel := c.Info.Selections[e]; sel != nil {
			return sel.Kind() == types.FieldVal && c.IsPath(e.X)
		}
	}
	return c.Var(e) != nil
}

// Same reports whether a and b are written alike and start from one variable.
func (c *Code) Same(a, b ast.Expr) bool {
	base := c.Base(a)
	return base != nil && base == c.Base(b) && c.Text(ast.Unparen(a)) == c.Text(ast.Unparen(b))
}

// Holder returns the variable in whose own storage e lies, or nil if a
// pointer, slice or map leads to e.
func (c *Code) Holder(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if sel := c.Info.Selections[e]; sel != nil {
			if sel.Kind() != types.FieldVal || sel.Indirect() {
				return nil
			}
			return c.Holder(e.X)
		}
	case *ast.IndexExpr:
		if Is[*types.Array](c.Underlying(e.X)) {
			return c.Holder(e.X)
		}
	}
	return c.Var(e)
}

// Uses yields the mentions of obj below root, other than its declaration.
func (c *Code) Uses(root Cursor, obj types.Object) iter.Seq[Cursor] {
	if c.uses == nil {
		c.uses = map[types.Object][]Cursor{}
		for cur, id := range All[*ast.Ident](c.Root) {
			used := c.Info.Uses[id]
			if v, ok := used.(*types.Var); ok {
				used = v.Origin()
			}
			if used != nil {
				c.uses[used] = append(c.uses[used], cur)
			}
		}
	}
	return func(yield func(Cursor) bool) {
		for _, cur := range c.uses[obj] {
			if (root == c.Root || root.Contains(cur)) && !yield(cur) {
				return
			}
		}
	}
}

// Mentions reports whether n refers to obj.
func (c *Code) Mentions(n ast.Node, obj types.Object) bool {
	for n := range ast.Preorder(n) {
		if id, ok := n.(*ast.Ident); ok && obj != nil && c.Info.Uses[id] == obj {
			return true
		}
	}
	return false
}

// Access is what an occurrence of an expression does to its storage.
type Access int

// The kinds of access.
const (
	Read Access = iota
	Write
	Address // taken with &, by slicing an array or for a pointer receiver
)

// AccessAt classifies the expression at cur. To write a field of a struct or
// an element of an array is to write the whole.
func (c *Code) AccessAt(cur Cursor) Access {
	e, parent := cur.Node().(ast.Expr), cur.Parent()
	mayBeArray := Is[*types.Array](c.Underlying(e)) || Is[*types.TypeParam](types.Unalias(c.Info.TypeOf(e)))
	switch cur.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return Write
	case edge.ParenExpr_X, edge.SelectorExpr_Sel:
		return c.AccessAt(parent)
	case edge.UnaryExpr_X:
		if parent.Node().(*ast.UnaryExpr).Op == token.AND {
			return Address
		}
	case edge.SliceExpr_X:
		if mayBeArray {
			return Address
		}
	case edge.IndexExpr_X:
		if mayBeArray {
			return c.AccessAt(parent)
		}
	case edge.SelectorExpr_X:
		sel := c.Info.Selections[parent.Node().(*ast.SelectorExpr)]
		if sel == nil || Is[*types.Pointer](c.Underlying(e)) {
			break
		}
		if method, ok := sel.Obj().(*types.Func); ok {
			if Is[*types.Pointer](types.Unalias(method.Signature().Recv().Type())) {
				return Address
			}
		} else if !sel.Indirect() {
			return c.AccessAt(parent)
		}
	}
	return Read
}

// Shared reports whether v could change while the code at cur runs, without
// that code assigning it: through a pointer, in a closure or as a global.
func (c *Code) Shared(v *types.Var, cur Cursor) bool {
	if !IsLocal(v) {
		return true
	}
	for use := range c.Uses(Decl(cur), v) {
		if c.AccessAt(use) == Address {
			return true
		}
	}
	for _, write := range c.Writes(v, cur) {
		writer, ok := Func(write)
		if !ok || !Within(v.Pos(), writer.Node()) || !SameFunc(write, cur) && !settledBefore(v, write, cur) {
			return true
		}
	}
	return false
}

// Fixed reports whether the local v keeps for ever the value that it has at cur.
func (c *Code) Fixed(v *types.Var, cur Cursor) bool {
	unsettled := func(write Cursor) bool { return !settledBefore(v, write, cur) }
	return !c.Shared(v, cur) && !slices.ContainsFunc(c.Writes(v, cur), unsettled)
}

// Writes returns the statements that assign the local v after its declaration,
// which is near cur. Some do not name it: a return sets the results, and
// before Go 1.22 a range loop sets the same variables on every trip.
func (c *Code) Writes(v *types.Var, cur Cursor) (writes []Cursor) {
	for cur := range Decl(cur).Preorder((*ast.Ident)(nil), (*ast.ReturnStmt)(nil)) {
		switch n := cur.Node().(type) {
		case *ast.Ident:
			assigned := c.Info.Uses[n] == v && c.AccessAt(cur) == Write
			ranged := c.Info.Defs[n] == v && Is[*ast.RangeStmt](cur.Parent().Node()) && !c.AtLeast(cur, "go1.22")
			if assigned || ranged {
				writes = append(writes, Statement(cur))
			}
		case *ast.ReturnStmt:
			if len(n.Results) > 0 && IsResultOf(v, cur) {
				writes = append(writes, cur)
			}
		}
	}
	return writes
}

// IsResultOf reports whether v is a named result of the function around cur.
func IsResultOf(v *types.Var, cur Cursor) bool {
	fn, ok := Func(cur)
	return ok && v.Kind() == types.ResultVar && fn.Node().Pos() <= v.Pos() && v.Pos() < Body(fn).Node().Pos()
}

// settledBefore reports whether a statement that writes v cannot run once cur is reached.
func settledBefore(v *types.Var, write, cur Cursor) bool {
	if write.Node().End() > cur.Node().Pos() || HasGoto(Decl(cur)) {
		return false
	}
	for loop := range write.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if loop.Contains(cur) && !Within(v.Pos(), Body(loop).Node()) {
			return false
		}
	}
	return true
}

// HasGoto reports whether there is a goto below root.
func HasGoto(root Cursor) bool {
	for _, branch := range All[*ast.BranchStmt](root) {
		if branch.Tok == token.GOTO {
			return true
		}
	}
	return false
}

// Definition returns the identifier that declares v in the declaration around cur.
func (c *Code) Definition(v *types.Var, cur Cursor) (Cursor, bool) {
	for def, id := range All[*ast.Ident](Decl(cur)) {
		if v != nil && c.Info.Defs[id] == v {
			return def, true
		}
	}
	return Cursor{}, false
}

// Assigned returns the value that the target at cur is given in its
// assignment, declaration or keyed literal, or nil if it has none of its own.
func Assigned(cur Cursor) ast.Expr {
	kind, i := cur.ParentEdge()
	switch parent := cur.Parent().Node().(type) {
	case *ast.AssignStmt:
		plain := parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE
		if kind == edge.AssignStmt_Lhs && plain && len(parent.Lhs) == len(parent.Rhs) {
			return ast.Unparen(parent.Rhs[i])
		}
	case *ast.ValueSpec:
		if kind == edge.ValueSpec_Names && len(parent.Names) == len(parent.Values) {
			return ast.Unparen(parent.Values[i])
		}
	case *ast.KeyValueExpr:
		if kind == edge.KeyValueExpr_Key {
			return ast.Unparen(parent.Value)
		}
	}
	return nil
}

// Target is the reverse of Assigned: it returns what the value at cur is given to, or nil.
func Target(cur Cursor) ast.Expr {
	kind, i := cur.ParentEdge()
	switch parent := cur.Parent().Node().(type) {
	case *ast.AssignStmt:
		plain := parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE
		if kind == edge.AssignStmt_Rhs && plain && len(parent.Lhs) == len(parent.Rhs) {
			return parent.Lhs[i]
		}
	case *ast.ValueSpec:
		if kind == edge.ValueSpec_Values && len(parent.Names) == len(parent.Values) {
			return parent.Names[i]
		}
	case *ast.KeyValueExpr:
		if kind == edge.KeyValueExpr_Value {
			return parent.Key
		}
	}
	return nil
}
