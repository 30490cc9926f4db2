package rewrite

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// onlyRead reports whether the value at cur is never changed, kept or compared
// by address, so that one copy can stand in for many.
func (s *site) onlyRead(cur flow.Cursor) bool {
	if flow.Is[*types.Basic](s.Underlying(cur.Node().(ast.Expr))) {
		return true
	}
	cur = flow.Parenthesized(cur)
	if id, ok := flow.Target(cur).(*ast.Ident); ok && s.Info.Defs[id] != nil {
		for use := range s.Uses(flow.Decl(cur), s.Info.Defs[id]) {
			if !s.onlyRead(use) {
				return false
			}
		}
		return !types.IsInterface(s.Info.Defs[id].Type())
	}
	parent := cur.Parent()
	switch kind, i := cur.ParentEdge(); kind {
	case edge.RangeStmt_X:
		slice, ok := s.Underlying(cur.Node().(ast.Expr)).(*types.Slice)
		return ok && flow.Is[*types.Basic](slice.Elem().Underlying())
	case edge.IndexExpr_X, edge.SliceExpr_X:
		return s.AccessAt(parent) == flow.Read && s.onlyRead(parent)
	case edge.SelectorExpr_X:
		// Only two methods change a Regexp, and none a Replacer.
		method := parent.Node().(*ast.SelectorExpr).Sel.Name
		owner := flow.TypeName(s.Info.TypeOf(cur.Node().(ast.Expr)))
		return owner == "strings.Replacer" ||
			owner == "regexp.Regexp" && method != "Longest" && method != "UnmarshalText" && method != "SubexpNames"
	case edge.CallExpr_Args:
		return s.readsArgument(parent, i)
	}
	return false
}

// readsArgument reports whether a call only reads its i'th argument.
func (s *site) readsArgument(cur flow.Cursor, i int) bool {
	call := cur.Node().(*ast.CallExpr)
	flat := false
	if slice, ok := s.Underlying(call.Args[i]).(*types.Slice); ok {
		flat = flow.Is[*types.Basic](slice.Elem().Underlying())
	}
	switch s.Builtin(call) {
	case "len":
		return true
	case "copy":
		return i == 1 && flat
	case "append":
		return i == 1 && flat && call.Ellipsis.IsValid()
	}
	if s.PurityOf(call).Pure {
		// The result may be a part of the first argument; a separator is never returned.
		return s.Converter(call) != "" || i > 0 && strings.HasPrefix(s.Callee(call), "bytes.") || s.onlyRead(cur)
	}
	// io.Writer's contract forbids both changing and keeping the bytes.
	method, ok := typeutil.Callee(s.Info, call).(*types.Func)
	if !ok || method.Name() != "Write" || method.Pkg() == nil || !flat {
		return false
	}
	switch method.Pkg().Path() {
	case "io", "os", "bufio", "bytes", "strings", "net", "net/http":
		return true
	}
	return false
}
