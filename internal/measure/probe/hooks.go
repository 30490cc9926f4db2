package probe

import "gotoll/internal/core/model"

// A probe is a set of hooks that go in together or not at all.
type probe struct {
	name   model.Probe
	needs  model.Probe // another probe, earlier in the list
	files  []string    // embedded files that it adds
	absent []string    // and those that stand in for them if it does not fit
	hooks  []hook
	// without says what follows if it does not fit. It is set for the probes that older recordings lack for no fault.
	without string
}

// Snapshots names the probe that takes snapshots of the heap. It does nothing unless it is asked to, so captures do not list it.
const Snapshots model.Probe = "snapshot"

// core is what every probe stands on.
func core() probe {
	const (
		proc     = "runtime/proc.go"
		unsealed = "the last few allocations are not counted, and a child's times are absent or low"
	)
	return probe{
		files: []string{"_runtime/table.go", "_runtime/place.go", "_runtime/event.go", "_runtime/recent.go",
			"_runtime/process.go", "_runtime/memory.go", "_runtime/alone.go"},
		hooks: []hook{
			either(after(proc, "schedinit", "gcinit()", "tollInit()"), after(proc, "schedinit", "goenvs()", "tollInit()")),
			optional("a process that is killed before its first GC cycle shows the wrong GC settings",
				after(proc, "main", "gcenable()", "tollNoteSettings()")),
			optional("at an exit "+unsealed, atStart(proc, "runExitHooks", "tollFinish(tollExited)")),
			optional("at a panic "+unsealed, atStart("runtime/panic.go", "startpanic_m", "tollFinish(tollExited)")),
			optional("at a fatal signal "+unsealed,
				inside("runtime/signal_unix.go", "sighandler", "if flags&_SigKill != 0", "tollFinish(tollExited)")),
			optional("at a broken pipe "+unsealed,
				before("runtime/signal_unix.go", "sigpipe", "dieFromSignal(", "tollFinish(tollExited)")),
			optional("the CPU time before an exec goes to the program after it",
				atStart(proc, "syscall_runtime_BeforeExec", "tollFinish(tollReplaced)")),
			optional("after an exec that failed "+unsealed, atStart(proc, "syscall_runtime_AfterExec", "tollResume()")),
			optional("the parts of memory are noted only at GC cycles", after(proc, "sysmon", "usleep(delay)", "tollNoteMemory()")),
			optional("the size that a process ran out of memory for is not known",
				atStart("runtime/mcache.go", "allocLarge", "tollAsking(size)")),
			optional("the size that a process ran out of memory for may be wrong",
				before("runtime/mcache.go", "allocLarge", "return s", "tollGot()")),
			optional("a lack of memory is not told from other crashes",
				before("runtime/panic.go", "throw", `print("fatal error: ")`, "tollThrew(s)")),
		},
	}
}

