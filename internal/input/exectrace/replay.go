package exectrace

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
)

// A replay tells an analysis the events of a trace's parts, in order.
type replay struct {
	*analysis
	*part
	threads map[uint64]*thread
	origin  uint64 // ticks at the first event
	damage  error
}

// A thread has the goroutine that it runs, and its events of the current part.
type thread struct {
	g       *goroutine
	proc    int64 // the last P that it had
	batches []batch
	rest    numbers // of the batch being read

	// Its next event.
	kind  byte
	ticks uint64
	args  [4]uint64
}

// replayParts returns the damage at which it stopped, if any.
func replayParts(r *bufio.Reader, format int, a *analysis) error {
	parts, rp := partReader{r: r, format: format}, replay{analysis: a, threads: map[uint64]*thread{}}
	for rp.damage == nil {
		var err error
		if rp.part, err = parts.next(); err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		rp.merge()
	}
	return rp.damage
}

// merge takes the threads' events by time. Times tie, so an event also waits
// until its goroutine is in the state, and at the turn, that it needs.
func (r *replay) merge() {
	queue := r.queue()
	if r.start == 0 && len(queue) > 0 {
		r.origin = queue[0].ticks
	}
	nanosPerTick := 1e9 / float64(r.perSecond)
	for len(queue) > 0 && r.damage == nil {
		i := slices.IndexFunc(queue, func(t *thread) bool {
			const years = 1 << 56 // ns
			return r.apply(t, 1+int64(min(float64(int64(t.ticks-r.origin))*nanosPerTick, years)))
		})
		switch {
		case i < 0:
			r.damage = errors.New("its events contradict each other")
		case !r.advance(queue[i]):
			queue = slices.Delete(queue, i, i+1)
		default:
			for ; i+1 < len(queue) && queue[i+1].ticks < queue[i].ticks; i++ {
				queue[i], queue[i+1] = queue[i+1], queue[i]
			}
		}
	}
}

// queue returns the threads that have events in the part, the earliest first.
func (r *replay) queue() (queue []*thread) {
	for _, b := range r.batches {
		t := r.thread(b.thread)
		if t.batches = append(t.batches, b); len(t.batches) == 1 {
			queue = append(queue, t)
		}
	}
	queue = slices.DeleteFunc(queue, func(t *thread) bool { return !r.advance(t) })
	slices.SortStableFunc(queue, func(a, b *thread) int { return cmp.Compare(a.ticks, b.ticks) })
	return queue
}

func (r *replay) thread(id uint64) *thread {
	if r.threads[id] == nil {
		r.threads[id] = &thread{proc: -1}
	}
	return r.threads[id]
}

// advance decodes a thread's next event, and reports whether it has one.
func (r *replay) advance(t *thread) bool {
	if len(t.rest.data) == 0 {
		if len(t.batches) == 0 {
			return false
		}
		t.rest, t.ticks, t.batches = numbers{data: t.batches[0].data}, t.batches[0].ticks, t.batches[1:]
	}
	t.kind, t.rest.data, t.args = t.rest.data[0], t.rest.data[1:], [4]uint64{}
	t.ticks += t.rest.next()
	for i := 1; i < int(fieldCounts[t.kind]); i++ {
		t.args[i-1] = t.rest.next()
	}
	if t.rest.broken || fieldCounts[t.kind] == 0 {
		r.damage = errMalformed
	}
	return r.damage == nil
}

