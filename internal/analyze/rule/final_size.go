package rule

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// largeSlice is a size in bytes at which append has long stopped doubling.
const largeSlice = 64 << 10

// A finalSize bounds what a growing slice or buffer holds in the end, in bytes. Samples show
// the arrays that it moves through and never its length, which lies between the last two.
type finalSize struct {
	outgrown int64 // the largest array that was seen to be too small; zero if none was
	capacity int64 // the last array; zero if that is not known
}

// words gives the bounds, in elements if their size is known.
func (s finalSize) words(elementBytes int64) string {
	const header = 8 // the allocator may keep so many bytes of an array for itself
	switch {
	case elementBytes > 0:
		least := max(s.outgrown-header, 0)/elementBytes + 1
		return fmt.Sprintf("between %s and %s elements, by the arrays that were sampled",
			unit.Count(float64(least)), unit.Count(float64(s.capacity/elementBytes)))
	case s.outgrown > 0:
		return fmt.Sprintf("between ≈%s and ≈%s", unit.Bytes(float64(s.outgrown)), unit.Bytes(float64(s.capacity)))
	}
	return "at most ≈" + unit.Bytes(float64(s.capacity))
}

// finalSize returns the size at which the slices or buffers that regrow on a stack usually end, or zero
// if no one size stands for them. Where a few large ones make most of the bytes, it is theirs.
func (e *evidence) finalSize(line *report.Site, stack model.Stack) finalSize {
	if kindOf(stack) == model.ContainerMap {
		return finalSize{}
	}
	arrays := map[int64]model.Alloc{} // by size
	for _, a := range e.allocs[line.At.Position()] {
		if a.Objects > 0 && regrows(a.Stack) && callSite(a.Stack) == callSite(stack) {
			sum := arrays[objectSize(a)]
			sum.Objects += a.Objects
			sum.Bytes += a.Bytes
			sum.Samples += a.Samples
			arrays[objectSize(a)] = sum
		}
	}
	sizes := slices.Sorted(maps.Keys(arrays))
	last := usualLastArray(arrays)
	var all, upToLast, large int64 // bytes
	for size, a := range arrays {
		all += a.Bytes
		if size <= last {
			upToLast += a.Bytes
		} else if size >= largeSlice {
			large += a.Bytes
		}
	}
	switch {
	case large > all/2:
		last = slices.Max(sizes)
	case upToLast < all/4 || arrays[last].Samples < 3 && last < 16*largeSlice: // an array of a MiB is hardly ever missed
		return finalSize{}
	}
	end := finalSize{capacity: last}
	if i := slices.Index(sizes, last); i > 0 {
		end.outgrown = sizes[i-1]
	}
	return end
}

// usualLastArray returns the largest size of array that a quarter of the containers reach.
// Small arrays are seldom sampled, so their counts can be far too high by chance. The number
// of containers is therefore taken at its lower bound.
func usualLastArray(arrays map[int64]model.Alloc) (last int64) {
	var containers float64
	for size, a := range arrays {
		margin := metric.Z95 * math.Sqrt(a.Variance()) / float64(max(size, 1))
		containers = max(containers, float64(a.Objects)-margin)
	}
	for size, a := range arrays {
		if float64(a.Objects) >= containers/4 {
			last = max(last, size)
		}
	}
	return last
}
