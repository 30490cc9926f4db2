package safety

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// A role is what one occurrence of a slice does with it. It decides whether the
// program could tell that the slice has another capacity, or moves at other times.
type role int

const (
	passed   role = iota // its header is copied elsewhere; also any use that is not understood
	read                 // its length or elements are read
	compared             // it is read, and nil is told from empty
	ranged               // a loop holds its header while it reads the elements
	written              // elements are stored
	grown                // either side of s = append(s, ...)
	cut                  // either side of s = s[i:j], after which an append overwrites elements
	replaced             // it is given another value
	pinned               // an element's address is taken
	extended             // it is appended to, and the result goes elsewhere
	probed               // its capacity is asked for, or it is sliced beyond its length
)

// roleOf classifies the slice at cur. It also returns the outermost expression
// that is still a view of the same elements, such as s[1:] for s.
func (p *Prover) roleOf(cur flow.Cursor) (role, flow.Cursor) {
	slice := expr(cur)
	for {
		cur = flow.Parenthesized(cur)
		parent := cur.Parent()
		call, _ := parent.Node().(*ast.CallExpr)
		converts := call != nil && p.IsConversion(call) && flow.Is[*types.Slice](p.Underlying(call))
		switch {
		case cur.ParentEdgeKind() == edge.SliceExpr_X && !p.staysWithinLength(parent):
			return probed, cur
		case cur.ParentEdgeKind() != edge.SliceExpr_X && !converts:
			return p.roleOfView(cur, slice), cur
		}
		cur = parent
	}
}

func (p *Prover) roleOfView(view flow.Cursor, slice ast.Expr) role {
	parent := view.Parent()
	switch kind, i := view.ParentEdge(); kind {
	case edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return compared
	case edge.RangeStmt_X:
		return ranged
	case edge.IndexExpr_X:
		switch p.AccessAt(parent) {
		case flow.Read:
			return read
		case flow.Write:
			return written
		}
		return pinned
	case edge.AssignStmt_Lhs:
		// The right side has an occurrence of its own, which is judged too.
		value := flow.Assigned(view)
		if value != nil && p.AppendsTo(flow.Find(view, value), slice) {
			return grown
		}
		if part, ok := value.(*ast.SliceExpr); ok && p.Same(part.X, slice) {
			return cut
		}
		return replaced
	case edge.AssignStmt_Rhs:
		if p.Same(flow.Target(view), slice) {
			return cut
		}
		if id, ok := flow.Target(view).(*ast.Ident); ok && id.Name == "_" {
			return read
		}
	case edge.CallExpr_Args:
		return p.roleOfArgument(parent, i, slice)
	}
	return passed
}

func (p *Prover) roleOfArgument(cur flow.Cursor, i int, slice ast.Expr) role {
	call := cur.Node().(*ast.CallExpr)
	switch builtin := p.Builtin(call); {
	case builtin == "len", builtin == "copy" && i == 1, builtin == "append" && i == 1 && call.Ellipsis.IsValid():
		return read
	case builtin == "copy", builtin == "clear":
		return written
	case builtin == "cap":
		return probed
	case builtin == "append" && i == 0 && p.AppendsTo(cur, slice):
		return grown
	case builtin == "append" && i == 0 && p.Same(flow.Target(cur), slice):
		return cut
	case builtin == "append" && i == 0:
		return extended
	}
	pkg, name, _ := strings.Cut(strings.TrimSuffix(p.Callee(call), "[...]"), ".")
	hasMethods := flow.Is[*types.Named](types.Unalias(p.Info.TypeOf(call.Args[i])))
	switch {
	case pkg == "sort" && among(name, "Ints Strings Float64s Slice SliceStable"),
		pkg == "slices" && among(name, "Sort SortFunc SortStableFunc Reverse"):
		return written
	case pkg == "slices" && among(name, "Contains ContainsFunc Index IndexFunc Equal Min Max"),
		pkg == "slices" && among(name, "BinarySearch BinarySearchFunc"),
		p.PurityOf(call).Pure && flow.Is[*types.Basic](p.Underlying(call)), p.isLibraryWrite(call):
		return read
	case pkg == "slices" && name == "Clone",
		pkg == "fmt" && strings.Contains(strings.ToLower(name), "print") && !hasMethods:
		return compared
	}
	return passed
}

// among reports whether name is one of a list of words.
func among(name, words string) bool { return slices.Contains(strings.Fields(words), name) }

