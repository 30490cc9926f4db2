package fix

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/prove"
)

// Where tests are many, they first run when the proved edits are put together.
func TestAnEditThatBreaksTheTestsIsDroppedAlone(t *testing.T) {
	t.Setenv("GOTOLL_CACHE", t.TempDir())
	const source = "package app\n\nconst Tested = 1\n\nconst Free = 2\n"
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module app\n", "app.go": source,
		"app_test.go": "package app\nimport \"testing\"\nfunc TestIt(t *testing.T) { if Tested != 1 { t.Fail() } }\n",
	} {
		os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
	}
	proved := func(digit string, ratio float64) *edit {
		proof, at := report.NewProof(nil, "", ""), strings.Index(source, digit)
		proof.Changes[metric.ProcessCPU] = report.Change{Ratio: &ratio}
		file := rewrite.FileEdit{Path: filepath.Join(dir, "app.go"), Hash: rewrite.Hash([]byte(source)), Edits: []rewrite.TextEdit{{Start: at, End: at + 1, New: "9"}}}
		return &edit{Fix: &report.Fix{Proof: proof}, candidate: rewrite.Candidate{Files: []rewrite.FileEdit{file}}}
	}
	f := &fixer{
		Options: Options{Options: prove.Options{Dir: t.TempDir(), Notes: io.Discard, Progress: func(string) {}}}, Fixes: report.NewFixes(nil),
		workload: workload.Workload{Verb: workload.Test, Dir: dir}, probed: &repeat.Trial{Builder: new(workload.Builder)}, root: dir,
	}
	best, sound := proved("1", 0.5), proved("2", 0.9)
	if _, err := f.combine(t.Context(), []*edit{best, sound}); err != nil {
		t.Fatal(err)
	}
	if best.Kept || !strings.Contains(best.Reason, "TestIt") || !sound.Kept {
		t.Errorf("the best: kept %v%s\nthe other: kept %v%s", best.Kept, best.Reason, sound.Kept, sound.Reason)
	}
}
