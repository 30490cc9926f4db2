package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// hoistToPackage makes a call of constants once, when the program starts.
func hoistToPackage(s *site, cur flow.Cursor) *draft {
	d, call, decl := s.draft(), cur.Node().(*ast.CallExpr), flow.Decl(cur)
	start := safety.AtStart{Call: cur, Before: s.StartBefore(decl)}
	d.claim(safety.OneCopy{Value: cur}, start)
	owner, ok := s.declaredName(decl).(*types.Func)
	if !ok {
		return d // the claim says why not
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
	d.insert(s.top(start.Before.Node()), above+"var "+name+" = "+s.source(call)+beside+"\n\n")
	return d.describe("compute %s once, in the package variable %s", s.Text(call), name)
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
