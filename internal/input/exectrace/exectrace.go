// Package exectrace reads an execution trace in one pass, keeping only sums.
// Frames stay as the runtime has them.
//
// The format of Go 1.22 and later is decoded here (part.go, replay.go), as
// x/exp/trace takes too long over it and holds it four times over. That
// package reads the older format (library.go), and in tests checks the newer.
// Either tells an analysis what happened.
package exectrace

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// Formats, by the minor version of Go that brought them.
const (
	oldest    = 11
	everyStop = 21 // it tells of every stop of the world, not only the GC's
	inParts   = 22 // it comes in parts of about a second, each with its own stacks and clock rate
	marksEnds = 26 // each part has a mark at its end
	newest    = 26 // which Go 1.27 writes too
)

// MaxWholeBytes is the most that is read of a trace from before Go 1.22, which
// cannot be streamed and takes some 30 times its size in memory.
const MaxWholeBytes = 256 << 20

const headerBytes = 16

var header = regexp.MustCompile(`^go 1\.(\d{1,3}) trace\x00`)

// Sniff reports whether a file begins as a trace does.
func Sniff(head []byte) bool { return header.Match(head) }

// Read reads a trace up to its end, or up to where it is damaged.
func Read(r io.Reader) (*model.Capture, error) {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(headerBytes)
	m := header.FindSubmatch(head)
	if m == nil {
		return nil, errors.New("it is not an execution trace")
	}
	a := newAnalysis()
	var damage error
	format, _ := strconv.Atoi(string(m[1]))
	switch {
	case format < oldest:
		return nil, fmt.Errorf("it is an execution trace in the format of Go 1.%d, and gotoll reads those of 1.11 and later; use that release's `go tool trace`", format)
	case format > newest:
		return nil, fmt.Errorf("it is an execution trace in the format of Go 1.%d, which this gotoll does not know; update gotoll", format)
	case format >= inParts:
		buffered.Discard(headerBytes)
		if damage = replayParts(buffered, format, a); a.empty() {
			return nil, fmt.Errorf("it is an execution trace that is cut off or damaged within its first second (%s), before any stacks were written; "+
				"take it again, and let trace.Stop return", brief(damage))
		}
	default:
		whole := &io.LimitedReader{R: buffered, N: MaxWholeBytes + 1}
		if damage = replayByLibrary(whole, a); whole.N == 0 {
			return nil, fmt.Errorf("it is an execution trace from before Go 1.22, which must be held whole, and is over the limit of %d MiB; trace for a shorter time", MaxWholeBytes>>20)
		} else if a.empty() {
			return nil, fmt.Errorf("it is an execution trace that is cut off or damaged (%s). Before Go 1.22 the stacks and the clock rate come last, "+
				"so none of it can be read; take it again, and let trace.Stop return", brief(damage))
		}
	}
	c := a.capture()
	if format < everyStop {
		delete(c.Totals, metric.SchedStopTime)
	}
	if damage != nil {
		c.Limit("The trace is cut off or damaged (%s). It was read up to the damage, which is its first %s.", brief(damage), unit.Seconds(c.Inputs[0].Seconds))
	}
	return c, nil
}

// brief cuts an error, as one of x/exp/trace may list its whole state.
func brief(err error) string {
	if err == nil {
		return "it has no events"
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(fmt.Sprintf("%.100s", line), ":")
}

// An analysis is the state of a traced process, as of the last event.
type analysis struct {
	start, now int64 // ns, on a clock that is never zero once an event has come
	places     places
	lanes      lanes
	scheduler
	collector
}

func newAnalysis() *analysis {
	return &analysis{
		places:    places{byFrames: map[string]*place{}},
		scheduler: scheduler{goroutines: map[uint64]*goroutine{}, tallies: map[*model.GoSite]*tally{}},
		collector: collector{sweeping: map[int64]int64{}, mutator: newMutator()},
	}
}

// tick gives the time of the event that is told next. One that threads' clocks put a little early counts as on time.
func (a *analysis) tick(nanos int64) {
	if a.now = max(a.now, nanos, 1); a.start == 0 {
		a.start, a.lanes.origin = a.now, a.now
		a.mutator.set(a.now, 1)
	}
}

func (a *analysis) empty() bool { return a.now == a.start }

func (a *analysis) capture() *model.Capture {
	c := model.NewCapture(model.Trace, model.ProbeGC, model.ProbeGoroutine, model.ProbeSched)
	c.Totals.Nanos(metric.ProcessWall, a.now-a.start)
	c.Totals.Nanos(metric.TraceWall, a.now-a.start)
	c.Inputs[0].Seconds = c.Totals.Of(metric.TraceWall)
	a.putScheduler(c)
	a.putCollector(c)
	a.places.put(c)
	return c
}
