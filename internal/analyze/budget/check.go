package budget

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// Check holds each budget against every subject that has its metric. One that no subject has is broken.
func Check(budgets []Budget, subjects []*report.Subject) []report.Check {
	var checks []report.Check
	for _, b := range budgets {
		n := len(checks)
		for _, s := range subjects {
			if c, measured := b.check(s); measured {
				checks = append(checks, c)
			}
		}
		if len(checks) == n {
			checks = append(checks, b.unmeasured())
		}
	}
	return checks
}

// unmeasured returns the check of a budget whose metric is absent.
func (b Budget) unmeasured() report.Check {
	summary := fmt.Sprintf("%s was not measured", b.Metric)
	switch {
	case b.Relative && b.Per != "":
		summary += " for each " + b.Per + " on both sides"
	case b.Per == "request" || strings.HasPrefix(string(b.Metric), "load."):
		summary += " here, for it needs --load"
	case b.Per == "second":
		summary += " over a known time"
	case b.Per == "operation":
		summary += " for any benchmark"
	case b.Relative:
		summary += " on both sides"
	}
	return report.Check{Budget: b.Text, Summary: summary, Lines: []report.Blame{}}
}

func (b Budget) check(s *report.Subject) (c report.Check, measured bool) {
	c = report.Check{Budget: b.Text, Subject: s.Name, Lines: []report.Blame{}}
	v, measured := s.Metrics[b.Metric]
	work, noun := s.Metrics.Work()
	if wall := s.Metrics.Of(metric.ProcessWall); b.Per == "second" && wall > 0 {
		work, noun = wall, b.Per
	}
	if b.Per != "" && b.Per != noun || b.Relative && s.Change == nil {
		return c, false
	}
	if b.Relative {
		// Unless the base counts the same work, the change is one of totals.
		counter := map[string]metric.Name{"operation": metric.BenchIterations, "request": metric.LoadRequests}[b.Per]
		if _, both := s.Change.Changes[counter]; b.Per != "" && !both {
			return c, false
		}
		change, measured := s.Change.Changes[b.Metric]
		if c.Kept, c.Summary = b.allowsChange(change), describeChange(change); !c.Kept {
			c.Lines = b.blameChanges(s.Change.Lines)
			if r := change.Ratio; r != nil && unit.Change(*r) == unit.Change(b.Limit) {
				c.Summary += b.miss(*r, func(v float64) string { return unit.Percent(v) + " of the base" })
			}
		}
		if b.undecided(change) {
			c.Summary += "; the noise spans the limit, so the median decided"
		}
		return c, measured
	}
	each := ""
	if b.Per != "" {
		v.Value, each = v.Value/work, " for each "+noun
	} else if noun == "operation" && b.Metric.Adds() {
		each = fmt.Sprintf(" over %s (%s/op is for each)", unit.Counted(work, "iteration"), b.Metric)
	}
	if c.Kept, c.Summary = b.allows(v.Value), "it is "+unit.Figure(v.Value, v.Unit, v.Basis)+each; !c.Kept {
		c.Lines = b.blame(s)
		if figure := func(n float64) string { return unit.Figure(n, v.Unit, v.Basis) }; figure(v.Value) == figure(b.Limit) {
			c.Summary += b.miss(v.Value, figure)
		}
	}
	return c, measured
}

// miss says how far a value is past the limit, for one that prints the same as the limit.
func (b Budget) miss(v float64, figure func(float64) string) string {
	if b.isLimit(v) {
		return ""
	}
	return fmt.Sprintf(", which is %s %s the limit", figure(math.Abs(v-b.Limit)), map[bool]string{false: "over", true: "under"}[b.Floor])
}

// allowsChange reports whether a change keeps to a relative budget.
func (b Budget) allowsChange(c report.Change) bool {
	if c.Ratio == nil { // it rose from zero
		return b.allows(math.Inf(1))
	}
	return b.allows(*c.Ratio)
}

