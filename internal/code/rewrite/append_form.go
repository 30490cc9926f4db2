package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// mostPieces limits the statements into which one is divided.
const mostPieces = 7

// appendForm writes or appends a text without making a string of it first:
//
//	b.WriteString(key + "=")                   b.WriteString(key); b.WriteString("=")
//	fmt.Fprintf(&b, "%c%s", r, name)           b.WriteRune(r); b.WriteString(name)
//	b.WriteString(fmt.Sprintf("%5d", n))       fmt.Fprintf(&b, "%5d", n)
//	out = append(out, strconv.Itoa(n)...)      out = strconv.AppendInt(out, int64(n), 10)
func appendForm(s *site) (drafts []*draft) {
	for _, cur := range s.calls() {
		out, ok := s.outputAt(cur)
		if !ok {
			continue
		}
		// The parts cost less than fmt, which is the better choice only where they are refused.
		divided, direct := s.draft().divide(out), s.draft().printDirectly(out)
		if divided != nil && (direct == nil || divided.refusal == nil && s.Holds(divided.claims...)) {
			drafts = append(drafts, divided)
		} else if direct != nil {
			drafts = append(drafts, direct)
		}
	}
	return drafts
}

// An output is a call that writes a text, or appends it to a slice of bytes.
type output struct {
	at     flow.Cursor
	call   *ast.CallExpr
	to     ast.Expr // the writer, without a leading &, or the slice
	text   ast.Expr // a string; nil if the call is one of fmt's, which prints its arguments
	append bool
	// byWrite says that the writer's Write method gets the text, and not its WriteString.
	byWrite bool
}

func (s *site) outputAt(cur flow.Cursor) (output, bool) {
	call := cur.Node().(*ast.CallExpr)
	if len(call.Args) == 0 {
		return output{}, false
	}
	out := output{at: cur, call: call, to: call.Args[0], text: ast.Unparen(call.Args[len(call.Args)-1])}
	method := ""
	if receiver := s.Receiver(call); receiver != nil && len(call.Args) == 1 && !s.IsPromoted(call) {
		method, out.to = ast.Unparen(call.Fun).(*ast.SelectorExpr).Sel.Name, receiver
	}
	switch callee := s.Callee(call); {
	case s.Builtin(call) == "append" && call.Ellipsis.IsValid() && isByteSlice(s.Info.TypeOf(call)):
		out.append = true
	case strings.HasPrefix(callee, "fmt.Fprint") && len(call.Args) > 1:
		out.to, out.text, out.byWrite = flow.WithoutAddress(out.to), nil, true
		return out, true
	case callee == "io.WriteString" && len(call.Args) == 2:
		out.to = flow.WithoutAddress(out.to)
	case method == "Write":
		out.byWrite = true
	case method != "WriteString":
		return out, false
	}
	conversion, ok := out.text.(*ast.CallExpr)
	if ok && s.Converter(conversion) == "runtime.stringtoslicebyte" {
		out.text = ast.Unparen(conversion.Args[0])
	}
	return out, types.Identical(s.Info.TypeOf(out.text), types.Typ[types.String])
}

