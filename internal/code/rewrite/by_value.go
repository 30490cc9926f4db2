package rewrite

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// isHere reports whether a fresh object of a small type is allocated on the site's line.
func (s *site) isHere(object safety.Fresh) bool {
	return object.Type != nil && s.Size(object.Type) <= mostSmall &&
		slices.ContainsFunc(object.Made, func(made flow.Cursor) bool { return slices.Contains(s.nodes, made) })
}

// reliesOnLayout makes the draft conflict with the other edits by value that involve a struct or its
// parts. Each was proved of the old code, and one may copy a struct into which the other makes pointers.
func (d *draft) reliesOnLayout(t types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Array:
		d.reliesOnLayout(u.Elem())
	case *types.Struct:
		if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() == d.Types {
			d.names = append(d.names, "layout of "+flow.TypeName(named))
		}
		for field := range u.Fields() {
			d.reliesOnLayout(field.Type())
		}
	}
}

// dereference turns a fresh pointer into the struct that it points to.
func (d *draft) dereference(pointer ast.Expr) {
	if d.Allocated(pointer) != nil || flow.WithoutAddress(pointer) != pointer {
		d.toValue(pointer, "")
	} else {
		d.insert(pointer.Pos(), "*")
	}
}

// keepMeaning mends a use of a variable or field that was a pointer and is now the struct.
func (d *draft) keepMeaning(use flow.Cursor) {
	switch whole := flow.Parenthesized(use); whole.ParentEdgeKind() {
	case edge.SelectorExpr_X:
	case edge.StarExpr_X:
		d.edit(whole.Parent().Node().Pos(), whole.Node().Pos(), "")
	default:
		d.insert(use.Node().Pos(), "&")
	}
}

// resultByValue lets a function return a struct to callers that only go through the pointer.
//
//	func measure(s string) *span {     func measure(s string) span {
//		return &span{0, len(s)}            return span{0, len(s)}
//	}                                  }
func resultByValue(s *site) []*draft {
	if len(s.nodes) == 0 {
		return nil
	}
	decl := flow.Decl(s.nodes[0])
	syntax, ok := decl.Node().(*ast.FuncDecl)
	if !ok || syntax.Type.Results == nil || syntax.Type.Results.NumFields() > 2 || syntax.Name.IsExported() {
		return nil
	}
	first := syntax.Type.Results.List[0]
	pointer, ok := first.Type.(*ast.StarExpr)
	if !ok || first.Names != nil {
		return nil
	}
	d, g, fn := s.draft(), s.CallGraph(), s.Info.Defs[syntax.Name].(*types.Func)
	t, isHere := s.Info.TypeOf(pointer.X), false
	for _, ret := range safety.Returns(decl) {
		result, _ := ret.FirstChild()
		isHere = isHere || s.isHere(g.Fresh(result))
		if e := result.Node().(ast.Expr); s.Info.Types[e].IsNil() {
			d.replace(e, d.spell(t, e.Pos())+"{}")
		} else {
			d.dereference(e)
		}
	}
	if !isHere {
		return nil
	}
	d.edit(pointer.Pos(), pointer.X.Pos(), "")
	calls, _ := g.Calls(fn)
	for _, call := range calls {
		if v := s.ResultVariable(call); v != nil {
			for use := range s.Uses(flow.Decl(call), v) {
				d.keepMeaning(use)
			}
		}
	}
	d.reliesOnLayout(t)
	d.claim(safety.ReturnedByValue{Func: fn}, safety.Interior{Type: t, Copied: true})
	return []*draft{d.describe("return a %s from %s, in place of a pointer to it", s.Text(pointer.X), fn.Name())}
}

// fieldByValue makes one object of two that are always made together.
//
//	type parser struct{ in *lexer }     type parser struct{ in lexer }
//	&parser{in: &lexer{src}}            &parser{in: lexer{src}}
func fieldByValue(s *site) (drafts []*draft) {
	g := s.CallGraph()
	var fields []*types.Var
	for cur, pair := range flow.All[*ast.KeyValueExpr](s.Root) {
		field := s.Var(pair.Key)
		if field == nil || !field.IsField() || field.Exported() || field.Embedded() || pointee(field.Type()) == nil ||
			slices.Contains(fields, field) || !s.isHere(g.Fresh(cur.ChildAt(edge.KeyValueExpr_Value, -1))) {
			continue
		}
		literal := s.Info.TypeOf(cur.Parent().Node().(ast.Expr))
		parent, ok := literal.(*types.Named)
		if !ok {
			parent = pointee(literal)
		}
		if s.structSyntax(parent) != nil {
			fields, drafts = append(fields, field), append(drafts, s.draft().inline(parent, field))
		}
	}
	return drafts
}

func (d *draft) inline(parent *types.Named, field *types.Var) *draft {
	syntax := d.declaring(field).Parent().Node().(*ast.Field)
	pointer, ok := syntax.Type.(*ast.StarExpr)
	if !ok || len(syntax.Names) > 1 {
		return d.refuse("%s shares its type with other declarations", field.Name())
	}
	d.edit(pointer.Pos(), pointer.X.Pos(), "")
	isCopied := false
	for use := range d.Uses(d.Root, field) {
		if use.ParentEdgeKind() == edge.KeyValueExpr_Key {
			value := use.Parent().Node().(*ast.KeyValueExpr).Value
			isCopied = isCopied || d.Allocated(value) == nil
			d.dereference(value)
		} else {
			d.keepMeaning(flow.WholeName(use))
		}
	}
	d.reliesOnLayout(parent)
	d.reliesOnLayout(pointee(field.Type()))
	d.claim(safety.Inlined{Parent: parent, Field: field}, safety.Interior{Type: pointee(field.Type()), Copied: isCopied})
	return d.describe("hold %s in %s by value, so that the two are one object", field.Name(), parent.Obj().Name())
}
