package safety

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// Turns finds the places that goroutines can only reach in turns for any one
// struct, so that new code there may write to it. The witness is a field that
// is always written on the way to the place or just after it, with no lock or
// channel in between: two goroutines at such places would race already.
// A struct that never leaves its goroutine needs no such field.
type Turns struct {
	*CallGraph
	always      map[*types.Var]fieldSet  // what the function of a parameter always writes through it
	near        map[flow.Cursor]fieldSet // results of around
	coordinated map[flow.Cursor]bool     // by declaration
	witnesses   map[flow.Cursor][]string // results of Witnesses
	solitary    map[types.Type]bool      // results of isSolitary
}

// A fieldSet holds paths from a struct, such as ".pos.line", and perhaps dereferenced.
type fieldSet map[string]bool

// dereferenced is the member of a fieldSet which says that the pointer to the struct is not nil.
const dereferenced = "*"

// alone is the witness for a struct that is solitary.
const alone = "alone"

// Turns returns the package's finder, which remembers what it has learnt.
func (g *CallGraph) Turns() *Turns {
	if g.turns == nil {
		g.turns = &Turns{
			CallGraph: g, always: map[*types.Var]fieldSet{}, near: map[flow.Cursor]fieldSet{},
			coordinated: map[flow.Cursor]bool{}, witnesses: map[flow.Cursor][]string{}, solitary: map[types.Type]bool{},
		}
	}
	return g.turns
}

// Witnesses returns, in order, the witnesses for the receiver of the method around cur.
func (t *Turns) Witnesses(cur flow.Cursor) []string {
	if known, ok := t.witnesses[cur]; ok {
		return known
	}
	recv, written := t.declared(cur).Signature().Recv(), fieldSet{}
	if t.witnessed(cur, recv, alone, nil) {
		return []string{alone}
	}
	for fn, decl := range t.decls {
		for _, v := range inputs(fn) {
			if types.Identical(v.Type(), recv.Type()) {
				for _, stmt := range flow.All[ast.Stmt](decl) {
					t.addStores(written, stmt, v)
				}
			}
		}
	}
	t.witnesses[cur] = slices.DeleteFunc(slices.Sorted(maps.Keys(written)), func(field string) bool {
		return !t.witnessed(cur, recv, field, map[*types.Var]bool{})
	})
	return t.witnesses[cur]
}

// HasReceiver reports whether the receiver of the method around cur is known not to be nil there.
func (t *Turns) HasReceiver(cur flow.Cursor) bool {
	recv := t.declared(cur).Signature().Recv()
	for use := range t.Uses(cur, recv) {
		if t.Dereferences(cur.Node(), expr(use)) { // so a nil one panics before the object is complete
			return true
		}
	}
	return t.witnessed(cur, recv, dereferenced, map[*types.Var]bool{})
}

// witnessed reports whether every way to cur writes a field of v, which is a struct or points to one.
func (t *Turns) witnessed(cur flow.Cursor, v *types.Var, field string, seen map[*types.Var]bool) bool {
	if field == alone {
		pointer, ok := v.Type().(*types.Pointer)
		return ok && t.isSolitary(pointer.Elem())
	}
	fn := t.declared(cur)
	if fn == nil || !flow.IsLocal(v) || field != dereferenced && t.isCoordinated(flow.Decl(cur)) {
		return false
	}
	if t.around(cur, v)[field] {
		return true
	}
	if inner, _ := flow.Func(cur); inner != flow.Decl(cur) {
		return !flow.Within(v.Pos(), inner.Node()) && t.isCalledInPlace(inner) && t.witnessed(inner, v, field, seen)
	}
	i := slices.Index(inputs(fn), v)
	calls, all := t.Calls(fn)
	if field == dereferenced { // tests often call a helper on a nil receiver
		all = all && !slices.ContainsFunc(t.unseen(), func(f unseenFile) bool { return f.mentions(fn.Name()) })
	}
	if i < 0 || !all || !flow.Is[*types.Pointer](v.Type()) || t.isRepointed(v, cur) {
		return false
	}
	if seen[v] {
		return true
	}
	seen[v] = true
	return !slices.ContainsFunc(calls, func(cur flow.Cursor) bool {
		call := cur.Node().(*ast.CallExpr)
		given, _ := t.input(call, i)
		return given == nil || !runsAtOnce(cur) || !t.witnessed(cur, t.operand(call, i), field, seen)
	})
}

// operand returns the variable that is, or whose address is, the i'th of a call's Operands; or nil.
func (g *CallGraph) operand(call *ast.CallExpr, i int) *types.Var {
	if operands := g.Operands(call); i < len(operands) {
		return g.Var(flow.WithoutAddress(operands[i]))
	}
	return nil
}

func (t *Turns) isCoordinated(decl flow.Cursor) bool {
	if _, known := t.coordinated[decl]; !known {
		t.coordinated[decl] = found(t.find(decl, t.coordinates))
	}
	return t.coordinated[decl]
}

// isRepointed reports whether the local v is a pointer that may lead to more than one struct.
func (p *Prover) isRepointed(v *types.Var, cur flow.Cursor) bool {
	return !flow.Is[*types.Struct](v.Type().Underlying()) && (p.Shared(v, cur) || len(p.Writes(v, cur)) > 0)
}

