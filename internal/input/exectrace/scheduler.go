package exectrace

import (
	"maps"
	"slices"
	"time"

	"gotoll/internal/core/histogram"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/goroutines"
)

// scheduler follows goroutines.
type scheduler struct {
	goroutines map[uint64]*goroutine // those alive
	spare      []*goroutine          // ended ones to use again, so that reading makes no garbage
	census     goroutines.Census
	tallies    map[*model.GoSite]*tally
	crowd      crowd // of the program's goroutines
	delays     histogram.Histogram
	delay      int64 // their sum, in ns
}

// A state is a goroutine's, numbered as in a trace.
type state uint8

const (
	gone state = iota
	runnable
	running
	inSyscall
	waiting
)

// A goroutine is one that is alive. Times are the analysis's.
type goroutine struct {
	id       uint64
	state    state
	proc     int64  // its P, while it is running
	tally    *tally // nil for one older than the trace, until it shows a stack
	system   bool
	switches int64
	ready    int64  // when it became runnable; zero if that was before the trace
	stopped  *place // where it last did

	stated uint64 // the last part of the trace that gave its state
	turn   uint64 // times that it has been woken or started in that part

	duty    duty
	since   int64  // when its duty began, or its wait for marking to do
	assist  *place // where it was drafted to mark, until that ends
	waiting bool   // parked in that assist
}

// A tally is a go site whose counts are still growing.
type tally struct {
	*model.GoSite
	crowd crowd
}

// A crowd counts goroutines. Those older than the trace come to light only
// one by one, so they are kept apart from the change since its start.
type crowd struct{ older, change, most int64 }

func (c *crowd) add(n int64) {
	c.change += n
	c.most = max(c.most, c.change)
}

func (c *crowd) alive() int64 { return c.older + c.change }
func (c *crowd) peak() int64  { return c.older + c.most }

// found returns a goroutine, which is older than the trace if it is not yet known. at may be nil.
func (a *analysis) found(id uint64, s state, at *place) *goroutine {
	g := a.goroutines[id]
	if g == nil {
		g = &goroutine{id: id, state: s}
		a.goroutines[id] = g
	}
	a.sight(g, at)
	return g
}

// create takes a new goroutine. One without a creator is a thread of C's that has called into Go.
func (a *analysis) create(id uint64, s state, creator, start *place) *goroutine {
	if len(a.spare) == 0 {
		a.spare = append(a.spare, new(goroutine))
	}
	g := a.spare[len(a.spare)-1]
	*g, a.spare = goroutine{id: id, state: s, ready: a.now}, a.spare[:len(a.spare)-1]
	if creator == nil {
		g.tally = a.tally(nil, model.Stack{{Function: "runtime.goexit"}})
	} else if g.tally = creator.started[start]; g.tally == nil {
		if creator.started == nil {
			creator.started = map[*place]*tally{}
		}
		g.tally = a.tally(creator.stack, start.stack)
		creator.started[start] = g.tally
	}
	a.goroutines[id], g.system = g, g.tally.Owner == model.OwnerRuntime
	g.tally.Created++
	a.count(g, 1)
	return g
}

// seat notes the P of a goroutine that is running, or is about to be moved to that state.
func (a *analysis) seat(g *goroutine, proc int64) {
	g.proc = proc
	a.showProc(g)
}

// move takes a goroutine's change of state. at is where it stopped running, if that is told.
func (a *analysis) move(g *goroutine, to state, at *place, reason string) {
	a.sight(g, at)
	switch {
	case to == running && g.state == runnable:
		a.run(g)
	case to == runnable:
		g.ready = a.now
	}
	if g.state == running {
		g.stopped = at
		a.lanes.set(a.now, g.proc, model.NoGoroutine)
	}
	if g.state = to; g.duty != none || g.assist != nil {
		a.moveMarker(g, reason)
	}
	if a.showProc(g); to == gone {
		a.retire(g)
		a.count(g, -1)
		delete(a.goroutines, g.id)
		a.spare = append(a.spare, g)
	}
}

func (a *analysis) sight(g *goroutine, at *place) {
	if g.tally == nil && at != nil && len(at.stack) > 0 {
		a.identify(g, at.stack)
	}
}

func (a *analysis) tally(creator, own model.Stack) *tally {
	site := a.census.Site(creator, own)
	if a.tallies[site] == nil {
		a.tallies[site] = &tally{GoSite: site}
	}
	return a.tallies[site]
}

// identify finds the site of a goroutine that is older than the trace.
func (a *analysis) identify(g *goroutine, stack model.Stack) {
	if g.id == 1 {
		stack = goroutines.OfMain(stack)
	}
	g.tally = a.tally(nil, stack)
	g.tally.crowd.older++
	if g.system = g.tally.Owner == model.OwnerRuntime; !g.system {
		a.crowd.older++
	}
}

func (a *analysis) count(g *goroutine, n int64) {
	if g.tally.crowd.add(n); !g.system {
		a.crowd.add(n)
	}
}

func (a *analysis) run(g *goroutine) {
	if g.switches++; g.system {
		return
	}
	if g.stopped != nil && len(g.stopped.stack) > 0 {
		g.stopped.resumes.count++
	}
	if g.ready != 0 {
		a.delays.Add(time.Duration(a.now - g.ready))
		a.delay += a.now - g.ready
	}
}

// retire adds a goroutine's own counts to its site's.
func (a *analysis) retire(g *goroutine) {
	if g.tally == nil {
		a.identify(g, nil)
	}
	g.tally.Switches += g.switches
}

func (a *analysis) putScheduler(c *model.Capture) {
	for _, id := range slices.Sorted(maps.Keys(a.goroutines)) {
		g := a.goroutines[id]
		a.retire(g)
		a.setDuty(g, none)
	}
	for _, t := range a.tallies {
		t.Alive, t.Peak = t.crowd.alive(), t.crowd.peak()
	}
	c.Goroutines = a.census.GoSites()
	c.Totals.Count(metric.GoroutineAlive, a.crowd.alive())
	c.Totals.Count(metric.GoroutinePeak, a.crowd.peak())
	if a.delays.Count > 0 {
		c.Totals.Nanos(metric.SchedDelayTotal, a.delay)
		c.Totals.Nanos(metric.SchedDelayP50, int64(a.delays.Percentile(50)))
		c.Totals.Nanos(metric.SchedDelayP99, int64(a.delays.Percentile(99)))
		c.Totals.Nanos(metric.SchedDelayMax, int64(a.delays.Max))
	}
}
