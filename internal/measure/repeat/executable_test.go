package repeat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotoll/internal/measure/process"
)

func TestATimedExecutableIsNotTheBuildCachesFile(t *testing.T) {
	cached, kept := filepath.Join(t.TempDir(), "cached"), filepath.Join(t.TempDir(), "kept")
	os.WriteFile(cached, []byte("code"), 0o700)
	if err := os.Link(cached, kept); err != nil {
		t.Skip(err)
	}
	err := rewrite(kept)
	one, _ := os.Stat(cached)
	other, _ := os.Stat(kept)
	if text, _ := os.ReadFile(kept); err != nil || string(text) != "code" || os.SameFile(one, other) {
		t.Errorf("%v; it holds %q, or is still a link", err, text)
	}
}

func TestSameCodeLooksPastTheInputsOfABuild(t *testing.T) {
	built := func(content string) *Trial {
		path := filepath.Join(t.TempDir(), "app")
		os.WriteFile(path, []byte(content), 0o700)
		return &Trial{programs: []process.Program{{Path: path}}}
	}
	id := func(inputs, code string) string {
		return strings.Repeat(strings.Repeat(inputs, 20)+"/", 3) + strings.Repeat(code, 20)
	}
	for _, c := range []struct {
		one, other string
		same       bool
	}{
		{id("a", "x"), id("b", "x"), true},
		{id("a", "x"), id("a", "y"), false},
		{"no ID", "no ID", true},
		{"no ID", "no ID either", false},
	} {
		if got := built(c.one).SameCode(built(c.other)); got != c.same {
			t.Errorf("%s and %s: %v", c.one, c.other, got)
		}
	}
}
