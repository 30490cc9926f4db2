package runtime

// Most events are at a stack that has been seen before. A hash of its raw frames
// then leads to its entry, which spares folding the stack and comparing it.

import "unsafe"

// A tollStack is where a goroutine is: up to two PCs, and then at most limit frames. The zero value has none.
type tollStack struct {
	pc, caller, fp uintptr
	limit          int
}

// tollStackOf returns where a goroutine, which may be nil, stopped or switched to the system stack.
func tollStackOf(gp *g, limit int) tollStack {
	if gp == nil {
		return tollStack{}
	}
	return tollStack{pc: gp.sched.pc, fp: gp.sched.bp, limit: limit}
}

func tollMix(hash, word uint64) uint64 { return (hash<<29|hash>>35)*tollGolden + word }

// hash stands in for the PCs that tollTrace.walk would take, at a fraction of the cost.
func (s tollStack) hash(gp *g, seed uint64) uint64 {
	hash := tollMix(tollMix(seed, uint64(s.pc)), uint64(s.caller))
	if s.limit > 0 {
		for lo, hi, fp := gp.stack.lo, gp.stack.hi, s.fp; s.limit > 0 && fp >= lo && fp < hi-15; s.limit-- {
			frame := (*[2]uintptr)(unsafe.Pointer(fp))
			hash = tollMix(hash, uint64(frame[1]))
			lo, fp = fp+1, frame[0]
		}
	}
	return hash * tollGolden
}

// tollRecent holds entries by hash. Threads race for a slot, so it keeps
// the hash xored with the entry: halves from two writers then match nothing.
var tollRecent [1 << 10]struct{ check, entry uint64 }

// event returns the entry of an event at a stack of gp's, or nil. The caller is on the system stack.
func (s tollStack) event(gp *g, event, a, b uint64) *tollEntry {
	if tollIgnores(event) {
		return nil
	}
	seed := event
	if gp != nil {
		seed |= uint64(tollSiteOf(gp)) << 32
	}
	if tollAlone { // a window's entries end with it
		seed = tollMix(seed, toll.window)
	}
	hash := s.hash(gp, tollMix(tollMix(seed, a), b))
	slot := &tollRecent[hash>>54]
	if seen := *slot; seen.check^seen.entry == hash && seen.entry != 0 {
		return tollAt(tollRef(seen.entry))
	}
	e := s.trace(gp, event, a, b)
	if e != nil && (s.pc == 0 || int(e.keys) > tollKeyWords) { // one that lost its stack is to be counted as such each time
		slot.check, slot.entry = hash^uint64(e.ref()), uint64(e.ref())
	}
	return e
}

//go:noinline
func (s tollStack) trace(gp *g, event, a, b uint64) *tollEntry {
	var t tollTrace
	for _, pc := range [...]uintptr{s.pc, s.caller} {
		if pc != 0 {
			t.add(uint64(pc))
		}
	}
	if s.limit > 0 {
		t.walk(gp, s.fp, s.limit)
	}
	return t.find(gp, event, a, b)
}
