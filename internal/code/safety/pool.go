package safety

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// This file has the claims about a sync.Pool.

// Dropped claims that a Put is skipped for some items, after a look at their size.
// A pool may drop any item, and whoever puts one back owns it until then.
type Dropped struct {
	Put  flow.Cursor
	Gets []flow.Cursor // from the same pool
	// HasNew says that the pool is known to make items, so that a Get never returns nil.
	HasNew bool
}

func (c Dropped) prove(p *Prover) *Violation {
	item := c.Put.Node().(*ast.CallExpr).Args[0]
	t := p.Info.TypeOf(item)
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	shares := func(field *types.Var) bool {
		return synchronises(field) || flow.Is[*types.Chan](field.Type().Underlying())
	}
	shared := holds(t, shares)
	for cur, stmt := range flow.All[*ast.GoStmt](flow.Decl(c.Put)) {
		shared = shared || !cur.Contains(c.Put) && p.Mentions(stmt, p.Base(flow.WithoutAddress(item)))
	}
	if shared || c.Put.ParentEdgeKind() == edge.GoStmt_Call {
		return NoNewWork.violated("another goroutine may be using %s when its size is read", p.Text(item))
	}
	for _, get := range c.Gets {
		assertion, ok := get.Parent().Node().(*ast.TypeAssertExpr)
		if ok && !c.HasNew && assertion.Type != nil && !flow.Is[*types.Tuple](p.Info.TypeOf(assertion)) {
			return NoNewWork.violated("the Get at %s would panic if the pool were empty", p.Place(get))
		}
	}
	return nil
}

// OnePointer claims that the Puts of a slice all go through the one pointer
// that the statement Get declares. So at most one of them may run.
type OnePointer struct {
	Get  flow.Cursor
	Puts []flow.Cursor // in source order
}

func (c OnePointer) prove(p *Prover) *Violation {
	for i, put := range c.Puts {
		next, hasNext := put.Parent().NextSibling()
		returns := hasNext && flow.Is[*ast.ReturnStmt](next.Node()) && flow.SameFunc(put, c.Get)
		if !c.runsOnce(put) || i < len(c.Puts)-1 && !returns {
			return NoNewSharing.violated("the slice from %s may be put back twice through one pointer", p.Place(c.Get))
		}
	}
	return nil
}

// runsOnce reports whether put runs at most once for each Get: no loop lies
// between them, and no function literal but one that is deferred there.
func (c OnePointer) runsOnce(put flow.Cursor) bool {
	for cur := put; cur != c.Get.Parent(); cur = cur.Parent() {
		switch cur.Node().(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return false
		case *ast.FuncLit:
			if !isDeferredLiteral(cur) {
				return false
			}
		}
	}
	return !flow.HasGoto(flow.Decl(put))
}
