package safety

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// This file has the claims by which objects come to share one allocation.

// Allocated returns T if e is &T{…} or new(T) for a struct type T, or else nil.
func (p *Prover) Allocated(e ast.Expr) types.Type {
	var t types.Type
	if literal, ok := flow.WithoutAddress(e).(*ast.CompositeLit); ok && literal != e {
		t = p.Info.TypeOf(literal)
	} else if call, ok := e.(*ast.CallExpr); ok && p.Builtin(e) == "new" && p.Info.Types[call.Args[0]].IsType() {
		t = p.Info.TypeOf(call.Args[0])
	}
	if t == nil || !flow.Is[*types.Struct](t.Underlying()) {
		return nil
	}
	return t
}

// Interior claims that objects of a type, which had allocations of their own,
// become parts of larger ones. With Copied, they are copied there before anything points to them.
type Interior struct {
	Type   types.Type
	Copied bool
}

func (c Interior) prove(p *Prover) *Violation {
	name := types.TypeString(c.Type, (*types.Package).Name)
	locks := holds(c.Type, synchronises) || strings.HasPrefix(flow.TypeName(c.Type), "sync")
	switch {
	case p.Size(c.Type) == 0:
		return NoNewSharing.violated("%s has no size of its own", name)
	case c.Copied && locks:
		return NoNewSharing.violated("%s must not be copied", name)
	case !slices.Equal(p.Meta.GoFiles, p.Meta.CompiledGoFiles):
		return NoNewSharing.violated("cgo would check all that shares an allocation with a %s", name)
	}
	for cur, id := range flow.All[*ast.Ident](p.Root) {
		fn, ok := p.Info.Uses[id].(*types.Func)
		if !ok || !needsOwnAllocation(fn) {
			continue
		}
		call, isCall := flow.WholeName(cur).Parent().Node().(*ast.CallExpr)
		if !isCall || p.mayPointInto(call.Args[0], c.Type) {
			return NoNewSharing.violated("%s at %s needs each %s to be allocated by itself", id.Name, p.Place(cur), name)
		}
	}
	for _, file := range p.unseen() {
		if !file.isTest() && (file.mentions("SetFinalizer") || file.mentions("AddCleanup") || file.mentions("weak")) {
			return NoNewSharing.violated("%s, which is not in this build, may watch for the end of a %s", file.name, name)
		}
	}
	return nil
}

// needsOwnAllocation matches the functions that watch for the end of an object, and
// those that on 32-bit machines need the alignment that only an allocation's start has.
func needsOwnAllocation(fn *types.Func) bool {
	name := strings.TrimSuffix(flow.FuncName(fn), "[...]")
	return name == "runtime.SetFinalizer" || name == "runtime.AddCleanup" || name == "weak.Make" ||
		strings.HasPrefix(name, "sync/atomic.") && strings.HasSuffix(name, "64")
}

// mayPointInto reports whether e could be a pointer to a t or to one of its fields.
func (p *Prover) mayPointInto(e ast.Expr, t types.Type) bool {
	pointer, ok := p.Underlying(e).(*types.Pointer)
	if !ok || flow.IsGeneric(pointer.Elem()) {
		return true
	}
	if v := p.Var(flow.WithoutAddress(e)); v != nil && flow.WithoutAddress(e) != e && flow.IsInteger(v.Type()) {
		return hasField(v.Origin())(t)
	}
	is := func(t types.Type) bool { return types.Identical(t.Underlying(), pointer.Elem().Underlying()) }
	return is(t) || holds(t, func(field *types.Var) bool { return is(field.Type()) })
}

// Widened claims that a struct gets new fields or methods, with the given names.
type Widened struct {
	Struct types.Type
	Names  []string
}

func (c Widened) prove(p *Prover) *Violation {
	name, all := types.TypeString(c.Struct, (*types.Package).Name), literalFields(c.Struct)
	if i := slices.IndexFunc(c.Names, p.IsSpelled); i >= 0 {
		return SameNames.violated("the name %s is in use", c.Names[i])
	}
	if !slices.ContainsFunc(all, func(field *types.Var) bool { return !p.isImported(field) }) {
		return SameNames.violated("other packages can depend on the list of the fields of %s", name)
	}
	if at := p.PositionalLiteral(all[0]); found(at) {
		return SameNames.violated("%s lists the fields of %s without their names", p.Place(at), name)
	}
	if types.Comparable(c.Struct) && !p.Holds(Stationary{c.Struct}) {
		return SameValues.violated("values of %s may be compared", name)
	}
	return p.fieldsUnseen(c.Struct)
}

