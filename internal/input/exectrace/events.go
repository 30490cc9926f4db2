package exectrace

import (
	"io"
	"strings"

	"golang.org/x/exp/trace"

	"gotoll/internal/input/limit"
)

// readEvents applies every event, and returns the error at which it stopped, if any.
// Decoding many events and then applying them takes less CPU than doing each in turn.
func (a *analysis) readEvents(events *trace.Reader) (err error) {
	defer recoverAsError(&err)
	batch := make([]trace.Event, 256)
	for batches := 1; err == nil; batches++ {
		var n int
		n, err = readBatch(events, batch)
		for i := range n {
			a.apply(&batch[i])
		}
		if err == nil && batches%256 == 0 {
			err = limit.CheckMemory() // each event may start a goroutine that stays
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

// readBatch fills a batch with events, or up to an error.
func readBatch(events *trace.Reader, batch []trace.Event) (n int, err error) {
	defer recoverAsError(&err)
	for ; n < len(batch); n++ {
		batch[n], err = events.ReadEvent()
		if err != nil {
			break
		}
	}
	return n, err
}

func (a *analysis) apply(e *trace.Event) {
	kind := e.Kind()
	if kind == trace.EventSync {
		a.stacks.startGeneration()
		return
	}
	a.advance(int64(e.Time()) + 1)
	switch kind {
	case trace.EventStateTransition:
		a.applyTransition(e)
	case trace.EventRangeBegin:
		a.beginRange(e)
	case trace.EventRangeEnd:
		a.endRange(e)
	case trace.EventLabel:
		a.labelWorker(a.goroutines.find(e.Goroutine()), e.Label().Label)
	case trace.EventMetric:
		a.applyMetric(e.Metric())
	}
}

func (a *analysis) applyTransition(e *trace.Event) {
	t := e.StateTransition()
	if t.Resource.Kind != trace.ResourceGoroutine {
		return
	}
	id := t.Resource.Goroutine()
	from, to := t.Goroutine()
	switch {
	case from == trace.GoNotExist && to == trace.GoSyscall:
		a.create(id, to, a.siteOfCThreads())
		return
	case from == trace.GoNotExist:
		a.create(id, to, a.siteOfStatement(a.stacks.lookUp(e.Stack()), a.stacks.lookUp(t.Stack)))
		return
	case from == trace.GoUndetermined: // it is older than the trace
		from = to
	}

	var at *stackEvents
	if t.Stack != trace.NoStack {
		at = a.stacks.lookUp(t.Stack)
	}
	g := a.goroutine(id, from, at)
	if to == trace.GoRunning {
		g.proc = int64(e.Proc())
		a.updateLane(g)
	}
	if from != to {
		a.endState(g, e, to, at, t.Reason)
		a.changeState(g, to, at, t.Reason)
	}
}

// The names that the library gives to ranges of time.
const (
	markRange   = "GC concurrent mark phase"
	assistRange = "GC mark assist"
	sweepRange  = "GC incremental sweep"
	stopPrefix  = "stop-the-world (" // then the reason, and a closing parenthesis
)

func (a *analysis) beginRange(e *trace.Event) {
	name, g := e.Range().Name, a.goroutines.find(e.Goroutine())
	switch {
	case name == markRange:
		a.beginCycle(a.stacks.lookUp(e.Stack()))
	case name == assistRange:
		a.beginAssist(g, a.stacks.lookUp(e.Stack()))
	case name == sweepRange:
		a.beginSweep(int64(e.Proc()))
	case strings.HasPrefix(name, stopPrefix):
		a.stopWorld(g, strings.TrimSuffix(name[len(stopPrefix):], ")"))
	}
}

func (a *analysis) endRange(e *trace.Event) {
	name, g := e.Range().Name, a.goroutines.find(e.Goroutine())
	switch {
	case name == markRange:
		a.endMarking()
	case name == assistRange:
		a.endAssist(g)
	case name == sweepRange:
		a.endSweep(g, int64(e.Proc()))
	case strings.HasPrefix(name, stopPrefix):
		a.startWorld()
	}
}

func (a *analysis) applyMetric(m trace.Metric) {
	switch m.Name {
	case "/memory/classes/heap/objects:bytes":
		a.setHeap(m.Value.Uint64())
	case "/gc/heap/goal:bytes":
		a.setGoal(m.Value.Uint64())
	case "/sched/gomaxprocs:threads":
		a.procs = int64(min(m.Value.Uint64(), 1<<20))
	}
}
