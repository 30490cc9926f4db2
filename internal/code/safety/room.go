package safety

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
)

// This file has the claims that change the capacity of a slice that a function makes and fills.

// Room claims that a local slice gets another capacity, from the statement Made on.
//
// While it grows, no second reference to its elements may exist: that would see
// them move at other times. When it leaves the function, it must have no spare
// capacity: two appends to it would then overwrite each other.
type Room struct {
	Growth flow.Growth
	Made   flow.Cursor
	// If the capacity is just what a loop appends, these are the loop and the elements of each trip.
	Loop    flow.Cursor
	PerTrip int64
}

// A Clip is a place where an edit takes a container's spare capacity away. One field is set.
type Clip struct {
	Value  flow.Cursor // an expression, whose result is clipped
	Before flow.Cursor // a statement, ahead of which the container is
	After  flow.Cursor // a statement, after which it is
}

// A Resizing is a claim that holds if spare capacity is clipped in the right places: a [Room] or a [Grown].
type Resizing interface {
	// analyse returns those places, or why clips would not be enough.
	analyse(*Prover) ([]Clip, *Violation)
}

// Clipped claims a resizing together with the clips that the edit writes.
type Clipped struct {
	Resizing
	Clips []Clip
}

// Clip returns a resizing with the clips that it needs.
func (p *Prover) Clip(r Resizing) Clipped {
	clips, _ := r.analyse(p)
	return Clipped{r, clips}
}

func (c Clipped) prove(p *Prover) *Violation {
	needed, violation := c.analyse(p)
	if violation == nil && !slices.Equal(needed, c.Clips) {
		return NoNewSharing.violated("spare capacity would leave the function")
	}
	return violation
}

// An occurrence is a mention of a local container, or of a struct that holds it.
type occurrence struct {
	at, view flow.Cursor // see [Prover.roleOf]
	role     role
	whole    bool // it is of the struct, and its role is passed
}

func (o occurrence) pos() token.Pos { return o.at.Node().Pos() }

// occurrences returns the mentions of a container that is a local variable or a field of one.
func (p *Prover) occurrences(g flow.Growth) (all []occurrence) {
	path := []ast.Expr{ast.Unparen(g.Container)}
	for sel, ok := path[0].(*ast.SelectorExpr); ok; sel, ok = path[0].(*ast.SelectorExpr) {
		path = slices.Insert(path, 0, ast.Unparen(sel.X))
	}
uses:
	for cur := range p.Uses(flow.Decl(g.At), p.Base(g.Container)) {
		for _, step := range path[1:] {
			cur = flow.Parenthesized(cur)
			sel, ok := cur.Parent().Node().(*ast.SelectorExpr)
			switch {
			case !ok || p.Var(sel) == nil || len(p.Info.Selections[sel].Index()) > 1:
				all = append(all, occurrence{at: cur, view: cur, whole: true})
				continue uses
			case p.Var(sel) != p.Var(step):
				continue uses
			}
			cur = cur.Parent()
		}
		role, view := p.roleOf(cur)
		all = append(all, occurrence{at: cur, view: view, role: role})
	}
	return all
}

// StartsEmpty returns the identifier that declares a container, or the struct
// around it, if the function that grows it makes it nil or empty.
func (p *Prover) StartsEmpty(g flow.Growth) (flow.Cursor, bool) {
	v := p.Base(g.Container)
	def, ok := p.Definition(v, g.At)
	if !ok || !flow.SameFunc(def, g.At) || v.Kind() != types.LocalVar && v.Kind() != types.ResultVar {
		return def, false
	}
	value := flow.Assigned(def)
	spec, isSpec := def.Parent().Node().(*ast.ValueSpec)
	isZero := v.Kind() == types.ResultVar || isSpec && spec.Values == nil || p.Info.Types[value].IsNil()
	field, isField := ast.Unparen(g.Container).(*ast.SelectorExpr)
	switch {
	case !isField:
		return def, flow.Is[*ast.Ident](g.Container) && (isZero || p.IsEmpty(value))
	case p.Var(field.X) != v || len(p.Info.Selections[field].Index()) > 1:
		return def, false
	case isZero:
		return def, p.Holder(field) == v
	case p.Builtin(value) == "new":
		return def, p.Info.Types[value.(*ast.CallExpr).Args[0]].IsType()
	}
	lit, ok := flow.WithoutAddress(value).(*ast.CompositeLit)
	sets := func(e ast.Expr) bool {
		pair, ok := e.(*ast.KeyValueExpr)
		return !ok || p.Var(pair.Key) == p.Var(field) && !p.IsEmpty(pair.Value)
	}
	return def, ok && !slices.ContainsFunc(lit.Elts, sets)
}

