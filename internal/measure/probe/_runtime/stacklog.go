package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// tollLogMove keeps a record of its own for each of a window's first moves, if
// the supervisor asked for any. The move has been counted in tally.
func tollLogMove(gp *g, tally *tollEntry) {
	if toll.logLimit == 0 || tally == nil {
		return
	}
	totals := tollCurrentTotals()
	if totals == nil || atomic.Load64(&totals.logged) >= toll.logLimit {
		return
	}
	key := [...]uint64{tally.key()[1], atomic.Xadd64(&totals.logged, 1)}
	if key[1] > toll.logLimit || !tollRoomy(tollKindMove, key[:]) {
		return
	}
	if e := tollNew(tollKindMove, key[:], unsafe.Sizeof(tollMove{})); e != nil {
		*(*tollMove)(e.value()) = tollMove{
			event: tally.key()[0], goroutine: gp.goid, used: uint64(gp.stack.hi - gp.sched.sp),
			at: uint64(nanotime() - tollStarted), cycle: uint64(work.cycles.Load()),
		}
		e.publish()
	}
}
