package bill

import (
	"math"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// addAllocs charges sampled allocations to their call sites and to the user's lines.
func (b *biller) addAllocs() {
	var liveBytes, liveObjects, liveBefore float64
	variance := map[*report.Site]float64{} // of alloc.bytes
	type typedSite struct {
		site *report.Site
		name string
	}
	byType := map[typedSite]int64{} // bytes
	for _, a := range b.Allocs {
		liveBytes += float64(a.LiveBytes)
		liveBefore += float64(a.LiveBefore)
		liveObjects += float64(a.LiveObjects)
		at, ok := a.Stack.Caller()
		if !ok {
			continue
		}
		site := b.site(report.AllocSite, at, a.Stack, 0)
		typed := typedSite{site, a.TypeName()}
		byType[typed] += a.Bytes
		if byType[typed] > byType[typedSite{site, site.Name}] {
			site.Name = typed.name
		}
		for _, s := range []*report.Site{site, b.payer(a.Sample)} {
			add(metric.AllocBytes, float64(a.Bytes), metric.Sampled, s)
			add(metric.AllocObjects, float64(a.Objects), metric.Sampled, s)
			if b.HasLive {
				add(metric.AllocLiveBytes, float64(a.LiveBytes), metric.Sampled, s)
				add(metric.AllocLiveObjects, float64(a.LiveObjects), metric.Sampled, s)
			}
			if b.HasLiveBefore {
				add(metric.AllocLiveGrowth, float64(a.LiveBytes-a.LiveBefore), metric.Sampled, s)
			}
			if a.ShortLived+a.LongLived > 0 {
				add(metric.AllocShortLived, float64(a.ShortLived), metric.Sampled, s)
				add(metric.AllocLongLived, float64(a.LongLived), metric.Sampled, s)
			}
			if v := a.Variance(); s != nil && v > 0 {
				variance[s] += v
			}
		}
	}
	for s, v := range variance {
		s.Margins[metric.AllocBytes] = metric.Z95 * math.Sqrt(v)
	}
	if b.HasLive && len(b.Allocs) > 0 {
		b.subject.Metrics.Put(metric.AllocLiveBytes, liveBytes, metric.Sampled)
		b.subject.Metrics.Put(metric.AllocLiveObjects, liveObjects, metric.Sampled)
	}
	if b.HasLiveBefore {
		b.subject.Metrics.Put(metric.AllocLiveGrowth, liveBytes-liveBefore, metric.Sampled)
	}
}

// unsampled returns the bytes that the probes counted and their samples do not stand for, if chance cannot explain them.
func unsampled(c *model.Capture) float64 {
	const manySamples = 32 << 20 // bytes that give 64 samples at the default rate
	counted := c.Totals.Of(metric.AllocBytes)
	missed := counted
	for _, a := range c.Allocs {
		missed -= float64(a.Bytes)
	}
	if !c.Has(model.ProbeAlloc) || len(c.Inputs) > 0 || counted < manySamples || missed < counted*2/3 {
		return 0
	}
	return missed
}
