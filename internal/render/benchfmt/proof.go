// Package benchfmt writes results in Go's benchmark format, for benchstat.
package benchfmt

import (
	"io"
	"strings"

	"golang.org/x/perf/benchfmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// runUnits names each metric of a whole run as benchstat is to show it.
var runUnits = []struct {
	name metric.Name
	unit string
}{
	{metric.ProcessWall, "sec/op"}, {metric.ProcessCPU, "cpu-sec/op"}, {metric.ProcessPeakRSS, "peak-rss-B"},
	{metric.LoadRate, "requests/s"}, {metric.LoadP50, "p50-sec"}, {metric.LoadP99, "p99-sec"},
}

// Runs writes a proof's runs. The key "side" tells them apart: benchstat -col side FILE.
func Runs(out io.Writer, p *report.Proof) error {
	var before, after []benchfmt.Result
	for _, pair := range p.Runs {
		before = append(before, results("before", pair.Before)...)
		after = append(after, results("after", pair.After)...)
	}
	w := benchfmt.NewWriter(out)
	for _, r := range append(before, after...) {
		if err := w.Write(&r); err != nil {
			return err
		}
	}
	return nil
}

// results returns a line for the whole of a run, and one for each of its benchmarks.
func results(side string, run report.Run) []benchfmt.Result {
	config := []benchfmt.Config{{Key: "side", Value: []byte(side), File: true}}
	whole := benchfmt.Result{Config: config, Name: benchfmt.Name("Workload"), Iters: 1}
	for _, u := range runUnits {
		if v, ok := run.Values[u.name]; ok {
			whole.Values = append(whole.Values, benchfmt.Value{Value: v, Unit: u.unit})
		}
	}
	all := []benchfmt.Result{whole}
	for _, b := range run.Benchmarks {
		name := strings.Join(strings.Fields(strings.TrimPrefix(b.Name, "Benchmark")), "_")
		values := []benchfmt.Value{{Value: b.Seconds, Unit: "sec/op"}}
		all = append(all, benchfmt.Result{Config: config, Name: benchfmt.Name(name), Iters: b.Iterations, Values: values})
	}
	return all
}
