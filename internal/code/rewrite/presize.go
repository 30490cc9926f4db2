package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// mostReserved limits a size that comes from a number rather than from the
// length of something that exists. The number may be absurd, with the loop
// failing long before memory does.
const mostReserved = 1 << 16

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
}

// presizings drafts an edit for each container of the given kinds that the line grows.
func (s *site) presizings(edit func(*presizing), kinds ...model.ContainerKind) (drafts []*draft) {
	for _, cur := range s.nodes {
		if g, ok := s.GrowthAt(cur); ok && slices.Contains(kinds, g.Kind) {
			p := &presizing{draft: s.draft(), Growth: g, name: s.Text(g.Container)}
			if p.locate(); p.refusal == nil {
				edit(p)
			}
			drafts = append(drafts, p.draft)
		}
	}
	return drafts
}

func (p *presizing) locate() *draft {
	var inLoop, bounded bool
	if p.loop, inLoop = flow.Loop(p.At); !inLoop || !flow.Body(p.loop).Contains(p.At) {
		return p.refuse("%s does not grow in a loop here", p.name)
	}
	fn, _ := flow.Func(p.At)
	v := p.Base(p.Container)
	if !p.IsPath(p.Container) || !flow.IsLocal(v) || v.Kind() != types.LocalVar && v.Kind() != types.ResultVar || !flow.Within(v.Pos(), fn.Node()) {
		return p.refuse("%s is made outside this function", p.name)
	}
	var declared bool
	if p.def, declared = p.Definition(v, p.At); !declared || p.loop.Contains(p.def) {
		return p.refuse("%s is made afresh on each trip of the loop", p.name)
	}
	if outer, ok := flow.Loop(p.loop); ok && !flow.Body(outer).Contains(p.def) {
		return p.refuse("%s grows across nested loops, so no one bound gives its size", p.name)
	}
	if p.Presized(p.Growth) {
		return p.refuse("%s is already presized", p.name)
	}
	if flow.HasGoto(flow.Decl(p.At)) {
		return p.refuse("a goto could jump past the new code")
	}
	if p.bound, bounded = p.BoundOf(p.loop); !bounded {
		return p.refuse("the number of trips of the loop at line %d is not known beforehand", p.Line(p.loop.Node().Pos()))
	}
	if !p.bound.Length && p.canLeave() {
		return p.refuse("the loop can end long before %s", p.Text(p.bound.Of))
	}
	if !p.bound.Length && !p.IsConstant(p.bound.Of) && p.Size(p.Info.TypeOf(p.bound.Of)) < 4 {
		return p.refuse("the type of %s is too narrow for a size", p.Text(p.bound.Of))
	}
	p.of = p.source(p.bound.Of)
	p.needBuiltins(p.loop.Node().Pos(), "make", "len", "nil")
	if !p.portable(p.bound.Of, labelled(p.loop).Node().Pos()) || !p.cannotPanic(p.bound.Of, p.loop) {
		p.nameOperand()
	}
	return p.draft
}

// nameOperand gives a variable to a range expression that must not run twice.
func (p *presizing) nameOperand() {
	// Ranging over an array may not evaluate it at all.
	if !flow.Is[*ast.RangeStmt](p.loop.Node()) || flow.Is[*types.Array](p.Underlying(p.bound.Of)) {
		p.refuse("evaluating %s before the loop could panic or have an effect", p.Text(p.bound.Of))
		return
	}
	base := "items"
	if field, ok := p.bound.Of.(*ast.SelectorExpr); ok {
		base = camel(field.Sel.Name)
	} else if !p.bound.Length {
		base = "count"
	}
	name := p.freshLocal(base, p.loop)
	p.before(p.loop, name+" := "+p.of)
	p.replace(p.bound.Of, name)
	p.of = name
}

func (p *presizing) operandNamed() bool { return p.of != p.source(p.bound.Of) }

