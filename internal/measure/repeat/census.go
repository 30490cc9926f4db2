package repeat

import (
	"slices"
	"strconv"
	"strings"

	"gotoll/internal/measure/process"
)

// CensusOf returns work that counts every allocation of some benchmarks, each over its Iterations.
func CensusOf(benchmarks []Benchmark) Work {
	return Work{Census: true, Limit: Patience, benchmarks: benchmarks}
}

// CensusIterations returns how many iterations to count of a benchmark whose first took some seconds.
func (t *Trial) CensusIterations(seconds float64) int {
	if n, err := strconv.Atoi(strings.TrimSuffix(t.benchtime(), "x")); err == nil && n > 0 {
		return n
	}
	return int(min(max(0.05/seconds, 1), 100))
}

// censusRuns returns the process, if any, that takes a census in one test binary. Without benchmarks to count, it runs one
// iteration of each. With some, the others still run, in their order, as one may rely on what another leaves behind.
// It has one P unless -cpu says otherwise, so that a pool's items are always in reach.
func (t *Trial) censusRuns(p process.Program, benchmarks []Benchmark) []process.Program {
	if !slices.ContainsFunc(p.Args, func(arg string) bool { return strings.HasPrefix(arg, "-test.cpu=") }) {
		p = withFlags(p, "-test.cpu=1")
	}
	p = withFlags(p, "-test.run=^$", "-test.count=1", "-test.benchtime=1x")
	if len(benchmarks) == 0 {
		return []process.Program{p}
	}
	p.Census = map[string]int{}
	for _, b := range benchmarks {
		if b.place == t.place(p) {
			p.Census[b.Name] = b.Iterations
		}
	}
	if len(p.Census) == 0 {
		return nil
	}
	return []process.Program{withFlags(p, "-test.count=2")}
}
