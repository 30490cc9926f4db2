package bill

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// siteOrder lists the kinds of site in the order of a report, each with the metrics that rank its sites.
var siteOrder = []struct {
	kind report.SiteKind
	by   []metric.Name // the weightiest first
}{
	{report.LineSite, []metric.Name{
		metric.TollTotal, metric.AllocBytes, metric.StackCopied, metric.SchedHandoffs, metric.PoolMisses, metric.OwnCPU,
	}},
	{report.AllocSite, []metric.Name{metric.AllocBytes, metric.AllocLiveBytes}},
	{report.GoroutineSite, []metric.Name{
		metric.StackCopied, metric.GoroutineBytes, metric.GoroutinePeak, metric.GoroutineAlive, metric.GoroutineCreated,
	}},
	{report.PoolSite, []metric.Name{metric.PoolMisses, metric.PoolGets}},
	{report.HandoffSite, []metric.Name{metric.SchedHandoffs}},
	{report.FunctionSite, []metric.Name{metric.OwnCPU, metric.OwnCPUBelow}},
	{report.HolderSite, []metric.Name{metric.HeapHeld, metric.HeapHeldAtEnd}},
	{report.WaitSite, []metric.Name{
		metric.WaitDelay, metric.WaitLock, metric.WaitSyscall, metric.WaitNetwork, metric.WaitChannel, metric.WaitSleep,
		metric.WaitGoroutines,
	}},
	{report.RouteSite, []metric.Name{metric.RequestP99}},
}

// sortedSites returns a subject's sites grouped by kind, the most expensive first.
func sortedSites(subject *report.Subject) []*report.Site {
	sorted := []*report.Site{}
	for _, order := range siteOrder {
		sites := subject.SitesOf(order.kind)
		costs := make(map[*report.Site][]float64, len(sites))
		for _, s := range sites {
			for _, name := range order.by {
				costs[s] = append(costs[s], s.Values[name])
			}
		}
		slices.SortFunc(sites, func(a, b *report.Site) int {
			if c := slices.Compare(costs[b], costs[a]); c != 0 {
				return c
			}
			return cmp.Or(compareLocations(&a.At, &b.At), compareLocations(a.Owner(), b.Owner()), cmp.Compare(a.Name, b.Name))
		})
		sorted = append(sorted, sites...)
	}
	return sorted
}

func compareLocations(a, b *report.Location) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}
