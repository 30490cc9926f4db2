package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"math/bits"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/report"
)

// mostSmall is the size in bytes of the largest object that is worth batching or copying.
const mostSmall = 256

// slabs drafts an edit for each small struct that the line allocates. An object
// keeps its whole batch alive, so the line's objects must have been seen to die together.
func (s *site) slabs(edit func(d *draft, made flow.Cursor, t types.Type) *draft) (drafts []*draft) {
	for _, cur := range s.nodes {
		e, _ := cur.Node().(ast.Expr)
		t := s.Allocated(e)
		if _, inFunc := flow.Func(cur); t == nil || !inFunc || !flow.Is[*types.Named](t) || s.Size(t) > mostSmall {
			continue
		}
		d := edit(s.draft(), cur, t)
		if d == nil {
			continue
		}
		d.claim(safety.Interior{Type: t, Copied: true})
		switch lifetime, _ := s.lifetime(cur); lifetime {
		case "":
			d.refuse("too few objects from this line were sampled to tell whether they die together")
		case report.MixedLifetimes:
			d.refuse("some objects from this line outlive the others, and would keep whole batches alive")
		}
		drafts = append(drafts, d)
	}
	return drafts
}

// lifetime returns what was measured at the line of cur, and whether it allocated at all.
func (s *site) lifetime(cur flow.Cursor) (report.Lifetime, bool) {
	pos := cur.Node().Pos()
	for _, l := range s.req.Lifetimes {
		if l.File == s.path(pos) && l.Line == s.Line(pos) {
			return l.Lifetime, true
		}
	}
	return "", false
}

// A batching is a slab in the making, which a struct keeps for its methods.
type batching struct {
	*draft
	safety.Batched
	turns       *safety.Turns
	owner, item *types.Named
}

// slabInReceiver takes the objects of one type, in all the methods of a struct
// that were seen to allocate them, from a batch that the struct keeps. Each
// batch is one longer than the last, so a small input leaves little unused.
//
//	return &Node{pos: p.pos}     return p.newNode(Node{pos: p.pos})
func slabInReceiver(s *site) []*draft {
	return s.slabs(func(d *draft, made flow.Cursor, t types.Type) *draft {
		owner := d.methodOwner(made)
		if owner == nil {
			return nil
		}
		b := &batching{draft: d, turns: d.CallGraph().Turns(), owner: owner, item: t.(*types.Named)}
		b.gather(made)
		b.write()
		return d.describe("allocate %s in batches, which %s keeps", b.item.Obj().Name(), owner.Obj().Name())
	})
}

// receiver returns the named receiver of the method around cur, or nil.
func (s *site) receiver(cur flow.Cursor) *types.Var {
	decl, ok := flow.Decl(cur).Node().(*ast.FuncDecl)
	if !ok || decl.Recv == nil || len(decl.Recv.List[0].Names) == 0 || decl.Recv.List[0].Names[0].Name == "_" {
		return nil
	}
	return s.Var(decl.Recv.List[0].Names[0])
}

// methodOwner returns the struct to which the receiver of the method around cur points, or nil.
func (s *site) methodOwner(cur flow.Cursor) *types.Named {
	if recv := s.receiver(cur); recv != nil {
		if owner := pointee(recv.Type()); s.structSyntax(owner) != nil {
			return owner
		}
	}
	return nil
}

// pointee returns the named struct type to which t points, or nil.
func pointee(t types.Type) *types.Named {
	if pointer, ok := t.(*types.Pointer); ok && flow.Is[*types.Struct](pointer.Elem().Underlying()) {
		named, _ := pointer.Elem().(*types.Named)
		return named
	}
	return nil
}

// structSyntax returns the fields of a struct that the package declares at its top level, with no type parameters.
func (s *site) structSyntax(t *types.Named) *ast.StructType {
	if t == nil || t.Obj().Parent() != s.Types.Scope() || t.TypeParams() != nil {
		return nil
	}
	syntax, _ := s.declaring(t.Obj()).Parent().Node().(*ast.TypeSpec).Type.(*ast.StructType)
	if syntax == nil || len(syntax.Fields.List) == 0 {
		return nil
	}
	return syntax
}

// declaring returns the identifier that declares an object of the package.
func (s *site) declaring(obj types.Object) flow.Cursor {
	id, _ := s.Root.FindByPos(obj.Pos(), obj.Pos()+token.Pos(len(obj.Name())))
	return id
}

