package safety

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"

	"gotoll/internal/code/flow"
)

// AtStart claims that a call in a function is made once, to initialise a new
// package variable that is declared ahead of the declaration Before.
//
// Go initialises next the earliest variable whose dependencies are ready. The
// new one has none. So if it stands ahead of every variable whose initialiser
// could reach the function, it is set in time and delays none of them.
type AtStart struct {
	Call   flow.Cursor
	Before flow.Cursor
}

func (c AtStart) prove(p *Prover) *Violation {
	call, decl := expr(c.Call), flow.Decl(c.Call)
	text := p.Text(call)
	switch {
	case !p.FromConstants(call) || !p.Holds(Portable{call, decl.Parent().Node().Pos()}):
		return SameNames.violated("%s uses a name that is local to its function", text)
	case p.RiskOf(call, c.Call) != flow.NoRisk || p.mayBeHuge(call):
		return NoNewWork.violated("%s can panic, which would then happen when the program starts", text)
	case !flow.Is[*ast.FuncDecl](decl.Node()):
		return SameOrder.violated("%s is in the initialiser of a package variable", text)
	}
	users, elsewhere := p.users(decl)
	if first := p.firstInitialiser(users); found(first) && first.Index() < c.Before.Index() {
		return SameOrder.violated("a new package variable could change when the one at %s is initialised", p.Place(first))
	}
	if elsewhere != "" {
		return SameOrder.violated("%s, which is not part of this build, may initialise a variable with the function",
			elsewhere)
	}
	return nil
}

// StartBefore returns the declaration ahead of which a variable for a call in decl is best declared.
func (p *Prover) StartBefore(decl flow.Cursor) flow.Cursor {
	users, _ := p.users(decl)
	first := p.firstInitialiser(users)
	if found(first) && first.Parent() == decl.Parent() && first.Index() < decl.Index() {
		return first
	}
	return decl
}

// users returns the package's objects that refer to a function, at any remove.
// A type counts as referring to its methods, which an interface can call unseen.
// It also names a file for another platform, if one has a variable among them.
func (p *Prover) users(decl flow.Cursor) (users map[types.Object]bool, elsewhere string) {
	usedBy := map[types.Object][]types.Object{}
	for cur, names := range p.packageLevel() {
		for _, name := range names {
			user := p.Info.Defs[name]
			for _, id := range flow.All[*ast.Ident](cur) {
				if used := origin(p.Info.Uses[id]); used != nil && used.Pkg() == p.Types {
					usedBy[used] = append(usedBy[used], user)
				}
			}
			if named, ok := user.Type().(*types.Named); ok && flow.Is[*types.TypeName](user) {
				for method := range named.Methods() {
					usedBy[method] = append(usedBy[method], user)
				}
			}
		}
	}
	users = map[types.Object]bool{}
	names := map[string]bool{} // of the users, and of those in files for other platforms
	var visit func(types.Object)
	var visitName func(string)
	visit = func(obj types.Object) {
		if obj == nil || users[obj] {
			return
		}
		users[obj] = true
		visitName(obj.Name())
		for _, user := range usedBy[obj] {
			visit(user)
		}
	}
	visitName = func(name string) {
		if names[name] || name == "_" {
			return
		}
		names[name] = true
		for _, file := range p.unseen() {
			for _, user := range file.declarations {
				if file.isTest() || !user.mentions[name] {
					continue
				}
				if user.isVariable {
					elsewhere = file.name
				}
				// This build may have a declaration of its own by that name.
				visit(p.Types.Scope().Lookup(user.name))
				visitName(user.name)
			}
		}
	}
	if fn, ok := decl.Node().(*ast.FuncDecl); ok {
		visit(p.Info.Defs[fn.Name])
	}
	return users, elsewhere
}

// packageLevel yields each function, type and variable specification, in order, with the names that it declares.
func (p *Prover) packageLevel() iter.Seq2[flow.Cursor, []*ast.Ident] {
	return func(yield func(flow.Cursor, []*ast.Ident) bool) {
		more := true
		p.Root.Inspect(nil, func(cur flow.Cursor) bool {
			switch n := cur.Node().(type) {
			case *ast.File, *ast.GenDecl:
				return more
			case *ast.FuncDecl:
				more = more && yield(cur, []*ast.Ident{n.Name})
			case *ast.TypeSpec:
				more = more && yield(cur, []*ast.Ident{n.Name})
			case *ast.ValueSpec:
				more = more && yield(cur, n.Names)
			}
			return false
		})
	}
}

// firstInitialiser returns the earliest declaration of one of the given
// variables for which the time of initialisation matters.
func (p *Prover) firstInitialiser(among map[types.Object]bool) flow.Cursor {
	for cur, names := range p.packageLevel() {
		spec, ok := cur.Node().(*ast.ValueSpec)
		if ok && among[p.Info.Defs[names[0]]] && slices.ContainsFunc(spec.Values, p.dependsOnTime) {
			return cur.Parent()
		}
	}
	return flow.Cursor{}
}

// dependsOnTime reports whether an initialiser has an effect or reads a variable.
func (p *Prover) dependsOnTime(value ast.Expr) (reads bool) {
	ast.Inspect(value, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && p.Var(id) != nil && !p.Var(id).IsField() {
			reads = true
		}
		return !flow.Is[*ast.FuncLit](n)
	})
	return reads || p.HasEffects(value)
}

// origin returns the generic declaration of an instantiated function or field, and any other object as it is.
func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}
