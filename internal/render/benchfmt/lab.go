package benchfmt

import (
	"io"

	"golang.org/x/perf/benchfmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// Lab writes a line for each reading of each metric, and one for a metric that
// is worked out from others. Toolchains go side by side with benchstat -col toolchain FILE.
func Lab(out io.Writer, lab *report.Lab) error {
	units := map[metric.Unit]string{
		metric.Seconds: "ns/op", metric.Bytes: "B", metric.Count: "count", metric.Ratio: "ratio",
		metric.PerSecond: "requests/s",
	}
	w := benchfmt.NewWriter(out)
	for _, r := range lab.Results {
		var config []benchfmt.Config
		for _, c := range [][2]string{
			{"goos", lab.Machine.OS}, {"cpu", lab.Machine.CPU}, {"pkg", r.Experiment}, {"toolchain", r.Toolchain},
		} {
			if c[1] != "" {
				config = append(config, benchfmt.Config{Key: c[0], Value: []byte(c[1]), File: true})
			}
		}
		for _, row := range r.Rows {
			figure, ok := r.Metrics[row.Metric]
			if !ok {
				continue
			}
			values := figure.Samples
			if len(values) == 0 {
				values = []float64{figure.Value.Value}
			}
			for _, v := range values {
				if figure.Unit == metric.Seconds {
					v *= 1e9
				}
				line := benchfmt.Result{
					Config: config, Name: benchfmt.Name("Lab/" + row.Metric), Iters: 1,
					Values: []benchfmt.Value{{Value: v, Unit: units[figure.Unit]}},
				}
				if err := w.Write(&line); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
