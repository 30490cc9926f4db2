package loadtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"syscall"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/measure/load"
	"gotoll/internal/measure/process"
)

// A Result is how a server fared. Its Usage has the load's metrics too, and its
// Status is zero if it ended only because it was told to.
type Result struct {
	process.Result
	Traffic load.Result // empty with the user's own generator
	Caveats []string
}

// A BusyError says that something else has the port.
type BusyError struct{ Address string }

func (e *BusyError) Error() string {
	return fmt.Sprintf("%s answers before the server has started, so the load would go to another program; stop that one, or choose another port", e.Address)
}

var errExited = errors.New("the server exited")

// A session holds the state of one Drive: a server from its start to its stop, and the load on it.
type session struct {
	*Load
	driver    *load.Driver // nil if the port is not known
	server    *process.Run
	generator io.Writer // for the output of the user's generator

	measured bool // the window was opened
	metrics  metric.Set
	result   Result
}

// Drive runs a server under the load. Once the load has begun, the captures are
// kept and the result holds even with an error, which says what cut it short.
func (l *Load) Drive(ctx context.Context, p process.Program, o process.Options, generator io.Writer) (Result, error) {
	driver, err := l.driver()
	if err != nil {
		return Result{}, err
	}
	if driver != nil && driver.Answers(ctx) {
		return Result{}, &BusyError{driver.Address()}
	}
	s := &session{Load: l, driver: driver, generator: generator, metrics: metric.Set{}}
	if keep := o.Keep; keep != nil {
		o.Keep = func(c *model.Capture) error {
			if !s.measured {
				return nil
			}
			return keep(c)
		}
	}
	var glance process.Glance
	watch := o.Watch
	o.Detach, o.Watch = true, func(g process.Glance) { glance = g }
	s.server, err = process.Start(p, o)
	if err != nil {
		return Result{}, err
	}
	if watch != nil {
		watch(func() (*model.Capture, map[string]string) {
			c, files := glance()
			s.addLatency(c)
			return c, files
		})
	}
	alive, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-s.server.Exited()
		cancel(errExited)
	}()

	err = s.measure(alive)
	if driver != nil {
		driver.Close()
	}
	if err != nil && ctx.Err() == nil {
		s.exits(200 * time.Millisecond) // its death may reach us later than the failure that it caused
	}
	died := s.exits(0)
	s.stop()
	return s.finish(died, err)
}

func (s *session) measure(ctx context.Context) error {
	if err := s.awaitListening(ctx); err != nil {
		return err
	}
	if s.driver != nil {
		if _, err := s.driver.WarmUp(ctx); err != nil {
			return fmt.Errorf("while warming up: %w", err)
		}
	}
	if err := s.server.OpenWindow(); err != nil {
		return err
	}
	s.measured = true
	send := s.send
	if s.Command != "" {
		send = s.generate
	}
	err := send(ctx)
	if err != nil {
		s.say("The load was cut short, so the figures cover only part of it.")
	}
	return errors.Join(err, s.server.CloseWindow())
}

func (s *session) awaitListening(ctx context.Context) error {
	if s.driver != nil {
		return s.driver.Wait(ctx, s.StartTimeout)
	}
	for deadline := time.Now().Add(s.StartTimeout); !listens(s.server.PID()); {
		if time.Now().After(deadline) {
			return fmt.Errorf("the server did not listen within %v; if a process that it starts does, name the port with --load URL", s.StartTimeout)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// exits reports whether the server has ended, or does within a time.
func (s *session) exits(within time.Duration) bool {
	select {
	case <-s.server.Exited():
	case <-time.After(within):
	}
	select {
	case <-s.server.Exited():
		return true
	default:
		return false
	}
}

func (s *session) stop() {
	s.server.Signal(syscall.SIGTERM)
	if !s.exits(s.StopTimeout) {
		s.server.Signal(syscall.SIGKILL)
		s.say("The server ignored SIGTERM for %v and was killed. The figures hold; --stop-timeout gives it longer.", s.StopTimeout)
	}
}

// finish collects the server's figures, and words the error of one that died.
func (s *session) finish(died bool, err error) (Result, error) {
	stoppedByUs := func(status int) bool {
		return !died && (status == 128+int(syscall.SIGTERM) || status == 128+int(syscall.SIGKILL))
	}
	result, waitErr := s.server.Wait(func(c *model.Capture) {
		maps.Copy(c.Totals, s.metrics)
		s.addLatency(c)
		for _, target := range s.result.Traffic.Targets {
			c.Load.Targets = append(c.Load.Targets, model.Target{Name: target.Name, Metrics: metricsOf(target.Result)})
		}
		c.Limits = append(c.Limits, s.result.Caveats...)
		if stoppedByUs(*c.End.Status) {
			c.End.Status, c.End.Signal = nil, ""
		}
	})
	maps.Copy(result.Usage, s.metrics)
	if stoppedByUs(result.Status) {
		result.Status, result.Signal = 0, 0
	}
	s.result.Result = result

	how := fmt.Sprint("with status ", result.Status)
	if result.Signal != 0 {
		how = "by signal: " + result.Signal.String()
	}
	switch {
	case died && !s.measured:
		return s.result, fmt.Errorf("the server ended %s before the load began; see its output, and check that it serves without a terminal", how)
	case died && err != nil:
		err = fmt.Errorf("the server ended %s under load; see its output", how)
	case !s.measured:
		return s.result, err
	}
	return s.result, errors.Join(err, waitErr)
}

func (s *session) say(format string, args ...any) {
	s.result.Caveats = append(s.result.Caveats, fmt.Sprintf(format, args...))
}
