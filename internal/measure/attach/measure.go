package attach

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/detect"
)

const (
	// maxDumped is the most goroutines that a dump is asked for, as the world stops while it is written.
	maxDumped = 10_000
	// maxTraceBytes ends a busy service's trace early.
	maxTraceBytes = 256 << 20
)

// A Plan says how to measure.
type Plan struct {
	Seconds      int    // the handlers take only whole ones
	TraceSeconds int    // at the start of that time; zero for no trace
	Dir          string // for the trace, which is not read until the service is left alone
	Workspace    origin.Workspace
	// Watch, unless it is nil, is given a way to look at the measurement. The CPU profile then comes in pieces.
	Watch func(Glance)
}

// A result is what one kind of request gave. It may hold both parts and an error.
type result struct {
	what  string
	parts []*model.Capture
	err   error
}

// Measure returns what the service gave, with a limit for each thing that it did not. It fails only if it gave nothing.
func (s *Service) Measure(ctx context.Context, plan Plan) (*model.Capture, detect.Files, error) {
	err := s.get(ctx, "", nil, 0, func(io.Reader) error { return nil })
	if _, ok := errors.AsType[unreachable](err); ok {
		return nil, nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%s: %w", s.URL(), err))
	}
	spool, err := os.CreateTemp(plan.Dir, "trace")
	if err != nil {
		return nil, nil, err
	}
	defer spool.Close()
	soFar, piece := &progress{spool: spool}, plan.Seconds
	if plan.Watch != nil {
		piece = max(2, (plan.Seconds+livePieces-1)/livePieces)
		plan.Watch(func() (*model.Capture, detect.Files) { return s.glance(soFar, plan) })
	}

	cpu, heap, trace, goroutines := result{what: "CPU profile"}, result{what: "heap profile"}, result{what: "trace"}, result{what: "goroutines"}
	var wg sync.WaitGroup
	before, heapErr := s.heap(ctx)
	start := time.Now()
	wg.Go(func() { cpu.parts, cpu.err = s.cpu(ctx, plan.Seconds, piece, soFar) })
	if plan.TraceSeconds > 0 {
		trace.err = s.trace(ctx, plan.TraceSeconds, spool)
	}
	// A heap profile stops the world for a moment, so it waits for the trace to end.
	if heap.err = heapErr; heap.err == nil {
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(plan.Seconds)*time.Second - time.Since(start)):
		}
		heap.parts, heap.err = s.allocations(ctx, before, time.Since(start))
	}
	wg.Wait()
	goroutines.parts, goroutines.err = s.goroutines(ctx)
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	if plan.TraceSeconds > 0 && trace.err == nil {
		trace.parts, trace.err = readTrace(spool)
	}
	return s.combine(plan.Workspace, cpu, heap, trace, goroutines)
}

func (s *Service) combine(ws origin.Workspace, results ...result) (*model.Capture, detect.Files, error) {
	var parts []*model.Capture
	var reasons []string
	lacking := map[string][]string{} // by reason
	for _, r := range results {
		if parts = append(parts, r.parts...); r.err != nil {
			reason := r.err.Error()
			if lacking[reason] == nil {
				reasons = append(reasons, reason)
			}
			lacking[reason] = append(lacking[reason], r.what)
		}
	}
	if len(parts) == 0 {
		return nil, nil, fmt.Errorf("%s gave nothing: %s", s.URL(), strings.Join(reasons, "; or "))
	}
	parts[0].Name = s.base.Host // unless a profile names the executable
	c, files := detect.Join(parts, ws)
	for _, reason := range reasons {
		c.Limit("No %s: %s.", strings.Join(lacking[reason], " or "), reason)
	}
	return c, files, nil
}

var errNotProfile = errors.New("its answer was something else; check that the URL leads to net/http/pprof's handlers, not to a login page")

// fetch returns the capture that an endpoint gives, which must be of one kind.
func (s *Service) fetch(ctx context.Context, kind model.InputKind, endpoint string, query url.Values, takes time.Duration) (c *model.Capture, err error) {
	err = s.get(ctx, endpoint, query, takes, func(body io.Reader) (err error) {
		c, err = readAs(kind, body)
		return err
	})
	return c, err
}

