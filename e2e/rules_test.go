package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/report"
)

// The rules are tested in their own package, on stored recordings of the program in rulesDir.
const (
	rulesDir   = "testdata/rules"
	storedRuns = "../internal/fixture/testdata/rules"
)

var recordRules = flag.Bool("record-rules", false, "make the stored recordings of the rules' faults again")

// TestRecordRules makes the stored recordings again, or those that -run picks. Use a quiet machine:
//
//	go test ./e2e -run 'RecordRules/pool-misses' -record-rules
//	go test ./internal/analyze/rule
//	go test ./internal/cli -run Golden -update
//
// To add one, give the program its fault and create an empty NAME.toll, or NAME-near.toll for the near miss.
func TestRecordRules(t *testing.T) {
	if !*recordRules {
		t.Skip("pass -record-rules")
	}
	dir, _ := filepath.Abs(storedRuns)
	paths, _ := filepath.Glob(filepath.Join(dir, "*.toll"))
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".toll")
		t.Run(name, func(t *testing.T) {
			fault, near := strings.CutSuffix(name, "-near")
			program := "."
			if fault == "close-body" || fault == "slow-requests" {
				program = "./" + fault
			}
			cmd := command(rulesDir, "gotoll", "run", "--record", path, program, fault)
			if near {
				cmd.Args = append(cmd.Args, "near")
			}
			if fault == "gc-long-pause" {
				cmd.Env = append(os.Environ(), "GODEBUG=asyncpreemptoff=1")
			}
			if out, err := cmd.CombinedOutput(); err != nil && name != "out-of-memory" {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}

// This rule goes by counts alone, so its finding does not depend on the machine or on chance.
func TestALiveRunGetsItsFinding(t *testing.T) {
	m := measure(t, rulesDir, "run", ".", "goroutine-pileup")
	i := slices.IndexFunc(m.Findings, func(f report.Finding) bool { return f.Rule == rule.GoroutinePileup })
	if i < 0 {
		t.Fatalf("the findings are %+v", m.Findings)
	}
	f := m.Findings[i]
	if f.At.Position() != marked(t, rulesDir, "goroutine-pileup") || f.Remedy != "end-goroutine" {
		t.Errorf("the finding is %s at %+v", f.Remedy, f.At)
	}
	want := slices.Concat([]string{"gotoll", "prove", "--base", "HEAD", "run"}, emulated(), []string{".", "goroutine-pileup"})
	if !slices.Equal(f.Command, want) {
		t.Errorf("the command is %q, want %q", f.Command, want)
	}
}
