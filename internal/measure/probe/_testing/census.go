package testing

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// tollCensus gives the iterations to count of some benchmarks, by name. It is nil unless there is a census.
var tollCensus = sync.OnceValue(func() map[string]int {
	plan, err := os.ReadFile(runtime.TollCensusFile())
	if err != nil {
		return nil
	}
	iterations := map[string]int{}
	for line := range strings.Lines(string(plan)) {
		n, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		iterations[name], _ = strconv.Atoi(n)
	}
	return iterations
})

// tollPlan readies a repeat of a benchmark. In a census, the first only warms it up, and one that is not listed runs once.
func (b *B) tollPlan(name string, repeat uint) {
	if plan := tollCensus(); plan != nil {
		b.benchTime = durationOrCountFlag{n: max(plan[name], 1)}
		runtime.TollCount(plan[name] > 0 && repeat > 0)
	}
}

// tollReportTrial reports the single iteration that has come before a census, which shows the benchmark's set-up.
func (b *B) tollReportTrial(name string) {
	if tollCensus() != nil && b.N == 1 && b.benchTime.n > 1 {
		b.toll.report(name, BenchmarkResult{N: 1})
	}
}
