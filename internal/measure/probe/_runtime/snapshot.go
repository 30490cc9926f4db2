package runtime

// Snapshots are the runtime's own heap dumps, which it writes to files that gotoll holds open and has unlinked.
// The goroutine that forces periodic GC cycles takes them, so the program has no goroutine or timer more.

import (
	"internal/runtime/atomic"
	"unsafe"
)

var (
	tollSnapshotTurn uint32 = 1 // a semaphore, as several goroutines may find that one is due
	tollSnapshots    uint64     // taken so far
	tollRises        uint64     // those of them that were for a new peak
	tollPeakLive     uint64     // the live heap at the last of those
	tollStats        MemStats
)

// tollNextSlot returns the slot of the snapshot that is due, or -1.
func tollNextSlot() int {
	const leastLive = 1 << 20
	switch wanted := atomic.Load64(&toll.wantedSlot); {
	case !tollOn || toll.heapKey == 0:
		return -1
	case wanted != 0:
		return int(wanted)
	// A snapshot would spoil a benchmark's timing. Each is a quarter larger than the last, which bounds their cost.
	case toll.window <= tollOutside+1 && gcController.heapMarked > max(tollPeakLive+tollPeakLive/4, leastLive):
		return int(tollRises % 2)
	}
	return -1
}

// tollSnapshotIfDue takes the snapshot that is due, and reports whether one was.
func tollSnapshotIfDue() bool {
	slot := tollNextSlot()
	if slot >= 0 {
		tollSnapshot(slot)
	}
	return slot >= 0
}

// tollSnapshotAtExit takes the last snapshot, unless the end of a load has.
func tollSnapshotAtExit() {
	if tollOn && toll.heapKey != 0 && toll.snapshots[TollLastSlot].number == 0 {
		tollSnapshot(TollLastSlot)
	}
}

// tollNap shortens the sleep of the monitor thread, which is what notices that a snapshot is due.
func tollNap(nanos int64) int64 {
	if tollOn && toll.heapKey != 0 {
		return min(nanos, 20e6)
	}
	return nanos
}

func tollSnapshot(slot int) {
	semacquire(&tollSnapshotTurn)
	if slot >= TollStartSlot || slot == tollNextSlot() { // or else another goroutine has just taken it
		tollTake(slot)
	}
	semrelease(&tollSnapshotTurn)
}

func tollTake(slot int) {
	began := nanotime()
	stw := stopTheWorldGC(stwWriteHeapDump)
	systemstack(func() {
		cpu := tollThreadCPU()
		tollUncounted.set(getg().m)
		tollSnapshots++
		taken := tollSnapshotInfo{at: uint64(began - tollStarted), number: tollSnapshots, live: gcController.heapMarked}
		if fd := tollOpenSlot(slot); fd >= 0 {
			tollDump(uintptr(fd))
			closefd(fd)
		}
		if slot < TollStartSlot {
			tollRises, tollPeakLive = tollRises+1, gcController.heapMarked
		}
		toll.snapshots[slot] = taken
		if t := tollCurrentTotals(); t != nil {
			t.snapshotCPU += uint64(tollThreadCPU() - cpu)
			t.snapshotWall += uint64(nanotime() - began)
		}
		atomic.Cas64(&toll.wantedSlot, uint64(slot), 0)
		tollUncounted = 0
	})
	startTheWorldGC(stw)
}

// tollOpenSlot opens a slot's file, or returns -1. The path leads through gotoll's process id, which
// may have become another's, so the file must start with the key that only gotoll's files have.
func tollOpenSlot(slot int) int32 {
	const slots = "0123"
	fd := tollOpen(tollDir, "heap", slots[slot:slot+1])
	var key uint64
	if fd >= 0 && (read(fd, noescape(unsafe.Pointer(&key)), 8) != 8 || key != toll.heapKey) {
		closefd(fd)
		return -1
	}
	return fd
}

// tollDump writes a dump, then the address and tally of each sampled object, a zero, and the snapshot's number.
func tollDump(fd uintptr) {
	readmemstats_m(&tollStats)
	writeheapdump_m(fd, &tollStats)
	dumpfd = fd
	for _, s := range mheap_.allspans {
		for sp := s.specials; sp != nil && s.state.get() == mSpanInUse; sp = sp.next {
			if sp.kind == _KindSpecialProfile {
				dumpint(uint64(s.base() + uintptr(sp.offset)))
				dumpint(uint64((*specialprofile)(unsafe.Pointer(sp)).toll))
			}
		}
	}
	dumpint(0)
	dumpint(tollSnapshots)
	flush()
	dumpfd = 0
}

// tollSkipped stands in where the runtime's writer would end the process, for a goroutine in a state that it does not
// expect. One that is just leaving a system call is left out. It reports whether the dump is ours.
func tollSkipped(gp *g, status uint32) bool {
	if tollUncounted != 0 && status != _Grunning {
		dumpgoroutine(gp)
	}
	return tollUncounted != 0
}
