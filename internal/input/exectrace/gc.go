package exectrace

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/exp/trace"

	"gotoll/internal/core/histogram"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// maxCycles is how many of the last cycles keep a record of their own.
const maxCycles = 50_000

// A markMode is the kind of marking that a running goroutine does.
type markMode uint8

const (
	notMarking markMode = iota
	assistMarking
	backgroundMarking
	idleMarking
)

// The reasons that the runtime gives for the GC's two pauses.
const (
	firstPause  = "GC sweep termination"
	secondPause = "GC mark termination"
)

// gcState is the part of an analysis that follows the GC. Sizes are bytes and times ns.
type gcState struct {
	procs, heap, goal int64
	heapKnown         bool
	previousHeap      int64 // before the last change
	allocated         int64

	cycle      model.Cycle // the one under way
	cycleStart int64       // zero if there is none, or if it began before the trace
	marked     bool        // marking has ended, and the cycle will with its pause
	stopStart  int64       // when the world was stopped; zero if it is not
	stopReason string
	markers    int64 // goroutines that are assisting or marking in the background

	cycles        []model.Cycle
	totals        model.GCTotals
	pauses        histogram.Histogram
	otherStopTime int64           // for which the world was stopped, but not by the GC
	sweepingSince map[int64]int64 // by P
	sweepTime     int64
	utilisation   *utilisation
}

// impossibleHeap is a size that no heap has. With the GC off, the goal is larger still.
const impossibleHeap = 1 << 48

func (a *analysis) setGoal(bytes uint64) {
	if bytes >= impossibleHeap {
		bytes = 0
	}
	a.goal = int64(bytes)
}

func (a *analysis) setHeap(bytes uint64) {
	heap := int64(min(bytes, impossibleHeap))
	if !a.heapKnown {
		a.heapKnown = true
		a.heap, a.cycle.Trigger = heap, heap
	}
	a.allocated += heap - a.heap
	a.previousHeap, a.heap = a.heap, heap
}

func (a *analysis) beginCycle(at *stackEvents) {
	forced := slices.ContainsFunc(at.stack, func(f model.Frame) bool { return f.Function == "runtime.GC" })
	if forced {
		at.forcedGCs.count++
	}
	a.cycle = model.Cycle{Trigger: a.heap, Goal: a.goal, Forced: forced}
	a.cycleStart, a.lanes.cycleStart = a.now, a.now
}

// endMarking comes in the second pause, just after the runtime's resetLive has set the heap to what was marked.
func (a *analysis) endMarking() {
	a.cycle.End, a.cycle.Live = a.previousHeap, a.heap
	a.allocated += a.previousHeap - a.heap
	a.marked = true
	if !a.inGCPause() {
		a.endCycle()
	}
}

func (a *analysis) endCycle() {
	c := a.cycle
	// Times went into the totals as they passed, so that a cycle which the trace cuts is counted in part.
	a.totals.Add(model.Cycle{Forced: c.Forced, Live: c.Live, End: c.End})
	if a.cycleStart != 0 {
		c.Number, c.Procs = a.totals.Cycles, a.procs
		c.Start = a.cycleStart - a.start
		c.Mark = max(a.now-a.cycleStart-c.Pause1-c.Pause2, 0)
		if len(a.cycles) == maxCycles {
			a.cycles = slices.Delete(a.cycles, 0, maxCycles/10)
		}
		a.cycles = append(a.cycles, c)
		a.lanes.endCycle(a.now, c)
	}
	a.cycle, a.cycleStart, a.marked = model.Cycle{}, 0, false
}

func (a *analysis) inGCPause() bool { return a.stopReason == firstPause || a.stopReason == secondPause }

// stopWorld applies the start of a stop. Here and below, g is nil if the event has no known goroutine.
func (a *analysis) stopWorld(g *goroutine, reason string) {
	a.stopStart, a.stopReason = a.now, reason
	if reason == firstPause && a.cycleStart != 0 {
		a.cycleStart = a.now // as gctrace has it; gcStart may first have had workers to start
	}
	if g != nil {
		a.lanes.stopper = g.proc
	}
	a.lanes.setPaused(a.now, a.procs, a.inGCPause())
	a.endAssist(g) // a marker that finds no work left goes on to end the cycle, which is the pause's time
	a.updateUtilisation()
}

func (a *analysis) startWorld() {
	length := a.now - a.stopStart
	switch {
	case a.stopStart == 0, a.stopReason == "start trace", a.stopReason == "stop trace":
	case a.stopReason == firstPause:
		a.addPause(&a.cycle.Pause1, length)
	case a.stopReason == secondPause:
		a.addPause(&a.cycle.Pause2, length)
	default:
		a.otherStopTime += length
	}
	a.stopStart, a.stopReason = 0, ""
	a.lanes.setPaused(a.now, a.procs, false)
	a.updateUtilisation()
	if a.marked {
		a.endCycle()
	}
}

