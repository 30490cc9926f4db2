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
// The choices are few, so that benchmarks can share a process.
func (t *Trial) CensusIterations(seconds float64) int {
	if n, err := strconv.Atoi(strings.TrimSuffix(t.benchtime(), "x")); err == nil && n > 0 {
		return n
	}
	switch {
	case seconds < 0.5e-3:
		return 100
	case seconds < 10e-3:
		return 10
	case seconds < 0.1:
		return 2
	}
	return 1
}

// censusRuns returns the processes that take a census in one test binary. Without benchmarks, there is one
// that runs a single iteration of each. Otherwise each runs twice, and the first time only warms it up.
// They have one P unless -cpu says otherwise, so that a pool's items are always in reach.
func (t *Trial) censusRuns(p process.Program, benchmarks []Benchmark) (runs []process.Program) {
	p.Census = len(benchmarks) > 0
	if !slices.ContainsFunc(p.Args, func(arg string) bool { return strings.HasPrefix(arg, "-test.cpu=") }) {
		p = withFlags(p, "-test.cpu=1")
	}
	if len(benchmarks) == 0 {
		return []process.Program{withFlags(p, "-test.run=^$", "-test.count=1", "-test.benchtime=1x")}
	}
	type group struct {
		iterations int
		procs      string
	}
	var groups []group
	patterns := map[group][]string{}
	for _, b := range benchmarks {
		if g := (group{b.Iterations, b.procs}); b.place == t.place(p) {
			if patterns[g] == nil {
				groups = append(groups, g)
			}
			patterns[g] = append(patterns[g], pattern(b.Name))
		}
	}
	for _, g := range groups {
		for some := range slices.Chunk(patterns[g], 200) { // an argument has a limit on its length
			runs = append(runs, withFlags(p, "-test.run=^$", "-test.count=2", "-test.cpu="+g.procs,
				"-test.benchtime="+strconv.Itoa(g.iterations)+"x", "-test.bench="+strings.Join(some, "|")))
		}
	}
	return runs
}
