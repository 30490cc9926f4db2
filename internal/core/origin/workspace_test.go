package origin

import (
	"os"
	"path/filepath"
	"testing"
)

func TestGOWORKMeansWhatItDoesToTheGoCommand(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"go.work": "use ./app\nuse ./lib\n", "app/go.mod": "module app\n", "lib/go.mod": "module lib\n"} {
		os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777)
		os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)
	}
	for value, want := range map[string]int{"": 2, "auto": 2, "off": 1, filepath.Join(dir, "go.work"): 2} {
		t.Setenv("GOWORK", value)
		if got := FindWorkspace(filepath.Join(dir, "app")).Modules; len(got) != want {
			t.Errorf("GOWORK=%s gives %v", value, got)
		}
	}
}
