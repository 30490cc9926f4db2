package inspect

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// call describes the node at cur if it is a call or may allocate.
func (l *line) call(cur flow.Cursor) (model.Call, bool) {
	fact, ok := l.expression(cur)
	if ok && mayRefer(l.Info.TypeOf(cur.Node().(ast.Expr))) {
		fact.Fate = l.follower().value(cur, false).fate()
	}
	return fact, ok
}

// expression describes a call, but for the fate of its result.
func (l *line) expression(cur flow.Cursor) (model.Call, bool) {
	e, ok := cur.Node().(ast.Expr)
	if !ok || l.IsConstant(e) {
		return model.Call{}, false
	}
	var fact model.Call
	switch e := e.(type) {
	case *ast.FuncLit:
		return model.Call{Kind: model.CallLiteral, Text: l.text(e.Type) + " {…}"}, true
	case *ast.CompositeLit:
		if addr, ok := cur.Parent().Node().(*ast.UnaryExpr); ok && addr.Op == token.AND {
			return model.Call{Kind: model.CallLiteral, Text: l.text(addr)}, true
		}
		switch l.Underlying(e).(type) {
		case *types.Slice, *types.Map, *types.Pointer:
			fact.Kind = model.CallLiteral
		}
	case *ast.BinaryExpr:
		// A chain of + is a single call of the runtime.
		inChain := cur.ParentEdgeKind() == edge.BinaryExpr_X && cur.Parent().Node().(*ast.BinaryExpr).Op == token.ADD
		if e.Op == token.ADD && flow.IsString(l.Underlying(e)) && !inChain {
			fact = model.Call{Kind: model.CallConcat, Callee: "runtime.concatstrings", Pure: true, Allocates: true}
			l.repetition(&fact, cur, nil)
		}
	case *ast.CallExpr:
		switch builtin := l.Builtin(e); {
		case builtin == "make", builtin == "new", builtin == "append":
			fact.Kind = model.CallKind(builtin)
		case l.Converter(e) != "":
			fact.Kind, fact.Callee = model.CallConversion, l.Converter(e)
		case builtin == "" && !l.IsConversion(e):
			fact.Kind, fact.Callee = model.CallFunction, l.Callee(e)
			if fact.Callee == "" && l.Receiver(e) != nil {
				fact.Method = ast.Unparen(e.Fun).(*ast.SelectorExpr).Sel.Name
			}
		}
		if purity := l.PurityOf(e); purity.Pure {
			fact.Pure, fact.Allocates = true, purity.Allocates
			l.repetition(&fact, cur, l.Operands(e))
		}
	}
	if fact.Kind == "" {
		return fact, false
	}
	fact.Text = l.text(e)
	return fact, true
}

// repetition says in what way the pure expression at cur repeats work.
func (l *line) repetition(fact *model.Call, cur flow.Cursor, operands []ast.Expr) {
	e := cur.Node().(ast.Expr)
	fact.Constant = l.FromConstants(e)
	loop, ok := flow.Loop(cur)
	if !ok {
		return
	}
	if change := l.Invariance(e, loop); !change.Varies {
		fact.Invariant, fact.Doubt = true, change.Why
		return
	}
	// It may convert stored data, if an element of that is the only operand that varies.
	var element, data ast.Expr
	for _, operand := range operands {
		if l.FromConstants(operand) {
			continue
		}
		if element != nil {
			return
		}
		element, data = operand, l.ElementOf(operand, cur)
	}
	if data != nil {
		fact.Element, fact.ElementOf = l.text(element), l.text(data)
	}
}
