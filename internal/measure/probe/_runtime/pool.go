package runtime

// The sync package calls the exported names here while pinned to a P.

import (
	"internal/abi"
	"internal/runtime/sys"
	"unsafe"
)

// A TollPool lives in the padding of one P's part of a sync.Pool, so the pool
// keeps its size and the fast paths search for nothing.
type TollPool struct {
	ID     uint32
	Locals uint32 // length of the array; getSlow zeroes victimSize while items remain

	// The last item put, and the counter of its size.
	typ   *abi.Type
	puts  *uint64
	cap   int    // of its one slice; -1 if it has more
	capAt uint32 // the offset of that, or zero if it has none

	window uint32
	tally  *tollPoolTally
	shape  tollShape
}

// The methods before Got make up the usual case, and are small enough to be inlined.

// Bound reports whether the counters at hand are the current window's.
func (p *TollPool) Bound() bool { return p.window == uint32(toll.window) }

// Count is Got for a pool that is bound.
func (p *TollPool) Count(outcome int) { p.tally.gets[outcome]++ }

// SameType and then SameSize report whether an item is like the last one put.
func (p *TollPool) SameType(x *any) bool { return (*eface)(unsafe.Pointer(x))._type == p.typ }

func (p *TollPool) SameSize(x *any) bool {
	item := (*eface)(unsafe.Pointer(x)).data
	return item != nil && (p.capAt == 0 || *(*int)(unsafe.Add(item, p.capAt)) == p.cap)
}

// PutAgain is Put for such an item, in a pool that is bound.
func (p *TollPool) PutAgain() { *p.puts++ }

// Got counts a Get by its outcome.
//
//go:nosplit
func (p *TollPool) Got(outcome int) {
	if p.Bound() || p.Bind() {
		p.Count(outcome)
	}
}

// Missed counts a Get that found nothing, with its call stack.
func (p *TollPool) Missed() {
	p.Got(TollMiss)
	tollCountHere(tollEventMiss, uint64(p.ID), 0, 0)
}

// Put counts an item by its size.
//
//go:nosplit
func (p *TollPool) Put(x any) {
	if !p.Bound() && !p.Bind() {
		return
	}
	item := efaceOf(&x)
	if p.typ != item._type {
		p.learn(item._type)
	}
	size, class := p.shape.size(item.data), 0
	if size > 0 {
		class = min(sys.Len64(size-1)+1, len(p.tally.puts)-1)
	}
	p.tally.puts[class]++
	if size > p.tally.largest {
		p.outgrown(size, class)
	}
	p.puts = &p.tally.puts[class]
	p.capAt, p.cap = p.shape.slices[0].capAt, -1
	if item.data == nil {
		p.typ = nil
	} else if p.shape.n == 1 {
		p.cap = *(*int)(unsafe.Add(item.data, p.capAt))
	}
}

// Dropped counts items that the GC is discarding. The world is stopped.
func (p *TollPool) Dropped(n uint64) {
	if n > 0 && (p.Bound() || p.Bind()) {
		p.tally.dropped += n
	}
}

// Bind finds the current window's counters, and reports whether there are any.
//
//go:noinline
func (p *TollPool) Bind() (ok bool) {
	if !tollOn {
		return false
	}
	if p.ID == 0 {
		tollLose()
		return false
	}
	systemstack(func() {
		window := toll.window
		e := tollTally(tollRef(p.ID), window, uint64(getg().m.p.ptr().id), unsafe.Sizeof(tollPoolTally{}))
		if e != nil {
			p.window, p.tally = uint32(window), (*tollPoolTally)(e.value())
			p.typ = nil // so that the next Put finds its counter in this tally
			ok = true
		}
	})
	return ok
}

// outgrown notes a new largest item, and where it was put if it is large.
//
//go:noinline
func (p *TollPool) outgrown(size uint64, class int) {
	const large = 32 << 10
	p.tally.largest = size
	if size >= large {
		tollCountHere(tollEventLargePut, uint64(p.ID), tollClassSize(class), 0)
	}
}

// A tollShape says how to size an item: by the capacities of its first few
// slices, or by its type if that is larger.
type tollShape struct {
	fixed, n uint32
	slices   [4]struct{ capAt, element uint32 }
}

//go:nosplit
func (s *tollShape) size(item unsafe.Pointer) (bytes uint64) {
	if item == nil {
		return 0
	}
	for _, at := range s.slices[:s.n] {
		bytes += *(*uint64)(unsafe.Add(item, at.capAt)) * uint64(at.element)
	}
	return max(bytes, uint64(s.fixed))
}

//go:noinline
func (p *TollPool) learn(t *abi.Type) {
	p.typ, p.shape = t, tollShape{}
	systemstack(func() {
		if t.Kind() == abi.Pointer {
			t = t.Elem()
		} else if t.Size_ <= 8 {
			return // a map, channel or the like: its size is elsewhere
		}
		p.shape.fixed = uint32(min(t.Size_, 1<<32-1))
		p.shape.findSlices(t, 0, 3)
	})
}

func (s *tollShape) findSlices(t *abi.Type, offset uintptr, depth int) {
	switch {
	case int(s.n) == len(s.slices) || offset >= 1<<31:
	case t.Kind() == abi.Slice:
		s.slices[s.n].capAt = uint32(offset + unsafe.Offsetof(slice{}.cap))
		s.slices[s.n].element = uint32(t.Elem().Size_)
		s.n++
	case t.Kind() == abi.Struct && depth > 0:
		for _, f := range t.StructType().Fields {
			s.findSlices(f.Typ, offset+f.Offset, depth-1)
		}
	}
}
