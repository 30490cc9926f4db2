package runtime

// Allocation sites ride on the runtime's heap profiler, at the program's own
// MemProfileRate, so that its heap profiles stay true.

import (
	"internal/runtime/atomic"
	"unsafe"
)

// tollSampledAlloc counts a sampled object and returns the tally to tell when
// it is freed. It runs on the system stack.
func tollSampledAlloc(object unsafe.Pointer, size uintptr) tollRef {
	if !tollOn {
		return 0
	}
	pointers := tollFlag(!spanOfUnchecked(uintptr(object)).spanclass.noscan())
	tally := tollCountAt(getg().m.curg, tollFarWalk, tollEventAlloc, uint64(size), uint64(MemProfileRate)<<1|pointers)
	if tally == nil {
		return 0
	}
	tollCountRecent(&tally.events().recentAllocs[memstats.numgc%2])
	return tally.ref()
}

// tollProfileStack gives the runtime no room for a stack that the program cannot
// read. Its unwinder takes several times as long as the probe's.
func tollProfileStack(room []uintptr) []uintptr {
	if disableMemoryProfiling {
		return nil
	}
	return room
}

func tollFreed(tally tollRef) {
	if tally != 0 {
		t := tollAt(tally).events()
		atomic.Xadd64(&t.freed, 1)
		tollCountRecent(&t.recentFrees)
	}
}

// tollCountRecent adds one to a count for the current cycle, replacing an older cycle's.
func tollCountRecent(word *uint64) {
	for {
		old := atomic.Load64(word)
		if atomic.Cas64(word, old, max(old, uint64(memstats.numgc)<<32)+1) {
			return
		}
	}
}
