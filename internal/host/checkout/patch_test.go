package checkout

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func edit(before, after string) string {
	return "--- " + before + "\n+++ " + after + "\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n"
}

func create(name string) string { return "--- /dev/null\n+++ " + name + "\n@@ -0,0 +1 @@\n+new\n" }

const unpatched, patched = "one\ntwo\n", "one\nthree\n"

func withPatch(t *testing.T, dir, text string) (*Overlay, error) {
	tmp := t.TempDir()
	write(t, tmp, files{"fix.patch": text})
	return WithPatch(t.Context(), dir, filepath.Join(tmp, "fix.patch"), tmp)
}

// contents returns what the overlay puts at each path under top.
func contents(top string, o *Overlay) files {
	got := files{}
	for path, backing := range o.Replace {
		rel, _ := filepath.Rel(top, path)
		got[filepath.ToSlash(rel)] = read(backing)
	}
	return got
}

func TestPatchForms(t *testing.T) {
	top := workspace(t)
	commit(t, top, files{
		"mod/go.mod": "module m\n", "mod/x.go": "committed", "mod/dos.go": "one\r\ntwo\r\n",
		"mod/cmd/y.go": unpatched, "mod/a b.go": unpatched, "same.go": unpatched, "mod/cmd/same.go": unpatched,
	})
	write(t, top, files{"mod/x.go": unpatched, "mod/untracked.go": unpatched})
	guard(t, top)

	x := files{"mod/x.go": patched}
	for name, c := range map[string]struct {
		patch string
		want  files
	}{
		"from the repository":  {"diff --git a/mod/x.go b/mod/x.go\n" + edit("a/mod/x.go", "b/mod/x.go"), x},
		"from the module":      {edit("a/x.go", "b/x.go"), x},
		"git, from the module": {"diff --git a/x.go b/x.go\n" + edit("a/x.go", "b/x.go"), x},
		"from here":            {edit("y.go", "y.go"), files{"mod/cmd/y.go": patched}},
		"no prefix":            {"diff --git mod/x.go mod/x.go\n" + edit("mod/x.go", "mod/x.go"), x},
		"dot prefix":           {edit("./x.go", "./x.go"), x},
		"two directories":      {edit("old/x.go\t2024-01-01 10:00:00 +0000", "new/x.go\t2024-01-01 10:00:00 +0000"), x},
		"backup":               {edit("x.go.orig", "x.go"), x},
		"a copy elsewhere":     {edit("x.go", "../copy/x.go"), x},
		"CRLF patch":           {strings.ReplaceAll(edit("a/x.go", "b/x.go"), "\n", "\r\n"), x},
		"no last newline":      {strings.TrimSpace(edit("a/x.go", "b/x.go")), x},
		"CRLF file":            {edit("a/dos.go", "b/dos.go"), files{"mod/dos.go": "one\r\nthree\n"}},
		"untracked file":       {edit("a/untracked.go", "b/untracked.go"), files{"mod/untracked.go": patched}},
		"space in a name":      {edit("a/a b.go\t", "b/a b.go\t"), files{"mod/a b.go": patched}},
		"diff means here":      {edit("a/same.go", "b/same.go"), files{"mod/cmd/same.go": patched}},
		"git means the top":    {"diff --git a/same.go b/same.go\n" + edit("a/same.go", "b/same.go"), files{"same.go": patched}},
		"new file":             {create("b/z.go"), files{"mod/cmd/z.go": "new\n"}},
		"new file from above":  {create("b/cmd/z.go"), files{"mod/cmd/z.go": "new\n"}},
		"new directory":        {create("sub/z.go"), files{"mod/cmd/sub/z.go": "new\n"}},
		"deletion":             {"--- a/x.go\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-one\n-two\n", files{"mod/x.go": missing}},
		"rename": {
			"diff --git a/mod/x.go b/mod/z.go\nsimilarity index 100%\nrename from mod/x.go\nrename to mod/z.go\n",
			files{"mod/x.go": missing, "mod/z.go": unpatched},
		},
	} {
		o, err := withPatch(t, filepath.Join(top, "mod/cmd"), c.patch)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := contents(top, o); !maps.Equal(got, c.want) || len(o.NotCompiled) > 0 {
			t.Errorf("%s: got %q and %q, want %q", name, got, o.NotCompiled, c.want)
		}
	}
}

