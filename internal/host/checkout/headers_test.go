package checkout

import (
	"testing"
)

func TestPatchToAFileThatAnotherFolderIncludesIsRefused(t *testing.T) {
	dir := workspace(t)
	write(t, dir, files{
		"go.mod":  "module m\n",
		"main.go": "package main\n// #include \"shared/outer.h\"\n// #include \"own.h\"\nimport \"C\"\n",
		"own.h":   unpatched, "other/own.h": unpatched, "other/other.c": "#include \"own.h\"\n#include \"../tables/rows.inc\"\n",
		"shared/outer.h": "#include \"inner.h\"\n" + unpatched, "shared/inner.h": unpatched, "shared/README": unpatched,
		"tables/rows.inc": unpatched,
	})
	for name, refused := range map[string]bool{
		"own.h": false, "other/own.h": false, "shared/README": false, "shared/inner.h": true, "tables/rows.inc": true,
	} {
		_, err := withPatch(t, dir, edit("a/"+name, "b/"+name))
		if refused {
			wantError(t, err, "would read the unpatched file")
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRefSumsTheHeadersThatChanged(t *testing.T) {
	repo := workspace(t)
	commit(t, repo, files{"include/size.h": "1", "main.go": "a"})
	sumWith := func(changes files) string {
		write(t, repo, changes)
		return atRef(t, repo, "HEAD").Headers
	}
	if sum := sumWith(files{"main.go": "b"}); sum != "" {
		t.Errorf("no header changed, but the sum is %q", sum)
	}
	first, second := sumWith(files{"include/size.h": "2"}), sumWith(files{"include/size.h": "3"})
	if first == "" || first == second {
		t.Errorf("two changes have the sums %q and %q", first, second)
	}
}
