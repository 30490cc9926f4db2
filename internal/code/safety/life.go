package safety

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// A life follows every reference to a new slice, array, map or bytes.Buffer, to
// learn where its memory dies. It keeps a place where each thing that matters happens.
type life struct {
	*Prover
	frames []frame // the code that the walk started in, and the calls that it has gone into

	stored   flow.Cursor   // a reference is seen to outlive the first frame
	returned []flow.Cursor // results of the first frame's function that are references
	lost     flow.Cursor   // a reference goes where it cannot be followed
	shape    flow.Cursor   // the code could tell another capacity, or empty from nil
	streams  []flow.Cursor // calls that lend the memory to a Read or Write method
	end      token.Pos     // of the first frame's last mention of it
}

// A frame is a stretch of code whose own variables may hold references.
type frame struct {
	scope   flow.Cursor
	call    flow.Cursor // that runs it; unset in the first frame
	owns    bool        // no outer frame will use the slice again as it was
	holders map[*types.Var]bool
}

func (p *Prover) newLife(scope flow.Cursor) *life {
	return &life{Prover: p, frames: []frame{{scope: scope, owns: true, holders: map[*types.Var]bool{}}}}
}

// lifeOf follows the variable that def declares.
func (p *Prover) lifeOf(def, scope flow.Cursor) *life {
	l := p.newLife(scope)
	l.into(p.Var(expr(def)), def)
	return l
}

func (l *life) top() frame { return l.frames[len(l.frames)-1] }

// ends proves that no reference outlives the scope.
func (l *life) ends(name string) *Violation {
	for _, at := range append([]flow.Cursor{l.stored, l.lost}, l.returned...) {
		if found(at) {
			return NoNewSharing.violated("%s may be kept at %s", name, l.Place(at))
		}
	}
	return nil
}

// endsUnseen also proves that the memory may have another capacity, and be empty where it was nil.
func (l *life) endsUnseen(name string) *Violation {
	if v := l.ends(name); v != nil || !found(l.shape) {
		return v
	}
	return SameValues.violated("%s could tell if %s had another capacity or were not nil", l.Place(l.shape), name)
}

// follow records what happens to the reference that the expression at cur yields.
func (l *life) follow(cur flow.Cursor) {
	cur = flow.Parenthesized(cur)
	parent := cur.Parent()
	if len(l.frames) == 1 {
		l.end = max(l.end, cur.Node().End())
	}
	isBuffer := flow.TypeName(l.Info.TypeOf(expr(cur))) == "bytes.Buffer"
	switch kind, i := cur.ParentEdge(); kind {
	case edge.ExprStmt_X, edge.AssignStmt_Lhs:
	case edge.BinaryExpr_X, edge.BinaryExpr_Y:
		l.shape = cur
	case edge.IndexExpr_X:
		if l.AccessAt(parent) == flow.Address {
			l.lost = cur
		}
	case edge.SliceExpr_X:
		if !l.staysWithinLength(parent) {
			l.shape = cur
		}
		l.follow(parent)
	case edge.RangeStmt_X:
		// The loop holds the old elements, which an append may or may not leave behind.
		for use, id := range flow.All[*ast.Ident](flow.Body(parent)) {
			if l.top().holders[l.Var(id)] && l.AccessAt(use) != flow.Read {
				l.shape = use
			}
		}
		if len(l.frames) == 1 {
			l.end = max(l.end, parent.Node().End())
		}
	case edge.UnaryExpr_X:
		if isBuffer {
			l.follow(parent)
		} else {
			l.lost = cur
		}
	case edge.SelectorExpr_X:
		l.throughMethod(parent, isBuffer)
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		l.assign(flow.Target(cur), cur)
	case edge.CallExpr_Args:
		l.throughCall(parent, i)
	case edge.ReturnStmt_Results:
		l.throughReturn(cur, i)
	case edge.CompositeLit_Elts, edge.KeyValueExpr_Value, edge.SendStmt_Value:
		l.stored = cur
	default:
		l.lost = cur
	}
}

func (l *life) throughMethod(selector flow.Cursor, isBuffer bool) {
	name, call := selector.Node().(*ast.SelectorExpr).Sel.Name, selector.Parent()
	switch {
	case !isBuffer || selector.ParentEdgeKind() != edge.CallExpr_Fun || isPostponed(call):
		l.lost = selector
	case name == "Bytes":
		// A later write may or may not move the bytes, so none may come while they are in use.
		if call.ParentEdgeKind() != edge.CallExpr_Args || !l.isSoleMention(call) || len(l.frames) > 1 {
			l.shape = call
		}
		l.follow(call)
	case !among(name, "Write WriteString WriteByte WriteRune String Len Reset Truncate Grow"):
		l.lost = selector
	}
}

// isSoleMention reports whether the statement around part has no other reference.
func (l *life) isSoleMention(part flow.Cursor) bool {
	for cur, id := range flow.All[*ast.Ident](flow.Statement(part)) {
		if l.top().holders[l.Var(id)] && !part.Contains(cur) && cur.ParentEdgeKind() != edge.AssignStmt_Lhs {
			return false
		}
	}
	return true
}

