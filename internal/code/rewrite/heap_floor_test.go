package rewrite_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Each module in testdata/heap_floor has a file main.go, and main.go.golden unless it must be refused.
func TestHeapFloorMatchesGoldenFiles(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"plain", "old", "refused"} {
		dir := copyOf(t, filepath.Join("heap_floor", name))
		for _, change := range apply(t, candidates(t, dir)...) {
			golden := filepath.Join("testdata", "heap_floor", name, "main.go.golden")
			if *update {
				write(t, golden, string(change.After))
			}
			if diff := cmp.Diff(read(t, golden), string(change.After)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", golden, diff)
			}
		}
	}
}

// The programs print the GC percent at their start, with 100 MiB live, and after dropping that.
func TestHeapFloorFollowsTheHeap(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"plain", "old"} {
		dir := copyOf(t, filepath.Join("heap_floor", name))
		write(t, filepath.Join(dir, "main.go"), read(t, filepath.Join(dir, "main.go.golden")))
		write(t, filepath.Join(dir, "phases.go"), read(t, filepath.Join("testdata", "heap_floor", "phases.go")))
		run(t, dir, "go", "build", "-ldflags=-s -w", "-o", "floor.exe")
		for env, want := range map[string]string{
			"GOGC=": "500 100 500\n", "GOGC=50": "50 50 50\n", "GOMEMLIMIT=1GiB": "100 100 100\n",
		} {
			cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "floor.exe"))
			cmd.Env = []string{env}
			got, err := cmd.CombinedOutput()
			if string(got) != want || err != nil {
				t.Errorf("%s with %s printed %q, want %q: %v", name, env, got, want, err)
			}
		}
	}
}
