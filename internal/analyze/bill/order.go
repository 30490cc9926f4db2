package bill

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// compareSites groups sites by kind and puts the most expensive first.
func compareSites(a, b *report.Site) int {
	kinds := []report.SiteKind{report.LineSite, report.AllocSite, report.GoroutineSite, report.PoolSite, report.HandoffSite}
	if a.Kind != b.Kind {
		return cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind))
	}
	for _, name := range rankedBy(a.Kind) {
		if c := cmp.Compare(b.Values[name], a.Values[name]); c != 0 {
			return c
		}
	}
	return cmp.Or(compareLocations(&a.At, &b.At), compareLocations(a.Owner(), b.Owner()), cmp.Compare(a.Name, b.Name))
}

// rankedBy returns the metrics that order the sites of a kind, the weightiest first.
func rankedBy(kind report.SiteKind) []metric.Name {
	switch kind {
	case report.LineSite:
		return []metric.Name{
			metric.TollTotal, metric.AllocBytes, metric.StackCopied, metric.SchedHandoffs, metric.PoolMisses, metric.OwnCPU,
		}
	case report.AllocSite:
		return []metric.Name{metric.AllocBytes, metric.AllocLiveBytes}
	case report.GoroutineSite:
		return []metric.Name{
			metric.StackCopied, metric.GoroutineBytes, metric.GoroutinePeak, metric.GoroutineAlive, metric.GoroutineCreated,
		}
	case report.PoolSite:
		return []metric.Name{metric.PoolMisses, metric.PoolGets}
	}
	return []metric.Name{metric.SchedHandoffs}
}

func compareLocations(a, b *report.Location) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}