// probes returns the hooks of each probe. The code that they call is in the files that it adds.
func probes() []probe {
	const (
		proc    = "runtime/proc.go"
		signal  = "runtime/signal_unix.go"
		mcache  = "runtime/mcache.go"
		mheap   = "runtime/mheap.go"
		stack   = "runtime/stack.go"
		pool    = "sync/pool.go"
		bench   = "testing/benchmark.go"
		server  = "net/http/server.go"
		ifTimer = "if prof.hz.Load() != 0"
		getSlow = "indexLocal(p.local, pid).toll.Got"
	)
	return []probe{{
		name: model.ProbeCPU, files: []string{"_runtime/cpu.go"},
		hooks: []hook{
			after(proc, "main", "gcenable()", "tollSetSampling(tollSampleHz)"),
			atStart(proc, "setcpuprofilerate", "hz = tollRate(hz)"),
			and(proc, "sigprof", ifTimer, "tollSampled(stk[:n], &u)"),
			and(signal, "sigprofNonGoPC", ifTimer, "tollSampledForeign()"),
			and(signal, "sigprofNonGo", "if validSIGPROF(", "tollSampledForeign()"),
			and("runtime/cpuprof.go", "add", ifTimer, "tollUserProfiling"),
			field("runtime/runtime2.go", "m", "tollOverrun uint32"),
			optional("threads that run in short bursts get too few samples",
				before(signal, "sighandler", "sigprof(", "getg().m.tollOverrun = tollOverrun(info)")),
			optional("the bill lacks the runtime's monitor thread",
				after(proc, "sysmon", "usleep(delay)", "tollMonitorWoke()")),
			// The timer outlives exec, and its signal would kill the new program.
			atStart(proc, "syscall_runtime_BeforeExec", "tollSetSampling(0)"),
			atEnd(proc, "syscall_runtime_AfterExec", "tollSetSampling(tollSampleHz)"),
		},
	}, {
		name: model.ProbeAlloc, files: []string{"_runtime/alloc.go"},
		hooks: []hook{
			atStart("runtime/malloc.go", "profilealloc", "if tollSampledAlone(mp, x) { return }"),
			after(mcache, "allocmcache", "c.nextSample =", "tollStartSampling(c)"),
			field(mcache, "mcache", "tollType uintptr"),
			noteType("runtime/malloc.go"),
			newer(noteType("runtime/malloc_generated.go")), // the allocators for each size, since Go 1.26
			field(mheap, "specialprofile", "toll tollRef; tollBorn uint32"),
			after(mheap, "setprofilebucket", "s.b = b", "s.toll, s.tollBorn = tollSampledAlloc(p, b), memstats.numgc"),
			before(mheap, "freeSpecial", "mProf_Free(", "tollFreed(sp.toll, sp.tollBorn)"),
			// Go 1.24's own test for the last sweeper never holds, so this makes its own.
			inside("runtime/mgcsweep.go", "end", "if a.state.CompareAndSwap(state, state-1)",
				"if state-1 == sweepDrainedMask { toll.swept = uint64(memstats.numgc) }"),
			after(mcache, "refill", "gcController.totalAlloc.Add(", "tollAllocated(slotsUsed, bytesAllocated)"),
			before(mcache, "refill", "c.tinyAllocs = 0", "tollAllocated(int64(c.tinyAllocs), 0)"),
			after(mcache, "releaseAll", "gcController.totalAlloc.Add(",
				"tollAllocated(slotsUsed, slotsUsed*int64(s.elemsize))"),
			before(mcache, "releaseAll", "c.tinyAllocs = 0", "tollAllocated(int64(c.tinyAllocs), 0)"),
			after(mcache, "allocLarge", "gcController.update(", "tollAllocated(1, int64(npages*pageSize))"),
		},
	}, {
		name: Snapshots, needs: model.ProbeAlloc, files: []string{"_runtime/snapshot.go"},
		hooks: []hook{
			atStart("runtime/mgc.go", "test", "if t.kind == gcTriggerTime && tollNextSlot() >= 0 { return true }"),
			before(proc, "forcegchelper", "gcStart(", "if tollSnapshotIfDue() { continue }"),
			after(proc, "sysmon", "sleep := forcegcperiod", "sleep = tollNap(sleep)"),
			atEnd("runtime/mgc.go", "GC", "tollSnapshotIfDue()"),
			atStart(proc, "runExitHooks", "tollSnapshotAtExit()"),
			before("runtime/heapdump.go", "dumpgs", `print("runtime: unexpected G.status`, "if tollSkipped(gp, status) { return }"),
		},
	}, {
		name: model.ProbeGC, files: []string{"_runtime/gc.go"},
		hooks: []hook{
			before("runtime/mgc.go", "gcMarkTermination", "if debug.gctrace > 0", "tollCollected()"),
			atStart("runtime/mgc.go", "GC", "tollCountHere(tollEventForcedGC, 0, 0, 0)"),
			after("runtime/mgcmark.go", "gcAssistAlloc1", "duration :=", "tollAssisted(gp, duration)"),
			rename("runtime/mgcmark.go", "gcAssistAlloc", "gcParkAssist", "tollParkAssist"),
		},
	}, {
		name: model.ProbeGoroutine, files: []string{"_runtime/goroutine.go", "_runtime/site.go"},
		absent: []string{"_runtime/nosite.go"},
		hooks: []hook{
			// Eight bytes keep g in its size class. The second field is the wait probe's, and negative while it is unused.
			field("runtime/runtime2.go", "g", "tollSite tollRef; tollTask int32"),
			field("runtime/runtime2.go", "p", "tollSites tollSiteCache; tollLastSpawn tollSpawn"),
			after(proc, "newproc1", "newg.startpc =", "tollCreated(newg, callergp, callerpc)"),
			atStart(proc, "gdestroy", "tollDestroyed(gp)"),
		},
	}, {
		name: model.ProbeStack, files: []string{"_runtime/stack.go", "_runtime/stacklog.go"},
		hooks: []hook{
			after(stack, "newstack", "copystack(gp, newsize)", "tollGrew(gp, morebuf.pc, oldsize, newsize)"),
			after(stack, "shrinkstack", "copystack(gp, newsize)", "tollShrank(gp, oldsize, newsize)"),
		},
	}, {
		name: model.ProbeSched, needs: model.ProbeGoroutine, files: []string{"_runtime/sched.go"},
		hooks: []hook{
			after(proc, "execute", "casgstatus(gp, _Grunnable, _Grunning)", "tollSwitched(gp)"),
			atStart(proc, "startlockedm", "tollWaking(gp)"),
			field("runtime/runtime2.go", "m", "tollWoken int64"),
		},
	}, {
		name: model.ProbeWait, needs: model.ProbeGoroutine, without: "nothing is said of waits or requests",
		files: []string{
			"_runtime/wait.go", "_runtime/clock.go", "_runtime/call.go", "_runtime/holder.go",
			"_runtime/trail.go", "_runtime/request.go", "_runtime/route.go",
		},
		absent: []string{"_runtime/nowait.go"},
		hooks: []hook{
			field("runtime/runtime2.go", "m", "tollThread tollThread"),
			after(proc, "newproc1", "newg.startpc =", "if tollOn { tollBorn(newg, callergp) }"),
			atStart(proc, "dropg", "tollStopped()"),
			atStart(proc, "casgstatus", "if oldval == _Gwaiting && newval == _Grunnable { tollReadied(gp) }"),
			before(proc, "execute", "gp.waitsince = 0", "tollRuns(gp)"),
			atStart(proc, "wirep", "getg().m.tollThread.skip = 0"), // the thread has slept
			after(proc, "sysmon", "usleep(delay)", "tollTick()"),
			before("runtime/sema.go", "semacquire1", "root := semtable.rootFor(addr)", "tollAwaits(addr)"),
			atStart(proc, "reentersyscall", "tollEntersCall()"),
			atStart(proc, "exitsyscall", "tollLeavesCall()"),
			atStart(proc, "stopTheWorldWithSema", "tollWorldStops()"),
			atStart(proc, "startTheWorldWithSema", "tollGCEnds(tollStoppedProcs)"),
			before("runtime/mgcmark.go", "gcAssistAlloc1", "startTime :=", "tollGCBegins(1)"),
			before("runtime/mgcmark.go", "gcAssistAlloc1", "duration :=", "tollGCEnds(1)"),
			before("runtime/mgc.go", "gcBgMarkWorker", "startTime :=", "tollGCBegins(1)"),
			before("runtime/mgc.go", "gcBgMarkWorker", "duration :=", "tollGCEnds(1)"),
		},
	}, {
		name: model.ProbeRequest, needs: model.ProbeWait, without: "an HTTP server's requests are not followed",
		files: []string{"_net/http/request.go"},
		hooks: []hook{
			before(server, "Serve", "go c.serve(", "runtime.TollServing()"),
			before(server, "ServeHTTP", "handler.ServeHTTP(rw, req)", "defer tollBegin(req).end()"),
			atStart(server, "hijackLocked", "runtime.TollDropRequest()"),
			optional("routes go by their paths", after(server, "ServeHTTP", "h, r.Pattern", "tollRouted(r)")),
		},
	}, {
		name: model.ProbePool, files: []string{"_runtime/pool.go", "_runtime/poolname.go", "_sync/pool.go"},
		hooks: []hook{
			field(pool, "poolLocalInternal", "toll runtime.TollPool"),
			after(pool, "Put", "l, _ := p.pin()",
				"if l.toll.Bound() && l.toll.SameType(&x) && l.toll.SameSize(&x) { l.toll.PutAgain() } else { l.toll.Put(x) }"),
			after(pool, "Get", "l.private = nil",
				"if x != nil { if l.toll.Bound() { l.toll.Count(runtime.TollPrivate) } else { l.toll.Got(runtime.TollPrivate) } }"),
			after(pool, "Get", "x, _ = l.shared.popHead()", "if x != nil { l.toll.Got(runtime.TollShared) }"),
			after(pool, "Get", "x = p.getSlow(pid)", "if x == nil { l.toll.Missed() }"),
			nth(1, 3, before(pool, "getSlow", "return x", getSlow+"(runtime.TollStolen)")),
			nth(2, 3, before(pool, "getSlow", "return x", getSlow+"(runtime.TollVictim)")),
			nth(3, 3, before(pool, "getSlow", "return x", getSlow+"(runtime.TollVictim)")),
			after(pool, "pinSlow", "local := make(", "p.tollBind(local)"),
			before(pool, "poolCleanup", "p.victim = nil", "p.tollDrop()"),
		},
	}, {
		name: model.ProbeBench, files: []string{"_runtime/window.go", "_testing/timer.go"},
		hooks: []hook{
			field(bench, "B", "toll tollTimer"),
			before(bench, "StartTimer", "b.start =", "b.toll.start()"),
			after(bench, "StopTimer", "b.duration +=", "b.toll.stop()"),
			atStart(bench, "ResetTimer", "b.toll = tollTimer{}"),
			before(bench, "ResetTimer", "b.start =", "b.toll.start()"),
			after(bench, "processBench", "r := b.doBench()", "if !b.failed { b.toll.report(benchName, r) }"),
		},
	}, {
		name: model.ProbeCensus, needs: model.ProbeBench, files: []string{"_runtime/census.go", "_testing/census.go"},
		hooks: []hook{
			atStart("runtime/malloc.go", "postMallocgcDebug", "tollCountObject(elemsize)"),
			atStart("runtime/mgc.go", "clearpools", "if toll.census != 0 { return }"), // or refills would count, by chance
			atStart(bench, "processBench", "defer runtime.TollCount(false)"),
			after(bench, "processBench", "benchName :=", "b.tollPlan(benchName, j)"),
			before(bench, "processBench", "r := b.doBench()", "b.tollReportTrial(benchName)"),
		},
	}}
}

// noteType returns the hook that tells the allocation probe the type of an object that is to be sampled.
func noteType(file string) hook {
	return optional("some allocations have no type",
		wherever("typ *_type", before(file, "the allocator", "profilealloc(", "tollNoteType(typ)")))
}
