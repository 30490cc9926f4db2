package model

import "slices"

// An Outline stands for any number of one process's GC cycles in bounded room, so that a chart
// can cover a long life. It keeps the cycles that hold extremes, and sums up the ones between them.
type Outline struct {
	// Waypoints are in order. The first and the last cycle that were added are always among them.
	Waypoints []Waypoint
	// SlotBits says how far Fit has thinned them: time is cut into slots of 2^SlotBits ns, and each keeps a few.
	SlotBits int
}

// A Waypoint is a cycle that an Outline keeps.
type Waypoint struct {
	Cycle
	// Ended is when the cycle ended, in ns. It never falls along an outline, though a log's rounded times can.
	Ended int64
	// Since covers this cycle, and those that were dropped since the waypoint before.
	Since Interval
}

// An Interval sums up some cycles. Times are ns.
type Interval struct {
	Cycles int64
	// Covered is the time from each cycle's end back to the end of the cycle before. A cycle after
	// a gap in the input has no such time, and adds nothing here or to the sums below.
	Covered                          int64
	Paused, Assist, Background, Idle int64
	Allocated                        int64 // bytes by which the heap grew
}

// Add counts the cycles of other too.
func (i *Interval) Add(other Interval) {
	i.Cycles += other.Cycles
	i.Covered += other.Covered
	i.Paused += other.Paused
	i.Assist += other.Assist
	i.Background += other.Background
	i.Idle += other.Idle
	i.Allocated += other.Allocated
}

// Add appends cycles that come after those it has.
func (o *Outline) Add(cycles ...Cycle) {
	for _, c := range cycles {
		w := Waypoint{Cycle: c, Ended: c.Start + c.Pause1 + c.Mark + c.Pause2, Since: Interval{Cycles: 1}}
		if n := len(o.Waypoints); n > 0 {
			before := &o.Waypoints[n-1]
			w.Ended = max(w.Ended, before.Ended)
			if c.Number == before.Number+1 {
				w.Since = Interval{
					Cycles: 1, Covered: w.Ended - before.Ended, Allocated: max(c.End-before.Live, 0),
					Paused: c.Pause1 + c.Pause2, Assist: c.Assist, Background: c.Background, Idle: c.Idle,
				}
			}
		}
		o.Waypoints = append(o.Waypoints, w)
	}
}

// Append adds the outline of a later part of the same life.
func (o *Outline) Append(later Outline) {
	if len(later.Waypoints) == 0 {
		return
	}
	o.Add(later.Waypoints[0].Cycle)
	for _, w := range later.Waypoints[1:] {
		w.Ended = max(w.Ended, o.Waypoints[len(o.Waypoints)-1].Ended)
		o.Waypoints = append(o.Waypoints, w)
	}
}

// Fit drops cycles until at most limit are left, or only the ten or so that one slot keeps.
// It spares the cycles whose numbers are pinned, which may be nil.
func (o *Outline) Fit(limit int, pinned map[int64]bool) {
	const shortestSlot, longestSlot = 20, 62 // bits; the first is about a millisecond
	for bits := max(o.SlotBits, shortestSlot); len(o.Waypoints) > limit && bits <= longestSlot; bits++ {
		o.SlotBits = bits
		o.thin(pinned)
	}
	if cap(o.Waypoints) > 4*limit {
		o.Waypoints = slices.Clone(o.Waypoints)
	}
}

// thin keeps the landmarks of each slot, and the pinned cycles.
func (o *Outline) thin(pinned map[int64]bool) {
	kept := o.Waypoints[:0]
	for rest := o.Waypoints; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Ended>>o.SlotBits == rest[0].Ended>>o.SlotBits {
			n++
		}
		wanted := landmarks(rest[:n])
		var since Interval
		for i, w := range rest[:n] {
			since.Add(w.Since)
			if slices.Contains(wanted[:], i) || pinned[w.Number] {
				w.Since, since = since, Interval{}
				kept = append(kept, w)
			}
		}
		rest = rest[n:]
	}
	o.Waypoints = kept
}

// peakCount is the number of figures whose highest value an outline keeps.
const peakCount = 8

func peaks(c *Cycle) [peakCount]int64 {
	return [...]int64{c.Pause1, c.Pause2, c.Mark, c.Assist, c.End, c.Goal, c.Live, -c.Live}
}

// landmarks returns the indexes of the waypoints that hold a slot's peaks, and of its first and last.
func landmarks(slot []Waypoint) (at [peakCount + 2]int) {
	highest := peaks(&slot[0].Cycle)
	for i := 1; i < len(slot); i++ {
		for j, value := range peaks(&slot[i].Cycle) {
			if value > highest[j] {
				highest[j], at[j] = value, i
			}
		}
	}
	at[peakCount], at[peakCount+1] = 0, len(slot)-1
	return at
}
