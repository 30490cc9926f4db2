package runtime

import "internal/runtime/atomic"

// tollWaking notes when the thread that gp is locked to was asked to run it.
func tollWaking(gp *g) {
	// The runtime locks the main goroutine during init, and some of its own for good.
	mp := gp.lockedm.ptr()
	if tollOn && (mp.lockedExt > 0 || mp.ncgo > 0 || mp.isextra) &&
		(gp.tollSite == 0 || tollSiteAt(gp.tollSite).system == 0) {
		mp.tollWoken = nanotime()
	}
}

// tollResumeEvery is the mean number of switches between those whose stack is taken.
const tollResumeEvery = 128

// tollSwitched counts that the scheduler is about to run gp. Only here is the
// stack of a woken goroutine safe to read: until now the GC could move it.
func tollSwitched(gp *g) {
	if gp.tollSite != 0 {
		if t := tollSiteCounts(gp.tollSite); t != nil {
			t.switches++
		}
	}
	if tollOn && cheaprand()%tollResumeEvery == 0 {
		tollResumed(gp)
	}
	if mp := getg().m; mp.tollWoken != 0 {
		tollCountAt(gp, tollNearWalk, tollEventHandoff, 0, 0).measure(0, nanotime()-mp.tollWoken)
		mp.tollWoken = 0
	}
}

// tollResumed samples where a goroutine had stopped.
//
//go:noinline
func tollResumed(gp *g) {
	var at tollStack
	if gp.sched.pc != gp.startpc { // a new goroutine has no stack, and its go statement pays
		at = tollStackOf(gp, tollNearWalk)
	}
	if tally := at.event(gp, tollEventResume, 0, 0).count(); tally != nil {
		atomic.Xadd64(&tally.events().count, tollResumeEvery-1) // the switches that this one stands for
	}
}
