package runtime

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

// tollCreated gives a new goroutine its site. It runs on the system stack.
func tollCreated(gp, parent *g, goPC uintptr) {
	if !tollOn {
		return
	}
	gp.tollSite = tollFindSite(gp, parent, uint64(goPC))
	if gp.tollSite == 0 {
		tollLose()
		return
	}
	size := uint64(gp.stack.hi - gp.stack.lo)
	t := tollSiteCounts(gp.tollSite)
	if t != nil {
		if t.created == 0 || size < t.startMin {
			t.startMin = size
		}
		t.startMax = max(t.startMax, size)
		t.created++
	}
	tollAdjust(gp.tollSite, 1, int64(size), t)
}

func tollDestroyed(gp *g) {
	if gp.tollSite != 0 {
		tollAdjust(gp.tollSite, -1, -int64(gp.stack.hi-gp.stack.lo), nil)
		gp.tollSite = 0
	}
}

// A tollSpawn leads from a go statement to its site. The parent's stack matters
// only for a statement in a library, which does not say what line of the user's
// is the cause. Otherwise stack is zero.
type tollSpawn struct {
	goPC, stack uint64
	site        tollRef
}

// tollFindSite tries the P's last go statement first, as most are in loops.
func tollFindSite(gp, parent *g, goPC uint64) tollRef {
	last := &getg().m.p.ptr().tollLastSpawn
	if last.goPC != goPC {
		*last = tollSpawn{goPC, 0, tollSpawned(goPC, 0)}
	}
	if last.site != 0 && last.stack == 0 {
		return last.site
	}
	callers := tollAboveGo(parent, goPC)
	if stack := (tollStack{fp: callers, limit: tollNearWalk}).hash(parent, uint64(gp.startpc)) | 1; stack != last.stack {
		*last = tollSpawn{goPC, stack, tollSpawned(goPC, stack)}
		if last.site == 0 {
			*last = tollTraceSite(gp, parent, *last, callers)
		}
	}
	return last.site
}

// tollAboveGo returns the frame pointer from which a go statement's callers follow, or zero.
func tollAboveGo(parent *g, goPC uint64) uintptr {
	if parent == parent.m.g0 { // timers start goroutines from the scheduler
		return 0
	}
	// Below the go statement are only newproc and systemstack.
	for n, fp := 0, parent.sched.bp; n < 4 && fp >= parent.stack.lo && fp < parent.stack.hi-15; n++ {
		frame := (*[2]uintptr)(unsafe.Pointer(fp))
		fp = frame[0]
		if uint64(frame[1]) == goPC {
			return fp
		}
	}
	return 0
}

func tollSpawned(goPC, stack uint64) tollRef {
	key := [...]uint64{goPC, stack}
	if e := tollFind(tollKindSpawn, key[:]); e != nil {
		return tollRef(e.words()[0])
	}
	return 0
}

// tollTraceSite completes a spawn that is new, and keeps it.
//
//go:noinline
func tollTraceSite(gp, parent *g, s tollSpawn, callers uintptr) tollSpawn {
	var t tollTrace
	t.add(s.goPC)
	t.walk(parent, callers, tollNearWalk)
	site, own := tollNewSite(t.pcs(), uint64(gp.startpc)+1)
	s.site = site
	if own {
		s.stack = 0
	}
	// Recursion makes ever new stacks, so these shortcuts get a sixteenth of the room.
	if site == 0 || atomic.Load64(&tollShortcuts) >= tollCapacity/64/16 {
		return s
	}
	atomic.Xadd64(&tollShortcuts, 1)
	key := [...]uint64{s.goPC, s.stack}
	if e := tollNew(tollKindSpawn, key[:], 8); e != nil {
		e.words()[0] = uint64(site)
		e.publish()
	}
	return s
}

// tollShortcuts counts the entries of tollKindSpawn.
var tollShortcuts uint64

// tollNewSite finds or makes the site for a stack. Sites go by source line, so
// that a peak is exact however many paths lead there. It also reports whether
// the go statement is the user's own.
func tollNewSite(pcs []uint64, start uint64) (site tollRef, own bool) {
	var lines [2]tollFrame // the go statement, and the user's line
	if frames := tollPlace(pcs[0]); len(frames) > 0 {
		lines[0] = frames[0]
	}
	for i := 0; i < len(pcs) && lines[1].line == 0; i++ {
		lines[1] = tollFirstYours(pcs[i])
	}
	if lines[1].line == 0 {
		lines[1] = tollFirstYours(start)
	}
	own = lines[0] == lines[1] && lines[0].line != 0
	// Not isSystemGoroutine, which changes its answer while finalizers run.
	system := mainStarted && stringslite.HasPrefix(tollString(lines[0].function), "runtime.")
	lines[0].function, lines[1].function = 0, 0 // a generic function has many names

	key := unsafe.Slice((*uint64)(unsafe.Pointer(&lines)), unsafe.Sizeof(lines)/8)
	if e := tollFind(tollKindSite, key); e != nil {
		return e.ref(), own
	}
	tollPlaces(pcs)
	tollPlace(start)
	e := tollNew(tollKindSite, key, unsafe.Sizeof(tollSite{})+uintptr(len(pcs))*8)
	if e == nil {
		return 0, false
	}
	*(*tollSite)(e.value()) = tollSite{
		system: tollFlag(system), main: tollFlag(!mainStarted), yours: tollFlag(lines[1].line != 0 || !mainStarted), start: start,
	}
	copy(e.words()[unsafe.Sizeof(tollSite{})/8:], pcs)
	return e.publish().ref(), own
}

func tollFirstYours(pc uint64) tollFrame {
	for _, f := range tollPlace(pc) {
		if tollYours(tollString(f.function)) {
			return f
		}
	}
	return tollFrame{}
}
