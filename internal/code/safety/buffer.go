package safety

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// Grown claims that a local strings.Builder or bytes.Buffer is grown ahead of
// its writes. That changes its capacity, turns the Bytes of an empty Buffer
// from nil to empty, and makes a copy of a Builder panic when it is written to.
type Grown struct {
	Growth flow.Growth
	// If the size is that of some writes in a loop, these are the loop and the writes.
	Loop   flow.Cursor
	Writes []flow.Cursor
}

func (c Grown) analyse(p *Prover) (clips []Clip, _ *Violation) {
	container, v := c.Growth.Container, p.Var(c.Growth.Container)
	def, ok := p.Definition(v, c.Growth.At)
	// A variable in a for statement's header is copied for each trip.
	if !ok || v.Kind() != types.LocalVar || !flow.InList(flow.Statement(def)) || !p.IsNewBuffer(def) {
		return nil, NoNewSharing.violated("%s is not made empty in this function", p.Text(container))
	}
	shows := func(use flow.Cursor) *Violation {
		return NoNewSharing.violated("%s could tell if %s had been grown", p.Place(use), v.Name())
	}
	uses := slices.Collect(p.Uses(flow.Decl(def), v))
	lent := false // Bytes has given out the storage
	for _, use := range uses {
		method := calledMethod(use)
		switch {
		case found(c.Loop) && !flow.SameFunc(use, def) && !isDeferred(use, def) && use.Node().Pos() < c.Loop.Node().End():
			return nil, NoNewWork.violated("a function literal may be using %s when it is grown", v.Name())
		case method == "String", method == "Len":
		case method == "Bytes":
			call := use.Parent().Parent()
			loop, inLoop := flow.Loop(use)
			if !c.isFilledAt(p, use) || !flow.SameFunc(use, def) || inLoop && !loop.Contains(def) {
				return nil, shows(use)
			}
			t := p.newTrail()
			t.follow(call, true)
			if found(t.probe) {
				return nil, shows(t.probe)
			}
			if role, _ := p.roleOf(call); role == passed {
				clips = append(clips, Clip{Value: call})
			}
			lent = true
		case lent, !p.isOnlyStreamed(use, map[*types.Var]bool{}):
			return nil, shows(use)
		}
	}
	// A function literal may write at any time, also after Bytes.
	if i := slices.IndexFunc(uses, func(use flow.Cursor) bool { return !flow.SameFunc(use, def) }); lent && i >= 0 {
		return nil, shows(uses[i])
	}
	return clips, nil
}

// IsNewBuffer matches the identifier in var b T, b := T{}, b := &T{} and b := new(T).
func (p *Prover) IsNewBuffer(def flow.Cursor) bool {
	value := flow.Assigned(def)
	if spec, ok := def.Parent().Node().(*ast.ValueSpec); ok && spec.Values == nil {
		return !flow.Is[*types.Pointer](p.Underlying(expr(def)))
	}
	isNew := p.Builtin(value) == "new" && p.Info.Types[value.(*ast.CallExpr).Args[0]].IsType()
	return isNew || p.IsEmpty(flow.WithoutAddress(value))
}

// isFilledAt reports whether the buffer has been written to by the time of use, if it was grown at all.
func (c Grown) isFilledAt(p *Prover, use flow.Cursor) bool {
	skipped := func(write flow.Cursor) bool { return !p.EveryTrip(c.Loop, write) }
	return len(c.Writes) > 0 && !slices.ContainsFunc(c.Writes, skipped) && use.Node().Pos() > c.Loop.Node().End()
}

// calledMethod returns M if cur is x in the call x.M(...), or "".
func calledMethod(cur flow.Cursor) string {
	if cur.ParentEdgeKind() == edge.SelectorExpr_X && cur.Parent().ParentEdgeKind() == edge.CallExpr_Fun {
		return cur.Parent().Node().(*ast.SelectorExpr).Sel.Name
	}
	return ""
}

// isOnlyStreamed reports whether a use of a buffer, or of a pointer to one,
// neither copies it nor looks at its storage.
func (p *Prover) isOnlyStreamed(use flow.Cursor, seen map[*types.Var]bool) bool {
	switch calledMethod(use) {
	case "Write", "WriteString", "WriteByte", "WriteRune", "WriteTo", "String", "Len", "Reset", "Truncate":
		return true
	}
	if use.ParentEdgeKind() == edge.UnaryExpr_X {
		use = use.Parent()
	}
	kind, i := use.ParentEdge()
	if kind != edge.CallExpr_Args || flow.Is[*types.Struct](p.Underlying(expr(use))) {
		return false
	}
	call := use.Parent().Node().(*ast.CallExpr)
	switch callee := p.Callee(call); {
	case use.Parent().ParentEdgeKind() == edge.GoStmt_Call, use.Parent().ParentEdgeKind() == edge.DeferStmt_Call:
		return false
	case strings.HasPrefix(callee, "fmt.Fprint"), callee == "io.WriteString":
		return i == 0
	case callee == "io.Copy":
		return i == 1 // as the destination, it would read by its spare capacity
	}
	body, param := p.parameter(typeutil.StaticCallee(p.Info, call), use.Parent(), i)
	if param == nil || seen[param] {
		return param != nil
	}
	seen[param] = true
	for use := range p.Uses(body, param) {
		if !flow.SameFunc(use, body) || !p.isOnlyStreamed(use, seen) {
			return false
		}
	}
	return true
}
