package inspect

import (
	"go/ast"
	"go/types"
	"iter"
	"path"
	"slices"
	"strings"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// leakOf names the line of the user's that is at fault for an escape, if that is in a callee or
// in a cold branch. The compiler places the record at cur. Its path must agree with the walk's.
func (l *line) leakOf(record escape, cur flow.Cursor) model.Leak {
	if len(record.Steps) == 0 {
		return model.Leak{}
	}
	leaks := slices.Collect(l.leaksAt(record, cur))
	steps := l.follow(record)
	end, located := l.nodeAt(steps[len(steps)-1].At)
	reachesEnd := func(h Hop) bool { return h.Package == l.Package && flow.Statement(h.At) == flow.Statement(end) }
	if !located || !slices.ContainsFunc(leaks, func(k Leak) bool { return slices.ContainsFunc(k.Trail, reachesEnd) }) {
		return model.Leak{}
	}

	hot := slices.DeleteFunc(slices.Clone(leaks), Leak.IsCold)
	cold := len(hot) == 0
	if !cold {
		leaks = hot
	}
	i := slices.IndexFunc(leaks, func(k Leak) bool { return k.Cause != model.CauseOutlives })
	if i < 0 && (len(leaks) > 1 || !cold) {
		return model.Leak{} // it is not known which of the lost trails is a leak
	}
	return l.blame(leaks[max(i, 0)], cold)
}

// leaksAt yields the leaks of the subject of a record, which the compiler places at cur.
func (l *line) leaksAt(record escape, cur flow.Cursor) iter.Seq[Leak] {
	if record.Subject == subjectVariadic && flow.Is[*ast.CallExpr](cur.Node()) && record.Origin == (spot{}) {
		return l.VariadicLeaks(cur)
	}
	// A conversion is placed at its operand.
	if strings.HasPrefix(record.Subject, "string(") || strings.HasPrefix(record.Subject, "([]") {
		for call := range cur.Enclosing((*ast.CallExpr)(nil)) {
			if l.Converter(call.Node().(*ast.CallExpr)) != "" {
				return l.Leaks(call)
			}
		}
	}
	cur = flow.WholeName(cur)
	if e, ok := cur.Node().(ast.Expr); ok && (l.Info.Types[e].IsValue() || l.declares(e) && flow.IsLocal(l.Var(e))) {
		return l.Leaks(cur)
	}
	return func(func(Leak) bool) {}
}

// blame describes the last hop of a leak that is in the user's code and, with cold, in a cold branch.
func (l *line) blame(leak Leak, cold bool) model.Leak {
	for i, h := range slices.Backward(leak.Trail) {
		if h.Package != l.Package && !h.Package.IsOwn() || cold && !h.Cold {
			continue
		}
		if h.Param == nil && !cold {
			break // the escape's own reason says it all
		}
		at := h.Package.Fset.Position(h.At.Node().Pos())
		found := model.Leak{
			At:    model.Frame{Function: h.function(), File: at.Filename, Line: at.Line, Yours: true},
			Cause: leak.Cause, Callee: leak.Callee, Cold: cold,
		}
		if h.Param != nil {
			found.Parameter = h.Param.Name()
		}
		for _, next := range leak.Trail[i+1:] {
			if next.Param != h.Param {
				found.Cause, found.Callee = model.CausePassed, path.Base(next.function())
				break
			}
		}
		return found
	}
	return model.Leak{}
}

// function names the declaration that a hop is in, as stack traces do.
func (h Hop) function() string {
	if decl, ok := flow.Decl(h.At).Node().(*ast.FuncDecl); ok {
		if fn, ok := h.Package.Info.Defs[decl.Name].(*types.Func); ok {
			return flow.FuncName(fn)
		}
	}
	return ""
}