// staysWithinLength reports whether a slice expression is known not to reach into spare capacity.
func (p *Prover) staysWithinLength(cur flow.Cursor) bool {
	e := cur.Node().(*ast.SliceExpr)
	return p.atMostLength(e.High, e.X, cur) && p.atMostLength(e.Max, e.X, cur)
}

// atMostLength reports whether n, which is evaluated at cur, is no more than a length that the slice has had.
func (p *Prover) atMostLength(n, slice ast.Expr, cur flow.Cursor) bool {
	isLength := func(e ast.Expr) bool { return p.Builtin(e) == "len" && p.Same(e.(*ast.CallExpr).Args[0], slice) }
	within := func(e ast.Expr) bool { return p.atMostLength(e, slice, cur) }
	if value, isConstant := p.Int(n); n == nil || isConstant && value == 0 || isLength(n) {
		return true
	}
	switch n := ast.Unparen(n).(type) {
	case *ast.BinaryExpr:
		if by, ok := p.Int(n.Y); ok && by > 0 && (n.Op == token.SUB || n.Op == token.QUO) && within(n.X) {
			return true
		}
	case *ast.CallExpr:
		if p.Builtin(n) == "min" && slices.ContainsFunc(n.Args, within) || p.counts(n, slice) {
			return true
		}
	case *ast.Ident:
		if def, ok := p.Definition(p.Var(n), cur); ok && p.Fixed(p.Var(n), def) {
			loop, isKey := def.Parent().Node().(*ast.RangeStmt)
			value := flow.Assigned(def)
			if isKey && loop.Key == def.Node() && p.Same(loop.X, slice) || value != nil && within(value) {
				return true
			}
			assign, isAssigned := def.Parent().Node().(*ast.AssignStmt)
			if isAssigned && assign.Lhs[0] == def.Node() && p.counts(assign.Rhs[0], slice) {
				return true
			}
		}
	}
	return !p.HasEffects(n) && p.isGuarded(n, isLength, cur)
}

// counts matches a call whose first result is how many elements it put in the slice.
func (p *Prover) counts(e, slice ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	filled := p.lentBytes(call)
	if p.Builtin(call) == "copy" ||
		among(p.Callee(call), "encoding/binary.PutUvarint encoding/binary.PutVarint unicode/utf8.EncodeRune") {
		filled = call.Args[0]
	}
	if whole, ok := filled.(*ast.SliceExpr); ok && whole.High == nil {
		filled = whole.X
	}
	return p.Same(filled, slice)
}

// isGuarded matches the usual tests of n against a length, around cur or ahead of it:
//
//	if len(s) > n { ... }      if len(s) < n { return }      if n > len(s) { n = len(s) }
func (p *Prover) isGuarded(n ast.Expr, isLength func(ast.Expr) bool, cur flow.Cursor) bool {
	for ; !flow.Is[*ast.FuncLit](cur.Node()) && !flow.Is[*ast.File](cur.Node()); cur = cur.Parent() {
		if cur.ParentEdgeKind() == edge.IfStmt_Body {
			if more, less := sides(cur.Parent().Node().(*ast.IfStmt).Cond); isLength(more) && p.Text(less) == p.Text(n) {
				return true
			}
		}
		for prev, ok := cur.PrevSibling(); ok && flow.InList(cur); prev, ok = prev.PrevSibling() {
			guard, ok := prev.Node().(*ast.IfStmt)
			if !ok || len(guard.Body.List) == 0 {
				continue
			}
			last := guard.Body.List[len(guard.Body.List)-1]
			assign, _ := last.(*ast.AssignStmt)
			limits := assign != nil && assign.Tok == token.ASSIGN && p.Same(assign.Lhs[0], n) && isLength(assign.Rhs[0])
			more, less := sides(guard.Cond)
			if isLength(less) && p.Text(more) == p.Text(n) && (limits || flow.Is[*ast.ReturnStmt](last)) {
				return true
			}
		}
	}
	return false
}

// sides returns the operands of <, <=, > or >=, the larger first, or else nil.
func sides(condition ast.Expr) (more, less ast.Expr) {
	if test, ok := condition.(*ast.BinaryExpr); ok {
		switch test.Op {
		case token.GTR, token.GEQ:
			return test.X, test.Y
		case token.LSS, token.LEQ:
			return test.Y, test.X
		}
	}
	return nil, nil
}
