// Overhead measures what the probes cost library code and bare loops, beside the standard CPU
// profiler and tracer, how much longer `gotoll run` takes than `go run`, and how
// much of that is for findings. Arguments pick some of its rows.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

const driver = "benchmarks/overhead/driver"

// A cost is what one run took.
type cost struct{ cpu, cycles, wall float64 }

func run(words ...string) cost {
	began := time.Now()
	out, state := harness.Run(driver, words...)
	c := cost{cpu: (state.UserTime() + state.SystemTime()).Seconds(), wall: time.Since(began).Seconds()}
	fmt.Sscan(string(out), &c.cycles)
	return c
}

// cpuIn returns the program's own CPU time from a report, as the run's includes gotoll's.
func cpuIn(path string) float64 {
	var r report.Report
	data, _ := os.ReadFile(path)
	if err := json.Unmarshal(data, &r); err != nil {
		log.Fatal(err)
	}
	return r.Subjects[0].Metrics.Of(metric.ProcessCPU)
}

// compare runs the variants in a new order each round, and prints each figure's median.
func compare(rounds int, variants []func() cost, figures ...func([]cost) float64) (row string) {
	values := make([][]float64, len(figures))
	for range rounds {
		costs := make([]cost, len(variants))
		for _, i := range rand.Perm(len(variants)) {
			costs[i] = variants[i]()
		}
		for i, figure := range figures {
			values[i] = append(values[i], figure(costs))
		}
	}
	for _, v := range values {
		row += "\t" + harness.Median(v)
	}
	return row
}

// cpuRatio and cycleRatio return figures that compare a variant with the first.
func cpuRatio(variant int) func([]cost) float64 {
	return func(c []cost) float64 { return c[variant].cpu / c[0].cpu }
}

func cycleRatio(variant int) func([]cost) float64 {
	return func(c []cost) float64 { return max(c[variant].cycles, 1) / max(c[0].cycles, 1) }
}

// waits gives pairs of commands, of which the second takes longer.
// The large module is x/tools, whose go/ssa has hot lines.
func waits(gotoll string) map[string][2][]string {
	large, _ := harness.Run(".", "go", "list", "-m", "-f", "{{.Dir}}", "golang.org/x/tools")
	// Without its cache of facts, as after an edit.
	afresh := []string{"sh", "-c", `rm -f "$GOTOLL_CACHE"/facts-*; exec "$@"`, "sh", gotoll, "run"}
	ssa := []string{"-C", strings.TrimSpace(string(large)), "./cmd/ssadump", "-build=N", "net/http", "go/types"}
	return map[string][2][]string{
		"wait":     {{"go", "run", ".", "json"}, {gotoll, "run", ".", "json"}},
		"findings": {slices.Concat(afresh, []string{"--no-source"}, ssa), slices.Concat(afresh, ssa)},
	}
}

func main() {
	rounds := flag.Int("rounds", 30, "shuffled rounds for each library")
	flag.Parse()
	libraries := flag.Args()
	if len(libraries) == 0 {
		libraries = []string{"yaml", "json", "gofmt", "html", "pool", "go", "wg.Go", "wait", "findings"}
	}
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	plain, probed, out := filepath.Join(dir, "plain"), filepath.Join(dir, "probed"), filepath.Join(dir, "report.json")
	harness.Run(driver, "go", "build", "-o", plain, ".")
	harness.Run(driver, gotoll, "build", "-o", probed, ".")

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "over plain\tgotoll CPU\tgotoll cycles\tpprof+trace CPU\tpprof+trace cycles")
	for _, library := range libraries {
		if commands, ok := waits(gotoll)[library]; ok {
			variants := []func() cost{func() cost { return run(commands[0]...) }, func() cost { return run(commands[1]...) }}
			compare(2, variants) // to warm the caches
			longer := func(c []cost) float64 { return c[1].wall - c[0].wall }
			fmt.Fprintln(table, library+", seconds more"+compare(*rounds, variants, longer))
			continue
		}
		variants := []func() cost{
			func() cost { return run(plain, library) },
			func() cost {
				c := run(gotoll, "run", "--no-source", "--out", out, probed, library)
				return cost{cpu: cpuIn(out), cycles: c.cycles}
			},
			func() cost { return run(plain, "-profile", library) },
		}
		fmt.Fprintln(table, library+compare(*rounds, variants, cpuRatio(1), cycleRatio(1), cpuRatio(2), cycleRatio(2)))
	}
}
