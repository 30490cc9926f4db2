package runtime

// Who held a lock. Behind one long hold, a queue of waiters each wake the next, so
// the goroutine that ends a wait is often not the one that it mostly waited for.

import "unsafe"

// A tollLockHistory is what is known of the last holds of a lock that had waiters. Locks
// may share one, and threads race for it; either can only blame a wait on its waker.
type tollLockHistory struct {
	lock     uint32
	holder   tollRef // where the longest of them ended
	from, to int64   // when that was
	released int64   // when the last one ended
}

var tollLocks [256]tollLockHistory

// tollAwaits notes the semaphore that the running goroutine is about to wait on.
func tollAwaits(semaphore *uint32) {
	if t := tollTaskOf(getg()); t != nil {
		t.lock = uint32(uint64(uintptr(unsafe.Pointer(semaphore))) * tollGolden >> 32)
	}
}

// tollHolder returns the place that held a lock for half of a wait that is ending, or else
// the waker's. It may return zero for a wait that is not to be counted.
func tollHolder(t *tollTask, waker *g, now int64) tollRef {
	h := &tollLocks[t.lock>>24]
	if h.lock != t.lock {
		*h = tollLockHistory{lock: t.lock}
	}
	from := max(h.released, t.since)
	longest := h.to - max(h.from, t.since) // within this wait
	h.released = now
	switch {
	case 2*longest >= now-t.since && longest > 0:
		return h.holder
	case t.owed == 0 && now-from < getg().m.tollThread.least:
		return 0
	}
	place := tollPlaceOf(waker)
	if now-from > longest {
		h.holder, h.from, h.to = place, from, now
	}
	return place
}
