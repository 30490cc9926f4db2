package prove

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// Criteria say what makes a change better. The zero value is what gotoll prove goes by.
type Criteria struct {
	// Effect is the least change in CPU or wall time that is worth having, as a share. Zero is DefaultEffect.
	Effect float64
	// Memory, unless it is zero, is the peak resident memory in bytes that the change may take. More
	// memory then does not count against a change that gains, and one run past it makes a change worse.
	Memory int64
	// AnyOutput lets a change be better although the program prints something else.
	AnyOutput bool
	// Latency makes a load's p99 the one thing to gain. More CPU or memory still counts against a change.
	Latency bool
}

const (
	// DefaultEffect is above what the layout of two builds of one program can make them differ by.
	DefaultEffect = 0.05
	// AnyMemory is the Memory of a change that may take as much as it likes.
	AnyMemory = math.MaxInt64
)

// Judge gives a proof its verdict, its summary and the changes in its timed metrics.
// It goes by the proof's Runs, its SameOutput, and the Cause that ended the runs early, if any.
func Judge(p *report.Proof, c Criteria) {
	result, changes := c.compare(p.Runs)
	maps.Copy(p.Changes, changes)
	p.Pairs = len(p.Runs)
	p.Verdict = result.Verdict
	switch {
	case p.Cause == report.BeforeFails || p.Cause == report.NotBuiltIn:
		p.Verdict = report.Inconclusive
		p.SameOutput = nil
	case p.Cause == report.AfterFails:
		p.Verdict = report.Worse
		p.SameOutput = new(false)
	case c.overMemory(p):
		p.Verdict, p.Cause = report.Worse, report.OverMemory
	case p.Verdict == report.Better && p.OutputDiffers() && !c.AnyOutput:
		p.Verdict, p.Cause = report.Mixed, report.OtherOutput
	case p.Verdict != report.Inconclusive:
		p.Cause = "" // there was a verdict by the time that the proof was given up
	}
	c.summarize(p, result)
}

func (c Criteria) effect() float64 {
	if c.Latency {
		return cmp.Or(c.Effect, 2*DefaultEffect)
	}
	return cmp.Or(c.Effect, DefaultEffect)
}

// Goal returns the metric that a change is meant to lower.
func (c Criteria) Goal() metric.Name { return c.timedMetrics()[0].Name }

func (c Criteria) overMemory(p *report.Proof) bool {
	return c.Memory > 0 && p.HighestPeak() > float64(c.Memory)
}

// timedMetrics lists what plain builds give, each with its say in the verdict.
// Memory and latency must move further than CPU and time to matter.
func (c Criteria) timedMetrics() []stats.Metric {
	memory := stats.Traded
	if c.Memory > 0 {
		memory = stats.Allowed
	}
	effect, larger := c.effect(), max(c.effect(), 0.1)
	if c.Latency {
		return []stats.Metric{
			{Name: metric.LoadP99, Role: stats.Primary, Weight: 7, RelativeFloor: effect},
			{Name: metric.ProcessCPU, Role: stats.Secondary, Weight: 1, RelativeFloor: larger, Trade: stats.Traded, OnlyLoses: true},
			{Name: metric.ProcessPeakRSS, Role: stats.Secondary, Weight: 1, RelativeFloor: larger, AbsoluteFloor: 4 << 20, Trade: memory, OnlyLoses: true},
			{Name: metric.ProcessWall}, {Name: metric.LoadP50}, {Name: metric.LoadP90}, {Name: metric.LoadMax},
			{Name: metric.LoadRate}, {Name: metric.LoadRequests}, {Name: metric.LoadErrors},
		}
	}
	return []stats.Metric{
		{Name: metric.ProcessCPU, Role: stats.Primary, Weight: 6, RelativeFloor: effect},
		{Name: metric.ProcessWall, Role: stats.Primary, Weight: 2, RelativeFloor: effect},
		{Name: metric.ProcessPeakRSS, Role: stats.Primary, Weight: 1, RelativeFloor: larger, AbsoluteFloor: 4 << 20, Trade: memory},
		{Name: metric.LoadP99, Role: stats.Secondary, Weight: 1, RelativeFloor: larger},
		{Name: metric.LoadP50}, {Name: metric.LoadP90}, {Name: metric.LoadMax},
		{Name: metric.LoadRate}, {Name: metric.LoadRequests}, {Name: metric.LoadErrors},
	}
}

// series returns the timed metrics that some runs measured.
func (c Criteria) series(runs []report.Pair) (all []stats.Series) {
	for _, m := range c.timedMetrics() {
		s := stats.Series{Metric: m}
		for _, pair := range runs {
			old, hasOld := pair.Before.Values[m.Name]
			now, hasNow := pair.After.Values[m.Name]
			if hasOld && hasNow {
				s.Pairs = append(s.Pairs, stats.Pair{Before: old, After: now})
			}
		}
		// The peak of a very short run can go unseen; a few sightings must not hold up the verdict.
		if len(s.Pairs) > len(runs)/2 {
			all = append(all, s)
		}
	}
	return all
}

// compare returns what the statistics make of some runs, and the change in each timed metric.
func (c Criteria) compare(runs []report.Pair) (stats.Result, report.Changes) {
	series := c.series(runs)
	result := stats.Compare(series)
	changes := report.Changes{}
	for i, s := range series {
		found := result.Changes[i]
		change := report.Change{
			Before: found.Before, After: found.After, Ratio: found.Ratio, Low: found.Low, High: found.High,
			Unit: s.Name.Unit(), Basis: metric.Counted, Pairs: len(s.Pairs),
		}
		if change.Ratio != nil && change.Before > 0 {
			// The machine's speed drifts between pairs, so the median of the side after can contradict the pairs' ratio.
			change.After = change.Before * *change.Ratio
		}
		if s.Role != stats.Shown {
			change.Verdict = found.Verdict
		}
		changes[s.Name] = change
	}
	return result, changes
}

// promising reports whether some runs lean toward a worthwhile gain in CPU, time or memory.
func (c Criteria) promising(runs []report.Pair) bool {
	const nearly = 0.8
	return slices.ContainsFunc(c.series(runs), func(s stats.Series) bool {
		saving := stats.MedianOf(s.Pairs, func(p stats.Pair) float64 { return p.Before - p.After })
		return s.Role == stats.Primary && s.Ratio() < 1-nearly*s.RelativeFloor && saving > s.AbsoluteFloor
	})
}
