package runtime

// The table of entries. It takes no lock and writes no heap pointer, so hooks
// may use it on any stack, with the world stopped and in a signal handler.

import (
	"internal/runtime/atomic"
	"unsafe"
)

var (
	tollIdle     tollHeader // stands in when nobody is measuring
	toll         = &tollIdle
	tollOn       bool
	tollCapacity uint64 // bytes; for a process that is alone, of each half of the file
	tollLastPage uint64 // the offset of a page known to have storage
)

// tollPage is no larger than any real page.
const tollPage = 4096

// tollShared takes the place of a P's id for a tally that is updated atomically.
const tollShared = 1 << 32

//go:nosplit
func tollAt(r tollRef) *tollEntry {
	return (*tollEntry)(add(unsafe.Pointer(toll), uintptr(r)*8))
}

//go:nosplit
func (e *tollEntry) ref() tollRef {
	return tollRef((uintptr(unsafe.Pointer(e)) - uintptr(unsafe.Pointer(toll))) / 8)
}

func (e *tollEntry) key() []uint64 {
	return unsafe.Slice((*uint64)(add(unsafe.Pointer(e), unsafe.Sizeof(*e))), e.keys)
}

//go:nosplit
func (e *tollEntry) value() unsafe.Pointer {
	return add(unsafe.Pointer(e), unsafe.Sizeof(*e)+uintptr(e.keys)*8)
}

func (e *tollEntry) words() []uint64 { return unsafe.Slice((*uint64)(e.value()), e.values) }

const tollGolden = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio

func tollHash(kind uint16, key []uint64) uint32 {
	h := uint64(kind)
	for _, w := range key {
		h = (h<<7 | h>>57) + w*tollGolden
	}
	hash := uint32((h ^ h>>32) * tollGolden >> 33)
	if tollAlone && tollIsPassing(kind, key) {
		hash |= tollPassing
	}
	return hash
}

// tollPassing marks the hash of an entry that goes in the upper half of the file.
const tollPassing = 1 << 31

func tollBucket(hash uint32) *uint32 {
	if hash&tollPassing != 0 {
		return (*uint32)(&toll.passingBuckets[hash%tollBuckets])
	}
	return (*uint32)(&toll.buckets[hash%tollBuckets])
}

// tollRoom returns the count of the bytes given out where an entry with a hash goes, and the end of that room.
func tollRoom(hash uint32) (used *uint64, end uint64) {
	if hash&tollPassing != 0 {
		return &toll.passingUsed, 2 * tollCapacity
	}
	return &toll.used, tollCapacity
}

func tollSearch(r tollRef, hash uint32, kind uint16, key []uint64) *tollEntry {
	for r != 0 {
		e := tollAt(r)
		if e.hash == hash && e.kind == kind && int(e.keys) == len(key) &&
			memequal(unsafe.Pointer(&e.key()[0]), unsafe.Pointer(&key[0]), uintptr(len(key))*8) {
			return e
		}
		r = e.next
	}
	return nil
}

func tollFind(kind uint16, key []uint64) *tollEntry {
	hash := tollHash(kind, key)
	return tollSearch(tollRef(atomic.Load(tollBucket(hash))), hash, kind, key)
}

// tollNew makes an entry with a zero value of the given size, for the caller
// to fill and publish. It returns nil when the file or the disk is full.
func tollNew(kind uint16, key []uint64, valueBytes uintptr) *tollEntry {
	values := alignUp(valueBytes, 8) / 8
	// Whole cache lines, so that two Ps never write to the same one.
	size := uint64(alignUp(unsafe.Sizeof(tollEntry{})+(uintptr(len(key))+values)*8, 64))
	hash := tollHash(kind, key)
	used, limit := tollRoom(hash)
	if atomic.Load64(used)+size > limit {
		return nil
	}
	end := atomic.Xadd64(used, int64(size))
	if end > limit || !tollReserve(unsafe.Pointer(toll), end-size, end) {
		return nil
	}
	e := tollAt(tollRef((end - size) / 8))
	*e = tollEntry{hash: hash, kind: kind, keys: uint16(len(key)), values: uint32(values)}
	copy(e.key(), key)
	return e
}

// tollRoomy reports whether there is room for an entry that stands for a new stack.
// The last eighth of the room is kept for counting without them.
func tollRoomy(kind uint16, key []uint64) bool {
	used, end := tollRoom(tollHash(kind, key))
	if tollAlone && end == tollCapacity { // for weeks, and later windows will need names for their PCs
		end = tollCapacity * 5 / 8
	}
	return atomic.Load64(used) < end-tollCapacity/8
}

// tollReserve gets storage for a range of the file that only the caller uses.
// A plain write to a hole in a file on a full disk would raise SIGBUS.
func tollReserve(base unsafe.Pointer, from, to uint64) bool {
	for ; from < to; from = from&^(tollPage-1) + tollPage {
		page := from &^ (tollPage - 1)
		if page != 0 && page == atomic.Load64(&tollLastPage) {
			continue
		}
		word := (*uint64)(add(base, uintptr(from)))
		if !tollTouch(word) {
			return false
		}
		*word = 0
		atomic.Store64(&tollLastPage, page)
	}
	return true
}

// publish links e into the table and returns it, or the entry with the same
// key that another thread linked first.
func (e *tollEntry) publish() *tollEntry {
	bucket := tollBucket(e.hash)
	for e.kind != 0 { // or else its window has been emptied meanwhile
		head := atomic.Load(bucket)
		if twin := tollSearch(tollRef(head), e.hash, e.kind, e.key()); twin != nil {
			return twin
		}
		e.next = tollRef(head)
		if atomic.Cas(bucket, head, uint32(e.ref())) {
			break
		}
	}
	return e
}

// tollTally returns the counters of an owner for one window and P, or nil after
// counting the event as lost.
func tollTally(owner tollRef, window, shard uint64, size uintptr) *tollEntry {
	key := [...]uint64{uint64(owner), window, shard}
	if e := tollFind(tollKindTally, key[:]); e != nil {
		return e
	}
	if e := tollNew(tollKindTally, key[:], size); e != nil {
		return e.publish()
	}
	tollLose()
	return nil
}

// tollSharedTally is tollTally for all Ps together, by way of a one-entry cache.
func tollSharedTally(owner tollRef, window uint64, cache *uint64, size uintptr) *tollEntry {
	if last := atomic.Load64(cache); last>>32 == window {
		return tollAt(tollRef(last))
	}
	e := tollTally(owner, window, tollShared, size)
	if e != nil {
		atomic.Store64(cache, window<<32|uint64(e.ref()))
	}
	return e
}

func tollLose() { atomic.Xadd64(&toll.lost, 1) }

func tollFlag(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
