// Package model holds what was observed. It knows no input and no output:
// observers and sources fill it, recordings keep it, and analyses read it.
package model

import (
	"slices"

	"gotoll/internal/core/metric"
)

// A Recording is everything observed by one command.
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
	// FileSum is a checksum of the line's file, which tells one version of that file from another.
	FileSum string `json:"file_sum,omitempty"`
	// NoEdit is only read, from the recordings that have it: the rules for which the gotoll that made one had no edit here.
	NoEdit []string `json:"no_edit,omitempty"`
}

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
)

// ProbedReleases are the releases of Go that every probe is known to fit.
const ProbedReleases = "Go 1.24 to 1.27"

// Probes returns every probe.
func Probes() []Probe {
	return []Probe{ProbeCPU, ProbeAlloc, ProbeGC, ProbeGoroutine, ProbeStack, ProbeSched, ProbePool, ProbeBench}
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
	// Log is set if a runtime's log was among them.
	Log *LogFacts `json:"log,omitempty"`
	// Limits are sentences on what the observer could not see, and how to get it.
	Limits []string `json:"limits,omitempty"`
	// Totals are those that cannot be had by adding up the samples.
	Totals metric.Set `json:"totals"`
	// HasLive says that a cycle was swept, so Alloc's live figures mean something.
	HasLive bool `json:"has_live,omitempty"`
	// FrameBytes gives stack frame sizes by function, for the stacks of growths.
	FrameBytes map[string]int64 `json:"frame_bytes,omitempty"`
	// StackLogLimit is how many moves were to be kept in the capture's StackLog.
	StackLogLimit int `json:"stack_log_limit,omitempty"`
}

// Has reports whether a probe was active.
func (i *Info) Has(p Probe) bool { return slices.Contains(i.Probes, p) }

// End says how a capture ended.
type End struct {
	// Status is the exit status, 128+n for signal n. Only a parent can know it.
	Status  *int   `json:"status,omitempty"`
	Signal  string `json:"signal,omitempty"`
	Running bool   `json:"running,omitempty"` // the process outlived the recording

	LostEvents int64 `json:"lost_events,omitempty"` // not counted at all
	LostStacks int64 `json:"lost_stacks,omitempty"` // counted, without their call stack
	LostCycles int64 `json:"lost_cycles,omitempty"` // in the totals, without their own record
}

// A Capture is what was observed of one process or one benchmark.
type Capture struct {
	Info
	End *End // nil if the capture was cut short

	Overflow *Overflow // the crash that a log ends in

	Cycles   []Cycle
	Series   []Point
	StackLog []StackStep
	Latency  []Latency
	Lanes    []Lanes

	CPU         []Timed
	Allocs      []Alloc
	Goroutines  []GoSite
	Sightings   []Sighting
	Moves       []Move
	Handoffs    []Timed
	Resumes     []Timed // where goroutines had stopped when they were switched to, estimated from samples
	Assists     []Timed
	AssistWaits []Timed
	ForcedGCs   []Timed
	Pools       []Pool
	Misses      []PoolCall
	Puts        []PoolCall // by size, without stacks
	LargePuts   []PoolCall // where a pool's largest item so far was put
}

// A Sample is where events happened.
type Sample struct {
	Stack Stack
	Go    int64 // ID of the goroutine's GoSite; zero if none or unknown
}

// Timed counts events and the time that they took.
type Timed struct {
	Sample
	Count, Nanos int64
}

// An Alloc estimates the allocations at a stack from Samples sampled objects.
type Alloc struct {
	Sample
	Samples                int64
	Objects, Bytes         int64
	LiveObjects, LiveBytes int64
	Pointers               int64 // 1 if the objects are known to hold pointers, which the GC must follow
}

// Variance returns that of Bytes. Each sample stands for Bytes/Samples, and was picked with chance Samples/Objects.
func (a Alloc) Variance() float64 {
	if a.Samples <= 0 || a.Objects <= a.Samples {
		return 0
	}
	return float64(a.Bytes) * float64(a.Bytes) / float64(a.Samples) * (1 - float64(a.Samples)/float64(a.Objects))
}

