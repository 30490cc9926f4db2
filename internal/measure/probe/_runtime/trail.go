package runtime

// A trail lists what a goroutine spent its time on, in order. When one wakes another that has a trail
// too, its latest steps take the place of the other's wait. So a request's trail is its critical path.
//
// A request's own goroutine has one, and so have those that it starts. A long-lived goroutine of the
// user's, such as a pool's worker, gets one once it has woken a request's.

import (
	"internal/runtime/atomic"
	"unsafe"
)

// A tollTrail is written only on the thread that runs its goroutine, or that is waking it.
type tollTrail struct {
	next uint32 // in the list of free trails
	// root is the trail of the request that it serves, while that has this serial. A worker has none.
	root   uint16
	serial uint32
	usedAt int64 // when a worker last woke a request's goroutine

	// CPU samples come in a signal handler, and wait here for the end of their step.
	samples        [8]tollRef
	sampled, taken uint32

	request tollOpenRequest // of a root
	tollPath
}

// tollMaxTrails bounds the goroutines that are followed at one time.
const tollMaxTrails = 1 << 14

// tollUnplaced stands for the stack of a wait, until that can be read.
const tollUnplaced = ^tollRef(0)

var (
	tollTrailMemory uintptr
	tollTrailCount  uint32
	tollFreeTrails  uint64 // the first one, below a count of changes that makes a stale swap fail
)

func tollTrailAt(n uint16) *tollTrail {
	return (*tollTrail)(unsafe.Pointer(tollTrailMemory + uintptr(n)*unsafe.Sizeof(tollTrail{})))
}

func tollNewTrail() uint16 {
	for {
		head := atomic.Load64(&tollFreeTrails)
		n := uint16(head)
		if n == 0 {
			break
		}
		if atomic.Cas64(&tollFreeTrails, head, (head>>16+1)<<16|uint64(tollTrailAt(n).next)) {
			return n
		}
	}
	if atomic.Load(&tollTrailCount) >= tollMaxTrails ||
		tollReserveMemory(&tollTrailMemory, 2*tollMaxTrails*unsafe.Sizeof(tollTrail{})) == 0 {
		return 0
	}
	return uint16(atomic.Xadd(&tollTrailCount, 1))
}

// startTrail gives a task an empty trail, and returns it or nil.
func (t *tollTask) startTrail() *tollTrail {
	if t.trail == 0 {
		t.trail = tollNewTrail()
	}
	if t.trail == 0 {
		return nil
	}
	trail := tollTrailAt(t.trail)
	trail.root, trail.taken = 0, trail.sampled
	trail.clear()
	return trail
}

func (t *tollTask) dropTrail() {
	n := t.trail
	t.trail = 0
	for n != 0 {
		head := atomic.Load64(&tollFreeTrails)
		tollTrailAt(n).next = uint32(uint16(head))
		if atomic.Cas64(&tollFreeTrails, head, (head>>16+1)<<16|uint64(n)) {
			return
		}
	}
}

// request returns the one that a task serves, or nil if it has none or that has ended.
func (t *tollTask) request() *tollOpenRequest {
	if t == nil || t.trail == 0 {
		return nil
	}
	trail := tollTrailAt(t.trail)
	if r := &tollTrailAt(trail.root).request; trail.root != 0 && r.serial == trail.serial {
		return r
	}
	return nil
}

func (t *tollTask) joinRequestOf(creator *tollTask) {
	if creator.request() == nil {
		return
	}
	if trail, from := t.startTrail(), tollTrailAt(creator.trail); trail != nil {
		trail.root, trail.serial = from.root, from.serial
	}
}

// leaveIfDone stops following a goroutine that has outlived its request, or a worker that no request waits for.
func (t *tollTask) leaveIfDone(now int64) {
	const patience = 5e9
	if trail := tollTrailAt(t.trail); t.request() == nil && (trail.root != 0 || now-trail.usedAt > patience) {
		t.dropTrail()
	}
}

// ran ends a stretch of running. The part of a long one in which the system ran other threads is a wait for a core.
func (t *tollTask) ran(now int64) {
	nanos, displaced := now-t.since, int64(0)
	if nanos >= tollCPUEvery {
		if cpu, _ := getg().m.tollThread.usedCPU(now); cpu > 0 {
			displaced = max(nanos-cpu, 0)
		}
	}
	t.worked(nanos - displaced)
	tollTrailAt(t.trail).add(tollStep{reason: TollForThread, nanos: displaced})
	t.since = now
}

// worked adds time on a core, in a step for each CPU sample that fell in it.
func (t *tollTask) worked(nanos int64) {
	trail := tollTrailAt(t.trail)
	if r := t.request(); r != nil && nanos > 0 {
		atomic.Xaddint64(&r.cpu, nanos)
	}
	sampled := trail.sampled
	for left := min(sampled-trail.taken, uint32(len(trail.samples))); left > 0; left-- {
		share := nanos / int64(left)
		trail.add(tollStep{at: trail.samples[(sampled-left)%uint32(len(trail.samples))], count: 1, nanos: share})
		nanos -= share
	}
	trail.taken = sampled
	trail.add(tollStep{nanos: nanos})
}

