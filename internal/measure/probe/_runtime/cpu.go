package runtime

// CPU samples come from the runtime's own profiling timer. The program may
// still profile itself: its rate then applies, and both sides get each sample.

import "internal/runtime/atomic"

// tollSampleHz is the most that a kernel with the common 250 Hz tick delivers.
const tollSampleHz = 250

var (
	tollHz            int32
	tollUserProfiling bool
)

// tollSetSampling starts or stops sampling, unless the program has the timer.
func tollSetSampling(hz int32) {
	if tollOn {
		tollHz = hz
		if !tollUserProfiling {
			setcpuprofilerate(0)
			tollDropProcessTimer()
		}
	}
}

// tollRate turns the program's "off" into our rate.
func tollRate(hz int32) int32 {
	if tollUserProfiling = hz > 0; tollUserProfiling {
		return hz
	}
	return tollHz
}

// tollSampled counts a sample in the signal handler, and reports whether the
// program wants it too. If stk is full, u is at the next frame out.
//
//go:noinline
func tollSampled(stk []uintptr, u *unwinder) bool {
	if hz := prof.hz.Load(); tollOn && hz > 0 {
		var t tollTrace
		for _, pc := range stk {
			t.add(uint64(pc) | tollLogical)
		}
		gp := getg().m.curg
		if len(stk) == maxCPUProfStack && u.valid() && u.g.ptr() == gp {
			fp := u.frame.fp - 16 // where the frame saved its caller's pointer
			if GOARCH == "arm64" {
				fp = u.frame.sp - 8
			}
			t.add(uint64(u.frame.pc))
			t.walk(gp, fp, tollFarWalk)
		}
		t.count(gp, tollEventCPU, uint64(1e9/hz), 0)
	}
	return tollUserProfiling
}

// tollSampledForeign is tollSampled for a thread that C started. There is no g
// here, so it cannot search the table and uses the latest window's totals.
//
//go:nosplit
func tollSampledForeign() bool {
	if tally, hz := tollRef(atomic.Load64(&tollTotalsCache)), prof.hz.Load(); tally != 0 && hz > 0 {
		t := (*tollTotals)(tollAt(tally).value())
		atomic.Xadd64(&t.foreignSamples, 1)
		atomic.Xadd64(&t.foreignNanos, int64(1e9/hz))
	}
	return tollUserProfiling
}
