package runtime

// Requests, which net/http's server begins and ends. Which ones are the slowest is not known until the end,
// so each is added to the band of those that took about as long. Memory then does not grow with their number.

import (
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

// A tollOpenRequest is a request that is being served. Any of its goroutines may add to it.
type tollOpenRequest struct {
	serial                   uint32 // changes when it ends
	route                    tollRef
	port                     int
	start                    int64
	cpu                      int64
	allocBytes, allocObjects int64
}

// TollServing says that the running goroutine, and those that it starts, may go on to serve requests.
func TollServing() {
	if t := tollTaskOf(getg()); t != nil {
		t.serving = true
	}
}

// TollBeginRequest starts to follow the running goroutine. The request began when that was last woken.
func TollBeginRequest() {
	t := tollTaskOf(getg())
	if t == nil || tollUnwatched() {
		return
	}
	systemstack(func() {
		trail, now := t.startTrail(), nanotime()
		if trail == nil {
			if totals := tollCurrentTotals(); totals != nil {
				atomic.Xadd64(&totals.unfollowed, 1)
			}
			return
		}
		r := &trail.request
		*r = tollOpenRequest{serial: r.serial, start: now}
		trail.root, trail.serial = t.trail, r.serial
		if t.serving && t.arrived != 0 {
			r.start = t.arrived
			trail.add(tollStep{reason: TollForGC, nanos: t.queuedForGC})
			trail.add(tollStep{reason: TollQueued, nanos: t.queued})
			t.worked(now - t.arrived - t.queued - t.queuedForGC)
		}
		t.since, t.serving = now, false // what it starts from now on is the request's
		getg().m.tollThread.markCPU(now)
	})
}

// TollRouted gives the running goroutine's request a router's pattern. The last one stands.
func TollRouted(pattern string) {
	if r := tollTaskOf(getg()).request(); r != nil {
		systemstack(func() { r.route = tollPatternRoute(pattern) })
	}
}

// TollDropRequest forgets the running goroutine's request, whose connection is no longer HTTP's.
func TollDropRequest() {
	if r := tollTaskOf(getg()).request(); r != nil {
		r.serial++
	}
}

// TollEndRequest counts the request that the running goroutine began. Unless it was routed, it goes by
// the pattern, if there is one, or else by its method and path.
func TollEndRequest(port int, method, pattern, path string) {
	t := tollTaskOf(getg())
	if t.request() == nil {
		return
	}
	systemstack(func() {
		trail, now := tollTrailAt(t.trail), nanotime()
		r := &trail.request
		t.ran(now)
		r.serial, r.port = r.serial+1, port
		if r.route == 0 && pattern != "" {
			r.route = tollPatternRoute(pattern)
		} else if r.route == 0 {
			r.route = tollPathRoute(method, path)
		}
		if !tollUnwatched() {
			tollKeepIfSlow(r, &trail.tollPath, now)
			tollCountRequest(r, &trail.tollPath, uint64(now-r.start))
		}
		t.dropTrail()
		t.serving, t.arrived = true, 0
	})
}

// tollNoteAlloc adds to the running goroutine's request what a sampled object stands for: see model.AllocOf.
func tollNoteAlloc(size, rate uint64) {
	r := tollTaskOf(getg().m.curg).request()
	if r == nil {
		return
	}
	objects := 1.0
	if rate > 1 {
		growth := 1 + float64(size)/float64(rate)/(1<<16)
		for range 16 { // towards e to the power of size/rate
			growth = min(growth*growth, 1e100)
		}
		objects = growth / (growth - 1)
	}
	atomic.Xaddint64(&r.allocObjects, int64(objects+0.5))
	atomic.Xaddint64(&r.allocBytes, int64(objects*float64(size)))
}

// tollEnsure returns the entry with a key, which it makes if need be, or nil.
func tollEnsure(kind uint16, key []uint64, valueBytes uintptr) *tollEntry {
	if e := tollFind(kind, key); e != nil {
		return e
	}
	if e := tollNew(kind, key, valueBytes); e != nil {
		return e.publish()
	}
	return nil
}

func tollCountRequest(r *tollOpenRequest, path *tollPath, nanos uint64) {
	shift := max(sys.Len64(nanos)-tollBandBits-1, tollSliceBits)
	key := [...]uint64{toll.window, uint64(r.route), nanos >> shift << shift, 1 << shift, uint64(r.port)}
	e := tollEnsure(tollKindBand, key[:], unsafe.Sizeof(tollBand{}))
	if e == nil {
		tollLose()
		return
	}
	band := (*tollBand)(e.value())
	atomic.Xadd(&band.counts[nanos>>(shift-tollSliceBits)%(1<<tollSliceBits)], 1)
	for most := atomic.Load64(&band.max); nanos > most && !atomic.Cas64(&band.max, most, nanos); {
		most = atomic.Load64(&band.max)
	}
	atomic.Xadd64(&band.cpu, r.cpu)
	if r.allocBytes > 0 {
		atomic.Xadd64(&band.allocBytes, r.allocBytes)
		atomic.Xadd64(&band.allocObjects, r.allocObjects)
	}
	path.fold()
	for _, s := range path.steps[:path.n] {
		if sum := tollStepSumOf(e.ref(), s); sum != nil {
			atomic.Xadd64(&sum.count, int64(s.count))
			atomic.Xadd64(&sum.nanos, s.nanos)
		} else {
			atomic.Xadd64(&band.unplaced[s.reason], s.nanos)
		}
	}
}

// tollStepSumOf returns the sum of a band's steps that are like one, or nil if that has no stack or no room.
func tollStepSumOf(band tollRef, s tollStep) *tollStepSum {
	if s.at|s.via == 0 {
		return nil
	}
	key := [...]uint64{uint64(band), uint64(s.reason), uint64(s.at), uint64(s.via)}
	e := tollFind(tollKindStep, key[:])
	if e == nil && tollRoomy(tollKindStep, key[:]) {
		e = tollEnsure(tollKindStep, key[:], unsafe.Sizeof(tollStepSum{}))
	}
	if e == nil {
		return nil
	}
	return (*tollStepSum)(e.value())
}

// tollKeepIfSlow keeps a request whole if it is among the window's slowest so far.
func tollKeepIfSlow(r *tollOpenRequest, path *tollPath, now int64) {
	key := [...]uint64{toll.window}
	e := tollEnsure(tollKindSlowest, key[:], unsafe.Sizeof(tollSlowest{}))
	if e == nil {
		return
	}
	all, nanos := (*tollSlowest)(e.value()), uint64(now-r.start)
	// Slow requests often end together, so a thread waits a moment for its turn, and then gives up.
	for tries := 0; nanos > all.requests[all.fastest%tollKept].nanos && tries < 100; tries++ {
		if !atomic.Cas64(&all.busy, 0, 1) {
			osyield()
			continue
		}
		if kept := &all.requests[all.fastest%tollKept]; nanos > kept.nanos {
			kept.route, kept.start, kept.nanos, kept.tollPath = uint64(r.route), uint64(r.start-tollStarted), nanos, *path
		}
		for i := range all.requests {
			if all.requests[i].nanos < all.requests[all.fastest%tollKept].nanos {
				all.fastest = uint64(i)
			}
		}
		atomic.Store64(&all.busy, 0)
		return
	}
}
