package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// poolPointer pools *[]T instead of []T, whose header Put must allocate. The
// pointer from Get is the one that goes back, or nothing would be saved.
//
//	buf := pool.Get().([]byte)     bufPtr := pool.Get().(*[]byte)
//	                               buf := *bufPtr
//	pool.Put(buf[:0])              *bufPtr = buf[:0]
//	                               pool.Put(bufPtr)
//
// What the pool holds changes, so every use of it must be in sight.
func poolPointer(s *site) []*draft {
	d, pool := s.draft(), s.pool()
	if pool == nil {
		return []*draft{d.refuse("the line names no pool that is a variable or a field")}
	}
	return []*draft{d.describe("keep pointers to slices in %s", pool.Name()).repool(pool)}
}

func (d *draft) repool(pool *types.Var) *draft {
	name := pool.Name()
	inSight := safety.InSight{Var: pool}
	d.claim(inSight)
	if !d.Holds(inSight) {
		return d // the claim says why not
	}
	puts, gets := d.poolCalls(pool, "Put"), d.poolCalls(pool, "Get")
	if len(puts) == 0 {
		return d.refuse("nothing is put into %s", name)
	}
	item := d.Info.TypeOf(puts[0].Node().(*ast.CallExpr).Args[0])
	if !flow.Is[*types.Slice](item.Underlying()) {
		return d.refuse("%s does not hold slices", name)
	}
	makers := d.poolMakers(pool, slices.Concat(puts, gets))
	if len(makers) == 0 {
		return d.refuse("%s has no New function in sight", name)
	}
	for _, maker := range makers {
		d.returnPointers(maker, item)
	}
	for _, get := range gets {
		puts = d.borrowPointer(get, puts, item)
	}
	if len(puts) > 0 {
		return d.refuse("the Put at %s has no Get in its function whose pointer it could reuse", d.Place(puts[0]))
	}
	return d
}

// poolMakers returns a pool's New functions, and refuses any other mention of
// the pool than those and the given calls.
func (d *draft) poolMakers(pool *types.Var, calls []flow.Cursor) (makers []flow.Cursor) {
	addMaker := func(at flow.Cursor, fn ast.Expr) {
		if lit, ok := fn.(*ast.FuncLit); !ok || lit.Type.Results.List[0].Names != nil {
			d.refuse("the New function at %s is not a function literal with an unnamed result", d.Place(at))
			return
		}
		makers = append(makers, flow.Find(at, fn))
	}
	for cur, id := range flow.All[*ast.Ident](d.Root) {
		if d.poolVar(id) != pool {
			continue
		}
		cur = flow.WholeName(cur)
		sel, selected := cur.Parent().Node().(*ast.SelectorExpr)
		lit, isLiteral := flow.WithoutAddress(flow.Assigned(cur)).(*ast.CompositeLit)
		spec, isSpec := cur.Parent().Node().(*ast.ValueSpec)
		switch {
		case selected && slices.Contains(calls, cur.Parent().Parent()):
		case selected && sel.Sel.Name == "New" && flow.Assigned(cur.Parent()) != nil:
			addMaker(cur, flow.Assigned(cur.Parent()))
		case isLiteral:
			for _, element := range lit.Elts {
				addMaker(cur, element.(*ast.KeyValueExpr).Value)
			}
		case isSpec && spec.Values == nil, pool.IsField() && d.Info.Defs[id] != nil:
		default:
			d.refuse("%s is passed around at %s, so not all its uses are in sight", pool.Name(), d.Place(cur))
		}
	}
	if lit := d.PositionalLiteral(pool); lit != (flow.Cursor{}) {
		d.refuse("the literal at %s sets %s without naming it", d.Place(lit), pool.Name())
	}
	return makers
}

// returnPointers makes a New function return a pointer to its slice.
func (d *draft) returnPointers(maker flow.Cursor, item types.Type) {
	for cur, ret := range flow.All[*ast.ReturnStmt](maker) {
		if fn, _ := flow.Func(cur); fn != maker {
			continue
		}
		if len(ret.Results) != 1 || !types.Identical(d.Info.TypeOf(ret.Results[0]), item) || !flow.InList(cur) {
			d.refuse("New does not return the type that is put back, at %s", d.Place(cur))
			return
		}
		name := numbered("buf", func(name string) bool { return named(maker, name) > 0 })
		d.edit(ret.Pos(), ret.Results[0].Pos(), name+" := ")
		d.insert(ret.End(), "\nreturn &"+name)
		if body := maker.Node().(*ast.FuncLit).Body; d.Line(body.Lbrace) == d.Line(body.Rbrace) {
			d.insert(body.Lbrace+1, "\n")
		}
	}
}

// borrowPointer rewrites a Get and its Puts, and returns the other Puts.
func (d *draft) borrowPointer(get flow.Cursor, puts []flow.Cursor, item types.Type) (others []flow.Cursor) {
	assertion, ok := get.Parent().Node().(*ast.TypeAssertExpr)
	if !ok || assertion.Type == nil || !types.Identical(d.Info.TypeOf(assertion), item) {
		d.refuse("the Get at %s is not asserted at once to the type that is put back", d.Place(get))
		return nil
	}
	value := get.Parent()
	if value.ParentEdgeKind() == edge.SliceExpr_X {
		value = value.Parent()
	}
	assign, ok := value.Parent().Node().(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || assign.Tok != token.DEFINE || !flow.InList(value.Parent()) {
		d.refuse("the Get at %s does not declare a variable of its own", d.Place(get))
		return nil
	}
	stmt, v := value.Parent(), d.Var(assign.Lhs[0])
	pointer := numbered(v.Name()+"Ptr", func(name string) bool { return named(flow.Decl(get), name) > 0 })
	contents, slicing := "*"+pointer, d.between(assertion.End(), assign.End())
	if slicing != "" {
		contents = "(" + contents + ")" + slicing
	}
	d.replace(assign.Lhs[0], pointer)
	d.insert(assertion.Type.Pos(), "*")
	d.edit(assertion.End(), assign.End(), "\n"+v.Name()+" := "+contents)

	var own []flow.Cursor
	for _, put := range puts {
		arg := put.Node().(*ast.CallExpr).Args[0]
		if d.Base(arg) == v && types.Identical(d.Info.TypeOf(arg), item) {
			own = append(own, put)
		} else {
			others = append(others, put)
		}
	}
	d.claim(safety.OnePointer{Get: stmt, Puts: own})
	for _, put := range own {
		call, putStmt := put.Node().(*ast.CallExpr), put.Parent()
		arg := call.Args[0]
		previous, _ := putStmt.PrevSibling()
		switch {
		case !flow.InList(putStmt) || flow.Is[*ast.GoStmt](putStmt.Node()):
			d.refuse("the Put at %s is not a plain statement", d.Place(put))
		case previous != stmt || d.Var(arg) != v || slicing != "":
			d.claim(safety.First{Expr: flow.Find(put, arg)})
			d.claim(safety.Regrouped{Exprs: []ast.Expr{call.Fun, arg}, At: putStmt})
			store := "*" + pointer + " = " + d.source(arg)
			d.edit(putStmt.Node().Pos(), arg.End(), store+"\n"+d.between(putStmt.Node().Pos(), arg.Pos())+pointer)
		case len(slices.Collect(d.Uses(flow.Decl(get), v))) > 1:
			d.replace(arg, pointer) // it still holds the slice
		default:
			d.refuse("the slice from %s is never used", d.Place(get))
		}
	}
	return others
}
