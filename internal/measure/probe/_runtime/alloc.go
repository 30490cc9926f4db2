package runtime

// Allocation sites ride on the runtime's heap profiler, at the program's own
// MemProfileRate, so that its heap profiles stay true. That rate is often zero:
// the linker makes it so in a program that reads no profile.

import (
	"internal/runtime/atomic"
	"unsafe"
)

// tollShortLife is the most GC cycles that a short-lived object takes to be freed. It is not one, as
// an object that is allocated during marking survives that cycle, however soon it dies.
const tollShortLife = 2

// tollUnlisted is the bucket of the samples that are only ours. No profile lists it.
var tollUnlisted *bucket

// tollStartSampling readies a new mcache. The runtime would sample its first
// object whatever its size, which adds a sample's weight of bytes for each P.
func tollStartSampling(c *mcache) {
	if !tollOn {
		return
	}
	c.memProfRate = MemProfileRate
	if MemProfileRate == 0 {
		c.nextSample = int64(fastexprand(int(toll.allocRate)))
	}
}

// tollSampledAlone takes the place of profilealloc while the program's own sampling is off.
func tollSampledAlone(mp *m, object unsafe.Pointer) bool {
	c := getMCache(mp)
	if !tollOn || MemProfileRate != 0 || c == nil {
		return false
	}
	due := c.nextSample < 0 // otherwise the rate has just changed
	tollStartSampling(c)
	if due {
		systemstack(func() {
			if tollUnlisted == nil {
				tollUnlisted = newBucket(memProfile, 0)
			}
			setprofilebucket(object, tollUnlisted)
		})
	}
	return true
}

// tollNoteType keeps the type of the object that this P is about to sample. It may be nil.
//
//go:noinline
func tollNoteType(typ *_type) {
	if c := getMCache(getg().m); c != nil {
		c.tollType = uintptr(unsafe.Pointer(typ))
	}
}

// tollTakeType returns the name of the noted type, or zero. A type that reflect made has none: its
// name is behind a lock, may be freed, and may hold the program's data.
func tollTakeType() tollRef {
	const longest = 200 // bytes; a struct without a name is spelled out with all its fields
	c := getMCache(getg().m)
	if c == nil {
		return 0
	}
	typ := c.tollType
	c.tollType = 0
	if typ < firstmoduledata.types || typ >= firstmoduledata.etypes {
		return 0
	}
	name := toRType((*_type)(unsafe.Pointer(typ))).string()
	return tollText(name[:min(len(name), longest)])
}

// tollSampledAlloc counts a sampled object and returns the tally to tell when
// it is freed. It runs on the system stack.
func tollSampledAlloc(object unsafe.Pointer, b *bucket) tollRef {
	if !tollOn || toll.census != 0 {
		return 0
	}
	span, rate := spanOfUnchecked(uintptr(object)), uint64(min(MemProfileRate, 1<<31-1))
	if b.size == 0 { // only an unlisted bucket has no size
		rate = toll.allocRate
	}
	tollNoteAlloc(uint64(span.elemsize), rate)
	sort := uint64(tollTakeType())<<32 | uint64(uint32(rate<<1)) | tollFlag(!span.spanclass.noscan())
	tally := tollCountAt(getg().m.curg, tollFarWalk, tollEventAlloc, uint64(span.elemsize), sort)
	if tally == nil {
		return 0
	}
	tollCountRecent(&tally.events().recentAllocs[memstats.numgc%2])
	return tally.ref()
}

// tollFreed counts that the sweeper has freed an object that was sampled when born cycles had finished.
func tollFreed(tally tollRef, born uint32) {
	if tally != 0 {
		t := tollAt(tally).events()
		atomic.Xadd64(&t.freed, 1)
		tollCountRecent(&t.recentFrees)
		if memstats.numgc-born <= tollShortLife {
			atomic.Xadd64(&t.freedSoon, 1)
		}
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
