// Package limit holds the readers of input/ to the memory that gotoll promises
// to stay within, 1 GiB, however much an input would grow when it is parsed.
//
// A Budget counts the call stacks that readers pass on to the analysis, whose
// cost grows with them. CheckMemory watches what readers and the libraries
// under them hold meanwhile. docs/inputs.md states the limits for users.
package limit

import (
	"fmt"

	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// The most that the inputs of one report may hold together.
const (
	MaxStacks   = 250_000
	MaxFrames   = 4_000_000 // summed over the stacks, with inlined calls
	MaxLines    = 100_000   // different frames, each of which may become a site of the report
	MaxCaptures = 20_000    // profiles, traces, dumps and benchmarks
)

// nameBytes is how many bytes of a frame's names count as one more frame. The analysis hashes and prints them.
const nameBytes = 256

// An Error says that input is past a limit, and what to do about it. It starts with "it", the input.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf formats an Error.
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// ErrStacks is the error for input past MaxStacks or MaxFrames.
var ErrStacks = Errorf("it takes the input over %s call stacks or %s frames, the most that one report is made from; "+
	"measure for a shorter time, or give fewer files", unit.Count(MaxStacks), unit.Count(MaxFrames))

// ErrCaptures is the error for input past MaxCaptures.
var ErrCaptures = Errorf("it takes the input over %s benchmarks, profiles, traces and dumps, the most that one report is made from; "+
	"keep those that matter", unit.Count(MaxCaptures))

var errLines = Errorf("it takes the input over %s different lines of code in its call stacks, the most that one report is made from; "+
	"measure for a shorter time, or give fewer files", unit.Count(MaxLines))

// A Budget counts what has been read for one report. The zero value has counted nothing.
type Budget struct {
	stacks, frames, lines, captures int
	seen                            map[model.Frame]bool
}

// AddCapture counts a capture with its stacks, and returns an Error if that passes a limit.
func (b *Budget) AddCapture(c *model.Capture) error {
	b.captures++
	if b.captures > MaxCaptures {
		return ErrCaptures
	}
	if b.seen == nil {
		b.seen = map[model.Frame]bool{}
	}
	for _, stack := range c.Stacks() {
		if err := b.AddStack(*stack); err != nil {
			return err
		}
		for _, f := range *stack {
			if !b.seen[f] {
				b.seen[f] = true
				b.lines += weight(f.Function, f.File)
			}
		}
		if b.lines > MaxLines {
			return errLines
		}
	}
	return nil
}

// AddStack counts a stack, and returns ErrStacks if that is one too many.
func (b *Budget) AddStack(stack model.Stack) error {
	frames := 0
	for _, f := range stack {
		frames += weight(f.Function, f.File)
	}
	return b.add(frames)
}

func (b *Budget) add(frames int) error {
	b.stacks++
	b.frames += frames
	if b.stacks > MaxStacks || b.frames > MaxFrames {
		return ErrStacks
	}
	return nil
}

// weight returns how many frames a frame counts as.
func weight(function, file string) int { return 1 + (len(function)+len(file))/nameBytes }
