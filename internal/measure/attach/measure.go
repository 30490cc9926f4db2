package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/input/detect"
)

// A Plan says how to measure.
type Plan struct {
	Seconds      int    // the length of the window; the handlers take only whole seconds
	TraceSeconds int    // how much of its start to trace; zero for no trace
	Dir          string // a scratch folder for the trace, which is not read until the service is left alone
	Workspace    origin.Workspace
	// Watch, unless it is nil, is given a way to look at the measurement while it lasts.
	// The CPU profile is then taken in pieces, so that there is something to see.
	Watch func(Glance)
}

// A result is what the service gave of one kind of data, or why it gave none.
type result struct {
	what  string // for a message
	parts []*model.Capture
	err   error
}

// Measure returns what the service gave, with a note for each thing that it did not. It fails only if it gave nothing.
func (s *Service) Measure(ctx context.Context, plan Plan) (*model.Capture, detect.Files, error) {
	err := s.get(ctx, request{}, func(io.Reader) error { return nil })
	if _, ok := errors.AsType[unanswered](err); ok {
		return nil, nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%s: %w", s.URL(), err))
	}
	soFar := new(progress)
	defer soFar.close()
	if err := soFar.start(plan.Dir); err != nil {
		return nil, nil, err
	}
	piece := plan.Seconds
	if plan.Watch != nil {
		piece = min(max(2, (plan.Seconds+livePieces-1)/livePieces), plan.Seconds)
		plan.Watch(func() (*model.Capture, detect.Files) { return s.glance(soFar, plan) })
	}

	contention := make(chan []*model.Capture, 1)
	go func() { contention <- s.contention(ctx, plan.Seconds) }()
	cpu, heap, trace := s.window(ctx, plan, piece, soFar)
	waits := result{parts: <-contention}
	if errors.Is(cpu.err, errCutOff) && piece > 1 && s.givesShortProfiles(ctx) {
		// Everything is taken again, so that all figures are of one window.
		if err := soFar.start(plan.Dir); err != nil {
			return nil, nil, err
		}
		cpu, heap, trace = s.window(ctx, plan, 1, soFar)
		if len(cpu.parts) > 0 {
			cpu.parts[0].Limit("A CPU profile of %d s was cut off, as by a proxy's timeout, or by a WriteTimeout behind "+
				"middleware that lacks an Unwrap method. The window was measured again, with profiles of 1 s each.", piece)
		}
	}
	goroutines := result{what: "goroutines"}
	goroutines.parts, goroutines.err = s.goroutines(ctx)
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	if plan.TraceSeconds > 0 && trace.err == nil {
		trace.parts, trace.err = s.readTrace(soFar.trace)
	}
	if len(trace.parts) > 0 { // it has the same waits, with both of their ends
		waits.parts = nil
	}
	return s.combine(plan.Workspace, cpu, heap, trace, goroutines, waits)
}

// givesShortProfiles reports whether a CPU profile of one second comes whole.
func (s *Service) givesShortProfiles(ctx context.Context) bool {
	_, err := s.fetch(ctx, model.CPUProfile, request{endpoint: "profile", seconds: 1})
	return err == nil
}

// window takes all that covers a time: the CPU profile, in pieces of some seconds,
// the allocations, and the trace, which it leaves unread in soFar.
func (s *Service) window(ctx context.Context, plan Plan, piece int, soFar *progress) (cpu, heap, trace result) {
	cpu.what, heap.what, trace.what = "CPU profile", "heap profile", "trace"
	before, err := s.heap(ctx)
	start := time.Now()
	var profiling sync.WaitGroup
	profiling.Go(func() { cpu.parts, cpu.err = s.cpu(ctx, plan.Seconds, piece, soFar) })
	if plan.TraceSeconds > 0 {
		trace.err = s.trace(ctx, plan.TraceSeconds, soFar.trace)
	}
	// A heap profile stops the world for a moment, so it waits for the trace to end.
	if err == nil {
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(plan.Seconds)*time.Second - time.Since(start)):
		}
		heap.parts, err = s.allocations(ctx, before, time.Since(start))
	}
	heap.err = err
	profiling.Wait()
	return cpu, heap, trace
}

// combine joins results into one capture, with one note for all that are lacking for the same reason.
func (s *Service) combine(ws origin.Workspace, results ...result) (*model.Capture, detect.Files, error) {
	var parts []*model.Capture
	var reasons []string
	lacking := map[string][]string{} // by reason
	for _, r := range results {
		parts = append(parts, r.parts...)
		if r.err == nil {
			continue
		}
		reason := r.err.Error()
		if lacking[reason] == nil {
			reasons = append(reasons, reason)
		}
		lacking[reason] = append(lacking[reason], r.what)
	}
	if len(parts) == 0 {
		return nil, nil, fmt.Errorf("%s gave nothing: %s", s.URL(), strings.Join(reasons, "; or "))
	}
	parts[0].Name = s.client.URL().Host // unless a profile names the executable
	c, files := detect.Join(parts, ws)
	c.Inputs = withOneCPUProfile(c.Inputs)
	for _, reason := range reasons {
		c.Limit("No %s: %s.", strings.Join(lacking[reason], " or "), reason)
	}
	return c, files, nil
}

// withOneCPUProfile lists the pieces of a CPU profile as the one input that the user asked for.
func withOneCPUProfile(inputs []model.Input) (merged []model.Input) {
	for _, in := range inputs {
		i := slices.IndexFunc(merged, func(m model.Input) bool { return m.Kind == model.CPUProfile })
		if in.Kind == model.CPUProfile && i >= 0 {
			merged[i].Seconds += in.Seconds
		} else {
			merged = append(merged, in)
		}
	}
	return merged
}
