package rewrite

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"gotoll/internal/code/flow"
)

// cannotPanic reports whether the pure expression e can be evaluated just
// ahead of a statement, even if the program would never have evaluated it.
func (s *site) cannotPanic(e ast.Expr, stmt flow.Cursor) bool {
	if s.IsConstant(e) || s.Info.Types[e].IsNil() {
		return true
	}
	risky := func(e ast.Expr) bool { return !s.cannotPanic(e, stmt) }
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return true
	case *ast.StarExpr:
		return !risky(e.X) && s.notNil(e.X, stmt)
	case *ast.SelectorExpr:
		sel := s.Info.Selections[e]
		if sel == nil {
			return true
		}
		return !risky(e.X) && (!sel.Indirect() || len(sel.Index()) == 1 && s.notNil(e.X, stmt))
	case *ast.CompositeLit:
		return !flow.Is[*types.Map](s.Underlying(e)) && !slices.ContainsFunc(e.Elts, risky)
	case *ast.KeyValueExpr:
		return !risky(e.Value)
	case *ast.BinaryExpr:
		switch e.Op {
		case token.ADD, token.SUB, token.MUL:
			return !risky(e.X) && !risky(e.Y)
		case token.QUO, token.REM, token.SHL, token.SHR:
			return !risky(e.X) && s.IsConstant(e.Y)
		}
	case *ast.CallExpr:
		purity := s.PurityOf(e)
		return purity.Pure && (!purity.Panics || s.argumentsAreValid(e)) && !slices.ContainsFunc(s.Operands(e), risky)
	}
	return false
}

// argumentsAreValid does here the test by which a call would panic.
func (s *site) argumentsAreValid(call *ast.CallExpr) bool {
	between := func(i int, low, high int64) bool {
		if i >= len(call.Args) {
			return false
		}
		n, ok := s.Int(call.Args[i])
		return ok && low <= n && n <= high
	}
	compiles := func(compile func(string) (*regexp.Regexp, error)) bool {
		pattern := s.Info.Types[call.Args[0]].Value
		if pattern == nil {
			return false
		}
		_, err := compile(constant.StringVal(pattern))
		return err == nil
	}
	switch s.Callee(call) {
	case "regexp.MustCompile":
		return compiles(regexp.Compile)
	case "regexp.MustCompilePOSIX":
		return compiles(regexp.CompilePOSIX)
	case "strings.NewReplacer":
		return len(call.Args)%2 == 0 && !call.Ellipsis.IsValid()
	case "strings.Repeat", "bytes.Repeat":
		return between(1, 0, 1<<12)
	case "strconv.FormatInt", "strconv.FormatUint":
		return between(1, 2, 36)
	case "strconv.FormatFloat":
		return between(3, 32, 32) || between(3, 64, 64)
	}
	return false
}

// notNil reports whether the program is sure to have gone through the pointer
// p by the time it is past the header of stmt.
func (s *site) notNil(p ast.Expr, stmt flow.Cursor) bool {
	switch n := stmt.Node().(type) {
	case *ast.RangeStmt:
		if !flow.Is[*types.Array](s.Underlying(n.X)) && s.dereferences(n.X, p) {
			return true
		}
	case *ast.ForStmt:
		if s.dereferences(n.Init, p) || n.Init != nil && s.onlyDeclares(n.Init) && s.dereferences(n.Cond, p) {
			return true
		}
	}
	v := s.Var(p)
	if !flow.Is[*ast.Ident](p) || !flow.IsLocal(v) || s.Shared(v, stmt) || flow.HasGoto(flow.Decl(stmt)) {
		return false
	}
	for use := range s.Uses(flow.Decl(stmt), v) {
		if s.AccessAt(use) != flow.Read {
			return false
		}
	}
	if def, ok := s.Definition(v, stmt); ok {
		value := flow.Assigned(def)
		if addr, ok := value.(*ast.UnaryExpr); ok && addr.Op == token.AND || s.Builtin(value) == "new" {
			return true
		}
	}
	for cur := range stmt.Enclosing() {
		if !inList(cur) {
			continue
		}
		for prev, ok := cur.PrevSibling(); ok; prev, ok = prev.PrevSibling() {
			switch n := prev.Node().(type) {
			case *ast.AssignStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.DeclStmt:
				if s.dereferences(n, p) {
					return true
				}
			case *ast.IfStmt:
				if s.dereferences(n.Cond, p) {
					return true
				}
			}
		}
	}
	return false
}

// dereferences reports whether running n panics whenever p is nil.
func (s *site) dereferences(n ast.Node, p ast.Expr) (found bool) {
	if n == nil {
		return false
	}
	ast.Inspect(n, func(n ast.Node) bool {
		if e, ok := n.(ast.Expr); ok && s.IsConstant(e) {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.BinaryExpr:
			if n.Op == token.LAND || n.Op == token.LOR {
				found = found || s.dereferences(n.X, p)
				return false
			}
		case *ast.StarExpr:
			found = found || s.Same(n.X, p)
		case *ast.SelectorExpr:
			found = found || s.Var(n) != nil && s.Same(n.X, p)
		case *ast.CallExpr:
			callee := s.Callee(n)
			resets := callee == "bytes.(*Buffer).Reset" || callee == "strings.(*Builder).Reset"
			found = found || resets && s.Same(s.Receiver(n), p)
		}
		return !found
	})
	return found
}

// onlyDeclares reports whether a statement does nothing but bring new
// variables into being.
func (s *site) onlyDeclares(stmt ast.Node) bool {
	if assign, ok := stmt.(*ast.AssignStmt); ok {
		old := func(e ast.Expr) bool { id, ok := e.(*ast.Ident); return !ok || s.Info.Defs[id] == nil }
		if slices.ContainsFunc(assign.Lhs, old) {
			return false
		}
	} else if !flow.Is[*ast.DeclStmt](stmt) {
		return false
	}
	return !s.hasEffects(stmt)
}

// hasEffects reports whether n receives from a channel or calls unknown code.
func (s *site) hasEffects(n ast.Node) bool {
	for n := range ast.Preorder(n) {
		switch n := n.(type) {
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return true
			}
		case *ast.CallExpr:
			if !s.PurityOf(n).Pure && !slices.Contains([]string{"make", "new", "append"}, s.Builtin(n)) {
				return true
			}
		}
	}
	return false
}