// size returns the code for perTrip times the bound, and a condition that the
// loop runs at all ("" if it always does). A size may be negative otherwise.
func (p *presizing) size(perTrip int64) (size, runs string) {
	if n, ok := p.Int(p.bound.Of); ok && !p.bound.Length {
		switch total := (n + p.bound.Offset) * perTrip; {
		case n+p.bound.Offset <= 0:
			p.refuse("the loop never runs")
		case n > 1<<24 || total > 1<<24:
			p.refuse("the bound %s is too large to reserve", p.Text(p.bound.Of))
		case total > mostReserved && !p.sureToFill():
			return fmt.Sprint(mostReserved), ""
		}
	} else {
		runs = fmt.Sprintf("%s > %d", flow.Bound{Of: p.bound.Of, Length: p.bound.Length}.Spell(p.of), -p.bound.Offset)
		basic, _ := p.Underlying(p.bound.Of).(*types.Basic)
		if !p.bound.Length && (p.bound.Offset > 0 || p.bound.Offset < 0 && basic.Info()&types.IsUnsigned != 0) {
			p.refuse("the bound %s could overflow", p.bound.Spell(p.Text(p.bound.Of)))
		}
	}
	size = p.bound.Spell(p.of)
	compound := p.bound.Offset != 0 || !p.bound.Length && flow.Is[*ast.BinaryExpr](p.bound.Of)
	if runs != "" && !p.bound.Length && (perTrip > 1 || !p.sureToFill()) {
		if !p.atLeast("go1.21") {
			p.refuse("%s may be huge, and limiting it takes Go 1.21's min", size)
		}
		p.needBuiltins(p.At.Node().Pos(), "min")
		p.needBuiltins(p.loop.Node().Pos(), "min")
		size, compound = fmt.Sprintf("min(%s, %d)", size, mostReserved), false
	}
	switch {
	case perTrip > 1 && compound:
		size = fmt.Sprintf("%d*(%s)", perTrip, size)
	case perTrip > 1:
		size = fmt.Sprintf("%d*%s", perTrip, size)
	}
	return size, runs
}

// sureToFill reports whether the loop needs all the room that its bound
// implies. Keys may repeat, and a call or an index may end the loop by panicking.
func (p *presizing) sureToFill() bool {
	for range flow.All[*ast.IndexExpr](flow.Body(p.loop)) {
		return false
	}
	return p.everyTrip(p.At) && !p.hasEffects(flow.Body(p.loop).Node())
}

// neverNegative reports whether the size needs no test.
func (p *presizing) neverNegative() bool {
	return p.bound.Length && p.bound.Offset >= 0 || !p.bound.Length && p.IsConstant(p.bound.Of)
}

func guarded(condition, stmt string) string {
	if condition == "" {
		return stmt
	}
	return "if " + condition + " {\n" + stmt + "\n}"
}

// jumps returns the statements that can cut a trip short, and whether one of
// them also ends the loop.
func (p *presizing) jumps() (jumps []ast.Node, leaves bool) {
	flow.Body(p.loop).Inspect(nil, func(cur flow.Cursor) bool {
		switch n := cur.Node().(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			jumps, leaves = append(jumps, n), true
		case *ast.CallExpr:
			if p.Builtin(n) == "panic" {
				jumps, leaves = append(jumps, n), true
			}
		case *ast.BranchStmt:
			if target := jumpTarget(cur); !flow.Body(p.loop).Contains(target) {
				jumps, leaves = append(jumps, n), leaves || n.Tok == token.BREAK || target != p.loop
			}
		}
		return true
	})
	return jumps, leaves
}

// jumpTarget returns the statement that a break, continue or fallthrough applies to.
func jumpTarget(branch flow.Cursor) flow.Cursor {
	n := branch.Node().(*ast.BranchStmt)
	for cur := range branch.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil), (*ast.SelectStmt)(nil)) {
		label, isLabelled := cur.Parent().Node().(*ast.LabeledStmt)
		isLoop := flow.Is[*ast.ForStmt](cur.Node()) || flow.Is[*ast.RangeStmt](cur.Node())
		if n.Label != nil && isLabelled && label.Label.Name == n.Label.Name || n.Label == nil && (isLoop || n.Tok != token.CONTINUE) {
			return cur
		}
	}
	return flow.Decl(branch)
}

