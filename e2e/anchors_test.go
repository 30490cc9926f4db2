package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
)

// changedGo returns the flag for an overlay in which one statement of the standard library is spelled differently.
func changedGo(t *testing.T, file, statement, respelled string) string {
	root, _ := command(".", "go", "env", "GOROOT").Output()
	original, dir := filepath.Join(strings.TrimSpace(string(root)), "src", file), t.TempDir()
	text, _ := os.ReadFile(original)
	if !strings.Contains(string(text), statement) {
		t.Fatalf("%s lacks %q", original, statement)
	}
	os.WriteFile(filepath.Join(dir, "changed.go"), []byte(strings.ReplaceAll(string(text), statement, respelled)), 0o600)
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{original: filepath.Join(dir, "changed.go")}})
	os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600)
	return "-overlay=" + filepath.Join(dir, "overlay.json")
}

// Package probe tests that every anchor of a probe gives the same build, so one of each is run.
func TestNextGoRelease(t *testing.T) {
	needSlow(t)
	all := []metric.Name{metric.CPUSamples, metric.AllocBytes, metric.GCCycles, metric.GoroutineCreated, metric.StackGrowths, metric.SchedSwitches, metric.PoolGets}
	for _, c := range []struct {
		file, statement, respelled, note string
		absent                           []metric.Name
	}{
		{"runtime/proc.go", "\tgcinit()", "\t(gcinit)()", "", nil},
		{"runtime/signal_unix.go", "if flags&_SigKill != 0", "if 0 != flags&_SigKill", "A hook in sighandler does not fit", nil},
		{"runtime/signal_unix.go", "if validSIGPROF(", "if (validSIGPROF)(", "The cpu probe", all[:1]},
		{"runtime/mheap.go", "s.b = b", "(s.b) = b", "The alloc probe", all[1:2]},
		{"runtime/mgc.go", "if debug.gctrace > 0", "if 0 < debug.gctrace", "The gc probe", all[2:3]},
		{"runtime/runtime2.go", "type p struct", "type p  struct", "The goroutine probe", []metric.Name{all[3], all[5]}},
		{"runtime/stack.go", "copystack(gp, newsize)", "copystack(gp, (newsize))", "The stack probe", all[4:5]},
		{"runtime/proc.go", "casgstatus(gp, _Grunnable, _Grunning)", "casgstatus(gp, _Grunnable, (_Grunning))", "The sched probe", all[5:6]},
		{"sync/pool.go", "l, _ := p.pin()", "l, _ := (p).pin()", "The pool probe", all[6:]},
	} {
		t.Run(c.statement, func(t *testing.T) {
			m := measure(t, "testdata/anchors", "run", changedGo(t, c.file, c.statement, c.respelled), ".")
			if m.status != 0 || !m.says(c.note) || m.says("does not fit") != (c.note != "") {
				t.Errorf("status %d, caveats %q; want one with %q", m.status, m.Caveats, c.note)
			}
			for _, name := range all {
				if value, present := m.Metrics[name]; present == slices.Contains(c.absent, name) || present && value.Value == 0 {
					t.Errorf("%s = %v (present: %v)", name, value.Value, present)
				}
			}
		})
	}
}
