package inspect

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// This file guesses from the look of a branch that it seldom runs. No proof rests on the guess.

// isCold reports whether cur is in a branch that fails, logs or fills a cache, and that does not hold made.
func (p *Package) isCold(cur, made flow.Cursor) bool {
	logs := false
	for ; !flow.Is[*ast.File](cur.Node()) && !holds(cur, made); cur = cur.Parent() {
		logs = logs || p.calls(cur.Node(), logger)
		if !IsStatement(cur) {
			continue
		}
		list, exits := cur.Parent(), p.exitsBefore(cur, made)
		branch := isBranch(list) && !holds(list, made)
		hit := func(exit flow.Cursor) bool { return flow.Is[*ast.IfStmt](exit.Node()) && p.rarely(exit, false) }
		switch {
		case branch && (logs || list.ParentEdgeKind() == edge.IfStmt_Body && p.rarely(list.Parent(), true)),
			slices.ContainsFunc(exits, hit),
			(branch || len(exits) > 0) && p.endsInFailure(cur):
			return true
		}
	}
	return false
}

// IsOptional reports whether a function can go from made to a good end without running a statement.
func (p *Package) IsOptional(stmt, made flow.Cursor) bool {
	for cur := stmt; !holds(cur, made); cur = cur.Parent() {
		if isBranch(cur) || IsStatement(cur) && len(p.exitsBefore(cur, made)) > 0 {
			return true
		}
	}
	return false
}

// IsStatement reports whether cur is a statement of a block or clause, and no clause itself.
func IsStatement(cur flow.Cursor) bool { return flow.InList(cur) && !isClause(cur) }

func isClause(cur flow.Cursor) bool {
	return flow.Is[*ast.CaseClause](cur.Node()) || flow.Is[*ast.CommClause](cur.Node())
}

func isBranch(cur flow.Cursor) bool {
	return isClause(cur) || flow.Is[*ast.BlockStmt](cur.Node()) && flow.Is[*ast.IfStmt](cur.Parent().Node())
}

// holds is Contains for cursors that may be in different packages.
func holds(outer, inner flow.Cursor) bool {
	return outer.Inspector() == inner.Inspector() && outer.Contains(inner)
}

// exitsBefore returns the statements ahead of stmt in its list, and after made, that can leave it without failing.
func (p *Package) exitsBefore(stmt, made flow.Cursor) (exits []flow.Cursor) {
	for before, ok := stmt.PrevSibling(); ok && IsStatement(before); before, ok = before.PrevSibling() {
		if p.succeeds(before) {
			exits = append(exits, before)
		}
		if holds(before, made) {
			break
		}
	}
	return exits
}

// Names of functions, after their package's name and a dot.
var (
	logger  = regexp.MustCompile(`^(log|slog)\.|\.(?i:log|debug|trace|warn|warning|error|fatal)(f|ln)?$`)
	stopper = regexp.MustCompile(`^os\.Exit$|\.(?i:fatal|panic)(f|ln)?$`)
	failure = regexp.MustCompile(`^errors\.|\.(\w*Err|err|fail)\w*$`)
)

// calls reports whether n is a call of a function whose name matches.
func (p *Package) calls(n ast.Node, names *regexp.Regexp) bool {
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return false
	}
	fn, ok := typeutil.Callee(p.Info, call).(*types.Func)
	return ok && fn.Pkg() != nil && names.MatchString(fn.Pkg().Name()+"."+fn.Name())
}

// endsInFailure reports whether the statements from stmt to the end of its list can only fail.
func (p *Package) endsInFailure(stmt flow.Cursor) bool {
	for ok := true; ok && !p.succeeds(stmt); stmt, ok = stmt.NextSibling() {
		if p.fails(stmt) {
			return true
		}
	}
	return false
}

// succeeds reports whether a statement holds a return that is no failure, or continues a loop around it.
func (p *Package) succeeds(stmt flow.Cursor) bool {
	for cur := range stmt.Preorder((*ast.ReturnStmt)(nil), (*ast.BranchStmt)(nil)) {
		if branch, ok := cur.Node().(*ast.BranchStmt); ok {
			if loop, ok := flow.Loop(cur); ok && branch.Tok == token.CONTINUE && !stmt.Contains(loop) {
				return true
			}
		} else if flow.SameFunc(cur, stmt) && !p.fails(cur) {
			return true
		}
	}
	return false
}

// fails matches a panic, an exit, and a return of an error that is known not to be nil.
func (p *Package) fails(stmt flow.Cursor) bool {
	switch n := stmt.Node().(type) {
	case *ast.ExprStmt:
		return p.Builtin(n.X) == "panic" || p.calls(n.X, stopper)
	case *ast.ReturnStmt:
		if len(n.Results) == 0 {
			return false
		}
		last := flow.WithoutAddress(n.Results[len(n.Results)-1])
		branch := stmt.Parent()
		switch v := p.Var(last); {
		case !isError(p.Info.TypeOf(n.Results[len(n.Results)-1])):
			return false
		case v != nil && !flow.IsLocal(v) && !v.IsField():
			return true
		case v != nil:
			return branch.ParentEdgeKind() == edge.IfStmt_Body && p.rarely(branch.Parent(), true)
		}
		return flow.Is[*ast.CompositeLit](last) || p.calls(last, failure)
	}
	return false
}

func isError(t types.Type) bool {
	return t != nil && types.Implements(t, types.Universe.Lookup("error").Type().Underlying().(*types.Interface))
}

// rarely reports whether the condition of an if statement seldom has a value:
// errors are rare, and so are a miss in a map and a field that is yet to be made.
func (p *Package) rarely(stmt flow.Cursor, value bool) bool {
	n := stmt.Node().(*ast.IfStmt)
	condition := ast.Unparen(n.Cond)
	if not, ok := condition.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		condition, value = not.X, !value
	}
	test, ok := condition.(*ast.BinaryExpr)
	if !ok {
		return !value && p.isLookup(p.Var(condition), stmt)
	}
	if !p.Info.Types[test.Y].IsNil() {
		return false
	}
	isNil := (test.Op == token.EQL) == value
	if isError(p.Info.TypeOf(test.X)) {
		return !isNil
	}
	makes := func(s ast.Stmt) bool {
		targets, _ := sidesOf(s)
		return len(targets) > 0 && !flow.IsLocal(p.Var(test.X)) && p.Same(targets[0], test.X)
	}
	return isNil && (p.isLookup(p.Var(test.X), stmt) || value && slices.ContainsFunc(n.Body.List, makes))
}

// isLookup reports whether v is declared as the result of looking up a key in a
// map that the function also stores to, as one does with a cache.
func (p *Package) isLookup(v *types.Var, near flow.Cursor) bool {
	def, ok := p.Definition(v, near)
	if !ok {
		return false
	}
	_, values := sidesOf(def.Parent().Node())
	if len(values) != 1 {
		return false
	}
	lookup, ok := values[0].(*ast.IndexExpr)
	if !ok || !flow.Is[*types.Map](p.Underlying(lookup.X)) {
		return false
	}
	for cur, index := range flow.All[*ast.IndexExpr](flow.Decl(near)) {
		if p.Same(index.X, lookup.X) && p.AccessAt(cur) == flow.Write {
			return true
		}
	}
	return false
}
