package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// qualifier returns the name of a standard package at pos, importing it if need be.
func (d *draft) qualifier(importPath string, pos token.Pos) string {
	means := d.packageName(importPath, pos)
	if means.Object == nil {
		d.imports = append(d.imports, newImport{d.path(pos), importPath})
	}
	d.claim(means)
	return means.Name
}

// packageName returns the claim under which code at pos can name a standard package.
func (s *site) packageName(importPath string, pos token.Pos) safety.Means {
	name, imported := s.importName(importPath, pos)
	return safety.Means{Name: cmp.Or(name, path.Base(importPath)), Pos: pos, Object: imported}
}

// importName returns the name and object by which the file at pos knows a package, if it imports it.
func (s *site) importName(importPath string, pos token.Pos) (string, types.Object) {
	for _, spec := range s.Syntax(pos).Imports {
		pkg := s.Info.PkgNameOf(spec)
		if pkg != nil && pkg.Imported().Path() == importPath && pkg.Name() != "_" && pkg.Name() != "." {
			return pkg.Name(), pkg
		}
	}
	return "", nil
}

// importsNamedIn returns the imports that a stretch of code refers to.
func (s *site) importsNamedIn(from, to token.Pos) (imports []Import) {
	ast.Inspect(s.Syntax(from), func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && from <= id.Pos() && id.End() <= to {
			if pkg, ok := s.Info.Uses[id].(*types.PkgName); ok {
				imports = append(imports, Import{pkg.Name(), pkg.Imported().Path()})
			}
		}
		return n != nil && n.Pos() < to && from < n.End()
	})
	return imports
}

// spell writes a type as code at pos must, or refuses.
func (d *draft) spell(t types.Type, pos token.Pos) string {
	text := types.TypeString(t, func(pkg *types.Package) string {
		name, _ := d.importName(pkg.Path(), pos)
		return name
	})
	got, err := types.Eval(d.Fset, d.Types, pos, text)
	if err != nil || !got.IsType() || !types.Identical(got.Type, t) {
		d.refuse("the type %s cannot be named at line %d", types.TypeString(t, (*types.Package).Name), d.Line(pos))
	}
	return text
}

// named counts the identifiers below root that are spelled name and could clash with a variable.
func named(root flow.Cursor, name string) (n int) {
	for cur, id := range flow.All[*ast.Ident](root) {
		if sel, ok := cur.Parent().Node().(*ast.SelectorExpr); id.Name == name && !(ok && sel.Sel == id) {
			n++
		}
	}
	return n
}

// freshLocal returns a name like base that is new to the declaration around cur.
func (d *draft) freshLocal(base string, cur flow.Cursor) string {
	name := numbered(base, func(name string) bool {
		return named(flow.Decl(cur), name) > 0 || d.Lookup(name, cur.Node().Pos()) != nil
	})
	d.declare(name, flow.Labelled(cur).Parent())
	return name
}

// declare records a name that the draft declares in a block, so that two
// candidates that declare it there are known to conflict.
func (d *draft) declare(name string, block flow.Cursor) {
	d.names = append(d.names, d.Fset.Position(block.Node().Pos()).String()+" "+name)
}

// freshGlobal returns a name like base that is new to the package on any
// platform, and that the code at the given positions would see.
func (d *draft) freshGlobal(base string, from ...token.Pos) string {
	return numbered(base, func(name string) bool {
		imports := func(f *ast.File) bool { return d.Info.Scopes[f].Lookup(name) != nil }
		hides := func(pos token.Pos) bool { return d.Lookup(name, pos) != nil }
		return d.IsDeclaredElsewhere(name) ||
			slices.ContainsFunc(d.Meta.Syntax, imports) || slices.ContainsFunc(from, hides)
	})
}

// numbered returns the first of base, base2, base3 and so on that is not taken.
func numbered(base string, taken func(string) bool) string {
	name := base
	for n := 2; token.IsKeyword(name) || taken(name); n++ {
		name = base + strconv.Itoa(n)
	}
	return name
}

// lastName is the last variable or field that e names, or "".
func (s *site) lastName(e ast.Expr) (name string) {
	for n := range ast.Preorder(e) {
		id, _ := n.(*ast.Ident)
		if obj := s.Info.Uses[id]; flow.Is[*types.Var](obj) || flow.Is[*types.Const](obj) && name == "" {
			name = id.Name
		}
	}
	return name
}

// camel joins words into an unexported name.
func camel(words ...string) (name string) {
	for _, word := range words {
		first, size := utf8.DecodeRuneInString(word)
		switch {
		case word == "":
		case name == "":
			// An initialism goes down whole: URLFor gives urlFor.
			rest := strings.TrimLeftFunc(word, unicode.IsUpper)
			capitals := len(word) - len(rest)
			if capitals > size && rest != "" && word[capitals-1] < utf8.RuneSelf {
				capitals--
			}
			name = strings.ToLower(word[:capitals]) + word[capitals:]
		default:
			name += string(unicode.ToUpper(first)) + word[size:]
		}
	}
	return name
}
