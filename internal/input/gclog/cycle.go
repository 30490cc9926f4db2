package gclog

import (
	"math"

	"gotoll/internal/core/model"
)

// A cycle is a model.Cycle with what else its lines told.
type cycle struct {
	model.Cycle
	heapEnd        int64 // as printed, where End may be exact
	over           int64 // bytes by which marking ended past its goal; zero for a forced cycle
	overGoal       int64 // that goal
	scanned        int64 // bytes; zero without a pacer's line
	cpu            int64 // ns that the program lost: pauses on each P, assists and background marking
	globals        int64 // MiB; -1 if not printed
	percent        int64 // the GC's share since the process began, as printed
	untimed        bool  // its start is not known
	oversubscribed bool  // the pause stopped fewer CPUs than there are Ps

	file     int   // its index in the Log
	position int64 // rises with time, within that file
}

// finish returns when the cycle ended.
func (c *cycle) finish() int64 { return c.Start + c.Pause1 + c.Mark + c.Pause2 }

const (
	noGoal      = 1 << 30 // MiB; with the GC off the goal is far larger
	latestStart = 4e9     // s; a start before the runtime's own wraps round to 1.8e10
)

// newCycle reads a cycleLine. The pacer's line for the same cycle may be nil.
func newCycle(r, pacer *record) cycle {
	c := cycle{
		Cycle: model.Cycle{
			Number: r.whole(number), Pause1: r.nanos(pause1), Pause2: r.nanos(pause2),
			Mark:    r.nanos(scanPhase) + r.nanos(barrierPhase) + r.nanos(mark),
			Trigger: r.mib(trigger), End: r.mib(heapEnd), Live: r.mib(live),
			Procs: r.whole(procs), Forced: r.forced,
		},
		heapEnd: r.mib(heapEnd), globals: -1, percent: r.whole(percent),
		untimed: r.of[start] > latestStart, position: r.position,
	}
	if !c.untimed {
		c.Start = int64(math.Round(r.of[start]*1e3)) * 1e6
	}
	// Early releases stop the world for all of a forced cycle, and print the marking times of the cycle before.
	stale := r.forced && c.Mark == 0 && !r.has(stacks)
	if !stale {
		c.Assist = r.nanos(assist)
		c.Background = r.nanos(scanCPU) + r.nanos(background)
		c.Idle = r.nanos(idle)
	}
	c.cpu = r.nanos(pause1CPU) + c.Assist + c.Background + r.nanos(pause2CPU)
	if r.of[goal] < noGoal {
		c.Goal = r.mib(goal)
	}
	if r.has(stacks) {
		c.Roots = new(r.mib(stacks) + r.mib(globals))
		c.globals = r.whole(globals)
		c.oversubscribed = r.of[pause1CPU]*1.1+0.001 < r.of[pause1]*r.of[procs]
	}
	c.over, c.overGoal = c.End-c.Goal, c.Goal
	if pacer != nil {
		c.refine(pacer)
	}
	if c.Forced || c.Goal == 0 || c.over < 0 {
		c.over = 0
	}
	return c
}

// refine takes the pacer's exact bytes, where they are what the cycle's own line rounds.
func (c *cycle) refine(pacer *record) {
	rounds := func(exact float64, printed int64) bool { return math.Floor(exact/(1<<20)) == float64(printed>>20) }
	c.End = pacer.whole(exactEnd)
	c.scanned = pacer.whole(scannedHeap) + pacer.whole(scannedStacks) + pacer.whole(scannedGlobals)
	goal := pacer.of[exactGoal]
	if pacer.has(overGoal) {
		goal = pacer.of[exactEnd] - pacer.of[overGoal]
		c.Scan = &model.Scan{Heap: pacer.whole(scannedHeap), Stacks: pacer.whole(scannedStacks), Globals: pacer.whole(scannedGlobals)}
	}
	if !c.Forced && rounds(pacer.of[exactTrigger], c.Trigger) {
		c.Trigger = pacer.whole(exactTrigger)
	}
	if goal > 0 && rounds(goal, c.Goal) {
		c.Goal = int64(goal)
		c.over, c.overGoal = c.End-c.Goal, c.Goal
	}
}

// pacerLines holds the pacer's lines whose cycles' lines are still to come, by source.
type pacerLines map[string][]record

func (p pacerLines) add(r *record) {
	const maxSources, maxEach = 256, 4 // several processes may share a source
	if len(p) == maxSources {
		clear(p)
	}
	waiting := p[r.source]
	p[r.source] = append(waiting[max(len(waiting)-maxEach+1, 0):], *r)
}

// cycle reads a cycleLine, with the latest pacer's line that tells of the same heap.
func (p pacerLines) cycle(r *record) cycle {
	waiting := p[r.source]
	for i := len(waiting) - 1; i >= 0; i-- {
		if math.Abs(math.Floor(waiting[i].of[exactEnd]/(1<<20))-r.of[heapEnd]) <= 1 {
			c := newCycle(r, &waiting[i])
			p[r.source] = append(waiting[:0], waiting[i+1:]...)
			return c
		}
	}
	return newCycle(r, nil)
}

// A Reader turns one process's lines into cycles as they come. The lines must
// be whole and bare; a Log takes them in any state.
type Reader struct{ pacerLines pacerLines }

// Line reads a line, and returns the cycle that it completes, if any.
func (r *Reader) Line(line string) (model.Cycle, bool) {
	rec, _, ok := parseBare([]byte(line))
	if !ok {
		return model.Cycle{}, false
	}
	switch rec.kind {
	case pacerLine:
		r.pacerLines = pacerLines{"": {rec}}
	case cycleLine:
		return r.pacerLines.cycle(&rec).Cycle, true
	}
	return model.Cycle{}, false
}
