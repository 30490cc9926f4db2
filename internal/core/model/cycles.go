package model

import "gotoll/internal/core/metric"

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
