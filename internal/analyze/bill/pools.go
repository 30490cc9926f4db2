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

// addPools makes a site of each pool, and charges its misses to the lines that called Get.
func (b *biller) addPools() {
	if !b.Has(model.ProbePool) {
		return
	}
	for name := range poolCounts(model.Pool{}) {
		b.startTotals(name)
	}
	sites := map[int64]*report.Site{}
	var largest int64
	for _, p := range b.Pools {
		var at model.Frame
		if len(p.Stack) > 0 {
			at = p.Stack[0]
		}
		s := b.site(report.PoolSite, at, p.Stack, p.ID)
		s.Name = p.Name
		sites[p.ID] = s
		for name, n := range poolCounts(p) {
			b.total(name, float64(n))
			count(name, n, s)
		}
		if p.ItemMax > 0 {
			raise(s, metric.PoolItemMax, p.ItemMax)
			largest = max(largest, p.ItemMax)
			b.subject.Metrics.Count(metric.PoolItemMax, largest)
		}
	}
	for _, put := range b.Puts {
		if s := sites[put.Pool]; s != nil && put.Size > 0 {
			s.ItemSizes = append(s.ItemSizes, report.ItemSize{UpTo: put.Size, Count: put.Count})
		}
	}
	callers := callerIndex{}
	for _, miss := range b.Misses {
		count(metric.PoolMisses, miss.Count, b.payer(miss.Sample))
		if s := sites[miss.Pool]; s != nil {
			callers.add(&s.Misses, miss)
		}
	}
	for _, put := range b.LargePuts {
		// Only the puts of the largest class of item.
		if s := sites[put.Pool]; s != nil && float64(put.Size) >= s.Values[metric.PoolItemMax] {
			callers.add(&s.LargePuts, put)
		}
	}
	for _, s := range sites {
		slices.SortStableFunc(s.Misses, func(a, b report.Caller) int { return cmp.Compare(b.Count, a.Count) })
	}
}

// A callerIndex finds a place in the lists of callers that are being built.
type callerIndex map[callerKey]int

type callerKey struct {
	list      *[]report.Caller
	at, yours model.Frame
}

// add counts calls in a list, which has one entry for each place.
func (index callerIndex) add(list *[]report.Caller, call model.PoolCall) {
	if len(call.Stack) == 0 {
		return
	}
	key := callerKey{list: list, at: call.Stack[0]}
	key.yours, _ = call.Stack.Yours()
	if _, listed := index[key]; !listed {
		index[key] = len(*list)
		*list = append(*list, report.Caller{At: report.LocationOf(key.at), Yours: yoursIn(call.Stack)})
	}
	(*list)[index[key]].Count += call.Count
}
