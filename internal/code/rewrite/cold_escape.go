package rewrite

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"iter"
	"slices"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/inspect"
	"gotoll/internal/code/safety"
)

// coldEscape keeps an object on the stack that escapes only in some branches,
// by making those branches work on a copy. The copy is of a variable:
//
//	if x.matches() {        if x.matches() {
//	                            x := x
//	    return &x               return &x
//
// or of a string or slice, in any function that the object is passed to:
//
//	fmt.Errorf("bad %q", names)        fmt.Errorf("bad %q", slices.Clone(names))
func coldEscape(s *site) (drafts []*draft) {
	add := func(d *draft) {
		if d != nil {
			drafts = append(drafts, d)
		}
	}
	for _, cur := range s.nodes {
		if _, inFunc := flow.Func(cur); !inFunc {
			continue
		}
		switch n := cur.Node().(type) {
		case *ast.Ident:
			if v, ok := s.Info.Defs[n].(*types.Var); ok && flow.IsLocal(v) {
				add(s.relocate(cur))
				add(s.copyWhereCold(s.Leaks(cur)))
			}
		case *ast.CallExpr:
			add(s.copyWhereCold(s.VariadicLeaks(cur)))
			if s.Builtin(n) == "make" || s.Converter(n) != "" {
				add(s.copyWhereCold(s.Leaks(cur)))
			}
		case *ast.CompositeLit:
			if flow.Is[*types.Slice](s.Underlying(n)) {
				add(s.copyWhereCold(s.Leaks(cur)))
			}
		case *ast.BinaryExpr:
			if flow.IsString(s.Info.TypeOf(n)) && !s.IsConstant(n) {
				add(s.copyWhereCold(s.Leaks(cur)))
			}
		}
	}
	return drafts
}

// relocate gives a copy of a variable to each branch that keeps its address. It returns nil if there is no such branch.
func (s *site) relocate(def flow.Cursor) *draft {
	var tails []safety.Tail
	for _, use := range s.Holders(def) {
		tail, ok := s.tailAround(use, def)
		if !ok {
			return nil
		}
		if !slices.ContainsFunc(tails, func(t safety.Tail) bool { return t.Contains(tail.From) }) {
			tails = append(slices.DeleteFunc(tails, func(t safety.Tail) bool { return tail.Contains(t.From) }), tail)
		}
	}
	if len(tails) == 0 {
		return nil
	}
	d, name := s.draft(), s.Text(def.Node())
	d.claim(safety.Unshared{Def: def, Except: tails})
	for _, tail := range tails {
		d.copyVariable(def, tail, "Only this copy goes to the heap, so other paths allocate nothing.")
	}
	return d.describe("copy %s in the branch that makes it escape", name)
}

// tailAround returns the shortest tail around a use that does not always run and may have a copy of the variable.
// If there is none, it returns the longest that does not always run, for its proof to say why.
func (s *site) tailAround(use, def flow.Cursor) (tail safety.Tail, ok bool) {
	for cur := use; !cur.Contains(def); cur = cur.Parent() {
		if inspect.IsStatement(cur) && flow.SameFunc(cur, def) && s.IsOptional(cur, def) {
			tail, ok = safety.Tail{From: cur}, true
			if s.Holds(safety.Relocated{Def: def, In: tail}) {
				break
			}
		}
	}
	return tail, ok
}

// copyVariable declares a copy of a variable at the start of a tail, which then uses that.
func (d *draft) copyVariable(def flow.Cursor, tail safety.Tail, comment string) {
	v, block := d.Var(def.Node().(*ast.Ident)), tail.From.Parent()
	d.claim(safety.Relocated{Def: def, In: tail}, safety.Means{Name: v.Name(), Pos: tail.From.Node().Pos(), Object: v})
	name := v.Name()
	if scope := d.Info.Scopes[block.Node()]; scope == nil || scope.Lookup(name) != nil {
		name = d.freshLocal(name+"Copy", tail.From)
	} else {
		d.declare(name, block)
	}
	d.before(tail.From, fmt.Sprintf("// %s\n%s := %s", comment, name, v.Name()))
	isRead := false
	for use := range d.Uses(block, v) {
		if tail.Contains(use) {
			isRead = isRead || d.AccessAt(use) != flow.Write
			d.replace(use.Node(), name) // even by the same name, so that another edit of it conflicts
		}
	}
	if !isRead {
		d.refuse("the copy of %s would be unused", v.Name())
	}
}

