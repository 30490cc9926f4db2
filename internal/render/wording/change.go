package wording

import (
	"fmt"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// A Labelled is a metric with the words for it.
type Labelled struct {
	Name  metric.Name
	Label string
	// always shows it; the others are shown only when they moved.
	always bool
}

func changeRows() []Labelled {
	return []Labelled{
		{metric.ProcessCPU, "CPU", true}, {metric.ProcessWall, "time", true}, {metric.ProcessPeakRSS, "peak memory", true},
		{metric.LoadRate, "request rate", true}, {metric.LoadP50, "median latency", true}, {metric.LoadP99, "p99 latency", true},
		{metric.TollTotal, "runtime's CPU", false}, {metric.OwnCPU, "own work", false},
		{metric.AllocBytes, "allocated", true}, {metric.AllocObjects, "objects", true}, {metric.AllocLiveBytes, "still live", false},
		{metric.GCCycles, "GC cycles", true}, {metric.GCForced, "forced GCs", false}, {metric.GCPauseTotal, "GC pauses", false},
		{metric.LoadRequestsPerGC, "requests per GC", false}, {metric.GoroutineCreated, "goroutines", false},
		{metric.StackGrowths, "stack growths", false}, {metric.PoolMisses, "pool misses", false},
		{metric.SchedSwitches, "switches", false}, {metric.SchedHandoffs, "hand-offs", false},
	}
}

// ShownChanges lists the metrics worth a row, or all of them if every row is asked for.
func ShownChanges(changes report.Changes, all bool) (shown []Labelled) {
	listed := map[metric.Name]bool{}
	for _, row := range changeRows() {
		c, known := changes[row.Name]
		if listed[row.Name] = true; known && (row.always || all || moved(row.Name, c)) {
			shown = append(shown, row)
		}
	}
	for _, d := range metric.All() {
		if _, known := changes[d.Name]; known && all && !listed[d.Name] {
			shown = append(shown, Labelled{Name: d.Name, Label: string(d.Name)})
		}
	}
	return shown
}

// moved reports whether a change is large and steady enough for the first screen.
func moved(name metric.Name, c report.Change) bool {
	switch {
	case name == metric.AllocLiveBytes && max(c.Before, c.After) < 8<<20: // a few samples
		return false
	case c.Unit == metric.Count && c.Before == float64(int(c.Before)) && max(c.Before, c.After) < 10:
		return false
	case c.Ratio == nil:
		return true
	case c.Low != nil && c.High != nil && *c.Low <= 1 && *c.High >= 1:
		return false
	}
	return *c.Ratio < 0.8 || *c.Ratio > 1.25
}

// ChangeCells returns a change's values before and after, and its size.
func ChangeCells(c report.Change) []string {
	size := "from zero"
	if c.Ratio != nil {
		size = unit.Change(*c.Ratio)
	}
	return []string{unit.Figure(c.Before, c.Unit, c.Basis), unit.Figure(c.After, c.Unit, c.Basis), size}
}

// Interval prints a change's bounds, if it has both.
func Interval(c report.Change) string {
	if c.Low == nil || c.High == nil {
		return ""
	}
	return unit.Change(*c.Low) + " to " + unit.Change(*c.High)
}

// Method says how a proof was measured.
func Method(proof *report.Proof) string {
	text := fmt.Sprintf("Before: %s. After: %s. ", proof.Before, proof.After)
	if proof.SameOutput != nil && *proof.SameOutput {
		text += "Their output is the same. "
	}
	text += fmt.Sprintf("Times and memory are medians of %s of plain builds, with intervals of 95%% or more.", unit.Counted(float64(proof.Pairs), "shuffled pair"))
	if len(proof.Benchmarks) > 0 {
		text += " Each run has the same iterations; time is that of the benchmarks' timers, and CPU includes their set-up."
	}
	if c := proof.Changes[metric.GCCycles]; c.Probed {
		text += fmt.Sprintf(" The rest is from %s, with the range of the ratios; ≈ sampled, ~ modelled.", unit.Counted(float64(c.Pairs), "probed pair"))
	}
	return text
}

// Outcome sums up what came of the edits, and what to do next.
func Outcome(fixes *report.Fixes) string {
	kept := 0
	for _, f := range fixes.Fixes {
		if f.Kept {
			kept++
		}
	}
	switch {
	case len(fixes.Fixes)+len(fixes.Advice) == 0:
		return "There is no finding, so nothing to fix."
	case len(fixes.Fixes) == 0:
		return "No finding has an edit that gotoll can make safely."
	case kept == 0:
		return fmt.Sprintf("Kept none of %s.", unit.Counted(float64(len(fixes.Fixes)), "edit"))
	}
	next := "Add --write to make the change, or pipe this to git apply"
	if fixes.DiffDir != "." {
		next += " in " + fixes.DiffDir
	}
	if fixes.Written {
		next = "The files have been changed"
	}
	return fmt.Sprintf("Kept %d of %s. On the whole workload, %s: %s. %s.", kept, unit.Counted(float64(len(fixes.Fixes)), "edit"), fixes.Together.Verdict, CPUChange(fixes.Together), next)
}

// CPUChange prints a proof's change in CPU, with its interval.
func CPUChange(proof *report.Proof) string {
	c := proof.Changes[metric.ProcessCPU]
	if c.Ratio == nil {
		return "CPU not measured"
	}
	return fmt.Sprintf("CPU %s (%s)", unit.Change(*c.Ratio), Join(", ", Interval(c), unit.Counted(float64(proof.Pairs), "pair")))
}

// ChangedLine returns a line's position, and where it was if that is elsewhere.
func ChangedLine(l report.LineChange) string {
	switch position := l.At().Position(); {
	case l.After == nil:
		return position + " (before)"
	case l.Before != nil && l.Before.Position() != position:
		return position + " (was " + strings.TrimPrefix(l.Before.Position(), l.After.File) + ")"
	default:
		return position
	}
}

// LineChanges lists what became of a line's costs.
func LineChanges(l report.LineChange) string {
	var parts []string
	for _, row := range changeRows() {
		if c, ok := l.Changes[row.Name]; ok {
			cells := ChangeCells(c)
			parts = append(parts, fmt.Sprintf("%s %s → %s", row.Label, cells[0], cells[1]))
		}
	}
	return strings.Join(parts, ", ")
}
