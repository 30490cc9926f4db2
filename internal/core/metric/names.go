package metric

import "slices"

// The metrics. Scripts depend on these names: add, never rename.
const (
	ProcessWall    Name = "process.wall"
	ProcessCPU     Name = "process.cpu"
	ProcessPeakRSS Name = "process.peak_rss"
	ProcessQueued  Name = "process.queued"
	TraceWall      Name = "trace.wall"

	TollTotal        Name = "toll.total"
	TollShare        Name = "toll.share"
	TollAlloc        Name = "toll.alloc"
	TollGCMark       Name = "toll.gc_mark"
	TollGCAssist     Name = "toll.gc_assist"
	TollGCIdle       Name = "toll.gc_idle"
	TollGCSweep      Name = "toll.gc_sweep"
	TollWriteBarrier Name = "toll.write_barrier"
	TollStack        Name = "toll.stack"
	TollPool         Name = "toll.pool"
	TollScheduler    Name = "toll.scheduler"
	TollOther        Name = "toll.other"
	OwnCPU           Name = "own.cpu"
	OwnShare         Name = "own.share"
	OwnCPUBelow      Name = "own.cpu_below"
	OwnCPULibraries  Name = "own.cpu_libraries"
	ProbeCPU         Name = "probe.cpu"
	CPUSamples       Name = "cpu.samples"

	GCCycles     Name = "gc.cycles"
	GCForced     Name = "gc.forced"
	GCLimited    Name = "gc.limited"
	GCPauseTotal Name = "gc.pause_total"
	GCPauseMax   Name = "gc.pause_max"
	GCCPU        Name = "gc.cpu"
	GCAssistTime Name = "gc.assist_time"
	GCAssistWait Name = "gc.assist_wait"
	GCSweepTime  Name = "gc.sweep_time"
	GCMMU1ms     Name = "gc.mmu_1ms"
	GCMMU10ms    Name = "gc.mmu_10ms"
	GCMMU100ms   Name = "gc.mmu_100ms"
	GCLiveMax    Name = "gc.live_max"
	GCHeapMax    Name = "gc.heap_max"

	AllocBytes       Name = "alloc.bytes"
	AllocObjects     Name = "alloc.objects"
	AllocLiveBytes   Name = "alloc.live_bytes"
	AllocLiveObjects Name = "alloc.live_objects"
	AllocShortLived  Name = "alloc.short_lived"
	AllocLongLived   Name = "alloc.long_lived"
	AllocLiveGrowth  Name = "alloc.live_growth"

	StackGrowths      Name = "stack.growths"
	StackShrinks      Name = "stack.shrinks"
	StackCopied       Name = "stack.copied"
	StackSizeMax      Name = "stack.size_max"
	StackSizeStart    Name = "stack.size_start"
	StackSizeStartMax Name = "stack.size_start_max"

	GoroutineCreated Name = "goroutine.created"
	GoroutinePeak    Name = "goroutine.peak"
	GoroutineAlive   Name = "goroutine.alive"
	GoroutineBytes   Name = "goroutine.bytes"
	GoroutineLocked  Name = "goroutine.locked"
	GoroutineLeaked  Name = "goroutine.leaked"

	PoolGets    Name = "pool.gets"
	PoolPrivate Name = "pool.gets_private"
	PoolShared  Name = "pool.gets_shared"
	PoolStolen  Name = "pool.gets_stolen"
	PoolVictim  Name = "pool.gets_victim"
	PoolMisses  Name = "pool.misses"
	PoolPuts    Name = "pool.puts"
	PoolDropped Name = "pool.dropped"
	PoolItemMax Name = "pool.item_max"

	SchedSwitches    Name = "sched.switches"
	SchedHandoffs    Name = "sched.handoffs"
	SchedHandoffTime Name = "sched.handoff_time"
	SchedDelayTotal  Name = "sched.delay_total"
	SchedDelayP50    Name = "sched.delay_p50"
	SchedDelayP99    Name = "sched.delay_p99"
	SchedDelayMax    Name = "sched.delay_max"
	SchedStopTime    Name = "sched.stop_time"

	BenchIterations Name = "bench.iterations"
)

var definitions = slices.Concat(runtimeDefinitions, memoryDefinitions, waitDefinitions, loadDefinitions, logDefinitions, fleetDefinitions)

