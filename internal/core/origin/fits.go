package origin

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"slices"
	"strings"

	"gotoll/internal/core/model"
)

// Fits reports whether a Go file can be the one that some frames were compiled
// from: each one's line lies in a function that its name mentions.
func Fits(file string, frames []model.Frame) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, file, nil, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	line := func(p token.Pos) int { return positions.PositionFor(p, false).Line }
	for _, f := range frames {
		// A closure has the names of the functions that it was written in and inlined into.
		words := strings.FieldsFunc(path.Base(f.Function), func(r rune) bool { return strings.ContainsRune(".()*[]-·", r) })
		if len(words) > 0 {
			words = words[1:] // the package
		}
		encloses := func(d ast.Decl) bool {
			if f.Line < line(d.Pos()) || f.Line > line(d.End()) {
				return false
			}
			if fn, ok := d.(*ast.FuncDecl); ok {
				return slices.Contains(words, fn.Name.Name)
			}
			return slices.Contains(words, "init") || slices.Contains(words, "glob") // a variable's initialiser
		}
		if f.Line > 0 && !slices.ContainsFunc(syntax.Decls, encloses) {
			return false
		}
	}
	return true
}
