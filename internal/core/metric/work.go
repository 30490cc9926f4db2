package metric

import (
	"cmp"
	"strings"
)

// Adds reports whether a metric is a total that grows with the work done, and
// so has a value for each request or operation. The others are levels, peaks and shares.
func (n Name) Adds() bool {
	switch n {
	case ProcessWall, ProcessCPU, ProcessQueued, OwnCPU, OwnCPUBelow, OwnCPULibraries, ProbeCPU, CPUSamples,
		AllocBytes, AllocObjects, AllocShortLived, AllocLongLived,
		GCCycles, GCForced, GCLimited, GCPauseTotal, GCCPU, GCAssistTime, GCAssistWait,
		StackGrowths, StackShrinks, StackCopied, GoroutineCreated, SchedSwitches, SchedHandoffs, SchedHandoffTime,
		WaitLock, WaitChannel, WaitNetwork, WaitSyscall, WaitSleep, WaitCPU, WaitGC, WaitDelay,
		RequestCount, RequestCPU, CPUThrottled, CPUContainer, LoadRequests, LoadErrors, BenchIterations:
		return true
	case TollShare, PoolItemMax:
		return false
	}
	return strings.HasPrefix(string(n), "toll.") || strings.HasPrefix(string(n), "pool.")
}

// Work returns how many operations or requests the totals cover, and which of
// the two. It is zero for a set that has neither.
func (s Set) Work() (n float64, noun string) {
	if n := s.Of(BenchIterations); n > 0 {
		return n, "operation"
	}
	if n := cmp.Or(s.Of(LoadRequests), s.Of(RequestCount)); n > 0 {
		return n, "request"
	}
	return 0, ""
}

// Merge takes in the metrics of more work: totals add up, levels take the
// higher value, and shares are weighed by CPU time.
func (s Set) Merge(other Set) {
	cpu, otherCPU := s.Of(ProcessCPU), other.Of(ProcessCPU)
	for name, v := range other {
		old, known := s[name]
		switch {
		case !known:
		case name.Adds():
			v.Value += old.Value
			v.Margin += old.Margin
		case v.Unit == Ratio && cpu+otherCPU > 0:
			v.Value = (old.Value*cpu + v.Value*otherCPU) / (cpu + otherCPU)
			v.Margin = max(v.Margin, old.Margin)
		case old.Value > v.Value:
			v.Value, v.Margin = old.Value, old.Margin
		}
		v.Basis = Weaker(v.Basis, old.Basis)
		v.AtLeast = v.AtLeast || old.AtLeast
		s[name] = v
	}
}
