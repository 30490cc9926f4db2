package fix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotoll/internal/code/rewrite"
)

func TestWriteIsAllOrNothing(t *testing.T) {
	dir := t.TempDir()
	var changes []rewrite.Change
	for _, name := range []string{"a.go", "b.go"} {
		changes = append(changes, rewrite.Change{Path: filepath.Join(dir, name), Before: []byte("old"), After: []byte("new")})
	}
	contents := func() (all string) {
		for _, c := range changes {
			text, _ := os.ReadFile(c.Path)
			all += string(text) + " "
		}
		return all
	}
	os.WriteFile(changes[0].Path, []byte("old"), 0o640)
	os.WriteFile(changes[1].Path, []byte("theirs"), 0o644)
	if err := Write(changes); err == nil || !strings.Contains(err.Error(), "b.go has changed") || contents() != "old theirs " {
		t.Errorf("after a change by someone else: %v, and the files hold %s", err, contents())
	}
	os.WriteFile(changes[1].Path, []byte("old"), 0o644)
	err := Write(changes)
	info, _ := os.Stat(changes[0].Path)
	if entries, _ := os.ReadDir(dir); err != nil || contents() != "new new " || info.Mode().Perm() != 0o640 || len(entries) != 2 {
		t.Errorf("%v; the files hold %s, with mode %v, among %v", err, contents(), info.Mode(), entries)
	}
}
