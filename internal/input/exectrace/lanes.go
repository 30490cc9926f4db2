package exectrace

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/exp/trace"

	"gotoll/internal/core/model"
)

const (
	laneSlices = 240                         // the equal slices of time that a lane is drawn in
	maxLanes   = 1500                        // over all cycles and Ps; the cycles with the longest pauses keep theirs
	maxProcs   = 1024                        // against a damaged trace
	maxMargin  = int64(5 * time.Millisecond) // drawn before and after a cycle
)

// lanes follows what each P does, and draws it around each cycle. It remembers
// only as far back as the next drawing can reach.
type lanes struct {
	origin     int64 // when the trace began
	procs      []lane
	paused     bool
	stopper    int64     // the P that last stopped the world
	cycleStart int64     // of the cycle under way; zero if there is none
	pending    []drawing // cycles whose margin has not yet passed
	kept       []drawing
}

// A lane is the recent history of one P.
type lane struct {
	doing   model.Activity // or would be, but for a pause
	changes []change
}

// A change is the start of an activity.
type change struct {
	at int64
	to model.Activity
}

// A drawing is the lanes around one cycle, with the pause that ranks it.
type drawing struct {
	model.Lanes
	pause int64
}

// updateLane notes what a goroutine's P is doing now.
func (a *analysis) updateLane(g *goroutine) {
	if g.state != trace.GoRunning {
		return
	}
	_, sweeping := a.sweepingSince[g.proc]
	doing := model.Program
	switch {
	case sweeping:
		doing = model.Sweeping
	case g.marking == assistMarking:
		doing = model.Assisting
	case g.marking == backgroundMarking:
		doing = model.Marking
	case g.marking == idleMarking:
		doing = model.IdleMarking
	case g.system:
		doing = model.RuntimeWork
	}
	a.lanes.set(a.now, g.proc, doing)
}

func (l *lanes) set(now int64, p int64, doing model.Activity) {
	if p < 0 || p >= maxProcs {
		return
	}
	l.grow(int(p) + 1)
	l.procs[p].doing = doing
	l.show(now, p)
}

// show notes what a P is seen to do. In a pause, one that has yet to stop, or has already gone on, is not paused.
func (l *lanes) show(now, p int64) {
	doing := l.procs[p].doing
	if l.paused && (doing == model.NoGoroutine || p == l.stopper) {
		doing = model.Paused
	}
	l.note(&l.procs[p], change{now, doing})
}

func (l *lanes) grow(procs int) {
	for len(l.procs) < min(procs, maxProcs) {
		l.procs = append(l.procs, lane{model.NoGoroutine, []change{{0, model.NoGoroutine}}})
	}
}

// setPaused notes the start or the end of one of the GC's pauses.
func (l *lanes) setPaused(now int64, procs int64, paused bool) {
	l.grow(int(min(procs, maxProcs)))
	l.paused = paused
	for i := range l.procs {
		l.show(now, int64(i))
	}
}

// note adds a change to a lane, and forgets those that no drawing can need.
func (l *lanes) note(p *lane, c change) {
	if p.changes[len(p.changes)-1].to == c.to {
		return
	}
	l.drawDue(c.at)
	if len(p.changes) == cap(p.changes) {
		oldest := cmp.Or(l.cycleStart, c.at) - maxMargin
		for _, d := range l.pending {
			oldest = min(oldest, l.origin+d.From)
		}
		if old := p.inForce(oldest); old > len(p.changes)/2 {
			p.changes = slices.Delete(p.changes, 0, old)
		}
	}
	p.changes = append(p.changes, c)
}

// inForce returns the index of the last change up to a time, or else the first.
func (p *lane) inForce(at int64) int {
	next, _ := slices.BinarySearchFunc(p.changes, at+1, func(c change, t int64) int { return cmp.Compare(c.at, t) })
	return max(next-1, 0)
}

// endCycle orders a drawing of a cycle, with a margin on each side.
func (l *lanes) endCycle(now int64, c model.Cycle) {
	margin := min((now-l.cycleStart)/4, maxMargin)
	around := model.Lanes{Start: c.Start, From: max(l.cycleStart-margin-l.origin, 0), To: now + margin - l.origin}
	l.pending = append(l.pending, drawing{around, max(c.Pause1, c.Pause2)})
	l.cycleStart = 0
}

// drawDue draws the pending cycles whose margin has passed, if their pauses are among the longest.
func (l *lanes) drawDue(now int64) {
	for ; len(l.pending) > 0 && l.origin+l.pending[0].To <= now; l.pending = l.pending[1:] {
		d, room := l.pending[0], max(maxLanes/max(len(l.procs), 1), 1)
		// kept is in order of pauses, the longest first.
		place, _ := slices.BinarySearchFunc(l.kept, d.pause, func(k drawing, pause int64) int { return cmp.Compare(pause, k.pause) })
		if place >= room {
			continue
		}
		for i := range l.procs {
			d.Procs = append(d.Procs, l.procs[i].draw(l.origin+d.From, l.origin+d.To))
		}
		l.kept = slices.Insert(l.kept, place, d)
		l.kept = l.kept[:min(len(l.kept), room)]
	}
}

// draw gives each slice of a time the activity that took most of it.
func (p *lane) draw(from, to int64) string {
	letters, i := make([]byte, laneSlices), p.inForce(from)
	var spent [128]int64 // by letter
	for n := range int64(laneSlices) {
		at, end := from+(to-from)*n/laneSlices, from+(to-from)*(n+1)/laneSlices
		clear(spent[:])
		for most := p.changes[i].to; ; i++ {
			doing, until := p.changes[i].to, end
			if i+1 < len(p.changes) {
				until = min(p.changes[i+1].at, end)
			}
			spent[doing] += until - at
			if spent[doing] > spent[most] {
				most = doing
			}
			at = until
			if at == end {
				letters[n] = byte(most)
				break
			}
		}
	}
	return string(letters)
}

// all returns the drawings in order of time. The trace's end cuts the last margins short.
func (l *lanes) all(end int64) (all []model.Lanes) {
	for i := range l.pending {
		l.pending[i].To = min(l.pending[i].To, end-l.origin)
	}
	l.drawDue(end)
	for _, d := range l.kept {
		all = append(all, d.Lanes)
	}
	slices.SortFunc(all, func(a, b model.Lanes) int { return cmp.Compare(a.Start, b.Start) })
	return all
}
