package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/input/gclog"
	"gotoll/internal/measure/process"
	"gotoll/internal/workflow/pipeline"
)

// measure runs a variant in a fresh process. What a probed one explains goes into result.
func (v variant) measure(ctx context.Context, p process.Program, s Settings, result *report.LabResult) (readings, error) {
	p.Args, p.Env = v.args, v.environment(p.Env, s)
	var stdout, stderr limitedBuffer
	var capture *model.Capture
	options := process.Options{Streams: process.Streams{Out: &stdout, Err: &stderr}, Detach: true}
	if v.probed {
		options.Keep = func(c *model.Capture) error { capture = c; return nil }
	}
	ended, err := supervise(ctx, p, options, s.Timeout)
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return nil, skipReason("this machine does not run programs of that architecture")
	case err != nil:
		return nil, err
	case v.dies != "" && strings.Contains(stderr.String(), v.dies):
	case ended.Signal != 0:
		return nil, fmt.Errorf("it was ended by signal: %v%s", ended.Signal, lastWords(stderr.String()))
	case ended.Status != 0:
		return nil, fmt.Errorf("it ended with status %d%s", ended.Status, lastWords(stderr.String()))
	}

	got := parseReadings(stdout.String())
	if v.cycles != nil {
		cycles := cyclesAfter(int64(got["warm"]), stderr.String())
		if len(cycles) == 0 {
			return nil, errors.New("the runtime logged no GC cycle that this gotoll can read")
		}
		v.cycles(got, cycles)
	}
	if v.probed {
		r := pipeline.Report(ctx, &model.Recording{Captures: []*model.Capture{capture}}, pipeline.Source{})
		v.explain(got, r.Subjects[0], result)
	}
	for _, y := range v.yields {
		if value, ok := got[y.from]; !ok || math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, fmt.Errorf("it gave no figure for %s", y.name)
		}
	}
	return got, nil
}

// environment replaces the user's settings for the runtime with the variant's.
func (v variant) environment(toolchain []string, s Settings) []string {
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains([]string{"GOGC", "GOMEMLIMIT", "GODEBUG", "GOTRACEBACK"}, name)
	})
	env = slices.Concat(env, toolchain, []string{fmt.Sprint("GOMAXPROCS=", s.GOMAXPROCS)}, v.env)
	if v.cycles != nil {
		env = append(env, "GODEBUG=gctrace=1")
	}
	return env
}

// supervise runs a program, and kills it and its children once its time is up.
func supervise(ctx context.Context, p process.Program, o process.Options, limit time.Duration) (process.Result, error) {
	hung := fmt.Errorf("it was stopped after %v; if it is only slow, raise --timeout", limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, hung)
	defer cancel()
	run, err := process.Start(p, o)
	if err != nil {
		return process.Result{}, err
	}
	select {
	case <-run.Exited():
		return run.Wait(nil)
	case <-ctx.Done():
		run.Signal(syscall.SIGKILL)
		run.Wait(nil)
		return process.Result{}, context.Cause(ctx)
	}
}

// parseReadings reads the lines that harness.Report prints. Of two with one name, the last counts.
func parseReadings(output string) readings {
	got := readings{}
	for line := range strings.Lines(output) {
		var name string
		var value float64
		if _, err := fmt.Sscan(line, &name, &value); err == nil {
			got[name] = value
		}
	}
	return got
}

func cyclesAfter(number int64, log string) (cycles []model.Cycle) {
	var reader gclog.Reader
	for line := range strings.Lines(log) {
		if c, ok := reader.Line(line); ok && c.Number > number {
			cycles = append(cycles, c)
		}
	}
	return cycles
}

// lastWords returns, after a colon, what a dying program said before any traceback.
func lastWords(stderr string) string {
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if line == "" && len(lines) > 0 || len(lines) == 3 {
			break
		}
		if line != "" && !strings.HasPrefix(line, "gc ") {
			lines = append(lines, fmt.Sprintf("%.200s", line))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return ": " + strings.Join(lines, "; ")
}

// A limitedBuffer keeps the start of what is written to it.
type limitedBuffer struct{ kept bytes.Buffer }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	b.kept.Write(p[:min(len(p), mib-b.kept.Len())])
	return len(p), nil
}

func (b *limitedBuffer) String() string { return b.kept.String() }
