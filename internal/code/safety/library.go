package safety

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"gotoll/internal/code/flow"
)

// This file has the claims that replace one library call by another.

// PlainValue claims that a number, bool or text is printed by other means than one of fmt's verbs.
type PlainValue struct {
	Value ast.Expr
	Verb  string
}

func (c PlainValue) prove(p *Prover) *Violation {
	for n := range ast.Preorder(c.Value) {
		shift, ok := n.(*ast.BinaryExpr)
		if ok && shift.Op == token.SHL && p.IsConstant(shift.X) && !p.IsConstant(shift) {
			return SameResults.violated("the type of %s depends on where it stands", p.Text(shift))
		}
	}
	methods := []string{"Format"}
	if strings.Contains("vsxq", c.Verb) {
		methods = append(methods, "String", "Error")
	}
	for _, method := range methods {
		if obj, _, _ := types.LookupFieldOrMethod(p.Info.TypeOf(c.Value), false, nil, method); obj != nil {
			return SameResults.violated("fmt calls the %s method of %s", method, p.Text(c.Value))
		}
	}
	return nil
}

// Appended claims that []byte(fmt.Sprintf(...)) becomes fmt.Appendf(nil, ...),
// or the like. The two differ in spare capacity, and in whether no output is nil.
type Appended struct{ Call flow.Cursor }

// verbs matches what in a format may print nothing.
var verbs = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z]?`)

func (c Appended) prove(p *Prover) *Violation {
	call := c.Call.Node().(*ast.CallExpr)
	if len(call.Args) == 0 || flow.Is[*types.Tuple](p.Info.TypeOf(call.Args[0])) {
		return SameResults.violated("the arguments are the results of one call")
	}
	text := ""
	if first := p.Info.Types[call.Args[0]]; first.Value != nil && first.Value.Kind() == constant.String &&
		flow.Is[*types.Basic](types.Unalias(first.Type)) {
		text = constant.StringVal(first.Value)
	}
	if p.Callee(call) == "fmt.Sprintf" {
		text = verbs.ReplaceAllString(text, "")
	}
	if text == "" && p.Callee(call) != "fmt.Sprintln" {
		return SameResults.violated("empty output would become a nil slice")
	}
	t := p.newTrail()
	t.follow(c.Call.Parent(), false)
	if found(t.probe) {
		return p.capacityShows(t.probe, expr(c.Call.Parent()))
	}
	return nil
}

// Iterated claims that a range over the result of Split or Fields becomes one
// over an iterator. That reads its input as the loop goes, and makes the loop's body a function.
type Iterated struct{ Call flow.Cursor }

func (c Iterated) prove(p *Prover) *Violation {
	call, loop := c.Call.Node().(*ast.CallExpr), c.Call.Parent()
	if !flow.Is[*ast.RangeStmt](loop.Node()) {
		loop, _ = loop.NextSibling() // the result has a variable of its own
	}
	rng := loop.Node().(*ast.RangeStmt)
	if rng.Key != nil && p.Text(rng.Key) != "_" {
		return SameResults.violated("the loop uses the index")
	}
	for n := range ast.Preorder(rng.Body) {
		if p.Builtin(n) == "recover" || flow.Is[*ast.DeferStmt](n) {
			return SameResults.violated("the loop defers or recovers, which depends on the function that it is in")
		}
	}
	if !strings.HasPrefix(p.Callee(call), "bytes.") {
		return nil
	}
	if !p.Invariance(call, loop).None() {
		return SameValues.violated("the loop could change the bytes while they are being split")
	}
	if piece := p.Var(rng.Value); rng.Value != nil && (rng.Tok != token.DEFINE || !p.variableOnlyRead(piece, loop)) {
		return NoNewSharing.violated("the loop could tell if the last piece had another capacity")
	}
	return nil
}

// CutOnce claims that strings.Split(s, sep)[0] becomes the first result of strings.Cut.
type CutOnce struct{ Call flow.Cursor }

func (c CutOnce) prove(p *Prover) *Violation {
	args := c.Call.Node().(*ast.CallExpr).Args
	if len(args) < 2 || !p.IsConstant(args[1]) || constant.StringVal(p.Info.Types[args[1]].Value) == "" {
		return SameResults.violated("an empty separator splits after each character")
	}
	return nil
}

// Sorted claims that sort.Slice(s, func(i, j int) bool { return s[i] < s[j] }) becomes slices.Sort(s).
type Sorted struct{ Call flow.Cursor }

func (c Sorted) prove(p *Prover) *Violation {
	args := c.Call.Node().(*ast.CallExpr).Args
	slice, ok := p.Underlying(args[0]).(*types.Slice)
	if !ok || !flow.IsString(slice.Elem()) && !flow.IsInteger(slice.Elem()) {
		return SameResults.violated("slices.Sort puts NaN in another order")
	}
	// The function evaluates the slice anew for each comparison.
	for n := range ast.Preorder(args[0]) {
		e, _ := n.(ast.Expr)
		if flow.Is[*types.Basic](p.Underlying(e)) && p.Info.Types[e].IsValue() && !p.isPrivate(e, c.Call) {
			return SameValues.violated("sorting could change which slice %s is", p.Text(args[0]))
		}
	}
	return Portable{args[0], args[1].(*ast.FuncLit).Body.List[0].Pos()}.prove(p)
}

// Wrapped claims that the last argument of a call, a function, is wrapped in another.
type Wrapped struct{ Call *ast.CallExpr }

func (c Wrapped) prove(p *Prover) *Violation {
	switch p.Callee(c.Call) {
	case "sync.(*WaitGroup).Go", "time.AfterFunc", "context.AfterFunc",
		"golang.org/x/sync/errgroup.(*Group).Go", "golang.org/x/sync/errgroup.(*Group).TryGo":
		return nil
	}
	return SameResults.violated("%s may do more with the function than call it", p.Text(c.Call.Fun))
}