func (a *analysis) addPause(ofCycle *int64, length int64) {
	*ofCycle += length
	a.totals.PauseTotal += length
	a.pauses.Add(time.Duration(length))
}

// labelWorker applies the label that says in which mode a mark worker has just been started.
func (a *analysis) labelWorker(g *goroutine, label string) {
	switch {
	case g == nil:
	case label == "GC (idle)":
		a.setMarking(g, idleMarking)
	case strings.HasPrefix(label, "GC "):
		a.setMarking(g, backgroundMarking)
	}
}

func (a *analysis) beginAssist(g *goroutine, at *stackEvents) {
	if g != nil {
		g.assistAt = at
		at.assists.count++
		a.setMarking(g, assistMarking)
	}
}

func (a *analysis) endAssist(g *goroutine) {
	if g != nil {
		a.setMarking(g, notMarking)
		g.assistAt = nil
	}
}

func (a *analysis) beginSweep(proc int64) {
	a.sweepingSince[proc] = a.now
	a.lanes.set(a.now, proc, model.Sweeping)
}

func (a *analysis) endSweep(g *goroutine, proc int64) {
	if since, ok := a.sweepingSince[proc]; ok {
		a.sweepTime += a.now - since
		delete(a.sweepingSince, proc)
	}
	if g != nil {
		a.updateLane(g)
	}
}

// followMarker is called when a goroutine that marks, or is in an assist, has changed its state.
func (a *analysis) followMarker(g *goroutine, reason string) {
	if g.assistParked && g.assistAt != nil {
		g.assistAt.assistWaits.count++
		g.assistAt.assistWaits.nanos += a.now - g.markingSince
	}
	g.assistParked = reason == "GC mark assist wait for work"
	if g.state == trace.GoRunning && g.assistAt != nil {
		a.setMarking(g, assistMarking)
	} else {
		a.setMarking(g, notMarking)
	}
}

// setMarking charges the time that a goroutine spent in its last mode, and starts its next.
func (a *analysis) setMarking(g *goroutine, next markMode) {
	spent := a.now - g.markingSince
	switch g.marking {
	case assistMarking:
		g.assistAt.assists.nanos += spent
		a.cycle.Assist += spent
		a.totals.Assist += spent
		a.markers--
	case backgroundMarking:
		a.cycle.Background += spent
		a.totals.Background += spent
		a.markers--
	case idleMarking:
		a.cycle.Idle += spent
		a.totals.Idle += spent
	}
	if next == assistMarking || next == backgroundMarking {
		a.markers++
	}
	g.marking, g.markingSince = next, a.now
	a.updateLane(g)
	a.updateUtilisation()
}

func (a *analysis) updateUtilisation() {
	left := max(1-float64(a.markers)/float64(max(a.procs, 1)), 0)
	if a.inGCPause() {
		left = 0
	}
	a.utilisation.set(a.now, left)
	a.setGCShare(1 - left)
}

func (a *analysis) putGC(c *model.Capture) {
	c.Cycles = a.cycles
	c.Lanes = a.lanes.all(a.now)
	c.GOMAXPROCS = int(a.procs)
	if len(a.cycles) >= maxCycles*9/10 {
		c.End.LostCycles = a.totals.Cycles - int64(len(a.cycles))
	}
	a.totals.PauseMax = int64(a.pauses.Max)
	a.totals.HeapMax = max(a.totals.HeapMax, a.heap)
	a.totals.Put(c.Totals)
	c.Totals.Nanos(metric.GCSweepTime, a.sweepTime)
	c.Totals.Nanos(metric.SchedStopTime, a.otherStopTime)
	wall := c.Totals.Of(metric.TraceWall)
	c.Totals.Put(metric.GCRate, float64(a.totals.Cycles)/wall, metric.Counted)
	if a.pauses.Count > 0 {
		c.Totals.Nanos(metric.GCPauseP50, int64(a.pauses.Percentile(50)))
		c.Totals.Nanos(metric.GCPauseP90, int64(a.pauses.Percentile(90)))
		c.Totals.Nanos(metric.GCPauseP99, int64(a.pauses.Percentile(99)))
	}
	if a.heapKnown {
		// The runtime counts a span as allocated when a P takes it.
		c.Totals.Put(metric.AllocBytes, float64(max(a.allocated, 0)), metric.Modelled)
		c.Totals.Put(metric.AllocRate, c.Totals.Of(metric.AllocBytes)/wall, metric.Modelled)
	}
	a.utilisation.put(a.now, c.Totals)
}
