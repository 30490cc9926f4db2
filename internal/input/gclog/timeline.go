package gclog

import (
	"math"
	"slices"
	"time"
)

// A bucket sums the cycles that ended in a part of a process's life. Times are ns.
type bucket struct {
	from, to int64

	// Of the cycles themselves.
	cycles  int64
	live    float64 // bytes, summed
	heapMax int64

	// Of the intervals from one cycle's end to the next's. There is none across a gap in the log.
	intervals int64
	covered   int64
	capacity  float64 // covered, on each P
	cpu, idle float64
	allocated float64 // bytes
}

func (s *bucket) merge(o bucket) {
	s.from = min(s.from, o.from)
	s.to = max(s.to, o.to)
	s.cycles += o.cycles
	s.live += o.live
	s.heapMax = max(s.heapMax, o.heapMax)
	s.intervals += o.intervals
	s.covered += o.covered
	s.capacity += o.capacity
	s.cpu += o.cpu
	s.idle += o.idle
	s.allocated += o.allocated
}

// share returns the GC's share of the Ps. Rounding can make a short bucket's seem over the whole.
func (s *bucket) share() float64 { return min(s.cpu/s.capacity, 1) }

func sum(buckets []bucket) bucket {
	all := buckets[0]
	for _, s := range buckets[1:] {
		all.merge(s)
	}
	return all
}

// A timeline holds a process's life in a bounded number of buckets. A short
// one has a bucket for each cycle. When it fills, buckets that end in the
// same slot of time merge, and the slots double. As slots start at zero, it
// comes out the same in whatever parts it was gathered.
type timeline struct {
	buckets  []bucket
	slotBits int
}

const maxBuckets = 2048

func (t *timeline) add(s bucket) {
	t.put(s)
	t.fit(maxBuckets)
}

// put appends a bucket, or merges it into the last if they end in one slot.
func (t *timeline) put(s bucket) {
	if n := len(t.buckets); n > 0 && s.to>>t.slotBits <= t.buckets[n-1].to>>t.slotBits {
		t.buckets[n-1].merge(s)
	} else {
		t.buckets = append(t.buckets, s)
	}
}

func (t *timeline) fit(most int) {
	for len(t.buckets) > most {
		t.widen(t.slotBits + 1)
	}
}

func (t *timeline) widen(slotBits int) {
	wider := timeline{t.buckets[:0], slotBits}
	for _, s := range t.buckets {
		wider.put(s)
	}
	*t = wider
}

// append adds a later part of the same life.
func (t *timeline) append(later timeline) {
	if later.slotBits > t.slotBits {
		t.widen(later.slotBits)
	}
	for _, s := range later.buckets {
		t.add(s)
	}
}

// linked returns the buckets that have intervals.
func (t *timeline) linked() []bucket {
	return slices.DeleteFunc(slices.Clone(t.buckets), func(s bucket) bool { return s.intervals == 0 })
}

// windows calls visit, for each bucket, with the sum of the shortest run from it on whose size is enough.
func windows(buckets []bucket, size func(bucket) float64, enough float64, visit func(bucket)) {
	end, held := 0, 0.0
	for i, first := range buckets {
		for ; end < len(buckets) && (held < enough || end == i); end++ {
			held += size(buckets[end])
		}
		if held < enough {
			return
		}
		if w := sum(buckets[i:end]); w.covered > 0 && w.capacity > 0 {
			visit(w)
		}
		held -= size(first)
	}
}

// busyShare is the part of all allocation that the busy window holds.
const busyShare = 0.9

// busyWindow returns the shortest window with most of the allocation.
// That leaves out the idling before and after a load.
func busyWindow(buckets []bucket) (best bucket, ok bool) {
	total := sum(buckets).allocated
	if total == 0 {
		return best, false
	}
	windows(buckets, func(s bucket) float64 { return s.allocated }, busyShare*total, func(w bucket) {
		if !ok || w.covered < best.covered {
			best, ok = w, true
		}
	})
	return best, ok
}

// worstWindow returns the window in which the GC's share was largest, of those that
// last a minute or more; in a short log, the round time that fits five times.
func worstWindow(buckets []bucket) (best bucket, ok bool) {
	lengths := []time.Duration{time.Minute, 10 * time.Second, time.Second, 100 * time.Millisecond}
	total := sum(buckets).covered
	i := slices.IndexFunc(lengths, func(d time.Duration) bool { return 5*int64(d) <= total })
	if i < 0 {
		return best, false
	}
	windows(buckets, func(s bucket) float64 { return float64(s.covered) }, float64(lengths[i]), func(w bucket) {
		if !ok || w.share() > best.share() {
			best, ok = w, true
		}
	})
	return best, ok
}

// trend fits a line to the live heap over the later half of the time, when
// warming up is likely over. It returns bytes a second, with a 95% margin.
func (t *timeline) trend() (slope, margin float64, ok bool) {
	const fewest = 5
	if len(t.buckets) == 0 {
		return 0, 0, false
	}
	first, last := t.buckets[0].to, t.buckets[len(t.buckets)-1].to
	var xs, ys []float64
	for _, s := range t.buckets {
		if s.cycles > 0 && s.to >= first+(last-first)/2 {
			xs = append(xs, float64(s.to-last)/1e9)
			ys = append(ys, s.live/float64(s.cycles))
		}
	}
	n := float64(len(xs))
	var meanX, meanY, xx, xy, yy float64
	for i := range xs {
		meanX += xs[i]
		meanY += ys[i]
	}
	for i := range xs {
		x, y := xs[i]-meanX/n, ys[i]-meanY/n
		xx += x * x
		xy += x * y
		yy += y * y
	}
	if n < fewest || xx == 0 {
		return 0, 0, false
	}
	slope = xy / xx
	student := 1.96 + 2.4/(n-2) + 3.8/((n-2)*(n-2)) // within 1% of Student's t from three degrees of freedom up
	scatter := student * math.Sqrt(max(yy-slope*xy, 0)/(n-2)/xx)
	// A heap can move by up to a MiB without its printed size changing.
	return slope, max(scatter, (1<<20)/(xs[len(xs)-1]-xs[0])), true
}
