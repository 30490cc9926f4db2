package budget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// blamed is how many lines a broken budget names at most.
const blamed = 3

// drivers lists the metrics of lines that can explain the budget's, best first.
func (b Budget) drivers() []metric.Name {
	family, _, _ := strings.Cut(string(b.Metric), ".")
	switch {
	case family == "heap":
		return []metric.Name{metric.HeapHeld}
	case b.Metric == metric.MemoryStacks:
		return []metric.Name{metric.GoroutineBytes}
	case b.Metric == metric.MemoryFiles || b.Metric == metric.MemoryForeign || b.Metric == metric.MemoryLimit:
		return nil
	case family == "memory" || b.Metric == metric.ProcessPeakRSS || b.Metric == metric.GCLiveMax || b.Metric == metric.GCHeapMax:
		return []metric.Name{metric.AllocLiveBytes, metric.AllocBytes}
	case family == "wait" || family == "request":
		return []metric.Name{b.Metric, metric.WaitDelay}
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
func (b Budget) blame(s *report.Subject, per scale) []report.Blame {
	lines := []report.Blame{}
	for _, name := range b.drivers() {
		each := per.of(name)
		for _, kind := range []report.SiteKind{report.LineSite, report.GoroutineSite, report.PoolSite, report.AllocSite, report.HolderSite, report.WaitSite} {
			sites := s.SitesOf(kind)
			slices.SortStableFunc(sites, func(a, b *report.Site) int { return cmp.Compare(b.Values[name], a.Values[name]) })
			for _, site := range sites[:min(len(sites), blamed)] {
				if v := site.Values[name]; v > sites[0].Values[name]/20 {
					figure := unit.Figure(v/each.divisor, name.Unit(), site.Basis[name])
					lines = append(lines, report.Blame{At: *site.Owner(), Summary: fmt.Sprint(name, " ", figure, each.words())})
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
func (b Budget) blameChanges(changed []report.LineChange, per scale) []report.Blame {
	lines := []report.Blame{}
	for _, name := range b.drivers() {
		rise := func(l report.LineChange) float64 { return l.Changes[name].After - l.Changes[name].Before }
		sorted := slices.Clone(changed)
		slices.SortStableFunc(sorted, func(a, b report.LineChange) int { return cmp.Compare(rise(b), rise(a)) })
		for _, l := range sorted[:min(len(sorted), blamed)] {
			if rise(l) > 0 {
				summary := fmt.Sprint(name, ": ", describe(l.Changes[name], per.of(name)))
				lines = append(lines, report.Blame{At: *l.At(), Summary: summary})
			}
		}
		if len(lines) > 0 {
			break
		}
	}
	return lines
}
