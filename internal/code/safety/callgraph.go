package safety

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// A CallGraph has the static calls among the functions of a package.
type CallGraph struct {
	*Prover
	decls    map[*types.Func]flow.Cursor   // those with a body
	mentions map[*types.Func][]flow.Cursor // each with its receiver, if it has one
	abstract map[string]bool               // the names of the methods of the package's interfaces
	objects  map[flow.Cursor]Fresh         // the answers of Fresh so far
	turns    *Turns
}

func (p *Prover) buildCallGraph() *CallGraph {
	g := &CallGraph{
		Prover: p, decls: map[*types.Func]flow.Cursor{}, mentions: map[*types.Func][]flow.Cursor{},
		abstract: map[string]bool{}, objects: map[flow.Cursor]Fresh{},
	}
	for cur := range p.Root.Preorder((*ast.Ident)(nil)) {
		id := cur.Node().(*ast.Ident)
		fn, ok := p.Info.ObjectOf(id).(*types.Func)
		decl, isDecl := cur.Parent().Node().(*ast.FuncDecl)
		switch {
		case !ok:
		case p.Info.Uses[id] != nil:
			g.mentions[fn.Origin()] = append(g.mentions[fn.Origin()], flow.WholeName(cur))
		case !isDecl:
			g.abstract[id.Name] = true
		case decl.Body != nil:
			g.decls[fn] = cur.Parent()
		}
	}
	return g
}

// declared returns the function whose declaration holds cur, or nil.
func (g *CallGraph) declared(cur flow.Cursor) *types.Func {
	decl, ok := flow.Decl(cur).Node().(*ast.FuncDecl)
	if !ok {
		return nil
	}
	return g.Info.Defs[decl.Name].(*types.Func)
}

// target returns the function of this package that a call is known to run, or nil.
func (g *CallGraph) target(call *ast.CallExpr) *types.Func {
	if fn := typeutil.StaticCallee(g.Info, call); found(g.decls[fn]) {
		return fn
	}
	return nil
}

// Calls returns the package's calls of fn, and whether there can be no others, tests aside.
func (g *CallGraph) Calls(fn *types.Func) (calls []flow.Cursor, all bool) {
	isMethod := fn.Signature().Recv() != nil
	all = !g.isImported(fn) && !(isMethod && (fn.Exported() || g.abstract[fn.Name()])) &&
		!slices.ContainsFunc(g.unseen(), func(f unseenFile) bool { return !f.isTest() && f.mentions(fn.Name()) })
	for _, name := range g.mentions[fn] {
		call, _ := name.Parent().Node().(*ast.CallExpr)
		if name.ParentEdgeKind() == edge.CallExpr_Fun && isMethod == (g.Receiver(call) != nil) {
			calls = append(calls, name.Parent())
		} else {
			all = false
		}
	}
	return calls, all
}

// inputs returns the receiver of fn, if it has one, and its parameters: what a call's Operands are given to.
func inputs(fn *types.Func) []*types.Var {
	all := slices.Collect(fn.Signature().Params().Variables())
	if recv := fn.Signature().Recv(); recv != nil {
		return append([]*types.Var{recv}, all...)
	}
	return all
}

// input returns the variable that gets the i'th of a call's Operands as it is,
// with the declaration of its function; or nil.
func (g *CallGraph) input(call *ast.CallExpr, i int) (*types.Var, flow.Cursor) {
	fn := g.target(call)
	if fn == nil || g.IsPromoted(call) || fn.Signature().Variadic() && i >= len(inputs(fn))-1 {
		return nil, flow.Cursor{}
	}
	return inputs(fn)[i], g.decls[fn]
}

// find returns a node that matches, below root or in a function that it leads to, or the zero cursor.
func (g *CallGraph) find(root flow.Cursor, matches func(flow.Cursor) bool) flow.Cursor {
	seen := map[*types.Func]bool{nil: true}
	for queue := []flow.Cursor{root}; len(queue) > 0; queue = queue[1:] {
		for cur := range queue[0].Preorder() {
			if matches(cur) {
				return cur
			}
			if call, ok := cur.Node().(*ast.CallExpr); ok && !seen[g.target(call)] {
				seen[g.target(call)] = true
				queue = append(queue, g.decls[g.target(call)])
			}
		}
	}
	return flow.Cursor{}
}

// coordinates matches code that starts a goroutine, or by which goroutines may take turns.
func (g *CallGraph) coordinates(cur flow.Cursor) bool {
	switch n := cur.Node().(type) {
	case *ast.GoStmt, *ast.SendStmt:
		return true
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.RangeStmt:
		return flow.Is[*types.Chan](g.Underlying(n.X))
	case *ast.CallExpr:
		return g.Builtin(n) == "close"
	case *ast.Ident:
		fn, ok := g.Info.Uses[n].(*types.Func)
		if !ok {
			return false
		}
		name := flow.FuncName(fn)
		return strings.HasPrefix(name, "sync") && !strings.HasPrefix(name, "sync.(*Pool)") ||
			slices.Contains([]string{"Lock", "Unlock", "RLock", "RUnlock", "Acquire", "Release"}, n.Name)
	}
	return false
}

// runsAtOnce reports whether a call is made where it stands, and not by a go or defer statement.
func runsAtOnce(call flow.Cursor) bool {
	return call.ParentEdgeKind() != edge.GoStmt_Call && call.ParentEdgeKind() != edge.DeferStmt_Call
}

// beside returns the expressions that the statement around cur evaluates apart from cur and what contains it.
func beside(cur flow.Cursor) (others []flow.Cursor) {
	for ; flow.Is[ast.Expr](cur.Node()) || flow.Is[*ast.ValueSpec](cur.Node()); cur = cur.Parent() {
		for other := range cur.Parent().Children() {
			if other != cur && flow.Is[ast.Expr](other.Node()) && other.ParentEdgeKind() != edge.SelectorExpr_Sel {
				others = append(others, other)
			}
		}
	}
	return others
}
