package pacer

import (
	"math"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// These were measured on the studied programs of benchmarks/tune.
const (
	heapOverhead    = 1.01      // memory mapped for each byte of heap: span ends and mark bits
	usualRuntime    = 5.5 * mib // the runtime's own structures, for an input that does not tell
	usualResident   = 2 * mib   // a program's code and data, likewise
	probeResident   = 0.6 * mib // the probes' tables, which a run without gotoll lacks
	untouchedTables = 1.5 * mib // of the runtime's structures: mapped, but never resident
)

// roomy is how many times the live heap a limit must leave for the heap.
// Below it the GC's cost climbs steeply, and the replay underestimates it.
const roomy = 1.5

// A footprint turns a heap's size into the process's.
type footprint struct {
	runtime float64 // what GOMEMLIMIT counts beside the heap: stacks and the runtime's structures
	outside float64 // resident but not the runtime's (code, data, cgo, mmap), less the runtime's untouched tables
	assumed bool    // outside was not measured
	// untouched is the part of the run's peak that counts as resident, but was not.
	untouched float64
}

// footprintOf measures what it can of a capture whose heap reached heapPeak bytes, and assumes the rest.
func footprintOf(c *model.Capture, heapPeak float64) footprint {
	var mapped, heap, roots float64
	for _, cycle := range c.Cycles {
		s := sizesOf(cycle)
		heap, roots = max(heap, s.end), max(roots, s.roots)
		if cycle.Memory != nil {
			mapped = max(mapped, float64(cycle.Memory.Mapped))
		}
	}
	f := footprint{runtime: usualRuntime + 2*roots, outside: usualResident, assumed: true}
	if mapped > 0 {
		f.runtime = max(mapped-heapOverhead*heap, mib)
	}
	if rss := c.Totals.Of(metric.ProcessPeakRSS); rss > 0 {
		if mapped > 0 {
			rss -= probeResident
		}
		f.fit(rss, heapPeak)
	}
	return f
}

// fit makes a heap give a measured RSS. A heap that was not all touched, as a
// ballast or a brief peak may not be, counts in full: the next run may touch it.
func (f *footprint) fit(rss, heap float64) {
	f.outside, f.assumed = max(rss-f.mapped(heap), -untouchedTables), false
	f.untouched = f.resident(heap) - rss
}

// touches returns the bytes first touched when the run's peak changes by some.
// A lower peak saves nothing on what the run never touched.
func (f footprint) touches(change float64) float64 { return max(change, min(change+f.untouched, 0)) }

func (f footprint) mapped(heap float64) float64 { return f.runtime + heapOverhead*heap }

func (f footprint) resident(heap float64) float64 { return f.outside + f.mapped(heap) }

// ceiling returns the heap goal under a limit, as gcControllerState.memoryLimitHeapGoal does.
func (f footprint) ceiling(limit int64) float64 {
	if limit == 0 {
		return math.MaxInt64
	}
	heap := (float64(limit) - f.runtime) / heapOverhead
	return heap - max(limitHeadroom*heap, mib)
}

// limitFor is the inverse of ceiling, rounded up to a whole MiB.
func (f footprint) limitFor(goal float64) int64 {
	return int64(math.Ceil(f.mapped(max(goal/(1-limitHeadroom), goal+mib))/mib)) * mib
}
