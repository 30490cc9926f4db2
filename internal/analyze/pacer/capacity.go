package pacer

import (
	"cmp"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A Capacity says how many more goroutines like a program's own fit in a budget.
// It counts their stacks and bookkeeping, and not the heap that they would hold.
type Capacity struct {
	Each float64 // bytes, at the peak
	More float64
	// Scan and Cost are the bytes and seconds that all of those would add to each cycle, or zero if not known.
	Scan, Cost float64
}

// Capacity fills the room between a budget's limit and a tight one. It reports
// false if goroutines were not measured, or the program started none.
func (m *Model) Capacity(c *model.Capture, budget int64) (Capacity, bool) {
	peak, bytes := c.Totals.Of(metric.GoroutinePeak), c.Totals.Of(metric.GoroutineBytes)
	if peak < 2 || bytes == 0 {
		return Capacity{}, false
	}
	each := bytes / peak

	var cost, scanned float64
	var fullest model.Cycle // the one that scanned the most stack
	for _, cycle := range c.Cycles {
		if s := cycle.Scan; s != nil {
			cost, scanned = cost+costOf(cycle), scanned+float64(s.Heap+s.Stacks+s.Globals)
			if fullest.Scan == nil || s.Stacks > fullest.Scan.Stacks {
				fullest = cycle
			}
		}
	}
	var scanEach float64
	if scanned > 0 {
		// The runtime's own goroutines are scanned too: a few, and a mark worker for each P.
		goroutines := cmp.Or(goroutinesAt(c.Series, fullest.Start), peak) + float64(4+fullest.Procs)
		scanEach = min(float64(fullest.Scan.Stacks)/goroutines, each) + goroutineRecord
	}
	// What a goroutine gives the GC to scan needs room beside it as live heap does, or cycles run back to back.
	more := math.Floor(max(float64(m.LimitWithin(budget)-m.LeastLimit()), 0) / (each + (roomy-1)*scanEach))
	return Capacity{Each: each, More: more, Scan: more * scanEach, Cost: more * scanEach * cost / max(scanned, 1)}, true
}

// goroutineRecord is about the bytes of a runtime.g that the GC scans.
const goroutineRecord = 400

// goroutinesAt returns the larger of the counts on either side of a time, or zero if there is none.
func goroutinesAt(series []model.Point, at int64) (count float64) {
	i, _ := slices.BinarySearchFunc(series, at, func(p model.Point, at int64) int { return cmp.Compare(p.At, at) })
	for _, p := range series[max(i-1, 0):min(i+1, len(series))] {
		count = max(count, float64(p.Goroutines))
	}
	return count
}