func TestPatchBesideItsModule(t *testing.T) {
	top := workspace(t)
	commit(t, top, files{"examples/m/x.go": unpatched, "examples/m/fix.patch": edit("a/x.go", "b/x.go")})
	// A temporary directory inside a repository must not make git skip the files.
	o, err := WithPatch(t.Context(), top, "examples/m/fix.patch", filepath.Join(top, "examples"))
	must(t, err)
	if got := contents(top, o); !maps.Equal(got, files{"examples/m/x.go": patched}) {
		t.Errorf("got %q", got)
	}
}

func TestPatchBuildsOutsideARepository(t *testing.T) {
	needUnix(t)
	top := workspace(t)
	write(t, top, files{
		"real/go.mod":   "module m\ngo 1.22\n",
		"real/main.go":  "package main\nimport _ \"embed\"\n//go:embed page.txt\nvar page string\nfunc main() { print(page) }\n",
		"real/page.txt": unpatched,
	})
	dir := filepath.Join(top, "link")
	must(t, os.Symlink("real", dir))
	guard(t, top)

	o, err := withPatch(t, dir, edit("a/page.txt", "b/page.txt")+create("b/testdata/in.go")+
		"--- /dev/null\n+++ b/added.go\n@@ -0,0 +1,2 @@\n+package main\n+func init() { println(\"added\") }\n")
	must(t, err)
	if want := []string{"page.txt", "testdata/in.go"}; !slices.Equal(o.NotCompiled, want) {
		t.Errorf("not compiled: %q, want %q", o.NotCompiled, want)
	}
	text, err := json.Marshal(map[string]any{"Replace": o.Replace})
	must(t, err)
	tmp := t.TempDir()
	write(t, tmp, files{"overlay.json": string(text)})
	if got := command(t, dir, "go", "run", "-overlay", filepath.Join(tmp, "overlay.json"), "."); got != "added\n"+patched {
		t.Errorf("printed %q", got)
	}
}

func TestPatchErrors(t *testing.T) {
	top := workspace(t)
	dir := filepath.Join(top, "m")
	write(t, top, files{"m/go.mod": "module m\n", "m/x.go": unpatched, "m/done.go": patched, "m/other.go": "else\n", "x.go": unpatched})
	guard(t, top)
	for _, c := range []struct{ patch, want string }{
		{" \n", "is empty"},
		{"package main\n", "not a patch"},
		{"--- a/x.go\n+++ b/x.go\n@@ -1,9 +1,9 @@\n one\n", "corrupt patch"},
		{edit("a/other.go", "b/other.go"), "git says: patch failed: other.go:1"},
		{edit("a/absent.go", "b/absent.go"), "git says: absent.go"},
		{edit("a/done.go", "b/done.go"), "applied already"},
		{edit("../x.go", "../x.go"), "outside the tree"},
		{edit("a/../x.go", "b/../x.go"), "outside the tree"},
		{create(filepath.ToSlash(filepath.Join(top, "z.go"))), "outside the tree"},
		{"diff --git a/x.go b/x.go\nold mode 100644\nnew mode 100755\n", "changes no file's content"},
	} {
		_, err := withPatch(t, dir, c.patch)
		wantError(t, err, c.want)
	}
	_, err := WithPatch(t.Context(), dir, "absent.patch", t.TempDir())
	wantError(t, err, "absent.patch")

	t.Setenv("PATH", "")
	_, err = withPatch(t, dir, edit("a/x.go", "b/x.go"))
	wantError(t, err, "install git")
}

// Windows PowerShell saves the output of git diff so.
func TestPatchInUTF16(t *testing.T) {
	dir := workspace(t)
	write(t, dir, files{"x.go": unpatched})
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edit("a/x.go", "b/x.go"))
	must(t, err)
	o, err := withPatch(t, dir, text)
	must(t, err)
	if got := contents(dir, o); !maps.Equal(got, files{"x.go": patched}) {
		t.Errorf("got %q", got)
	}
}