func (p *presizing) canLeave() bool {
	_, leaves := p.jumps()
	return leaves
}

// everyTrip reports whether each trip reaches the simple statement around cur.
func (p *presizing) everyTrip(cur flow.Cursor) bool {
	jumps, _ := p.jumps()
	return statementOf(cur).Parent() == flow.Body(p.loop) && (len(jumps) == 0 || jumps[0].Pos() > cur.Node().Pos())
}

func statementOf(cur flow.Cursor) flow.Cursor {
	for !flow.Is[ast.Stmt](cur.Node()) {
		cur = cur.Parent()
	}
	return cur
}

// mentions returns the occurrences of the container in its function.
func (p *presizing) mentions() (mentions []flow.Cursor) {
	for cur, e := range flow.All[ast.Expr](flow.Decl(p.At)) {
		isName := cur == p.def || cur.ParentEdgeKind() == edge.SelectorExpr_Sel
		if !isName && p.Var(e) == p.Var(p.Container) && p.Same(e, p.Container) {
			mentions = append(mentions, cur)
		}
	}
	return mentions
}

// untouchedBeforeLoop reports whether the loop finds the container as it was declared.
func (p *presizing) untouchedBeforeLoop() bool {
	return p.mentions()[0].Node().Pos() > flow.Body(p.loop).Node().Pos()
}

// remake replaces the empty value that the container is declared with. It
// moves the declaration down to the loop if the size is not known any sooner.
func (p *presizing) remake(value ast.Expr, made string) {
	decl, loop := statementOf(p.def), labelled(p.loop)
	if p.sizeKnownAt(decl) {
		p.needBuiltins(decl.Node().Pos(), "make", "len")
		p.replace(value, made)
		return
	}
	declared := 0
	for _, id := range flow.All[*ast.Ident](decl) {
		if p.Info.Defs[id] != nil && !flow.Within(id.Pos(), value) {
			declared++
		}
	}
	assign, isAssign := decl.Node().(*ast.AssignStmt)
	if declared > 1 || isAssign && len(assign.Lhs) > 1 || decl.Parent() != loop.Parent() || !inList(decl) ||
		!p.untouchedBeforeLoop() || !p.portable(decl.Node(), loop.Node().Pos()) || p.lookup(p.name, loop.Node().Pos()) != p.Var(p.Container) {
		p.refuse("the size of %s is not known where it is declared", p.name)
		return
	}
	above, beside := p.cut(decl.Node())
	p.before(loop, above+p.between(decl.Node().Pos(), value.Pos())+made+p.between(value.End(), decl.Node().End())+beside)
}

// sizeKnownAt reports whether the bound can be evaluated at an earlier statement.
func (p *presizing) sizeKnownAt(stmt flow.Cursor) bool {
	of, loop := p.bound.Of, labelled(p.loop)
	if p.operandNamed() || !p.portable(of, stmt.Node().Pos()) || !inList(stmt) {
		return false
	}
	adjacent := stmt.Parent() == loop.Parent()
	for next, ok := stmt.NextSibling(); adjacent && ok && next != loop; next, ok = next.NextSibling() {
		adjacent = p.onlyDeclares(next.Node())
	}
	if adjacent && p.onlyDeclares(stmt.Node()) || p.IsConstant(of) && stmt.Parent() == loop.Parent() {
		return true
	}
	// A number may be checked on the way to the loop, and a map may be locked.
	v := p.Holder(of)
	return p.bound.Length && !flow.Is[*types.Map](p.Underlying(of)) && p.IsPath(of) && flow.IsLocal(v) && p.Fixed(v, stmt)
}
