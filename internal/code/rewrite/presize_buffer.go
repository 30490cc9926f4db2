package rewrite

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// presizeBuffer grows a strings.Builder or a bytes.Buffer once, by what a loop
// is seen to write. Writes of unknown length count as nothing.
//
//	bSize := 0
//	for _, word := range words {
//		bSize += len(word) + 1
//	}
//	b.Grow(bSize)
func presizeBuffer(s *site) []*draft {
	return s.presizings(func(p *presizing) { p.buffer() }, model.ContainerBuilder, model.ContainerBuffer)
}

func (p *presizing) buffer() *draft {
	if !p.madeHere() {
		return p.refuse("%s is not made empty in this function", p.name)
	}
	// Growing changes Bytes from nil to empty, and makes a Builder unfit to copy.
	mustFill := false
	for _, use := range p.mentions() {
		method := ""
		if use.ParentEdgeKind() == edge.SelectorExpr_X {
			method = use.Parent().Node().(*ast.SelectorExpr).Sel.Name
		}
		switch {
		case method == "Cap", strings.HasPrefix(method, "Available"):
			return p.refuse("line %d could tell if %s had another capacity", p.Line(use.Node().Pos()), p.name)
		case method == "Reset" && p.loop.Contains(use):
			return p.refuse("the loop resets %s", p.name)
		case method == "String", method == "Len", strings.HasPrefix(method, "Write"), p.isPrintedTo(use):
		default:
			mustFill = true
		}
	}
	if jumps, _ := p.jumps(); mustFill && len(jumps) > 0 {
		return p.refuse("%s may stay unwritten, and other code could tell that it was grown", p.name)
	}
	fixed, lengths := p.bytesPerTrip(mustFill)
	switch {
	case len(lengths) > 0:
		rng, total := p.loop.Node().(*ast.RangeStmt), p.freshLocal(p.name+"Size", p.loop)
		if fixed > 0 {
			lengths = append(lengths, fmt.Sprint(fixed))
		}
		p.before(p.loop, fmt.Sprintf("%s := 0\nfor _, %s := range %s {\n%[1]s += %[4]s\n}\n%[5]s.Grow(%[1]s)",
			total, p.source(rng.Value), p.of, strings.Join(lengths, " + "), p.name))
		return p.describe("grow %s once, by the length of what the loop writes", p.name)
	case fixed == 0:
		return p.refuse("the length of what the loop writes to %s is not known", p.name)
	case !p.bound.Length && !types.Identical(types.Default(p.Info.TypeOf(p.bound.Of)), types.Typ[types.Int]):
		return p.refuse("%s is not an int", p.Text(p.bound.Of))
	}
	size, runs := p.size(fixed)
	if p.neverNegative() {
		runs = ""
	}
	p.before(p.loop, guarded(runs, p.name+".Grow("+size+")"))
	return p.describe("grow %s once, by %s bytes", p.name, size)
}

// madeHere matches var b T, and b := T{}, &T{} or new(T) that is never reassigned.
func (p *presizing) madeHere() bool {
	if !flow.Is[*ast.Ident](p.Container) {
		return false
	}
	value := withoutAddress(flow.Assigned(p.def))
	isPointer := flow.Is[*types.Pointer](p.Underlying(p.Container))
	if isPointer && !p.Fixed(p.Var(p.Container), p.loop) {
		return false
	}
	spec, isSpec := p.def.Parent().Node().(*ast.ValueSpec)
	return isSpec && spec.Values == nil && !isPointer || p.isEmpty(value) || p.Builtin(value) == "new"
}

// isPrintedTo matches b in fmt.Fprintf(&b, ...) and the like.
func (p *presizing) isPrintedTo(use flow.Cursor) bool {
	if use.ParentEdgeKind() == edge.UnaryExpr_X {
		use = use.Parent()
	}
	g, ok := p.GrowthAt(use.Parent())
	return ok && p.Same(g.Container, p.Container)
}

// bytesPerTrip adds up the writes of one trip: a fixed number of bytes, and the
// lengths of parts of the loop's element. A write that some trips skip counts
// only if it is of fixed length, as a separator is, and certain is false.
func (p *presizing) bytesPerTrip(certain bool) (fixed int64, lengths []string) {
	for cur, call := range flow.All[*ast.CallExpr](flow.Body(p.loop)) {
		g, ok := p.GrowthAt(cur)
		if loop, _ := flow.Loop(cur); !ok || loop != p.loop || !p.Same(g.Container, p.Container) {
			continue
		}
		always := p.everyTrip(cur)
		if certain && !always {
			continue
		}
		callee, arg := p.Callee(call), call.Args[len(call.Args)-1]
		switch value := p.Info.Types[arg].Value; {
		case strings.HasPrefix(callee, "fmt."):
		case strings.HasSuffix(callee, "WriteByte"), strings.HasSuffix(callee, "WriteRune"):
			if always || value != nil {
				fixed++
			}
		case value != nil:
			fixed += int64(len(constant.StringVal(value)))
		case always && p.isPartOfElement(arg):
			lengths = append(lengths, "len("+p.source(arg)+")")
		}
	}
	// A few bytes for each trip are a poor guess when the bulk is unknown.
	if hot := p.At.Node().(*ast.CallExpr); len(lengths) == 0 && !strings.HasSuffix(p.Callee(hot), "WriteByte") &&
		!strings.HasSuffix(p.Callee(hot), "WriteRune") && !p.IsConstant(hot.Args[len(hot.Args)-1]) {
		fixed = 0
	}
	return fixed, lengths
}

// isPartOfElement matches the value of a range loop, or a field that it holds.
func (p *presizing) isPartOfElement(e ast.Expr) bool {
	rng, ok := p.loop.Node().(*ast.RangeStmt)
	if !ok || rng.Tok != token.DEFINE || rng.Value == nil || !p.IsPath(e) || p.Holder(e) == nil || p.Holder(e) != p.Var(rng.Value) {
		return false
	}
	for use := range p.Uses(flow.Body(p.loop), p.Holder(e)) {
		if p.AccessAt(use) != flow.Read {
			return false
		}
	}
	return p.Holder(e).Name() != "len"
}
