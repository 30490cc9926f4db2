package model

import (
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
)

// An InputKind says what a user brought, in the words that messages use.
type InputKind string

// The kinds of input.
const (
	Log              InputKind = "log"
	BenchOutput      InputKind = "benchmark output"
	CPUProfile       InputKind = "CPU profile"
	HeapProfile      InputKind = "heap profile"
	GoroutineProfile InputKind = "goroutine profile"
	LeakProfile      InputKind = "goroutine leak profile"
	BlockProfile     InputKind = "block profile"
	MutexProfile     InputKind = "mutex profile"
	Dump             InputKind = "goroutine dump"
	Trace            InputKind = "execution trace"
	MemStats         InputKind = "MemStats"
	Scrape           InputKind = "metrics"
)

// An Input is a file or an endpoint that a capture was read from.
type Input struct {
	Kind InputKind `json:"kind"`
	Name string    `json:"name"`
	// Seconds is the time that it covers. A snapshot has none, nor has a total since the process began.
	Seconds float64 `json:"seconds,omitempty"`

	// What a profile says of its making, which serves only to match files to processes.
	Taken               int64  `json:"-"` // Unix time, in ns
	Executable, BuildID string `json:"-"`
}

// NewCapture returns an empty capture of a process, for the reader of an input to fill.
func NewCapture(kind InputKind, probes ...Probe) *Capture {
	info := Info{Kind: Process, Probes: probes, Inputs: []Input{{Kind: kind}}, Totals: metric.Set{}}
	return &Capture{Info: info, End: &End{}}
}

// Limit adds a sentence to Limits.
func (i *Info) Limit(format string, args ...any) {
	i.Limits = append(i.Limits, fmt.Sprintf(format, args...))
}

// From reports whether a capture was read from an input of one of some kinds.
func (i *Info) From(kinds ...InputKind) bool {
	return slices.ContainsFunc(i.Inputs, func(in Input) bool { return slices.Contains(kinds, in.Kind) })
}
