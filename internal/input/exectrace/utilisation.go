package exectrace

import (
	"slices"
	"time"

	"gotoll/internal/core/metric"
)

// A utilisation finds the minimum mutator utilisation as a trace goes by: the
// least share of the Ps that the GC left to the program in any window of a width.
//
// Utilisation is a step function of time, so its mean over a sliding window is
// least when the window begins or ends at a step. Both are tried for every
// step, which needs only the steps within the widest window.
type utilisation struct {
	steps   []step
	windows []window // the widest last
}

// A step is a change of utilisation.
type step struct {
	at    int64
	level float64 // from here on
	area  float64 // under the function up to here, in ns
}

func (s step) areaAt(t int64) float64 { return s.area + s.level*float64(t-s.at) }

// A window slides over the steps, and remembers the least area that it has covered.
type window struct {
	name  metric.Name
	width int64
	next  int     // the first step at which no window has yet begun
	least float64 // area
}

func newUtilisation() *utilisation {
	newWindow := func(name metric.Name, width time.Duration) window {
		return window{name: name, width: int64(width), least: float64(width)}
	}
	return &utilisation{windows: []window{
		newWindow(metric.GCMMU1ms, time.Millisecond),
		newWindow(metric.GCMMU10ms, 10*time.Millisecond),
		newWindow(metric.GCMMU100ms, 100*time.Millisecond),
	}}
}

// set gives the utilisation from a time on.
func (u *utilisation) set(now int64, level float64) {
	n := len(u.steps)
	switch {
	case n == 0:
		u.steps = append(u.steps, step{at: now, level: level})
	case level != u.steps[n-1].level:
		u.slide(now)
		u.steps = append(u.steps, step{now, level, u.steps[n-1].areaAt(now)})
		if old := u.windows[len(u.windows)-1].next - 1; old > len(u.steps)/2 {
			u.steps = slices.Delete(u.steps, 0, old)
			for i := range u.windows {
				u.windows[i].next -= old
			}
		}
	}
}

// slide tries the windows that end after the last step, up to now.
func (u *utilisation) slide(now int64) {
	last := u.steps[len(u.steps)-1]
	for i := range u.windows {
		w := &u.windows[i]
		for ; w.next < len(u.steps) && u.steps[w.next].at+w.width <= now; w.next++ {
			first := u.steps[w.next]
			w.least = min(w.least, last.areaAt(first.at+w.width)-first.area)
		}
		if w.next > 0 {
			w.least = min(w.least, last.areaAt(now)-u.steps[w.next-1].areaAt(now-w.width))
		}
	}
}

// put sets the metric of each window that fits in the trace.
func (u *utilisation) put(end int64, set metric.Set) {
	u.slide(end)
	for _, w := range u.windows {
		if w.next > 0 {
			set.Put(w.name, max(w.least/float64(w.width), 0), metric.Counted)
		}
	}
}
