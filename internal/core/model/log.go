package model

import "gotoll/internal/core/metric"

// LogFacts are what a runtime's log tells beside its metrics.
type LogFacts struct {
	FirstCycle int64 `json:"first_cycle,omitempty"`
	LastCycle  int64 `json:"last_cycle,omitempty"`
	// OvershotGoal is the goal, in bytes, of the cycle that gave gc.overshoot_max.
	OvershotGoal int64 `json:"overshot_goal,omitempty"`

	Whole *Window `json:"whole,omitempty"`
	Busy  *Window `json:"busy,omitempty"`  // the shortest with nine tenths of the allocation
	Worst *Window `json:"worst,omitempty"` // where the GC's share was largest

	// Earlier stands for the cycles before those that the capture keeps. Only the page's charts use it.
	Earlier Outline `json:"-"`

	Inits []Init   `json:"inits,omitempty"` // slowest first
	Moves []Resize `json:"moves,omitempty"`
	// Fields explain the line, if there was only one.
	Fields []Field `json:"fields,omitempty"`
}

// A Window runs from the end of one cycle to the end of another, in seconds from the start of the process.
type Window struct {
	From    float64    `json:"from"`
	To      float64    `json:"to"`
	Metrics metric.Set `json:"metrics"`
}

// An Init is the initialisation of one package.
type Init struct {
	Package string `json:"package"`
	Nanos   int64  `json:"time_ns"`
	Bytes   int64  `json:"bytes"`
	Objects int64  `json:"objects"`
}

// A Resize counts the copies of stacks from one size to another. All are bytes but Count.
type Resize struct {
	From   int64 `json:"from"`
	To     int64 `json:"to"`
	Count  int64 `json:"count"`
	Copied int64 `json:"copied"`
}

// A Field is a part of a line, with what it means.
type Field struct {
	Text    string `json:"text"`
	Meaning string `json:"meaning"`
}

// An Overflow is a crash because a goroutine's stack outgrew its limit.
type Overflow struct {
	Limit      int64 // bytes
	Depth      int64 // frames; zero if the traceback does not tell
	Stack      Stack // the calls that repeat
	RoundBytes int64 // of stack for one of each of them; zero if the traceback does not tell
}
