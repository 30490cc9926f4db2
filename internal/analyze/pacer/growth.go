package pacer

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A Growth is a rise of the live heap, in bytes, that had not levelled off by a run's last cycle.
type Growth struct{ From, To float64 }

// GrowthOf returns the rise of a capture's live heap, or nil if it did not keep rising.
// It leaves out the first fifth of the time, in which any program fills its heap, and takes a
// rise to count if it is a quarter and 16 MiB in all, and goes on through each later part.
func GrowthOf(c *model.Capture) *Growth {
	if len(c.Cycles) < MinCycles {
		return nil
	}
	first, last := c.Cycles[0], c.Cycles[len(c.Cycles)-1]
	span := float64(last.Start - first.Start)
	// What was allocated during marking is left out of what is live, as it varies by chance.
	to := momentOf(last).live
	// floor returns the least that was live from a share of the way on, which a spike
	// does not raise, and the number of cycles in that time.
	floor := func(share float64) (least float64, cycles int) {
		least = to
		for _, cycle := range c.Cycles {
			if float64(cycle.Start-first.Start) >= share*span {
				least = min(least, momentOf(cycle).live)
				cycles++
			}
		}
		return least, cycles
	}
	from, _ := floor(0.2)
	middle, _ := floor(0.45)
	late, lateCycles := floor(0.75)
	step := (to - from) / 12

	large := to >= 1.25*from && to-from >= 16*mib
	// A pure leak doubles the time between cycles, so the last quarter may hold too few to show a rise.
	throughout := middle >= from+step && late >= middle+step && (lateCycles < 3 || to > late+step)
	// If cycles stopped early, so did allocation.
	stopped := span < c.Totals.Of(metric.ProcessWall)*1e9/3
	if !large || !throughout || stopped {
		return nil
	}
	return &Growth{from, to}
}
