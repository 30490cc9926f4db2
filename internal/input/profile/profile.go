// Package profile turns a pprof profile into a capture. Package detect calls
// it, and shortens the frames' names afterwards.
package profile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/goroutines"
	"gotoll/internal/input/limit"
)

// IsProfile reports whether unpacked bytes begin with fields of profile.proto's Profile
// message. That has no magic number, but it soon holds bytes that text does not.
func IsProfile(head []byte) bool {
	const lastField, enough = 15, 4
	binaryBytes := false
	for range enough {
		field, kind, n := protowire.ConsumeTag(head)
		if n != 1 || field > lastField || kind != protowire.VarintType && kind != protowire.BytesType {
			return false
		}
		value, n := protowire.ConsumeVarint(head[1:])
		if n < 0 {
			return false
		}
		head = head[1+n:]
		if kind == protowire.BytesType {
			if value > uint64(len(head)) {
				return binaryBytes
			}
			// The first field of each message within is a number, whose tag is 8.
			binaryBytes = binaryBytes || value > 0 && head[0] == 8
			head = head[value:]
		}
	}
	return binaryBytes
}

// Read reads a profile that has been unpacked, unless it is more than a budget has room for.
func Read(r io.Reader, budget limit.Budget) (*model.Capture, error) {
	p, err := budget.ReadProfile(r)
	if _, tooLarge := errors.AsType[limit.Error](err); tooLarge {
		return nil, err
	} else if err != nil {
		return nil, errors.New("it seems to be a pprof profile, but is cut off or damaged; " +
			"copy it again as a binary file, or let the program finish writing it")
	}
	if err := check(p); err != nil {
		return nil, err
	}
	var c *model.Capture
	t := table{p}
	switch {
	case t.has("cpu"):
		c = t.cpu()
	case t.has("alloc_space") || t.has("inuse_space"):
		c = t.heap()
	case t.has("goroutineleak"):
		c = t.goroutines(model.LeakProfile, "goroutineleak")
	case t.has("goroutine") && p.DurationNanos == 0:
		c = t.goroutines(model.GoroutineProfile, "goroutine")
	case t.has("goroutine"):
		return nil, errors.New("it holds a change in the number of goroutines, not the number; " +
			"fetch /debug/pprof/goroutine without seconds=")
	case t.has("contentions"):
		c = t.contention()
	default:
		return nil, Unusable("a profile of " + t.types())
	}
	in := &c.Inputs[0]
	in.Taken = p.TimeNanos
	in.Seconds = max(float64(p.DurationNanos)/1e9, 0)
	if len(p.Mapping) > 0 {
		in.Executable, in.BuildID = p.Mapping[0].File, p.Mapping[0].BuildID
	}
	if in.Seconds > 0 {
		c.Totals.Nanos(metric.ProcessWall, p.DurationNanos)
	}
	return c, nil
}

// ErrUnnamed is the error for a profile that has only addresses.
var ErrUnnamed = errors.New("it is a profile without function names, as Go wrote before 1.9; " +
	"add them with `go tool pprof -proto EXECUTABLE FILE >named.pprof`")

// Unusable is the error for a sound profile that says nothing of the runtime's costs.
func Unusable(what string) error {
	return fmt.Errorf("it is %s, which `go tool pprof` reads; "+
		"gotoll takes CPU, heap, allocs, block, mutex, goroutine and goroutineleak profiles", what)
}

// check refuses a profile whose stacks or numbers would make a false report.
func check(p *profile.Profile) error {
	if slices.ContainsFunc(p.Sample, (*profile.Sample).DiffBaseSample) {
		return errors.New("it is the difference of two profiles; give gotoll the profiles themselves, one of them with --base")
	}
	isGo := func(f *profile.Function) bool {
		return strings.HasSuffix(f.Filename, ".go") || strings.HasPrefix(f.Name, "runtime.") || strings.HasPrefix(f.Name, "main.")
	}
	switch {
	case len(p.Location) == 0 || slices.ContainsFunc(p.Function, isGo):
		return nil
	case len(p.Function) == 0:
		return ErrUnnamed
	}
	return errors.New("it is a pprof profile, but not of a Go program")
}

