package runtime

// A census counts every allocation of a benchmark's timed part, at its stack. It rides on the
// runtime's own hook for debugging the allocator, which costs nothing while that is off.

// TollIsCensus tells the testing package to report a benchmark's trial of one iteration too, which shows its set-up.
func TollIsCensus() bool { return toll.census != 0 }

// tollCountObject counts an object of a size class. One that shares the block of an earlier tiny object has size zero.
func tollCountObject(size uintptr) {
	const everyObject = 1 << 1 // a sampling rate of one, as model.AllocOf reads it
	if toll.census != 0 && getg().m.curg != nil {
		systemstack(func() { tollCountAt(getg().m.curg, tollNearWalk, tollEventAlloc, uint64(size), everyObject) })
	}
}
