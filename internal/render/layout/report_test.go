package layout_test

import (
	"fmt"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
	"gotoll/internal/render/layout"
)

// reportOf returns a report of some subjects.
func reportOf(subjects ...*report.Subject) *report.Report {
	r := report.New(nil)
	r.Subjects = subjects
	return r
}

func process(name string) *report.Subject {
	return &report.Subject{Name: name, Kind: model.Process, Metrics: metric.Set{}}
}

func benchmark(name string, iterations int64) *report.Subject {
	s := process(name)
	s.Kind = model.Benchmark
	s.Metrics.Count(metric.BenchIterations, iterations)
	return s
}

func TestADigestSumsUpTheTables(t *testing.T) {
	r, s := server()
	s.Metrics.Count(metric.GoroutinePeak, 40)
	says(t, layout.Brief(r), "900 started, 40 at once", "of Gets miss; most in main.buffers", "!items up to",
		"!still live")
	delete(s.Metrics, metric.GoroutinePeak)
	says(t, layout.Brief(r), "900 started", "!at once")
}

func TestFindingsPastTheFirstFewAreNamed(t *testing.T) {
	s := process("shop")
	for i := range 9 {
		s.Findings = append(s.Findings, report.Finding{
			Rule: "hot-allocation", At: &report.Location{File: "shop.go", Line: i + 1},
			Summary: fmt.Sprint("Summary ", i+1),
		})
	}
	says(t, layout.Brief(reportOf(s)), "Summary 3", "!Summary 4", "Also: hot-allocation at shop.go:4,",
		"shop.go:6, and 3 more")
	says(t, layout.Of(reportOf(s), false), "Summary 9", "!Also:")
}

func TestCaveatsThatDifferOnlyInFiguresAreSaidOnce(t *testing.T) {
	a, b, c := benchmark("A", 1), benchmark("B", 1), benchmark("C", 1)
	a.Caveats = []string{"It waited 1.4 s for a core."}
	b.Caveats = []string{"It waited 300 ms for a core.", "Probes: one is off."}
	c.Caveats = []string{"Probes: its table was full."}
	says(t, layout.Brief(reportOf(a, b, c)),
		"A: It waited 1.4 s for a core. The like holds for 1 more.", "!300 ms", "B: Probes: one is off.",
		"C: Probes: its table was full.")
}

func TestAComparison(t *testing.T) {
	r := fixture.Results("")["subjects"].(*report.Report) // only its first subject is in the base
	r.Subjects[0].ExitStatus = new(3)
	says(t, layout.Brief(r), "Now: exit status 3", "shop is not in the base", "Lines that changed")
	if got := read(t, layout.Brief(r))["text"]; strings.Count(got, "≈ sampled") != 1 || strings.Contains(got, "Try it") {
		t.Errorf("want one legend and no finding in\n%s", got)
	}
}
