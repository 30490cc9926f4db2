package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// leastDoubled is a length from which append grows a slice by well under double.
const leastDoubled = 512

// regrow chooses a slice's next capacity just before append would, so it suits
// a field too, and acts only as append lawfully might. A small slice starts at
// its measured size. A large one doubles, where append would add a quarter.
//
//	if cap(s) == 0 {              if len(s) == cap(s) && len(s) >= 512 {
//		s = make([]T, 0, 4)           s = append(make([]T, 0, 2*len(s)), s...)
//	}                             }
//	s = append(s, x)              s = append(s, x)
func regrow(s *site) (drafts []*draft) {
	for _, cur := range s.nodes {
		g, ok := s.GrowthAt(cur)
		if !ok || g.Kind != model.ContainerSlice || s.req.Bytes == 0 {
			continue
		}
		p := &presizing{draft: s.draft(), Growth: g, name: s.source(g.Container)}
		call := cur.Node().(*ast.CallExpr)
		assign, _ := statementOf(cur).Node().(*ast.AssignStmt)
		switch {
		case !p.appendsToItself(cur) || assign == nil || len(assign.Lhs) > 1:
			p.refuse("the result of append does not go back to %s", p.name)
		case call.Ellipsis.IsValid() || len(call.Args) < 2:
			p.refuse("the number of elements that are appended to %s is not known", p.name)
		case s.hasEffects(assign):
			p.refuse("a call on the line could change %s after it has grown", p.name)
		case p.asksCapacity():
			p.refuse("the function could tell if %s had another capacity", p.name)
		case p.inCopiedStruct():
			p.refuse("%s is in a copy of the caller's struct, and other copies would share its room", p.name)
		case s.req.Bytes > mostMeasured:
			p.double()
		default:
			p.startLarger(call)
		}
		drafts = append(drafts, p.draft)
	}
	return drafts
}

// asksCapacity reports whether the function takes the slice's capacity, or
// forks it: two appends to one slice overwrite each other once there is room.
func (p *presizing) asksCapacity() bool {
	for cur, call := range flow.All[*ast.CallExpr](flow.Decl(p.At)) {
		builtin := p.Builtin(call)
		forks := builtin == "append" && !p.appendsToItself(cur) && cur.ParentEdgeKind() != edge.ReturnStmt_Results
		if (builtin == "cap" || forks) && p.Same(call.Args[0], p.Container) {
			return true
		}
	}
	return false
}

// inCopiedStruct matches a field of a struct that the function was given by value.
func (p *presizing) inCopiedStruct() bool {
	v := p.Holder(p.Container)
	return v != nil && v != p.Var(p.Container) && (v.Kind() == types.RecvVar || v.Kind() == types.ParamVar)
}

// made spells a make of the slice's type, for the line before its append.
func (p *presizing) made(capacity any) string {
	pos := statementOf(p.At).Node().Pos()
	p.needBuiltins(pos, "len", "cap", "make")
	return fmt.Sprintf("make(%s, 0, %v)", p.spell(p.Info.TypeOf(p.Container), pos), capacity)
}

func (p *presizing) double() {
	full := fmt.Sprintf("len(%[1]s) == cap(%[1]s) && len(%[1]s) >= %[2]d", p.name, leastDoubled)
	p.before(statementOf(p.At), guarded(full, fmt.Sprintf("%[1]s = append(%[2]s, %[1]s...)", p.name, p.made("2*len("+p.name+")"))))
	p.describe("double %s when it is large and full, where append would add only a quarter", p.name)
}

func (p *presizing) startLarger(call *ast.CallExpr) {
	stmt := statementOf(p.At)
	slice, ok := p.Underlying(p.Container).(*types.Slice)
	if !ok || p.Size(slice.Elem()) <= 0 || p.req.Bytes < 2*p.Size(slice.Elem()) {
		p.refuse("%s was measured to hold only one element", p.name)
		return
	}
	if slices.ContainsFunc(call.Args[1:], func(arg ast.Expr) bool { return !p.cannotPanic(arg, stmt) }) {
		p.refuse("after a panic, %s could be empty where it was nil", p.name)
	}
	if slices.ContainsFunc(call.Args[1:], p.seesSlice) {
		p.refuse("what is appended could tell that %s was made first", p.name)
	}
	if index, ok := ast.Unparen(p.Container).(*ast.IndexExpr); ok {
		if m, ok := p.Underlying(index.X).(*types.Map); ok && mayHoldNaN(m.Key()) {
			p.refuse("storing to %s twice would make two entries for a key of NaN", p.name)
		}
	}
	n := p.req.Bytes / p.Size(slice.Elem())
	p.before(stmt, guarded("cap("+p.name+") == 0", p.name+" = "+p.made(n)))
	p.describe("give %s room for %d elements at its first append, which is what it was measured to reach", p.name, n)
}

// seesSlice reports whether e reads the slice, other than for its length, or a
// map or a struct that it may be in.
func (p *presizing) seesSlice(e ast.Expr) (sees bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		e, ok := n.(ast.Expr)
		if !ok || p.Builtin(e) == "len" && p.Same(e.(*ast.CallExpr).Args[0], p.Container) {
			return false
		}
		if p.Base(e) != p.Base(p.Container) || !p.IsPath(e) {
			return true
		}
		around := strings.HasPrefix(strings.TrimLeft(p.Text(p.Container), "(*"), strings.TrimLeft(p.Text(e), "(*"))
		sees = sees || around && !flow.Is[*types.Pointer](p.Underlying(e)) && !flow.Is[*types.Basic](p.Underlying(e))
		return false
	})
	return sees
}

// mayHoldNaN reports whether a value of type t can be unequal to itself.
func mayHoldNaN(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&(types.IsFloat|types.IsComplex) != 0
	case *types.Array:
		return mayHoldNaN(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return mayHoldNaN(f.Type()) })
	}
	return types.IsInterface(t)
}
