package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// poolCap leaves large items to the collector. A pool may drop any item, so
// no user of it can tell.
//
//	pool.Put(buf)      if buf.Cap() <= 64<<10 {
//	                       pool.Put(buf)
//	                   }
func poolCap(s *site) []*draft {
	d := s.draft()
	puts := slices.DeleteFunc(s.calls(), func(cur flow.Cursor) bool {
		return s.PoolMethod(cur.Node().(*ast.CallExpr)) != "Put"
	})
	var dropped safety.Dropped
	if pool := s.pool(); pool != nil {
		puts = s.poolCalls(pool, "Put")
		// A pointer may lead to any pool.
		isPointer := flow.Is[*types.Pointer](pool.Type().Underlying())
		dropped = safety.Dropped{Gets: s.poolCalls(pool, "Get"), HasNew: isPointer || s.hasNew(pool)}
	}
	switch {
	case s.req.Bytes <= 0:
		d.refuse("no size to cap the items at was measured")
	case len(puts) == 0:
		d.refuse("the package has no Put for a pool on this line")
	}
	for _, put := range puts {
		if !s.isCapped(put) {
			dropped.Put = put
			d.claim(dropped)
			d.capPut(put)
		}
	}
	if len(d.fix.TextEdits) == 0 {
		d.refuse("the size of what is put back is already tested")
	}
	return []*draft{d.describe("put back only items of at most %d bytes", s.req.Bytes)}
}

// isCapped reports whether an earlier condition asks for the item's capacity.
func (s *site) isCapped(put flow.Cursor) bool {
	fn, ok := flow.Func(put)
	if !ok {
		return false
	}
	item := s.Base(flow.WithoutAddress(put.Node().(*ast.CallExpr).Args[0]))
	for cur, stmt := range flow.All[*ast.IfStmt](fn) {
		last := len(stmt.Body.List) - 1
		returns := last >= 0 && flow.Is[*ast.ReturnStmt](stmt.Body.List[last])
		guards := cur.Contains(put) || returns && stmt.End() < put.Node().Pos()
		for _, call := range flow.All[*ast.CallExpr](flow.Find(cur, stmt.Cond)) {
			sel, isMethod := call.Fun.(*ast.SelectorExpr)
			if guards && (s.Builtin(call) == "cap" || isMethod && sel.Sel.Name == "Cap") && s.Mentions(call, item) {
				return true
			}
		}
	}
	return false
}

// capPut puts a test of the item's size around one Put.
func (d *draft) capPut(put flow.Cursor) *draft {
	call, stmt := put.Node().(*ast.CallExpr), put.Parent()
	pool, arg := d.Receiver(call), call.Args[0]
	item := flow.WithoutAddress(arg)
	if slice, ok := arg.(*ast.SliceExpr); ok {
		item = slice.X
		d.claim(safety.Conditional{Expr: slice, At: stmt})
	}
	if !flow.InList(stmt) || !d.IsPath(item) || d.IsPromoted(call) {
		return d.refuse("the Put at %s is not a plain statement with a variable", d.Place(put))
	}
	d.claim(safety.Regrouped{Exprs: []ast.Expr{pool, arg}, At: stmt})
	address := d.source(pool)
	isValue := !flow.Is[*types.Pointer](d.Underlying(pool))
	if isValue {
		address = "&" + address
	}
	poolName := numbered("pool", func(name string) bool { return named(flow.Find(put, arg), name) > 0 })
	end := d.endWithComment(stmt.Node())

	// A deferred slice is measured at once, but what a pointer leads to grows later.
	if !flow.Is[*ast.DeferStmt](stmt.Node()) || !flow.Is[*types.Pointer](d.Underlying(arg)) {
		condition := d.smallEnough(d.source(item), item, stmt)
		if skipped := (safety.Conditional{Expr: pool, At: stmt}); d.Holds(skipped) {
			d.claim(skipped)
		} else {
			condition = poolName + " := " + address + "; " + condition
			d.replace(pool, poolName)
		}
		d.insert(stmt.Node().Pos(), "if "+condition+" {\n")
		d.insert(end, "\n}")
		return d
	}

	// The operands that could change go through parameters, so that defer still evaluates them.
	var params, args []string
	if late := (safety.Later{Expr: pool, Address: isValue, At: stmt}); d.Holds(late) {
		d.claim(late)
		poolName = d.source(pool)
	} else {
		params, args = append(params, poolName+" *"+d.qualifier("sync", call.Pos())+".Pool"), append(args, address)
	}
	argName, condition := d.source(arg), ""
	if late := (safety.Later{Expr: arg, At: stmt}); d.Holds(late) {
		d.claim(late)
		condition = d.smallEnough(d.source(item), item, stmt)
	} else {
		argName = numbered("item", func(name string) bool { return named(flow.Find(put, pool), name) > 0 })
		params, args = append(params, argName+" "+d.spell(d.Info.TypeOf(arg), call.Pos())), append(args, d.source(arg))
		condition = d.smallEnough(argName, arg, stmt)
	}
	d.replace(call, fmt.Sprintf("func(%s) {\nif %s {\n%s.Put(%s)",
		strings.Join(params, ", "), condition, poolName, argName))
	d.insert(end, "\n}\n}("+strings.Join(args, ", ")+")")
	return d
}

// smallEnough returns the condition that an item, which is spelled name there, may go back.
func (d *draft) smallEnough(name string, item ast.Expr, stmt flow.Cursor) string {
	if flow.Is[*ast.StarExpr](item) && !flow.Is[*types.Slice](d.Underlying(item)) {
		name = "(" + name + ")"
	}
	condition := d.sizeTest(name, d.Info.TypeOf(item))
	if condition == "" {
		d.refuse("the size of %s is not in one slice or buffer", d.Text(item))
	}
	if flow.Is[*types.Pointer](d.Underlying(item)) && !d.NotNil(item, stmt) {
		return name + " != nil && " + condition
	}
	return condition
}

// sizeTest returns the condition that an item is small enough, or "".
func (d *draft) sizeTest(item string, t types.Type) string {
	if name := flow.TypeName(t); name == "bytes.Buffer" || name == "strings.Builder" {
		return item + ".Cap() <= " + spellSize(d.req.Bytes)
	}
	slice := item
	if p, ok := t.Underlying().(*types.Pointer); ok {
		slice, t = "*"+item, p.Elem()
	}
	switch t := t.Underlying().(type) {
	case *types.Slice:
		if size := d.Size(t.Elem()); size > 0 {
			return "cap(" + slice + ") <= " + spellSize(max(d.req.Bytes/size, 1))
		}
	case *types.Struct:
		var tests []string
		for field := range t.Fields() {
			if field.Pkg() == d.Types && field.Name() != "_" && !flow.Is[*types.Pointer](field.Type().Underlying()) {
				if test := d.sizeTest(item+"."+field.Name(), field.Type()); test != "" {
					tests = append(tests, test)
				}
			}
		}
		if len(tests) == 1 {
			return tests[0]
		}
	}
	return ""
}

// spellSize writes 65536 as 64<<10.
func spellSize(n int64) string {
	for _, shift := range []int{20, 10} {
		if n%(1<<shift) == 0 {
			return fmt.Sprintf("%d<<%d", n>>shift, shift)
		}
	}
	return fmt.Sprint(n)
}