// copyWhereCold copies a string or slice at a cold hop of each leak. It returns nil if some leak is not cold.
func (s *site) copyWhereCold(leaks iter.Seq[inspect.Leak]) *draft {
	var hops []inspect.Hop
	for leak := range leaks {
		h, ok := s.hopToCopy(leak)
		if !ok {
			return nil
		}
		if !slices.ContainsFunc(hops, func(other inspect.Hop) bool { return other.At == h.At }) {
			hops = append(hops, h)
		}
	}
	if len(hops) == 0 {
		return nil
	}
	d, first := s.draft(), hops[0]
	d.describe("copy %s in the cold branch at %s", first.Package.Text(first.At.Node()), s.at(first.Package, first.At).Place(first.At))
	for len(hops) > 0 {
		h := hops[0]
		part := d.in(s.at(h.Package, h.At))
		stmt := safety.First{Expr: h.At}.Statement()
		// One copy of a string serves all that follow it, such as a map's key and its value.
		var shared []flow.Cursor
		v := part.Var(h.At.Node().(ast.Expr))
		serves := flow.IsLocal(v) && flow.IsString(v.Type()) && inspect.IsStatement(stmt) && part.Fixed(v, stmt)
		hops = slices.DeleteFunc(hops, func(other inspect.Hop) bool {
			same := other.At == h.At || serves && other.Package == h.Package &&
				part.Var(other.At.Node().(ast.Expr)) == v && safety.Tail{From: stmt}.Contains(other.At)
			if same {
				shared = append(shared, other.At)
			}
			return same
		})
		part.copyValue(shared, stmt)
	}
	return d
}

// hopToCopy returns the first cold string or slice on a leak's trail that can be copied, or else the first that cannot.
func (s *site) hopToCopy(leak inspect.Leak) (found inspect.Hop, ok bool) {
	for i, h := range leak.Trail {
		e, _ := h.At.Node().(ast.Expr)
		t := h.Package.Underlying(e)
		if !h.Cold || h.Depth != 0 || !flow.IsString(t) && !flow.Is[*types.Slice](t) {
			continue
		}
		if next := leak.Trail[min(i+1, len(leak.Trail)-1)]; next.At == h.At.Parent() && flow.Is[*ast.SliceExpr](next.At.Node()) {
			continue // a part is less to copy
		}
		there := s.at(h.Package, h.At)
		if there.editable(e.Pos()) == nil && there.Holds(there.copyClaim(h.At)) {
			return h, true
		}
		if !ok {
			found, ok = h, true
		}
	}
	return found, ok
}

// copyClaim returns the claim of the plainest copy that will do for a string or slice.
func (s *site) copyClaim(value flow.Cursor) safety.Claim {
	if flow.IsString(s.Info.TypeOf(value.Node().(ast.Expr))) {
		return safety.ClonedString{Value: value}
	}
	forms := []safety.CopyForm{safety.CopyAsString, safety.CopyOrNil, safety.CopyAhead}
	if s.AtLeast(value, "go1.21") {
		forms = []safety.CopyForm{safety.CopyAsString, safety.CopyExact}
	}
	i := slices.IndexFunc(forms, func(f safety.CopyForm) bool { return s.Holds(safety.PrintedCopy{Value: value, Form: f}) })
	if i < 0 {
		i = len(forms) - 1
	}
	return safety.PrintedCopy{Value: value, Form: forms[i]}
}

// copyValue puts one copy in the place of some occurrences of a value, the first of which is in stmt.
func (d *draft) copyValue(values []flow.Cursor, stmt flow.Cursor) {
	e, claim := values[0].Node().(ast.Expr), d.copyClaim(values[0])
	d.claim(claim)
	text, pos := d.source(e), e.Pos()
	lines := fmt.Sprintf("// The copy keeps %s from escaping to the heap on other paths.", d.Text(e))
	fresh := func() string { return d.freshLocal(camel(cmp.Or(d.lastName(e), "value"), "copy"), stmt) }

	var copied string
	switch printed, isSlice := claim.(safety.PrintedCopy); {
	case !isSlice && d.AtLeast(stmt, "go1.18"):
		copied = d.qualifier("strings", pos) + ".Clone(" + text + ")"
	case !isSlice:
		copied = "string([]byte(" + text + "))"
	case printed.Form == safety.CopyAsString:
		copied = "string(" + text + ")"
	case printed.Form == safety.CopyExact:
		copied = d.qualifier("slices", pos) + ".Clone(" + text + ")"
	case printed.Form == safety.CopyOrNil:
		copied = fmt.Sprintf("append(%s(nil), %s...)", d.spell(d.Info.TypeOf(e), pos), text)
	default:
		copied = fresh()
		lines += fmt.Sprintf("\nvar %[1]s %[2]s\nif %[3]s != nil {\n%[1]s = append(%[2]s{}, %[3]s...)\n}",
			copied, d.spell(d.Info.TypeOf(e), stmt.Node().Pos()), text)
	}
	if len(values) > 1 {
		name := fresh()
		d.claim(safety.Ahead{Expr: e, Of: stmt})
		lines, copied = lines+"\n"+name+" := "+copied, name
	}
	d.before(stmt, lines)
	for _, value := range values {
		d.replace(value.Node(), copied)
	}
}
