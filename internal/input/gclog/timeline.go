package gclog

import (
	"math"
	"slices"
	"time"
)

// A stretch sums the cycles that ended in a part of a process's life. Times are ns.
type stretch struct {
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

func (s *stretch) merge(o stretch) {
	s.from, s.to = min(s.from, o.from), max(s.to, o.to)
	s.cycles, s.live, s.heapMax = s.cycles+o.cycles, s.live+o.live, max(s.heapMax, o.heapMax)
	s.intervals, s.covered, s.capacity = s.intervals+o.intervals, s.covered+o.covered, s.capacity+o.capacity
	s.cpu, s.idle, s.allocated = s.cpu+o.cpu, s.idle+o.idle, s.allocated+o.allocated
}

// share returns the GC's share of the Ps. Rounding can make a short stretch's seem over the whole.
func (s *stretch) share() float64 { return min(s.cpu/s.capacity, 1) }

func sum(stretches []stretch) stretch {
	all := stretches[0]
	for _, s := range stretches[1:] {
		all.merge(s)
	}
	return all
}

// A timeline holds a process's life in a bounded number of stretches. A short
// one has a stretch for each cycle. When it fills, stretches that end in the
// same slot of time merge, and the slots double. As slots start at zero, it
// comes out the same in whatever parts it was gathered.
type timeline struct {
	stretches []stretch
	slotBits  int
}

const mostStretches = 2048

func (t *timeline) add(s stretch) {
	t.put(s)
	t.fit(mostStretches)
}

func (t *timeline) put(s stretch) {
	if n := len(t.stretches); n > 0 && s.to>>t.slotBits <= t.stretches[n-1].to>>t.slotBits {
		t.stretches[n-1].merge(s)
	} else {
		t.stretches = append(t.stretches, s)
	}
}

func (t *timeline) fit(most int) {
	for len(t.stretches) > most {
		t.widen(t.slotBits + 1)
	}
}

func (t *timeline) widen(slotBits int) {
	wider := timeline{t.stretches[:0], slotBits}
	for _, s := range t.stretches {
		wider.put(s)
	}
	*t = wider
}

// append adds a later part of the same life.
func (t *timeline) append(later timeline) {
	if later.slotBits > t.slotBits {
		t.widen(later.slotBits)
	}
	for _, s := range later.stretches {
		t.add(s)
	}
}

// linked returns the stretches that have intervals.
func (t *timeline) linked() []stretch {
	return slices.DeleteFunc(slices.Clone(t.stretches), func(s stretch) bool { return s.intervals == 0 })
}

// windows calls visit with the shortest run from each stretch on that is enough.
func windows(stretches []stretch, size func(stretch) float64, enough float64, visit func(stretch)) {
	end, held := 0, 0.0
	for i, first := range stretches {
		for ; end < len(stretches) && (held < enough || end == i); end++ {
			held += size(stretches[end])
		}
		if held < enough {
			return
		}
		if w := sum(stretches[i:end]); w.covered > 0 && w.capacity > 0 {
			visit(w)
		}
		held -= size(first)
	}
}

// busyShare is the part of all allocation that the busy window holds.
const busyShare = 0.9

// busy returns the shortest window with most of the allocation. That leaves out the idling before and after a load.
func busy(stretches []stretch) (best stretch, ok bool) {
	total := sum(stretches).allocated
	if total == 0 {
		return best, false
	}
	windows(stretches, func(s stretch) float64 { return s.allocated }, busyShare*total, func(w stretch) {
		if !ok || w.covered < best.covered {
			best, ok = w, true
		}
	})
	return best, ok
}

// worst returns the window in which the GC's share was largest, of those that
// last a minute or more; in a short log, the round time that fits five times.
func worst(stretches []stretch) (best stretch, ok bool) {
	lengths := []time.Duration{time.Minute, 10 * time.Second, time.Second, 100 * time.Millisecond}
	total := sum(stretches).covered
	i := slices.IndexFunc(lengths, func(d time.Duration) bool { return 5*int64(d) <= total })
	if i < 0 {
		return best, false
	}
	windows(stretches, func(s stretch) float64 { return float64(s.covered) }, float64(lengths[i]), func(w stretch) {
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
	if len(t.stretches) == 0 {
		return 0, 0, false
	}
	first, last := t.stretches[0].to, t.stretches[len(t.stretches)-1].to
	var xs, ys []float64
	for _, s := range t.stretches {
		if s.cycles > 0 && s.to >= first+(last-first)/2 {
			xs, ys = append(xs, float64(s.to-last)/1e9), append(ys, s.live/float64(s.cycles))
		}
	}
	n := float64(len(xs))
	var meanX, meanY, xx, xy, yy float64
	for i := range xs {
		meanX, meanY = meanX+xs[i], meanY+ys[i]
	}
	for i := range xs {
		x, y := xs[i]-meanX/n, ys[i]-meanY/n
		xx, xy, yy = xx+x*x, xy+x*y, yy+y*y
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