// describeChange words a change for a check's summary.
func describeChange(c report.Change) string {
	text := fmt.Sprintf("it went from %s to %s", unit.Figure(c.Before, c.Unit, c.Basis), unit.Figure(c.After, c.Unit, c.Basis))
	if c.Ratio != nil {
		text += ", " + unit.Change(*c.Ratio)
	}
	return text
}

// blamed is how many lines a broken budget names at most.
const blamed = 3

// drivers lists the metrics of lines that can explain the budget's, best first.
func (b Budget) drivers() []metric.Name {
	family, _, _ := strings.Cut(string(b.Metric), ".")
	switch {
	case b.Metric == metric.ProcessPeakRSS || b.Metric == metric.GCLiveMax || b.Metric == metric.GCHeapMax:
		return []metric.Name{metric.AllocLiveBytes, metric.AllocBytes}
	case b.Metric == metric.GCForced:
		return []metric.Name{b.Metric}
	case family == "gc" || family == "alloc" || b.Metric == metric.LoadRequestsPerGC:
		return []metric.Name{b.Metric, metric.AllocBytes}
	case family == "stack":
		return []metric.Name{b.Metric, metric.StackGrowths}
	case family == "goroutine":
		return []metric.Name{b.Metric, metric.GoroutineCreated}
	case family == "pool":
		return []metric.Name{b.Metric, metric.PoolMisses}
	case b.Metric == metric.LoadErrors || b.Metric == metric.LoadRequests || family == "bench":
		return nil
	}
	return []metric.Name{b.Metric, metric.TollTotal, metric.OwnCPU}
}

// blame returns the sites that have most of the budget's metric, or of what drives it.
func (b Budget) blame(s *report.Subject) []report.Blame {
	lines := []report.Blame{}
	for _, name := range b.drivers() {
		for _, kind := range []report.SiteKind{report.LineSite, report.GoroutineSite, report.PoolSite, report.AllocSite} {
			sites := s.SitesOf(kind)
			slices.SortStableFunc(sites, func(a, b *report.Site) int { return cmp.Compare(b.Values[name], a.Values[name]) })
			for _, site := range sites[:min(len(sites), blamed)] {
				if v := site.Values[name]; v > sites[0].Values[name]/20 {
					lines = append(lines, report.Blame{At: *site.Owner(), Summary: fmt.Sprint(name, " ", unit.Figure(v, name.Unit(), site.Basis[name]))})
				}
			}
			if len(lines) > 0 {
				return lines
			}
		}
	}
	return lines
}

// blameChanges returns the lines where the budget's metric, or what drives it, rose most.
func (b Budget) blameChanges(changed []report.LineChange) []report.Blame {
	lines := []report.Blame{}
	for _, name := range b.drivers() {
		rise := func(l report.LineChange) float64 { return l.Changes[name].After - l.Changes[name].Before }
		sorted := slices.SortedStableFunc(slices.Values(changed), func(a, b report.LineChange) int { return cmp.Compare(rise(b), rise(a)) })
		for _, l := range sorted[:min(len(sorted), blamed)] {
			if rise(l) > 0 {
				lines = append(lines, report.Blame{At: *l.At(), Summary: fmt.Sprint(name, ": ", describeChange(l.Changes[name]))})
			}
		}
		if len(lines) > 0 {
			break
		}
	}
	return lines
}

// Decided reports whether no relative budget's limit lies inside the confidence interval of a subject's change.
func Decided(budgets []Budget, subjects []*report.Subject) bool {
	for _, b := range budgets {
		for _, s := range subjects {
			if b.Relative && s.Change != nil && b.undecided(s.Change.Changes[b.Metric]) {
				return false
			}
		}
	}
	return true
}

// undecided reports whether a change is one of timed pairs, and its interval has values on both sides of the limit.
func (b Budget) undecided(c report.Change) bool {
	if c.Pairs == 0 || c.Probed || c.Ratio == nil {
		return false
	}
	return c.Low == nil || c.High == nil || b.allows(*c.Low) != b.allows(*c.High)
}
