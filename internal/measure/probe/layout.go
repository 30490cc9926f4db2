//lint:file-ignore U1000 Some of it is used only inside the runtime.

package probe

// This file is compiled twice: here, for the reader, and inside the probed
// runtime under that package's name. So it imports nothing, and every name
// starts with "toll".
//
// A probed process maps one file: a tollHeader, then entries. Entries are only
// ever added, and become visible when they are linked into a bucket, so the
// file is consistent whenever the process dies.

// tollDirVar names the folder of counter files, and tollModulesVar lists
// function-name prefixes, longest first, each led by + (the user's) or -.
const (
	tollDirVar     = "GOTOLL_COUNTERS"
	tollModulesVar = "GOTOLL_MODULES"
)

// tollCensusName is the file of that folder which has, on each line, a number of iterations and the benchmark to count them of.
const tollCensusName = "census"

// Without such a folder, tollAloneVar set to 1 makes a process count into a file in memory, of this name and size.
const (
	tollAloneVar   = "GOTOLL"
	tollAloneName  = "gotoll"
	tollAloneBytes = 64 << 20
)

// tollControl is the file named "control" in that folder. Process n maps the
// file named n.
type tollControl struct {
	claimed   uint64 // processes that have asked for a file
	capacity  uint64 // bytes in each file
	logLimit  uint64 // moves of stacks to log one by one, in each window
	allocRate uint64 // bytes between samples of the heap, in place of the runtime's default; zero for that
	census    uint64 // 1 to count every allocation of benchmarks, in place of samples
	heapKey   uint64 // starts each file for a snapshot of the first process's heap; zero for no snapshots
}

// A tollRef is an offset into the file in 8-byte words. Zero is none.
type tollRef uint32

const (
	tollBuckets = 1 << 15
	tollRing    = 1 << 12
)

// States of a process.
const (
	tollUnborn = iota
	tollRunning
	tollExited // ran its exit hook, so cpu and status are set
	tollReplaced
)

// tollOutside is the window of everything that no benchmark or load times.
const tollOutside = 1

// A tollHeader starts a process's file.
type tollHeader struct {
	tollFixed
	buckets [tollBuckets]tollRef
	ring    [tollRing]tollCycle // cycle n is at (n-1) % tollRing
	// A process that is alone keeps the entries of a window apart, in the upper half of the file.
	passingBuckets [tollBuckets]tollRef
}

// tollFixed holds the state and running totals of a process, which gotoll polls.
type tollFixed struct {
	window      uint64 // read by every hook, so it has a cache line to itself
	_           [7]uint64
	gauge       uint64 // the program's goroutines, packed as tollGaugeShift says
	_           [7]uint64
	used        uint64 // bytes of the file given out
	passingUsed uint64 // the same for its upper half, from the file's start; zero unless the process is alone
	lost        uint64 // events not counted
	blind       uint64 // events counted without their stack
	_           [4]uint64
	heap        uint64 // bytes in use, as the pacer sees them
	allocated   tollAllocs
	_           [5]uint64

	beforeMeasured                        tollAllocs // what the supervisor read as it opened its window
	lastWindow, closed                    uint64     // the supervisor's: its latest window, and when it closed that
	started                               uint64     // on the same clock, which is the runtime's
	logLimit, census                      uint64     // as in tollControl
	allocRate                             uint64     // bytes between samples of the heap, while the program takes none
	state, pid, race                      uint64
	text, textEnd                         uint64 // where the code was loaded
	marker, version, build, name, digests tollRef
	runtimeMain, mainMain                 uint64 // PCs that show where GOROOT and the program's source were
	goroutineSize                         uint64 // bytes of bookkeeping for each goroutine
	procs, gcPercent, gcLimit             int64
	gcVaried                              uint64     // 1 if GOGC changed after the first cycle
	cycles, swept                         uint64     // cycles finished; cycles whose sweep is finished
	cpu, wall                             uint64     // ns at exit
	memory, mostMemory                    tollMemory // now, and when most was mapped
	// starved is 1 if the process ran out of memory, with the tally of where and the bytes that it asked for, if known.
	starved, starvedAt, asked uint64
	types, typesEnd           uint64 // where the descriptions of types were loaded
	heapKey, wantedSlot       uint64 // as in tollControl; the slot for which gotoll awaits a snapshot, or zero
	snapshots                 [TollSlots]tollSnapshotInfo
	untimed                   uint64 // 1 if there were over tollMaxTasks goroutines
	status                    [4096]byte
}

