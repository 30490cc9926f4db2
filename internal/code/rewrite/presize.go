package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// A presizing is what the edits for slices, maps and buffers have in common:
// a container that the function makes, and one bounded loop that fills it.
type presizing struct {
	*draft
	flow.Growth
	name  string      // of the container
	def   flow.Cursor // declares it, or the struct that holds it
	loop  flow.Cursor
	bound flow.Bound
	of    string // the code for bound.Of
	named bool   // bound.Of has been given a variable, and that is of
}

// presizings drafts an edit for each container of the given kinds that the line grows.
func (s *site) presizings(edit func(*presizing) *draft, kinds ...model.ContainerKind) (drafts []*draft) {
	for _, g := range s.growths(kinds...) {
		p := &presizing{draft: s.draft(), Growth: g, name: s.Text(g.Container)}
		if p.locate().refusal == nil {
			edit(p)
		}
		drafts = append(drafts, p.draft)
	}
	return drafts
}

// locate finds the container's declaration, and the loop with its bound.
func (p *presizing) locate() *draft {
	var ok bool
	p.loop, ok = flow.Loop(p.At)
	if !ok || !flow.Body(p.loop).Contains(p.At) {
		return p.refuse("%s does not grow in a loop here", p.name)
	}
	v := p.Base(p.Container)
	p.def, ok = p.Definition(v, p.At)
	isOwn := ok && flow.SameFunc(p.def, p.At) && (v.Kind() == types.LocalVar || v.Kind() == types.ResultVar)
	if !isOwn || !p.IsPath(p.Container) {
		return p.refuse("%s is made outside this function", p.name)
	}
	outer, isNested := flow.Loop(p.loop)
	p.bound, ok = p.BoundOf(p.loop)
	switch {
	case p.loop.Contains(p.def):
		return p.refuse("%s is made afresh on each trip of the loop", p.name)
	case isNested && !flow.Body(outer).Contains(p.def):
		return p.refuse("%s grows across nested loops, so no one bound gives its size", p.name)
	case p.Presized(p.Growth):
		return p.refuse("%s is already presized", p.name)
	case flow.HasGoto(flow.Decl(p.At)):
		return p.refuse("a goto could jump past the new code")
	case !ok:
		return p.refuse("the number of trips of the loop at line %d is not known beforehand", p.Line(p.loop.Node().Pos()))
	case !p.bound.Length && p.CanLeave(p.loop):
		return p.refuse("the loop can end long before %s", p.Text(p.bound.Of))
	case !p.bound.Length && !p.IsConstant(p.bound.Of) && p.Size(p.Info.TypeOf(p.bound.Of)) < 4:
		return p.refuse("the type of %s is too narrow for a size", p.Text(p.bound.Of))
	}
	p.of = p.source(p.bound.Of)
	return p.draft
}

// boundAt is the claim under which the bound is read ahead of a statement.
func (p *presizing) boundAt(stmt flow.Cursor) safety.Claim {
	return safety.BoundRead{Bound: p.bound, Loop: p.loop, At: stmt}
}

// readBound makes p.of fit to be used ahead of a statement: the loop, or one in
// it. A range expression that cannot be evaluated again there gets a variable.
func (p *presizing) readBound(stmt flow.Cursor) {
	rng, isRange := p.loop.Node().(*ast.RangeStmt)
	if p.Holds(p.boundAt(stmt)) || !isRange || rng.Tok == token.ASSIGN && !p.bound.Length {
		p.claim(p.boundAt(stmt))
		return
	}
	base := "items"
	if field, ok := p.bound.Of.(*ast.SelectorExpr); ok {
		base = camel(field.Sel.Name)
	} else if !p.bound.Length {
		base = "count"
	}
	name := p.freshLocal(base, p.loop)
	p.claim(safety.First{Expr: flow.Find(p.loop, p.bound.Of)})
	p.before(p.loop, name+" := "+p.of)
	p.replace(p.bound.Of, name)
	p.of, p.named = name, true
}

// A size is the code for a capacity.
type size struct {
	code          string
	runs          string // the condition that the loop runs at all; "" if it always does
	mayBeNegative bool   // where the loop does not run
	limited       bool   // it may be less than the loop needs
}

