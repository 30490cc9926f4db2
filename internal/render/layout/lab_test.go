package layout_test

import (
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/render/layout"
)

func TestLabSideBySide(t *testing.T) {
	timed := func(low, mid, high float64) report.Figure {
		v := metric.Value{Value: mid, Unit: metric.Seconds, Basis: metric.Sampled, Margin: max(mid-low, high-mid)}
		return report.Figure{Value: v, Low: &low, High: &high}
	}
	lab := report.NewLab(report.Machine{OS: "linux", Cores: 2, GOMAXPROCS: 2}, 10)
	for _, experiment := range []string{"first", "second"} {
		common := report.LabResult{
			Experiment: experiment, Measures: "things", PublishedFor: "go1.6",
			Rows: []report.LabRow{
				{Metric: "a", Meaning: "steady", Published: "1 ns"}, {Metric: "b", Meaning: "wild"},
				{Metric: "c", Meaning: "fine print", Detail: true},
			},
		}
		now, then := common, common
		now.Toolchain, now.Advice = "new", []string{"Do this."}
		now.Metrics = map[metric.Name]report.Figure{
			"a": timed(95e-9, 100e-9, 102e-9), "b": timed(1e-6, 2e-6, 9e-6), "c": timed(1, 1, 1),
		}
		now.Claims = []report.Claim{
			{Claim: "It is quick", Verdict: report.DoesNotHold, Measured: "100 ns", HoldsIf: "2 ns or less"},
		}
		then.Toolchain, then.Claims = "old\x1b[2J", []report.Claim{{Verdict: report.Untested}}
		then.Skipped = []report.Omission{{Variant: "x", Reason: "too old"}, {Variant: "y", Reason: "too old"}}
		lab.Results = append(lab.Results, &now, &then)
	}
	says(t, layout.Brief(lab),
		"first 0 of 1 -", "steady ≈100 ns ±5% - 1 ns", "wild ≈2 µs (1 µs to 9 µs) -", "!fine print",
		"Published for go1.6:", "It is quick. To hold: 2 ns or less.", "new does not hold 100 ns",
		"new: Do this.", `[2J: x; y (too old)`)
	says(t, layout.Of(lab, false), "fine print")
}