// addField puts lines at the end of a struct.
func (d *draft) addField(owner *types.Named, lines string) {
	fields := d.structSyntax(owner).Fields
	if d.Line(fields.Opening) == d.Line(fields.Closing) {
		lines = "\n" + lines
	}
	d.insert(fields.Closing, "\n"+lines+"\n")
}

// freshMember returns a name for a new field or method: the first of the choices that the package never spells.
func (d *draft) freshMember(owner *types.Named, choices ...string) string {
	i := slices.IndexFunc(choices, func(name string) bool { return !d.IsSpelled(name) })
	name := numbered(choices[max(i, 0)], d.IsSpelled)
	d.names = append(d.names, owner.String()+" "+name)
	return name
}

// gather chooses the allocations that go with made: those of the same type and
// lifetime that share the most common of its witnesses.
func (b *batching) gather(made flow.Cursor) {
	own, _ := b.lifetime(made)
	byWitness := map[string][]flow.Cursor{}
	for cur, e := range flow.All[ast.Expr](b.Root) {
		if t := b.Allocated(e); t == nil || !types.Identical(t, b.item) || b.methodOwner(cur) != b.owner {
			continue
		}
		recv := b.receiver(cur)
		lifetime, allocates := b.lifetime(cur)
		fits := allocates && (lifetime == own || lifetime == "") && b.editable(e.Pos()) == nil &&
			b.Holds(safety.Enclosed{Expr: cur}, safety.Means{Name: recv.Name(), Pos: e.Pos(), Object: recv})
		if fits || cur == made {
			for _, witness := range b.turns.Witnesses(cur) {
				byWitness[witness] = append(byWitness[witness], cur)
			}
		}
	}
	reset := b.resetMethod()
	b.Made = []flow.Cursor{made}
	for _, witness := range b.turns.Witnesses(made) {
		resets := reset != flow.Cursor{} && b.turns.Resets(reset, witness)
		more := len(byWitness[witness]) - len(b.Made)
		if b.Witness == "" || more > 0 || more == 0 && resets && b.Reset != reset {
			b.Made, b.Witness, b.Reset = byWitness[witness], witness, flow.Cursor{}
			if resets {
				b.Reset = reset
			}
		}
	}
	// Objects that point to each other would chain the batches of one input to those of the next, without end.
	chains := b.Reset == flow.Cursor{} && leadsTo(b.item.Underlying(), b.item, map[types.Type]bool{})
	for _, cur := range b.Made {
		b.NilSafe = b.NilSafe || !b.turns.HasReceiver(cur)
		for _, entry := range b.turns.Entries(cur) {
			if chains && !slices.Contains(b.Entries, entry) {
				b.Entries = append(b.Entries, entry)
			}
		}
	}
}

// resetMethod returns the body of the method that readies the owner for another input, or the zero cursor.
func (b *batching) resetMethod() flow.Cursor {
	for method := range b.owner.Methods() {
		if name := b.declaring(method); strings.EqualFold(method.Name(), "reset") && b.methodOwner(name) != nil {
			if body := flow.Body(name.Parent()); flow.Is[*ast.BlockStmt](body.Node()) {
				return body
			}
		}
	}
	return flow.Cursor{}
}

// leadsTo reports whether a value of type t can keep a goal alive.
func leadsTo(t, goal types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	return types.IsInterface(t) || flow.Is[*types.Signature](t.Underlying()) || types.Identical(t, goal) ||
		slices.ContainsFunc(flow.Parts(t), func(t types.Type) bool { return leadsTo(t, goal, seen) })
}

// The declarations of a slab. The second form of each is for an owner that may be copied.
const (
	batchField      = "{batch} []{T} // where {new} allocates"
	ownedBatchField = "{batch} *{type} // where {new} allocates"

	takeStart = `// {new} returns a pointer to a copy of {v}. It allocates in batches, each one
// longer than the last up to a limit. A batch lives as long as any part of it.
func ({r} *{R}) {new}({v} {T}) *{T} {`
	takeForNil = `
	if {r} == nil {
		return &[]{T}{{v}}[0]
	}`
	takeOwned = `
	if {r}.{batch} == nil || {r}.{batch}.owner != {r} {
		{r}.{batch} = &{type}{owner: {r}}
	}`
	takeEnd = `
	if len({items}) == cap({items}) {
		{grow}
	}
	{items} = append({items}, {v})
	return &{items}[len({items})-1]
}`
	grow       = "{items} = make([]{T}, 0, min(cap({items})+1, {most}))"
	growWithIf = `{n} := cap({items})
		if {n} < {most} {
			{n}++
		}
		{items} = make([]{T}, 0, {n})`

	ownedBatchType = `// {type} is a batch for one {R}, which copies of that must not use.
type {type} struct {
	owner *{R}
	items []{T}
}`
	dropMethod = `// {drop} ends the current batch, so that the results of one call
// do not keep those of another alive.
func ({r} *{R}) {drop}() {
	if {r} != nil && {r}.{batch} != nil {
		{r}.{batch} = nil
	}
}`
)

