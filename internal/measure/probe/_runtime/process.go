package runtime

// The start and end of measuring. The process is left with no goroutine or signal handler
// that it would not have had, and with no descriptor unless it is alone.

import (
	"internal/abi"
	"internal/runtime/atomic"
	"unsafe"
)

// tollDefaultRate is the runtime's MemProfileRate, unless the program sets another.
const tollDefaultRate = 512 << 10

var (
	tollFileName    [1024]byte
	tollTotalsCache uint64
	tollStarted     int64
	tollDir         string
	tollDigests     string   // of the source, with commas between; the linker sets it
	tollUncounted   muintptr // the thread that is taking a snapshot, whose time is no part of the bill
)

// tollOpen opens a file of a folder, whose name comes in two parts, or returns -1.
func tollOpen(dir, name, number string) int32 {
	const readWrite = 2 // the same on Linux and Darwin
	if len(dir)+len(name)+len(number)+2 > len(tollFileName) {
		return -1
	}
	n := copy(tollFileName[:], dir)
	n += copy(tollFileName[n:], "/")
	n += copy(tollFileName[n:], name)
	n += copy(tollFileName[n:], number)
	tollFileName[n] = 0
	return open(&tollFileName[0], readWrite, 0)
}

// tollMap maps the named file of a folder, or returns nil.
func tollMap(dir, name string, size uintptr) unsafe.Pointer {
	fd := tollOpen(dir, name, "")
	if fd < 0 {
		return nil
	}
	p := tollMapFile(fd, size)
	closefd(fd)
	return p
}

func tollMapFile(fd int32, size uintptr) unsafe.Pointer {
	const mapShared = 1 // the same on Linux and Darwin
	p, errno := mmap(nil, size, _PROT_READ|_PROT_WRITE, mapShared, fd, 0)
	if errno != 0 {
		return nil
	}
	return p
}

// tollClaim maps the next counter file of a folder, and returns it with the folder's settings. It may return nil.
func tollClaim(dir string) (file unsafe.Pointer, settings tollControl) {
	control := (*tollControl)(tollMap(dir, "control", unsafe.Sizeof(tollControl{})))
	if control == nil {
		return nil, settings
	}
	var digits [20]byte
	number := atomic.Xadd64(&control.claimed, 1) - 1
	name := itoa(digits[:], number)
	if settings = *control; number > 0 {
		settings.heapKey = 0
	}
	return tollMap(dir, unsafe.String(&name[0], len(name)), uintptr(control.capacity)), settings
}

// tollInit claims a counter file. Whatever goes wrong, the program runs on unmeasured.
func tollInit() {
	toll.window = tollOutside
	var file unsafe.Pointer
	var control tollControl
	dir, modules := gogetenv(tollDirVar), gogetenv(tollModulesVar)
	switch {
	case isSecureMode():
	case dir != "":
		file, control = tollClaim(dir)
	case gogetenv(tollAloneVar) == "1":
		file, control.capacity, modules = tollMapNameless(), tollAloneBytes/2, tollOwnModule()
	}
	if file == nil || !tollReserve(file, 0, uint64(unsafe.Offsetof(toll.ring))) {
		return
	}
	toll, tollCapacity = (*tollHeader)(file), control.capacity
	tollDir, tollModules, tollStarted = dir, modules, nanotime()
	if tollAlone = dir == ""; tollAlone {
		toll.passingUsed = tollCapacity
	}
	toll.heapKey, toll.census, toll.started = control.heapKey, control.census, uint64(tollStarted)

	toll.window = tollOutside
	toll.used = uint64(alignUp(unsafe.Sizeof(*toll), tollPage))
	toll.logLimit, toll.allocRate = control.logLimit, tollDefaultRate
	if control.allocRate != 0 {
		toll.allocRate = control.allocRate
		if MemProfileRate == tollDefaultRate {
			MemProfileRate = int(control.allocRate)
		}
	}
	toll.pid, toll.race = tollPID(), tollFlag(raceenabled)
	toll.text, toll.textEnd = uint64(firstmoduledata.text), uint64(firstmoduledata.etext)
	toll.types, toll.typesEnd = uint64(firstmoduledata.types), uint64(firstmoduledata.etypes)
	toll.marker, toll.version, toll.build = tollText(tollMarker), tollText(buildVersion), tollText(modinfo)
	toll.digests = tollText(tollDigests)
	if len(argslice) > 0 {
		toll.name = tollText(argslice[0])
	}
	toll.runtimeMain = uint64(abi.FuncPCABIInternal(main)) + 1
	toll.mainMain = uint64(abi.FuncPCABIInternal(main_main)) + 1
	tollPlace(toll.runtimeMain)
	tollPlace(toll.mainMain)
	toll.goroutineSize = uint64(roundupsize(unsafe.Sizeof(g{}), false))
	tollOn = true
	tollCurrentTotals()
	atomic.Store64(&toll.state, tollRunning)
}

// tollNoteSettings keeps the settings in force, which the program may have changed.
func tollNoteSettings() {
	percent, limit := int64(gcController.gcPercent.Load()), gcController.memoryLimit.Load()
	if toll.cycles > 0 {
		if percent != toll.gcPercent {
			toll.gcVaried = 1
		}
		if toll.state != tollRunning { // a limit that is lifted on the way out still shaped the cycles
			limit = min(limit, toll.gcLimit)
		}
	}
	toll.procs, toll.gcPercent, toll.gcLimit = int64(gomaxprocs), percent, limit
}

// tollCurrentTotals returns the process's totals for the current window, or nil.
func tollCurrentTotals() *tollTotals {
	if !tollOn {
		return nil
	}
	e := tollSharedTally(0, toll.window, &tollTotalsCache, unsafe.Sizeof(tollTotals{}))
	if e == nil {
		return nil
	}
	return (*tollTotals)(e.value())
}

// tollFinish notes what is gone once the process is: only its parent could ask.
func tollFinish(state uint64) {
	if !tollOn || !atomic.Cas64(&toll.state, tollRunning, state) {
		return
	}
	systemstack(func() {
		tollNoteSettings()
		if state == tollExited { // an exec may yet fail, and the spans be counted again
			tollCountUnflushed()
		}
		tollNoteMemory()
		toll.wall = uint64(nanotime() - tollStarted)
		tollNoteUsage()
	})
}

// tollResume takes back tollFinish after an exec that failed.
func tollResume() { atomic.Cas64(&toll.state, tollReplaced, tollRunning) }

// tollAllocated adds to the exact totals, whenever the runtime adds to its own.
func tollAllocated(objects, bytes int64) {
	if objects != 0 && tollOn && toll.state != tollExited {
		tollAddAllocated(objects, bytes)
	}
}

func tollAddAllocated(objects, bytes int64) {
	atomic.Xadd64(&toll.allocated.objects, objects)
	atomic.Xadd64(&toll.allocated.bytes, bytes)
	toll.heap = gcController.heapLive.Load()
}

// tollCountUnflushed adds the objects in spans that Ps still hold, which the
// runtime would count only in mcache.refill or releaseAll.
func tollCountUnflushed() {
	var objects, bytes int64
	for _, pp := range allp {
		if pp == nil || pp.mcache == nil {
			continue
		}
		objects += int64(pp.mcache.tinyAllocs)
		for _, s := range &pp.mcache.alloc {
			// Other Ps may still be running, so a count can be mid-change.
			n := max(int64(s.allocCount)-int64(s.allocCountBeforeCache), 0)
			objects += n
			bytes += n * int64(s.elemsize)
		}
	}
	tollAddAllocated(objects, bytes)
}
