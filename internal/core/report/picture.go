package report

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// Pictures are what a page draws of a subject. They are no part of the JSON.
type Pictures struct {
	// Cycles are in order. When there are too many to draw, only those that hold extremes are here.
	Cycles []model.Cycle
	// AllCycles is how many cycles they stand for.
	AllCycles int
	// Partial says that the process had earlier cycles still, which are only in the totals.
	Partial bool
	// WholeMiB says that their sizes were cut to whole MiB, so that zero means less than one.
	WholeMiB bool
	Lanes    []model.Lanes

	Waterfalls []Waterfall

	Tracks map[TrackName]*Track
	Flames map[metric.Name]*Flame // by what their widths measure
}

// A TrackName names a timeline.
type TrackName string

// The timelines.
const (
	MemoryTrack     TrackName = "memory"     // bytes: each of metric.MemoryParts
	HeapTrack       TrackName = "heap"       // bytes: in use, goal and live
	PauseTrack      TrackName = "pauses"     // seconds: a cycle's first and second
	CollectorTrack  TrackName = "collector"  // cores: pauses, assists, background and idle marking
	GoroutineTrack  TrackName = "goroutines" // a count
	AllocationTrack TrackName = "allocation" // bytes a second
	LatencyTrack    TrackName = "latency"    // seconds: the slowest and the mean
)

// A Track is the data of one timeline. A rate holds from the time of the point before up to that of its own.
type Track struct {
	Basis metric.Basis
	At    []float64   // seconds from the start of the process, ascending
	Lines [][]float64 // each as long as At, with NaN where nothing is known
}

// A Flame is the call tree of a flame graph. Its calls are in preorder, from a root that stands for the total.
type Flame struct {
	Basis metric.Basis
	Calls []Call
	// Least is the value under which calls were left out, if any were. They still count in their callers.
	Least float64
}

// A Call is a node of a Flame. Only the user's own frames are told apart by line.
type Call struct {
	model.Frame
	Depth int
	Value float64 // with its callees'
	// Part is set where the runtime works for its caller. It is a part of the toll, or ProbeCPU.
	Part metric.Name
}

// A Charge is an amount of a metric, in its unit, at a call stack. Flames and profiles are made of charges.
type Charge struct {
	Stack  model.Stack
	Metric metric.Name
	Value  float64
}
