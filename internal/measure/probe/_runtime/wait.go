package runtime

// Waits: the time from a goroutine's stopping to its being ready, and from then to its running.
// Who ended a wait is known when it ends, but its own stack is safe to read only once it runs again.

import (
	"internal/runtime/atomic"
	"unsafe"
)

// A tollTask is the state of one of the program's goroutines. It is kept apart,
// since g has no room for it in its size class, and stays with the g when that is used again.
type tollTask struct {
	since  int64 // when its state began; zero if it is not timed
	gcTime int64 // tollGCTime when it became ready
	owed   int64 // the time of a wait that has ended, to be counted at its stack
	// A serving goroutine keeps when it was last woken, and its waits for a core since: a request's queueing.
	arrived, queued, queuedForGC int64

	waker   tollRef // the place that ended the wait
	lock    uint32  // the address of the semaphore that it waits on, hashed
	trail   uint16  // zero unless it is followed
	state   uint8
	reason  uint8
	serving bool // it is an HTTP server's, and may be about to start a request
}

// The states of a task.
const (
	tollIsRunning = iota
	tollIsWaiting
	tollIsReady
)

const (
	// tollReadyEvery is the mean number of waits for a core between those that are timed, outside requests.
	tollReadyEvery = 16
	// tollLongCall is the time from which a system call may have blocked. A shorter one is taken to be work.
	tollLongCall = 50e3
)

var (
	tollTaskMemory uintptr
	tollTaskCount  uint32
)

// tollReserveMemory maps zeroed memory once, and returns it or zero. Only the pages that are used are resident.
func tollReserveMemory(at *uintptr, bytes uintptr) uintptr {
	if atomic.Loaduintptr(at) == 0 {
		p, errno := mmap(nil, bytes, _PROT_READ|_PROT_WRITE, _MAP_ANON|_MAP_PRIVATE, -1, 0)
		if errno == 0 && !atomic.Casuintptr(at, 0, uintptr(p)) {
			munmap(p, bytes)
		}
	}
	return atomic.Loaduintptr(at)
}

// tollUntouched marks the number of a task that is running untimed, and has yet to be cleared of what the g's
// last goroutine left. Most goroutines end without ever waiting, and so never bring their task into the cache.
const tollUntouched = 1 << 30

// tollTaskOf returns the task of a goroutine, or nil if it has none or is the runtime's own.
//
//go:nosplit
func tollTaskOf(gp *g) *tollTask {
	if gp == nil || gp.tollTask <= 0 {
		return nil
	}
	t := (*tollTask)(unsafe.Pointer(tollTaskMemory + uintptr(gp.tollTask&^tollUntouched)*unsafe.Sizeof(tollTask{})))
	if gp.tollTask&tollUntouched != 0 {
		*t = tollTask{}
		gp.tollTask &^= tollUntouched
	}
	return t
}

// tollBorn starts the task of a goroutine that has just been given its site. It runs on the system stack.
func tollBorn(gp, parent *g) {
	number := max(gp.tollTask, -gp.tollTask) &^ tollUntouched
	gp.tollTask = -number
	if gp.tollSite == 0 || tollSiteAt(gp.tollSite).system != 0 {
		return
	}
	if number == 0 {
		if atomic.Load(&tollTaskCount) < tollMaxTasks &&
			tollReserveMemory(&tollTaskMemory, 2*tollMaxTasks*unsafe.Sizeof(tollTask{})) != 0 {
			number = int32(atomic.Xadd(&tollTaskCount, 1))
		} else {
			toll.untimed = 1
			return
		}
	}
	gp.tollTask = number | tollUntouched
	if creator := tollTaskOf(parent); creator != nil && creator.isPrecise() {
		t := tollTaskOf(gp)
		t.serving = creator.serving
		t.joinRequestOf(creator)
		t.becomeReady(0)
		t.arrived = t.since
	} else if cheaprand()%tollReadyEvery == 0 {
		tollTaskOf(gp).timeReady(0)
	}
}

// isPrecise reports whether every state of a task is timed, each by its own reading of the clock.
//
//go:nosplit
func (t *tollTask) isPrecise() bool { return t.trail != 0 || t.serving }

// becomeReady starts a wait for a core. now is zero if the clock has not been read.
func (t *tollTask) becomeReady(now int64) {
	t.state, t.since = tollIsReady, 0
	if t.isPrecise() || cheaprand()%tollReadyEvery == 0 {
		t.timeReady(now)
	}
}

func (t *tollTask) timeReady(now int64) {
	if now == 0 {
		now = tollNow(t.isPrecise())
	}
	t.state, t.since, t.gcTime = tollIsReady, now, tollGCTime(now)
}