type tollAllocs struct{ objects, bytes uint64 }

// tollMemory is the runtime's account of its memory, in bytes. See model.Footprint.
type tollMemory struct{ mapped, objects, spans, free, stacks, live, goal uint64 }

// Each snapshot of the heap has a slot, and the file "heap" plus its number. New peaks take the first two in turn.
const (
	TollStartSlot = iota + 2
	TollLastSlot
	TollSlots
)

// A tollSnapshotInfo describes the snapshot in a slot. They are numbered from 1.
type tollSnapshotInfo struct{ number, at, live uint64 } // live is as of the last GC cycle

// A gauge packs live goroutines above, and KiB of their stacks below, this bit,
// so that one atomic add keeps the two in step.
const tollGaugeShift = 36

// A tollEntry is followed by its key and then its value, both in words.
type tollEntry struct {
	next       tollRef
	hash       uint32
	kind, keys uint16
	values     uint32
}

// Kinds of entry, each with its key and value.
const (
	tollKindText  = iota + 1 // address, length: the bytes
	tollKindPlace            // PC: bytes of stack frame, then a tollFrame for each inlined call
	tollKindEvent            // tollEventKey, PCs: its latest tally
	tollKindSpawn            // go statement's PC, hash of its stack or zero: its go site
	tollKindSite             // two tollFrames: tollSite, PCs
	tollKindPool             // tollPoolKey: tollPool, PCs of its first use
	tollKindTally            // owner, window, P: the counters for that kind of owner
	tollKindBench            // window: tollBench, the name
	tollKindMove             // window, number in it: tollMove

	tollKindRoute   // parent or zero, hash and length of the name: tollRoute, the name
	tollKindBand    // window, route or zero, its least time, its width, the server's port: tollBand
	tollKindStep    // band, then a tollStep's reason, at and via: tollStepSum
	tollKindSlowest // window: tollSlowest
)

// tollLogical marks a PC that stands for one call, with no inlined callers to expand.
const tollLogical = 1 << 63

// A tollFrame is one call. Its function and file are refs of texts.
type tollFrame struct{ function, file, line uint64 }

// A tollEventKey is followed by the PCs of a call stack. The constants for event, such as tollEventCPU,
// are made from model.EventKinds. The meaning of a and b is that of model.Tally's A and B.
type tollEventKey struct{ event, site, a, b uint64 }

// tollNoEvent is the event of a stack that is kept for some other purpose.
const tollNoEvent = 1 << 32

// A tollEventTally is what happened at one tollEventKey in one window.
type tollEventTally struct {
	count, bytes, nanos uint64
	// For allocations. Recent ones are also counted by GC cycle (cycle<<32 | count),
	// so that the reader can leave out what the collector has not yet judged.
	freed        uint64
	freedSoon    uint64 // those of them that were short-lived
	recentAllocs [2]uint64
	recentFrees  uint64
}

// A tollSite is a go statement together with the user's line that led to it.
type tollSite struct {
	gauge  uint64
	system uint64 // 1 for the runtime's own goroutines
	main   uint64 // 1 for the main goroutine
	yours  uint64 // 1 if it has a line of the user's
	start  uint64 // PC of the function that the first goroutine ran
}

// A tollPeak is the most goroutines, and the most bytes that they held, at any one time.
type tollPeak struct{ goroutines, bytes uint64 }

// A tollSiteTally counts the goroutines of a tollSite, on one P in one window.
type tollSiteTally struct {
	created, switches  uint64
	startMin, startMax uint64
	site, process      tollPeak
}

// A tollPoolKey identifies a sync.Pool by the first of these addresses that it has.
type tollPoolKey struct{ variable, newFunc, caller uint64 }

