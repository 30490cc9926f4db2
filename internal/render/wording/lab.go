package wording

import (
	"fmt"
	"math"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// LabLegend says how to read the lab's figures.
const LabLegend = "Each figure is the median of its repeats, each in a fresh process, ± at 95% confidence. ≈ timed, ~ modelled; other figures are counted. " +
	"A time from another machine holds within a factor of 2."

// ByExperiment groups results that are in order of experiment.
func ByExperiment(results []*report.LabResult) (groups [][]*report.LabResult) {
	for i, r := range results {
		if i == 0 || results[i-1].Experiment != r.Experiment {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}

// Held says how many of the claims that could be tested hold.
func Held(r *report.LabResult) string {
	var holds, tested int
	for _, c := range r.Claims {
		if c.Verdict == report.Holds {
			holds++
		}
		if c.Verdict != report.Untested {
			tested++
		}
	}
	switch {
	case len(r.Failed) > 0:
		return "failed"
	case tested == 0:
		return "-"
	}
	return fmt.Sprintf("%d of %d", holds, tested)
}

// LabFigure prints a measured figure closely, with its mark.
func LabFigure(v metric.Value) string {
	if v.Unit == metric.Count {
		return unit.Figure(v.Value, v.Unit, v.Basis)
	}
	return unit.Mark(v.Basis) + unit.Precise(v.Value, v.Unit)
}

// Spread prints a figure's margin, or the ends of an interval so wide that it may be lopsided.
func Spread(f report.Figure) string {
	switch size := math.Abs(f.Value.Value); {
	case f.Margin == 0:
		return ""
	case f.Margin > size/2:
		return "(" + unit.Precise(*f.Low, f.Unit) + " to " + unit.Precise(*f.High, f.Unit) + ")"
	case f.Unit == metric.Ratio:
		return "±" + strings.TrimSuffix(unit.Percent(f.Margin), "%")
	case f.Unit == metric.Count || f.Margin < size/1000:
		return "±" + unit.Format(f.Margin, f.Unit)
	default:
		return "±" + unit.Percent(f.Margin/size)
	}
}

// VerdictWords spells a claim's verdict.
func VerdictWords(v report.Verdict) string { return strings.ReplaceAll(string(v), "-", " ") }
