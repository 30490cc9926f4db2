package rewrite

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// formatWithImports adds imports, drops those of unused that have lost their
// last use, and formats as gofmt does.
func formatWithImports(src string, add []string, unused []Import) (string, error) {
	fset := token.NewFileSet()
	// Object resolution tells a package's name from a local variable's.
	file, err := parser.ParseFile(fset, "", strings.ReplaceAll(src, "\r\n", "\n"), parser.ParseComments)
	if err != nil {
		return "", err
	}
	wasBare := func(decl ast.Decl) bool {
		d, ok := decl.(*ast.GenDecl)
		return ok && d.Tok == token.IMPORT && !d.Lparen.IsValid()
	}
	bare := slices.DeleteFunc(slices.Clone(file.Decls), func(decl ast.Decl) bool { return !wasBare(decl) })
	for _, path := range add {
		astutil.AddImport(fset, file, path)
	}
	for _, imp := range unused {
		if slices.ContainsFunc(file.Unresolved, func(id *ast.Ident) bool { return id.Name == imp.Name }) {
			continue
		}
		for _, spec := range slices.Clone(file.Imports) {
			switch {
			case spec.Path.Value != strconv.Quote(imp.Path):
			case spec.Name == nil:
				astutil.DeleteImport(fset, file, imp.Path)
			case spec.Name.Name == imp.Name:
				astutil.DeleteNamedImport(fset, file, imp.Name, imp.Path)
			}
		}
	}
	for _, decl := range bare {
		if d := decl.(*ast.GenDecl); len(d.Specs) == 1 {
			d.Lparen, d.Rparen = token.NoPos, token.NoPos
		}
	}
	var out bytes.Buffer
	if err := format.Node(&out, fset, file); err != nil {
		return "", err
	}
	// Positions are stale after a change of imports, which a second pass mends.
	formatted, err := format.Source(out.Bytes())
	return string(formatted), err
}

// keepLayout returns after, which is formatted, with the lines that no edit
// touched as they were in before: formatted or not, and with their line ends.
func keepLayout(before, after string) ([]byte, error) {
	crlf := strings.Count(before, "\r\n") == strings.Count(before, "\n")
	if crlf {
		before = strings.ReplaceAll(before, "\r\n", "\n")
	}
	tidy, err := format.Source([]byte(before))
	if err != nil {
		return nil, err
	}
	if base := string(tidy); base != before {
		// Both are changes to the formatted original: make ours, and undo gofmt's elsewhere.
		ours := lineEdits(base, after)
		edits := slices.Clone(ours)
		for _, undo := range lineEdits(base, before) {
			if !slices.ContainsFunc(ours, undo.overlaps) {
				edits = append(edits, undo)
			}
		}
		merged, err := splice(base, edits)
		// Sorting imports moves lines, which cannot always be undone by halves.
		if check, _ := format.Source([]byte(merged)); err == nil && string(check) == after {
			after = merged
		}
	}
	if crlf {
		after = strings.ReplaceAll(after, "\n", "\r\n")
	}
	return []byte(after), nil
}

// lineEdits turns a into b, a line at a time wherever the lines pair up.
func lineEdits(a, b string) (edits []TextEdit) {
	for _, hunk := range Hunks(a, b) {
		from, to := slices.Collect(strings.Lines(a[hunk.Start:hunk.End])), slices.Collect(strings.Lines(hunk.New))
		if len(from) != len(to) {
			edits = append(edits, hunk)
			continue
		}
		for i, line := range from {
			edits = append(edits, TextEdit{hunk.Start, hunk.Start + len(line), to[i]})
			hunk.Start += len(line)
		}
	}
	return edits
}
