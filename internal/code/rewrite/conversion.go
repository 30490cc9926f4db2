package rewrite

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// The runtime's functions for the conversions, as flow.Converter names them.
const (
	toString = "runtime.slicebytetostring"
	toBytes  = "runtime.stringtoslicebyte"
)

// copied returns x if e is string(x) or []byte(x), as converter says, and
// both types are the predeclared ones. Otherwise it returns nil.
func (s *site) copied(e ast.Expr, converter string) ast.Expr {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || s.Converter(call) != converter {
		return nil
	}
	for _, t := range []types.Type{s.Info.TypeOf(call), types.Default(s.Info.TypeOf(call.Args[0]))} {
		if !types.Identical(t, types.Typ[types.String]) && !isByteSlice(t) {
			return nil
		}
	}
	return call.Args[0]
}

// conversion does without a copy between string and bytes if it can, and else makes fewer.
func conversion(s *site) []*draft {
	drafts := dropConversion(s)
	if slices.ContainsFunc(drafts, func(d *draft) bool { return s.Holds(d.claims...) }) {
		return drafts
	}
	return append(drafts, moveConversion(s)...)
}

// dropConversion calls a function on the text that is at hand, in place of its twin on a copy:
//
//	strings.HasPrefix(string(b), "#")        bytes.HasPrefix(b, []byte("#"))
//	string(bytes.TrimSpace([]byte(s)))       strings.TrimSpace(s)
//	buf.WriteString(string(b))               buf.Write(b)
func dropConversion(s *site) (drafts []*draft) {
	for _, cur := range s.calls() {
		call := cur.Node().(*ast.CallExpr)
		if len(call.Args) == 0 || flow.Is[*types.Tuple](s.Info.TypeOf(call.Args[0])) {
			continue
		}
		for _, write := range []func(*draft, flow.Cursor) bool{
			(*draft).roundTrip, (*draft).twinFunction, (*draft).twinMethod, (*draft).builtinOperand,
		} {
			if d := s.draft(); write(d, cur) {
				d.claim(safety.Uncopied{Call: cur})
				drafts = append(drafts, d.describe("do without the copy in %s", s.Text(call)))
			}
		}
	}
	return drafts
}

// roundTrip matches string([]byte(s)).
func (d *draft) roundTrip(cur flow.Cursor) bool {
	call := cur.Node().(*ast.CallExpr)
	text := d.copied(d.copied(call, toString), toBytes)
	if text == nil || !flow.Is[*ast.CallExpr](call.Args[0]) || d.IsConstant(text) {
		return false
	}
	if flow.Is[*ast.BinaryExpr](text) && flow.Is[ast.Expr](cur.Parent().Node()) {
		d.replace(call, "("+d.source(text)+")")
	} else {
		d.replace(call, d.source(text))
	}
	return true
}

// builtinOperand matches append(b, []byte(s)...) and copy(b, []byte(s)), which take a string as it is.
func (d *draft) builtinOperand(cur flow.Cursor) bool {
	call := cur.Node().(*ast.CallExpr)
	if d.Builtin(call) != "copy" && (d.Builtin(call) != "append" || !call.Ellipsis.IsValid()) {
		return false
	}
	for _, converter := range []string{toBytes, toString} {
		if text := d.copied(call.Args[1], converter); text != nil {
			d.replace(call.Args[1], d.source(text))
			return true
		}
	}
	return false
}

// Functions that packages strings and bytes both have, and that agree on all
// text, valid UTF-8 or not. The first take text alone, and give a number or a bool.
const (
	twinTests = "Compare Contains Count EqualFold HasPrefix HasSuffix Index LastIndex"
	twinFinds = "ContainsAny ContainsRune IndexAny IndexByte IndexRune LastIndexByte"
	twinCuts  = "TrimSpace TrimPrefix TrimSuffix ToLower ToUpper ReplaceAll"
)

// twinFunction swaps a function of package strings for that of bytes, or the reverse.
func (d *draft) twinFunction(cur flow.Cursor) bool {
	call := cur.Node().(*ast.CallExpr)
	pkg, name, _ := strings.Cut(d.Callee(call), ".")
	among := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	twin, converter, form := "bytes", toString, "[]byte"
	if pkg == "bytes" {
		twin, converter, form = "strings", toBytes, "string"
	}
	if pkg != "strings" && pkg != "bytes" || d.copied(call.Args[0], converter) == nil {
		return false
	}
	outer, _ := cur.Parent().Node().(*ast.CallExpr)
	switch {
	case among(twinTests + " " + twinFinds):
	case among(twinCuts) && pkg == "bytes" && outer != nil && d.copied(outer, toString) != nil:
		d.edit(outer.Pos(), call.Pos(), "")
		d.edit(call.End(), outer.End(), "")
	default:
		return false
	}
	for i, arg := range call.Args {
		switch text := d.copied(arg, converter); {
		case i > 0 && among(twinFinds):
		case text != nil:
			d.replace(arg, d.source(text))
		case pkg == "strings":
			d.replace(arg, form+"("+d.source(arg)+")") // the compiler does not copy a string that is only read
		default:
			return false
		}
	}
	d.replace(call.Fun, d.qualifier(twin, call.Pos())+"."+name)
	return true
}

// twinMethods pairs each function or method that takes bytes with the one that takes a string.
// That of an interface is not among them: a type that embeds a buffer and
// overrides Write has a WriteString that bypasses it.
var twinMethods = [][2]string{
	{"bytes.(*Buffer).Write", "bytes.(*Buffer).WriteString"},
	{"strings.(*Builder).Write", "strings.(*Builder).WriteString"},
	{"hash/maphash.(*Hash).Write", "hash/maphash.(*Hash).WriteString"},
	{"regexp.(*Regexp).Match", "regexp.(*Regexp).MatchString"},
	{"regexp.(*Regexp).FindIndex", "regexp.(*Regexp).FindStringIndex"},
	{"regexp.(*Regexp).FindSubmatchIndex", "regexp.(*Regexp).FindStringSubmatchIndex"},
	{"unicode/utf8.Valid", "unicode/utf8.ValidString"},
	{"unicode/utf8.RuneCount", "unicode/utf8.RuneCountInString"},
	{"unicode/utf8.DecodeRune", "unicode/utf8.DecodeRuneInString"},
	{"unicode/utf8.DecodeLastRune", "unicode/utf8.DecodeLastRuneInString"},
}

// twinMethod swaps one of [twinMethods] for the other.
func (d *draft) twinMethod(cur flow.Cursor) bool {
	call := cur.Node().(*ast.CallExpr)
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) != 1 || d.IsPromoted(call) {
		return false
	}
	for _, twins := range twinMethods {
		for i, converter := range []string{toBytes, toString} {
			if text := d.copied(call.Args[0], converter); text != nil && d.Callee(call) == twins[i] {
				d.replace(selector.Sel, twins[1-i][strings.LastIndex(twins[1-i], ".")+1:])
				d.replace(call.Args[0], d.source(text))
				return true
			}
		}
	}
	// WriteString on a bufio.Writer may call that of the writer below it, so the string goes into the free buffer.
	text := d.copied(call.Args[0], toBytes)
	if text == nil || d.Callee(call) != "bufio.(*Writer).Write" || !d.IsPath(selector.X) || !d.AtLeast(cur, "go1.18") {
		return false
	}
	d.claim(safety.Lent{Writer: selector.X, Operands: []ast.Expr{text}, At: cur})
	d.replace(call.Args[0], "append("+d.source(selector.X)+".AvailableBuffer(), "+d.source(text)+"...)")
	return true
}
