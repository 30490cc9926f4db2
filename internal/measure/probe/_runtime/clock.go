package runtime

// The clocks by which waits are timed.

import "internal/runtime/atomic"

// A tollThread is what the wait probe keeps for each thread. Times are ns.
type tollThread struct {
	now            int64  // the clock's last reading
	skip, stride   uint32 // readings still to skip; the mean number of events to a reading
	period, events int64  // when the current period began, and the events since

	least int64 // shorter waits are sampled
	taken int64 // waits that were counted in the current period

	cpu, cpuAt int64 // the thread's CPU clock, and when that was read
	entered    int64 // when its system call began, or zero
	gcSince    int64 // when it began an assist or stopped the world
}

const (
	// tollPeriod is how often a thread adapts its sampling to the rate of its events.
	tollPeriod = 10e6
	// tollReadEvery is the least mean time between readings of the clock, each of which takes some 30 ns.
	tollReadEvery = 4e3
	// tollTakeMost is the most waits whose stacks a thread is to take in a period.
	tollTakeMost = 32
	// tollCPUEvery is the least time between readings of a thread's CPU clock, each of which is a system call.
	tollCPUEvery = 500e3
)

// tollMonitorNow is when the runtime's monitor last woke. It bounds how stale a thread's reading can be.
var tollMonitorNow int64

func tollTick() {
	if tollOn {
		tollMonitorNow = nanotime()
		tollSinceWindow(0, tollMonitorNow)
	}
}

// tollNow returns the time. A thread with over half a million events a second reads the clock
// at only some of them, picked at random, and gives the others the last reading.
//
//go:nosplit
func tollNow(precise bool) int64 {
	th := &getg().m.tollThread
	th.events++
	if th.skip > 0 && !precise {
		th.skip--
		return max(th.now, tollMonitorNow)
	}
	return th.read()
}

//go:nosplit
//go:noinline
func (th *tollThread) read() int64 {
	th.now = nanotime()
	if elapsed := th.now - th.period; elapsed >= tollPeriod {
		th.stride = uint32(min(th.events*tollReadEvery/elapsed, 64))
		if th.taken*tollPeriod < tollTakeMost/4*elapsed {
			th.least /= 4
		}
		th.period, th.events, th.taken = th.now, 0, 0
	}
	if th.stride > 1 {
		th.skip = cheaprandn(2*th.stride - 1)
	}
	return th.now
}

// weigh decides whether to count a wait, and returns the time that it then stands for, or zero. A wait
// is counted with a chance in proportion to its length, so sums are unbiased and no long wait is missed.
func (th *tollThread) weigh(nanos int64) int64 {
	least := th.least
	if nanos <= 0 || nanos < least && int64(cheaprand())*(least>>8)>>24 >= nanos {
		return 0
	}
	if th.taken++; th.taken%tollTakeMost == 0 {
		th.least = min(max(2*least, 8e3), 1e9)
	}
	return max(nanos, least)
}

// markCPU reads the thread's CPU clock, unless that was done a moment ago.
func (th *tollThread) markCPU(now int64) {
	if now-th.cpuAt >= tollCPUEvery {
		th.cpu, th.cpuAt = tollThreadCPU(), now
	}
}

// usedCPU returns the CPU time since the mark and the time that has passed, and marks again.
// The first is zero where a thread has no clock.
func (th *tollThread) usedCPU(now int64) (cpu, elapsed int64) {
	before, at := th.cpu, th.cpuAt
	th.cpu, th.cpuAt = tollThreadCPU(), now
	return th.cpu - before, now - at
}

// tollSeenWindow is the latest window, and tollWindowOpened when it was first seen.
var (
	tollSeenWindow   uint64
	tollWindowOpened int64
)

// tollSinceWindow returns the part of the time from start to now that is in the current window.
func tollSinceWindow(start, now int64) int64 {
	if window := toll.window; window != tollSeenWindow {
		tollWindowOpened, tollSeenWindow = now, window
	}
	if tollSeenWindow != tollOutside {
		start = max(start, tollWindowOpened)
	}
	return now - start
}

// tollGCCores sums over time the Ps that the GC has to itself, in a pause, an assist or a worker. Below bit
// 16 is their number, and above it the sum less that number times the clock, so one atomic add changes both.
var tollGCCores uint64

func tollGCTakes(cores int32, now int64) {
	atomic.Xadd64(&tollGCCores, int64(cores)-int64(cores)*now<<16)
}

// tollGCTime returns that sum in ns, shifted left by 16. It wraps, so only differences mean anything.
func tollGCTime(now int64) int64 {
	word := atomic.Load64(&tollGCCores)
	cores := word & 0xffff
	return int64(word - cores + cores*uint64(now)<<16)
}

// tollGCShare returns how much of a wait for a core is the GC's: the share of the Ps that it had meanwhile.
func tollGCShare(waited, gcTimeBefore, now int64) int64 {
	return min(max((tollGCTime(now)-gcTimeBefore)>>16/int64(gomaxprocs), 0), waited)
}