// apply tells the analysis a thread's next event, unless it must wait for another thread's.
func (r *replay) apply(t *thread, nanos int64) bool {
	other, ok := r.awaited(t)
	if !ok {
		return false
	}
	r.tick(nanos)
	switch arg := &t.args; t.kind {
	case evStatus, evStatusStack:
		r.status(t)
	case evProcStart:
		t.proc = int64(arg[0])
	case evProcStatus:
		const procRunning, procInSyscall = 1, 3 // of other Ps, any thread may tell
		if arg[1] == procRunning || arg[1] == procInSyscall {
			t.proc = int64(arg[0])
		}
	case evCreate:
		r.create(arg[0], runnable, r.place(arg[2]), r.place(arg[1])).stated = r.number
	case evCreateBlocked:
		r.create(arg[0], waiting, r.place(arg[2]), r.place(arg[1])).stated = r.number
	case evCreateInC:
		t.g = r.create(arg[0], inSyscall, nil, nil)
		t.g.stated = r.number
	case evUnblock:
		other.turn++
		r.move(other, runnable, nil, "")
	case evSwitch, evSwitchEnd:
		r.move(other, runnable, nil, "")
		if t.kind == evSwitch {
			r.leave(t, waiting, nil, "")
		} else {
			r.leave(t, gone, nil, "")
		}
		fallthrough
	case evStart:
		t.g, other.turn = other, other.turn+1
		r.seat(other, t.proc)
		r.move(other, running, nil, "")
	case evEnd, evEndInC:
		r.leave(t, gone, nil, "")
	case evStop:
		r.leave(t, runnable, r.place(arg[1]), "")
	case evBlock:
		var reason string
		if t.g.assist != nil { // else it does not matter
			reason = r.strings[arg[0]]
		}
		r.leave(t, waiting, r.place(arg[1]), reason)
	case evSyscall:
		r.move(t.g, inSyscall, r.place(arg[1]), "")
	case evSyscallEnd:
		r.seat(t.g, t.proc)
		r.move(t.g, running, nil, "")
	case evSyscallBlocked:
		r.leave(t, runnable, nil, "")
	default:
		r.applyToCollector(t)
	}
	return true
}

// awaited reports whether a thread's next event can happen now, and returns the other goroutine that it acts on, if any.
func (r *replay) awaited(t *thread) (other *goroutine, ok bool) {
	is := func(g *goroutine, s state) bool { return g != nil && g.stated == r.number && g.state == s }
	next := func(s state) (*goroutine, bool) {
		g := r.goroutines[t.args[0]]
		return g, is(g, s) && g.turn+1 == t.args[1]
	}
	switch t.kind {
	case evCreate, evCreateBlocked, evCreateInC:
		return nil, r.goroutines[t.args[0]] == nil
	case evStart:
		return next(runnable)
	case evUnblock:
		return next(waiting)
	case evSwitch, evSwitchEnd:
		other, ok = next(waiting)
		return other, ok && is(t.g, running)
	case evEnd, evStop, evBlock, evSyscall:
		return nil, is(t.g, running)
	case evEndInC, evSyscallEnd, evSyscallBlocked:
		return nil, is(t.g, inSyscall)
	}
	return nil, true
}

// status takes the state of a goroutine, which each part gives before any other event of it.
func (r *replay) status(t *thread) {
	id, thread, s := t.args[0], t.args[1], state(min(t.args[2], 255))
	if s < runnable || s > waiting {
		r.damage = errMalformed
		return
	}
	g := r.found(id, s, r.place(t.args[3]))
	g.stated, g.turn = r.number, 0
	switch s {
	case running:
		t.g = g
		r.seat(g, t.proc)
	case inSyscall:
		r.thread(thread).g = g
	}
}

// leave moves a thread's goroutine to a state in which it has no thread.
func (r *replay) leave(t *thread, to state, at *place, reason string) {
	r.move(t.g, to, at, reason)
	t.g = nil
}

func (r *replay) applyToCollector(t *thread) {
	switch arg := &t.args; t.kind {
	case evProcs:
		r.setProcs(arg[0])
	case evHeap:
		r.setHeap(arg[0])
	case evGoal:
		r.setGoal(arg[0])
	case evLabel:
		r.label(t.g, r.strings[arg[0]])
	case evCycle:
		r.beginCycle(r.place(arg[1]))
	case evMarked:
		r.endMarking()
	case evStopWorld:
		r.stopWorld(t.g, r.strings[arg[0]])
	case evStartWorld:
		r.startWorld()
	case evAssist:
		r.beginAssist(t.g, r.place(arg[0]))
	case evAssistEnd:
		r.endAssist(t.g)
	case evSweep:
		r.beginSweep(t.proc)
	case evSweepEnd:
		r.endSweep(t.proc, t.g)
	}
}

// place returns that of one of the part's stacks. Number zero is the empty one.
func (r *replay) place(id uint64) *place {
	s := r.stacks[id]
	if s == nil {
		if s = new(stack); id != 0 {
			r.damage = errors.New("a stack is missing")
		}
		r.stacks[id] = s
	}
	if s.place == nil {
		frames, ok := r.frames(s)
		if s.place = r.places.at(frames); !ok {
			r.damage = errors.New("the names in a stack are missing")
		}
	}
	return s.place
}
