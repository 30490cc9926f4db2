package attach

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/detect"
)

const (
	// maxDumped is the most goroutines that a dump is asked for, as the world stops while it is written.
	maxDumped = 10_000
	// cutDumpBytes is where runtime/pprof.writeGoroutineStacks cuts a dump, without saying so.
	cutDumpBytes = 64 << 20
	// maxTraceBytes ends a busy service's trace early.
	maxTraceBytes = 256 << 20
)

// fetch returns the capture that a request gives, which must be of one kind.
func (s *Service) fetch(ctx context.Context, kind model.InputKind, r request) (c *model.Capture, err error) {
	err = s.get(ctx, r, func(body io.Reader) (err error) {
		c, err = readAs(kind, body)
		return err
	})
	return c, err
}

func readAs(kind model.InputKind, r io.Reader) (*model.Capture, error) {
	parts, err := detect.Read("", r)
	if err != nil {
		return nil, err
	}
	if len(parts) != 1 || !parts[0].From(kind) {
		return nil, errNotProfile
	}
	return parts[0], nil
}

// cpu profiles a total of seconds, in pieces of a length, or in shorter ones if the server refuses that.
func (s *Service) cpu(ctx context.Context, total, length int, soFar *progress) ([]*model.Capture, error) {
	var pieces []*model.Capture
	for total > 0 {
		length = min(length, total)
		var piece *model.Capture
		var answer bytes.Buffer
		err := s.get(ctx, request{endpoint: "profile", seconds: length}, func(body io.Reader) (err error) {
			piece, err = readAs(model.CPUProfile, io.TeeReader(body, &answer))
			return err
		})
		switch {
		case err == errWriteTimeout && length > 1:
			length /= 2
		case err != nil && len(pieces) == 0:
			return nil, err
		case err != nil:
			pieces[0].Limit("The CPU profile lacks its last %d s: %s.", total, err)
			return pieces, nil
		default:
			pieces = append(pieces, piece)
			total -= length
			soFar.addProfile(answer.Bytes())
		}
	}
	return pieces, nil
}

// contention returns the block and mutex profiles of some seconds. Most services have them turned off, which is no fault.
func (s *Service) contention(ctx context.Context, seconds int) []*model.Capture {
	profiles := make([]*model.Capture, 2)
	var both sync.WaitGroup
	both.Go(func() {
		profiles[0], _ = s.fetch(ctx, model.BlockProfile, request{endpoint: "block", seconds: seconds})
	})
	both.Go(func() {
		profiles[1], _ = s.fetch(ctx, model.MutexProfile, request{endpoint: "mutex", seconds: seconds})
	})
	both.Wait()
	return slices.DeleteFunc(profiles, func(c *model.Capture) bool { return c == nil || len(c.Waits) == 0 })
}

// trace saves an execution trace of some seconds, or of fewer if the server refuses that.
// At maxTraceBytes it closes the connection, which makes the handler stop tracing.
func (s *Service) trace(ctx context.Context, seconds int, spool io.Writer) error {
	err := s.get(ctx, request{endpoint: "trace", seconds: seconds}, func(body io.Reader) error {
		if n, err := io.Copy(spool, io.LimitReader(body, maxTraceBytes)); n == 0 {
			return err
		}
		return nil // a trace that breaks off is read up to there
	})
	if err == errWriteTimeout && seconds > 1 {
		return s.trace(ctx, seconds/2, spool)
	}
	return err
}

// readTrace reads what trace saved.
func (s *Service) readTrace(spool *os.File) ([]*model.Capture, error) {
	size, _ := spool.Seek(0, io.SeekCurrent)
	c, err := readAs(model.Trace, io.NewSectionReader(spool, 0, size))
	switch {
	case size == maxTraceBytes && err != nil:
		return nil, fmt.Errorf("it passed %s; lower --trace-seconds", unit.Bytes(maxTraceBytes))
	case size == maxTraceBytes:
		c.Limits = nil // they say that it breaks off, but not why
		c.Limit("The trace was stopped at %s, after %s.", unit.Bytes(maxTraceBytes), unit.Seconds(c.Inputs[0].Seconds))
	case err != nil:
		return nil, s.client.Explain(err)
	}
	return []*model.Capture{c}, nil
}

// goroutines counts them by a profile, which barely stops the service. If they are
// few, a dump takes its place, as only that has their go statements and states.
func (s *Service) goroutines(ctx context.Context) ([]*model.Capture, error) {
	counted, err := s.fetch(ctx, model.GoroutineProfile, request{endpoint: "goroutine"})
	if err != nil {
		return nil, err
	}
	if counted.Totals.Of(metric.GoroutineAlive) > maxDumped {
		counted.Limit("With over %s, no dump was taken, as the service stops while it writes one.",
			unit.Counted(maxDumped, "goroutine"))
		return []*model.Capture{counted}, nil
	}
	var text bytes.Buffer
	err = s.get(ctx, request{endpoint: "goroutine", debug: 2}, func(body io.Reader) error {
		_, err := text.ReadFrom(io.LimitReader(body, cutDumpBytes))
		return err
	})
	if text.Len() == cutDumpBytes {
		counted.Limit("The goroutine dump is not used, as Go cut it off at %s. The counts are from a profile, and complete.",
			unit.Bytes(cutDumpBytes))
		return []*model.Capture{counted}, nil
	}
	if err == nil {
		if dump, err := readAs(model.Dump, &text); err == nil {
			dump.Inputs[0].Executable = counted.Inputs[0].Executable
			return []*model.Capture{dump}, nil
		}
	}
	return []*model.Capture{counted}, nil
}
