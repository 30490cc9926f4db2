package exectrace

import (
	"golang.org/x/exp/trace"

	"gotoll/internal/core/model"
)

// waitState is the part of an analysis that times what the program's goroutines wait for.
type waitState struct {
	waits     map[waitKey]*waitSum
	waitOrder []*waitSum
	// gcTime is the integral of the share of the Ps that the GC had, up to gcTimeAt, since when it has had gcShare.
	gcTime, gcShare float64
	gcTimeAt        int64
}

// A place is where a goroutine of some go statement was. It may be zero.
type place struct {
	at   *stackEvents
	site *goSite
}

type waitKey struct {
	place
	reason model.Reason
	behind place
}

type waitSum struct {
	waitKey
	nanos int64
}

// waiting is what an analysis keeps of one goroutine's waits.
type waiting struct {
	since   int64 // when its state began
	waitsAt *stackEvents
	reason  model.Reason // of its current or last block; empty if that is none of the program's business
	gcTime  float64      // when it became runnable
	// It was last given a lock at gotLock, after waiting behind this.
	gotLock    int64
	lockHolder place
}

// longCall is the time in ns from which a system call is taken to have blocked.
const longCall = 50_000

// reasonOf translates the library's names for why a goroutine blocks.
func reasonOf(name string, at *stackEvents) model.Reason {
	switch name {
	case "chan send", "chan receive", "select", "sync.(*Cond).Wait":
		return model.OnGoroutine
	case "sleep":
		return model.OnTimer
	case "network":
		return model.OnPoller
	case "GC mark assist wait for work", "wait until GC ends", "preempted":
		return model.ForGC
	case "sync", "": // the second is that of a wait which is older than the trace
		if at == nil {
			return ""
		} else if reason, ok := at.stack.Reason(); ok {
			return reason
		} else if name == "sync" {
			return model.OnLock
		}
	}
	return ""
}

func (a *analysis) addWait(key waitKey, nanos int64) {
	if nanos <= 0 || key.site == nil || key.site.Owner == model.OwnerRuntime {
		return
	}
	sum := a.waits[key]
	if sum == nil {
		sum = &waitSum{waitKey: key}
		a.waits[key], a.waitOrder = sum, append(a.waitOrder, sum)
	}
	sum.nanos += nanos
}

func (a *analysis) setGCShare(share float64) {
	a.gcTime, a.gcTimeAt, a.gcShare = a.gcTimeNow(), a.now, share
}

func (a *analysis) gcTimeNow() float64 { return a.gcTime + a.gcShare*float64(a.now-a.gcTimeAt) }

// endState counts the state that a goroutine leaves by an event, and starts its next.
func (a *analysis) endState(g *goroutine, e *trace.Event, to trace.GoState, at *stackEvents, reason string) {
	nanos := a.now - g.since
	switch {
	case g.site == nil:
	case g.state == trace.GoWaiting && g.reason != "":
		a.endBlock(g, e)
	case g.state == trace.GoSyscall && nanos >= longCall && g.waitsAt != nil:
		a.addWait(waitKey{place: place{g.waitsAt, g.site}, reason: model.InCall}, nanos)
	case g.state == trace.GoRunnable:
		forGC := min(int64(a.gcTimeNow()-g.gcTime), nanos)
		g.site.forGC, g.site.forCore = g.site.forGC+forGC, g.site.forCore+nanos-forGC
	case g.state != trace.GoWaiting:
		g.site.working += nanos
	}
	g.since = a.now
	switch to {
	case trace.GoWaiting:
		g.waitsAt, g.reason = at, reasonOf(reason, at)
	case trace.GoSyscall:
		g.waitsAt = at
	case trace.GoRunnable:
		g.gcTime = a.gcTimeNow()
	}
}

func (a *analysis) endBlock(g *goroutine, e *trace.Event) {
	key := waitKey{place: place{g.waitsAt, g.site}, reason: g.reason}
	if g.reason == model.OnLock || g.reason == model.OnGoroutine {
		waker := a.goroutines.find(e.Goroutine())
		switch {
		case waker == nil || waker == g:
			if g.reason == model.OnGoroutine { // the scheduler runs timers itself
				key.reason = model.OnTimer
			}
		case g.reason == model.OnLock && 2*(a.now-waker.gotLock) < a.now-g.since:
			key.behind = waker.lockHolder // the waker was ahead in the same queue for most of the time
		default:
			key.behind = place{a.stacks.lookUp(e.Stack()), waker.site}
			if g.reason == model.OnGoroutine && waker.reason == model.OnPoller && waker.waitsAt.isReader() {
				key.reason = model.OnReader
			}
		}
	}
	if g.reason == model.OnLock {
		g.gotLock, g.lockHolder = a.now, key.behind
	}
	a.addWait(key, a.now-g.since)
}

// isReader reports whether a goroutine that waits here, for the network, is no server's handler. It may be nil.
func (s *stackEvents) isReader() bool {
	return s != nil && len(s.stack) > 0 && s.stack[len(s.stack)-1].Function != "net/http.(*conn).serve"
}

func (a *analysis) putWaits(c *model.Capture) {
	sample := func(p place) (s model.Sample) {
		if p.at != nil {
			s.Stack = append(s.Stack, p.at.stack...) // a copy, as each list's frames are named once
		}
		if p.site != nil {
			s.Go = p.site.ID
		}
		return s
	}
	ids := map[place]int64{}
	for _, w := range a.waitOrder {
		if _, seen := ids[w.behind]; !seen && w.behind.at != nil {
			ids[w.behind] = c.AddPlace(sample(w.behind))
		}
		c.Waits = append(c.Waits, model.Wait{Sample: sample(w.place), Reason: w.reason, Nanos: w.nanos, Behind: ids[w.behind]})
	}
	for _, entry := range a.stacks.inOrder {
		if entry.assists.nanos > 0 {
			c.Waits = append(c.Waits, model.Wait{Sample: sample(place{at: entry}), Reason: model.ForGC, Nanos: entry.assists.nanos})
		}
	}
	for _, site := range a.siteOrder {
		add := func(reason model.Reason, nanos int64) {
			if nanos > 0 && site.Owner != model.OwnerRuntime {
				c.Waits = append(c.Waits, model.Wait{Sample: model.Sample{Go: site.ID}, Reason: reason, Nanos: nanos})
			}
		}
		add(model.Working, site.working)
		add(model.ForCore, site.forCore)
		add(model.ForGC, site.forGC)
	}
}
