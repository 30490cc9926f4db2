package bill

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

func poolCounts(p model.Pool) map[metric.Name]int64 {
	return map[metric.Name]int64{
		metric.PoolGets: p.Gets(), metric.PoolPrivate: p.Private, metric.PoolShared: p.Shared,
		metric.PoolStolen: p.Stolen, metric.PoolVictim: p.Victim, metric.PoolMisses: p.Misses,
		metric.PoolPuts: p.Puts, metric.PoolDropped: p.Dropped,
	}
}

func (b *biller) addPools() {
	if !b.Has(model.ProbePool) {
		return
	}
	for name := range poolCounts(model.Pool{}) {
		b.startTotals(name)
	}
	sites := map[int64]*report.Site{}
	for _, p := range b.Pools {
		var at model.Frame
		if len(p.Stack) > 0 {
			at = p.Stack[0]
		}
		s := b.site(report.PoolSite, at, p.Stack, p.ID)
		s.Name, sites[p.ID] = p.Name, s
		for name, n := range poolCounts(p) {
			b.total(name, float64(n))
			count(name, n, s)
		}
		if p.ItemMax > 0 {
			raise(s, metric.PoolItemMax, p.ItemMax)
			b.subject.Metrics.Count(metric.PoolItemMax, max(p.ItemMax, int64(b.subject.Metrics.Of(metric.PoolItemMax))))
		}
	}
	for _, put := range b.Puts {
		if s := sites[put.Pool]; s != nil && put.Size > 0 {
			s.ItemSizes = append(s.ItemSizes, report.ItemSize{UpTo: put.Size, Count: put.Count})
		}
	}
	for _, miss := range b.Misses {
		count(metric.PoolMisses, miss.Count, b.payer(miss.Sample))
		if s := sites[miss.Pool]; s != nil {
			s.Misses = b.addCaller(s.Misses, miss)
		}
	}
	for _, put := range b.LargePuts {
		// Only the puts of the largest class of item.
		if s := sites[put.Pool]; s != nil && float64(put.Size) >= s.Values[metric.PoolItemMax] {
			s.LargePuts = b.addCaller(s.LargePuts, put)
		}
	}
	for _, s := range sites {
		slices.SortStableFunc(s.Misses, func(a, b report.Caller) int { return cmp.Compare(b.Count, a.Count) })
	}
}

func (b *biller) addCaller(callers []report.Caller, call model.PoolCall) []report.Caller {
	if len(call.Stack) == 0 {
		return callers
	}
	c := report.Caller{At: report.LocationOf(call.Stack[0]), Yours: b.yours(call.Stack), Count: call.Count}
	for i, other := range callers {
		if other.At == c.At && (other.Yours == c.Yours || other.Yours != nil && c.Yours != nil && *other.Yours == *c.Yours) {
			callers[i].Count += c.Count
			return callers
		}
	}
	return append(callers, c)
}
