package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
)

// hoistToPackage makes a call of constants once, when the program starts.
func hoistToPackage(s *site, cur flow.Cursor) *draft {
	d, call, decl := s.draft(), cur.Node().(*ast.CallExpr), flow.Decl(cur)
	text := s.Text(call)
	owner, ok := s.declaredName(decl).(*types.Func)
	switch {
	case !s.portable(call, s.file.Node().Pos()):
		return d.refuse("%s uses a name that is local to its function", text)
	case !s.cannotPanic(call, cur):
		return d.refuse("%s can panic, which would then happen when the program starts", text)
	case !ok || s.mayRunDuringInit(owner):
		return d.refuse("the function may run while package variables are still being initialised")
	}
	var above, beside, name string
	if stmt, v := s.soleDefinition(cur); v != nil {
		uses := slices.Collect(s.Uses(decl, v))
		var from []token.Pos
		for _, use := range uses {
			from = append(from, use.Node().Pos())
		}
		noun := v.Name()
		if len(noun) <= 3 {
			noun = s.resultName(cur)
		}
		name = d.freshGlobal(s.prefixed(owner, noun), from...)
		for _, use := range uses {
			d.replace(use.Node(), name)
		}
		above, beside = d.cut(stmt.Node())
	} else {
		name = d.freshGlobal(s.prefixed(owner, s.resultName(cur)), call.Pos())
		d.replace(call, name)
	}
	d.names = append(d.names, s.Meta.ID+" "+name)
	d.insert(s.top(decl.Node()), above+"var "+name+" = "+s.source(call)+beside+"\n\n")
	return d.describe("compute %s once, in the package variable %s", text, name)
}

// prefixed qualifies a name by its function, and by the receiver's type if
// another function has the same name.
func (s *site) prefixed(owner *types.Func, name string) string {
	if recv := owner.Signature().Recv(); recv != nil {
		for decl := range flow.All[*ast.FuncDecl](s.Root) {
			if other := s.declaredName(decl); other != owner && other.Name() == owner.Name() {
				typeName := flow.TypeName(recv.Type())
				return camel(typeName[strings.LastIndex(typeName, ".")+1:], owner.Name(), name)
			}
		}
	}
	return camel(owner.Name(), name)
}

func (s *site) declaredName(decl flow.Cursor) types.Object {
	if fn, ok := decl.Node().(*ast.FuncDecl); ok {
		return s.Info.Defs[fn.Name]
	}
	return nil
}

// mayRunDuringInit reports whether fn could run before a new variable that it
// uses is set. Go orders variables by the functions that they refer to, but it
// cannot see through a call of an interface's method.
func (s *site) mayRunDuringInit(fn *types.Func) bool {
	var starts []ast.Node
	for _, init := range s.Info.InitOrder {
		ast.Inspect(init.Rhs, func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok && s.Builtin(call) == "" && !s.PurityOf(call).Pure {
				starts = append(starts, call)
			}
			return !flow.Is[*ast.FuncLit](n)
		})
	}
	// A method can run unseen once such a call has a value of its type.
	var hidden []ast.Node
	for obj := range s.reachable(starts) {
		if named, ok := obj.Type().(*types.Named); ok && flow.Is[*types.TypeName](obj) {
			for method := range named.Methods() {
				hidden = append(hidden, s.declarationOf(method))
				if method == fn {
					return true
				}
			}
		}
	}
	return s.reachable(hidden)[fn]
}

// reachable returns the package's own objects that the nodes refer to, at any remove.
func (s *site) reachable(queue []ast.Node) map[types.Object]bool {
	seen := map[types.Object]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		for n := range ast.Preorder(queue[0]) {
			id, _ := n.(*ast.Ident)
			obj := s.Info.Uses[id]
			if fn, ok := obj.(*types.Func); ok {
				obj = fn.Origin()
			}
			if obj != nil && obj.Pkg() == s.Types && !seen[obj] && (flow.Is[*types.Func](obj) || obj.Parent() == s.Types.Scope()) {
				seen[obj] = true
				queue = append(queue, s.declarationOf(obj))
			}
		}
	}
	return seen
}

// declarationOf returns the top-level declaration that holds one of the package's objects.
func (s *site) declarationOf(obj types.Object) ast.Node {
	decls := s.syntax(obj.Pos()).Decls
	return decls[slices.IndexFunc(decls, func(decl ast.Decl) bool { return flow.Within(obj.Pos(), decl) })]
}