// write declares the slab, and makes the allocations use it.
func (b *batching) write() {
	itemName, after := b.item.Obj().Name(), flow.Decl(b.declaring(b.owner.Obj())).Node()
	var (
		recv  = b.receiver(b.Made[0]).Name()
		item  = b.spell(b.item, after.Pos())
		batch = b.freshMember(b.owner, camel(itemName, "batch"), camel(itemName, "slab"))
		take  = b.freshMember(b.owner, camel("new", itemName), camel("alloc", itemName))
		drop  = b.freshMember(b.owner, camel("end", itemName, "batch"))
	)
	field, items, decls, typeName := batchField, recv+"."+batch, takeStart, ""
	if b.NilSafe {
		decls += takeForNil
	}
	if stationary := (safety.Stationary{Struct: b.owner}); b.Holds(stationary) {
		b.claim(stationary)
	} else {
		typeName = b.freshGlobal(camel(b.owner.Obj().Name(), itemName, "batch"))
		field, items, decls = ownedBatchField, items+".items", ownedBatchType+"\n\n"+decls+takeOwned
	}
	growth := growWithIf
	if b.AtLeast(b.declaring(b.owner.Obj()), "go1.21") && b.Holds(safety.Written{Code: "min", Pos: after.Pos()}) {
		growth = grow
	}
	decls += strings.Replace(takeEnd, "{grow}", growth, 1)
	if len(b.Entries) > 0 {
		decls += "\n\n" + dropMethod
	}
	local := func(base string) string {
		return numbered(base, func(name string) bool { return name == recv || name == strings.Split(item, ".")[0] })
	}
	fill := strings.NewReplacer("{r}", recv, "{R}", b.owner.Obj().Name(), "{T}", item, "{v}", local("v"), "{n}", local("n"),
		"{batch}", batch, "{items}", items, "{new}", take, "{drop}", drop, "{type}", typeName,
		"{most}", fmt.Sprint(longestBatch(b.Size(b.item))))
	b.addField(b.owner, fill.Replace(field))
	b.insert(b.endWithComment(after), "\n\n"+fill.Replace(decls))
	b.claim(b.Batched, safety.Widened{Struct: b.owner, Names: []string{batch, take, drop}})

	for _, cur := range b.Made {
		call := b.receiver(cur).Name() + "." + take + "("
		b.toValue(cur.Node().(ast.Expr), call)
		b.insert(cur.Node().End(), ")")
	}
	if b.Reset != (flow.Cursor{}) {
		end := b.Reset.Node().(*ast.BlockStmt).List
		b.after(flow.Find(b.Reset, end[len(end)-1]), b.receiver(b.Reset).Name()+"."+batch+" = nil")
	}
	for _, entry := range b.Entries {
		if call, ok := entry.Node().(*ast.CallExpr); ok {
			b.before(safety.First{Expr: entry}.Statement(), "defer "+b.source(b.Receiver(call))+"."+drop+"()")
		} else {
			first, _ := entry.FirstChild()
			b.before(first, "defer "+b.receiver(entry).Name()+"."+drop+"()")
		}
	}
}

// toValue turns &T{…} or new(T) into a literal, with a prefix.
func (d *draft) toValue(made ast.Expr, prefix string) {
	if call, ok := made.(*ast.CallExpr); ok {
		d.replace(made, prefix+d.source(call.Args[0])+"{}")
	} else {
		d.edit(made.Pos(), made.Pos()+1, prefix)
	}
}

// longestBatch returns the length, from 31 to 63, at which a batch of objects
// of a size just fits a size class of the runtime, with its header.
func longestBatch(size int64) int64 {
	const header = 8
	size = max(size, 1)
	return (1<<(bits.Len64(uint64(64*size))-1) - header) / size
}