// A Move counts copies of stacks from one size to another, in bytes. A shrink has no Stack.
type Move struct {
	Sample
	From, To      int64
	Count, Copied int64
}

// Owners of goroutines, other than the program's go statements.
const (
	OwnerMain    = "main"
	OwnerRuntime = "runtime"
)

// A GoSite is a go statement, reached from one line of the user's. Its stack
// starts at the statement.
type GoSite struct {
	Stack              Stack
	ID                 int64
	Owner              string
	Created, Switches  int64
	Peak, Alive, Bytes int64
	StartMin, StartMax int64 // bytes of stack

	Unplaced int64 // 1 if the statement is not known, so that Stack starts in Entry
	// Entry is the function that its goroutines start in. It serves to match the sites of several inputs, and is not recorded.
	Entry string
}

// A Pool is a sync.Pool. Its stack is its New function, if it has one, and
// then the stack of its first use.
type Pool struct {
	Stack                                   Stack
	ID                                      int64
	Name                                    string
	Private, Shared, Stolen, Victim, Misses int64
	Puts, Dropped, ItemMax                  int64
}

// Gets returns the calls of Get.
func (p Pool) Gets() int64 { return p.Private + p.Shared + p.Stolen + p.Victim + p.Misses }

// A PoolCall counts calls on a pool. Size is a power of two that the items do
// not exceed and are over half of, or zero if there is none to tell.
type PoolCall struct {
	Sample
	Pool, Size, Count int64
}

// A Cycle is one garbage collection. Times are ns and sizes are bytes; the
// pointer fields are those that only some observers can see.
type Cycle struct {
	Number int64 `json:"number"`
	Start  int64 `json:"start_ns"` // from the start of the process
	Pause1 int64 `json:"pause1_ns"`
	Mark   int64 `json:"mark_ns"`
	Pause2 int64 `json:"pause2_ns"`

	Assist     int64 `json:"assist_ns"`
	Background int64 `json:"background_ns"`
	Idle       int64 `json:"idle_ns"`

	Trigger int64 `json:"trigger_bytes"` // heap in use at the start
	End     int64 `json:"end_bytes"`     // and at the end of marking
	Live    int64 `json:"live_bytes"`
	Goal    int64 `json:"goal_bytes,omitempty"` // none when the GC is off

	Scan    *Scan   `json:"scan,omitempty"`
	Roots   *int64  `json:"root_bytes,omitempty"` // stacks and globals scanned, as gctrace prints them
	Memory  *Memory `json:"memory,omitempty"`
	Procs   int64   `json:"procs"`
	Forced  bool    `json:"forced,omitempty"`
	Limited *bool   `json:"limited,omitempty"`
}

// Cost is the cycle's part of gc.cpu, in ns.
func (c Cycle) Cost() int64 { return c.Assist + c.Background + c.Idle + c.Pause1 + c.Pause2 }

// Scan is the bytes that a cycle searched for pointers.
type Scan struct {
	Heap    int64 `json:"heap_bytes"`
	Stacks  int64 `json:"stack_bytes"`
	Globals int64 `json:"global_bytes"`
}

// Memory is the runtime's account at the end of a cycle.
type Memory struct {
	Allocated int64 `json:"allocated_bytes"` // since the process began
	Mapped    int64 `json:"mapped_bytes"`    // what GOMEMLIMIT is compared with
}

// A Point is a process's state at one time. A value that is not known is left out.
type Point struct {
	At           int64 `json:"at_ns"`
	CPU          int64 `json:"cpu_ns,omitempty"`
	RSS          int64 `json:"rss_bytes,omitempty"`
	Heap         int64 `json:"heap_bytes,omitempty"`
	AllocBytes   int64 `json:"alloc_bytes,omitempty"`
	AllocObjects int64 `json:"alloc_objects,omitempty"`
	Cycles       int64 `json:"cycles,omitempty"`
	Goroutines   int64 `json:"goroutines,omitempty"`
	StackBytes   int64 `json:"stack_bytes,omitempty"`
}