// fieldsUnseen proves that a struct is neither converted to another nor handed over to be printed or encoded.
func (p *Prover) fieldsUnseen(t types.Type) *Violation {
	name, has := types.TypeString(t, (*types.Package).Name), hasField(literalFields(t)[0])
	for cur, spec := range flow.All[*ast.StructType](p.Root) {
		if other := p.Info.TypeOf(spec); other != t.Underlying() && types.IdenticalIgnoreTags(other, t.Underlying()) {
			return SameNames.violated("the struct at %s could stand for %s", p.Place(cur), name)
		}
	}
	for cur, call := range flow.All[*ast.CallExpr](p.Root) {
		sig, ok := p.Underlying(call.Fun).(*types.Signature)
		if !ok || p.IsConversion(call) || p.PoolMethod(call) != "" {
			continue
		}
		for i, arg := range call.Args {
			given := p.Info.TypeOf(arg)
			if pointer, ok := given.(*types.Pointer); ok {
				given = pointer.Elem()
			}
			if has(given) && takesAnything(sig, i) {
				return SameValues.violated("%s may look at the fields of %s", p.Place(cur), name)
			}
		}
	}
	return nil
}

// takesAnything reports whether a function's i'th argument goes into an empty interface.
func takesAnything(sig *types.Signature, i int) bool {
	last := sig.Params().Len() - 1
	t := sig.Params().At(min(i, last)).Type().Underlying()
	if rest, ok := t.(*types.Slice); ok && sig.Variadic() && i >= last {
		t = rest.Elem().Underlying()
	}
	methods, ok := t.(*types.Interface)
	return ok && methods.Empty()
}

// IsSpelled reports whether any file of the package has an identifier with a name.
func (p *Prover) IsSpelled(name string) bool {
	for cur := range p.Root.Preorder((*ast.Ident)(nil)) {
		if cur.Node().(*ast.Ident).Name == name {
			return true
		}
	}
	return slices.ContainsFunc(p.unseen(), func(f unseenFile) bool { return f.mentions(name) })
}

// Stationary claims that a struct holds memory which a copy of it must not share.
type Stationary struct{ Struct types.Type }

func (c Stationary) prove(p *Prover) *Violation {
	field := literalFields(c.Struct)[0]
	return p.neverCopied(field, field.Name())
}

// Batched claims that each of the expressions Made, which allocate in methods of
// one type, becomes a call that takes its object from a batch in the receiver.
type Batched struct {
	Made    []flow.Cursor
	Witness string // see [Turns]
	NilSafe bool   // the call works for a nil receiver
	// Reset is the body of a method that drops the batch, or the zero cursor.
	Reset flow.Cursor
	// Entries are the bodies of methods, and the calls of others, after which the batch is dropped if there is one.
	Entries []flow.Cursor
}

func (c Batched) prove(p *Prover) *Violation {
	t := p.CallGraph().Turns()
	inTurns := func(cur flow.Cursor) bool {
		return t.witnessed(cur, t.declared(cur).Signature().Recv(), c.Witness, map[*types.Var]bool{})
	}
	for _, made := range c.Made {
		recv := t.declared(made).Signature().Recv()
		if !inTurns(made) {
			return NoNewSharing.violated("nothing shows that only one goroutine at a time uses %s at %s",
				recv.Name(), p.Place(made))
		}
		if !c.NilSafe && !t.HasReceiver(made) {
			return NoNewWork.violated("%s may be nil at %s", recv.Name(), p.Place(made))
		}
		if v := p.all(Means{recv.Name(), made.Node().Pos(), recv}, Enclosed{made}); v != nil {
			return v
		}
	}
	if found(c.Reset) && !t.Resets(c.Reset, c.Witness) {
		return NoNewSharing.violated("%s may run beside the methods that use the batch", p.Place(c.Reset))
	}
	for _, entry := range c.Entries {
		if c.Witness != alone && t.isCoordinated(flow.Decl(entry)) {
			return NoNewSharing.violated("the batch would be dropped outside the locks around %s", p.Place(entry))
		}
		call, isCall := entry.Node().(*ast.CallExpr)
		if !isCall {
			continue
		}
		_, inLoop := flow.Loop(entry)
		if inLoop || !p.IsPath(p.Receiver(call)) || slices.ContainsFunc(beside(flow.Find(entry, call.Fun)), p.acts) {
			return NoNewWork.violated("the batch cannot be dropped after %s, and would keep old objects", p.Place(entry))
		}
		if v := (First{flow.Find(entry, p.Receiver(call))}).prove(p); v != nil {
			return v
		}
	}
	return nil
}

func (p *Prover) acts(cur flow.Cursor) bool { return p.HasEffects(cur.Node()) }

// Resets reports whether the body of a method always runs to its end, and writes a witness on the way.
func (t *Turns) Resets(body flow.Cursor, witness string) bool {
	decl := flow.Decl(body)
	written := t.alwaysWritten(t.declared(body).Signature().Recv(), decl)
	return !mayLeave(body) && (witness == alone || written[witness] && !t.isCoordinated(decl))
}

