package safety

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
)

// This file has the claims by which a text is put together in another way.

// Joined claims that a call of fmt.Sprint or its kin becomes a sum of strings.
// Go evaluates a call in order with the others of its statement, but not a sum.
type Joined struct {
	Call     flow.Cursor
	Operands []ast.Expr
	Bare     []ast.Expr // those that are no call's argument any more
}

func (c Joined) prove(p *Prover) *Violation {
	if v := p.inAnyGrouping(c.Operands, c.Call); v != nil {
		return v
	}
	for cur := c.Call; cur != flow.Statement(c.Call); cur = cur.Parent() {
		for other := range cur.Parent().Children() {
			if other == cur || !flow.Is[ast.Expr](other.Node()) {
				continue
			}
			for _, part := range p.evaluatedParts(other) {
				for _, e := range c.Bare {
					if v := p.inAnyGrouping([]ast.Expr{e, part.(ast.Expr)}, c.Call); v != nil {
						return v
					}
				}
			}
		}
	}
	return nil
}

// inAnyGrouping proves a [Regrouped] for parts of a text. The bytes of a slice
// among them are read at another time too.
func (p *Prover) inAnyGrouping(parts []ast.Expr, at flow.Cursor) *Violation {
	for _, part := range parts {
		changes := func(other ast.Expr) bool { return other != part && p.HasEffects(other) }
		if isBytes(p.Underlying(part)) && slices.ContainsFunc(parts, changes) {
			return SameValues.violated("a call on the line could change the bytes of %s", p.Text(part))
		}
	}
	return Regrouped{parts, at}.prove(p)
}

var byteSlice = types.NewSlice(types.Typ[types.Byte])

// isBytes matches a slice or array of bytes, and a pointer to a byte or to such an array.
func isBytes(t types.Type) bool {
	container, ok := t.(interface{ Elem() types.Type })
	if !ok {
		return false
	}
	element := container.Elem().Underlying()
	return types.Identical(element, types.Typ[types.Byte]) || flow.Is[*types.Array](element) && isBytes(element)
}

// IsStream reports whether t is, or points to, a writer that takes a text alike
// by any of its methods and in any number of parts.
func IsStream(t types.Type) bool {
	return slices.Contains([]string{"strings.Builder", "bytes.Buffer", "bufio.Writer"}, flow.TypeName(t))
}

// Piecemeal claims that a call which writes a text to a stream, or appends it
// to a slice, becomes one call for each part of the text.
type Piecemeal struct {
	At    flow.Cursor // the call
	To    ast.Expr
	First []ast.Expr // the operands of the first part
	Later []ast.Expr // those that are now evaluated when the text is half written
	Once  bool       // there is one part, and it is written or appended in one step
}

func (c Piecemeal) prove(p *Prover) *Violation {
	operands, name := slices.Concat(c.First, c.Later), p.Text(c.To)
	if v := p.inAnyGrouping(operands, c.At); v != nil {
		return v
	}
	if c.Once && types.Identical(p.Info.TypeOf(c.To), byteSlice) && !p.HasEffects(c.To) {
		return p.isSameTarget(c.To, operands, c.At)
	}
	if !p.IsPath(c.To) {
		return NoNewWork.violated("%s must not be evaluated twice", name)
	}
	if v := p.growsUnseen(c.To, c.At); v != nil {
		return v
	}
	mentions := func(e ast.Expr) bool { return p.Mentions(e, p.Var(c.To)) }
	if p.isOwnBuffer(c.To, c.At) && !slices.ContainsFunc(c.Later, mentions) {
		return nil
	}
	if v := p.isSameTarget(c.To, operands, c.At); v != nil {
		return v
	}
	// A bufio.Writer may flush at any write, which runs code that is out of sight.
	stream := flow.TypeName(p.Info.TypeOf(c.To))
	flushes := stream == "bufio.Writer"
	if flushes && !c.Once && !p.isSteadyTarget(c.To, c.At) {
		return SameValues.violated("a flush could change which writer %s is", name)
	}
	for _, e := range c.Later {
		risk := p.riskBeside(e, c.To, c.At)
		for _, first := range c.First {
			risk = min(risk, p.riskBeside(e, first, c.At))
		}
		if p.HasEffects(e) || risk != flow.NoRisk || flushes && !p.isPrivate(e, c.At) {
			return SameOrder.violated("%s would be evaluated when the text in %s is half written", p.Text(e), name)
		}
	}
	// Only a Builder never writes over bytes that it has given out.
	for _, e := range operands {
		readsBytes := isBytes(p.Underlying(e))
		for n := range ast.Preorder(e) {
			part, _ := n.(ast.Expr)
			readsBytes = readsBytes || slices.Contains(c.Later, e) && isBytes(p.Underlying(part))
		}
		if readsBytes && stream != "strings.Builder" {
			return SameValues.violated("%s could share memory with %s", p.Text(e), name)
		}
	}
	return nil
}

