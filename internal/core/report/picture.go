package report

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// Pictures are what a page draws of a subject. They are no part of the JSON.
type Pictures struct {
	// Cycles are in order. Of too many, they are those that hold the extremes; AllCycles counts the rest too.
	Cycles    []model.Cycle
	AllCycles int
	Lanes     []model.Lanes

	Tracks map[TrackName]*Track
	Flames map[metric.Name]*Flame // by what their widths measure
}

// A TrackName names a timeline.
type TrackName string

// The timelines.
const (
	HeapTrack       TrackName = "heap"       // bytes: in use, goal and live
	PauseTrack      TrackName = "pauses"     // seconds: a cycle's first and second
	CollectorTrack  TrackName = "collector"  // cores: pauses, assists, background and idle marking
	GoroutineTrack  TrackName = "goroutines" // a count
	AllocationTrack TrackName = "allocation" // bytes a second
	LatencyTrack    TrackName = "latency"    // seconds: the slowest and the mean
)

// A Track is some values over time. A rate is that since the time before.
type Track struct {
	Basis metric.Basis
	At    []float64   // seconds from the start of the process, ascending
	Lines [][]float64 // each as long as At, with NaN where nothing is known
}

// A Flame is a call tree, in preorder from a root that stands for the whole.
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
	// Part is that of the toll, or ProbeCPU, for a frame in which the runtime works for its caller.
	Part metric.Name
}

// A Charge is an amount of a metric, in its unit, at a call stack.
type Charge struct {
	Stack  model.Stack
	Metric metric.Name
	Value  float64
}