// divide writes or appends each piece of a text. It returns nil if there is nothing to divide.
func (d *draft) divide(out output) *draft {
	var pieces []piece
	switch {
	case !out.append && !safety.IsStream(d.Info.TypeOf(out.to)):
		return nil
	case out.text == nil:
		pieces = d.printed(out.call, 1)
	default:
		pieces = d.pieces(out.text)
		if len(pieces) == 1 && !pieces[0].isFormatted() && (out.append || pieces[0].form != runePiece) {
			return nil
		}
	}
	if d.refusal != nil || len(pieces) > mostPieces {
		return d.refuse("%s has too many parts for a statement each", d.Text(out.call))
	}
	d.claim(claimsOf(pieces)...)
	first, later := pieces[0], pieces[1:]
	d.claim(safety.Piecemeal{
		At: out.at, To: out.to, First: first.operands, Later: operandsOf(later),
		Once: len(later) == 0 && (!out.append || first.isAppendedAtOnce()),
	})

	to, verb := d.source(out.to), "append"
	var calls []string
	for _, p := range pieces {
		if out.append {
			calls = append(calls, d.asAppend(p, to, out.at))
		} else {
			calls, verb = append(calls, operand(out.to, to)+"."+d.asWrite(p, d.scratch(out, p), out.at)), "write"
		}
	}
	// Each call gets a statement like that of the original, which starts with `_, _ =` or `out =` or nothing.
	stmt := out.at.Parent()
	switch {
	case !out.append && !isDiscarded(stmt.Node()):
		return d.refuse("the results of %s are used", d.Text(out.call.Fun))
	case len(calls) > 1 && (!flow.InList(stmt) || out.append && !isSoleAssignment(stmt.Node())):
		return d.refuse("line %d has no room for another statement", d.Line(out.call.Pos()))
	}
	d.replace(out.call, strings.Join(calls, "\n"+d.between(stmt.Node().Pos(), out.call.Pos())))
	return d.describe("%s to %s without making a string first", verb, d.Text(out.to))
}

// scratch returns the code for an empty slice in which a piece can be formatted on its way to a writer, or "".
func (d *draft) scratch(out output, p piece) string {
	if flow.TypeName(d.Info.TypeOf(out.to)) != "bufio.Writer" {
		return onStack
	}
	// A bufio.Writer lets what it is given escape, so it lends its own room.
	lent := safety.Lent{Writer: out.to, Operands: p.operands, At: out.at}
	if !p.isFormatted() || !d.AtLeast(out.at, "go1.18") || !d.Holds(lent) {
		return ""
	}
	d.claim(lent)
	return operand(out.to, d.source(out.to)) + ".AvailableBuffer()"
}

// operand returns the code of e in the form that a selector needs.
func operand(e ast.Expr, code string) string {
	if flow.Is[*ast.StarExpr](e) {
		return "(" + code + ")"
	}
	return code
}

// isDiscarded matches a statement that does nothing with the results of its call.
func isDiscarded(stmt ast.Node) bool {
	isNamed := func(e ast.Expr) bool { return types.ExprString(e) != "_" }
	assign, ok := stmt.(*ast.AssignStmt)
	return ok && !slices.ContainsFunc(assign.Lhs, isNamed) || flow.Is[*ast.ExprStmt](stmt)
}

func isSoleAssignment(stmt ast.Node) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	return ok && len(assign.Lhs) == 1 && assign.Tok == token.ASSIGN
}

// printDirectly lets fmt print to the writer or the slice, where it made a
// string for it. It returns nil if the text is not one call of fmt's.
func (d *draft) printDirectly(out output) *draft {
	text := out.text
	if d.Callee(out.call) == "fmt.Fprint" && len(out.call.Args) == 2 {
		text = out.call.Args[1]
	}
	inner, ok := text.(*ast.CallExpr)
	if !ok || !strings.HasPrefix(d.Callee(inner), "fmt.Sprint") || len(inner.Args) == 0 {
		return nil
	}
	fn, to := "Fprint", d.source(out.to)
	switch {
	case out.append && !d.AtLeast(out.at, "go1.19"):
		return d.refuse("appending with fmt takes Go 1.19")
	case out.append:
		fn = "Append"
	case out.text == nil:
		to = d.source(out.call.Args[0])
	case !flow.Is[*types.Pointer](d.Underlying(out.to)) && !types.IsInterface(d.Info.TypeOf(out.to)):
		if !safety.IsStream(d.Info.TypeOf(out.to)) {
			return nil
		}
		to = "&" + to
	}
	fn += strings.TrimPrefix(d.Callee(inner), "fmt.Sprint")
	d.claim(safety.Printed{At: out.at, To: out.to, Print: inner, ByWrite: out.byWrite})
	d.edit(out.call.Pos(), inner.Args[0].Pos(), d.qualifier("fmt", out.call.Pos())+"."+fn+"("+to+", ")
	d.edit(inner.Rparen, out.call.End(), ")")
	return d.describe("print to %s with fmt.%s", d.Text(out.to), fn)
}