// isSameTarget proves that a writer or a slice is the same, and fails alike, before and after some operands.
func (p *Prover) isSameTarget(to ast.Expr, operands []ast.Expr, at flow.Cursor) *Violation {
	for _, e := range operands {
		failsAlike := p.isFunctionCall(e) && p.HasEffects(e) || commute(p.RiskOf(to, at), p.RiskOf(e, at))
		if !failsAlike || p.HasEffects(e) && !p.isSteadyTarget(to, at) {
			return SameOrder.violated("the order of %s and %s could change", p.Text(to), p.Text(e))
		}
	}
	return nil
}

// isSteadyTarget reports whether no other code can make to stand for another writer or slice.
func (p *Prover) isSteadyTarget(to ast.Expr, at flow.Cursor) bool {
	if !flow.Is[*types.Struct](p.Underlying(to)) {
		return p.isPrivate(to, at)
	}
	// Only its address is used.
	field, ok := to.(*ast.SelectorExpr)
	return p.Holder(to) != nil || ok && len(p.Info.Selections[field].Index()) == 1 && p.isSteadyTarget(field.X, at)
}

// growsUnseen proves that no code in sight can tell by which steps a stream or a slice grows.
func (p *Prover) growsUnseen(to ast.Expr, at flow.Cursor) *Violation {
	v := p.Var(to)
	if IsStream(p.Info.TypeOf(to)) {
		if v == nil {
			v = p.Base(to)
		}
		for use := range p.Uses(p.Root, v.Origin()) {
			if slices.Contains([]string{"Cap", "Available", "Buffered"}, calledMethod(flow.WholeName(use))) {
				return p.capacityShows(use, to)
			}
		}
		return nil
	}
	if !p.AppendsTo(at, to) {
		return NoNewSharing.violated("the result of append does not go back to %s", p.Text(to))
	}
	t := p.newTrail()
	t.into(v, at, false)
	if found(t.probe) {
		return p.capacityShows(t.probe, to)
	}
	return nil
}

// isOwnBuffer reports whether only the statements of the function around at,
// and the functions that they lend it to, can see what a buffer holds at that point.
func (p *Prover) isOwnBuffer(buffer ast.Expr, at flow.Cursor) bool {
	v := p.Var(buffer)
	def, ok := p.Definition(v, at)
	t := p.Info.TypeOf(buffer)
	if !ok || v.Kind() != types.LocalVar || !p.IsNewBuffer(def) || !IsStream(t) || flow.TypeName(t) == "bufio.Writer" {
		return false
	}
	for use := range p.Uses(flow.Decl(at), v) {
		stmt := flow.Statement(use).Node()
		comesLater := calledMethod(use) == "Bytes" && use.Node().Pos() > at.Node().End() && !inLoopWith(use, at, def)
		if !flow.SameFunc(use, def) || flow.Is[*ast.DeferStmt](stmt) || flow.Is[*ast.GoStmt](stmt) ||
			!comesLater && !p.isOnlyStreamed(use, map[*types.Var]bool{}) {
			return false
		}
	}
	return !flow.HasGoto(flow.Decl(at))
}

// Lent claims that a bufio.Writer is asked for its AvailableBuffer before some operands are evaluated.
type Lent struct {
	Writer   ast.Expr
	Operands []ast.Expr
	At       flow.Cursor
}

func (c Lent) prove(p *Prover) *Violation {
	for _, e := range c.Operands {
		if p.HasEffects(e) || p.RiskOf(e, c.At) == flow.AnyRisk {
			return SameOrder.violated("%s could panic, or write to %s", p.Text(e), p.Text(c.Writer))
		}
	}
	return nil
}

// Printed claims that fmt prints straight to a writer or a slice, where the
// call At was given the string that Print made. fmt formats the whole text
// first, and then writes or appends it in one step.
type Printed struct {
	At      flow.Cursor
	To      ast.Expr
	Print   *ast.CallExpr
	ByWrite bool // At called the writer's Write method, as fmt will
}

