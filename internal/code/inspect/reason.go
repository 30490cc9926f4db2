package inspect

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// escapes explains what the line puts on the heap.
func (l *line) escapes() (found []model.Escape) {
	add := func(e model.Escape) {
		if !slices.Contains(found, e) {
			found = append(found, e)
		}
	}
	for _, record := range l.records {
		if l.holds(record.At) && !record.isConstant() {
			add(l.explain(record))
		}
	}
	// A profile charges an inlined body's allocation to the body's own line,
	// while the compiler files it under each call.
	for _, record := range l.records {
		known := func(e model.Escape) bool { return e.Subject == shorten(record.Subject) }
		if l.holds(record.Origin) && !record.isConstant() && !slices.ContainsFunc(found, known) {
			record.Origin = spot{}
			add(l.explain(record))
		}
	}
	// Since Go 1.25 such a make is not reported, as up to 32 bytes stay on the stack.
	for _, cur := range l.nodes {
		call, ok := cur.Node().(*ast.CallExpr)
		if ok && l.compiled && l.Builtin(call) == "make" && flow.Is[*types.Slice](l.Underlying(call)) &&
			!l.IsConstant(call.Args[len(call.Args)-1]) && !l.escaped(call.Lparen) {
			text := l.text(call)
			add(model.Escape{Subject: text, SizeNotConstant: true,
				Reason: "`" + text + "` is allocated on the heap, unless tiny, because its size is not a constant"})
		}
	}
	return found
}

// isConstant reports whether the subject is a literal, which the compiler says
// escapes although an interface holds it without allocating.
func (e escape) isConstant() bool {
	subject, err := parser.ParseExpr(e.Subject)
	return err == nil && flow.Is[*ast.BasicLit](subject)
}

func (l *line) holds(at spot) bool { return at.Line == l.number && at.File == filepath.Base(l.path) }

// escaped reports whether the compiler has a record for the value at pos.
func (l *line) escaped(pos token.Pos) bool {
	p := l.Fset.Position(pos)
	at := spot{filepath.Base(l.path), p.Line, p.Column}
	return slices.ContainsFunc(l.records, func(e escape) bool { return e.At == at })
}

func (l *line) explain(record escape) model.Escape {
	e := model.Escape{Subject: shorten(record.Subject)}
	subject, verb := "`"+e.Subject+"`", "allocated on"
	cur, located := l.nodeAt(record.At)
	switch {
	case strings.HasPrefix(record.Subject, "~r") && located:
		// The compiler's name for the result of an inlined call.
		e.Subject = l.text(cur.Node())
		subject, verb = "`"+e.Subject+"`", "copied to"
	case record.Origin != spot{}:
		if call, ok := nodeAs[*ast.CallExpr](cur, located); ok {
			e.Inlined = l.calleeName(call)
			subject += " in " + e.Inlined
		}
	case record.Subject == "func literal":
		subject = "the function literal"
	case record.Subject == "... argument":
		subject = "the slice of variadic arguments"
	default:
		if id, ok := nodeAs[*ast.Ident](cur, located); ok && l.Info.Defs[id] != nil {
			verb = "moved to"
		} else if ok {
			verb = "copied to"
		}
	}
	e.TooLarge = record.has("too large for stack")
	e.SizeNotConstant = record.has("non-constant size")
	e.Reason = subject + " is " + verb + " the heap because " + l.cause(record)
	return e
}

func (e escape) has(why string) bool {
	return slices.ContainsFunc(e.Steps, func(s step) bool { return s.Why == why })
}

func nodeAs[N ast.Node](cur flow.Cursor, located bool) (n N, ok bool) {
	if located {
		n, ok = cur.Node().(N)
	}
	return n, ok
}

