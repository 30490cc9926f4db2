package bill

import (
	"maps"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// markLowerBounds marks the totals that are known to lack some events.
func (b *biller) markLowerBounds() {
	var names []metric.Name
	if lacksLastAllocations(b.Capture) {
		names = append(names, metric.AllocBytes, metric.AllocObjects)
	}
	if b.End != nil && b.End.LostEvents > 0 {
		// The allocation totals are in the tables' header, which always has room.
		names = append(names,
			metric.GCCycles, metric.GCForced, metric.GCLimited, metric.GCPauseTotal, metric.GCPauseMax, metric.GCCPU,
			metric.GCAssistTime, metric.GCLiveMax, metric.GCHeapMax,
			metric.StackGrowths, metric.StackShrinks, metric.StackCopied, metric.StackSizeMax,
			metric.GoroutineCreated, metric.GoroutinePeak, metric.GoroutineAlive, metric.GoroutineBytes,
			metric.SchedSwitches, metric.PoolItemMax)
		names = slices.AppendSeq(names, maps.Keys(poolCounts(model.Pool{})))
		for _, kind := range model.EventKinds() {
			if kind.BilledWith != "" {
				names = append(names, kind.Metrics()...)
			}
		}
	}
	for _, name := range names {
		if v, known := b.subject.Metrics[name]; known {
			v.AtLeast = true
			b.subject.Metrics[name] = v
		}
	}
}

// lacksLastAllocations reports whether a process ended, or ran on, without the probes' exit hook. The
// runtime counts small objects only when a P gives up their span (see mcache.refill), so the hook must add the last.
func lacksLastAllocations(c *model.Capture) bool {
	switch end := c.End; {
	case end == nil || !c.Has(model.ProbeAlloc) || len(c.Inputs) > 0:
		return false
	case end.Flushed != nil:
		return !*end.Flushed
	case c.Totals.Has(metric.LoadRequests): // the counts stop before the process does
		return false
	default: // an older recording, in which these two signals ran no hook
		const killed, brokenPipe = 128 + 9, 128 + 13
		return end.Running || end.Signal != "" && end.Status != nil && (*end.Status == killed || *end.Status == brokenPipe)
	}
}
