package loadtest

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/measure/load"
	"gotoll/internal/measure/process"
)

// send puts gotoll's own load on the server.
func (s *session) send(ctx context.Context) error {
	r, err := s.driver.Send(ctx)
	s.result.Traffic = r
	s.metrics = metricsOf(r)
	if r.Requests > 0 {
		s.metrics.Put(metric.LoadRate, r.Rate, metric.Counted)
	}
	if r.Errors > 0 {
		s.say("%s. The figures include them.", Failures(r))
	}
	if r.Redirects > 0 {
		s.say("%s led to another host and went no further.", unit.Counted(float64(r.Redirects), "redirect"))
	}
	switch {
	case r.Behind:
		s.say("The rate was not kept, so latency includes the wait to be sent. Lower --rate, or raise --concurrency.")
	case r.Unsent > 0 && err == nil:
		s.say("Time ran out with %s unsent; raise --duration.", unit.Counted(float64(r.Unsent), "request"))
	}
	return err
}

func metricsOf(r load.Result) metric.Set {
	m := metric.Set{}
	m.Count(metric.LoadRequests, int64(r.Requests))
	m.Count(metric.LoadErrors, int64(r.Errors))
	if r.Requests > 0 {
		for name, d := range map[metric.Name]time.Duration{metric.LoadP50: r.P50, metric.LoadP90: r.P90, metric.LoadP99: r.P99, metric.LoadMax: r.Max} {
			m.Nanos(name, int64(d))
		}
	}
	return m
}

// addLatency marks a capture, unless it is nil, as that of a load, and gives it the times of gotoll's own.
func (s *session) addLatency(c *model.Capture) {
	if c == nil {
		return
	}
	c.Load = new(model.Load)
	if s.driver == nil {
		return
	}
	c.Load.Port = s.driver.Port()
	if s.Command == "" {
		c.Latency = s.driver.Latencies(s.server.Born())
	}
}

// Failures words a load's errors.
func Failures(r load.Result) string {
	var causes []string
	for _, f := range r.Failures[:min(len(r.Failures), 3)] {
		causes = append(causes, fmt.Sprintf("%s ×%s", f.Cause, unit.Count(float64(f.Count))))
	}
	return fmt.Sprintf("%s of %s failed: %s", unit.Count(float64(r.Errors)), unit.Counted(float64(r.Requests), "request"), strings.Join(causes, ", "))
}

// generate runs the user's own generator.
func (s *session) generate(ctx context.Context) error {
	limit := cmp.Or(s.Duration, maxCommandTime)
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	status, err := process.Shell(bounded, s.Command, s.generator)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case bounded.Err() != nil:
		s.say("The generator was stopped after %v; --duration sets that limit.", limit)
	case err != nil:
		return fmt.Errorf("--load-cmd cannot be run: %w", err)
	case status != 0:
		return fmt.Errorf("--load-cmd exited with status %d; see its output", status)
	case s.Requests > 0:
		s.metrics.Put(metric.LoadRequests, float64(s.Requests), metric.Modelled)
		s.say("The number of requests is taken from --requests, as gotoll does not see your generator's.")
	default:
		s.say("gotoll does not see your generator's requests. For figures for each, give their number with --requests.")
	}
	return nil
}
