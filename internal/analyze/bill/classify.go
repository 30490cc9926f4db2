package bill

import (
	"regexp"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A marker gives a part to every sample under some of the runtime's functions.
// They are entry points, whose names change far less than those of the work beneath.
type marker struct {
	part     metric.Name
	prefixes string // of function names, less "runtime."
}

// markers are in order of precedence: an assist under mallocgc is an assist,
// and a futex call under gcStart is the GC's.
var markers = []marker{
	{metric.ProbeCPU, "mProf_ profilealloc setprofilebucket"},
	{metric.TollScheduler, "gopreempt_m preemptPark"}, // these are under newstack
	{metric.TollStack, "copystack newstack morestack shrinkstack stackalloc stackfree stackcacherefill stackcacherelease"},
	{metric.TollWriteBarrier, "gcWriteBarrier wbBufFlush wbMove wbZero bulkBarrier typeBitsBulkBarrier (*wbBuf)."},
	{metric.TollGCAssist, "gcAssistAlloc gcParkAssist"},
	{metric.TollGCIdle, "gcDrainMarkWorkerIdle"},
	{metric.TollGCSweep, "bgsweep sweepone deductSweepCredit (*sweepLocked). (*mheap).reclaim finishsweep_m " +
		"bgscavenge (*scavengerState). (*pageAlloc).scavenge"},
	{metric.TollGCMark, "gcBgMarkWorker gcDrain gcStart gcMarkDone gcMarkTermination GC _GC forcegchelper markroot"},
	{metric.TollAlloc, "malloc newobject newarray makeslice growslice makemap makechan convT " +
		"rawstring rawbyteslice rawruneslice " +
		"(*mcache). (*mcentral). (*mheap).alloc memclrNoHeapPointersChunked hashGrow growWork " +
		"internal/runtime/maps.NewMap internal/runtime/maps.NewEmptyMap " +
		"internal/runtime/maps.(*table).rehash internal/runtime/maps.(*Map).growTo"},
	{metric.TollPool, "sync.(*Pool). sync.poolCleanup"},
	{metric.TollScheduler, "schedule findRunnable mcall park_m gopark goready ready wakep newproc goexit0 goexit1 " +
		"gdestroy gogo execute " +
		"Gosched gosched goyield asyncPreempt startm stopm startlockedm stoplockedm handoffp mstart newm sysmon " +
		"entersyscall reentersyscall exitsyscall netpoll chansend chanrecv closechan selectgo selectnb " +
		"semacquire semrelease notifyList coroswitch procyield (*timer). (*timers). LockOSThread UnlockOSThread time.Sleep"},
	{metric.TollOther, "sigtramp sighandler callers Callers Caller Stack traceback ReadMemStats readMetrics stopTheWorld " +
		"SetFinalizer AddCleanup traceLocker. traceAdvance traceStack blockevent mutexevent"},
}

// A classifier sorts CPU samples into the parts of the toll, own work and the probes.
type classifier struct {
	ranks map[string]int // by function: the index of its marker, or len(markers)
	// traced says that the tracer ran to make the capture, so that its work is measuring and no toll.
	traced bool
}

// NewClassifier returns a function that gives a CPU sample's part of the toll, or else OwnCPU or ProbeCPU.
func NewClassifier(c *model.Capture) func(model.Stack) metric.Name {
	return (&classifier{ranks: map[string]int{}, traced: c.From(model.Trace)}).part
}

func (c *classifier) rank(function string) int {
	rank, ok := c.ranks[function]
	if !ok {
		rank = markerOf(strings.TrimPrefix(function, "runtime."))
		c.ranks[function] = rank
	}
	return rank
}

// markerOf returns the index of a function's marker, or len(markers).
func markerOf(name string) int {
	if name == "convT16" || name == "convT32" || name == "convT64" {
		return len(markers) // they box a small number without allocating, and call mallocgc for the others
	}
	for i, m := range markers {
		for prefix := range strings.FieldsSeq(m.prefixes) {
			if strings.HasPrefix(name, prefix) {
				return i
			}
		}
	}
	return len(markers)
}

// part looks only at the innermost run of runtime frames. Beyond it the
// runtime has called back, as to a pool's New, and the work is the program's.
func (c *classifier) part(stack model.Stack) metric.Name {
	best, onlyRuntime := len(markers), true
	for _, f := range stack {
		if f.InProbe() || c.traced && inTracer(f) {
			return metric.ProbeCPU
		}
		if !worksForCaller(f) {
			onlyRuntime = false
			break
		}
		best = min(best, c.rank(f.Function))
	}
	switch {
	case isPreemption(stack):
		return metric.TollScheduler
	case best < len(markers):
		return markers[best].part
	case fillsGrowth(stack):
		return metric.TollAlloc
	case onlyRuntime && len(stack) > 0 && !isForeign(stack):
		return metric.TollOther
	}
	// Copying, hashing, maps and the like are the program's own work, though the runtime has the code.
	return metric.OwnCPU
}

// fillsGrowth reports whether a sample is in zeroing or copying for a library's function that enlarges
// a container. The compiler turns append(s, make([]T, n)...) into growslice and then a direct call
// of memclrNoHeapPointers, so that work is not under the allocator, though it goes when the growth does.
func fillsGrowth(stack model.Stack) bool {
	if len(stack) == 0 {
		return false
	}
	caller, _ := stack.Caller()
	zeroes, copies := strings.HasPrefix(stack[0].Function, "runtime.memclr"), stack[0].Function == "runtime.memmove"
	switch {
	case caller.Yours || !zeroes && !copies:
		return false
	case strings.HasPrefix(caller.Function, "slices.Insert["), caller.Function == "bytes.(*Buffer).grow":
		return zeroes // they copy to shift elements within the room that they have
	}
	return growthName.MatchString(caller.Function)
}

// growthName matches functions such as bytes.growSlice, strings.(*Builder).grow and slices.Grow[...].
var growthName = regexp.MustCompile(`^io\.ReadAll$|\.[gG]row([A-Z]\w*)?(\[.*\])?$`)

// worksForCaller reports whether a frame is of the code that the toll is paid to.
func worksForCaller(f model.Frame) bool { return f.InRuntime() || f.InPool() || inlinedHelper(f) }

// RuntimeDepth returns the length of a stack's innermost run of the runtime's frames.
func RuntimeDepth(stack model.Stack) (depth int) {
	for depth < len(stack) && worksForCaller(stack[depth]) {
		depth++
	}
	return depth
}

func inTracer(f model.Frame) bool {
	return f.InRuntime() && strings.HasPrefix(f.File, "runtime/trace") && !strings.HasPrefix(f.File, "runtime/traceback")
}

// inlinedHelper reports whether a frame is of a package that the runtime itself calls.
func inlinedHelper(f model.Frame) bool {
	if f.Yours {
		return false
	}
	for _, dir := range []string{
		"internal/abi/", "internal/bytealg/", "internal/chacha8rand/", "internal/goarch/", "internal/stringslite/",
		"sync/atomic/", "math/bits/",
	} {
		if strings.HasPrefix(f.File, dir) {
			return true
		}
	}
	return false
}

// isPreemption reports whether a sample is in morestack with no goroutine
// under it and no copy above it. The scheduler preempts by failing a stack check.
func isPreemption(stack model.Stack) bool {
	return len(stack) > 0 && stack[len(stack)-1].Function == "runtime.morestack" && !has(stack, "runtime.copystack")
}

// inPreemption reports whether a scheduler's sample is in preempting a goroutine, or in the
// monitor thread that asks for that. No line can help either.
func inPreemption(stack model.Stack) bool {
	return isPreemption(stack) || has(stack, "runtime.asyncPreempt") || has(stack, "runtime.gopreempt_m") ||
		has(stack, "runtime.sysmon")
}

// wasStopped reports whether a goroutine stopped because the scheduler or the GC made it, which its line cannot help.
func wasStopped(stack model.Stack) bool {
	return len(stack) > 0 && !stack[0].InRuntime() ||
		has(stack, "runtime.asyncPreempt") || has(stack, "runtime.gcAssistAlloc") || has(stack, "runtime.gcStart")
}

// isForeign reports whether a sample fell outside Go's code.
func isForeign(stack model.Stack) bool {
	return has(stack, "runtime._ExternalCode") || has(stack, "runtime._VDSO")
}

// isHandoff reports whether a scheduler's sample is in passing a P to or from a locked thread.
func isHandoff(stack model.Stack) bool {
	return has(stack, "runtime.stoplockedm") || has(stack, "runtime.startlockedm")
}

func has(stack model.Stack, function string) bool {
	for _, f := range stack {
		if f.Function == function {
			return true
		}
	}
	return false
}