func (c Printed) prove(p *Prover) *Violation {
	t, name, call := p.Info.TypeOf(c.To), p.Text(c.To), c.At.Node().(*ast.CallExpr)
	isAppend := p.Builtin(call) == "append"
	switch {
	case flow.Is[*ast.DeferStmt](c.At.Parent().Node()), flow.Is[*ast.GoStmt](c.At.Parent().Node()):
		return SameValues.violated("the text would be made when the call runs, and not at its statement")
	case flow.Is[*types.Tuple](p.Info.TypeOf(c.Print.Args[0])):
		return SameResults.violated("the arguments are the results of one call")
	case isAppend && !types.Identical(t, t.Underlying()):
		return SameResults.violated("fmt would not return the type of %s", name)
	case isAppend, IsStream(t), strings.HasPrefix(p.Callee(call), "fmt."):
	case !c.ByWrite:
		return SameResults.violated("the Write method of %s may not do what its WriteString does", name)
	case !isWrite(p.Info.TypeOf(call.Fun).(*types.Signature)):
		return SameResults.violated("%s is not an io.Writer", name)
	}
	// The target is now evaluated before the values' String methods run.
	if p.HasEffects(c.To) || p.HasEffects(c.Print) && p.RiskOf(c.To, c.At) != flow.NoRisk {
		return SameOrder.violated("the order of %s and %s could change", name, p.Text(c.Print))
	}
	return p.isSameTarget(c.To, []ast.Expr{c.Print}, c.At)
}

// isWrite matches the signature of io.Writer's method.
func isWrite(sig *types.Signature) bool {
	is := func(v *types.Var, name string) bool {
		return types.Identical(v.Type(), types.Universe.Lookup(name).Type())
	}
	return sig.Results().Len() == 2 && is(sig.Results().At(0), "int") && is(sig.Results().At(1), "error") &&
		types.Identical(sig.Params().At(0).Type(), byteSlice)
}

// Built claims that a strings.Builder holds the text of the local variable or
// named result that Def declares, and that each use of it becomes a call.
type Built struct{ Def flow.Cursor }

func (c Built) prove(p *Prover) *Violation {
	v := p.Var(expr(c.Def))
	if p.mayRecoverWith(v, c.Def) {
		return SameValues.violated("after a recovered panic, the caller would get %s", v.Name())
	}
	// A return sets a result, which a function literal could read later.
	if v.Kind() == types.ResultVar && p.isCaptured(c.Def) {
		return NoNewSharing.violated("a pointer or a function literal shares %s", v.Name())
	}
	uses := slices.Collect(p.Uses(flow.Decl(c.Def), v))
	if slices.ContainsFunc(uses, func(use flow.Cursor) bool { return p.AccessAt(use) == flow.Address }) {
		return NoNewSharing.violated("a pointer or a function literal shares %s", v.Name())
	}
	writtenElsewhere := func(write flow.Cursor) bool { return !flow.SameFunc(write, c.Def) }
	if !slices.ContainsFunc(p.Writes(v, c.Def), writtenElsewhere) {
		return nil
	}
	// Go does not say whether a variable is read before or after a call beside it, which may now change it.
	for _, use := range uses {
		for cur := use; cur != flow.Statement(use); cur = cur.Parent() {
			for other := range cur.Parent().Children() {
				if other != cur && flow.Is[ast.Expr](other.Node()) && p.HasEffects(other.Node()) {
					return SameOrder.violated("%s could change %s at %s", p.Text(other.Node()), v.Name(), p.Place(use))
				}
			}
		}
	}
	return nil
}

// isCaptured reports whether a function literal uses the variable that def declares outside it.
func (p *Prover) isCaptured(def flow.Cursor) bool {
	for use := range p.Uses(flow.Decl(def), p.Var(expr(def))) {
		if !flow.SameFunc(use, def) {
			return true
		}
	}
	return false
}

// HalfBuilt claims that operands of an assignment to a [Built] string are
// evaluated one by one, when the assignment is half done.
type HalfBuilt struct {
	Def      flow.Cursor
	Operands []ast.Expr
}

func (c HalfBuilt) prove(p *Prover) *Violation {
	for _, e := range c.Operands {
		at := flow.Find(c.Def, e)
		if p.isCaptured(c.Def) && (p.HasEffects(e) || p.RiskOf(e, at) != flow.NoRisk) {
			return NoNewSharing.violated("a function literal could see %s half built", p.Text(c.Def.Node()))
		}
		if v := p.inAnyGrouping(c.Operands, at); v != nil {
			return v
		}
	}
	return nil
}
