package rule

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

var update = flag.Bool("update", false, "write docs/rules.md")

// The manual's page is made from the rules, as `gotoll help` is.
func TestManualIsCurrent(t *testing.T) {
	const path, marker = "../../../docs/rules.md", "<!-- The rest is written by: go test ./internal/analyze/rule -update -->\n"
	page, _ := os.ReadFile(path)
	intro, _, _ := strings.Cut(string(page), marker)
	rules := slices.SortedFunc(slices.Values(All()), func(a, b Rule) int { return strings.Compare(a.ID, b.ID) })
	want := intro + marker + "\n| Rule | Fires when it matters that… |\n|---|---|\n"
	for _, r := range rules {
		want += fmt.Sprintf("| [%s](#%[1]s) | %s |\n", r.ID, r.Fires)
	}
	for _, r := range rules {
		language := map[bool]string{false: "go", true: "sh"}[strings.Contains(r.Before, "./")]
		want += fmt.Sprintf("\n## %s\n\n%s\n\nBefore:\n\n```%s\n%s\n```\n\nAfter:\n\n```%[3]s\n%[5]s\n```\n\n**It fires when:** %s\n\n**Leave it alone:** %s\n",
			r.ID, r.Mechanism, language, r.Before, r.After, r.Threshold, r.Leave)
	}
	if *update {
		os.WriteFile(path, []byte(want), 0o644)
	} else if string(page) != want {
		t.Error("docs/rules.md is out of date; run go test ./internal/analyze/rule -update")
	}
}

func TestRulesWithoutDataSayHowToGetIt(t *testing.T) {
	c := &model.Capture{}
	s := bill.Subject(c)
	if apply(s, c, &model.Recording{}, Machine{}); len(s.Findings) > 0 || len(s.Skipped) != len(All()) {
		t.Errorf("findings %v, and %d of %d rules skipped", s.Findings, len(s.Skipped), len(All()))
	}
	for _, skipped := range s.Skipped {
		if !strings.Contains(skipped.Reason, "gotoll run") {
			t.Errorf("%s: %s", skipped.Rule, skipped.Reason)
		}
	}
}

// Cycles a second apart, with so many MiB live.
func TestHeapGrowthShapes(t *testing.T) {
	for shape, c := range map[string]struct {
		live  []int64
		fires bool
	}{
		"a steady leak":       {[]int64{100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200, 210}, true},
		"a leak under spikes": {[]int64{100, 400, 120, 130, 400, 150, 160, 400, 180, 190, 200, 210}, true},
		"a cache that filled": {[]int64{10, 40, 70, 100, 130, 160, 190, 200, 200, 201, 200, 201}, false},
		"one load, half-way":  {[]int64{10, 10, 10, 10, 10, 10, 200, 200, 200, 200, 200, 200}, false},
		"a spike at the end":  {[]int64{100, 100, 300, 100, 100, 100, 300, 100, 100, 100, 100, 300}, false},
		"a trifle":            {[]int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, false},
	} {
		e := &evidence{Capture: new(model.Capture), subject: bill.Subject(new(model.Capture)), m: metric.Set{}}
		for i, mib := range c.live {
			e.Cycles = append(e.Cycles, model.Cycle{Start: int64(i) * 1e9, Live: mib << 20})
		}
		if fires := len(findHeapGrowth(e)) > 0; fires != c.fires {
			t.Errorf("%s: fires is %v", shape, fires)
		}
	}
}

func TestCommandsQuoteTheUsersWords(t *testing.T) {
	e := &evidence{command: []string{"run", ".", "two words", "it's", "$(id)", "-n=1", ""}}
	if got, want := e.workload(), `run . 'two words' 'it'\''s' '$(id)' -n=1 ''`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnEditIsNotProvedOnAnExecutable(t *testing.T) {
	for built, want := range map[bool]string{true: "run ./app", false: "run ./your/program"} {
		e := &evidence{Capture: &model.Capture{Info: model.Info{Built: built}}, command: []string{"run", "./app"}}
		if got := e.tryEdit(); !strings.HasSuffix(got, "--base HEAD "+want) {
			t.Errorf("built is %v: %s", built, got)
		}
	}
}

// The stack probe can fit a Go release that the goroutine probe does not, and no move then has a go statement.
func TestStackGrowthWithoutGoStatements(t *testing.T) {
	stack := model.Stack{{Function: "runtime.copystack", File: "runtime/stack.go"}, {Function: "main.work", File: "main.go", Line: 7, Yours: true}}
	c := &model.Capture{Info: model.Info{Probes: []model.Probe{model.ProbeCPU, model.ProbeStack}}}
	c.CPU = []model.Timed{{Sample: model.Sample{Stack: stack}, Count: 250, Nanos: 1e9}}
	s := bill.Subject(c)
	if apply(s, c, &model.Recording{}, Machine{}); len(s.Findings) != 1 || s.Findings[0].Rule != "stack-growth" {
		t.Errorf("findings %v", s.Findings)
	}
}
