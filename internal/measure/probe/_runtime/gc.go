package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// tollCollected records a cycle. Its caller holds gcsema, so there is one writer.
func tollCollected() {
	if !tollOn {
		return
	}
	pacer := &gcController
	c := tollCycle{
		number: uint64(memstats.numgc), window: toll.window,
		start:  uint64(work.tSweepTerm - tollStarted),
		pause1: uint64(work.tMark - work.tSweepTerm),
		mark:   uint64(work.tMarkTerm - work.tMark),
		pause2: uint64(work.tEnd - work.tMarkTerm),
		paused: uint64(work.pauseNS),

		assist:     uint64(pacer.assistTime.Load()),
		background: uint64(pacer.dedicatedMarkTime.Load() + pacer.fractionalMarkTime.Load()),
		idle:       uint64(pacer.idleMarkTime.Load()),

		trigger: work.heap0, end: work.heap1, live: work.heap2, goal: pacer.lastHeapGoal,
		scanHeap:    uint64(pacer.heapScanWork.Load()),
		scanStacks:  uint64(pacer.stackScanWork.Load()),
		scanGlobals: uint64(pacer.globalsScanWork.Load()),

		allocated: pacer.totalAlloc.Load(), mapped: pacer.mappedReady.Load(),
		procs:   uint64(work.maxprocs),
		forced:  tollFlag(work.userForced),
		limited: tollFlag(gcCPULimiter.lastEnabledCycle.Load() == memstats.numgc),
	}
	if t := tollCurrentTotals(); t != nil {
		t.addCycle(&c)
	}
	i := (c.number - 1) % tollRing
	at := uint64(unsafe.Offsetof(toll.ring)) + i*uint64(unsafe.Sizeof(c))
	// The first lap gets the ring its storage; after a failure no later lap may assume it.
	if c.number <= tollRing || tollRingHasHoles {
		if !tollReserve(unsafe.Pointer(toll), at, at+uint64(unsafe.Sizeof(c))) {
			tollRingHasHoles = true
			return
		}
	}
	toll.ring[i] = c
	tollNoteSettings()
	tollNoteMemory()
	atomic.Store64(&toll.cycles, c.number)
}

var tollRingHasHoles bool

func (t *tollTotals) addCycle(c *tollCycle) {
	t.cycles++
	t.forced += c.forced
	t.limited += c.limited
	t.pauseTotal += c.paused
	t.pauseMax = max(t.pauseMax, c.pause1, c.pause2)
	t.assist += c.assist
	t.background += c.background
	t.idle += c.idle
	t.liveMax = max(t.liveMax, c.live)
	t.heapMax = max(t.heapMax, c.end)
}

// tollAssisted runs on the system stack.
func tollAssisted(gp *g, nanos int64) {
	if tollOn {
		tollCountAt(gp, tollNearWalk, tollEventAssist, 0, 0).measure(0, nanos)
	}
}

// tollParkAssist times a wait for other goroutines' marking, which no figure
// of the runtime's includes.
func tollParkAssist() bool {
	start := nanotime()
	done := gcParkAssist()
	tollCountHere(tollEventAssistWait, 0, 0, nanotime()-start)
	return done
}
