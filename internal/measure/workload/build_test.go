package workload

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gotoll/internal/host/toolchain"
)

// The cover tool reads a file on disk, and not what stands in for it.
func TestAnOverlayIsBuiltInThoughCoverageIsAskedFor(t *testing.T) {
	t.Setenv("GOTOLL_CACHE", t.TempDir())
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":     "module m\n",
		"main.go":    `package main; func main() { print("before") }`,
		"edited.txt": `package main; func main() { print("after") }`,
	} {
		os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
	}
	for name, w := range map[string]Workload{
		"by a flag":  {Flags: toolchain.Flags{"-cover"}},
		"by GOFLAGS": {Env: []string{"GOFLAGS=-covermode=count"}},
	} {
		w.Verb, w.Dir, w.Target = Build, dir, []string{"."}
		w.Flags = append(w.Flags, "-o=app.exe")
		w.Overlay = toolchain.Overlay{filepath.Join(dir, "main.go"): filepath.Join(dir, "edited.txt")}
		b, err := NewBuilder(t.Context(), w, false, t.TempDir(), io.Discard)
		if err == nil {
			err = b.Build(t.Context(), io.Discard, io.Discard)
		}
		if err != nil {
			t.Fatal(err)
		}
		if out, _ := exec.Command(filepath.Join(dir, "app.exe")).CombinedOutput(); string(out) != "after" || !b.DroppedCoverage {
			t.Errorf("%s: it prints %q, and DroppedCoverage is %v", name, out, b.DroppedCoverage)
		}
	}
}