var runtimeDefinitions = []Definition{
	{ProcessWall, Seconds, "Time on the clock."},
	{ProcessCPU, Seconds, "User and system CPU time of the process itself, without its children's."},
	{ProcessPeakRSS, Bytes, "The most memory that was resident at once."},
	{ProcessQueued, Seconds, "Time that the process's threads were ready to run but had no core."},
	{TraceWall, Seconds, "Time that an execution trace covers."},

	{TollTotal, Seconds, "CPU spent in the runtime on the program's behalf: the sum of the ten parts."},
	{TollShare, Ratio, "toll.total as a share of process.cpu."},
	{TollAlloc, Seconds, "Allocating and zeroing heap memory, and regrowing slices and maps."},
	{TollGCMark, Seconds, "Background marking, and starting and ending GC cycles."},
	{TollGCAssist, Seconds, "Marking done by goroutines that were drafted because they allocated."},
	{TollGCIdle, Seconds, "Marking done on cores that had nothing else to run."},
	{TollGCSweep, Seconds, "Sweeping, and returning memory to the operating system."},
	{TollWriteBarrier, Seconds, "Recording pointer writes while the GC marks."},
	{TollStack, Seconds, "Growing, shrinking, allocating and freeing goroutine stacks."},
	{TollPool, Seconds, "sync.Pool's Get and Put, without what New does."},
	{TollScheduler, Seconds, "Starting, parking, waking and switching goroutines and threads; channels, select and timers."},
	{TollOther, Seconds, "The rest of the runtime's own work, such as signals, tracebacks and profiles."},
	{OwnCPU, Seconds, "CPU spent on the program's own work, in its code and the libraries that it calls. For a function, in that function alone."},
	{OwnCPUBelow, Seconds, "A function's own.cpu with that of all that it calls."},
	{OwnCPULibraries, Seconds, "The part of own.cpu_below that is in the libraries that a function of yours calls itself."},
	{OwnShare, Ratio, "own.cpu as a share of process.cpu."},
	{ProbeCPU, Seconds, "CPU spent in gotoll's probes and heap sampling, and in the tracer if a trace was read. It is neither toll nor own work."},
	{CPUSamples, Count, "CPU samples taken. The margins of the toll follow from it."},

	{GCCycles, Count, "GC cycles that finished."},
	{GCForced, Count, "Cycles that the program asked for, as with runtime.GC."},
	{GCLimited, Count, "Cycles in which the runtime capped the GC at half of the CPU."},
	{GCPauseTotal, Seconds, "All the time for which GC cycles stopped the world."},
	{GCPauseMax, Seconds, "The longest single pause."},
	{GCCPU, Seconds, "The GC's time by the runtime's own clocks: assists, background and idle marking, and each pause once. These are elapsed times, which a busy machine inflates."},
	{GCAssistTime, Seconds, "Elapsed time that goroutines spent marking in assists."},
	{GCAssistWait, Seconds, "Time that goroutines were parked, waiting for others to mark."},
	{GCSweepTime, Seconds, "Elapsed time that goroutines spent sweeping before they could allocate."},
	{GCMMU1ms, Ratio, "Minimum mutator utilisation: the share of the Ps that pauses, assists and background marking left to the program in its worst millisecond."},
	{GCMMU10ms, Ratio, "Minimum mutator utilisation over any 10 ms."},
	{GCMMU100ms, Ratio, "Minimum mutator utilisation over any 100 ms."},
	{GCLiveMax, Bytes, "The most that any cycle found live."},
	{GCHeapMax, Bytes, "The most heap in use, garbage included, at the end of any cycle's marking or of the run."},

	{AllocBytes, Bytes, "Heap memory allocated. Counted for a subject, sampled for a site."},
	{AllocObjects, Count, "Heap objects allocated. Counted for a subject, sampled for a site."},
	{AllocLiveBytes, Bytes, "Heap memory that the last fully swept cycle found live."},
	{AllocLiveObjects, Count, "Heap objects that the last fully swept cycle found live."},
	{AllocLiveGrowth, Bytes, "The change in alloc.live_bytes since an earlier heap profile of the same process."},
	{AllocShortLived, Count, "Samples of a site's objects that were freed within two GC cycles."},
	{AllocLongLived, Count, "Samples of a site's objects that outlived two GC cycles."},

	{StackGrowths, Count, "Times that a goroutine's stack was copied to a larger one."},
	{StackShrinks, Count, "Times that the GC copied a stack to a smaller one."},
	{StackCopied, Bytes, "The bytes in use that growths moved."},
	{StackSizeMax, Bytes, "The largest stack that a goroutine had."},
	{StackSizeStart, Bytes, "The smallest stack that a goroutine of this go statement started with."},
	{StackSizeStartMax, Bytes, "The largest stack that one started with. The runtime adapts the starting size at each GC."},

	{GoroutineCreated, Count, "Goroutines started, the main one included and the runtime's own left out."},
	{GoroutinePeak, Count, "The most goroutines alive at once."},
	{GoroutineAlive, Count, "Goroutines alive at the end."},
	{GoroutineBytes, Bytes, "Stack and bookkeeping held by goroutines, at its peak."},
	{GoroutineLocked, Count, "Goroutines that a dump shows locked to a thread."},
	{GoroutineLeaked, Count, "Goroutines that the runtime has proved can never wake."},

	{PoolGets, Count, "Calls of sync.Pool's Get."},
	{PoolPrivate, Count, "Gets served from the P's private slot."},
	{PoolShared, Count, "Gets served from the P's own shared list."},
	{PoolStolen, Count, "Gets served from another P's list."},
	{PoolVictim, Count, "Gets served from the victim cache, which holds what was pooled before the last GC."},
	{PoolMisses, Count, "Gets that found nothing."},
	{PoolPuts, Count, "Items put in a pool."},
	{PoolDropped, Count, "Pooled items that the GC discarded."},
	{PoolItemMax, Bytes, "The largest item put: the capacity of its first four slices, or its type's size if that is more."},

	{SchedSwitches, Count, "Times that the scheduler gave a goroutine a thread to run on. Counted, but sampled for a line, which is where the goroutine had stopped."},
	{SchedHandoffs, Count, "Switches that had to wake the thread that a goroutine is locked to."},
	{SchedHandoffTime, Seconds, "Time that locked goroutines waited for their threads to wake."},
	{SchedDelayTotal, Seconds, "Time that the program's goroutines were ready but not running, summed over them."},
	{SchedDelayP50, Seconds, "The median time from a goroutine's being ready to its running, to within 0.1%."},
	{SchedDelayP99, Seconds, "The 99th percentile of that delay."},
	{SchedDelayMax, Seconds, "The longest such delay."},
	{SchedStopTime, Seconds, "Time that the world was stopped for reasons other than the GC and tracing, such as runtime.ReadMemStats."},

	{BenchIterations, Count, "A benchmark's b.N, summed over -count. Its other metrics are totals over these iterations."},
}