// size returns perTrip times the bound, for elements of so many bytes. It is
// limited unless the program is known to need it all.
func (p *presizing) size(perTrip, elementBytes int64) size {
	reserved := safety.Reserved{Growth: p.Growth, Loop: p.loop, Bound: p.bound, Bytes: perTrip * elementBytes}
	trips, isConstant := p.Int(p.bound.Of)
	isConstant = isConstant && !p.bound.Length
	// A product of numbers could overflow.
	mayOverflow := perTrip > 1 && !p.bound.Length && !isConstant
	if mayOverflow || !p.Holds(reserved) {
		reserved = reserved.Limited()
	}
	p.claim(reserved)

	s := size{code: p.bound.Spell(p.of), limited: reserved.Most > 0}
	compound := p.bound.Offset != 0 || !p.bound.Length && !p.named && flow.Is[*ast.BinaryExpr](p.bound.Of)
	if isConstant {
		if trips+p.bound.Offset <= 0 {
			p.refuse("the loop never runs")
		}
		if s.limited {
			s.code, compound = fmt.Sprint(reserved.Most), false
		}
	} else {
		s.runs = fmt.Sprintf("%s > %d", flow.Bound{Length: p.bound.Length}.Spell(p.of), -p.bound.Offset)
		s.mayBeNegative = !p.bound.Length || p.bound.Offset < 0
		if !p.bound.Length && (p.bound.Offset > 0 || p.bound.Offset < 0 && p.isUnsigned(p.bound.Of)) {
			p.refuse("the bound %s could overflow", p.bound.Spell(p.Text(p.bound.Of)))
		}
		if s.limited {
			s.code, compound = p.extreme("min", s.code, reserved.Most), false
		}
	}
	switch {
	case perTrip > 1 && compound:
		s.code = fmt.Sprintf("%d*(%s)", perTrip, s.code)
	case perTrip > 1:
		s.code = fmt.Sprintf("%d*%s", perTrip, s.code)
	}
	return s
}

func (s *site) isUnsigned(e ast.Expr) bool {
	return s.Underlying(e).(*types.Basic).Info()&types.IsUnsigned != 0
}

// extreme spells a call of min or max.
func (d *draft) extreme(builtin, value string, limit int64) string {
	if !d.AtLeast(d.file, "go1.21") {
		d.refuse("limiting %s takes Go 1.21's %s", value, builtin)
	}
	return fmt.Sprintf("%s(%s, %d)", builtin, value, limit)
}

func (p *presizing) describeBound() *draft {
	return p.describe("presize %s from the bound of its loop, %s", p.name, p.bound.Spell(p.Text(p.bound.Of)))
}

// remake replaces the empty value that the container is declared with by a make
// whose last arguments are length, if it is not empty, and the size. It moves the
// declaration down to the loop if the bound is not known any sooner, and returns
// the statement at which the container is then made.
func (p *presizing) remake(length string, perTrip int64) (flow.Cursor, size) {
	value, decl := flow.Assigned(p.def), flow.Statement(p.def)
	inPlace := flow.InList(decl) && p.Holds(p.boundAt(decl))
	at := decl
	if inPlace {
		p.claim(p.boundAt(decl))
	} else {
		at = p.loop
		p.claim(safety.Postponed{Def: p.def, To: p.loop})
		p.readBound(p.loop)
	}
	t := p.Info.TypeOf(value)
	s := p.size(perTrip, p.ElementSize(t))
	if s.mayBeNegative {
		s.code = p.extreme("max", s.code, 0)
	}
	made := fmt.Sprintf("make(%s, %s%s)", p.spell(t, at.Node().Pos()), length, s.code)
	if inPlace {
		p.replace(value, made)
	} else if flow.InList(decl) {
		above, beside := p.cut(decl.Node())
		text := p.between(decl.Node().Pos(), value.Pos()) + made + p.between(value.End(), decl.Node().End())
		p.before(p.loop, above+text+beside)
	}
	return at, s
}

// presizeMap gives make the number of keys that a loop can store. No program can
// tell the capacity of a map.
//
//	seen := map[string]bool{}     seen := make(map[string]bool, len(rows))
func presizeMap(s *site) []*draft {
	return s.presizings(func(p *presizing) *draft {
		if !flow.Is[*ast.Ident](p.Container) || !p.IsEmpty(flow.Assigned(p.def)) {
			return p.refuse("%s is not declared as an empty map", p.name)
		}
		p.remake("", 1)
		return p.describeBound()
	}, model.ContainerMap)
}
