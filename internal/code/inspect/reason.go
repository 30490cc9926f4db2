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
func (l *line) escapes() []model.Escape {
	var found []model.Escape
	add := func(e model.Escape) {
		if !slices.Contains(found, e) {
			found = append(found, e)
		}
	}
	for _, record := range l.records {
		if l.holds(record.At) && !record.isConstant() {
			add(l.withType(l.explain(record), record))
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
	for _, cur := range l.nodes {
		if call, ok := cur.Node().(*ast.CallExpr); ok && l.isUnreportedMake(call) {
			text := l.text(call)
			add(model.Escape{
				Subject: text, Kind: model.EscapeMake, Cause: model.CauseVariableSize,
				Reason: "`" + text + "` is allocated on the heap, unless tiny, because its size is not a constant",
			})
		}
	}
	return found
}

// isUnreportedMake reports whether a call makes a slice of variable size that does not escape.
// Since Go 1.25 the compiler has no record of one, as up to 32 bytes stay on the stack.
func (l *line) isUnreportedMake(call *ast.CallExpr) bool {
	if !l.compiled || l.Builtin(call) != "make" || !flow.Is[*types.Slice](l.Underlying(call)) {
		return false
	}
	capacity := call.Args[len(call.Args)-1]
	return !l.IsConstant(capacity) && !l.escaped(call.Lparen)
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

// explain turns a record of the compiler's into a fact.
func (l *line) explain(record escape) model.Escape {
	e := model.Escape{Subject: shorten(record.Subject), Kind: model.EscapeKindOf(record.Subject)}
	subject, verb := "`"+e.Subject+"`", "allocated on"
	cur, located := l.nodeAt(record.At)
	var node ast.Node
	if located {
		node = cur.Node()
	}
	switch {
	case strings.HasPrefix(record.Subject, "~r") && located:
		// The compiler's name for the result of an inlined call.
		e.Subject = l.text(node)
		subject, verb = "`"+e.Subject+"`", "copied to"
	case record.Origin != spot{}:
		if call, ok := node.(*ast.CallExpr); ok {
			e.Inlined = l.calleeName(call)
			subject += " in " + e.Inlined
		}
	case e.Kind == model.EscapeClosure:
		subject = "the function literal"
	case record.Subject == subjectVariadic:
		subject = "the slice of variadic arguments"
	case l.declares(node):
		verb = "moved to"
	case flow.Is[*ast.Ident](node):
		verb = "copied to"
	}
	why := l.cause(record)
	e.Cause, e.Callee = why.kind, why.callee
	if located && why.kind != model.CauseTooLarge && why.kind != model.CauseVariableSize {
		e.Leak = l.leakOf(record, cur)
	}
	if l.declares(node) && (why.kind == model.CauseDynamicCall || why.kind == model.CausePassed) {
		e.Fate = l.follower().variable(l.Var(node.(ast.Expr)), cur, false).fate()
	}
	e.Reason = subject + " is " + verb + " the heap because " + why.words
	return e
}

// withType adds to an escape what the type of its value tells: its size, and whether it is an integer.
// With those a rule can tell which of a line's values a sampled allocation is.
func (l *line) withType(e model.Escape, record escape) model.Escape {
	cur, located := l.nodeAt(record.At)
	isValue := e.Kind == model.EscapeValue || e.Kind == model.EscapeInteger
	if !located || !isValue || e.Inlined != "" || record.Subject == subjectVariadic {
		return e
	}
	value, ok := cur.Node().(ast.Expr)
	if !ok {
		return e
	}
	switch t := l.Underlying(value).(type) {
	case nil, *types.Tuple: // the compiler does not say which of a call's results it is
		return e
	case *types.Basic:
		if t.Info()&types.IsUntyped != 0 {
			return e
		}
		if t.Info()&types.IsInteger != 0 && !l.declares(value) {
			e.Kind = model.EscapeInteger
		}
	}
	e.Bytes = max(l.Size(l.Info.TypeOf(value)), 0)
	return e
}

// declares reports whether a node is the declaration of a variable, which is then itself moved to the heap.
func (l *line) declares(n ast.Node) bool {
	id, ok := n.(*ast.Ident)
	return ok && l.Info.Defs[id] != nil
}

// step returns the first step of a value's path for which the compiler gives a reason.
func (e escape) step(why string) (step, bool) {
	i := slices.IndexFunc(e.Steps, func(s step) bool { return s.Why == why })
	if i < 0 {
		return step{}, false
	}
	return e.Steps[i], true
}

// A cause is why a value escapes, as a value for rules and as the words that follow "because".
type cause struct {
	kind   model.EscapeCause
	words  string
	callee string
}

func outlives(words string) cause { return cause{kind: model.CauseOutlives, words: words} }

func stored(words string) cause { return cause{kind: model.CauseStored, words: words} }

func captured(words string) cause { return cause{kind: model.CauseCaptured, words: words} }

// cause goes by the end of a value's path, which is what the programmer can change.
func (l *line) cause(record escape) cause {
	if _, ok := record.step(whyTooLarge); ok {
		return cause{kind: model.CauseTooLarge, words: "it is too large for the stack"}
	}
	if _, ok := record.step(whyVariableSize); ok {
		return cause{kind: model.CauseVariableSize, words: "its size is not a constant"}
	}
	if capture, ok := record.step(whyCaptured); ok {
		return captured("a function literal that outlives the call uses it" + l.where(capture.At))
	}
	if len(record.Steps) == 0 {
		return outlives("it outlives the call")
	}
	steps := l.follow(record)
	last := steps[len(steps)-1]
	cur, located := l.nodeAt(last.At)
	if !located {
		return outlives("it outlives the call")
	}
	where := l.where(last.At)
	switch n := cur.Node().(type) {
	case *ast.CallExpr:
		switch {
		case last.At == record.At && record.Origin != spot{}:
			return outlives("that function lets it outlive the call")
		case l.Builtin(n) == "append" && last.At == record.At:
			return outlives("append needs more room than the slice has")
		case l.Builtin(n) == "append":
			return stored("it is appended to `" + l.text(n.Args[0]) + "`" + where)
		case last.At != record.At || last.Why == whyParameter:
			return l.passed(n, steps, where)
		}
	case *ast.ReturnStmt:
		return cause{kind: model.CauseReturned, words: "it is returned" + where}
	case *ast.SendStmt:
		return stored("it is sent on `" + l.text(n.Chan) + "`" + where)
	case *ast.AssignStmt:
		if len(n.Lhs) == 1 && last.Why != whyMapKey {
			return l.assigned(n.Lhs[0], where)
		}
	}
	switch {
	case last.Why == whyMapKey:
		return cause{kind: model.CauseMapKey, words: "it is stored in a map" + where}
	case strings.Contains(last.Why, "map"): // the compiler has several reasons that name one
		return stored("it is stored in a map" + where)
	case startsGoroutine(cur):
		return captured("a new goroutine uses it" + where)
	}
	return stored("it is stored in a value that outlives the call" + where)
}

// passed is the cause for a path that ends in a call.
func (l *line) passed(call *ast.CallExpr, steps []step, where string) cause {
	name := l.calleeName(call)
	c := cause{model.CausePassed, "it is passed to " + name + where, strings.Trim(name, "`")}
	switch {
	case l.entersAsInterface(call, steps):
		c.kind, c.words = model.CauseInterface, "it is passed to "+name+" as an interface"+where
	case l.Callee(call) == "" && l.Builtin(call) == "":
		c.kind = model.CauseDynamicCall
	}
	return c
}

// assigned is the cause for a path that ends in an assignment.
func (l *line) assigned(target ast.Expr, where string) cause {
	v := l.Var(target)
	switch {
	case !flow.IsLocal(v):
		return stored("it is stored in `" + l.text(target) + "`" + where)
	case v.Kind() == types.ResultVar:
		return cause{kind: model.CauseReturned, words: "it is returned in `" + v.Name() + "`"}
	}
	return outlives("it is kept in `" + v.Name() + "`" + where + ", which outlives the loop or function")
}

// startsGoroutine reports whether a node is a go statement, or the function that one calls.
func startsGoroutine(cur flow.Cursor) bool {
	if cur.ParentEdgeKind() == edge.CallExpr_Fun {
		cur = cur.Parent().Parent()
	}
	return flow.Is[*ast.GoStmt](cur.Node())
}

// follow extends a path that ends in another value with that value's own path.
func (l *line) follow(record escape) []step {
	steps := record.Steps
	for range 4 { // paths can form a cycle
		last := steps[len(steps)-1].At
		i := slices.IndexFunc(l.records, func(holder escape) bool {
			sameLine := holder.At.File == last.File && holder.At.Line == last.Line
			return sameLine && len(holder.Steps) > 0 && record.Into == "{storage for "+holder.Subject+"}"
		})
		if i < 0 {
			break
		}
		record = l.records[i]
		steps = slices.Concat(steps, record.Steps)
	}
	return steps
}

// where words a position, as seen from this line.
func (l *line) where(at spot) string {
	if at.File != filepath.Base(l.path) {
		return fmt.Sprintf(" at %s:%d", at.File, at.Line)
	}
	return fmt.Sprintf(" at line %d", at.Line)
}

// entersAsInterface reports whether a path enters a call through a parameter of interface type.
func (l *line) entersAsInterface(call *ast.CallExpr, steps []step) bool {
	sig, ok := l.Underlying(call.Fun).(*types.Signature)
	if !ok || sig.Params().Len() == 0 {
		return false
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
			return true
		}
	}
	return false
}

// calleeName is short, for a sentence: json.Marshal.
func (p *Package) calleeName(call *ast.CallExpr) string {
	if fn, ok := typeutil.Callee(p.Info, call).(*types.Func); ok {
		return path.Base(flow.FuncName(fn))
	}
	return cmp.Or(p.Builtin(call), "`"+shorten(p.Text(call.Fun))+"`")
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
