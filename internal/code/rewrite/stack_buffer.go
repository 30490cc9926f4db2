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
	"gotoll/internal/core/model"
)

// stackBuffer gives a slice that dies in the call a constant size to start from,
// without which the compiler keeps at most 32 bytes of it on the stack.
func stackBuffer(s *site) (drafts []*draft) {
	for _, cur := range s.calls() {
		call := cur.Node().(*ast.CallExpr)
		isSlice := s.Builtin(call) == "make" && flow.Is[*types.Slice](s.Underlying(call))
		if isSlice && !s.IsConstant(call.Args[len(call.Args)-1]) {
			drafts = append(drafts, s.draft().carve(cur))
		}
	}
	for _, g := range s.growths(model.ContainerSlice) {
		if l, ok := s.localAt(g.Container, g.At); ok && s.startsSmall(l) {
			drafts = append(drafts, s.draft().startOnStack(l))
		}
	}
	return drafts
}

// A local is a variable that a statement of a function declares by itself.
type local struct {
	*types.Var
	def, stmt flow.Cursor
	value     ast.Expr // nil for the zero value
}

// localAt returns the local that e names, near cur.
func (s *site) localAt(e ast.Expr, cur flow.Cursor) (local, bool) {
	v := s.Var(e)
	def, ok := s.Definition(v, cur)
	if !ok || v.Kind() != types.LocalVar {
		return local{}, false
	}
	l := local{v, def, flow.Statement(def), flow.Assigned(def)}
	switch n := def.Parent().Node().(type) {
	case *ast.AssignStmt:
		ok = len(n.Lhs) == 1
	case *ast.ValueSpec:
		ok = len(n.Names) == 1 && !def.Parent().Parent().Node().(*ast.GenDecl).Lparen.IsValid()
	default:
		ok = false
	}
	return l, ok && flow.InList(l.stmt) && (l.value == nil || types.Identical(s.Info.TypeOf(l.value), v.Type()))
}

// startsSmall matches a slice that starts empty, with less capacity than the stack could give it.
func (s *site) startsSmall(l local) bool {
	call, _ := l.value.(*ast.CallExpr)
	if l.value == nil || s.IsEmpty(l.value) {
		return flow.Is[*types.Slice](l.Type().Underlying())
	}
	if call == nil || s.Builtin(call) != "make" || len(call.Args) != 3 || !s.isZero(call.Args[1]) {
		return false
	}
	capacity, ok := s.Int(call.Args[2])
	return ok && capacity < s.stackRoom(l.Type(), stackBytes)
}

func (s *site) isZero(e ast.Expr) bool {
	n, ok := s.Int(e)
	return ok && n == 0
}

// stackBytes is the most that an edit adds to a frame. It is zeroed on each
// call, which takes less time than one allocation.
const stackBytes = 512

// stackRoom is how many elements of a slice fit in so many bytes: a power of two, or 0 if they are too few to help.
func (s *site) stackRoom(slice types.Type, bytes int64) int64 {
	t, ok := slice.Underlying().(*types.Slice)
	if !ok || s.Size(t.Elem()) == 0 || s.Size(t.Elem())*4 > bytes {
		return 0
	}
	return min(256, int64(1)<<(bits.Len64(uint64(bytes/s.Size(t.Elem())))-1))
}

// startOnStack rewrites the declaration of a slice that grows by append:
//
//	var names []string       names := make([]string, 0, 32)
func (d *draft) startOnStack(l local) *draft {
	room := d.stackRoom(l.Type(), stackBytes)
	if room == 0 {
		return d.refuse("the elements of %s do not suit the stack", l.Name())
	}
	d.claim(safety.Started{Def: l.def})
	stmt := l.stmt.Node()
	text := fmt.Sprintf("%s := make(%s, 0, %d)", l.Name(), d.spell(l.Type(), stmt.Pos()), room)
	if rest, ok := d.trailer(stmt); ok && strings.TrimSpace(rest) == "" {
		text += " // a constant capacity can stay on the stack"
	}
	d.replace(stmt, text)
	return d.describe("keep %s on the stack while it has at most %d elements", l.Name(), room)
}

// carve rewrites a make whose size is not constant:
//
//	keys := make([]string, len(m))       var keys []string
//	                                     if n := len(m); n <= 32 {
//	                                         var small [32]string
//	                                         keys = small[:n:n]
//	                                     } else {
//	                                         keys = make([]string, n)
//	                                     }
//
// If the function returns the slice, that helps where it is inlined.
func (d *draft) carve(cur flow.Cursor) *draft {
	call, stmt, target := cur.Node().(*ast.CallExpr), flow.Statement(cur), flow.Target(cur)
	slice, size := d.Info.TypeOf(call), call.Args[len(call.Args)-1]
	v, pos := d.Var(target), stmt.Node().Pos()
	l, isLocal := d.localAt(target, cur)
	declares := isLocal && l.stmt == stmt
	assign, _ := cur.Parent().Node().(*ast.AssignStmt)
	assigns := assign != nil && assign.Tok == token.ASSIGN && len(assign.Lhs) == 1 && flow.InList(stmt)
	if !declares && !(assigns && flow.IsLocal(v)) ||
		!types.Identical(v.Type(), slice) || declares && named(cur, v.Name()) > 0 {
		return d.refuse("the slice is not given to a local variable by a statement of its own")
	}
	bytes := int64(stackBytes)
	if slices.ContainsFunc(slices.Collect(d.Uses(flow.Decl(cur), v)), isReturned) {
		bytes /= 4 // each caller that does not inline the function gets the whole array from the heap
	}
	room := d.stackRoom(slice, bytes)
	if room == 0 || d.Size(d.Info.TypeOf(size)) < 2 || len(call.Args) == 3 && !d.isZero(call.Args[1]) {
		return d.refuse("the size of %s does not suit the stack", v.Name())
	}
	d.claim(safety.Carved{Make: cur})

	element := d.spell(slice.Underlying().(*types.Slice).Elem(), pos)
	taken := func(name string) bool { return named(stmt, name) > 0 || d.Lookup(name, pos) != nil }
	n, small, init := d.source(size), numbered("small", taken), ""
	if !flow.Is[*ast.Ident](size) {
		n = numbered("n", taken)
		init = n + " := " + d.source(size) + "; "
	}
	fits, length := fmt.Sprintf("%s <= %d", n, room), n
	if d.Builtin(size) != "len" && d.Underlying(size).(*types.Basic).Info()&types.IsUnsigned == 0 {
		fits = "0 <= " + n + " && " + fits
	}
	if len(call.Args) == 3 {
		length = "0"
	}
	text := "if " + init + fits + " {\n" +
		fmt.Sprintf("var %s [%d]%s // a constant size can stay on the stack\n", small, room, element) +
		fmt.Sprintf("%s = %s[:%s:%s]\n} else {\n", v.Name(), small, length, n) +
		fmt.Sprintf("%s = %s%s)\n}", v.Name(), d.between(call.Pos(), size.Pos()), n)
	if declares {
		d.replace(stmt.Node(), "var "+v.Name()+" "+d.source(call.Args[0]))
		d.after(stmt, text)
	} else {
		d.replace(stmt.Node(), text)
	}
	return d.describe("keep %s on the stack when it has at most %d elements", v.Name(), room)
}

func isReturned(cur flow.Cursor) bool { return flow.Is[*ast.ReturnStmt](cur.Parent().Node()) }
