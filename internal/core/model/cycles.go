package model

import "gotoll/internal/core/metric"

// A Cycle is one garbage collection. Times are ns and sizes are bytes; the
// pointer fields are those that only some inputs give.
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

// GCTotals sums GC cycles. Times are ns and sizes are bytes.
type GCTotals struct {
	Cycles, Forced           int64
	PauseTotal, PauseMax     int64
	Assist, Background, Idle int64
	LiveMax, HeapMax         int64
}

// Add counts one more cycle.
func (t *GCTotals) Add(c Cycle) {
	one := GCTotals{
		Cycles: 1, PauseTotal: c.Pause1 + c.Pause2, PauseMax: max(c.Pause1, c.Pause2),
		Assist: c.Assist, Background: c.Background, Idle: c.Idle, LiveMax: c.Live, HeapMax: c.End,
	}
	if c.Forced {
		one.Forced = 1
	}
	t.Merge(one)
}

// Merge counts the cycles of other too.
func (t *GCTotals) Merge(other GCTotals) {
	t.Cycles += other.Cycles
	t.Forced += other.Forced
	t.PauseTotal += other.PauseTotal
	t.PauseMax = max(t.PauseMax, other.PauseMax)
	t.Assist += other.Assist
	t.Background += other.Background
	t.Idle += other.Idle
	t.LiveMax = max(t.LiveMax, other.LiveMax)
	t.HeapMax = max(t.HeapMax, other.HeapMax)
}

// Put sets the gc metrics. Without a cycle, nothing is known to have been live.
func (t GCTotals) Put(set metric.Set) {
	set.Count(metric.GCCycles, t.Cycles)
	set.Count(metric.GCForced, t.Forced)
	set.Nanos(metric.GCPauseTotal, t.PauseTotal)
	set.Nanos(metric.GCPauseMax, t.PauseMax)
	set.Nanos(metric.GCCPU, t.Assist+t.Background+t.Idle+t.PauseTotal)
	set.Nanos(metric.GCAssistTime, t.Assist)
	if t.Cycles > 0 {
		set.Count(metric.GCLiveMax, t.LiveMax)
	}
	if t.Cycles > 0 || t.HeapMax > 0 {
		set.Count(metric.GCHeapMax, t.HeapMax)
	}
}
