package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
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
	if !flow.IsLocal(pool) {
		if pool.Exported() || pool.Pkg() != d.Types {
			return d.refuse("other packages can use %s", name)
		}
		if file, ok := d.unseenMention(name); ok {
			return d.refuse("%s, which is not part of this build, may use %s", file, name)
		}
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
		return d.refuse("the Put at %s has no Get in its function whose pointer it could reuse", d.place(puts[0]))
	}
	return d
}

func (s *site) place(cur flow.Cursor) string {
	p := s.Fset.Position(cur.Node().Pos())
	return token.Position{Filename: filepath.Base(p.Filename), Line: p.Line}.String()
}

// poolMakers returns a pool's New functions, and refuses any other mention of
// the pool than those and the given calls.
func (d *draft) poolMakers(pool *types.Var, calls []flow.Cursor) (makers []flow.Cursor) {
	addMaker := func(at flow.Cursor, fn ast.Expr) {
		if !flow.Is[*ast.FuncLit](fn) {
			d.refuse("the New function at %s is not a function literal", d.place(at))
			return
		}
		makers = append(makers, cursor(at, fn))
	}
	for cur, id := range flow.All[*ast.Ident](d.Root) {
		if d.poolVar(id) != pool {
			continue
		}
		cur = wholeName(cur)
		sel, selected := cur.Parent().Node().(*ast.SelectorExpr)
		lit, isLiteral := withoutAddress(flow.Assigned(cur)).(*ast.CompositeLit)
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
			d.refuse("%s is passed around at %s, so not all its uses are in sight", pool.Name(), d.place(cur))
		}
	}
	for cur, lit := range flow.All[*ast.CompositeLit](d.Root) {
		t := d.Underlying(lit)
		if p, ok := t.(*types.Pointer); ok {
			t = p.Elem().Underlying()
		}
		if owner, ok := t.(*types.Struct); ok && len(lit.Elts) > 0 && !flow.Is[*ast.KeyValueExpr](lit.Elts[0]) {
			for field := range owner.Fields() {
				if field.Origin() == pool {
					d.refuse("the literal at %s sets %s without naming it", d.place(cur), pool.Name())
				}
			}
		}
	}
	return makers
}

func (d *draft) returnPointers(maker flow.Cursor, item types.Type) {
	for cur, ret := range flow.All[*ast.ReturnStmt](maker) {
		if fn, _ := flow.Func(cur); fn != maker {
			continue
		}
		if len(ret.Results) != 1 || !types.Identical(d.Info.TypeOf(ret.Results[0]), item) || !inList(cur) {
			d.refuse("New does not return the type that is put back, at %s", d.place(cur))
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
		d.refuse("the Get at %s is not asserted at once to the type that is put back", d.place(get))
		return nil
	}
	value := get.Parent()
	if value.ParentEdgeKind() == edge.SliceExpr_X {
		value = value.Parent()
	}
	assign, ok := value.Parent().Node().(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || assign.Tok != token.DEFINE || !inList(value.Parent()) || flow.HasGoto(flow.Decl(get)) {
		d.refuse("the Get at %s does not declare a variable of its own", d.place(get))
		return nil
	}
	stmt, v := value.Parent(), d.Var(assign.Lhs[0])
	pointer := numbered(v.Name()+"Ptr", func(name string) bool { return named(flow.Decl(get), name) > 0 })
	contents := "*" + pointer
	if slicing := d.between(assertion.End(), assign.End()); slicing != "" {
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
	for i, put := range own {
		// Of several Puts, each but the last must end the function.
		if !runsOnce(put, stmt) || i < len(own)-1 && !returnsNext(put, stmt) {
			d.refuse("the slice from %s may be put back twice, and one pointer cannot hold both", d.place(get))
		}
		call := put.Node().(*ast.CallExpr)
		if !inList(put.Parent()) || flow.Is[*ast.GoStmt](put.Parent().Node()) || d.hasEffects(call.Fun) {
			d.refuse("the Put at %s is not a plain statement", d.place(put))
			continue
		}
		if previous, _ := put.Parent().PrevSibling(); previous != stmt || d.Var(call.Args[0]) != v || strings.HasPrefix(contents, "(") {
			d.edit(put.Parent().Node().Pos(), call.Args[0].End(),
				"*"+pointer+" = "+d.source(call.Args[0])+"\n"+d.between(put.Parent().Node().Pos(), call.Args[0].Pos())+pointer)
		} else if len(slices.Collect(d.Uses(flow.Decl(get), v))) > 1 {
			d.replace(call.Args[0], pointer) // it still holds the slice
		} else {
			d.refuse("the slice from %s is never used", d.place(get))
		}
	}
	return others
}

// runsOnce reports whether put runs at most once for each run of get: no loop
// lies between them, and no function literal but one that is deferred there.
func runsOnce(put, get flow.Cursor) bool {
	for cur := put; cur != get.Parent(); cur = cur.Parent() {
		switch cur.Node().(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return false
		case *ast.FuncLit:
			if cur.ParentEdgeKind() != edge.CallExpr_Fun || cur.Parent().ParentEdgeKind() != edge.DeferStmt_Call {
				return false
			}
		}
	}
	return true
}

// returnsNext reports whether the function that holds get returns right after put.
func returnsNext(put, get flow.Cursor) bool {
	putter, _ := flow.Func(put)
	getter, _ := flow.Func(get)
	next, ok := put.Parent().NextSibling()
	return ok && flow.Is[*ast.ReturnStmt](next.Node()) && putter == getter
}
