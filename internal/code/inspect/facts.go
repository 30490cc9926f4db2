package inspect

import (
	"context"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// Line is a line of a Go file, whose path is absolute.
type Line struct {
	File string
	Line int
}

// Facts returns the facts of the given lines, and their packages as [Load] does. If some
// cannot be had, it returns the rest beside the error, which the caller can make a caveat.
func Facts(ctx context.Context, cfg Config, lines []Line) (map[Line]model.Facts, map[string]*Package, error) {
	if len(lines) == 0 {
		return nil, nil, nil
	}
	b, err := newBuild(cfg)
	if err != nil {
		return nil, nil, err
	}
	defer b.close()
	var files []string
	for _, at := range lines {
		files = append(files, at.File)
	}
	pkgs, loadErr := b.load(ctx, files)
	compiled := maps.Clone(pkgs)
	maps.DeleteFunc(compiled, func(file string, _ *Package) bool { return slices.Contains(cfg.NoEscapes, file) })
	records, compileErr := b.escapes(ctx, distinct(compiled))

	facts := map[Line]model.Facts{}
	for _, at := range lines {
		pkg := pkgs[at.File]
		if pkg == nil {
			continue
		}
		if file, ok := pkg.File(at.File); ok {
			l := &line{
				Package: pkg, path: at.File, number: at.Line,
				nodes: pkg.NodesOn(file, at.Line), limits: StackLimits(b.Go.Version),
			}
			l.records, l.compiled = records[pkg]
			facts[at] = l.facts()
		}
	}
	return facts, pkgs, errors.Join(loadErr, compileErr)
}

// NodesOn returns the nodes that the compiler places on a line, inner ones
// first, which is their order of evaluation.
func (p *Package) NodesOn(file flow.Cursor, number int) (nodes []flow.Cursor) {
	var visit func(flow.Cursor)
	visit = func(parent flow.Cursor) {
		for cur := range parent.Children() {
			n := cur.Node()
			if p.Line(n.Pos()) > number || p.Line(n.End()) < number {
				continue
			}
			visit(cur)
			if p.Line(anchor(n)) == number {
				nodes = append(nodes, cur)
			}
		}
	}
	visit(file)
	return nodes
}

// anchor is the position that the compiler gives to a node.
func anchor(n ast.Node) token.Pos {
	switch n := n.(type) {
	case *ast.CallExpr:
		return n.Lparen
	case *ast.CompositeLit:
		return n.Lbrace
	case *ast.BinaryExpr:
		return n.OpPos
	}
	return n.Pos()
}

// A line is a source line under inspection.
type line struct {
	*Package
	path     string // absolute
	number   int
	nodes    []flow.Cursor // those on the line, in order of evaluation
	limits   Limits
	records  []escape // the compiler's, for the whole package
	compiled bool     // whether the compiler was asked, and answered
}

// facts gathers all that is known of the line.
func (l *line) facts() model.Facts {
	var f model.Facts
	if len(l.nodes) == 0 {
		return f
	}
	// The last node is outermost: "wg.Go(func() {" is in the caller, not the literal.
	outermost := l.nodes[len(l.nodes)-1]
	if decl, ok := flow.Decl(outermost).Node().(*ast.FuncDecl); ok {
		if fn, ok := l.Info.Defs[decl.Name].(*types.Func); ok {
			f.Function = flow.FuncName(fn)
		}
	}
	fn, inFunc := flow.Func(outermost)
	f.InLiteral = inFunc && flow.Is[*ast.FuncLit](fn.Node())
	f.Loop = l.loop(outermost)
	for _, cur := range l.nodes {
		if call, ok := l.call(cur); ok {
			f.Calls = append(f.Calls, call)
			if f.Loop == nil || call.Invariant { // the loop that repeats the call may start on this very line
				f.Loop = l.loop(cur)
			}
		}
		if g, ok := l.GrowthAt(cur); ok && !slices.Contains(f.Grows, l.growth(g)) {
			f.Grows = append(f.Grows, l.growth(g))
			if f.Loop == nil {
				f.Loop = l.loop(cur)
			}
		}
		if local, ok := l.local(cur); ok {
			f.Locals = append(f.Locals, local)
		}
		if use, ok := l.poolUse(cur); ok {
			f.Pools = append(f.Pools, use)
		}
	}
	f.Escapes = l.escapes()
	return f
}

// loop describes the innermost loop that repeats a node, or returns nil.
func (l *line) loop(cur flow.Cursor) *model.Loop {
	loop, ok := flow.Loop(cur)
	if !ok {
		return nil
	}
	fact := &model.Loop{Line: l.Line(loop.Node().Pos())}
	if bound, ok := l.BoundOf(loop); ok {
		fact.Bound = bound.Spell(l.text(bound.Of))
	}
	return fact
}

// growth describes a container that the line adds to.
func (l *line) growth(g flow.Growth) model.Growth {
	fact := model.Growth{Name: l.text(g.Container), Kind: g.Kind, Presized: l.Presized(g)}
	if slice, ok := l.Underlying(g.Container).(*types.Slice); ok {
		fact.ElementBytes = max(l.Size(slice.Elem()), 0)
	}
	if v := l.Var(g.Container); v != nil {
		fact.Local = v.Kind() == types.LocalVar || v.Kind() == types.ResultVar
		fact.Parameter = v.Kind() == types.ParamVar
		if l.Fset.File(v.Pos()) == l.Fset.File(g.Container.Pos()) {
			fact.DeclLine = l.Line(v.Pos())
		}
		if fact.Local {
			fact.Fate = l.follower().variable(v, g.At, false).fate()
			if inner, ok := flow.Loop(g.At); ok {
				outer, nested := flow.Loop(inner)
				fact.Nested = nested && v.Pos() < outer.Node().Pos()
			}
		}
	}
	return fact
}

// poolUse describes the node at cur if it is a call of Get or Put on a sync.Pool.
func (l *line) poolUse(cur flow.Cursor) (model.PoolUse, bool) {
	call, ok := cur.Node().(*ast.CallExpr)
	if !ok || l.PoolMethod(call) == "" {
		return model.PoolUse{}, false
	}
	use := model.PoolUse{Pool: l.text(l.Receiver(call)), Method: l.PoolMethod(call)}
	if use.Method == "Put" {
		t := l.Info.TypeOf(call.Args[0])
		use.Type = types.TypeString(t, func(pkg *types.Package) string {
			if pkg == l.Types {
				return ""
			}
			return pkg.Name()
		})
		use.Boxed = !fitsInterface(t) && !l.IsConstant(call.Args[0])
	}
	return use, true
}

// fitsInterface reports whether an interface holds a t without allocating.
func fitsInterface(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.UnsafePointer || t.Kind() == types.UntypedNil
	case *types.Slice:
		return false
	case *types.Array:
		return t.Len() == 0 || t.Len() == 1 && fitsInterface(t.Elem())
	case *types.Struct:
		return t.NumFields() == 0 || t.NumFields() == 1 && fitsInterface(t.Field(0).Type())
	}
	return true
}

// text returns a node's source, short enough to quote in a finding.
func (l *line) text(n ast.Node) string { return shorten(l.Text(n)) }

func shorten(text string) string {
	const most = 80
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
