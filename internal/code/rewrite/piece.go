package rewrite

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// A piece is a part of a text, which an edit can join, write or append by itself.
type piece struct {
	form pieceForm
	code string // the value; for a call, its arguments
	fn   string // the function of strconv, or the code of the time

	operands []ast.Expr     // the original code that it evaluates
	claims   []safety.Claim // under which it prints as it did
}

// A pieceForm says how a piece becomes text.
type pieceForm int

const (
	stringPiece pieceForm = iota
	runePiece
	bytesPiece
	strconvPiece
	timePiece
)

// pieces divides a string expression as finely as it can.
func (s *site) pieces(terms ...ast.Expr) (all []piece) {
	for _, term := range terms {
		term = ast.Unparen(term)
		call, isCall := term.(*ast.CallExpr)
		switch parts := s.Terms(term); {
		case len(parts) > 1:
			all = append(all, s.pieces(parts...)...)
		case isCall && !s.IsConstant(call):
			all = append(all, s.callPieces(call)...)
		default:
			all = append(all, piece{code: s.source(term), operands: []ast.Expr{term}})
		}
	}
	return all
}

func (s *site) callPieces(call *ast.CallExpr) []piece {
	p := piece{code: s.source(call), operands: []ast.Expr{call}}
	callee := s.Callee(call)
	fn, inStrconv := strings.CutPrefix(callee, "strconv.")
	switch {
	case len(call.Args) == 0, flow.Is[*types.Tuple](s.Info.TypeOf(call.Args[0])):
	case strings.HasPrefix(callee, "fmt.Sprint"):
		d := s.draft()
		printed := d.printed(call, 0)
		if d.refusal == nil && s.Holds(claimsOf(printed)...) {
			return printed
		}
	case inStrconv && fn != "FormatComplex": // every other one that returns a string has an Append form
		p.form, p.fn, p.code = strconvPiece, fn, s.between(call.Args[0].Pos(), call.Args[len(call.Args)-1].End())
	case callee == "time.Time.Format" && flow.Is[*types.Struct](s.Underlying(s.Receiver(call))) && !s.IsPromoted(call):
		p.form, p.fn, p.code = timePiece, s.source(s.Receiver(call)), s.source(call.Args[0])
		p.operands = s.Operands(call)
	case s.IsConversion(call) && s.isRune(s.Info.TypeOf(call.Args[0])):
		p.form, p.code = runePiece, s.converted(call.Args[0], types.Universe.Lookup("rune").Type())
	case s.IsConversion(call) && isByteSlice(s.Info.TypeOf(call.Args[0])):
		p.form, p.code, p.operands = bytesPiece, s.source(call.Args[0]), call.Args
	}
	return []piece{p}
}

// isRune reports whether every value of a type is the same character once it is converted to a rune.
func (s *site) isRune(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && slices.Contains([]types.BasicKind{types.Int32, types.Uint8, types.Uint16}, basic.Kind())
}

func isByteSlice(t types.Type) bool {
	return types.Identical(t.Underlying(), types.NewSlice(types.Typ[types.Byte]))
}

// converted spells e as a value of a predeclared type.
func (s *site) converted(e ast.Expr, to types.Type) string {
	if types.Identical(types.Default(s.Info.TypeOf(e)), to) {
		return s.source(e)
	}
	return to.String() + "(" + s.source(e) + ")"
}

var (
	// anyVerb matches what in a format is not printed as it stands.
	anyVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]?`)
	// plainVerb matches the verbs that a piece can stand for.
	plainVerb = regexp.MustCompile(`^%([vsdtxqcf]|\.\d\d?f)$`)
)

// printed returns what a call of one of fmt's functions prints, given the
// number of arguments that come before its format or its values. It may refuse.
func (d *draft) printed(call *ast.CallExpr, skip int) (all []piece) {
	format, values := d.formatOf(call, skip)
	text := ""
	flush := func() {
		if strings.Contains(text, `"`) && strconv.CanBackquote(text) {
			all = append(all, piece{code: "`" + text + "`"})
		} else if text != "" {
			all = append(all, piece{code: strconv.Quote(text)})
		}
		text = ""
	}
	between := anyVerb.Split(format, -1)
	for i, verb := range anyVerb.FindAllString(format, -1) {
		text += between[i]
		switch {
		case verb == "%%":
			text += "%"
		case !plainVerb.MatchString(verb) || len(values) == 0:
			d.refuse("strconv has no match for the format %q", format)
		default:
			flush()
			all, values = append(all, d.formatted(values[0], verb[1:])), values[1:]
		}
	}
	text += between[len(between)-1]
	flush()
	if len(values) > 0 || len(all) == 0 {
		d.refuse("strconv has no match for the format %q", format)
	}
	return all
}

// formatOf returns the format and the values of a call of Printf or its kin. For
// Print and Println it makes up the format that prints the same.
func (d *draft) formatOf(call *ast.CallExpr, skip int) (format string, values []ast.Expr) {
	if len(call.Args) <= skip || call.Ellipsis.IsValid() || flow.Is[*types.Tuple](d.Info.TypeOf(call.Args[0])) {
		d.refuse("the values that %s prints are not written out", d.Text(call.Fun))
		return "", nil
	}
	callee, values := d.Callee(call), call.Args[skip:]
	if strings.HasSuffix(callee, "f") {
		if !flow.Is[*ast.BasicLit](values[0]) {
			d.refuse("the format %s is defined elsewhere", d.Text(values[0]))
			return "", nil
		}
		return constant.StringVal(d.Info.Types[values[0]].Value), values[1:]
	}
	isLine := strings.HasSuffix(callee, "ln")
	for i, value := range values {
		if i > 0 && (isLine || !flow.IsString(d.Info.TypeOf(value)) && !flow.IsString(d.Info.TypeOf(values[i-1]))) {
			format += " "
		}
		format += "%v"
	}
	if isLine {
		format += "\n"
	}
	return format, values
}

