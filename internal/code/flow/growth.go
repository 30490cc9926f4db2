package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gotoll/internal/core/model"
)

// Growth is a piece of code that adds to a container.
type Growth struct {
	At        Cursor // the call, the map's index expression or the string's assignment
	Container ast.Expr
	Kind      model.ContainerKind
}

// GrowthAt reports whether the node at cur adds to a container.
func (c *Code) GrowthAt(cur Cursor) (Growth, bool) {
	switch n := cur.Node().(type) {
	case *ast.IndexExpr:
		if Is[*types.Map](c.Underlying(n.X)) && c.AccessAt(cur) == Write {
			return Growth{cur, n.X, model.ContainerMap}, true
		}
	case *ast.AssignStmt:
		if len(n.Lhs) == 1 && IsString(c.Underlying(n.Lhs[0])) && c.Appended(n) != nil {
			return Growth{cur, n.Lhs[0], model.ContainerString}, true
		}
	case *ast.CallExpr:
		if c.Builtin(n) == "append" {
			return Growth{cur, n.Args[0], model.ContainerSlice}, true
		}
		g, ok := c.textWrite(n)
		g.At = cur
		return g, ok
	}
	return Growth{}, false
}

// textWrite matches a call that writes to a strings.Builder or a bytes.Buffer.
func (c *Code) textWrite(call *ast.CallExpr) (Growth, bool) {
	var writer ast.Expr
	switch callee := c.Callee(call); {
	case strings.HasPrefix(callee, "fmt.Fprint"), callee == "io.WriteString":
		writer = WithoutAddress(ast.Unparen(call.Args[0]))
	case strings.Contains(callee, ").Write") && !strings.HasSuffix(callee, ".WriteTo"):
		writer = c.Receiver(call)
	}
	switch TypeName(c.Info.TypeOf(writer)) {
	case "strings.Builder":
		return Growth{Container: writer, Kind: model.ContainerBuilder}, true
	case "bytes.Buffer":
		return Growth{Container: writer, Kind: model.ContainerBuffer}, true
	}
	return Growth{}, false
}

// Appended returns the terms that s += a + b, or s = s + a + b, adds to s.
// It returns nil for any other assignment.
func (c *Code) Appended(assign *ast.AssignStmt) []ast.Expr {
	if len(assign.Lhs) != 1 {
		return nil
	}
	terms := c.Terms(assign.Rhs[0])
	switch {
	case assign.Tok == token.ADD_ASSIGN:
		return terms
	case assign.Tok == token.ASSIGN && len(terms) > 1 && c.Same(terms[0], assign.Lhs[0]):
		return terms[1:]
	}
	return nil
}

// Terms returns the operands of a sum such as a + b + c, or else e alone.
func (c *Code) Terms(e ast.Expr) []ast.Expr {
	if sum, ok := e.(*ast.BinaryExpr); ok && sum.Op == token.ADD && !c.IsConstant(e) {
		return append(c.Terms(sum.X), sum.Y)
	}
	return []ast.Expr{e}
}

// AppendsTo reports whether cur is the call in x = append(x, ...).
func (c *Code) AppendsTo(cur Cursor, x ast.Expr) bool {
	return c.Builtin(cur.Node()) == "append" && c.Same(Target(cur), x) && c.Same(cur.Node().(*ast.CallExpr).Args[0], x)
}

// IsEmpty matches T{}, make(T) and make(T, 0), with or without a zero capacity.
func (c *Code) IsEmpty(value ast.Expr) bool {
	if lit, ok := value.(*ast.CompositeLit); ok {
		return len(lit.Elts) == 0
	}
	return c.Builtin(value) == "make" && !slices.ContainsFunc(value.(*ast.CallExpr).Args[1:], c.mayNotBeZero)
}

func (c *Code) mayNotBeZero(e ast.Expr) bool {
	n, ok := c.Int(e)
	return !ok || n != 0
}

// Presized reports whether earlier code of the same declaration gives the
// container a capacity, or storage to reuse.
func (c *Code) Presized(g Growth) bool {
	if c.hasRoom(g.Container) {
		return true
	}
	v := c.Var(g.Container)
	for cur, e := range All[ast.Expr](Decl(g.At)) {
		if e.Pos() >= g.At.Node().Pos() {
			break
		}
		if v != nil && c.Var(e) == v && c.hasRoom(Assigned(cur)) {
			return true
		}
		call, isCall := e.(*ast.CallExpr)
		if isCall && strings.HasSuffix(c.Callee(call), ").Grow") && c.Same(c.Receiver(call), g.Container) {
			return true
		}
	}
	return false
}

// hasRoom matches an expression that gives a container storage beyond its length.
func (c *Code) hasRoom(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.SliceExpr:
		high, ok := c.Int(e.High)
		return ok && high == 0 && e.Max == nil
	case *ast.CallExpr:
		switch c.Callee(e) {
		case "slices.Grow[...]":
			return true
		case "bytes.NewBuffer":
			return c.hasRoom(e.Args[0])
		}
		sized := len(e.Args) == 3 || len(e.Args) == 2 && Is[*types.Map](c.Underlying(e))
		if c.Builtin(e) == "make" && sized {
			size, constant := c.Int(e.Args[len(e.Args)-1])
			return !constant || size > 0
		}
	}
	return false
}