// A tollPool is what is known of the variable that leads to a pool.
type tollPool struct {
	searches uint64 // made for a global that points to it
	holder   uint64 // that global's address, for a pool that is not on the heap
}

// Where a Get was served from.
const (
	TollPrivate = iota
	TollShared
	TollStolen
	TollVictim
	TollMiss
	tollOutcomes
)

// A tollPoolTally counts the use of a pool, on one P in one window.
type tollPoolTally struct {
	gets    [tollOutcomes]uint64
	dropped uint64
	largest uint64
	// puts[n] counts items of at most 1<<(n-1) bytes and over half that; puts[0], those of unknown size.
	puts [42]uint64
}

// tollClassSize returns the most bytes of the items that puts[class] counts.
func tollClassSize(class int) uint64 { return 1 << class >> 1 }

// tollTotals is the tally whose owner is zero.
type tollTotals struct {
	foreignSamples, foreignNanos uint64 // CPU samples on threads that C started
	monitorNanos                 uint64 // CPU time of the runtime's monitor thread
	cycles, forced, limited      uint64
	pauseTotal, pauseMax         uint64
	assist, background, idle     uint64
	liveMax, heapMax             uint64
	snapshotCPU, snapshotWall    uint64 // ns that snapshots of the heap took
	unfollowed                   uint64 // requests for which there was no trail
	logged                       uint64 // moves of stacks; it stops at about logLimit
}

// A tollMove is one growth or shrink. Its event has the sizes and the stack.
type tollMove struct{ event, goroutine, used, at, cycle uint64 }

// A tollCycle holds times in ns and sizes in bytes.
type tollCycle struct {
	number, window                    uint64
	start, pause1, mark, pause2       uint64
	paused                            uint64 // also counts pauses that found more work and gave up
	assist, background, idle          uint64
	trigger, end, live, goal          uint64
	scanHeap, scanStacks, scanGlobals uint64
	allocated, mapped                 uint64
	procs, forced, limited            uint64
}

// A tollBench is what the testing package measured of one run of a benchmark.
type tollBench struct {
	iterations, wall, cpu    uint64
	allocBytes, allocObjects uint64
	gauge, procs, nameLength uint64
}

// tollMaxTasks is the most goroutines at one time whose waits are timed.
const tollMaxTasks = 1 << 18

// What a goroutine spends time on. See model.Reason.
const (
	TollWorking = iota
	TollOnLock
	TollOnGoroutine
	TollOnReader
	TollOnPoller
	TollInCall
	TollOnTimer
	TollForGC
	TollForCore
	TollForThread
	TollQueued
	tollReasons
)

// A tollStep is a stretch of a request's time.
type tollStep struct {
	reason uint32
	// at is the event of its wait or its CPU sample. If another goroutine took the step, via is the wait for that one.
	at, via tollRef
	count   uint32 // of waits or samples
	nanos   int64
}

const tollSteps = 64

// A tollPath is some steps, in order unless they were too many and have been folded.
type tollPath struct {
	n, folded, unplaced uint64
	steps               [tollSteps]tollStep
}

// A tollRoute is a node in the tree of routes. A crowded one had too many children to tell apart.
type tollRoute struct{ children, crowded uint64 }

// tollWildcard stands for a segment of a path that is not kept.
const tollWildcard = "*"

// Each doubling of time has 1<<tollBandBits bands, and each band 1<<tollSliceBits counts.
const tollBandBits, tollSliceBits = 4, 5

// A tollBand sums the requests of one route that took about as long. Times are ns.
type tollBand struct {
	counts                   [1 << tollSliceBits]uint32
	max, cpu                 uint64
	allocBytes, allocObjects uint64
	unplaced                 [tollReasons]uint64 // the time of the steps that have no stack
}

type tollStepSum struct{ count, nanos uint64 }

const tollKept = 5

// tollSlowest holds a window's slowest requests.
type tollSlowest struct {
	busy, fastest uint64
	requests      [tollKept]struct {
		route, start, nanos uint64
		tollPath
	}
}