// isCalledInPlace matches a function literal that is called where it stands, or
// is passed to a function that only calls it.
func (g *CallGraph) isCalledInPlace(literal flow.Cursor) bool {
	kind, i := literal.ParentEdge()
	if kind != edge.CallExpr_Args || !runsAtOnce(literal.Parent()) {
		return kind == edge.CallExpr_Fun && runsAtOnce(literal.Parent())
	}
	call := literal.Parent().Node().(*ast.CallExpr)
	param, decl := g.input(call, i+len(g.Operands(call))-len(call.Args))
	return param != nil && !slices.ContainsFunc(slices.Collect(g.Uses(decl, param)), func(use flow.Cursor) bool {
		return use.ParentEdgeKind() != edge.CallExpr_Fun || !flow.SameFunc(use, flow.Body(decl))
	})
}

// around returns the fields of v that the function around at writes whenever it gets there, unless it panics.
func (t *Turns) around(at flow.Cursor, v *types.Var) fieldSet {
	if set, known := t.near[at]; known && v.Kind() == types.RecvVar {
		return set
	}
	before, after := fieldSet{}, fieldSet{}
	if t.isRepointed(v, at) || flow.HasGoto(flow.Decl(at)) {
		return before
	}
	fn, _ := flow.Func(at)
	goesOn := !mayLeave(First{at}.Statement())
	for cur := at; cur != fn; cur = cur.Parent() {
		if !flow.InList(cur) {
			continue
		}
		t.addWrites(after, cur, v)
		for prev, ok := cur.PrevSibling(); ok; prev, ok = prev.PrevSibling() {
			t.addWrites(before, prev, v)
		}
		for next, ok := cur.NextSibling(); ok && goesOn; next, ok = next.NextSibling() {
			t.addWrites(after, next, v)
			goesOn = !mayLeave(next)
		}
	}
	def, _ := t.Definition(v, at)
	after[dereferenced] = before[dereferenced] || flow.Is[*types.Struct](v.Type().Underlying()) ||
		found(def) && t.Allocated(flow.Assigned(def)) != nil
	maps.Copy(after, before)
	if v.Kind() == types.RecvVar {
		t.near[at] = after
	}
	return after
}

// mayLeave reports whether a statement has a return or a jump.
func mayLeave(stmt flow.Cursor) bool {
	for cur := range stmt.Preorder((*ast.ReturnStmt)(nil), (*ast.BranchStmt)(nil)) {
		if flow.SameFunc(cur, stmt) {
			return true
		}
	}
	return false
}

// addWrites adds the fields of v that a statement is sure to write, itself or through calls.
func (t *Turns) addWrites(set fieldSet, stmt flow.Cursor, v *types.Var) {
	if !flow.InList(stmt) {
		return // it is the condition of a clause
	}
	stmt.Inspect(nil, func(cur flow.Cursor) bool {
		switch cur.ParentEdgeKind() {
		case edge.ForStmt_Post, edge.IfStmt_Else, edge.RangeStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
			return false
		case edge.BinaryExpr_Y:
			if op := cur.Parent().Node().(*ast.BinaryExpr).Op; op == token.LAND || op == token.LOR {
				return false
			}
		}
		switch n := cur.Node().(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.DeferStmt, *ast.GoStmt:
			return false
		case ast.Stmt:
			t.addStores(set, n, v)
		case *ast.SelectorExpr:
			if t.Var(n) != nil && t.Var(n.X) == v {
				set[dereferenced] = true
			}
		case *ast.CallExpr:
			for i := range t.Operands(n) {
				if param, decl := t.input(n, i); param != nil && t.operand(n, i) == v {
					maps.Copy(set, t.alwaysWritten(param, decl))
				}
			}
			return !t.IsConstant(n)
		}
		return true
	})
}

// addStores adds the fields of v that a statement assigns.
func (t *Turns) addStores(set fieldSet, stmt ast.Stmt, v *types.Var) {
	var targets []ast.Expr
	switch stmt := stmt.(type) {
	case *ast.AssignStmt:
		targets = stmt.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{stmt.X}
	}
	for _, target := range targets {
		path := ""
		for e, ok := target.(*ast.SelectorExpr); ok && t.Size(t.Info.TypeOf(e)) > 0; e, ok = e.X.(*ast.SelectorExpr) {
			path = "." + e.Sel.Name + path
			if t.Var(e.X) == v {
				set[path] = true
			}
		}
	}
}

// alwaysWritten returns the fields that a function writes through a parameter before it can return.
func (t *Turns) alwaysWritten(param *types.Var, decl flow.Cursor) fieldSet {
	if set, known := t.always[param]; known {
		return set
	}
	t.always[param] = nil // a recursive call adds nothing
	set := fieldSet{}
	if flow.Is[*types.Pointer](param.Type()) && !t.isRepointed(param, flow.Body(decl)) {
		for stmt := range flow.Body(decl).Children() {
			t.addWrites(set, stmt, param)
			if mayLeave(stmt) {
				break
			}
		}
	}
	for deferred := range decl.Preorder((*ast.DeferStmt)(nil)) {
		if found(t.find(deferred, func(cur flow.Cursor) bool { return t.Builtin(cur.Node()) == "recover" })) {
			clear(set)
		}
	}
	t.always[param] = set
	return set
}
