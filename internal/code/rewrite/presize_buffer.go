package rewrite

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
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
	return s.presizings((*presizing).buffer, model.ContainerBuilder, model.ContainerBuffer)
}

func (p *presizing) buffer() *draft {
	if !flow.Is[*ast.Ident](p.Container) {
		return p.refuse("%s is not made empty in this function", p.name)
	}
	for _, call := range flow.All[*ast.CallExpr](p.loop) {
		if strings.HasSuffix(p.Callee(call), ").Reset") && p.Same(p.Receiver(call), p.Container) {
			return p.refuse("the loop resets %s", p.name)
		}
	}
	// Separators are worth counting, unless a write that may be skipped is unsafe to count.
	grown := func(trip tripWrites) safety.Clipped {
		return p.Clip(safety.Grown{Growth: p.Growth, Loop: p.loop, Writes: trip.writes})
	}
	trip := p.writesPerTrip(true)
	if certain := p.writesPerTrip(false); len(certain.writes) > 0 && !p.Holds(grown(trip)) {
		trip = certain
	}
	p.clip(p.Container, grown(trip))
	p.readBound(p.loop)

	switch {
	case len(trip.lengths) > 0:
		return p.growBySum(trip)
	case trip.fixed == 0:
		return p.refuse("the length of what the loop writes to %s is not known", p.name)
	case !p.bound.Length && !types.Identical(types.Default(p.Info.TypeOf(p.bound.Of)), types.Typ[types.Int]):
		return p.refuse("%s is not an int", p.Text(p.bound.Of))
	}
	s := p.size(trip.fixed, 1)
	if !s.mayBeNegative {
		s.runs = ""
	}
	p.before(p.loop, guarded(s.runs, p.name+".Grow("+s.code+")"))
	return p.describe("grow %s once, by %s bytes", p.name, s.code)
}

// growBySum adds up the lengths in a loop of its own.
func (p *presizing) growBySum(trip tripWrites) *draft {
	total := p.freshLocal(p.name+"Size", p.loop)
	terms := trip.lengths
	if trip.fixed > 0 {
		terms = append(terms, fmt.Sprint(trip.fixed))
	}
	summed, amount := safety.Summed{Loop: p.loop}, total
	if !p.Holds(summed) {
		summed = summed.Limited()
		amount = p.extreme("min", total, summed.Most)
	}
	p.claim(safety.ElementsRead{Loop: p.loop}, summed)
	element := p.source(p.loop.Node().(*ast.RangeStmt).Value)
	if types.Universe.Lookup(element) != nil {
		p.refuse("the name %s is shadowed in the loop", element)
	}
	p.before(p.loop, fmt.Sprintf("%s := 0\nfor _, %s := range %s {\n%[1]s += %[4]s\n}\n%[5]s.Grow(%[6]s)",
		total, element, p.of, strings.Join(terms, " + "), p.name, amount))
	return p.describe("grow %s once, by the length of what the loop writes", p.name)
}

// tripWrites is what one trip of a loop is seen to write.
type tripWrites struct {
	fixed   int64    // bytes
	lengths []string // code for the lengths of parts of the loop's element
	writes  []flow.Cursor
}

// writesPerTrip adds up the writes of one trip. With separators it also counts
// writes of constants that some trips skip.
func (p *presizing) writesPerTrip(separators bool) (trip tripWrites) {
	hotIsKnown := false
	for cur, call := range flow.All[*ast.CallExpr](flow.Body(p.loop)) {
		g, ok := p.GrowthAt(cur)
		loop, _ := flow.Loop(cur)
		if !ok || loop != p.loop || !p.Same(g.Container, p.Container) {
			continue
		}
		callee, arg := p.Callee(call), call.Args[len(call.Args)-1]
		value, always := p.Info.Types[arg].Value, p.EveryTrip(p.loop, cur)
		switch {
		case strings.HasPrefix(callee, "fmt."), !always && (value == nil || !separators):
			continue
		case strings.HasSuffix(callee, "WriteByte"), strings.HasSuffix(callee, "WriteRune"):
			trip.fixed++
		case value != nil:
			trip.fixed += int64(len(constant.StringVal(value)))
		case p.isPartOfElement(arg):
			trip.lengths = append(trip.lengths, "len("+p.source(arg)+")")
		default:
			continue
		}
		trip.writes = append(trip.writes, cur)
		hotIsKnown = hotIsKnown || cur == p.At
	}
	// A few bytes for each trip are a poor guess when the bulk is unknown.
	if len(trip.lengths) == 0 && !hotIsKnown {
		return tripWrites{}
	}
	return trip
}

// isPartOfElement matches the value of a range loop, or a field that it holds, if the loop leaves that alone.
func (p *presizing) isPartOfElement(e ast.Expr) bool {
	rng, ok := p.loop.Node().(*ast.RangeStmt)
	if !ok || rng.Tok != token.DEFINE || !p.IsPath(e) || p.Holder(e) == nil || p.Holder(e) != p.Var(rng.Value) {
		return false
	}
	for use := range p.Uses(flow.Body(p.loop), p.Holder(e)) {
		if p.AccessAt(use) != flow.Read {
			return false
		}
	}
	return true
}
