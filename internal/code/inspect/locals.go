package inspect

import (
	"go/ast"
	"go/token"
	"go/types"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// largeLocal is the size, in bytes, from which zeroing a value can show in a profile.
const largeLocal = 1 << 10

// local describes the node at cur if it brings a large value into being.
func (l *line) local(cur flow.Cursor) (model.Local, bool) {
	if _, inFunc := flow.Func(cur); !inFunc {
		return model.Local{}, false
	}
	fact, pos := model.Local{StackLimit: l.limits.Implicit}, anchor(cur.Node())
	switch n := cur.Node().(type) {
	case *ast.Ident:
		if v, ok := l.Info.Defs[n].(*types.Var); ok && flow.IsLocal(v) {
			fact = model.Local{Name: n.Name, Kind: model.LocalVariable, Bytes: l.Size(v.Type()), StackLimit: l.limits.Declared}
		}
	case *ast.CompositeLit:
		fact.Kind, fact.Bytes = model.LocalLiteral, l.Size(l.Info.TypeOf(n))
		if addr, ok := cur.Parent().Node().(*ast.UnaryExpr); ok && addr.Op == token.AND {
			cur, pos = cur.Parent(), addr.OpPos
		} else if slice, ok := l.Underlying(n).(*types.Slice); ok {
			fact.Bytes = int64(len(n.Elts)) * l.Size(slice.Elem())
		} else if id, ok := flow.Target(cur).(*ast.Ident); ok && l.Info.Defs[id] != nil {
			return fact, false // counted as its variable
		} else {
			fact.StackLimit = l.limits.Declared
		}
	case *ast.CallExpr:
		switch t := l.Underlying(n).(type) {
		case *types.Pointer:
			if l.Builtin(n) == "new" {
				fact.Kind, fact.Bytes = model.LocalNew, l.Size(t.Elem())
			}
		case *types.Slice:
			if l.Builtin(n) == "make" {
				length, _ := l.Int(n.Args[len(n.Args)-1])
				fact.Kind, fact.Bytes = model.LocalMake, length*l.Size(t.Elem())
			}
		}
	}
	if fact.Bytes < largeLocal {
		return fact, false
	}
	if target := flow.Target(cur); target != nil && fact.Name == "" {
		fact.Name = l.text(target)
	} else if fact.Name == "" {
		fact.Name = l.text(cur.Node())
	}
	fact.OnStack = l.compiled && !l.escaped(pos) && fact.Bytes <= fact.StackLimit
	return fact, true
}