// assign follows the reference at value into the target of its assignment.
func (l *life) assign(target ast.Expr, value flow.Cursor) {
	v := l.Var(target)
	switch {
	case target != nil && l.Text(target) == "_":
	case !flow.IsLocal(v) || !flow.Within(v.Pos(), l.top().scope.Node()):
		l.stored = value
	default:
		// A second name for the elements shows when an append moves them.
		assign, _ := value.Parent().Node().(*ast.AssignStmt)
		if !l.top().holders[v] || assign == nil || len(assign.Lhs) > 1 {
			l.shape = value
		}
		l.into(v, value)
	}
}

// into follows the uses of a local variable that is declared near cur.
func (l *life) into(v *types.Var, near flow.Cursor) {
	if l.top().holders[v] {
		return
	}
	l.top().holders[v] = true
	def, ok := l.Definition(v, near)
	switch {
	case v.Kind() == types.ResultVar:
		l.stored = near
	case types.IsInterface(v.Type()):
		l.lost = near
	case ok: // a parameter may have no name
		for use := range l.Uses(flow.Decl(near), v) {
			if !flow.SameFunc(use, def) && !l.isComparison(use, def) {
				l.lost = use
			}
			l.follow(use)
		}
	}
}

// isComparison matches an element that is read by the function literal in sort.Slice(x, func...).
func (l *life) isComparison(use, def flow.Cursor) bool {
	literal, _ := flow.Func(use)
	call, ok := literal.Parent().Node().(*ast.CallExpr)
	return ok && strings.HasPrefix(l.Callee(call), "sort.S") && !isPostponed(literal.Parent()) &&
		flow.SameFunc(literal, def) && use.ParentEdgeKind() == edge.IndexExpr_X
}

func isPostponed(call flow.Cursor) bool {
	return call.ParentEdgeKind() == edge.GoStmt_Call || call.ParentEdgeKind() == edge.DeferStmt_Call
}

// throughCall follows the i'th argument of a call.
func (l *life) throughCall(cur flow.Cursor, i int) {
	const deepest = 5 // frames; this also ends a recursion
	call := cur.Node().(*ast.CallExpr)
	fn, _ := typeutil.Callee(l.Info, call).(*types.Func)
	body, param := l.parameter(typeutil.StaticCallee(l.Info, call), cur, i)
	switch builtin := l.Builtin(call); {
	case isPostponed(cur):
		l.lost = cur
	case l.IsConversion(call) && flow.IsString(l.Underlying(call)):
	case among(builtin, "len copy clear delete"), builtin == "append" && i == 1 && call.Ellipsis.IsValid():
	case builtin == "cap":
		l.shape = cur
	case builtin == "append" && i == 0:
		l.extend(cur, i)
	case builtin == "append":
		l.stored = cur
	case param != nil && len(l.frames) < deepest:
		l.frames = append(l.frames, frame{flow.Decl(body), cur, l.givesUp(cur, i), map[*types.Var]bool{}})
		l.into(param, body)
		l.frames = l.frames[:len(l.frames)-1]
	case param == nil && l.lentBytes(call) == call.Args[i]:
		l.lend(cur)
	case fn != nil && fn.Pkg() != nil:
		l.throughLibrary(cur, fn, i)
	default:
		l.lost = cur
	}
}

// givesUp matches x = f(x) and return f(x), after which x as it was is no longer used.
func (l *life) givesUp(cur flow.Cursor, i int) bool {
	call := cur.Node().(*ast.CallExpr)
	v, target := l.Base(call.Args[i]), flow.Target(cur)
	isLast := cur.ParentEdgeKind() == edge.ReturnStmt_Results || v != nil && l.Var(target) == v
	return l.top().owns && isLast &&
		(l.Builtin(call) != "" && target != nil || l.isSoleMention(cur.ChildAt(edge.CallExpr_Args, i)))
}

// extend follows the result of a call that may append to its i'th argument.
func (l *life) extend(call flow.Cursor, i int) {
	if !l.givesUp(call, i) {
		l.shape = call
	}
	l.follow(call)
}

// throughReturn follows the i'th operand of a return statement to the call that the walk came by.
func (l *life) throughReturn(cur flow.Cursor, i int) {
	frames, call := l.frames, l.top().call
	if !found(call) {
		l.returned = append(l.returned, cur)
		return
	}
	if !flow.SameFunc(cur, flow.Body(l.top().scope)) || types.IsInterface(l.results(cur)[i].Type()) {
		l.lost = cur
		return
	}
	l.frames = slices.Clip(frames[:len(frames)-1])
	l.result(call, i)
	l.frames = frames
}

// result follows the i'th result of a call.
func (l *life) result(call flow.Cursor, i int) {
	assign, isAssigned := call.Parent().Node().(*ast.AssignStmt)
	switch {
	case !flow.Is[*types.Tuple](l.Info.TypeOf(expr(call))), call.ParentEdgeKind() == edge.ExprStmt_X:
		l.follow(call)
	case isAssigned:
		l.assign(assign.Lhs[i], call)
	default:
		l.lost = call
	}
}
