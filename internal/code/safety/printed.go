package safety

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// This file has the claims that put a copy in the place of a string or slice.

// ClonedString claims that a string is replaced by a call that copies it.
type ClonedString struct{ Value flow.Cursor }

func (c ClonedString) prove(p *Prover) *Violation {
	e, stmt := expr(c.Value), flow.Statement(c.Value)
	if !types.Identical(p.Info.TypeOf(e), types.Typ[types.String]) || p.AccessAt(c.Value) != flow.Read {
		return SameResults.violated("%s is not a plain string", p.Text(e))
	}
	// As an argument, it is evaluated ahead of the calls to its right.
	for cur := c.Value; cur != stmt; cur = cur.Parent() {
		for other := range cur.Parent().Children() {
			if o, ok := other.Node().(ast.Expr); ok && other != cur && !p.inEitherOrder(e, o, stmt) {
				return SameOrder.violated("the order of %s and %s could change", p.Text(e), p.Text(o))
			}
		}
	}
	return nil
}

// PrintedCopy claims that a slice which is an argument of a call like fmt.Errorf is replaced by a copy.
type PrintedCopy struct {
	Value flow.Cursor
	Form  CopyForm
}

// A CopyForm is a way to copy a slice.
type CopyForm int

// The forms.
const (
	CopyAsString CopyForm = iota // string(b)
	CopyExact                    // nil stays nil, and empty stays empty
	CopyOrNil                    // empty becomes nil
	CopyAhead                    // exact, and made ahead of the statement
)

func (c PrintedCopy) prove(p *Prover) *Violation {
	e, name := expr(c.Value), p.Text(c.Value.Node())
	slice, isSlice := p.Underlying(e).(*types.Slice)
	verb, printed := p.verbOf(c.Value)
	switch {
	case !isSlice || !printed:
		return NoNewSharing.violated("%s may be kept or changed at %s, where a copy would not do", name, p.Place(c.Value))
	case runsCodeWhenPrinted(p.Info.TypeOf(e), nil):
		return SameResults.violated("printing %s may call its methods", name)
	case strings.HasSuffix(verb, "p"),
		c.Form == CopyOrNil && strings.Contains(verb, "#"),
		c.Form == CopyAsString && (!strings.ContainsAny(verb, "sqxX") || !types.Identical(slice.Elem(), types.Typ[types.Byte])):
		return SameResults.violated("%s would print a copy of %s differently", verb, name)
	}

	// Nothing may write the elements between the copying and the printing.
	call, stmt := c.Value.Parent().Node().(*ast.CallExpr), flow.Statement(c.Value)
	_, at := c.Value.ParentEdge()
	for i, arg := range call.Args {
		_, isPrinted := p.verbOf(c.Value.Parent().ChildAt(edge.CallExpr_Args, i))
		switch {
		case i < at && isPrinted && runsCodeWhenPrinted(p.Info.TypeOf(arg), nil) && !p.isPlainError(arg):
			return SameValues.violated("printing %s calls a method, which could change %s", p.Text(arg), name)
		case i > at && p.HasEffects(arg):
			return SameValues.violated("%s could change %s after it is copied", p.Text(arg), name)
		case i != at && !commute(p.RiskOf(e, stmt), p.RiskOf(arg, stmt)) && !p.isFunctionCall(arg):
			return SameOrder.violated("the order of %s and %s could change", name, p.Text(arg))
		}
	}
	if c.Form != CopyAhead {
		return nil
	}
	for cur := c.Value; cur != stmt; cur = cur.Parent() {
		for other := range cur.Parent().Children() {
			if other != cur && p.HasEffects(other.Node()) {
				return SameValues.violated("%s could change %s after it is copied", p.Text(other.Node()), name)
			}
		}
	}
	return p.all(First{c.Value}, Ahead{e, stmt})
}

var (
	printers  = regexp.MustCompile(`^(fmt\.(Errorf|Appendf|[SF]?[Pp]rint(f|ln)?)|log\.(\(\*Logger\)\.)?(Print|Fatal|Panic)(f|ln)?)$`)
	directive = regexp.MustCompile(`%[-+# 0-9.]*.?`)
)

// verbOf returns the verb, with its flags, by which fmt or log prints the argument at cur.
func (p *Prover) verbOf(cur flow.Cursor) (string, bool) {
	kind, i := cur.ParentEdge()
	if kind != edge.CallExpr_Args {
		return "", false
	}
	call := cur.Parent().Node().(*ast.CallExpr)
	if !printers.MatchString(p.Callee(call)) || call.Ellipsis.IsValid() {
		return "", false
	}
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && p.Info.Types[sel.X].IsType() {
		return "", false
	}
	first := typeutil.StaticCallee(p.Info, call).Signature().Params().Len() - 1
	if i < first || !strings.HasSuffix(p.Callee(call), "f") {
		return "%v", i >= first
	}
	format := p.Info.Types[call.Args[first-1]].Value
	if format == nil {
		return "", false
	}
	verbs := slices.DeleteFunc(directive.FindAllString(constant.StringVal(format), -1), func(v string) bool { return v == "%%" })
	if len(verbs) != len(call.Args)-first || slices.ContainsFunc(verbs, func(v string) bool { return !isLetter(v[len(v)-1]) }) {
		return "", false // a mistake, or an index or a star, which moves the arguments
	}
	return verbs[i-first], true
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// runsCodeWhenPrinted reports whether fmt could call a method of a value of type t, or of a part of it.
func runsCodeWhenPrinted(t types.Type, within []types.Type) bool {
	if slices.Contains(within, t) {
		return false
	}
	for _, name := range []string{"Format", "GoString", "Error", "String"} {
		if method, _, _ := types.LookupFieldOrMethod(t, true, nil, name); method != nil {
			return true
		}
	}
	runs := func(part types.Type) bool { return runsCodeWhenPrinted(part, append(within, t)) }
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return runs(f.Type()) })
	case *types.Map:
		return runs(u.Key()) || runs(u.Elem())
	case interface{ Elem() types.Type }:
		return runs(u.Elem())
	}
	return types.IsInterface(t)
}

// isPlainError matches a package variable that holds a result of errors.New for good.
func (p *Prover) isPlainError(e ast.Expr) bool {
	v := p.Var(e)
	if v == nil || v.Kind() != types.PackageVar || !p.Holds(InSight{v}) {
		return false
	}
	for use := range p.Uses(p.Root, v) {
		if p.AccessAt(use) != flow.Read {
			return false
		}
	}
	_, def, err := p.Declaration(v)
	if err != nil {
		return false
	}
	call, ok := flow.Assigned(def).(*ast.CallExpr)
	return ok && p.Callee(call) == "errors.New"
}
