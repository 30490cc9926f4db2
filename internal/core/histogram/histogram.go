// Package histogram gives percentiles of any number of durations, in fixed memory.
package histogram

import (
	"math/bits"
	"time"
)

// precision is how many bits below the leading one a bucket keeps.
const precision = 10

// A Histogram counts durations in buckets that are at most 0.1% wide.
type Histogram struct {
	buckets [(64 - precision) << precision]int
	Count   int
	Max     time.Duration
}

// Add counts a duration.
func (h *Histogram) Add(d time.Duration) {
	d = max(d, 0)
	shift := max(0, bits.Len64(uint64(d))-precision-1)
	h.buckets[shift<<precision+int(d>>shift)]++
	h.Count++
	h.Max = max(h.Max, d)
}

// Percentile is the top of the bucket that holds the nearest rank, or 0 if h is empty.
func (h *Histogram) Percentile(percent int) time.Duration {
	rank := (int64(h.Count)*int64(percent) + 99) / 100
	for i, count := range &h.buckets {
		rank -= int64(count)
		if rank <= 0 {
			shift := max(0, i>>precision-1)
			return min(time.Duration(i-shift<<precision+1)<<shift-1, h.Max)
		}
	}
	return h.Max
}
