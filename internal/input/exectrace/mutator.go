package exectrace

import (
	"slices"
	"time"

	"gotoll/internal/core/metric"
)

// A mutator finds the minimum mutator utilisation as a trace goes by.
//
// Utilisation is a step function of time, so its mean over a sliding window is
// least when the window begins or ends at a step. Both are tried for every
// step, which needs only the steps within the widest window.
type mutator struct {
	steps   []step
	windows []window // the widest last
}

type step struct {
	at    int64
	level float64 // from here on
	area  float64 // under the function up to here, in ns
}

func (s step) areaAt(t int64) float64 { return s.area + s.level*float64(t-s.at) }

type window struct {
	name  metric.Name
	width int64
	next  int     // the first step at which no window has yet begun
	least float64 // area
}

func newMutator() *mutator {
	m := new(mutator)
	for i, name := range []metric.Name{metric.GCMMU1ms, metric.GCMMU10ms, metric.GCMMU100ms} {
		width := []time.Duration{1, 10, 100}[i] * time.Millisecond
		m.windows = append(m.windows, window{name: name, width: int64(width), least: float64(width)})
	}
	return m
}

// set gives the utilisation from a time on.
func (m *mutator) set(now int64, level float64) {
	switch n := len(m.steps); {
	case n == 0:
		m.steps = append(m.steps, step{at: now, level: level})
	case level != m.steps[n-1].level:
		m.slide(now)
		m.steps = append(m.steps, step{now, level, m.steps[n-1].areaAt(now)})
		if old := m.windows[len(m.windows)-1].next - 1; old > len(m.steps)/2 {
			m.steps = slices.Delete(m.steps, 0, old)
			for i := range m.windows {
				m.windows[i].next -= old
			}
		}
	}
}

// slide tries the windows that end after the last step, up to now.
func (m *mutator) slide(now int64) {
	last := m.steps[len(m.steps)-1]
	for i := range m.windows {
		w := &m.windows[i]
		for ; w.next < len(m.steps) && m.steps[w.next].at+w.width <= now; w.next++ {
			first := m.steps[w.next]
			w.least = min(w.least, last.areaAt(first.at+w.width)-first.area)
		}
		if w.next > 0 {
			w.least = min(w.least, last.areaAt(now)-m.steps[w.next-1].areaAt(now-w.width))
		}
	}
}

// put sets the metric of each window that fits in the trace.
func (m *mutator) put(end int64, set metric.Set) {
	m.slide(end)
	for _, w := range m.windows {
		if w.next > 0 {
			set.Put(w.name, max(w.least/float64(w.width), 0), metric.Counted)
		}
	}
}
