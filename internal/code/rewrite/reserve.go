package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// mostMeasured limits the bytes reserved on the strength of one workload.
const mostMeasured = 16 << 10

// reserve starts a slice or buffer at the size that it was measured to reach,
// for one whose size no loop's bound gives.
//
//	fields := []field{}      fields := make([]field, 0, 16)
func reserve(s *site) (drafts []*draft) {
	for _, cur := range s.nodes {
		g, ok := s.GrowthAt(cur)
		if !ok || s.req.Bytes == 0 || g.Kind == model.ContainerMap || g.Kind == model.ContainerString {
			continue
		}
		p := &presizing{draft: s.draft(), Growth: g, name: s.Text(g.Container)}
		v, declared := p.Var(g.Container), false
		if flow.Is[*ast.Ident](g.Container) && flow.IsLocal(v) && (v.Kind() == types.LocalVar || v.Kind() == types.ResultVar) {
			p.def, declared = p.Definition(v, p.At)
		}
		switch {
		case !declared || p.Presized(g) || flow.HasGoto(flow.Decl(p.At)):
			continue // presizing has said why not
		case s.req.Bytes > mostMeasured:
			p.refuse("the %d bytes that %s reaches here are too many to reserve for every input", s.req.Bytes, p.name)
		case g.Kind == model.ContainerSlice:
			p.reserveSlice()
		default:
			p.reserveBuffer()
		}
		drafts = append(drafts, p.draft)
	}
	return drafts
}

func (p *presizing) reserveSlice() *draft {
	// It grows for as long as the outermost loop that does not make it afresh runs.
	found := false
	for loop, ok := flow.Loop(p.At); ok && !loop.Contains(p.def); loop, ok = flow.Loop(loop) {
		p.loop, found = loop, true
	}
	call, stmt := p.At.Node().(*ast.CallExpr), statementOf(p.At)
	fn, _ := flow.Func(p.At)
	slice, isSlice := p.Underlying(p.Container).(*types.Slice)
	if !found || !isSlice || !p.appendsToItself(p.At) || !fn.Contains(p.def) || p.Size(slice.Elem()) <= 0 || p.req.Bytes < 2*p.Size(slice.Elem()) {
		return p.refuse("%s is not filled by a loop of its own function", p.name)
	}
	for _, use := range p.mentions() {
		if p.dependsOnCapacity(use) {
			return p.refuse("line %d could tell if %s had another capacity", p.Line(use.Node().Pos()), p.name)
		}
	}
	n := p.req.Bytes / p.Size(slice.Elem())
	made := func(at flow.Cursor) string {
		p.needBuiltins(at.Node().Pos(), "make", "nil")
		return fmt.Sprintf("make(%s, 0, %d)", p.spell(p.Info.TypeOf(p.Container), at.Node().Pos()), n)
	}
	p.describe("start %s with room for %d elements, which is what it was measured to reach", p.name, n)
	switch value := flow.Assigned(p.def); {
	case value != nil && p.isEmpty(value):
		p.replace(value, made(p.def))
	case call.Ellipsis.IsValid() || len(call.Args) < 2 || p.mayRecover() || p.comparedInLoop() || p.readInArguments(call):
		p.refuse("%s could be empty where it was nil", p.name)
	default:
		p.before(stmt, guarded(p.name+" == nil", p.name+" = "+made(stmt)))
	}
	return p.draft
}

// readInArguments reports whether the elements that a call appends mention the slice.
func (p *presizing) readInArguments(call *ast.CallExpr) bool {
	for _, arg := range call.Args[1:] {
		if p.Mentions(arg, p.Var(p.Container)) {
			return true
		}
	}
	return false
}

func (p *presizing) reserveBuffer() *draft {
	decl := statementOf(p.def)
	if flow.Is[*types.Pointer](p.Underlying(p.Container)) || p.Var(p.Container).Kind() != types.LocalVar || !inList(decl) || !p.madeHere() {
		return p.refuse("%s is not made empty in this function", p.name)
	}
	for _, use := range p.mentions() {
		method := ""
		if use.ParentEdgeKind() == edge.SelectorExpr_X {
			method = use.Parent().Node().(*ast.SelectorExpr).Sel.Name
		}
		if method != "String" && method != "Len" && !strings.HasPrefix(method, "Write") && !p.isPrintedTo(use) {
			return p.refuse("line %d could tell if %s had been grown", p.Line(use.Node().Pos()), p.name)
		}
	}
	p.insert(p.endWithComment(decl.Node()), fmt.Sprintf("\n%s.Grow(%d)", p.name, p.req.Bytes))
	return p.describe("start %s with room for %d bytes, which is what it was measured to reach", p.name, p.req.Bytes)
}