// tollNoteSample tells the trail of the running goroutine of a CPU sample. It runs in a signal handler.
func tollNoteSample(gp *g, event tollRef) {
	if t := tollTaskOf(gp); t != nil && t.trail != 0 {
		trail := tollTrailAt(t.trail)
		trail.samples[trail.sampled%uint32(len(trail.samples))] = event
		trail.sampled++
	}
}

// waitedFor adds a wait that is ending to a task's trail. Its last part is what the waker was doing, if
// that was for this request. The rest is the wait itself: for a worker, the time that it had other jobs.
func (t *tollTask) waitedFor(waker *tollTask, gp *g, now int64) {
	trail, nanos := tollTrailAt(t.trail), now-t.since
	own := tollStep{reason: uint32(t.reason), at: tollUnplaced, count: 1, nanos: nanos}
	if t.reason != TollOnGoroutine || !waker.helps(t, gp, now) {
		trail.add(own)
		return
	}
	waker.ran(now)
	from := tollTrailAt(waker.trail)
	first, covered := from.n, int64(0)
	for first > 0 && covered < nanos {
		first--
		covered += from.steps[first].nanos
	}
	own.nanos -= covered
	trail.add(own)
	if own.nanos < 0 {
		from.steps[first].nanos += own.nanos
	}
	for _, s := range from.steps[first:from.n] {
		if r := t.request(); r != nil && from.root == 0 && s.reason == TollWorking {
			atomic.Xaddint64(&r.cpu, s.nanos)
		}
		s.via = tollUnplaced
		trail.add(s)
	}
	trail.folded |= from.folded
	from.clear()
	from.usedAt = now
}

// helps reports whether the trail of a task, which may be nil, explains the wait of one that it is waking.
// A goroutine of the user's that has no trail gets one, for the next time.
func (t *tollTask) helps(waiter *tollTask, gp *g, now int64) bool {
	switch {
	case t == nil || t.serving || waiter.request() == nil:
		return false
	case t.trail != 0:
		root := tollTrailAt(t.trail).root
		return root == 0 || root != t.trail && t.request() == waiter.request()
	case gp.tollSite != 0 && tollSiteAt(gp.tollSite).yours != 0:
		if trail := t.startTrail(); trail != nil {
			trail.usedAt, t.since = now, now
			getg().m.tollThread.markCPU(now)
		}
	}
	return false
}

// placeWait gives the steps of the last wait its stack.
func (p *tollPath) placeWait(at tollRef) {
	if p.unplaced == 0 {
		return
	}
	for i := range p.steps[:p.n] {
		if s := &p.steps[i]; s.at == tollUnplaced {
			s.at = at
		} else if s.via == tollUnplaced {
			s.via = at
		}
	}
	p.unplaced = 0
}

func (p *tollPath) clear() { p.n, p.folded, p.unplaced = 0, 0, 0 }

func (s *tollStep) isLike(other *tollStep) bool {
	return s.reason == other.reason && s.at == other.at && s.via == other.via
}

// add appends a step, unless it took no time.
func (p *tollPath) add(s tollStep) {
	if s.nanos <= 0 {
		return
	}
	if s.at == tollUnplaced || s.via == tollUnplaced {
		p.unplaced = 1
	}
	if p.n > 0 && p.steps[p.n-1].isLike(&s) {
		p.steps[p.n-1].count += s.count
		p.steps[p.n-1].nanos += s.nanos
		return
	}
	if p.n == tollSteps {
		p.makeRoom()
	}
	p.steps[p.n] = s
	p.n++
}

// makeRoom gives up the order of the steps, and then the stacks of the shortest. Their times still add up.
func (p *tollPath) makeRoom() {
	p.folded = 1
	for p.fold(); p.n > tollSteps*3/4; p.fold() {
		var shortest *tollStep
		for i := range p.steps[:p.n] {
			if s := &p.steps[i]; s.at|s.via != 0 && (shortest == nil || s.nanos < shortest.nanos) {
				shortest = s
			}
		}
		shortest.at, shortest.via = 0, 0
	}
}

// fold adds each step to the first that is like it.
func (p *tollPath) fold() {
	kept := uint64(0)
	for _, s := range p.steps[:p.n] {
		i := uint64(0)
		for i < kept && !p.steps[i].isLike(&s) {
			i++
		}
		if i < kept {
			s.count, s.nanos = s.count+p.steps[i].count, s.nanos+p.steps[i].nanos
		} else {
			kept++
		}
		p.steps[i] = s
	}
	p.n = kept
}
