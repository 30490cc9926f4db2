// Package model holds what was observed of a program. The packages under measure
// and input fill it, a recording stores it, and those under analyze read it.
// It does no input or output itself.
package model

import (
	"slices"

	"gotoll/internal/core/metric"
)

// A Recording is everything that one gotoll command observed.
type Recording struct {
	Command  []string // gotoll's arguments that name the workload, such as run ./cmd/app
	Captures []*Capture
	Sources  map[string]*Source // by Frame.Position, for the hot lines only
}

// A Source is what is known of one line of the user's code.
type Source struct {
	Text   string   `json:"text"`
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
	Facts  *Facts   `json:"facts,omitempty"` // only for lines that a rule may fire at
	// Hold is set on the lines at which a lock that others waited for is taken, and let go.
	Hold *Hold `json:"hold,omitempty"`
	// FileSum is a checksum of the line's file, which tells one version of that file from another.
	FileSum string `json:"file_sum,omitempty"`
	// NoEdit is only read, from the recordings that have it: the rules
	// for which the gotoll that made one had no edit here.
	NoEdit []string `json:"no_edit,omitempty"`
}

// A Hold is the lines of one function over which a lock is held.
type Hold struct {
	From   int     `json:"from"`
	To     int     `json:"to"`
	Shared bool    `json:"shared,omitempty"` // by RLock
	Use    LockUse `json:"use,omitempty"`    // empty if it is none of the known ones
}

// A LockUse is what code does under a lock.
type LockUse string

// The uses that a cheaper lock can serve.
const (
	OnlyReads   LockUse = "reads"
	OnlyCounts  LockUse = "counts"
	WritesByKey LockUse = "keyed"
)

// A Kind says what a capture covers.
type Kind string

// The kinds of capture.
const (
	Process   Kind = "process"
	Child     Kind = "child" // a process that the program started
	Benchmark Kind = "benchmark"
)

// A Probe names a kind of data. A capture that lacks the probe knows nothing of
// it, which is not the same as having seen none.
type Probe string

// The probes.
const (
	ProbeCPU       Probe = "cpu"
	ProbeAlloc     Probe = "alloc"
	ProbeGC        Probe = "gc"
	ProbeGoroutine Probe = "goroutine"
	ProbeStack     Probe = "stack"
	ProbeSched     Probe = "sched"
	ProbePool      Probe = "pool"
	ProbeBench     Probe = "bench"
	ProbeWait      Probe = "wait"
	ProbeRequest   Probe = "request"
	ProbeCensus    Probe = "census" // of allocations, for a proof by counts
)

// ProbedReleases are the releases of Go that every probe is known to fit, and NewestProbed the last of them.
const ProbedReleases, NewestProbed = "Go 1.24 to 1.27", "go1.27"

// Probes returns every probe.
func Probes() []Probe {
	return append(FirstProbes(), ProbeBench, ProbeWait, ProbeRequest, ProbeCensus)
}

// FirstProbes returns those that every gotoll has put in every build, so that a capture lacks one only if it did not fit.
func FirstProbes() []Probe {
	return []Probe{ProbeCPU, ProbeAlloc, ProbeGC, ProbeGoroutine, ProbeStack, ProbeSched, ProbePool}
}

