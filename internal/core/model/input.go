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
	Dump             InputKind = "goroutine dump"
	Trace            InputKind = "execution trace"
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
	return &Capture{Info: Info{Kind: Process, Probes: probes, Inputs: []Input{{Kind: kind}}, Totals: metric.Set{}}, End: &End{}}
}

// Limit adds a sentence to Limits.
func (i *Info) Limit(format string, args ...any) {
	i.Limits = append(i.Limits, fmt.Sprintf(format, args...))
}

// From reports whether a capture was read from an input of one of some kinds.
func (i *Info) From(kinds ...InputKind) bool {
	return slices.ContainsFunc(i.Inputs, func(in Input) bool { return slices.Contains(kinds, in.Kind) })
}

// A Sighting counts goroutines that a dump or a profile found in one state, with one stack.
type Sighting struct {
	Sample
	State          string // as the runtime words it; a profile gives none
	Count          int64
	Locked, Leaked int64 // how many were locked to a thread, and how many can never wake
	Minutes        int64 // the longest wait, as a lower bound; zero if not told
}

// Stacks returns the place of each call stack in a capture.
func (c *Capture) Stacks() []*Stack {
	var stacks []*Stack
	if c.Overflow != nil {
		stacks = append(stacks, &c.Overflow.Stack)
	}
	for _, list := range [][]Timed{c.CPU, c.Handoffs, c.Resumes, c.Assists, c.AssistWaits, c.ForcedGCs} {
		stacks = appendStacks(stacks, list, func(t *Timed) *Stack { return &t.Stack })
	}
	for _, list := range [][]PoolCall{c.Misses, c.Puts, c.LargePuts} {
		stacks = appendStacks(stacks, list, func(p *PoolCall) *Stack { return &p.Stack })
	}
	stacks = appendStacks(stacks, c.Allocs, func(a *Alloc) *Stack { return &a.Stack })
	stacks = appendStacks(stacks, c.Goroutines, func(g *GoSite) *Stack { return &g.Stack })
	stacks = appendStacks(stacks, c.Sightings, func(s *Sighting) *Stack { return &s.Stack })
	stacks = appendStacks(stacks, c.Moves, func(m *Move) *Stack { return &m.Stack })
	return appendStacks(stacks, c.Pools, func(p *Pool) *Stack { return &p.Stack })
}

func appendStacks[T any](stacks []*Stack, items []T, stackOf func(*T) *Stack) []*Stack {
	for i := range items {
		stacks = append(stacks, stackOf(&items[i]))
	}
	return stacks
}
