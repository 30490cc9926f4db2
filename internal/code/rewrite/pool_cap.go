package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"gotoll/internal/code/flow"
)

// poolCap leaves large items to the collector. A pool may drop any item, so
// no user of it can tell.
//
//	pool.Put(buf)      if buf.Cap() <= 64<<10 {
//	                       pool.Put(buf)
//	                   }
func poolCap(s *site) []*draft {
	d := s.draft()
	puts := slices.DeleteFunc(s.calls(), func(cur flow.Cursor) bool { return s.PoolMethod(cur.Node().(*ast.CallExpr)) != "Put" })
	if pool := s.pool(); pool != nil {
		puts = s.poolCalls(pool, "Put")
	}
	switch {
	case s.req.Bytes <= 0:
		d.refuse("no size to cap the items at was measured")
	case len(puts) == 0:
		d.refuse("the package has no Put for a pool on this line")
	}
	for _, put := range puts {
		if !s.isCapped(put) {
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
	item := s.Base(withoutAddress(put.Node().(*ast.CallExpr).Args[0]))
	for cur, stmt := range flow.All[*ast.IfStmt](fn) {
		last := len(stmt.Body.List) - 1
		guards := cur.Contains(put) || stmt.End() < put.Node().Pos() && last >= 0 && flow.Is[*ast.ReturnStmt](stmt.Body.List[last])
		for _, call := range flow.All[*ast.CallExpr](cursor(cur, stmt.Cond)) {
			sel, isMethod := call.Fun.(*ast.SelectorExpr)
			if guards && (s.Builtin(call) == "cap" || isMethod && sel.Sel.Name == "Cap") && s.Mentions(call, item) {
				return true
			}
		}
	}
	return false
}

func (d *draft) capPut(put flow.Cursor) *draft {
	call, stmt := put.Node().(*ast.CallExpr), put.Parent()
	item := withoutAddress(call.Args[0])
	if slice, ok := item.(*ast.SliceExpr); ok && slice.Low == nil && slice.Max == nil && !d.hasEffects(slice) {
		item = slice.X
	}
	if !inList(stmt) || !d.IsPath(item) || d.hasEffects(call.Fun) {
		return d.refuse("the Put at %s is not a plain statement with a variable", d.place(put))
	}
	name, t := d.source(item), d.Info.TypeOf(item)
	condition := d.sizeTest(name, t, put)
	if condition == "" {
		return d.refuse("the size of %s is not in one slice or buffer", name)
	}
	isPointer := flow.Is[*types.Pointer](t.Underlying())
	if isPointer && !d.notNil(item, stmt) && !d.isFromGet(item, stmt) {
		d.needBuiltins(call.Pos(), "nil")
		condition = name + " != nil && " + condition
	}
	end := d.endWithComment(stmt.Node())
	// A deferred slice is evaluated at once, but what a pointer leads to grows later.
	if flow.Is[*ast.DeferStmt](stmt.Node()) && (isPointer || item != call.Args[0] && withoutAddress(call.Args[0]) == item) {
		pool := d.Receiver(call)
		if isPointer && (d.Holder(item) == nil || !d.Fixed(d.Holder(item), stmt)) ||
			flow.IsLocal(d.Base(pool)) && d.Holder(pool) == nil && !d.Fixed(d.Base(pool), stmt) {
			return d.refuse("%s or its pool may change before the deferred Put runs", name)
		}
		d.insert(call.Pos(), "func() {\nif "+condition+" {\n")
		d.insert(end, "\n}\n}()")
		return d
	}
	d.insert(stmt.Node().Pos(), "if "+condition+" {\n")
	d.insert(end, "\n}")
	return d
}

// isFromGet matches a variable that only ever holds the asserted result of a Get.
func (s *site) isFromGet(e ast.Expr, at flow.Cursor) bool {
	def, ok := s.Definition(s.Var(e), at)
	if !ok || !s.Fixed(s.Var(e), def) {
		return false
	}
	assertion, ok := flow.Assigned(def).(*ast.TypeAssertExpr)
	if !ok {
		return false
	}
	call, ok := assertion.X.(*ast.CallExpr)
	return ok && s.PoolMethod(call) == "Get"
}

// sizeTest returns the condition that an item is small enough, or "".
func (d *draft) sizeTest(item string, t types.Type, at flow.Cursor) string {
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
			d.needBuiltins(at.Node().Pos(), "cap")
			return "cap(" + slice + ") <= " + spellSize(max(d.req.Bytes/size, 1))
		}
	case *types.Struct:
		var tests []string
		for field := range t.Fields() {
			if field.Pkg() == d.Types && field.Name() != "_" && !flow.Is[*types.Pointer](field.Type().Underlying()) {
				if test := d.sizeTest(item+"."+field.Name(), field.Type(), at); test != "" {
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
