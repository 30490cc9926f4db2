package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// A pool pays from the first size in bytes. It keeps no buffer or map that has grown past the others.
const leastPooled, mostPooled, mostPooledKeys = 64, 64 << 10, 1024

// scratchPool borrows from a sync.Pool, for the length of a call, what the call makes and drops.
// The pool has no New function, so it works even before its package is initialised.
//
//	var b bytes.Buffer      b, ok := renderScratch.Get().(*bytes.Buffer)
//	                        if !ok {
//	                            b = new(bytes.Buffer)
//	                        }
//	                        defer func() { … b.Reset(); renderScratch.Put(b) }()
func scratchPool(s *site) (drafts []*draft) {
	for _, l := range s.localsMadeOrGrown(model.ContainerMap, model.ContainerBuffer) {
		_, inLoop := flow.Loop(l.def)
		owner, ok := s.declaredName(flow.Decl(l.def)).(*types.Func)
		if inLoop || !ok || flow.IsGeneric(l.Type()) {
			continue
		}
		if d := s.draft().borrow(l, owner); d != nil {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

// A loan is how a variable's memory is taken from a pool, and given back.
type loan struct {
	name    string // of the variable that gets the pool's item
	item    string // its type
	fresh   string // a new one
	prepare string // the statements that follow; may be empty
	keepIf  string // the condition for giving it back; "" for always
	reset   string // the statement before that
}

// borrow returns nil if the local is no new array, fixed slice, bytes.Buffer or map.
func (d *draft) borrow(l local, owner *types.Func) *draft {
	pos := l.stmt.Node().Pos()
	lent, ok := d.loanOf(l)
	if !ok {
		return nil
	}
	decl := flow.Decl(l.def).Node()
	d.spell(l.Type(), decl.Pos()) // a type of the function's own would differ between its instances
	pool, found := d.freshGlobal(d.prefixed(owner, "scratch"), pos), d.freshLocal("ok", l.stmt)
	d.names = append(d.names, d.Meta.ID+" "+pool)
	d.insert(d.top(decl), fmt.Sprintf("// %s holds memory that %s needs only until it returns.\nvar %[1]s %[3]s.Pool\n\n",
		pool, owner.Name(), d.qualifier("sync", decl.Pos())))

	giveBack := fmt.Sprintf("defer %s.Put(%s)", pool, lent.name)
	if lent.keepIf != "" {
		giveBack = fmt.Sprintf("defer func() {\nif %s {\n%s\n%s.Put(%s)\n}\n}()", lent.keepIf, lent.reset, pool, lent.name)
	}
	d.replace(l.stmt.Node(), fmt.Sprintf("%s, %s := %s.Get().(%s)\nif !%[2]s {\n%[1]s = %[5]s\n}\n%s%s",
		lent.name, found, pool, lent.item, lent.fresh, giveBack, lent.prepare))
	d.claim(safety.Borrowed{Def: l.def})
	return d.describe("borrow %s from a pool for the length of the call", l.Name())
}

// loanOf words the loan of a local, and mends the uses of one that becomes a pointer.
func (d *draft) loanOf(l local) (loan, bool) {
	name, pos := l.Name(), l.stmt.Node().Pos()
	isEmpty := l.value == nil || d.IsEmpty(l.value)
	asPointer := func(t types.Type) loan {
		return loan{name: name, item: "*" + d.spell(t, pos), fresh: "new(" + d.spell(t, pos) + ")"}
	}
	if d.IsNewBuffer(l.def) && flow.TypeName(l.Type()) == "bytes.Buffer" {
		buffer := l.Type()
		if pointer, ok := buffer.Underlying().(*types.Pointer); ok {
			buffer = pointer.Elem()
		} else {
			d.pointAt(l)
		}
		lent := asPointer(buffer)
		lent.keepIf, lent.reset = fmt.Sprintf("%s.Cap() <= %d<<10", name, mostPooled>>10), name+".Reset()"
		return lent, true
	}
	switch t := l.Type().(type) {
	case *types.Array:
		lent := asPointer(t)
		lent.prepare = fmt.Sprintf("\n*%s = %s{}", name, d.spell(t, pos))
		d.pointAt(l)
		return lent, isEmpty && d.Size(t) >= leastPooled && flow.Is[*types.Basic](t.Elem())
	case *types.Slice:
		call, _ := l.value.(*ast.CallExpr)
		if d.Builtin(l.value) != "make" || len(call.Args) != 2 || !d.IsConstant(call.Args[1]) || !flow.Is[*types.Basic](t.Elem()) {
			return loan{}, false
		}
		n, _ := d.Int(call.Args[1])
		array, memory := "["+d.source(call.Args[1])+"]"+d.spell(t.Elem(), pos), d.freshLocal(name+"Array", l.stmt)
		prepare := fmt.Sprintf("\n*%s = %s{}\n%s := %[1]s[:]", memory, array, name)
		return loan{name: memory, item: "*" + array, fresh: "new(" + array + ")", prepare: prepare}, n*d.Size(t.Elem()) >= leastPooled
	case *types.Map:
		lent := loan{name: name, item: d.spell(t, pos), fresh: d.spell(t, pos) + "{}"}
		lent.keepIf, lent.reset = fmt.Sprintf("len(%s) <= %d", name, mostPooledKeys), "clear("+name+")"
		return lent, l.value != nil && isEmpty && d.AtLeast(l.def, "go1.21")
	}
	return loan{}, false
}

// pointAt mends the uses of a local that was an array or a struct, and is now a pointer to one.
func (d *draft) pointAt(l local) {
	for use := range d.Uses(flow.Decl(l.def), l.Var) {
		switch parent := use.Parent().Node(); use.ParentEdgeKind() {
		case edge.SelectorExpr_X, edge.IndexExpr_X, edge.SliceExpr_X:
		case edge.UnaryExpr_X:
			d.edit(parent.Pos(), use.Node().Pos(), "")
		default:
			if d.Builtin(parent) != "len" {
				d.refuse("%s uses %s as a whole", d.Place(use), l.Name())
			}
		}
	}
}
