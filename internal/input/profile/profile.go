// Package profile reads pprof profiles. Frames stay as the runtime has them.
package profile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/goroutines"
)

// MaxBytes is the most that a profile may unpack to. It is held whole, at many times that size.
const MaxBytes = 256 << 20

// Sniff reports whether a file begins as a profile in binary form does, once unpacked.
func Sniff(head []byte) bool {
	// Before Go 1.8, a CPU profile was words of 4 or 8 bytes, beginning 0, 3.
	text := string(head)
	if strings.HasPrefix(text, "\x00\x00\x00\x00\x03\x00\x00\x00") || strings.HasPrefix(text, "\x00\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00") {
		return true
	}
	return beginsWithFields(head)
}

// Read reads a profile that has been unpacked.
func Read(r io.Reader) (*model.Capture, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("it is a profile of over %d MiB, the most that is read; profile for a shorter time, or merge fewer", MaxBytes>>20)
	}
	var p *profile.Profile
	if err == nil {
		p, err = profile.ParseData(data)
	}
	if err != nil {
		return nil, errors.New("it seems to be a pprof profile, but is cut off or damaged; copy it again as a binary file, or let the program finish writing it")
	}
	if err := check(p); err != nil {
		return nil, err
	}
	var c *model.Capture
	switch t := (table{p}); {
	case t.has("cpu"):
		c = t.cpu()
	case t.has("alloc_space") || t.has("inuse_space"):
		c = t.heap()
	case t.has("goroutineleak"):
		c = t.goroutines(model.LeakProfile, "goroutineleak")
	case t.has("goroutine") && p.DurationNanos == 0:
		c = t.goroutines(model.GoroutineProfile, "goroutine")
	case t.has("goroutine"):
		return nil, errors.New("it holds a change in the number of goroutines, not the number; fetch /debug/pprof/goroutine without seconds=")
	case t.has("contentions"):
		return nil, Unusable("a block or mutex profile, of the program's own waiting")
	default:
		return nil, Unusable("a profile of " + t.types())
	}
	in := &c.Inputs[0]
	in.Taken, in.Seconds = p.TimeNanos, max(float64(p.DurationNanos)/1e9, 0)
	if len(p.Mapping) > 0 {
		in.Executable, in.BuildID = p.Mapping[0].File, p.Mapping[0].BuildID
	}
	if in.Seconds > 0 {
		c.Totals.Nanos(metric.ProcessWall, p.DurationNanos)
	}
	return c, nil
}

// Unusable is the error for a sound profile that says nothing of the runtime's costs.
func Unusable(what string) error {
	return fmt.Errorf("it is %s, which `go tool pprof` reads; gotoll takes CPU, heap, allocs, goroutine and goroutineleak profiles", what)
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
		return errors.New("it is a profile without function names, as Go wrote before 1.9; add them with `go tool pprof -proto EXECUTABLE FILE >named.pprof`")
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
			if line.Function != nil {
				stack = append(stack, model.Frame{Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line)})
			}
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
	if slices.ContainsFunc(c.CPU, isUntoldMarking) {
		c.Unseen = []metric.Name{metric.TollGCIdle}
		c.Limit("Before Go 1.22 a profile does not tell marking on idle cores from the rest, so toll.gc_mark holds both.")
	}
	return c
}

// isUntoldMarking reports whether a sample is of a mark worker that reached gcDrain without the wrapper that names its mode.
func isUntoldMarking(s model.Timed) bool {
	i := slices.IndexFunc(s.Stack, func(f model.Frame) bool { return f.Function == "runtime.gcDrain" })
	return i >= 0 && i+1 < len(s.Stack) && strings.HasPrefix(s.Stack[i+1].Function, "runtime.gcBgMarkWorker")
}

func (t table) goroutines(kind model.InputKind, column string) *model.Capture {
	var all goroutines.Census
	count := t.reader(column)
	for _, s := range t.Sample {
		seen := model.Sighting{Sample: model.Sample{Stack: stackOf(s)}, Count: count(s)}
		if kind == model.LeakProfile {
			seen.Leaked = seen.Count
		}
		all.Add(nil, seen)
	}
	return all.Capture(kind)
}