// A table reads a profile's samples by the names of their types.
type table struct{ *profile.Profile }

func (t table) column(name string) int {
	// Some agents that relay profiles write alloc-space for alloc_space, and goroutines for goroutine.
	return slices.IndexFunc(t.SampleType, func(st *profile.ValueType) bool {
		return st.Type == name || st.Type == name+"s" || strings.ReplaceAll(st.Type, "-", "_") == name
	})
}

func (t table) has(name string) bool { return t.column(name) >= 0 }

// reader returns what gives a sample's value of one type: zero if it has none, or a negative one.
func (t table) reader(name string) func(*profile.Sample) int64 {
	i := t.column(name)
	return func(s *profile.Sample) int64 {
		if i < 0 {
			return 0
		}
		return max(s.Value[i], 0)
	}
}

// types names the first few sample types, for a message.
func (t table) types() string {
	var names []string
	for _, st := range t.SampleType[:min(len(t.SampleType), 4)] {
		names = append(names, fmt.Sprintf("%.40q", st.Type))
	}
	if len(names) == 0 {
		return "nothing"
	}
	return strings.Join(names, " and ")
}

func stackOf(s *profile.Sample) model.Stack {
	stack := make(model.Stack, 0, len(s.Location))
	for _, l := range s.Location {
		if len(l.Line) == 0 { // C, or the kernel's vDSO
			stack = append(stack, model.Frame{Function: "runtime._ExternalCode"})
		}
		for _, line := range l.Line {
			stack = append(stack, model.Frame{Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line)})
		}
	}
	return stack
}

func (t table) cpu() *model.Capture {
	c := model.NewCapture(model.CPUProfile, model.ProbeCPU)
	nanos, samples := t.reader("cpu"), t.reader("samples")
	if !t.has("samples") {
		const usual = 10_000_000 // ns, at the runtime's 100 Hz
		period := t.Period
		if period < usual/1000 {
			period = usual
		}
		samples = func(s *profile.Sample) int64 { return nanos(s) / period }
	}
	for _, s := range t.Sample {
		if nanos(s) > 0 {
			c.CPU = append(c.CPU, model.Timed{Sample: model.Sample{Stack: stackOf(s)}, Count: max(samples(s), 1), Nanos: nanos(s)})
		}
	}
	if slices.ContainsFunc(c.CPU, lacksMarkMode) {
		c.Unseen = []metric.Name{metric.TollGCIdle}
		c.Limit("Before Go 1.22 a profile does not tell marking on idle cores from the rest, so toll.gc_mark holds both.")
	}
	return c
}

// lacksMarkMode reports whether a sample is of a mark worker that
// reached gcDrain without the wrapper that names its mode.
func lacksMarkMode(s model.Timed) bool {
	i := slices.IndexFunc(s.Stack, func(f model.Frame) bool { return f.Function == "runtime.gcDrain" })
	return i >= 0 && i+1 < len(s.Stack) && strings.HasPrefix(s.Stack[i+1].Function, "runtime.gcBgMarkWorker")
}

func (t table) goroutines(kind model.InputKind, column string) *model.Capture {
	const oldDepth = 32 // at which the runtime cut stacks before Go 1.23
	deepest := 0
	for _, s := range t.Sample {
		frames := 0
		for _, l := range s.Location {
			frames += len(l.Line)
		}
		deepest = max(deepest, frames)
	}
	var all goroutines.Census
	count := t.reader(column)
	for _, s := range t.Sample {
		seen := model.Sighting{Sample: model.Sample{Stack: stackOf(s)}, Count: count(s)}
		if kind == model.LeakProfile {
			seen.Leaked = seen.Count
		}
		if len(seen.Stack) == oldDepth && deepest == oldDepth {
			all.AddCut(seen)
		} else {
			all.Add(nil, seen)
		}
	}
	return all.Capture(kind)
}