func readAs(kind model.InputKind, r io.Reader) (*model.Capture, error) {
	parts, err := detect.Read("", r)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, explain(err)
	case err != nil:
		return nil, err
	case len(parts) != 1 || !parts[0].From(kind):
		return nil, errNotProfile
	}
	return parts[0], nil
}

func seconds(n int) (url.Values, time.Duration) {
	return url.Values{"seconds": {strconv.Itoa(n)}}, time.Duration(n) * time.Second
}

// cpu takes a CPU profile, in pieces of a length, or shorter ones if the server refuses that.
func (s *Service) cpu(ctx context.Context, total, length int, soFar *progress) (pieces []*model.Capture, err error) {
	for total > 0 {
		length = min(length, total)
		query, takes := seconds(length)
		var c *model.Capture
		var answer bytes.Buffer
		switch err := s.get(ctx, "profile", query, takes, func(body io.Reader) (err error) {
			c, err = readAs(model.CPUProfile, io.TeeReader(body, &answer))
			return err
		}); {
		case err == errWriteTimeout && length > 1:
			length /= 2
		case err != nil && len(pieces) == 0:
			return nil, err
		case err != nil:
			pieces[0].Limit("The CPU profile lacks its last %d s: %s.", total, err)
			return pieces, nil
		default:
			pieces, total = append(pieces, c), total-length
			soFar.addProfile(answer.Bytes())
		}
	}
	return pieces, nil
}

// trace saves an execution trace. Closing the connection early makes the handler stop tracing.
func (s *Service) trace(ctx context.Context, length int, spool io.Writer) error {
	for ; ; length /= 2 {
		query, takes := seconds(length)
		err := s.get(ctx, "trace", query, takes, func(body io.Reader) error {
			if n, err := io.Copy(spool, io.LimitReader(body, maxTraceBytes)); n == 0 && err != nil {
				return explain(err)
			}
			return nil // a trace that breaks off is read up to there
		})
		if err != errWriteTimeout || length == 1 {
			return err
		}
	}
}

func readTrace(spool *os.File) ([]*model.Capture, error) {
	size, _ := spool.Seek(0, io.SeekCurrent)
	c, err := readAs(model.Trace, io.NewSectionReader(spool, 0, size))
	switch {
	case size == maxTraceBytes && err != nil:
		return nil, fmt.Errorf("it passed %s; lower --trace-seconds", unit.Bytes(maxTraceBytes))
	case size == maxTraceBytes:
		c.Limits = []string{fmt.Sprintf("The trace was stopped at %s, after %s.", unit.Bytes(maxTraceBytes), unit.Seconds(c.Inputs[0].Seconds))}
	case err != nil:
		return nil, err
	}
	return []*model.Capture{c}, nil
}

// goroutines counts them by a profile, which barely stops the service, and then takes a dump if they are few.
func (s *Service) goroutines(ctx context.Context) ([]*model.Capture, error) {
	c, err := s.fetch(ctx, model.GoroutineProfile, "goroutine", nil, 0)
	if err != nil {
		return nil, err
	}
	if c.Totals.Of(metric.GoroutineAlive) > maxDumped {
		c.Limit("With over %s, no dump was taken, as the service stops while it writes one.", unit.Counted(maxDumped, "goroutine"))
	} else if dump, err := s.fetch(ctx, model.Dump, "goroutine", url.Values{"debug": {"2"}}, 0); err == nil {
		dump.Inputs[0].Executable = c.Inputs[0].Executable
		c = dump
	}
	return []*model.Capture{c}, nil
}

// isOurs reports whether a stack is of the work of serving profiles and traces.
func isOurs(stack model.Stack) bool {
	return slices.ContainsFunc(stack, func(f model.Frame) bool {
		return strings.HasPrefix(f.Function, "net/http/pprof.") || f.Function == "runtime/pprof.profileWriter" ||
			strings.HasPrefix(f.Function, "runtime/trace.Start.") || strings.HasPrefix(f.Function, "runtime/trace.(*traceMultiplexer).")
	})
}
