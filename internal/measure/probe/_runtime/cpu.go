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
	tollUserProfiling = hz > 0
	if tollUserProfiling {
		return hz
	}
	return tollHz
}

// tollSampled counts a sample in the signal handler, and reports whether the
// program wants it too. If stk is full, u is at the next frame out.
//
//go:noinline
func tollSampled(stk []uintptr, u *unwinder) bool {
	mp := getg().m
	if hz := prof.hz.Load(); tollOn && hz > 0 && mp != tollMonitor.thread.ptr() && mp != tollUncounted.ptr() {
		var t tollTrace
		for _, pc := range stk {
			t.add(uint64(pc) | tollLogical)
		}
		gp := mp.curg
		if len(stk) == maxCPUProfStack && u.valid() && u.g.ptr() == gp {
			fp := u.frame.fp - 16 // where the frame saved its caller's pointer
			if GOARCH == "arm64" {
				fp = u.frame.sp - 8
			}
			t.add(uint64(u.frame.pc))
			t.walk(gp, fp, tollFarWalk)
		}
		// The kernel checks timers only at its tick, which a thread that runs in bursts often
		// misses. The periods that passed meanwhile are this sample's too. Its weight is in the
		// key, so that the reader can tell how much to trust the shares.
		nanos := int64(1e9/hz) * (1 + int64(mp.tollOverrun))
		tally := t.find(gp, tollEventCPU, uint64(nanos), 0).count()
		tally.measure(0, nanos)
		tollNoteSample(gp, tally.owner())
	}
	return tollUserProfiling
}

// tollMonitor is the runtime's monitor thread, sysmon. It never runs a goroutine, so the runtime
// gives it no profiling timer; yet it is much of the CPU of an idle program. Its own clock times it.
var tollMonitor struct {
	thread      muintptr // nil where a thread has no clock
	readAt, cpu int64    // ns: when the clock was last read, and what it said
}

// tollMonitorWoke adds the monitor's latest CPU time to the current window.
func tollMonitorWoke() {
	const readEvery = 1e6 // ns; the monitor can wake fifty times as often
	now := nanotime()
	if !tollOn || now-tollMonitor.readAt < readEvery {
		return
	}
	cpu := tollThreadCPU()
	if t := tollCurrentTotals(); t != nil && cpu > 0 {
		t.monitorNanos += uint64(cpu - tollMonitor.cpu)
		tollMonitor.thread.set(getg().m)
	}
	tollMonitor.readAt, tollMonitor.cpu = now, cpu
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
