package exectrace

import (
	"time"

	"golang.org/x/exp/trace"

	"gotoll/internal/core/histogram"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/goroutines"
)

// schedState is the part of an analysis that follows goroutines.
type schedState struct {
	goroutines goroutineTable
	census     goroutines.Census
	sites      map[*model.GoSite]*goSite
	siteOrder  []*goSite
	population population          // of the program's goroutines, without the runtime's
	delays     histogram.Histogram // from runnable to running
	delayTotal int64               // ns
}

// A goroutine is one that is alive. Times are on the analysis's clock.
type goroutine struct {
	id            trace.GoID
	state         trace.GoState
	proc          int64   // its P, while it is running
	site          *goSite // nil for one older than the trace, until it shows a stack
	system        bool    // it is the runtime's own
	switches      int64
	runnableSince int64        // zero if that was before the trace
	stoppedAt     *stackEvents // where it last stopped running

	waiting

	marking      markMode
	markingSince int64        // when that mode began
	assistAt     *stackEvents // where its assist began, until that ends
	assistParked bool         // it waits, in that assist, for marking to do
}

// A goSite is a go statement whose counts are still growing.
type goSite struct {
	*model.GoSite
	population population
	// The ns that its goroutines ran, and were ready to.
	working, forCore, forGC int64
}

// A population counts goroutines. Those older than the trace come to light only
// one by one, so they are kept apart from the change since its start.
type population struct{ older, change, peakChange int64 }

func (p *population) add(n int64) {
	p.change += n
	p.peakChange = max(p.peakChange, p.change)
}

func (p *population) alive() int64 { return p.older + p.change }
func (p *population) peak() int64  { return p.older + p.peakChange }

func (a *analysis) site(creator, own model.Stack) *goSite {
	site := a.census.Site(creator, own)
	if a.sites[site] == nil {
		a.sites[site] = &goSite{GoSite: site}
		a.siteOrder = append(a.siteOrder, a.sites[site])
	}
	return a.sites[site]
}

// siteOfStatement returns the site of a go statement, given its stack and the new goroutine's.
func (a *analysis) siteOfStatement(creator, start *stackEvents) *goSite {
	site := creator.started[start]
	if site == nil {
		if creator.started == nil {
			creator.started = map[*stackEvents]*goSite{}
		}
		site = a.site(creator.stack, start.stack)
		creator.started[start] = site
	}
	return site
}

// siteOfCThreads returns the site of the goroutines that stand for threads of C's that call into Go.
func (a *analysis) siteOfCThreads() *goSite {
	return a.site(nil, model.Stack{{Function: "runtime.goexit"}})
}

func (a *analysis) create(id trace.GoID, state trace.GoState, site *goSite) {
	g := a.goroutines.add(id, state)
	g.site, g.system = site, site.Owner == model.OwnerRuntime
	g.runnableSince, g.since, g.gcTime = a.now, a.now, a.gcTimeNow()
	site.Created++
	a.count(g, +1)
}

// goroutine returns a goroutine, which is older than the trace if it is not yet known. at is its stack, or nil.
func (a *analysis) goroutine(id trace.GoID, state trace.GoState, at *stackEvents) *goroutine {
	g := a.goroutines.find(id)
	if g == nil {
		g = a.goroutines.add(id, state)
		g.since, g.gcTime = a.now, a.gcTimeNow()
		if state == trace.GoWaiting { // and so it has been since before the trace, which may tell of it only now
			g.since = a.start
		}
	}
	if state == trace.GoWaiting && g.waitsAt == nil && at != nil {
		g.waitsAt, g.reason = at, reasonOf("", at)
	}
	if g.site == nil && at != nil && len(at.stack) > 0 {
		a.placeOlder(g, at.stack)
	}
	return g
}

// placeOlder finds the site of a goroutine that is older than the trace.
func (a *analysis) placeOlder(g *goroutine, stack model.Stack) {
	if g.id == 1 {
		stack = goroutines.OfMain(stack)
	}
	g.site = a.site(nil, stack)
	g.site.population.older++
	g.system = g.site.Owner == model.OwnerRuntime
	if !g.system {
		a.population.older++
	}
}

func (a *analysis) count(g *goroutine, n int64) {
	g.site.population.add(n)
	if !g.system {
		a.population.add(n)
	}
}

// changeState applies a transition. at is where the goroutine stopped running, if the trace tells.
func (a *analysis) changeState(g *goroutine, to trace.GoState, at *stackEvents, reason string) {
	if to == trace.GoRunnable {
		g.runnableSince = a.now
	} else if to == trace.GoRunning && g.state == trace.GoRunnable {
		a.countSwitch(g)
	}
	if g.state == trace.GoRunning {
		g.stoppedAt = at
		a.lanes.set(a.now, g.proc, model.NoGoroutine)
	}
	g.state = to
	if g.marking != notMarking || g.assistAt != nil {
		a.followMarker(g, reason)
	}
	a.updateLane(g)
	if to == trace.GoNotExist {
		a.addToSite(g)
		a.count(g, -1)
		a.goroutines.remove(g)
	}
}

func (a *analysis) countSwitch(g *goroutine) {
	g.switches++
	if g.system {
		return
	}
	if g.stoppedAt != nil && len(g.stoppedAt.stack) > 0 {
		g.stoppedAt.resumes.count++
	}
	if g.runnableSince != 0 {
		a.delays.Add(time.Duration(a.now - g.runnableSince))
		a.delayTotal += a.now - g.runnableSince
	}
}

// addToSite adds a goroutine's own counts to its site's, when it or the trace ends.
func (a *analysis) addToSite(g *goroutine) {
	if g.site == nil {
		a.placeOlder(g, nil)
	}
	g.site.Switches += g.switches
}

func (a *analysis) putScheduler(c *model.Capture) {
	for _, g := range a.goroutines.all() {
		a.addToSite(g)
		a.setMarking(g, notMarking)
	}
	for _, site := range a.sites {
		site.Alive = site.population.alive()
		site.Peak = site.population.peak()
	}
	c.Goroutines = a.census.GoSites()
	c.Totals.Count(metric.GoroutineAlive, a.population.alive())
	c.Totals.Count(metric.GoroutinePeak, a.population.peak())
	if a.delays.Count > 0 {
		c.Totals.Nanos(metric.SchedDelayTotal, a.delayTotal)
		c.Totals.Nanos(metric.SchedDelayP50, int64(a.delays.Percentile(50)))
		c.Totals.Nanos(metric.SchedDelayP99, int64(a.delays.Percentile(99)))
		c.Totals.Nanos(metric.SchedDelayMax, int64(a.delays.Max))
	}
}
