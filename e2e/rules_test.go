package e2e

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/report"
)

const rulesDir = "testdata/rules"

// findings runs a case, and once more if the result is not the expected one: findings rest on samples, which a stall of the machine can bend.
func findings(t *testing.T, expected func([]report.Finding) bool, args ...string) []report.Finding {
	if all := runCase(t, args); expected(all) {
		return all
	}
	return runCase(t, args)
}

func runCase(t *testing.T, args []string) []report.Finding {
	cmd, result := prepare(t, rulesDir, "run", append([]string{"."}, args...)...)
	if args[0] == "gc-long-pause" {
		cmd.Env = append(os.Environ(), "GODEBUG=asyncpreemptoff=1")
	}
	cmd.Run()
	all := result().Findings
	for _, f := range all {
		t.Logf("%s %v: %s\n%s %s\n%s\n%s", f.Rule, f.At, f.Cost, f.Summary, f.Why, f.Action, f.Try)
	}
	return all
}

func TestRulesFireFirstAndSpareNearMisses(t *testing.T) {
	rules := map[string]string{"zeroing": "large-local", "concatenation": "growing-container"}
	for _, r := range rule.All() {
		rules[r.ID] = r.ID
	}
	says := map[string]string{
		"hot-allocation": "because it is returned", "loop-invariant": "package variable", "growing-container": "with a capacity of `n`",
		"large-local": "at most 64 KiB", "concatenation": "strings.Builder", "stack-growth": "inside main.descend",
		"pool-misses": "one pool for the life", "scheduler-churn": "on a channel", "gc-small-heap": "Set GOGC=", "gc-headroom": "Set GOGC=", "gc-limit-thrash": "GOMEMLIMIT=",
	}
	for fault, id := range rules {
		t.Run(fault, func(t *testing.T) {
			first := func(all []report.Finding) bool { return len(all) > 0 && all[0].Rule == id }
			all := findings(t, first, fault)
			if !first(all) {
				t.Fatal("the rule is not the first to fire")
			}
			f, line := all[0], ""
			if !slices.Contains([]string{"gc-small-heap", "gc-headroom", "gc-long-pause", "gc-limit-thrash"}, id) {
				line = marked(t, rulesDir, fault) + " @" + fault
			}
			if at := cmp.Or(f.At, new(report.Location)); line != "" && (!strings.HasPrefix(line, at.Position()+" ") || !strings.HasSuffix(at.Source, "@"+fault)) || line == "" && f.At != nil {
				t.Errorf("it is at %v, want %q", f.At, line)
			}
			if f.Cost == "" || f.Action == "" || !strings.Contains(f.Try, "run . "+fault) || !strings.Contains(f.Summary+f.Why+f.Action, says[fault]) {
				t.Errorf("it lacks a cost, an action, a command or the words %q", says[fault])
			}
			if slices.ContainsFunc(all[1:], func(other report.Finding) bool { return f.At != nil && other.At != nil && *other.At == *f.At }) {
				t.Error("one line has two findings")
			}
			quiet := func(all []report.Finding) bool {
				return !slices.ContainsFunc(all, func(f report.Finding) bool { return f.Rule == id })
			}
			if !quiet(findings(t, quiet, fault, "near")) {
				t.Error("the rule fires for the near miss")
			}
		})
	}
}

func TestHealthyProgramIsToldSo(t *testing.T) {
	out, err := command(rulesDir, "gotoll", "run", ".", "healthy").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "\nNothing is worth changing.\n") {
		t.Errorf("%v\n%s", err, out)
	}
}
