package bill

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Some of the toll is spent away from any line: by the GC's workers, and in the scheduler between
// goroutines. It is shared out among the lines that caused it, and its basis there is "modelled".

// A claim is a line's weight in sharing out a cost. A nil line stands for code that is not the user's.
type claim struct {
	line   *report.Site
	weight float64
}

// shareOut divides seconds of a part of the toll among lines, by their weights.
func shareOut(part metric.Name, seconds float64, claims []claim) {
	var sum float64
	for _, c := range claims {
		sum += c.weight
	}
	for _, c := range claims {
		if seconds > 0 && c.weight > 0 {
			add(part, seconds*c.weight/sum, metric.Modelled, c.line)
		}
	}
}

// shareOutGC charges background marking and sweeping to what makes cycles
// happen: forced cycles to the lines that forced them, and the rest to lines
// by the bytes that they allocated.
func (b *biller) shareOutGC(unowned map[metric.Name]float64) {
	var byBytes []claim
	for _, a := range b.Allocs {
		byBytes = append(byBytes, claim{b.payer(a.Sample), float64(a.Bytes)})
	}
	byBytes = append(byBytes, claim{weight: unsampled(b.Capture)})
	byCalls, forced := b.claims(b.ForcedGCs), ForcedShare(b.Cycles)
	for _, part := range backgroundParts() {
		shareOut(part, unowned[part]*forced, byCalls)
		shareOut(part, unowned[part]*(1-forced), byBytes)
	}
}

// ForcedShare returns the share of the GC's time that went to forced cycles.
func ForcedShare(cycles []model.Cycle) float64 {
	var forced, all float64
	for _, c := range cycles {
		all += float64(c.Cost())
		if c.Forced {
			forced += float64(c.Cost())
		}
	}
	if all == 0 {
		return 0
	}
	return forced / all
}

// shareOutScheduler charges the scheduler's time between goroutines to the
// lines at which they stopped, by their switches; and that of hand-offs to the
// lines that waited.
func (b *biller) shareOutScheduler(switching, handingOff float64) {
	shareOut(metric.TollScheduler, switching, b.claims(b.Resumes))
	shareOut(metric.TollScheduler, handingOff, b.claims(b.Handoffs))
}

// waiter is payer for a line at which a goroutine chose to wait.
func (b *biller) waiter(s model.Sample) *report.Site {
	if wasStopped(s.Stack) {
		return nil
	}
	return b.payer(s)
}

// claims weighs lines by their counts of some events.
func (b *biller) claims(events []model.Timed) (claims []claim) {
	for _, e := range events {
		claims = append(claims, claim{b.waiter(e.Sample), float64(e.Count)})
	}
	return claims
}
