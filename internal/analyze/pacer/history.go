package pacer

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A moment is what a cycle would find if it began at some point of the run.
// None of it depends on the GC's settings. Sizes are bytes and times are seconds.
type moment struct {
	allocated float64 // since the history began
	seconds   float64
	live      float64 // reachable as marking begins
	roots     float64 // stacks and globals, which count towards the goal
	floating  float64 // allocated while marking, if assists hold nothing back
	lead      float64 // the runway that the pacer then wants, for each byte of live and roots
	cost      float64
	forced    bool // the program asks for a cycle here
}

// towards returns the moment a share of the way to the next.
func (m moment) towards(next moment, share float64) moment {
	mix := func(a, b float64) float64 { return a + (b-a)*share }
	return moment{
		allocated: mix(m.allocated, next.allocated), seconds: mix(m.seconds, next.seconds),
		live: mix(m.live, next.live), roots: mix(m.roots, next.roots), floating: mix(m.floating, next.floating),
		lead: mix(m.lead, next.lead), cost: mix(m.cost, next.cost),
	}
}

// grown returns the moment after some more allocation, of which a share stays live.
func (m moment) grown(bytes, share float64) moment {
	scale := (m.size() + bytes*share) / m.size()
	m.allocated += bytes
	m.live += bytes * share
	m.floating *= scale
	m.cost *= scale
	m.forced = false
	return m
}

// size is what a cycle has to mark. It is never zero.
func (m moment) size() float64 { return max(m.live+m.roots, 64<<10) }

// A history is a run, reduced to what any setting would have met.
type history struct {
	moments []moment // the last is the end of the run, and no cycle
	// slack is the room that each cycle loses to spans that Ps hold but do not fill.
	slack float64
	// whole says that the first moment is the start of the process, and no cycle.
	whole bool
	// ongoing says that this is a stretch of a longer life, whose heap reaches its goal.
	ongoing bool
	// doubt is how much more may have been allocated after the last cycle than is supposed.
	doubt float64
}

// sizes are those of one cycle, in bytes. Where a log rounded one down to a whole MiB, it is the middle of that MiB.
type sizes struct {
	trigger, end float64 // the heap in use as marking began, and as it ended
	marked, goal float64
	roots        float64 // stacks and globals
}

func sizesOf(c model.Cycle) sizes {
	exact := func(bytes int64) float64 {
		if c.Memory == nil && bytes%mib == 0 {
			return float64(bytes) + mib/2
		}
		return float64(bytes)
	}
	s := sizes{trigger: exact(c.Trigger), end: exact(c.End), marked: exact(c.Live), goal: exact(c.Goal), roots: mib / 4}
	s.end = max(s.end, s.trigger)
	if c.Scan != nil {
		s.roots = float64(c.Scan.Stacks + c.Scan.Globals)
	} else if c.Roots != nil && *c.Roots > 0 {
		s.roots = float64(*c.Roots) + mib*3/4 // stacks and globals are cut apart, and globals are often small
	}
	return s
}

// costOf is in seconds.
func costOf(c model.Cycle) float64 { return float64(c.Cost()) / 1e9 }

// momentOf returns what a cycle found.
func momentOf(c model.Cycle) moment {
	s := sizesOf(c)
	during := s.end - s.trigger
	m := moment{
		seconds: float64(c.Start) / 1e9, live: max(s.marked-during, 0), roots: s.roots,
		floating: during, cost: costOf(c), forced: c.Forced,
	}
	if c.Goal > 0 && during >= 0.9*(s.goal-s.trigger) && c.Assist > 0 {
		// The goal held the program back. Left alone, it would have run on while others did its marking.
		m.floating *= min(1+float64(c.Assist)/float64(c.Background+c.Idle+1), 4)
	}
	// gcControllerState.endCycle and commit.
	capacity := float64(max(c.Mark*c.Procs, 1))
	used := min(backgroundShare+float64(c.Assist)/capacity, 0.95)
	idle := float64(c.Idle) / capacity
	m.lead = during * (used + idle) / (1 - used) * (1 - backgroundShare) / backgroundShare / m.size()
	return m
}

// historyOf reduces a capture, which must have at least MinCycles cycles, to its history.
func historyOf(c *model.Capture) history {
	cycles := c.Cycles
	first := cycles[0]
	whole := first.Number <= 1
	stopped := c.Totals.Has(metric.LoadRequests) || c.End != nil && (c.End.Running || c.End.Signal != "")
	h := history{slack: slackOf(cycles), whole: whole, ongoing: !whole || stopped}

	var allocated, skipped float64 // bytes so far, and seconds left out
	if whole {
		start := momentOf(first)
		start.seconds, start.live, start.forced = 0, 0, false
		h.moments = append(h.moments, start)
		allocated = sizesOf(first).trigger
	}
	for i, cycle := range cycles {
		if i > 0 {
			before := sizesOf(cycles[i-1])
			allocated += max(before.end-before.trigger+sizesOf(cycle).trigger-before.marked-h.slack, 0)
			// Cycles that a log lacks are in none of its totals, so their time is left out too.
			if steps := float64(cycle.Number - cycles[i-1].Number); steps > 1 {
				skipped += float64(cycle.Start-cycles[i-1].Start) / 1e9 * (1 - 1/steps)
			}
		}
		m := momentOf(cycle)
		m.allocated = allocated
		m.seconds -= skipped
		h.moments = append(h.moments, m)
	}
	h.addEnd(c)
	return h
}