func (c Room) analyse(p *Prover) ([]Clip, *Violation) {
	container, v := c.Growth.Container, p.Base(c.Growth.Container)
	def, ok := p.StartsEmpty(c.Growth)
	ok = ok && (v.Kind() == types.ResultVar || flow.InList(flow.Statement(def)))
	if !ok || flow.HasGoto(flow.Decl(c.Growth.At)) {
		return nil, NoNewSharing.violated("%s does not start empty in this function", p.Text(container))
	}
	if p.mayRecoverWith(v, c.Growth.At) {
		return nil, SameValues.violated("after a recovered panic, the caller could tell how %s was made", p.Text(container))
	}
	all := p.occurrences(c.Growth)
	last := p.lastGrowth(def, all)

	// 1. While it grows, it may leave only by a return.
	exits, passedOn, violation := p.exits(container, def, last, all)
	if violation != nil {
		return nil, violation
	}

	// 2. No code in sight may depend on its capacity, here or in the callers.
	t := p.newTrail()
	t.throughBareReturns(v, def, false)
	for _, o := range all {
		if !o.whole {
			t.follow(o.at, false)
		}
	}
	if field := p.Var(container); field.IsField() {
		t.intoKept(field.Origin(), flow.Decl(def))
	}
	if found(t.probe) {
		return nil, p.capacityShows(t.probe, container)
	}

	// 3. Where it leaves with spare capacity, it is clipped.
	var clips []Clip
	full := c.endsFull(p, all)
	if passedOn && !full {
		clips = append(clips, Clip{After: last})
	}
	for _, exit := range exits {
		at := cmp.Or(exit.Value, exit.Before)
		notMadeYet := at.Node().Pos() < c.Made.Node().Pos() && !inLoopWith(at, c.Made, def)
		isTight := at.Node().Pos() > last.Node().End() && (full || passedOn) && p.Builtin(at.Node()) != "append"
		if !notMadeYet && !isTight && !slices.Contains(clips, exit) {
			clips = append(clips, exit)
		}
	}
	return clips, nil
}

// lastGrowth returns the last statement that grows a slice, among those in the block of its declaration.
func (p *Prover) lastGrowth(def flow.Cursor, all []occurrence) (last flow.Cursor) {
	block := flow.Statement(def).Parent()
	if p.Var(expr(def)).Kind() == types.ResultVar {
		fn, _ := flow.Func(def)
		block = flow.Body(fn)
	}
	for _, o := range all {
		if o.role == grown {
			last = o.at
		}
	}
	for last.Parent() != block {
		last = last.Parent()
	}
	return last
}

// exits returns the returns by which a slice leaves its function, each as the clip that it
// would need, and whether the slice also leaves in other ways, after the statement last.
func (p *Prover) exits(slice ast.Expr, def, last flow.Cursor, all []occurrence) ([]Clip, bool, *Violation) {
	var exits []Clip
	passedOn := false
	leavesBy := func(stmt flow.Cursor) {
		if stmt.Node().Pos() < last.Node().End() {
			exits = append(exits, Clip{Before: stmt})
		} else {
			passedOn = true
		}
	}
	for _, o := range all {
		own, growing := flow.SameFunc(o.at, def), o.pos() < last.Node().End()
		ret, returned := flow.Statement(o.at).Node().(*ast.ReturnStmt)
		returned = returned && own
		// A result can be wrapped in a call if that leaves the order of evaluation alone.
		canWrap := returned && !o.whole && p.Holds(Regrouped{ret.Results, o.at})
		switch {
		case !own && growing && !isDeferred(o.at, def):
			return nil, false, NoNewSharing.violated("a function literal shares %s while it grows", p.Text(slice))
		case o.role == read, o.role == compared, o.role == written, own && (o.role == grown || o.role == cut):
		case o.role == ranged && !growsIn(o.view.Parent(), all):
		case canWrap && o.role == extended:
			exits = append(exits, Clip{Value: o.view.Parent()})
		case canWrap && o.role == passed && o.view.ParentEdgeKind() == edge.ReturnStmt_Results:
			exits = append(exits, Clip{Value: o.view})
		case o.role == passed && (returned || !growing):
			leavesBy(flow.Statement(o.at))
		case growing, o.role == extended:
			return nil, false, p.capacityShows(o.at, slice)
		}
	}
	for cur, ret := range flow.All[*ast.ReturnStmt](flow.Decl(def)) {
		if ret.Results == nil && flow.IsResultOf(p.Base(slice), cur) {
			leavesBy(cur)
		}
	}
	return exits, passedOn, nil
}

