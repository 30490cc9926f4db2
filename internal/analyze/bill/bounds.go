package bill

import (
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// markLowerBounds marks the totals that are known to lack some events.
func (b *biller) markLowerBounds() {
	for name, v := range b.subject.Metrics {
		switch group, _, _ := strings.Cut(string(name), "."); {
		case v.Basis != metric.Counted:
		case group == "alloc": // these are in the tables' header, which always has room
			v.AtLeast = v.AtLeast || lacksLastAllocations(b.Capture)
		case !slices.Contains([]string{"process", "load", "bench", "cpu"}, group): // the rest is in the tables
			v.AtLeast = v.AtLeast || b.End != nil && b.End.LostEvents > 0
		}
		b.subject.Metrics[name] = v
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
