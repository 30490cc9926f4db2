package prove

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"

	"gotoll/internal/analyze/budget"
	"gotoll/internal/core/metric"
	"gotoll/internal/input/bench"
	"gotoll/internal/measure/repeat"
)

// benchmarkRun returns a run of 1,000 iterations of benchmarks, given the nanoseconds for each operation of each.
func benchmarkRun(nanos map[string]float64) *repeat.Outcome {
	o := &repeat.Outcome{Metrics: metric.Set{}, Stdout: new(repeat.Output), Stderr: new(repeat.Output)}
	for _, name := range slices.Sorted(maps.Keys(nanos)) {
		b := repeat.Benchmark{Timing: bench.Timing{Name: name, Iterations: 1000, Seconds: nanos[name] / 1e9}, Metrics: metric.Set{}}
		b.Metrics.Put(metric.ProcessWall, 1000*b.Seconds, metric.Counted)
		o.Metrics.Merge(b.Metrics)
		o.Benchmarks = append(o.Benchmarks, b)
	}
	return o
}

func TestASlowerBenchmarkIsNotHiddenByTheTotal(t *testing.T) {
	limit, _ := budget.Parse("process.wall/op<=+10%")
	p := newProver(Side{}, Side{}, Options{Budgets: []budget.Budget{limit}})
	for range 12 {
		p.addTimed([2]*repeat.Outcome{
			benchmarkRun(map[string]float64{"Big": 1e6, "Small": 100}),
			benchmarkRun(map[string]float64{"Big": 1e6, "Small": 150}),
		})
	}
	p.conclude()
	got := fmt.Sprintln(p.proof.Verdict, p.proof.Caveats)
	for _, c := range p.proof.Budgets {
		got += fmt.Sprintln(c.Subject, c.Kept, c.Summary)
	}
	want := `^no-difference \[Small takes 50% more time, which the total hides.*\]\n` +
		`Big true .*\nSmall false it went from 100 ns to 150 ns for each operation, \+50%\n$`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