// Info describes a capture and holds its totals.
type Info struct {
	Name    string `json:"name"`
	Kind    Kind   `json:"kind"`
	Package string `json:"package,omitempty"` // the main package, or the one under test
	// Captures are ordered by Group, the name of the program that gotoll started, then by Rank.
	Group string `json:"group"`
	Rank  int    `json:"rank"`

	GoVersion string `json:"go_version"`
	Platform  string `json:"platform,omitempty"`
	Race      bool   `json:"race,omitempty"`
	Built     bool   `json:"built,omitempty"` // by gotoll, from source
	// Revision is that of its source, as `gotoll build` or a run with --no-source found it.
	Revision Revision `json:"revision,omitzero"`
	// Modules gives the versions of the dependencies that are on its stacks, by their paths. One that a folder replaces has none.
	Modules map[string]string `json:"modules,omitempty"`
	// The settings last in force. GOGC and GOMEMLIMIT are as the environment takes them.
	GOGC       string `json:"gogc,omitempty"`
	GOMEMLIMIT string `json:"gomemlimit,omitempty"`
	GOMAXPROCS int    `json:"gomaxprocs,omitempty"`
	// GCInCode says that the program set GOGC itself, so that the environment's has no say.
	GCInCode bool `json:"gc_in_code,omitempty"`
	// GCVaried says that it changed GOGC after its first cycle, so that they did not all run with the last value.
	GCVaried bool `json:"gc_varied,omitempty"`
	// LimitInCode says that it set a memory limit, and the environment did not.
	LimitInCode bool `json:"limit_in_code,omitempty"`

	Probes []Probe `json:"probes"`
	// Inputs are what it was read from, if gotoll did not run the program itself.
	Inputs []Input `json:"inputs,omitempty"`
	// Unseen are metrics that come with its probes, but that its inputs cannot give, unless as Totals.
	Unseen []metric.Name `json:"unseen,omitempty"`
	// Unread counts the goroutines whose stacks were not understood.
	Unread UnreadStacks `json:"unread,omitzero"`
	// Log is set if a runtime's log was among them.
	Log *LogFacts `json:"log,omitempty"`
	// Limits are sentences for the user on what could not be measured, and how to get it.
	Limits []string `json:"limits,omitempty"`
	// Totals are those that cannot be had by adding up the samples.
	Totals metric.Set `json:"totals"`
	// Load is set if it covers one.
	Load *Load `json:"load,omitempty"`
	// Memory is the footprint at the peak, or at the only moment that is known. LastMemory is that at the end of a run.
	Memory     *Footprint `json:"memory,omitempty"`
	LastMemory *Footprint `json:"last_memory,omitempty"`
	// HasLiveBefore says that an earlier heap profile has given each Alloc its LiveBefore.
	HasLiveBefore bool `json:"has_live_before,omitempty"`
	// HasLive says that a cycle was swept, so Alloc's live figures mean something.
	HasLive bool `json:"has_live,omitempty"`
	// FrameBytes gives stack frame sizes by function, for the stacks of growths.
	FrameBytes map[string]int64 `json:"frame_bytes,omitempty"`
	// StackLogLimit is how many moves were to be kept in the capture's StackLog.
	StackLogLimit int `json:"stack_log_limit,omitempty"`
}

// A Revision tells which source a program was built from.
type Revision struct {
	Digests []string `json:"digests,omitempty"` // of its packages, which are what counts
	Commit  string   `json:"commit,omitempty"`  // git's, if it is known: where to look for them
}

// Has reports whether a probe was active.
func (i *Info) Has(p Probe) bool { return slices.Contains(i.Probes, p) }

// End says how a capture ended.
type End struct {
	// Status is the exit status, 128+n for signal n. Only a parent can know it.
	Status  *int   `json:"status,omitempty"`
	Signal  string `json:"signal,omitempty"`
	Running bool   `json:"running,omitempty"` // the process outlived the recording
	// Flushed says whether the process ran its exit hook, which counts the objects in the spans that
	// its Ps still hold. It is nil where the counts do not reach to the exit, and in older recordings.
	Flushed *bool `json:"flushed,omitempty"`
	// Crash is set if a process that gotoll ran is known to have died for lack of memory.
	Crash *Crash `json:"crash,omitempty"`
	// SnapshotCPU and SnapshotWall are the ns that snapshots of the heap took, which the totals leave out.
	SnapshotCPU  int64 `json:"snapshot_cpu_ns,omitempty"`
	SnapshotWall int64 `json:"snapshot_wall_ns,omitempty"`

	LostEvents int64 `json:"lost_events,omitempty"` // not counted at all
	LostStacks int64 `json:"lost_stacks,omitempty"` // counted, without their call stack
	LostCycles int64 `json:"lost_cycles,omitempty"` // in the totals, without their own record
}
