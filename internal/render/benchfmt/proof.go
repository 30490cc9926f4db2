// Package benchfmt writes results in Go's benchmark format, for benchstat.
package benchfmt

import (
	"io"
	"strings"

	"golang.org/x/perf/benchfmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// Runs writes a proof's runs. The key "side" tells them apart: benchstat -col side FILE.
func Runs(out io.Writer, p *report.Proof) error {
	units := [][2]string{
		{string(metric.ProcessWall), "sec/op"}, {string(metric.ProcessCPU), "cpu-sec/op"}, {string(metric.ProcessPeakRSS), "peak-rss-B"},
		{string(metric.LoadRate), "requests/s"}, {string(metric.LoadP50), "p50-sec"}, {string(metric.LoadP99), "p99-sec"},
	}
	w := benchfmt.NewWriter(out)
	for _, side := range []string{"before", "after"} {
		config := []benchfmt.Config{{Key: "side", Value: []byte(side), File: true}}
		for _, pair := range p.Runs {
			run := map[string]report.Run{"before": pair.Before, "after": pair.After}[side]
			results := []benchfmt.Result{{Name: benchfmt.Name("Workload"), Iters: 1}}
			for _, u := range units {
				if v, ok := run.Values[metric.Name(u[0])]; ok {
					results[0].Values = append(results[0].Values, benchfmt.Value{Value: v, Unit: u[1]})
				}
			}
			for _, b := range run.Benchmarks {
				name := benchfmt.Name(strings.Join(strings.Fields(strings.TrimPrefix(b.Name, "Benchmark")), "_"))
				results = append(results, benchfmt.Result{Name: name, Iters: b.Iterations, Values: []benchfmt.Value{{Value: b.Seconds, Unit: "sec/op"}}})
			}
			for _, r := range results {
				r.Config = config
				if err := w.Write(&r); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
