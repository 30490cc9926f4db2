package safety

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Paced claims that package main sets the GC percent, and changes it as the program runs. When cycles
// happen is left open by Go. But code that sets the percent or the limit itself would get another
// value back, or have its own overruled, so no package of the program may name those functions.
type Paced struct{}

func (Paced) prove(p *Prover) *Violation {
	if p.Types.Name() != "main" {
		return NoNewWork.violated("package %s is a library, and must leave the GC to its program", p.Types.Name())
	}
	for pkg := range packages.Postorder([]*packages.Package{p.Meta}) {
		isStandard := pkg.Module == nil && pkg != p.Meta
		if isStandard || pkg.Imports["runtime/debug"] == nil {
			continue
		}
		for _, path := range pkg.GoFiles {
			if name := p.gcSetterIn(path); name != "" {
				return SameValues.violated("%s/%s sets the GC itself, with %s", pkg.PkgPath, filepath.Base(path), name)
			}
		}
	}
	for _, file := range p.unseen() {
		if !file.isTest() && (file.mentions(setPercent) || file.mentions(setLimit)) {
			return SameValues.violated("%s, which is not part of this build, may set the GC itself", file.name)
		}
	}
	return nil
}

// The functions of runtime/debug that set the GC.
const setPercent, setLimit = "SetGCPercent", "SetMemoryLimit"

// gcSetterIn returns the one of those that a file names, unless it is a test, or "".
func (p *Prover) gcSetterIn(path string) string {
	text, loaded := p.Sources[path]
	if !loaded {
		text, _ = os.ReadFile(path)
	}
	file, _ := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
	if file == nil || strings.HasSuffix(path, "_test.go") {
		return ""
	}
	for n := range ast.Preorder(file) {
		if id, ok := n.(*ast.Ident); ok && (id.Name == setPercent || id.Name == setLimit) {
			return id.Name
		}
	}
	return ""
}