// isDeferred reports whether cur is in a function literal that the function around def defers.
func isDeferred(cur, def flow.Cursor) bool {
	fn, _ := flow.Func(cur)
	return isDeferredLiteral(fn) && flow.SameFunc(fn, def)
}

// isDeferredLiteral matches the function in defer func() { ... }().
func isDeferredLiteral(fn flow.Cursor) bool {
	return fn.ParentEdgeKind() == edge.CallExpr_Fun && fn.Parent().ParentEdgeKind() == edge.DeferStmt_Call
}

func growsIn(stmt flow.Cursor, all []occurrence) bool {
	return slices.ContainsFunc(all, func(o occurrence) bool { return o.role == grown && stmt.Contains(o.at) })
}

// inLoopWith reports whether a loop repeats both a and b, but not the declaration def.
func inLoopWith(a, b, def flow.Cursor) bool {
	for loop, ok := flow.Loop(a); ok && !loop.Contains(def); loop, ok = flow.Loop(loop) {
		if loop.Contains(b) {
			return true
		}
	}
	return false
}

// endsFull reports whether the slice has no spare capacity once it has stopped growing.
func (c Room) endsFull(p *Prover, all []occurrence) bool {
	if c.PerTrip == 0 || !c.Loop.Contains(c.Made) && flow.Labelled(c.Made).Parent() != flow.Labelled(c.Loop).Parent() {
		return false
	}
	bound, _ := p.BoundOf(c.Loop)
	_, isRange := c.Loop.Node().(*ast.RangeStmt)
	switch t := p.Underlying(bound.Of); {
	case isRange && flow.IsString(t), // it has fewer runes than bytes
		flow.Is[*types.Map](t) && !p.ContentChange(bound.Of, c.Loop).None(),
		!isRange && !p.Invariance(bound.Of, c.Loop).None():
		return false
	}
	for _, jump := range p.Jumps(c.Loop) {
		if jump.Leaves && flow.Is[*ast.BranchStmt](jump.At.Node()) {
			return false
		}
	}
	appended := int64(0)
	for _, o := range all {
		call, isArgument := o.view.Parent().Node().(*ast.CallExpr)
		switch {
		case o.role == cut, o.role == grown && !p.EveryTrip(c.Loop, o.at):
			return false
		case o.role == grown && isArgument && call.Ellipsis.IsValid():
			return false
		case o.role == grown && isArgument:
			appended += int64(len(call.Args) - 1)
		}
	}
	return appended == c.PerTrip
}

// mayRecoverWith reports whether a panic at cur could be recovered with v as a result.
func (p *Prover) mayRecoverWith(v *types.Var, cur flow.Cursor) bool {
	if !flow.IsResultOf(v, cur) {
		return false
	}
	fn, _ := flow.Func(cur)
	for _, stmt := range flow.All[*ast.DeferStmt](fn) {
		// Only the deferred function itself can recover, and these do not.
		pkg, _, _ := strings.Cut(p.Callee(stmt.Call), ".")
		if pkg != "sync" && pkg != "os" && p.Builtin(stmt.Call) == "" {
			return true
		}
	}
	return false
}

// MadeEarly claims that a local slice, if it is nil, is made ahead of the
// statement At, which leads to its append. It needs a [Room] beside it.
type MadeEarly struct {
	Growth flow.Growth
	At     flow.Cursor
}

func (c MadeEarly) prove(p *Prover) *Violation {
	call, stmt := c.Growth.At.Node().(*ast.CallExpr), flow.Statement(c.Growth.At)
	certain := !call.Ellipsis.IsValid() && len(call.Args) > 1 && (c.At == stmt || p.EveryTrip(c.At, stmt))
	for _, o := range p.occurrences(c.Growth) {
		between := c.At.Node().Pos() <= o.pos() && o.pos() < stmt.Node().End()
		// A deferred function may run after a panic in between.
		mayRunBetween := between || isDeferred(o.at, stmt)
		seesNil := o.role != read && o.role != written && o.role != grown && o.role != ranged
		// Ahead of a loop the slice is made without a test, so it must be nil there.
		filledBefore := c.At != stmt && o.role == grown && o.pos() < c.At.Node().Pos()
		if mayRunBetween && seesNil || filledBefore {
			certain = false
		}
	}
	if !certain {
		return SameValues.violated("%s could be seen empty where it was nil", p.Text(c.Growth.Container))
	}
	return nil
}
