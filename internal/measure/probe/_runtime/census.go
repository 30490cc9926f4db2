package runtime

// A census counts every allocation of a benchmark's timed part, at its stack. It rides on the
// runtime's own hook for debugging the allocator, which costs nothing while that is off.

// TollCensusFile returns the path of the list of benchmarks to count, or "".
func TollCensusFile() string {
	if toll.census == 0 {
		return ""
	}
	return tollDir + "/" + tollCensusName
}

// TollCount says whether a census is to count the benchmark that runs next.
func TollCount(wanted bool) { tollInCensus = wanted }

// tollCountObject counts an object of a size class. One that shares the block of an earlier tiny object has size zero.
func tollCountObject(size uintptr) {
	const everyObject = 1 << 1 // a sampling rate of one, as model.AllocOf reads it
	if toll.census != 0 && getg().m.curg != nil {
		systemstack(func() { tollCountAt(getg().m.curg, tollNearWalk, tollEventAlloc, uint64(size), everyObject) })
	}
}