// Entries returns the places where work begins that leads to cur, on a receiver
// that may have done other work before: bodies of exported methods, and calls.
func (g *CallGraph) Entries(cur flow.Cursor) (entries []flow.Cursor) {
	queue := []*types.Var{g.declared(cur).Signature().Recv()}
	funcs := map[*types.Var]*types.Func{queue[0]: g.declared(cur)}
	for ; len(queue) > 0; queue = queue[1:] {
		fn, isInner := funcs[queue[0]], false
		calls, _ := g.Calls(fn)
		for _, call := range calls {
			n := call.Node().(*ast.CallExpr)
			caller, v := g.declared(call), g.operand(n, slices.Index(inputs(fn), queue[0]))
			switch {
			case caller != nil && slices.Contains(inputs(caller), v) && !g.IsPromoted(n):
				isInner = isInner || caller.Signature().Recv() == v
				if funcs[v] == nil {
					funcs[v], queue = caller, append(queue, v)
				}
			case caller != nil && queue[0].Kind() == types.RecvVar && !g.isBrandNew(v, call):
				entries = append(entries, call)
			}
		}
		if fn.Exported() && !isInner && queue[0].Kind() == types.RecvVar {
			entries = append(entries, flow.Body(g.decls[fn]))
		}
	}
	return entries
}

// isBrandNew matches a local variable near cur that does not seem to come from a pool or another variable.
func (g *CallGraph) isBrandNew(v *types.Var, cur flow.Cursor) bool {
	def, ok := g.Definition(v, cur)
	if !ok || v.Kind() != types.LocalVar {
		return false
	}
	return !g.IsPath(flow.Assigned(def)) && !found(g.find(def.Parent(), func(cur flow.Cursor) bool {
		call, ok := cur.Node().(*ast.CallExpr)
		return ok && g.PoolMethod(call) == "Get"
	}))
}

// Enclosed claims that an expression becomes the argument of a call that has no
// effect. Go orders calls among themselves, so it may then be evaluated sooner
// than the rest of its statement.
type Enclosed struct{ Expr flow.Cursor }

func (c Enclosed) prove(p *Prover) *Violation {
	stmt := flow.Statement(c.Expr)
	risk, isSettled := flow.NoRisk, true
	var visit func(e ast.Expr)
	visit = func(e ast.Expr) {
		switch n := flow.WithoutAddress(e).(type) {
		case *ast.CompositeLit:
			if flow.Is[*types.Map](p.Underlying(n)) && len(n.Elts) > 0 {
				risk, isSettled = flow.AnyRisk, false
			}
			for _, element := range n.Elts {
				visit(element)
			}
		case *ast.KeyValueExpr:
			visit(n.Value)
		default:
			if !p.isFunctionCall(e) && p.Allocated(e) == nil {
				risk, isSettled = max(risk, p.RiskOf(e, stmt)), isSettled && p.isPrivate(e, stmt)
			}
		}
	}
	visit(expr(c.Expr))
	for _, other := range beside(c.Expr) {
		follows := other.Node().Pos() > c.Expr.Node().Pos()
		overtakes := follows && p.acts(other) && (!isSettled || risk != flow.NoRisk)
		if overtakes || !p.isFunctionCall(expr(other)) && !commute(risk, p.RiskOf(other.Node(), stmt)) {
			return SameOrder.violated("the object at %s could be filled in before %s", p.Place(c.Expr), p.Text(other.Node()))
		}
	}
	return nil
}

// BatchedAhead claims that the objects which Made allocates, at most one on each
// trip of a loop, are allocated ahead of the loop, and each filled in just ahead of its statement.
type BatchedAhead struct {
	Made, Loop flow.Cursor
	Bound      flow.Bound
}

func (c BatchedAhead) prove(p *Prover) *Violation {
	of := c.Bound.Of
	trips, isConstant := p.Int(of)
	isExact := c.Bound.Offset == 0 || isConstant && !c.Bound.Length
	if !isExact || flow.IsString(p.Info.TypeOf(of)) || isConstant && trips+c.Bound.Offset <= 0 {
		return NoNewWork.violated("the number of trips of the loop is not known exactly")
	}
	if slices.ContainsFunc(beside(c.Made), p.acts) {
		return SameOrder.violated("the object at %s would be filled in before another call", p.Place(c.Made))
	}
	growth := flow.Growth{Kind: model.ContainerSlice, At: c.Made}
	claims := []Claim{
		BoundRead{c.Bound, c.Loop, c.Loop}, First{c.Made},
		Reserved{Growth: growth, Loop: c.Loop, Bound: c.Bound, Bytes: p.Size(p.Allocated(expr(c.Made)))},
	}
	if flow.Is[*types.Map](p.Underlying(of)) {
		// If the map grew, append would copy objects that are in use.
		claims = append(claims, Reused{of, c.Loop})
	}
	return p.all(claims...)
}
