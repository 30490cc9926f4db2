package metric

// The metrics that a runtime's log gives.
const (
	LogCovered Name = "log.covered"

	GCShare        Name = "gc.share"
	GCShareBusy    Name = "gc.share_busy"
	GCShareWorst   Name = "gc.share_worst"
	GCShareIdle    Name = "gc.share_idle"
	GCSharePrinted Name = "gc.share_printed"
	GCRate         Name = "gc.rate"
	GCTimed        Name = "gc.timed"
	GCPauseP50     Name = "gc.pause_p50"
	GCPauseP90     Name = "gc.pause_p90"
	GCPauseP99     Name = "gc.pause_p99"
	GCAssistShare  Name = "gc.assist_share"
	GCLiveFirst    Name = "gc.live_first"
	GCLiveLast     Name = "gc.live_last"
	GCLiveTrend    Name = "gc.live_trend"
	GCOvershoots   Name = "gc.overshoots"
	GCOvershootMax Name = "gc.overshoot_max"
	GCScanMean     Name = "gc.scan_mean"
	AllocRate      Name = "alloc.rate"

	ScavengerReturned Name = "scavenger.returned"
	ScavengerReleased Name = "scavenger.released"
	ScavengerInUse    Name = "scavenger.in_use"

	SchedSnapshots  Name = "sched.snapshots"
	SchedQueueMean  Name = "sched.queue_mean"
	SchedQueueMax   Name = "sched.queue_max"
	SchedIdleShare  Name = "sched.idle_share"
	SchedThreadsMax Name = "sched.threads_max"

	InitTime    Name = "init.time"
	InitBytes   Name = "init.bytes"
	InitObjects Name = "init.objects"
)

var logDefinitions = []Definition{
	{LogCovered, Seconds, "The time that a log's rates and shares are taken over: from each cycle's end to the next's, without gaps."},

	{GCShare, Ratio, "Pauses, assists and background marking, as a share of all Ps over log.covered. Idle marking, sweeping and allocating are not in it."},
	{GCShareBusy, Ratio, "gc.share in the shortest window that holds nine tenths of the allocation."},
	{GCShareWorst, Ratio, "The largest gc.share in any window of a minute, or of 10 s, 1 s or 100 ms in a log too short for five of them."},
	{GCShareIdle, Ratio, "Marking on Ps that had nothing else to run, as a share of all Ps over log.covered."},
	{GCSharePrinted, Ratio, "The percent on the last gctrace line: an average since the process began."},
	{GCRate, PerSecond, "GC cycles a second."},
	{GCTimed, Count, "Cycles that the runtime started because none had run for two minutes."},
	{GCPauseP50, Seconds, "The median pause. A cycle has two."},
	{GCPauseP90, Seconds, "The length that 90% of pauses did not exceed."},
	{GCPauseP99, Seconds, "The length that 99% of pauses did not exceed."},
	{GCAssistShare, Ratio, "Assists as a share of all marking time."},
	{GCLiveFirst, Bytes, "What the first cycle found live."},
	{GCLiveLast, Bytes, "What the last cycle found live."},
	{GCLiveTrend, PerSecond, "Bytes a second by which the live heap grew, from a straight line fitted to the later half of the time."},
	{GCOvershoots, Count, "Cycles, other than forced ones, whose marking ended with the heap over its goal."},
	{GCOvershootMax, Bytes, "The most by which one did."},
	{GCScanMean, Bytes, "Memory that a cycle searched for pointers, on average."},
	{AllocRate, PerSecond, "Bytes allocated a second. From a log: each cycle's final heap, less what the one before left live. For a service: over all of its instances."},

	{ScavengerReturned, Bytes, "Memory returned to the operating system, in all."},
	{ScavengerReleased, Bytes, "Heap address space that stood returned at the end."},
	{ScavengerInUse, Ratio, "Heap in use at the end, as a share of the heap that was not returned."},

	{SchedSnapshots, Count, "Snapshots that schedtrace printed."},
	{SchedQueueMean, Count, "Goroutines queued for a P, on average over the snapshots."},
	{SchedQueueMax, Count, "The most that any snapshot found queued."},
	{SchedIdleShare, Ratio, "The share of Ps that the snapshots found idle."},
	{SchedThreadsMax, Count, "The most threads in any snapshot."},

	{InitTime, Seconds, "Time spent initialising packages."},
	{InitBytes, Bytes, "Heap memory allocated in initialising packages."},
	{InitObjects, Count, "Heap objects allocated in initialising packages."},
}
