package sync

import (
	"runtime"
	"unsafe"
)

// tollBind tells the parts that pinSlow has just made which pool they belong to.
func (p *Pool) tollBind(locals []poolLocal) {
	var id uint32
	if p.victim != nil {
		id = indexLocal(p.victim, 0).toll.ID
	} else {
		id = runtime.TollIdentify(unsafe.Pointer(p), p.New)
	}
	for i := range locals {
		locals[i].toll.ID, locals[i].toll.Locals = id, uint32(len(locals))
	}
}

// tollDrop counts the items of the victim cache, which poolCleanup is about to discard.
func (p *Pool) tollDrop() {
	if p.victim == nil {
		return
	}
	first := indexLocal(p.victim, 0)
	var items uint64
	for i := range int(first.toll.Locals) {
		l := indexLocal(p.victim, i)
		if l.private != nil {
			items++
		}
		for ring := l.shared.tail.Load(); ring != nil; ring = ring.next.Load() {
			head, tail := ring.unpack(ring.headTail.Load())
			items += uint64(head - tail)
		}
	}
	first.toll.Dropped(items)
}