// tollStopped notes that the running goroutine is leaving its thread. No other can wake it yet.
func tollStopped() {
	gp := getg().m.curg
	if gp == nil || gp.tollTask <= 0 || gp.tollTask&tollUntouched != 0 && readgstatus(gp) == _Gdead {
		return
	}
	t := tollTaskOf(gp)
	var now int64
	if t.trail != 0 {
		now = tollNow(true)
		t.ran(now)
		t.leaveIfDone(now)
	}
	switch readgstatus(gp) &^ _Gscan {
	case _Grunnable:
		t.becomeReady(now)
		return
	case _Gwaiting:
		t.reason = tollReasonOf(gp.waitreason)
	case _Gpreempted: // for the GC to scan its stack
		t.reason = TollForGC
	default:
		t.dropTrail()
		return
	}
	if now == 0 {
		now = tollNow(t.serving)
	}
	tollSinceWindow(now, now)
	t.state, t.since = tollIsWaiting, now
}

func tollReasonOf(why waitReason) uint8 {
	switch why {
	case waitReasonSyncMutexLock, waitReasonSyncRWMutexLock, waitReasonSyncRWMutexRLock, waitReasonSemacquire:
		return TollOnLock
	case waitReasonSleep:
		return TollOnTimer
	case waitReasonIOWait:
		return TollOnPoller
	case waitReasonGCAssistWait, waitReasonWaitForGCCycle:
		return TollForGC
	}
	return TollOnGoroutine
}

// tollReadied notes that a wait is ending.
func tollReadied(gp *g) {
	if t := tollTaskOf(gp); t != nil && t.state == tollIsWaiting {
		systemstack(func() { t.endWait() })
	}
}

// tollNotedWait is the time from which a wait of a request's is always given its stack.
const tollNotedWait = 10e3

func (t *tollTask) endWait() {
	now, waker := tollNow(t.isPrecise()), getg().m.curg
	if t.reason == TollOnGoroutine && waker == nil { // the scheduler runs timers itself
		t.reason = TollOnTimer
	}
	waited := tollSinceWindow(t.since, now)
	t.owed, t.waker = waited, 0
	if t.trail == 0 || waited < tollNotedWait {
		t.owed = getg().m.tollThread.weigh(waited)
	}
	switch {
	case t.reason == TollOnLock && waker != nil:
		t.waker = tollHolder(t, waker, now)
	case t.reason == TollOnGoroutine && t.owed > 0:
		t.waker = tollPlaceOf(waker)
		if waker.waitreason == waitReasonIOWait && waker.tollSite != 0 && tollSiteAt(waker.tollSite).yours == 0 {
			t.reason = TollOnReader
		}
	}
	if t.trail != 0 {
		t.waitedFor(tollTaskOf(waker), waker, now)
	}
	t.becomeReady(now)
	t.arrived, t.queued, t.queuedForGC = now, 0, 0
}

// tollPlaceOf returns the event that stands for where a goroutine has switched to the system stack, or zero.
func tollPlaceOf(gp *g) tollRef {
	if e := tollStackOf(gp, tollNearWalk).event(gp, tollNoEvent, 0, 0); e != nil {
		return e.ref()
	}
	return 0
}

// tollRuns counts the waits of a goroutine that the scheduler is about to run.
func tollRuns(gp *g) {
	if gp.tollTask <= 0 || gp.tollTask&tollUntouched != 0 {
		return
	}
	t := tollTaskOf(gp)
	var at tollRef
	if t.owed > 0 {
		at = tollCountAt(gp, tollNearWalk, tollEventWait, uint64(t.reason), uint64(t.waker)).timed(t.owed)
		t.owed = 0
	}
	if t.trail != 0 {
		tollTrailAt(t.trail).placeWait(at)
	}
	if t.state == tollIsReady && t.since != 0 {
		t.gotCore(gp)
	}
	t.state = tollIsRunning
}

// gotCore ends a wait for a core that is timed.
func (t *tollTask) gotCore(gp *g) {
	now, weight := tollNow(t.isPrecise()), int64(tollReadyEvery)
	waited := max(now-t.since, 0)
	forGC := tollGCShare(waited, t.gcTime, now)
	if t.isPrecise() {
		weight = 1
		t.queued, t.queuedForGC = t.queued+waited-forGC, t.queuedForGC+forGC
	}
	if t.trail != 0 {
		trail := tollTrailAt(t.trail)
		trail.add(tollStep{reason: TollForGC, nanos: forGC})
		trail.add(tollStep{reason: TollForCore, nanos: waited - forGC})
		getg().m.tollThread.markCPU(now)
	}
	t.since = now
	tollCountUnplaced(gp, TollForGC, weight*forGC)
	tollCountUnplaced(gp, TollForCore, weight*(waited-forGC))
}

// tollCountUnplaced counts a wait that no line of the goroutine's own is the cause of.
func tollCountUnplaced(gp *g, reason uint64, nanos int64) {
	if nanos = getg().m.tollThread.weigh(nanos); nanos > 0 {
		tollCountWait(gp, tollStack{}, reason, nanos)
	}
}

func tollCountWait(gp *g, at tollStack, reason uint64, nanos int64) tollRef {
	return at.event(gp, tollEventWait, reason, 0).count().timed(nanos)
}

// timed adds time to a tally, which may be nil, and returns its event.
func (e *tollEntry) timed(nanos int64) tollRef {
	e.measure(0, nanos)
	return e.owner()
}
