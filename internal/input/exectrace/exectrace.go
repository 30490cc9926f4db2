// Package exectrace turns an execution trace into a capture, in one pass that
// keeps only sums. Package detect calls it, and shortens the frames' names afterwards.
//
// x/exp/trace decodes the file, and events.go hands each event to an analysis.
// That follows goroutines (scheduler.go) and their waits (waits.go), GC cycles (gc.go), the share of the Ps
// that the GC leaves to the program (utilisation.go) and what each P does (lanes.go).
package exectrace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/exp/trace"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/limit"
)

// Formats, by the minor version of Go that brought them.
const (
	oldestFormat   = 11
	allStopsFormat = 21 // it tells of every stop of the world, not only the GC's
	streamedFormat = 22 // it comes in generations of about a second, each with its own stacks and clock rate
	newestFormat   = 26 // which Go 1.27 writes too
)

// maxOldBytes is the limit for a trace from before Go 1.22. The library parses one whole, into many times its size.
const maxOldBytes = 32 << 20

var errOldTooLarge = limit.Errorf("it is an execution trace from before Go 1.22, which must be held whole, "+
	"and is over the limit of %d MiB; trace for a shorter time", maxOldBytes>>20)

const headerBytes = 16

var header = regexp.MustCompile(`^go 1\.(\d{1,3}) trace\x00`)

// IsTrace reports whether a file begins as a trace does.
func IsTrace(head []byte) bool { return header.Match(head) }

// Read reads a trace up to its end, or up to where it is damaged or needs too much memory.
func Read(r io.Reader) (*model.Capture, error) {
	buffered := bufio.NewReader(r)
	format, err := peekFormat(buffered)
	if err != nil {
		return nil, err
	}
	a := newAnalysis()
	var stop error // what ended the reading early
	if format < streamedFormat {
		stop = a.readOld(buffered)
	} else {
		stop = a.readStreamed(buffered)
	}
	if a.now == a.start || stop != nil && !a.stacks.anyFrames {
		return nil, whyNothingWasRead(format, stop)
	}

	c := a.capture()
	if format < allStopsFormat {
		delete(c.Totals, metric.SchedStopTime)
	}
	covered := unit.Seconds(c.Inputs[0].Seconds)
	if stop == limit.ErrMemory {
		c.Limit("Only the first %s of the trace was read, as the rest would take too much memory.", covered)
	} else if stop != nil {
		c.Limit("The trace is cut off or damaged (%s). It was read up to the damage, which is its first %s.", brief(stop), covered)
	}
	return c, nil
}

// peekFormat returns the format of a trace, if it is one that can be read.
func peekFormat(r *bufio.Reader) (int, error) {
	head, _ := r.Peek(headerBytes)
	m := header.FindSubmatch(head)
	if m == nil {
		return 0, errors.New("it is not an execution trace")
	}
	format, _ := strconv.Atoi(string(m[1]))
	switch {
	case format < oldestFormat:
		return 0, fmt.Errorf("it is an execution trace in the format of Go 1.%d, and gotoll reads those of 1.11 and later; "+
			"use that release's `go tool trace`", format)
	case format > newestFormat:
		return 0, fmt.Errorf("it is an execution trace in the format of Go 1.%d, which this gotoll does not know; update gotoll", format)
	}
	return format, nil
}

func whyNothingWasRead(format int, stop error) error {
	const retry = "take it again, and let trace.Stop return"
	if _, tooLarge := errors.AsType[limit.Error](stop); tooLarge {
		return stop
	}
	if format < streamedFormat {
		return fmt.Errorf("it is an execution trace that is cut off or damaged (%s). "+
			"Before Go 1.22 the stacks and the clock rate come last, so none of it can be read; %s", brief(stop), retry)
	}
	return fmt.Errorf("it is an execution trace that is cut off or damaged within its first second (%s), "+
		"before any stacks were written; %s", brief(stop), retry)
}

// brief cuts an error, as one of x/exp/trace may list its whole state.
func brief(err error) string {
	if err == nil {
		return "it has no events"
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(fmt.Sprintf("%.100s", line), ":")
}

// readStreamed reads a trace of Go 1.22 or later, of which the library holds a generation at a time.
func (a *analysis) readStreamed(r io.Reader) error {
	watched := limit.WatchMemory(r)
	events, err := trace.NewReader(watched)
	if err == nil {
		err = a.readEvents(events)
	}
	if err == nil {
		return nil
	}
	// The library rewords its reader's errors. That for memory is final, so it can be asked for again.
	if _, cause := watched.Read(nil); cause == limit.ErrMemory {
		return cause
	}
	return err
}

// readOld reads a trace from before Go 1.22.
//
// NewReader parses all of it, and cannot be interrupted. So it runs beside a
// watch on memory, and is left behind if it takes too much.
func (a *analysis) readOld(r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, maxOldBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxOldBytes {
		return errOldTooLarge
	}
	var events *trace.Reader
	parsed := make(chan error, 1)
	go func() {
		var err error
		defer func() { parsed <- err }()
		defer recoverAsError(&err)
		events, err = trace.NewReader(bytes.NewReader(data))
	}()
	for checks := time.Tick(10 * time.Millisecond); err == nil; {
		select {
		case err := <-parsed:
			if err != nil {
				return err
			}
			return a.readEvents(events)
		case <-checks:
			err = limit.CheckMemory()
		}
	}
	return err
}

// recoverAsError is deferred around the library, which panics at some kinds of damage.
func recoverAsError(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("%v", p)
	}
}

// An analysis is the state of a traced process as of the last event, with the sums so far.
type analysis struct {
	start, now int64 // ns, on a clock that is never zero once an event has come
	stacks     stackTable
	lanes      lanes
	schedState
	gcState
	waitState
}

func newAnalysis() *analysis {
	a := new(analysis)
	a.stacks.byID = map[trace.Stack]*stackEvents{}
	a.stacks.byFrames = map[string]*stackEvents{}
	a.goroutines.rest = map[trace.GoID]*goroutine{}
	a.sites = map[*model.GoSite]*goSite{}
	a.waits = map[waitKey]*waitSum{}
	a.sweepingSince = map[int64]int64{}
	a.utilisation = newUtilisation()
	return a
}

// advance moves the clock to the time of the next event.
func (a *analysis) advance(nanos int64) {
	a.now = max(a.now, nanos, 1)
	if a.start == 0 {
		a.start, a.lanes.origin = a.now, a.now
		a.utilisation.set(a.now, 1)
	}
}

func (a *analysis) capture() *model.Capture {
	c := model.NewCapture(model.Trace, model.ProbeGC, model.ProbeGoroutine, model.ProbeSched, model.ProbeWait)
	c.Totals.Nanos(metric.ProcessWall, a.now-a.start)
	c.Totals.Nanos(metric.TraceWall, a.now-a.start)
	c.Inputs[0].Seconds = c.Totals.Of(metric.TraceWall)
	a.putScheduler(c)
	a.putGC(c)
	a.putWaits(c)
	a.stacks.put(c)
	return c
}
