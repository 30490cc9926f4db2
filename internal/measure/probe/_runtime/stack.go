package runtime

// tollGrew counts a growth after its copy. The function that did not fit has
// no frame yet, so the chain of frame pointers starts at its caller's.
func tollGrew(gp *g, callerPC, from, to uintptr) {
	tollMoved(gp, tollStack{gp.sched.pc, callerPC, gp.sched.bp, tollFarWalk}, from, to)
}

func tollShrank(gp *g, from, to uintptr) { tollMoved(gp, tollStack{}, from, to) }

//go:noinline
func tollMoved(gp *g, at tollStack, from, to uintptr) {
	if !tollOn {
		return
	}
	tally := at.event(gp, tollEventMove, uint64(from), uint64(to)).count()
	tally.measure(int64(gp.stack.hi-gp.sched.sp), 0)
	tollLogMove(gp, tally)
	tollResized(gp, int64(to)-int64(from))
}
