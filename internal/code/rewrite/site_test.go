package rewrite

import (
	"go/ast"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/inspect"
	"gotoll/internal/host/toolchain"
)

func TestDraftEditsTheCalleeInAnotherPackage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":     "module m\n\ngo 1.26\n",
		"lib/lib.go": "package lib\n\ntype T[E any] struct{}\n\nfunc (T[E]) Name() string { return \"a\" }\n",
		"m_test.go":  "package m\n\nimport (\"m/lib\"; \"path\")\n\nvar _ = path.Base(lib.T[int]{}.Name())\n",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	tools, err := toolchain.Find(t.Context(), dir, os.Environ(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(dir, "m_test.go")
	pkgs, err := inspect.Load(t.Context(), inspect.Config{Go: tools}, []string{file})
	if err != nil {
		t.Fatal(err)
	}
	s, err := newSite(pkgs[file], Request{File: file, Line: 5})
	if err != nil {
		t.Fatal(err)
	}
	editCallee := func(i int) (Candidate, error) {
		there, id, err := s.declaration(typeutil.Callee(s.Info, s.calls()[i].Node().(*ast.CallExpr)))
		if err != nil {
			t.Fatal(err)
		}
		d, start := s.draft(), id.Parent().Node().(*ast.FuncDecl).Body.Lbrace+1
		part := d.in(there)
		part.insert(start, part.qualifier("runtime", start)+".GC();")
		return d.finish("test")
	}

	c, err := editCallee(0)
	if err != nil {
		t.Fatal(err)
	}
	changes, err := Apply(nil, c)
	if err != nil || len(changes) != 1 || !strings.Contains(string(changes[0].After), "import \"runtime\"\n") {
		t.Errorf("the changes are %s, %v; want lib.go with an import", changes, err)
	}
	if _, err := editCallee(1); err == nil || !strings.Contains(err.Error(), "not in your module") {
		t.Errorf("editing the standard library gave %v", err)
	}
}
