package rewrite

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// useStrconv formats a single value without boxing it or parsing a format:
//
//	fmt.Sprintf("id-%d", n)      "id-" + strconv.Itoa(n)
func useStrconv(s *site) (drafts []*draft) {
	for _, cur := range s.calls() {
		call := cur.Node().(*ast.CallExpr)
		callee := s.Callee(call)
		switch {
		case call.Ellipsis.IsValid():
		case callee == "fmt.Sprint" && len(call.Args) == 1:
			drafts = append(drafts, toStrconv(s.draft(), cur, "%v"))
		case callee == "fmt.Sprintf" && len(call.Args) == 2 && s.IsConstant(call.Args[0]):
			format := constant.StringVal(s.Info.Types[call.Args[0]].Value)
			drafts = append(drafts, toStrconv(s.draft(), cur, format))
		}
	}
	return drafts
}

// oneVerb matches a format with a single plain verb, and the text around it.
var oneVerb = regexp.MustCompile(`^([^%]*)%([vdtxqf]|\.\d\d?f)([^%]*)$`)

func toStrconv(d *draft, cur flow.Cursor, format string) *draft {
	call := cur.Node().(*ast.CallExpr)
	arg := call.Args[len(call.Args)-1]
	parts := oneVerb.FindStringSubmatch(format)
	if parts == nil {
		return d.refuse("strconv has no match for the format %q", format)
	}
	prefix, verb, suffix := parts[1], parts[2], parts[3]
	t := types.Default(d.Info.TypeOf(arg))
	basic, ok := t.Underlying().(*types.Basic)
	if !ok {
		return d.refuse("%s is not a number, a bool or a string", d.Text(arg))
	}
	d.claim(safety.PlainValue{Value: arg, Verb: verb})
	fn, param, rest := strconvFor(basic, verb)
	if fn == "" {
		return d.refuse("strconv has no match for %%%s of a %s", verb, basic)
	}
	head, tail := d.qualifier("strconv", call.Pos())+"."+fn+"(", rest+")"
	if !types.Identical(t, types.Typ[param]) {
		head, tail = head+types.Typ[param].Name()+"(", ")"+tail
	}
	if prefix != "" {
		head = strconv.Quote(prefix) + " + " + head
	}
	if suffix != "" {
		tail += " + " + strconv.Quote(suffix)
	}
	switch flow.Parenthesized(cur).ParentEdgeKind() {
	case edge.ExprStmt_X, edge.GoStmt_Call, edge.DeferStmt_Call:
		return d.refuse("the result of %s is not used", d.Text(call))
	case edge.IndexExpr_X, edge.SliceExpr_X:
		if prefix+suffix != "" && flow.Parenthesized(cur) == cur {
			head, tail = "("+head, tail+")"
		}
	}
	if len(call.Args) == 2 && !flow.Is[*ast.BasicLit](call.Args[0]) {
		return d.refuse("the format %s is defined elsewhere", d.Text(call.Args[0]))
	}
	d.edit(call.Pos(), arg.Pos(), head)
	d.edit(arg.End(), call.End(), tail)
	return d.describe("format %s with strconv.%s", d.Text(arg), fn)
}

// strconvFor returns the function that prints a type as fmt's verb does, the
// type of its first parameter and its other arguments. It has none for a
// float's %v, which moves to an exponent later than any format of strconv.
func strconvFor(t *types.Basic, verb string) (fn string, param types.BasicKind, rest string) {
	base := map[string]string{"v": ", 10", "d": ", 10", "x": ", 16"}[verb]
	switch info := t.Info(); {
	case t.Kind() == types.Int && base == ", 10":
		return "Itoa", types.Int, ""
	case info&types.IsUnsigned != 0 && base != "":
		return "FormatUint", types.Uint64, base
	case info&types.IsInteger != 0 && base != "":
		return "FormatInt", types.Int64, base
	case info&types.IsBoolean != 0 && (verb == "v" || verb == "t"):
		return "FormatBool", types.Bool, ""
	case info&types.IsString != 0 && verb == "q":
		return "Quote", types.String, ""
	case t.Kind() == types.Float64 && strings.HasSuffix(verb, "f"):
		digits, err := strconv.Atoi(strings.Trim(verb, ".f"))
		if err != nil {
			digits = 6
		}
		return "FormatFloat", types.Float64, ", 'f', " + strconv.Itoa(digits) + ", 64"
	}
	return "", 0, ""
}
