package holders

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	slashed "path"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/core/model"
)

// An executable does not say where a package variable is declared, nor which line fills a container.
// This file looks for those by name in the user's source. It finds nothing where the name is ambiguous.

// sources has the parsed files of the user's packages, by folder.
type sources map[string]*source

type source struct {
	fset  *token.FileSet
	dir   string // as a recording names it
	files []*ast.File
}

// sourceOf returns the package that a frame of the user's is in. It has no files if they cannot be read.
func (f *Finder) sourceOf(in model.Frame) *source {
	dir := slashed.Dir(in.File)
	if f.sources[dir] == nil {
		s := &source{fset: token.NewFileSet(), dir: dir}
		if file := f.process.Path(in.File); file != "" {
			names, _ := filepath.Glob(filepath.Join(filepath.Dir(file), "*.go"))
			for _, name := range names {
				if parsed, err := parser.ParseFile(s.fset, name, nil, parser.SkipObjectResolution); err == nil {
					s.files = append(s.files, parsed)
				}
			}
		}
		f.sources[dir] = s
	}
	return f.sources[dir]
}

// A target is a variable or a field to look for.
type target struct {
	name    string
	owner   string // the struct type of a field, without its package
	isSlice bool
	in      []string // for a local, the parts of its function's name
}

// place gives a holder its declaration and the lines that change it, or else those of the holder above.
func (f *Finder) place(h *model.Holder, p *path, above model.Holder) {
	h.SetAt, h.DeletedAt = above.SetAt, above.DeletedAt
	var t target
	home := h.At
	switch name, isLocal := strings.CutPrefix(p.label, ": "); {
	case isLocal:
		t = target{name: name, in: strings.Split(h.At.Function, ".")}
	case p.owner != "":
		owner, _, _ := strings.Cut(p.owner, "[")
		t, home = target{name: p.label[1:], owner: owner[strings.LastIndex(owner, ".")+1:]}, f.packageOf(p.owner)
	case p.parent == nil && p.kind != model.HoldsFrames && p.kind != model.HoldsDeferrals:
		t = target{name: h.At.Function[strings.LastIndex(h.At.Function, ".")+1:]}
		h.At.File = ""
		if declared := f.sourceOf(home).declaration(t.name); home.Yours && declared.Line > 0 {
			h.At.File, h.At.Line = declared.File, declared.Line
		}
	case p.kind == model.HoldsTail:
		h.SetAt = above.DeletedAt
	}
	if t.name == "" || !home.Yours {
		return
	}
	t.isSlice = h.Kind == model.HoldsSlice
	set, deleted := f.sourceOf(home).changes(t, h.Origins)
	if set.Line > 0 || h.Kind.IsContainer() {
		h.SetAt = set
	}
	h.DeletedAt = deleted
}

func (s *source) frame(n ast.Node) model.Frame {
	at := s.fset.Position(n.Pos())
	return model.Frame{File: slashed.Join(s.dir, filepath.Base(at.Filename)), Line: at.Line, Yours: true}
}

func (s *source) declaration(variable string) model.Frame {
	for _, file := range s.files {
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			for i := 0; ok && group.Tok == token.VAR && i < len(group.Specs); i++ {
				for _, name := range group.Specs[i].(*ast.ValueSpec).Names {
					if name.Name == variable {
						return s.frame(name)
					}
				}
			}
		}
	}
	return model.Frame{}
}

// A change is what a statement does to a target. A later one tells more of why it is large.
type change int

const (
	none change = iota
	shrinks
	assigns
	reslices // it assigns a piece of something else, which may be another name for the target
	adds
)

