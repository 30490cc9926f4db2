package exectrace

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/exp/trace"

	"gotoll/internal/core/model"
)

// A libraryReplay tells an analysis what x/exp/trace reads. That package's API may change, and only this file uses it.
type libraryReplay struct {
	*analysis
	byID map[trace.Stack]*place
}

// replayByLibrary returns the damage at which it stopped, if any.
func replayByLibrary(r io.Reader, a *analysis) (err error) {
	defer func() {
		if p := recover(); p != nil { // the reader panics at some kinds of damage
			err = fmt.Errorf("%v", p)
		}
	}()
	l := libraryReplay{a, map[trace.Stack]*place{}}
	events, err := trace.NewReader(r)
	for err == nil {
		var e trace.Event
		if e, err = events.ReadEvent(); err == nil && e.Kind() != trace.EventSync {
			a.tick(int64(e.Time()) + 1)
			l.apply(e)
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func (l libraryReplay) apply(e trace.Event) {
	switch e.Kind() {
	case trace.EventStateTransition:
		l.transition(e)
	case trace.EventLabel:
		l.label(l.goroutines[uint64(e.Goroutine())], e.Label().Label)
	case trace.EventRangeBegin, trace.EventRangeEnd:
		l.span(e, e.Kind() == trace.EventRangeBegin)
	case trace.EventMetric:
		switch m := e.Metric(); m.Name {
		case "/memory/classes/heap/objects:bytes":
			l.setHeap(m.Value.Uint64())
		case "/gc/heap/goal:bytes":
			l.setGoal(m.Value.Uint64())
		case "/sched/gomaxprocs:threads":
			l.setProcs(m.Value.Uint64())
		}
	}
}

var states = [...]state{trace.GoNotExist: gone, trace.GoRunnable: runnable, trace.GoRunning: running, trace.GoWaiting: waiting, trace.GoSyscall: inSyscall}

func (l libraryReplay) transition(e trace.Event) {
	t := e.StateTransition()
	if t.Resource.Kind != trace.ResourceGoroutine {
		return
	}
	from, to := t.Goroutine()
	id := uint64(t.Resource.Goroutine())
	switch {
	case from == trace.GoNotExist && to == trace.GoSyscall:
		l.create(id, inSyscall, nil, nil)
		return
	case from == trace.GoNotExist:
		l.create(id, states[to], l.place(e.Stack()), l.place(t.Stack))
		return
	case from == trace.GoUndetermined:
		from = to
	}
	var at *place
	if t.Stack != trace.NoStack {
		at = l.place(t.Stack)
	}
	g := l.found(id, states[from], at)
	if to == trace.GoRunning {
		l.seat(g, int64(e.Proc()))
	}
	if from != to {
		l.move(g, states[to], at, t.Reason)
	}
}

func (l libraryReplay) span(e trace.Event, begins bool) {
	name, g := e.Range().Name, l.goroutines[uint64(e.Goroutine())]
	reason, stops := strings.CutPrefix(name, "stop-the-world (")
	const marking, assist, sweep = "GC concurrent mark phase", "GC mark assist", "GC incremental sweep"
	switch {
	case stops && begins:
		l.stopWorld(g, strings.TrimSuffix(reason, ")"))
	case stops:
		l.startWorld()
	case name == marking && begins:
		l.beginCycle(l.place(e.Stack()))
	case name == marking:
		l.endMarking()
	case name == assist && begins:
		l.beginAssist(g, l.place(e.Stack()))
	case name == assist:
		l.endAssist(g)
	case name == sweep && begins:
		l.beginSweep(int64(e.Proc()))
	case name == sweep:
		l.endSweep(int64(e.Proc()), g)
	}
}

func (l libraryReplay) place(id trace.Stack) *place {
	if l.byID[id] == nil {
		var stack model.Stack
		for f := range id.Frames() {
			stack = append(stack, model.Frame{Function: f.Func, File: f.File, Line: int(f.Line)})
		}
		l.byID[id] = l.places.at(stack)
	}
	return l.byID[id]
}
