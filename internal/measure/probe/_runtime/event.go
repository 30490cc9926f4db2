package runtime

// Events: counts that belong to a call stack. Each row of model.EventKinds that has a Hook gets a
// constant tollEvent<Hook> here, and what is counted with it reaches that row's list as a model.Tally.

import (
	"internal/runtime/atomic"
	"unsafe"
)

const (
	tollKeyWords = int(unsafe.Sizeof(tollEventKey{}) / 8)
	// A stack keeps its innermost tollDepth distinct calls, and past them only the user's.
	tollDepth     = 112
	tollUserDepth = 16
	// Limits on frames walked, for rare events and for those that can be very frequent.
	tollFarWalk  = 1 << 16
	tollNearWalk = 1 << 11
)

// A tollTrace builds an event's key. It is too large for a goroutine's stack,
// which it would make grow.
type tollTrace struct {
	n    int
	seen [8]uint64 // a Bloom filter over the PCs
	key  [tollKeyWords + tollDepth + tollUserDepth]uint64
}

func (t *tollTrace) pcs() []uint64 { return t.key[tollKeyWords : tollKeyWords+t.n] }

// add appends a PC unless the trace has it. Folding repeats keeps the user's
// frame in reach under any recursion, and bounds the number of distinct stacks.
func (t *tollTrace) add(pc uint64) {
	h := pc * tollGolden >> 55
	word, bit := &t.seen[h/64], uint64(1)<<(h%64)
	if *word&bit != 0 && t.has(pc) {
		return
	}
	if t.n >= tollDepth && (t.n == tollDepth+tollUserDepth || !tollYours(funcname(findfunc(uintptr(pc)-1)))) {
		return
	}
	*word |= bit
	t.key[tollKeyWords+t.n] = pc
	t.n++
}

func (t *tollTrace) has(pc uint64) bool {
	for i := tollKeyWords + t.n - 1; i >= tollKeyWords; i-- {
		if t.key[i] == pc {
			return true
		}
	}
	return false
}

// walk follows frame pointers for as long as they stay inside gp's stack. C
// code keeps none, so a chain may lead anywhere.
func (t *tollTrace) walk(gp *g, fp uintptr, limit int) {
	for lo, hi := gp.stack.lo, gp.stack.hi; limit > 0 && fp >= lo && fp < hi-15; limit-- {
		frame := (*[2]uintptr)(unsafe.Pointer(fp))
		t.add(uint64(frame[1]))
		lo, fp = fp+1, frame[0]
	}
}

// find returns the entry of an event at the traced stack, of goroutine gp if that is not nil. It may return nil.
func (t *tollTrace) find(gp *g, event, a, b uint64) *tollEntry {
	if tollIgnores(event) {
		return nil
	}
	key := (*tollEventKey)(unsafe.Pointer(&t.key))
	*key = tollEventKey{event: event, a: a, b: b}
	if gp != nil {
		key.site = uint64(tollSiteOf(gp))
	}
	e := tollFind(tollKindEvent, t.key[:tollKeyWords+t.n])
	if e == nil {
		if t.n > 0 && !tollRoomy(tollKindEvent, t.key[:tollKeyWords+t.n]) {
			atomic.Xadd64(&toll.blind, 1)
			t.n = 0
			return t.find(gp, event, a, b)
		}
		tollPlaces(t.pcs())
		e = tollNew(tollKindEvent, t.key[:tollKeyWords+t.n], 8)
		if e == nil {
			tollLose()
			return nil
		}
		e = e.publish()
	}
	return e
}

// count adds one to an event, which may be nil. It returns the tally for the caller to add to, or nil.
func (e *tollEntry) count() *tollEntry {
	if e == nil {
		return nil
	}
	window := toll.window
	if tollAlone && e.key()[0] == tollEventAlloc { // an object is freed into its tally, which must outlast any window
		window = tollOutside
	}
	tally := tollSharedTally(e.ref(), window, (*uint64)(e.value()), unsafe.Sizeof(tollEventTally{}))
	if tally != nil {
		atomic.Xadd64(&tally.events().count, 1)
	}
	return tally
}

func (e *tollEntry) events() *tollEventTally { return (*tollEventTally)(e.value()) }

// owner returns the event of a tally, which may be nil.
func (e *tollEntry) owner() tollRef {
	if e == nil {
		return 0
	}
	return tollRef(*(*uint64)(add(unsafe.Pointer(e), unsafe.Sizeof(*e))))
}

// measure adds to the sums of an event's tally, which may be nil.
func (e *tollEntry) measure(bytes, nanos int64) {
	if e != nil && bytes != 0 {
		atomic.Xadd64(&e.events().bytes, bytes)
	}
	if e != nil && nanos != 0 {
		atomic.Xadd64(&e.events().nanos, nanos)
	}
}

// tollCountAt counts an event where gp stopped. The caller is on the system stack.
func tollCountAt(gp *g, limit int, event, a, b uint64) *tollEntry {
	return tollStackOf(gp, limit).event(gp, event, a, b).count()
}

// tollCountHere counts an event of the running goroutine.
func tollCountHere(event, a, b uint64, nanos int64) {
	if tollOn {
		systemstack(func() { tollCountAt(getg().m.curg, tollNearWalk, event, a, b).measure(0, nanos) })
	}
}