// changes returns the line that best explains what a target holds, and the first that takes something out of it.
func (s *source) changes(t target, origins []model.Origin) (set, deleted model.Frame) {
	var resliced model.Frame
	isAmbiguous, best := s.fieldsNamed(t.name) > 1, 0
	for _, file := range s.files {
		for _, decl := range file.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok || t.in != nil && !slices.Contains(t.in[1:], fn.Name.Name) || t.owner != "" && isAmbiguous && !mentions(fn, t.owner) {
				continue
			}
			for n := range ast.Preorder(fn) {
				kind, at := t.changeBy(n), s.frame(n)
				at.Function = file.Name.Name + "." + fn.Name.Name
				rank := 4 * int(kind)
				if !strings.HasSuffix(at.File, "_test.go") {
					rank += 2
				}
				if slices.ContainsFunc(origins, func(o model.Origin) bool { return s.isOn(fn, o.Stack) }) {
					rank++
				}
				if kind == shrinks && deleted.Line == 0 {
					deleted = at
				}
				if kind == reslices && t.isSlice && resliced.Line == 0 {
					resliced = at
				}
				if kind > shrinks && rank > best {
					set, best = at, rank
				}
			}
		}
	}
	return set, cmp.Or(deleted, resliced)
}

func (s *source) contains(fn *ast.FuncDecl, at model.Frame) bool {
	start := s.frame(fn)
	return start.File == at.File && start.Line <= at.Line && at.Line <= s.fset.Position(fn.End()).Line
}

func (s *source) isOn(fn *ast.FuncDecl, stack model.Stack) bool {
	return slices.ContainsFunc(stack, func(f model.Frame) bool { return s.contains(fn, f) })
}

// fieldsNamed counts the package's structs that have a field of some name.
func (s *source) fieldsNamed(name string) (n int) {
	for _, file := range s.files {
		for node := range ast.Preorder(file) {
			structure, ok := node.(*ast.StructType)
			for i := 0; ok && i < len(structure.Fields.List); i++ {
				if slices.ContainsFunc(structure.Fields.List[i].Names, func(id *ast.Ident) bool { return id.Name == name }) {
					n++
				}
			}
		}
	}
	return n
}

func mentions(n ast.Node, name string) bool {
	for n := range ast.Preorder(n) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name {
			return true
		}
	}
	return false
}

func (t target) is(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return t.owner == "" && e.Name == t.name
	case *ast.SelectorExpr:
		return t.owner != "" && e.Sel.Name == t.name
	case *ast.StarExpr:
		return t.is(e.X)
	}
	return false
}

func (t target) changeBy(n ast.Node) change {
	switch n := n.(type) {
	case *ast.SendStmt:
		if t.is(n.Chan) {
			return adds
		}
	case *ast.KeyValueExpr:
		if key, ok := n.Key.(*ast.Ident); ok && t.owner != "" && key.Name == t.name {
			return assigns
		}
	case *ast.CallExpr:
		adders := []string{"Store", "LoadOrStore", "PushBack", "PushFront", "Push", "Add", "Put", "Set", "Insert", "Write", "WriteString"}
		if method, ok := n.Fun.(*ast.SelectorExpr); ok && t.is(method.X) && slices.Contains(adders, method.Sel.Name) {
			return adds
		}
		if name, ok := n.Fun.(*ast.Ident); ok && name.Name == "delete" && !t.isSlice && len(n.Args) > 0 && t.is(n.Args[0]) {
			return shrinks
		}
	case *ast.AssignStmt:
		for i, left := range n.Lhs {
			if kind := t.assignedBy(left, n.Rhs[min(i, len(n.Rhs)-1)]); kind != none {
				return kind
			}
		}
	}
	return none
}

func (t target) assignedBy(left, right ast.Expr) change {
	if name, ok := right.(*ast.Ident); ok && name.Name == "nil" {
		return none
	}
	if element, ok := left.(*ast.IndexExpr); ok && t.is(element.X) {
		return adds
	}
	if !t.is(left) {
		return none
	}
	switch right := right.(type) {
	case *ast.SliceExpr:
		if t.is(right.X) {
			return shrinks
		}
		return reslices
	case *ast.CallExpr:
		if name, ok := right.Fun.(*ast.Ident); ok && name.Name == "append" {
			if _, removes := right.Args[0].(*ast.SliceExpr); removes {
				return shrinks
			}
			return adds
		}
	}
	return assigns
}
