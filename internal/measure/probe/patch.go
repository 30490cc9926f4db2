package probe

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
)

// A hook adds code to one declaration of the user's own copy of the standard
// library. It adds no line, so tracebacks and profiles keep their line numbers.
type hook struct {
	file, decl string
	anchor     string // for messages: what it looks for
	// match returns the edit to make at a node, if the node is its anchor.
	match func(f *sourceFile, n ast.Node) (edit, bool)
	// The anchor must be found exactly `of` times, and the one at index is used.
	index, of int
	// parameter, unless it is empty, takes the place of decl, index and of. The hook then goes in at
	// every anchor in the functions that declare this parameter, and there must be one.
	parameter string
	newer     bool // only some releases have the file, and the others do not need the hook
	// without, unless it is empty, lets the probe go in without this hook, and says what follows.
	without  string
	fallback *hook // to try if this one has no place
}

// An edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

func insert(f *sourceFile, at token.Pos, text string) edit {
	return edit{f.offset(at), f.offset(at), text}
}

// on returns a hook at the node of type N whose source starts with anchor.
func on[N ast.Node](file, decl, anchor string, change func(*sourceFile, N) edit) hook {
	return hook{file: file, decl: decl, anchor: anchor, of: 1, match: func(f *sourceFile, n ast.Node) (edit, bool) {
		if node, ok := n.(N); ok && bytes.HasPrefix(f.text[f.offset(n.Pos()):f.offset(n.End())], []byte(anchor)) {
			return change(f, node), true
		}
		return edit{}, false
	}}
}

func before(file, function, statement, code string) hook {
	return on(file, function, statement, func(f *sourceFile, s ast.Stmt) edit { return insert(f, s.Pos(), code+"; ") })
}

func after(file, function, statement, code string) hook {
	return on(file, function, statement, func(f *sourceFile, s ast.Stmt) edit { return insert(f, s.End(), "; "+code) })
}

// inside puts code at the start of an if statement's block.
func inside(file, function, statement, code string) hook {
	return on(file, function, statement, func(f *sourceFile, s *ast.IfStmt) edit {
		return insert(f, s.Body.Lbrace+1, code+";")
	})
}

// and adds to an if statement's condition.
func and(file, function, statement, condition string) hook {
	return on(file, function, statement, func(f *sourceFile, s *ast.IfStmt) edit {
		start, end := f.offset(s.Cond.Pos()), f.offset(s.Cond.End())
		return edit{start, end, fmt.Sprintf("(%s) && %s", f.text[start:end], condition)}
	})
}

func atStart(file, function, code string) hook {
	return on(file, function, "func", func(f *sourceFile, d *ast.FuncDecl) edit { return insert(f, d.Body.Lbrace+1, code+";") })
}

func atEnd(file, function, code string) hook {
	return on(file, function, "func", func(f *sourceFile, d *ast.FuncDecl) edit { return insert(f, d.Body.Rbrace, code) })
}

func rename(file, function, from, to string) hook {
	return on(file, function, from, func(f *sourceFile, id *ast.Ident) edit {
		return edit{f.offset(id.Pos()), f.offset(id.End()), to}
	})
}

// field adds to the end of a struct type, as assembly code knows the offsets of the other fields.
func field(file, structType, fields string) hook {
	return on(file, structType, structType+" struct", func(f *sourceFile, t *ast.TypeSpec) edit {
		return insert(f, t.End()-1, fields+";")
	})
}

func nth(n, of int, h hook) hook {
	h.index, h.of = n-1, of
	return h
}

// wherever puts a hook in all the functions of its file that have a parameter, as it is declared.
func wherever(parameter string, h hook) hook {
	h.parameter = parameter
	return h
}

func newer(h hook) hook {
	h.newer = true
	return h
}

func optional(without string, h hook) hook {
	h.without = without
	return h
}

func either(h, fallback hook) hook {
	h.fallback = &fallback
	return h
}

// A sourceFile is a parsed file of the standard library, with the edits chosen for it.
type sourceFile struct {
	text  []byte
	base  int
	decls map[string][]ast.Node // types, and functions and methods with bodies
	edits []edit
}

func parseSource(name string, text []byte) (*sourceFile, error) {
	set := token.NewFileSet()
	f := &sourceFile{text: text, base: set.Base(), decls: map[string][]ast.Node{}}
	tree, err := parser.ParseFile(set, name, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Body != nil {
				f.decls[decl.Name.Name] = append(f.decls[decl.Name.Name], decl)
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if t, ok := spec.(*ast.TypeSpec); ok {
					f.decls[t.Name.Name] = append(f.decls[t.Name.Name], t)
				}
			}
		}
	}
	return f, nil
}

func (f *sourceFile) offset(p token.Pos) int { return int(p) - f.base }

// scope returns the declarations in which a hook looks for its anchor.
func (f *sourceFile) scope(h hook) (found []ast.Node) {
	if h.parameter == "" {
		return f.decls[h.decl]
	}
	for _, decls := range f.decls {
		for _, decl := range decls {
			d, ok := decl.(*ast.FuncDecl)
			if ok && bytes.Contains(f.text[f.offset(d.Pos()):f.offset(d.Body.Pos())], []byte(h.parameter)) {
				found = append(found, d)
			}
		}
	}
	return found
}

// locate returns a hook's edits, or says why it has no certain place.
func (f *sourceFile) locate(h hook) ([]edit, error) {
	var found []edit
	for _, decl := range f.scope(h) {
		for n := range ast.Preorder(decl) {
			if e, ok := h.match(f, n); ok {
				found = append(found, e)
			}
		}
	}
	if h.parameter != "" && len(found) > 0 {
		return found, nil
	}
	if len(found) != h.of {
		return nil, fmt.Errorf("%s in %s has %q %d times, not %d", h.decl, h.file, h.anchor, len(found), h.of)
	}
	return found[h.index : h.index+1], nil
}

// patched returns the file with its edits made. Those at one place keep their order.
func (f *sourceFile) patched() []byte {
	slices.SortStableFunc(f.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out []byte
	done := 0
	for _, e := range f.edits {
		out = append(append(out, f.text[done:e.start]...), e.text...)
		done = e.end
	}
	return append(out, f.text[done:]...)
}
