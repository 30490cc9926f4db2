package budget

import (
	"fmt"
	"strings"
	"testing"

	"gotoll/internal/analyze/diff"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// verdicts returns a line for each check of a budget.
func verdicts(t *testing.T, text string, subjects ...*report.Subject) (lines string) {
	b, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range Check([]Budget{b}, subjects) {
		lines += fmt.Sprintf("%s kept=%v: %s", c.Subject, c.Kept, c.Summary)
		for _, l := range c.Lines {
			lines += " [" + l.Summary + "]"
		}
		lines += "\n"
	}
	return lines
}

func expect(t *testing.T, got string, want ...string) {
	t.Helper()
	if got != strings.Join(want, "\n")+"\n" {
		t.Errorf("got:\n%swant:\n%s", got, strings.Join(want, "\n"))
	}
}

// allocating returns a subject that allocates on one line. It is a benchmark if it has iterations.
func allocating(name string, iterations, bytes int64) *report.Subject {
	line := &report.Site{Kind: report.LineSite, Values: report.Values{}, Basis: map[metric.Name]metric.Basis{}}
	line.Add(metric.AllocBytes, float64(bytes), metric.Sampled)
	s := &report.Subject{Name: name, Kind: model.Process, Metrics: metric.Set{}, Sites: []*report.Site{line}}
	s.Metrics.Count(metric.AllocBytes, bytes)
	if iterations > 0 {
		s.Kind = model.Benchmark
		s.Metrics.Count(metric.BenchIterations, iterations)
	}
	return s
}

func TestABudgetHoldsForEachBenchmark(t *testing.T) {
	now := &report.Report{Subjects: []*report.Subject{
		allocating("Big", 3000, 30_000*3000), allocating("Small", 1e6, 818e6), allocating("Zero", 1e6, 16), allocating("New", 1e6, 900e6),
		allocating("binary", 0, 9e9),
	}}
	diff.Attach(now, &report.Report{Subjects: []*report.Subject{
		allocating("Big", 1000, 30_000*1000), allocating("Small", 2e6, 563*2e6), allocating("Zero", 1e6, 0), allocating("binary", 0, 1e9),
	}})
	for _, text := range []string{"alloc.bytes/op<=+5%", "alloc.bytes<=+5%"} {
		expect(t, verdicts(t, text, now.Subjects...),
			"Big kept=true: it went from 29 KiB to 29 KiB for each operation, 0%",
			"Small kept=false: it went from 563 B to 818 B for each operation, +45% "+
				"[alloc.bytes: it went from ≈563 B to ≈818 B for each operation, +45%]",
			"Zero kept=true: it went from 0 B to 0.000016 B for each operation, which is as little as the runtime allocates by itself")
	}
	expect(t, verdicts(t, "alloc.bytes/op<=850", now.Subjects[1], now.Subjects[3], now.Subjects[4]),
		"Small kept=true: it is 818 B for each operation",
		"New kept=false: it is 900 B for each operation [alloc.bytes ≈900 B for each operation]")
}

func TestALowerBoundKeepsNoCeiling(t *testing.T) {
	killed := allocating("killed", 0, 700)
	killed.Metrics[metric.AllocBytes] = metric.Value{Value: 700, Unit: metric.Bytes, Basis: metric.Counted, AtLeast: true}
	expect(t, verdicts(t, "alloc.bytes<=1000", killed), "killed kept=false: it is at least 700 B, and may be more, as not all of it was counted")
	expect(t, verdicts(t, "alloc.bytes<=100", killed), "killed kept=false: it is at least 700 B [alloc.bytes ≈700 B]")
	expect(t, verdicts(t, "alloc.bytes>=100", killed), "killed kept=true: it is at least 700 B")

	killed.Change = diff.Compare(allocating("whole", 0, 700), killed)
	expect(t, verdicts(t, "alloc.bytes<=+5%", killed),
		"killed kept=false: it went from 700 B to 700 B, 0%, but not all of it was counted on both sides")
}

func TestASubjectDoesNotPassOnTheFiguresOfItsPeers(t *testing.T) {
	silent, killed, log := allocating("Silent", 10, 0), allocating("killed", 0, 0), allocating("log", 0, 0)
	killed.Signal = "killed"
	for _, s := range []*report.Subject{silent, killed, log} {
		delete(s.Metrics, metric.AllocBytes)
	}
	expect(t, verdicts(t, "alloc.bytes/op<=64", allocating("Told", 10, 80), silent),
		"Told kept=true: it is 8 B for each operation", "Silent kept=false: alloc.bytes was not measured for it")
	expect(t, verdicts(t, "alloc.bytes<=100", allocating("whole", 0, 80), killed, log),
		"whole kept=true: it is 80 B", "killed kept=false: alloc.bytes was not measured for it")
}

func TestALimitInsideTheIntervalIsUndecided(t *testing.T) {
	b, _ := Parse("process.cpu<=+5%")
	for _, c := range []struct {
		low, high *float64
		decided   bool
	}{{new(0.9), new(1.05), true}, {new(1.06), new(1.2), true}, {new(0.9), new(1.2), false}, {nil, nil, false}} {
		change := report.Change{Ratio: new(1.0), Low: c.low, High: c.high, Pairs: 12}
		subjects := []*report.Subject{{Change: &report.Comparison{Changes: report.Changes{metric.ProcessCPU: change}}}}
		summary := Check([]Budget{b}, subjects)[0].Summary
		if Decided([]Budget{b}, subjects) != c.decided || strings.Contains(summary, "the median decided") == c.decided {
			t.Errorf("%+v: %s", c, summary)
		}
	}
}

func TestABrokenBudgetNamesLinesFromFewSamples(t *testing.T) {
	now := allocating("Small", 1000, 818_000)
	now.Change = diff.Compare(allocating("Small", 1000, 563_000), now)
	expect(t, verdicts(t, "alloc.bytes/op<=+5%", now),
		"Small kept=false: it went from 563 B to 818 B for each operation, +45% [alloc.bytes ≈818 B for each operation]")
}
