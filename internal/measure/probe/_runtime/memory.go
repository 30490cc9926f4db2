package runtime

import "internal/runtime/atomic"

// tollNoteMemory copies the runtime's account of its memory to where gotoll polls it, and keeps
// the account of the moment at which most was mapped. It runs often, but never for a small object.
func tollNoteMemory() {
	if !tollOn {
		return
	}
	pacer := &gcController
	m := tollMemory{
		mapped: pacer.mappedReady.Load(), spans: pacer.heapInUse.load(), free: pacer.heapFree.load(),
		live: pacer.heapMarked, goal: pacer.gcPercentHeapGoal.Load(), stacks: memstats.stacks_sys.load(),
	}
	m.objects = pacer.totalAlloc.Load() - pacer.totalFree.Load()
	for i := range memstats.heapStats.stats {
		m.stacks += uint64(atomic.Loadint64(&memstats.heapStats.stats[i].inStacks))
	}
	toll.memory = m
	// Of moments with about as much mapped, the one with the fullest heap says why.
	if most := &toll.mostMemory; m.mapped+m.spans/32 > most.mapped+most.spans/32 {
		toll.mostMemory = m
	}
}

// tollAsking notes the size of a large object until tollGot, in case there is no memory for it.
func tollAsking(size uintptr) {
	if tollOn {
		toll.asked = uint64(size)
	}
}

func tollGot() {
	if tollOn {
		toll.asked = 0
		tollNoteMemory()
	}
}

// tollThrew notes where the process is, if the runtime is ending it for lack of memory. It runs on the system stack.
func tollThrew(reason string) {
	const prefix, lack = "runtime: ", "out of memory"
	if len(reason) > len(prefix) && reason[:len(prefix)] == prefix {
		reason = reason[len(prefix):]
	}
	if !tollOn || reason != "cannot allocate memory" && reason[:min(len(reason), len(lack))] != lack {
		return
	}
	toll.starved = 1
	if tally := tollCountAt(getg().m.curg, tollNearWalk, tollNoEvent, 0, 0); tally != nil {
		toll.starvedAt = uint64(tally.ref())
	}
}
