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
	var fact model.Local
	pos := anchor(cur.Node()) // where the compiler would report that it escapes
	switch n := cur.Node().(type) {
	case *ast.Ident:
		if v, ok := l.Info.Defs[n].(*types.Var); ok && flow.IsLocal(v) {
			fact = model.Local{Kind: model.LocalVariable, Bytes: l.Size(v.Type()), StackLimit: l.limits.Declared}
			fact.Name = n.Name
		}
	case *ast.CompositeLit:
		if addr, ok := cur.Parent().Node().(*ast.UnaryExpr); ok && addr.Op == token.AND {
			fact = l.implicit(model.LocalLiteral, l.Size(l.Info.TypeOf(n)))
			cur, pos = cur.Parent(), addr.OpPos
		} else {
			fact = l.literal(cur, n)
		}
	case *ast.CallExpr:
		fact = l.newOrMake(n)
	}
	if fact.Bytes < largeLocal {
		return model.Local{}, false
	}
	if fact.Name == "" {
		fact.Name = l.nameOf(cur)
	}
	fact.OnStack = l.compiled && !l.escaped(pos) && fact.Bytes <= fact.StackLimit
	return fact, true
}

// implicit describes a value that no declaration names, for which the compiler has a lower limit.
func (l *line) implicit(kind model.LocalKind, bytes int64) model.Local {
	return model.Local{Kind: kind, Bytes: bytes, StackLimit: l.limits.Implicit}
}

// literal describes a composite literal whose address is not taken. It is zero for one that counts as its variable.
func (l *line) literal(cur flow.Cursor, lit *ast.CompositeLit) model.Local {
	if slice, ok := l.Underlying(lit).(*types.Slice); ok {
		return l.implicit(model.LocalLiteral, int64(len(lit.Elts))*l.Size(slice.Elem()))
	}
	if l.declares(flow.Target(cur)) {
		return model.Local{}
	}
	return model.Local{Kind: model.LocalLiteral, Bytes: l.Size(l.Info.TypeOf(lit)), StackLimit: l.limits.Declared}
}

// newOrMake describes a call of new, or of make for a slice. Its size is zero unless that is a constant.
func (l *line) newOrMake(call *ast.CallExpr) model.Local {
	switch t := l.Underlying(call).(type) {
	case *types.Pointer:
		if l.Builtin(call) == "new" {
			return l.implicit(model.LocalNew, l.Size(t.Elem()))
		}
	case *types.Slice:
		if l.Builtin(call) == "make" {
			capacity, _ := l.Int(call.Args[len(call.Args)-1])
			return l.implicit(model.LocalMake, capacity*l.Size(t.Elem()))
		}
	}
	return model.Local{}
}

// nameOf returns what a value is assigned to, or else its own text.
func (l *line) nameOf(cur flow.Cursor) string {
	if target := flow.Target(cur); target != nil {
		return l.text(target)
	}
	return l.text(cur.Node())
}
