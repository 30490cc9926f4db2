package prove

import (
	"slices"
	"strings"

	"gotoll/internal/code/annotate"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/repeat"
)

// runtimeCaches are the functions under which the runtime allocates for itself, when it happens to need to.
var runtimeCaches = []string{
	"runtime.gcStart", "runtime.malg", "runtime.allgadd", "runtime.allocm", "runtime.acquireSudog", "runtime.buildTypeAssertCache",
	"runtime.buildInterfaceSwitchCache", "runtime.itabAdd", "runtime.(*timers).addHeap", "sync.(*Pool).pinSlow",
}

func isTheRuntimes(stack model.Stack) bool {
	caller, _ := stack.Caller()
	return caller.InRuntime() || slices.ContainsFunc(stack, func(f model.Frame) bool { return slices.Contains(runtimeCaches, f.Function) })
}

// linesOf returns what a benchmark allocated for each operation, by the user's line. What has no such
// line is at an empty location. It reports false if the probes did not count the benchmark whole.
//
// Its trial of one iteration, if it had one, is taken off. That leaves out any set-up that the timer includes.
func linesOf(b repeat.Benchmark, o *repeat.Outcome) (lines []*report.Site, whole bool) {
	runs := slices.DeleteFunc(slices.Clone(o.Recording.Captures), func(c *model.Capture) bool {
		return c.Kind != model.Benchmark || c.Name != b.Name || c.Package != b.Package
	})
	var operations float64
	byPosition := map[string]*report.Site{}
	for _, c := range runs {
		if !c.Has(model.ProbeCensus) || c.End.LostEvents > 0 {
			return nil, false
		}
		iterations, sign := c.Totals.Of(metric.BenchIterations), 1.0
		if iterations == 1 && len(runs) > 1 {
			sign = -1
		}
		operations += sign * iterations
		for _, a := range c.Allocs {
			if isTheRuntimes(a.Stack) {
				continue
			}
			at, _ := a.Stack.Yours()
			line := byPosition[at.Position()]
			if line == nil {
				line = &report.Site{At: report.LocationOf(at), Values: report.Values{}}
				byPosition[at.Position()], lines = line, append(lines, line)
			}
			line.Values[metric.AllocObjects] += sign * float64(a.Objects)
			line.Values[metric.AllocBytes] += sign * float64(a.Bytes)
		}
	}
	for _, line := range lines {
		for name, sum := range line.Values {
			line.Values[name] = max(sum, 0) / operations
		}
	}
	return lines, operations > 0
}

// quoteLines gives lines their text, by which those of the two sides are matched.
func quoteLines(lines []*report.Site, t *repeat.Trial, o *repeat.Outcome) {
	locations := make([]report.Location, len(lines))
	for i, line := range lines {
		locations[i] = line.At
	}
	sources := annotate.Sources(locations, func(name string) ([]byte, error) { return t.ReadFile(o.Files[name]) })
	for _, line := range lines {
		if source := sources[line.At.Position()]; source != nil {
			line.At.Source = strings.TrimSpace(source.Text)
		}
	}
}
