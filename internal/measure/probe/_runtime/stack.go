package runtime

// tollGrew counts a growth after its copy. The function that did not fit has
// no frame yet, so the chain of frame pointers starts at its caller's.
//
//go:noinline
func tollGrew(gp *g, callerPC, from, to uintptr) {
	if !tollOn {
		return
	}
	var t tollTrace
	t.add(uint64(gp.sched.pc))
	t.add(uint64(callerPC))
	t.walk(gp, gp.sched.bp, tollFarWalk)
	t.moved(gp, from, to)
}

//go:noinline
func tollShrank(gp *g, from, to uintptr) {
	if tollOn {
		var t tollTrace
		t.moved(gp, from, to)
	}
}

func (t *tollTrace) moved(gp *g, from, to uintptr) {
	tally := t.count(gp, tollEventMove, uint64(from), uint64(to))
	tally.measure(int64(gp.stack.hi-gp.sched.sp), 0)
	tollLogMove(gp, tally)
	tollResized(gp, int64(to)-int64(from))
}