// cause words the end of a value's path, which is what the programmer can change.
func (l *line) cause(record escape) string {
	switch {
	case record.has("too large for stack"):
		return "it is too large for the stack"
	case record.has("non-constant size"):
		return "its size is not a constant"
	case len(record.Steps) == 0:
		return "it outlives the call"
	}
	if i := slices.IndexFunc(record.Steps, func(s step) bool { return s.Why == "captured by a closure" }); i >= 0 {
		return "a function literal that outlives the call uses it" + l.where(record.Steps[i].At)
	}
	steps := l.follow(record)
	last := steps[len(steps)-1]
	cur, located := l.nodeAt(last.At)
	if !located {
		return "it outlives the call"
	}
	where := l.where(last.At)
	switch n := cur.Node().(type) {
	case *ast.CallExpr:
		switch {
		case last.At == record.At && record.Origin != spot{}:
			return "that function lets it outlive the call"
		case l.Builtin(n) == "append" && last.At == record.At:
			return "append needs more room than the slice has"
		case l.Builtin(n) == "append":
			return "it is appended to `" + l.text(n.Args[0]) + "`" + where
		case last.At != record.At || last.Why == "call parameter":
			return "it is passed to " + l.calleeName(n) + l.asInterface(n, steps) + where
		}
	case *ast.ReturnStmt:
		return "it is returned" + where
	case *ast.SendStmt:
		return "it is sent on `" + l.text(n.Chan) + "`" + where
	case *ast.AssignStmt:
		if len(n.Lhs) == 1 && last.Why != "key of map put" {
			if v := l.Var(n.Lhs[0]); flow.IsLocal(v) && v.Kind() == types.ResultVar {
				return "it is returned in `" + v.Name() + "`"
			} else if flow.IsLocal(v) {
				return "it is kept in `" + v.Name() + "`" + where + ", which outlives the loop or function"
			}
			return "it is stored in `" + l.text(n.Lhs[0]) + "`" + where
		}
	}
	switch {
	case strings.Contains(last.Why, "map"):
		return "it is stored in a map" + where
	case flow.Is[*ast.GoStmt](cur.Node()), cur.ParentEdgeKind() == edge.CallExpr_Fun && flow.Is[*ast.GoStmt](cur.Parent().Parent().Node()):
		return "a new goroutine uses it" + where
	}
	return "it is stored in a value that outlives the call" + where
}

// follow extends a path that ends in another value with that value's own path.
func (l *line) follow(record escape) []step {
	steps := record.Steps
	for range 4 { // paths can form a cycle
		holder, ok := strings.CutPrefix(record.Into, "{storage for ")
		last := steps[len(steps)-1].At
		i := slices.IndexFunc(l.records, func(e escape) bool {
			return ok && e.Subject+"}" == holder && e.At.File == last.File && e.At.Line == last.Line && len(e.Steps) > 0
		})
		if i < 0 {
			break
		}
		record = l.records[i]
		steps = slices.Concat(steps, record.Steps)
	}
	return steps
}

func (l *line) where(at spot) string {
	if at.File != filepath.Base(l.path) {
		return fmt.Sprintf(" at %s:%d", at.File, at.Line)
	}
	return fmt.Sprintf(" at line %d", at.Line)
}

// asInterface says so if the path enters call through a parameter of interface type.
func (l *line) asInterface(call *ast.CallExpr, steps []step) string {
	sig, ok := l.Underlying(call.Fun).(*types.Signature)
	if !ok || sig.Params().Len() == 0 {
		return ""
	}
	for _, s := range steps {
		cur, ok := l.nodeAt(s.At)
		i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return ok && flow.Within(cur.Node().Pos(), arg) })
		if i < 0 {
			continue
		}
		last := sig.Params().Len() - 1
		param := sig.Params().At(min(i, last)).Type()
		if slice, ok := param.(*types.Slice); ok && sig.Variadic() && i >= last {
			param = slice.Elem()
		}
		if types.IsInterface(param) {
			return " as an interface"
		}
	}
	return ""
}

// calleeName is short, for a sentence: json.Marshal.
func (l *line) calleeName(call *ast.CallExpr) string {
	if fn, ok := typeutil.Callee(l.Info, call).(*types.Func); ok {
		return path.Base(flow.FuncName(fn))
	}
	return cmp.Or(l.Builtin(call), "`"+l.text(call.Fun)+"`")
}

// nodeAt returns the innermost node at a position. The compiler places a call
// at its opening parenthesis and an assignment at its operator.
func (l *line) nodeAt(at spot) (flow.Cursor, bool) {
	file, ok := l.File(filepath.Join(filepath.Dir(l.path), at.File))
	if !ok {
		return flow.Cursor{}, false
	}
	tf := l.Fset.File(file.Node().Pos())
	// With //line comments, as in cgo's output, the position is not this file's.
	if at.Line < 1 || at.Line > tf.LineCount() || l.Line(tf.LineStart(at.Line)) != at.Line {
		return flow.Cursor{}, false
	}
	pos := tf.LineStart(at.Line) + token.Pos(at.Col-1)
	innermost, found := flow.Cursor{}, false
	file.Inspect(nil, func(cur flow.Cursor) bool {
		inside := flow.Within(pos, cur.Node())
		if inside && !flow.Is[*ast.FuncType](cur.Node()) {
			innermost, found = cur, true
		}
		return inside
	})
	return innermost, found
}
