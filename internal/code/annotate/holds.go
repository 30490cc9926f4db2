package annotate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// longestHold is the most lines that are kept after a lock's taking.
const longestHold = 30

// Holds returns the text of the lines over which a report's locks were held, with what the code does there.
// The runtime sees only where a lock is let go, which may be a closing brace.
func Holds(r *report.Report, read func(file string) ([]byte, error)) map[string]*model.Source {
	var lines []report.Location
	holds := map[string]*model.Hold{}
	for _, s := range r.Subjects {
		for _, end := range s.LockHolders() {
			if _, seen := holds[end.Position()]; seen || !end.Yours || len(holds) > 4*sitesOfKind {
				continue
			}
			content, _ := read(end.File)
			hold := holdEndingAt(content, end.Line)
			holds[end.Position()] = hold
			if lines = append(lines, *end); hold != nil {
				start := *end
				start.Line = hold.From
				if other := holds[start.Position()]; other == nil || other.To < hold.To {
					holds[start.Position()] = hold
				}
				for ; start.Line <= min(hold.To, hold.From+longestHold); start.Line++ { // any of them may be the one to change
					lines = append(lines, start)
				}
			}
		}
	}
	sources := Sources(lines, read)
	for position, source := range sources {
		source.Hold = holds[position]
	}
	return sources
}

// holdEndingAt describes the stretch from the last call of Lock or RLock up to a line, in that line's function.
// It returns nil if there is no such call.
func holdEndingAt(content []byte, line int) *model.Hold {
	set := token.NewFileSet()
	file, _ := parser.ParseFile(set, "", content, parser.SkipObjectResolution)
	lineOf := func(p token.Pos) int { return set.PositionFor(p, false).Line }
	var hold *model.Hold
	// An outer function is tried first, for an unlock in a deferred closure, and an inner one overrules it.
	for node := range ast.Preorder(file) {
		_, isDecl := node.(*ast.FuncDecl)
		if _, isLiteral := node.(*ast.FuncLit); !isDecl && !isLiteral || line < lineOf(node.Pos()) || line > lineOf(node.End()) {
			continue
		}
		ast.Inspect(node, func(n ast.Node) bool {
			if _, isInner := n.(*ast.FuncLit); isInner && n != node {
				return false
			}
			statements := statementsOf(n)
			for i, statement := range statements {
				lock, method := lockCall(statement)
				if from := lineOf(statement.Pos()); (method == "Lock" || method == "RLock") && from <= line &&
					(hold == nil || from > hold.From) {
					held, isWhole := heldOver(statements[i+1:], lock)
					hold = &model.Hold{From: from, To: line, Shared: method == "RLock"}
					if len(held) > 0 {
						hold.To = max(line, lineOf(held[len(held)-1].End()))
					}
					if isWhole && len(held) > 0 {
						hold.Use = useOf(held, localsOf(node))
					}
				}
			}
			return true
		})
	}
	return hold
}

func statementsOf(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}

// lockCall returns the receiver and the method of a statement that calls one without arguments, now or deferred.
func lockCall(statement ast.Stmt) (receiver, method string) {
	var call *ast.CallExpr
	switch s := statement.(type) {
	case *ast.ExprStmt:
		call, _ = s.X.(*ast.CallExpr)
	case *ast.DeferStmt:
		call = s.Call
	}
	if call != nil && len(call.Args) == 0 {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			return types.ExprString(selector.X), selector.Sel.Name
		}
	}
	return "", ""
}

// heldOver returns those of the statements after a lock's taking that hold it, and whether its unlocking was among them.
func heldOver(after []ast.Stmt, lock string) (held []ast.Stmt, isWhole bool) {
	for i, statement := range after {
		if receiver, method := lockCall(statement); receiver == lock && (method == "Unlock" || method == "RUnlock") {
			if _, isDeferred := statement.(*ast.DeferStmt); isDeferred {
				return slices.Concat(after[:i], after[i+1:]), true
			}
			return after[:i], true
		}
	}
	return nil, false
}

// localsOf returns the names that a function declares.
func localsOf(function ast.Node) map[string]bool {
	locals := map[string]bool{"_": true}
	for node := range ast.Preorder(function) {
		var names []*ast.Ident
		switch n := node.(type) {
		case *ast.Field:
			names = n.Names
		case *ast.ValueSpec:
			names = n.Names
		case *ast.AssignStmt:
			for _, left := range n.Lhs {
				if name, ok := left.(*ast.Ident); ok && n.Tok == token.DEFINE {
					names = append(names, name)
				}
			}
		}
		for _, name := range names {
			locals[name.Name] = true
		}
	}
	return locals
}

// useOf says what some statements do with what they share. By syntax alone, any call may do anything.
func useOf(statements []ast.Stmt, locals map[string]bool) model.LockUse {
	var writes []ast.Expr
	counts, ranges := false, false
	for node := range ast.Preorder(&ast.BlockStmt{List: statements}) {
		switch n := node.(type) {
		case *ast.CallExpr:
			if name, _ := n.Fun.(*ast.Ident); name == nil || name.Name != "len" && name.Name != "cap" {
				return ""
			}
		case *ast.SendStmt, *ast.GoStmt, *ast.SelectStmt:
			return ""
		case *ast.RangeStmt:
			ranges = true
		case *ast.IncDecStmt:
			writes, counts = append(writes, n.X), true
		case *ast.AssignStmt:
			writes = append(writes, n.Lhs...)
		}
	}
	writes = slices.DeleteFunc(writes, func(e ast.Expr) bool {
		name, ok := e.(*ast.Ident)
		return ok && locals[name.Name]
	})
	isKeyed := func(e ast.Expr) bool {
		index, ok := e.(*ast.IndexExpr)
		if !ok {
			return false
		}
		_, isConstant := index.Index.(*ast.BasicLit)
		return !isConstant
	}
	switch {
	case len(writes) == 0:
		return model.OnlyReads
	case !ranges && !slices.ContainsFunc(writes, func(e ast.Expr) bool { return !isKeyed(e) }):
		return model.WritesByKey
	case counts && len(statements) == 1 && len(writes) == 1:
		return model.OnlyCounts
	}
	return ""
}
