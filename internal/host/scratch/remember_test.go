package scratch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyTheSameGotollRecallsAValue(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("GOTOLL_CACHE", cache)
	var got int
	if Recall("n.json", &got) {
		t.Error("an empty cache recalled something")
	}
	Remember("n.json", 7)
	if !Recall("n.json", &got) || got != 7 {
		t.Errorf("recalled %d, want 7", got)
	}

	path := filepath.Join(cache, "n.json")
	entry, _ := os.ReadFile(path)
	os.WriteFile(path, []byte(strings.Replace(string(entry), identity(), "another", 1)), 0o600)
	if Recall("n.json", &got) {
		t.Error("another gotoll's value was recalled")
	}
}
