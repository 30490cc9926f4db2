package pacer

import (
	"math"
	"math/rand/v2"
	"slices"
)

// The runtime's constants, from mgcpacer.go, mgc.go and proc.go.
const (
	backgroundShare = 0.25    // gcBackgroundUtilization
	heapMinimum     = 4 * mib // defaultHeapMinimum, at GOGC=100
	sweepDistance   = mib     // sweepMinHeapDistance
	earliestTrigger = 45.0 / 64
	latestTrigger   = 61.0 / 64
	limitHeadroom   = 0.03 // memoryLimitHeapGoalHeadroomPercent
	forcedPeriod    = 120  // seconds: forcegcperiod
)

// jitter is how much the room before a trigger differs between runs.
const jitter = 0.04

// An outcome is one replay of a history under one setting.
type outcome struct {
	cycles, cost float64
	peak         float64 // the most heap in use
	bound        float64 // what the heap may have reached, where the end of the run is not known
}

// An ensemble is the ways in which a run may have gone, with the factors
// that make their replays add up to the run's totals.
type ensemble struct {
	variants              []history
	cycleScale, costScale float64
}

func (e ensemble) replay(percent int, ceiling float64) (outcomes []outcome) {
	rng := rand.New(rand.NewPCG(2, 2)) // the same input always gives the same prediction
	for _, h := range e.variants {
		o := h.replay(percent, ceiling, rng)
		o.cycles *= e.cycleScale
		o.cost *= e.costScale
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// A replay steps the pacer through a history.
type replay struct {
	history
	percent int
	ceiling float64 // the heap goal that the memory limit allows

	next   int // the first moment not yet passed
	now    moment
	marked float64
	leads  [5]float64 // the pacer heeds the longest of its last five runways
}

// replay runs the pacer from cycle to cycle until the history ends.
func (h history) replay(percent int, ceiling float64, rng *rand.Rand) (o outcome) {
	r := replay{history: h, percent: percent, ceiling: ceiling, next: 1, now: h.moments[0]}
	share := 1.0 // of the first cycle's room that lies within the history
	if !h.whole {
		r.marked = r.now.live + r.now.floating
		r.leads[0] = r.now.lead
		share = rng.Float64()
	}
	for ; ; share = 1 {
		trigger, goal := r.pace()
		room := (trigger - r.marked) * (1 + jitter*(2*rng.Float64()-1))
		before := r.now
		reached := r.advance(before.allocated + share*max(room-r.slack, 64<<10))
		heap := r.marked + (1-share)*room + r.now.allocated - before.allocated + r.slack
		// Assists end marking at the goal, or in proportion later if there is more to mark than last time.
		// They are charged a span at a time, so they cannot hold back the last few.
		floating := min(r.now.floating, max(goal-heap, r.slack)*max(r.now.size()/before.size(), 1))
		if r.marked == 0 { // the first cycle has no earlier one to be paced by
			floating = r.now.floating
		}
		if !reached {
			next := min(trigger+r.now.floating, goal)
			if r.ongoing {
				heap = next
			}
			o.peak = max(o.peak, heap)
			o.bound = min(heap+r.doubt, next)
			return o
		}
		o.cycles++
		o.cost += r.now.cost
		o.peak = max(o.peak, heap+floating)
		r.marked = r.now.live + floating
		r.now.allocated += floating
		r.leads[int(o.cycles)%len(r.leads)] = r.now.lead
	}
}

// pace follows gcControllerState.heapGoalInternal and trigger.
func (r *replay) pace() (trigger, goal float64) {
	goal, earliest := max(r.ceiling, r.marked), r.marked
	if byPercent := percentGoal(r.marked, r.now.roots, r.percent); r.percent != Off && byPercent <= goal {
		earliest += sweepDistance
		goal = max(byPercent, earliest)
	}
	earliest = max(earliest, r.marked+earliestTrigger*(goal-r.marked))
	latest := max(r.marked+latestTrigger*(goal-r.marked), goal-heapMinimum, earliest)
	return min(max(goal-slices.Max(r.leads[:])*r.now.size(), earliest), latest), goal
}

// percentGoal returns the heap goal that GOGC alone sets.
func percentGoal(marked, roots float64, percent int) float64 {
	ratio := float64(percent) / 100
	return max(marked+(marked+roots)*ratio, heapMinimum*ratio)
}

// advance moves on to the next cycle: when so many bytes have been allocated,
// when two minutes have passed, or when the program asks. It reports false at the end.
func (r *replay) advance(allocated float64) bool {
	deadline, floor := math.Inf(1), r.now.allocated
	if r.percent != Off {
		deadline = r.now.seconds + forcedPeriod
	}
	defer func() { r.now.allocated = max(r.now.allocated, floor) }()
	for ; r.next < len(r.moments); r.next++ {
		a, b := r.moments[r.next-1], r.moments[r.next]
		if share := min(shareAt(allocated, a.allocated, b.allocated), shareAt(deadline, a.seconds, b.seconds)); share < 1 {
			r.now = a.towards(b, share)
			return true
		}
		r.now = b
		if b.forced {
			r.next++
			return true
		}
	}
	return false
}

// shareAt returns how far from a to b a value lies, or 1 if it is not before b.
func shareAt(value, a, b float64) float64 {
	if value >= b || b <= a {
		return 1
	}
	return max(value-a, 0) / (b - a)
}
