package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// A childStore is a statement that puts a fresh object in a field: parent.field = value.
type childStore struct {
	stmt    flow.Cursor
	target  *ast.SelectorExpr
	value   ast.Expr
	sources []childSource
}

// A childSource is where a store's object comes from.
type childSource struct {
	safety.Fresh
	// from is the dynamic type for which the store's call of an interface's method returns it, or nil.
	from types.Type
}

// childByValue lets a parent that replaces a child again and again keep it in
// its own memory. The compiler leaves out the allocation if it inlines the callee.
//
//	p.iter = newIter(xs)     p.ownIter = *newIter(xs)
//	                         p.iter = &p.ownIter
func childByValue(s *site) (drafts []*draft) {
	g := s.CallGraph()
	var fields []*types.Var
	stores := map[*types.Var][]childStore{}
	for cur, assign := range flow.All[*ast.AssignStmt](s.Root) {
		target, ok := assign.Lhs[0].(*ast.SelectorExpr)
		if !ok || assign.Tok != token.ASSIGN || len(assign.Lhs) > 1 || !flow.InList(cur) || target.Sel.IsExported() {
			continue
		}
		if s.structSyntax(pointee(s.Info.TypeOf(target.X))) == nil || len(s.Info.Selections[target].Index()) > 1 {
			continue
		}
		store, field := childStore{cur, target, assign.Rhs[0], s.childSources(g, cur)}, s.Var(target)
		if len(store.sources) == 0 || s.editable(assign.Pos()) != nil {
			continue
		}
		stores[field] = append(stores[field], store)
		isHere := slices.ContainsFunc(store.sources, func(c childSource) bool { return s.isHere(c.Fresh) })
		if (isHere || slices.Contains(s.nodes, cur)) && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	for _, field := range fields {
		drafts = append(drafts, s.draft().recycle(field, stores[field]))
	}
	return drafts
}

// childSources returns the fresh objects of small types that an assignment can store.
func (s *site) childSources(g *safety.CallGraph, assign flow.Cursor) (sources []childSource) {
	add := func(object safety.Fresh, from types.Type) {
		if flow.Is[*types.Named](object.Type) && s.Size(object.Type) > 0 && s.Size(object.Type) <= mostSmall {
			sources = append(sources, childSource{object, from})
		}
	}
	value := assign.ChildAt(edge.AssignStmt_Rhs, 0)
	add(g.Fresh(value), nil)
	call, ok := value.Node().(*ast.CallExpr)
	if !ok || s.Receiver(call) == nil || flow.IsGeneric(s.Info.TypeOf(s.Receiver(call))) {
		return sources
	}
	methods, ok := s.Underlying(s.Receiver(call)).(*types.Interface)
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	isLong := func(e ast.Expr) bool { return !s.IsPath(e) && !s.IsConstant(e) } // for it is written in every case
	if !ok || !isSelector || slices.ContainsFunc(call.Args, isLong) {
		return sources
	}
	for _, name := range s.Types.Scope().Names() {
		named, ok := s.Types.Scope().Lookup(name).Type().(*types.Named)
		if !ok || named.Obj().Name() != name || named.TypeParams() != nil || s.editable(named.Obj().Pos()) != nil {
			continue
		}
		if from := types.NewPointer(named); types.Implements(from, methods) {
			method, _, _ := types.LookupFieldOrMethod(from, true, s.Types, selector.Sel.Name)
			add(g.FreshResult(method.(*types.Func)), from)
		}
	}
	return sources
}

func (d *draft) recycle(field *types.Var, stores []childStore) *draft {
	parent := pointee(d.Info.TypeOf(stores[0].target.X))
	claim := safety.Recycled{Parent: parent, Field: field}
	var slots []string // a field for each of claim.Children
	lines := fmt.Sprintf("// %s points at its object here, so that replacing that allocates nothing.", field.Name())
	slot := func(child types.Type) string {
		i := slices.IndexFunc(claim.Children, func(t types.Type) bool { return types.Identical(t, child) })
		if i < 0 {
			name := child.(*types.Named).Obj().Name()
			i, claim.Children = len(slots), append(claim.Children, child)
			slots = append(slots, d.freshMember(parent, camel("own", name), camel(field.Name(), name)))
			lines += "\n" + slots[i] + " " + d.spell(child, parent.Obj().Pos())
			d.claim(safety.Interior{Type: child, Copied: true})
			d.reliesOnLayout(child)
		}
		return slots[i]
	}
	for _, store := range stores {
		claim.Stores = append(claim.Stores, store.stmt)
		d.replace(store.stmt.Node(), d.recycling(store, slot))
	}
	d.addField(parent, lines)
	d.reliesOnLayout(parent)
	d.claim(claim, safety.Widened{Struct: parent, Names: slots})
	return d.describe("keep the object that %s points to inside its %s", field.Name(), parent.Obj().Name())
}

// recycling returns the code that takes the place of a store, given the field for each type of child.
func (d *draft) recycling(store childStore, slot func(types.Type) string) string {
	pos, target := store.stmt.Node().Pos(), d.source(store.target)
	put := func(child types.Type, pointer string) string {
		value := "*" + pointer
		if literal, ok := strings.CutPrefix(pointer, "&"); ok {
			value = literal
		} else if d.Allocated(store.value) != nil {
			value = d.spell(child, pos) + "{}"
		} else if types.IsInterface(d.Info.TypeOf(store.value)) {
			value += ".(*" + d.spell(child, pos) + ")"
		}
		return fmt.Sprintf("%[1]s.%[2]s = %[3]s\n%[4]s = &%[1]s.%[2]s", d.source(store.target.X), slot(child), value, target)
	}
	if first := store.sources[0]; first.from == nil {
		return put(first.Type, d.source(store.value))
	}
	operand := d.Receiver(store.value.(*ast.CallExpr))
	name := numbered("c", func(name string) bool { return named(store.stmt, name) > 0 })
	call := name + d.between(operand.End(), store.value.End())
	code := fmt.Sprintf("switch %s := %s.(type) {\n", name, d.source(operand))
	for _, source := range store.sources {
		code += fmt.Sprintf("case %s:\n%s\n", d.spell(source.from, pos), put(source.Type, call))
	}
	return code + fmt.Sprintf("default:\n%s = %s\n}", target, call)
}
