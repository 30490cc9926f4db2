package exectrace

import (
	"slices"
	"strings"
	"time"

	"gotoll/internal/core/histogram"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// maxCycles is how many of the last cycles keep a record of their own.
const maxCycles = 50_000

// A duty is the marking that a running goroutine does.
type duty uint8

const (
	none duty = iota
	assisting
	background
	idle
)

// The reasons for the GC's two pauses.
const (
	firstPause  = "GC sweep termination"
	secondPause = "GC mark termination"
)

// collector follows the GC. Sizes are bytes and times ns.
type collector struct {
	procs, heap, goal int64
	heapKnown         bool
	heapBefore        int64 // before the last change
	allocated         int64

	cycle    model.Cycle
	began    int64  // of the cycle; zero if none is under way, or if it began before the trace
	finished bool   // marking has ended, and the cycle will with its pause
	stopped  int64  // when the world was; zero if it is not
	reason   string // why it was
	markers  int64  // goroutines that are assisting or marking in the background

	cycles    []model.Cycle
	totals    model.GCTotals
	pauses    histogram.Histogram
	stopTime  int64
	sweeping  map[int64]int64 // since when, by P
	sweepTime int64
	mutator   *mutator
}

// unreal is a size that no heap has. With the GC off, the goal is larger still.
const unreal = 1 << 48

func (a *analysis) setProcs(n uint64) { a.procs = int64(min(n, 1<<20)) }

func (a *analysis) setGoal(bytes uint64) {
	if a.goal = int64(bytes); bytes >= unreal {
		a.goal = 0
	}
}

func (a *analysis) setHeap(bytes uint64) {
	heap := int64(min(bytes, unreal))
	if !a.heapKnown {
		a.heap, a.cycle.Trigger, a.heapKnown = heap, heap, true
	}
	a.heapBefore, a.heap, a.allocated = a.heap, heap, a.allocated+heap-a.heap
}

func (a *analysis) beginCycle(at *place) {
	a.began, a.lanes.began = a.now, a.now
	a.cycle = model.Cycle{
		Trigger: a.heap, Goal: a.goal,
		Forced: slices.ContainsFunc(at.stack, func(f model.Frame) bool { return f.Function == "runtime.GC" }),
	}
	if a.cycle.Forced {
		at.forced.count++
	}
}

// endMarking comes in the second pause, just after the runtime's resetLive has set the heap to what was marked.
func (a *analysis) endMarking() {
	a.cycle.End, a.cycle.Live = a.heapBefore, a.heap
	a.allocated += a.heapBefore - a.heap
	if a.finished = true; !a.paused() {
		a.endCycle()
	}
}

func (a *analysis) paused() bool { return a.reason == firstPause || a.reason == secondPause }

// stopWorld takes the start of a stop by a goroutine, which may be nil, as it may for the other events of one.
func (a *analysis) stopWorld(g *goroutine, reason string) {
	if a.stopped, a.reason = a.now, reason; reason == firstPause && a.began != 0 {
		a.began = a.now // as gctrace has it; gcStart may first have had workers to start
	}
	if g != nil {
		a.lanes.stopper = g.proc
	}
	a.lanes.pause(a.now, a.procs, a.paused())
	a.endAssist(g) // a marker that finds no work left goes on to end the cycle, which is the pause's time
	a.updateMutator()
}

func (a *analysis) startWorld() {
	switch length := a.now - a.stopped; {
	case a.stopped == 0, a.reason == "start trace", a.reason == "stop trace":
	case !a.paused():
		a.stopTime += length
	default:
		if a.reason == firstPause {
			a.cycle.Pause1 += length
		} else {
			a.cycle.Pause2 += length
		}
		a.pauses.Add(time.Duration(length))
		a.totals.PauseTotal += length
	}
	a.stopped, a.reason = 0, ""
	a.lanes.pause(a.now, a.procs, false)
	if a.updateMutator(); a.finished {
		a.endCycle()
	}
}

// label takes the mode in which a mark worker has just been started.
func (a *analysis) label(g *goroutine, label string) {
	switch {
	case g == nil:
	case label == "GC (idle)":
		a.setDuty(g, idle)
	case strings.HasPrefix(label, "GC "):
		a.setDuty(g, background)
	}
}

func (a *analysis) beginAssist(g *goroutine, at *place) {
	if g != nil {
		g.assist, at.assists.count = at, at.assists.count+1
		a.setDuty(g, assisting)
	}
}

func (a *analysis) endAssist(g *goroutine) {
	if g != nil {
		a.setDuty(g, none)
		g.assist = nil
	}
}

func (a *analysis) beginSweep(proc int64) {
	a.sweeping[proc] = a.now
	a.lanes.set(a.now, proc, model.Sweeping)
}

func (a *analysis) endSweep(proc int64, g *goroutine) {
	if began, ok := a.sweeping[proc]; ok {
		a.sweepTime += a.now - began
		delete(a.sweeping, proc)
	}
	if g != nil {
		a.showProc(g)
	}
}

func (a *analysis) endCycle() {
	c := a.cycle
	// Times went into the totals as they passed, so that a cycle which the trace cuts has its due.
	a.totals.Add(model.Cycle{Forced: c.Forced, Live: c.Live, End: c.End})
	if a.began != 0 {
		c.Number, c.Procs = a.totals.Cycles, a.procs
		c.Start, c.Mark = a.began-a.start, max(a.now-a.began-c.Pause1-c.Pause2, 0)
		if len(a.cycles) == maxCycles {
			a.cycles = slices.Delete(a.cycles, 0, maxCycles/10)
		}
		a.cycles = append(a.cycles, c)
		a.lanes.endCycle(a.now, c)
	}
	a.cycle, a.began, a.finished = model.Cycle{}, 0, false
}

// moveMarker follows a goroutine that has marking to do as it stops, becomes ready or runs.
func (a *analysis) moveMarker(g *goroutine, reason string) {
	if g.waiting && g.assist != nil {
		g.assist.waits.count++
		g.assist.waits.nanos += a.now - g.since
	}
	if g.waiting = reason == "GC mark assist wait for work"; g.state == running && g.assist != nil {
		a.setDuty(g, assisting)
	} else {
		a.setDuty(g, none)
	}
}

// setDuty charges the time of a goroutine's last duty, and starts its next.
func (a *analysis) setDuty(g *goroutine, next duty) {
	switch spent := a.now - g.since; g.duty {
	case assisting:
		g.assist.assists.nanos += spent
		a.cycle.Assist, a.totals.Assist, a.markers = a.cycle.Assist+spent, a.totals.Assist+spent, a.markers-1
	case background:
		a.cycle.Background, a.totals.Background, a.markers = a.cycle.Background+spent, a.totals.Background+spent, a.markers-1
	case idle:
		a.cycle.Idle, a.totals.Idle = a.cycle.Idle+spent, a.totals.Idle+spent
	}
	if next == assisting || next == background {
		a.markers++
	}
	g.duty, g.since = next, a.now
	a.showProc(g)
	a.updateMutator()
}

func (a *analysis) updateMutator() {
	if a.paused() {
		a.mutator.set(a.now, 0)
	} else {
		a.mutator.set(a.now, max(1-float64(a.markers)/float64(max(a.procs, 1)), 0))
	}
}

func (a *analysis) putCollector(c *model.Capture) {
	c.Cycles, c.Lanes, c.GOMAXPROCS = a.cycles, a.lanes.all(a.now), int(a.procs)
	if len(a.cycles) >= maxCycles*9/10 {
		c.End.LostCycles = a.totals.Cycles - int64(len(a.cycles))
	}
	a.totals.PauseMax, a.totals.HeapMax = int64(a.pauses.Max), max(a.totals.HeapMax, a.heap)
	a.totals.Put(c.Totals)
	c.Totals.Nanos(metric.GCSweepTime, a.sweepTime)
	c.Totals.Nanos(metric.SchedStopTime, a.stopTime)
	wall := c.Totals.Of(metric.TraceWall)
	c.Totals.Put(metric.GCRate, float64(a.totals.Cycles)/wall, metric.Counted)
	if a.pauses.Count > 0 {
		for name, percent := range map[metric.Name]int{metric.GCPauseP50: 50, metric.GCPauseP90: 90, metric.GCPauseP99: 99} {
			c.Totals.Nanos(name, int64(a.pauses.Percentile(percent)))
		}
	}
	if a.heapKnown {
		// The runtime counts a span as allocated when a P takes it.
		c.Totals.Put(metric.AllocBytes, float64(max(a.allocated, 0)), metric.Modelled)
		c.Totals.Put(metric.AllocRate, c.Totals.Of(metric.AllocBytes)/wall, metric.Modelled)
	}
	a.mutator.put(a.now, c.Totals)
}