// addEnd adds the moment at which the run ended, some time after its last cycle.
// The live heap goes on growing until then as it did over the last two cycles.
func (h *history) addEnd(c *model.Capture) {
	n := len(h.moments)
	final, previous := h.moments[n-1], h.moments[n-2]
	intervals := 0.5 // between cycles, that the end is supposed to be away
	if !h.whole {
		intervals = 1 // for the part before the first cycle too
	}
	bytes := intervals * (final.allocated - previous.allocated)
	seconds := intervals * (final.seconds - previous.seconds)
	h.doubt = bytes

	last, total := c.Cycles[len(c.Cycles)-1], c.Totals[metric.AllocBytes]
	if h.whole && last.Memory != nil && total.Basis == metric.Counted { // a recording tells it
		s := sizesOf(last)
		bytes = s.end - s.trigger + max(total.Value-float64(last.Memory.Allocated), 0)
		seconds = max(c.Totals.Of(metric.ProcessWall)-final.seconds, 0)
		h.doubt = 0
	}
	end := final.grown(bytes, min(h.survival(n-1), h.survival(n-2)))
	end.seconds += seconds
	h.moments = append(h.moments, end)
}

// slackOf compares the heap's growth between cycles with what was really
// allocated. Only so much of the difference can be a cost for each cycle; the
// rest is the ends of spans, a cost for each byte, which no setting changes.
func slackOf(cycles []model.Cycle) float64 {
	first, last := cycles[0], cycles[len(cycles)-1]
	most := float64(min(max(last.Procs, 1), 8) * 128 << 10)
	if first.Memory == nil || last.Memory == nil {
		return 128 << 10
	}
	grown := first.Memory.Allocated - last.Memory.Allocated
	for i, c := range cycles[1:] {
		grown += c.End - cycles[i].Live
	}
	return min(max(float64(grown)/float64(len(cycles)-1), 0), most)
}

// survival returns the share of the bytes allocated just before moment i by which the live heap grew.
func (h history) survival(i int) float64 {
	if i < 1 {
		return 0
	}
	a, b := h.moments[i-1], h.moments[i]
	return min(max((b.live-a.live)/max(b.allocated-a.allocated, 1), 0), 1)
}

// withoutStalls returns the history as a typical run would have had it. Now and
// then the system keeps a mark worker off its core, and the program allocates
// on. That is chance, which a higher GOGC would multiply into the prediction.
func (h history) withoutStalls() history {
	const neighbours, tolerated = 4, 2
	moments := slices.Clone(h.moments)
	for i := range moments {
		var floating, leads []float64
		for _, m := range h.moments[max(i-neighbours, 0):min(i+neighbours+1, len(moments))] {
			floating = append(floating, m.floating/m.size())
			leads = append(leads, m.lead)
		}
		m := &moments[i]
		m.floating = min(m.floating, tolerated*rangeOf(floating).Value*m.size())
		m.lead = min(m.lead, tolerated*rangeOf(leads).Value)
	}
	h.moments = moments
	return h
}

// fallsAfter reports whether the live heap, having risen, fell by a quarter
// after moment i. It then peaked at some point that no cycle saw.
func (h history) fallsAfter(i int) bool {
	a, b := h.moments[i], h.moments[i+1]
	return h.survival(i) > 0 && a.live-b.live > max(a.live/4, 2*mib)
}

// withPeaks returns the history with each unseen peak put back. where gives a
// peak's place between the two cycles around it, from 0 to 1.
func (h history) withPeaks(where func() float64) history {
	moments := make([]moment, 0, len(h.moments))
	for i, m := range h.moments {
		moments = append(moments, m)
		if i+1 < len(h.moments) && h.fallsAfter(i) {
			next, share := h.moments[i+1], where()
			peak := m.grown(share*(next.allocated-m.allocated), h.survival(i))
			peak.seconds = m.towards(next, share).seconds
			next.allocated, next.seconds, next.forced = peak.allocated, peak.seconds, false
			moments = append(moments, peak, next)
		}
	}
	h.moments = moments
	return h
}

// variants returns n histories that all agree with what the cycles saw.
func (h history) variants(n int) []history {
	rng := rand.New(rand.NewPCG(1, 1))
	list := make([]history, n)
	for i := range list {
		// Small bursts are commoner than large ones, so early peaks are likelier.
		list[i] = h.withPeaks(func() float64 { return math.Pow(rng.Float64(), 2) })
	}
	return list
}

func (h history) liveMax() float64 {
	return slices.MaxFunc(h.moments, func(a, b moment) int { return cmp.Compare(a.live, b.live) }).live
}
