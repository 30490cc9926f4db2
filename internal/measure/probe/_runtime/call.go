package runtime

// Waits in which a goroutine keeps its thread: system calls, calls of C, assists, and stopping the world.

// tollEntersCall runs where the stack must not grow.
//
//go:nosplit
func tollEntersCall() {
	gp := getg()
	t := tollTaskOf(gp)
	if t == nil {
		return
	}
	th := &gp.m.tollThread
	th.entered = tollNow(t.isPrecise())
	if th.entered-th.cpuAt >= tollCPUEvery {
		systemstack(tollMarkBeforeCall)
	}
}

func tollMarkBeforeCall() {
	mp := getg().m
	if t := tollTaskOf(mp.curg); t.trail != 0 {
		t.ran(mp.tollThread.entered)
	}
	mp.tollThread.markCPU(mp.tollThread.entered)
}

// tollLeavesCall runs where the stack must not grow, and perhaps without a P.
//
//go:nosplit
func tollLeavesCall() {
	gp := getg()
	th, t := &gp.m.tollThread, tollTaskOf(gp)
	if t != nil && th.entered != 0 && tollNow(t.isPrecise())-th.entered >= tollLongCall {
		systemstack(tollLeaveLongCall)
	}
	th.entered = 0
}

// tollLeaveLongCall counts the part of a call in which its thread was not on a core.
func tollLeaveLongCall() {
	gp := getg().m.curg
	th, t, now := &gp.m.tollThread, tollTaskOf(gp), nanotime()
	cpu, elapsed := th.usedCPU(now)
	blocked := min(elapsed-cpu, now-th.entered)
	if blocked < tollLongCall/2 {
		return
	}
	weight := min(blocked, tollSinceWindow(th.entered, now))
	if t.trail == 0 {
		weight = th.weigh(weight)
	}
	var at tollRef
	if weight > 0 {
		at = tollCountWait(gp, tollStack{pc: gp.syscallpc, fp: gp.syscallbp, limit: tollNearWalk}, TollInCall, weight)
	}
	if t.trail != 0 {
		t.worked(now - blocked - t.since)
		tollTrailAt(t.trail).add(tollStep{reason: TollInCall, at: at, count: 1, nanos: blocked})
		t.since = now
	}
}

// tollGCBegins notes that the running goroutine starts to work for the GC, which so takes some Ps.
func tollGCBegins(cores int32) {
	if !tollOn {
		return
	}
	mp, now := getg().m, nanotime()
	tollGCTakes(cores, now)
	mp.tollThread.gcSince = now
	if t := tollTaskOf(mp.curg); t != nil && t.trail != 0 {
		t.ran(now)
	}
}

// tollGCEnds is its counterpart. For a goroutine of the program's, it runs on the system stack.
func tollGCEnds(cores int32) {
	if !tollOn {
		return
	}
	mp, now := getg().m, nanotime()
	tollGCTakes(-cores, now)
	gp, nanos := mp.curg, now-mp.tollThread.gcSince
	t := tollTaskOf(gp)
	if t == nil {
		return
	}
	weight := nanos
	if t.trail == 0 {
		weight = mp.tollThread.weigh(nanos)
	}
	var at tollRef
	if weight > 0 {
		at = tollCountWait(gp, tollStackOf(gp, tollNearWalk), TollForGC, weight)
	}
	if t.trail != 0 {
		trail := tollTrailAt(t.trail)
		trail.add(tollStep{reason: TollForGC, at: at, count: 1, nanos: nanos})
		trail.taken, t.since = trail.sampled, now
		mp.tollThread.markCPU(now)
	}
}

// tollStoppedProcs is GOMAXPROCS as of the last stop of the world, during which it may change.
var tollStoppedProcs int32

func tollWorldStops() {
	tollStoppedProcs = gomaxprocs
	tollGCBegins(tollStoppedProcs)
}