// formatted returns the piece that prints a value as one of fmt's verbs does. There is
// none for a float's %v, which moves to an exponent later than any format of strconv.
func (d *draft) formatted(value ast.Expr, verb string) piece {
	p := piece{operands: []ast.Expr{value}, claims: []safety.Claim{safety.PlainValue{Value: value, Verb: verb}}}
	call := func(fn string, param types.BasicKind, rest string) {
		p.form, p.fn, p.code = strconvPiece, fn, d.converted(value, types.Typ[param])+rest
	}
	t := types.Default(d.Info.TypeOf(value))
	basic, isBasic := t.Underlying().(*types.Basic)
	base := map[string]string{"v": ", 10", "d": ", 10", "x": ", 16"}[verb]
	switch {
	case verb == "s" && isByteSlice(t):
		p.form, p.code = bytesPiece, d.source(value)
	case !isBasic:
		d.refuse("%s is not a number, a bool or a string", d.Text(value))
	case flow.IsString(t) && (verb == "s" || verb == "v"):
		p.code = d.converted(value, types.Typ[types.String])
	case flow.IsString(t) && verb == "q":
		call("Quote", types.String, "")
	case verb == "c" && d.isRune(t):
		p.form, p.code = runePiece, d.converted(value, types.Universe.Lookup("rune").Type())
	case basic.Kind() == types.Int && base == ", 10":
		call("Itoa", types.Int, "")
	case basic.Info()&types.IsUnsigned != 0 && base != "":
		call("FormatUint", types.Uint64, base)
	case flow.IsInteger(t) && base != "":
		call("FormatInt", types.Int64, base)
	case basic.Kind() == types.Bool && (verb == "v" || verb == "t"):
		call("FormatBool", types.Bool, "")
	case basic.Kind() == types.Float64 && strings.HasSuffix(verb, "f"):
		digits, err := strconv.Atoi(strings.Trim(verb, ".f"))
		if err != nil {
			digits = 6
		}
		call("FormatFloat", types.Float64, ", 'f', "+strconv.Itoa(digits)+", 64")
	default:
		d.refuse("strconv has no match for %%%s of a %s", verb, basic)
	}
	return p
}

func claimsOf(pieces []piece) (claims []safety.Claim) {
	for _, p := range pieces {
		claims = append(claims, p.claims...)
	}
	return claims
}

func operandsOf(pieces []piece) (operands []ast.Expr) {
	for _, p := range pieces {
		operands = append(operands, p.operands...)
	}
	return operands
}

// isFormatted reports whether a piece has an Append form.
func (p piece) isFormatted() bool { return p.form == strconvPiece || p.form == timePiece }

// isAppendedAtOnce reports whether the Append form of a piece calls append just once.
func (p piece) isAppendedAtOnce() bool {
	return p.form == strconvPiece && slices.Contains([]string{"Itoa", "FormatInt", "FormatUint", "FormatBool"}, p.fn)
}

// asString spells a piece as a string, for the code at cur.
func (d *draft) asString(p piece, cur flow.Cursor) string {
	switch p.form {
	case runePiece, bytesPiece:
		return "string(" + p.code + ")"
	case strconvPiece:
		return d.qualifier("strconv", cur.Node().Pos()) + "." + p.fn + "(" + p.code + ")"
	case timePiece:
		return p.fn + ".Format(" + p.code + ")"
	}
	return p.code
}

// asAppend spells the call that appends a piece to a slice of bytes.
func (d *draft) asAppend(p piece, to string, cur flow.Cursor) string {
	switch {
	case p.form == timePiece:
		return p.fn + ".AppendFormat(" + to + ", " + p.code + ")"
	case p.form == strconvPiece && p.fn == "Itoa":
		p.fn, p.code = "FormatInt", "int64("+p.code+"), 10"
		fallthrough
	case p.form == strconvPiece:
		p.fn, p.code = "Append"+strings.TrimPrefix(p.fn, "Format"), to+", "+p.code
		return d.asString(p, cur)
	case p.form == runePiece:
		p.code = d.asString(p, cur)
	}
	return "append(" + to + ", " + p.code + "...)"
}

// onStack is the code for a slice that holds most formatted values, and that
// stays on the stack if it is only written to a strings.Builder or a bytes.Buffer.
const onStack = "make([]byte, 0, 64)"

// asWrite spells the method and arguments that write a piece. A formatted one
// is appended to the slice scratch, unless that is "".
func (d *draft) asWrite(p piece, scratch string, cur flow.Cursor) string {
	switch {
	case p.form == runePiece:
		return "WriteRune(" + p.code + ")"
	case p.form == bytesPiece:
		return "Write(" + p.code + ")"
	case p.isFormatted() && scratch != "":
		return "Write(" + d.asAppend(p, scratch, cur) + ")"
	}
	return "WriteString(" + d.asString(p, cur) + ")"
}
