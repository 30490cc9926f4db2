package metric

import "strings"

// The metrics of a server under load.
const (
	LoadRequests      Name = "load.requests"
	LoadErrors        Name = "load.errors"
	LoadRate          Name = "load.rate"
	LoadP50           Name = "load.p50"
	LoadP90           Name = "load.p90"
	LoadP99           Name = "load.p99"
	LoadMax           Name = "load.max"
	LoadRequestsPerGC Name = "load.requests_per_gc"
)

var loadDefinitions = []Definition{
	{LoadRequests, Count, "Requests that ended, well or badly. Under --load, every other metric covers the load's window only."},
	{LoadErrors, Count, "Requests that failed, or were answered with a status of 400 or more."},
	{LoadRate, PerSecond, "Requests a second."},
	{LoadP50, Seconds, "The median time to the end of an answer. At a fixed --rate it runs from when the request was due, so it counts every queue."},
	{LoadP90, Seconds, "The time within which 90% of requests ended."},
	{LoadP99, Seconds, "The time within which 99% of requests ended."},
	{LoadMax, Seconds, "The time of the slowest request."},
	{LoadRequestsPerGC, Count, "Requests for each GC cycle."},
}

// Adds reports whether a metric is a total that grows with the work done, and
// so has a value for each request or operation. The others are levels, peaks and shares.
func (n Name) Adds() bool {
	switch n {
	case ProcessWall, ProcessCPU, ProcessQueued, OwnCPU, ProbeCPU, CPUSamples, AllocBytes, AllocObjects,
		GCCycles, GCForced, GCLimited, GCPauseTotal, GCCPU, GCAssistTime, GCAssistWait,
		StackGrowths, StackShrinks, StackCopied, GoroutineCreated, SchedSwitches, SchedHandoffs, SchedHandoffTime,
		LoadRequests, LoadErrors, BenchIterations:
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
	if n := s.Of(LoadRequests); n > 0 {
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
			v.Value, v.Margin = v.Value+old.Value, v.Margin+old.Margin
		case v.Unit == Ratio && cpu+otherCPU > 0:
			v.Value, v.Margin = (old.Value*cpu+v.Value*otherCPU)/(cpu+otherCPU), max(v.Margin, old.Margin)
		case old.Value > v.Value:
			v.Value, v.Margin = old.Value, old.Margin
		}
		v.Basis = Weaker(v.Basis, old.Basis)
		s[name] = v
	}
}
