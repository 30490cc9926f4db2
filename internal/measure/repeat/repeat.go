// Package repeat runs a workload again and again, out of sight and on the same
// work each time. Package prove makes its pairs of runs with it.
package repeat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"syscall"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/load"
	"gotoll/internal/measure/loadtest"
	"gotoll/internal/measure/process"
	"gotoll/internal/measure/workload"
)

// A Trial is a workload that has been built, and can be run any number of times.
type Trial struct {
	*workload.Builder
	programs []process.Program
	probed   bool
}

// Build builds a workload in a scratch folder, with probes or plain.
func Build(ctx context.Context, w workload.Workload, probed bool, dir string, notes io.Writer) (*Trial, error) {
	w.NoVet = true // what vet thinks of the code has no bearing on its cost
	builder, err := workload.NewBuilder(ctx, w, probed, dir, notes)
	if err != nil {
		return nil, err
	}
	programs, err := builder.Programs(ctx, io.Discard)
	if err != nil {
		return nil, err
	}
	if !w.Executable && !probed {
		for _, p := range programs {
			if err := rewrite(p.Path); err != nil {
				return nil, fmt.Errorf("cannot keep the executable (%w); free some space or set TMPDIR", err)
			}
		}
	}
	return &Trial{Builder: builder, programs: programs, probed: probed}, nil
}

// Patience is how long to wait for a first run, whose length is not yet known.
const Patience = 10 * time.Minute

// Work is what a run is given to do. The zero value is the workload as it was typed.
type Work struct {
	Input *Input        // nil for none
	Limit time.Duration // after which the run has failed; zero for none
	// Quick gives benchmarks without a -benchtime only the time that it takes to find their speed.
	Quick bool
	// AllocRate is process.Program.AllocRate, for a probed trial.
	AllocRate int

	// Census has a probed trial count its benchmarks' allocations. Without CensusOf, it only finds the benchmarks.
	Census bool

	// What Pin fixed: the load's count, and the benchmarks with their iterations.
	requests   int
	benchmarks []Benchmark
}

// An Outcome is what one run did.
type Outcome struct {
	// Metrics are the operating system's and the load's, over all of the programs.
	// CPU time includes child processes', except under load.
	Metrics        metric.Set
	Failure        *Failure // nil if the run went well
	Stdout, Stderr *Output
	Traffic        load.Result
	Benchmarks     []Benchmark
	Caveats        []string
	Elapsed        time.Duration // with the start of a server, and all else that Metrics leave out

	// Of a probed trial. Files is as in process.Result.
	Recording *model.Recording
	Files     map[string]string
}

// A Failure is a run's own: it exited with an error, hung, or did not serve its load.
type Failure struct {
	Cause error
	Tail  string // the last lines that it printed, each after a line break
}

func (f *Failure) Error() string { return f.Cause.Error() + f.Tail }

// Run runs the workload once. The workload's own failure is no error.
func (t *Trial) Run(ctx context.Context, work Work) (*Outcome, error) {
	bounded := ctx
	if work.Limit > 0 {
		var cancel func()
		bounded, cancel = context.WithTimeout(ctx, work.Limit)
		defer cancel()
	}
	o := &Outcome{Metrics: metric.Set{}, Stdout: t.newOutput(), Stderr: t.newOutput(), Files: map[string]string{}}
	if t.probed {
		o.Recording = &model.Recording{Command: recording.Redact(t.Command())}
	}
	began := time.Now()
	for _, p := range t.invocations(work) {
		p.AllocRate = work.AllocRate
		err := t.runProgram(bounded, p, work, o)
		_, busy := errors.AsType[*loadtest.BusyError](err)
		_, foreign := errors.AsType[*process.NotGoError](err)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case busy || foreign:
			return nil, err
		case bounded.Err() != nil:
			err = fmt.Errorf("it had not ended after %v", work.Limit.Round(time.Second))
			if t.Verb == workload.Run && t.Load == nil {
				err = fmt.Errorf("%w; if it is a server, give --load URL", err)
			}
		}
		if err != nil {
			o.Failure = &Failure{Cause: err, Tail: o.Stdout.tail() + o.Stderr.tail()}
			return o, nil
		}
	}
	o.Elapsed = time.Since(began)
	if len(work.benchmarks) > 0 {
		o.Metrics.Put(metric.ProcessWall, timed(o.Benchmarks), metric.Counted)
	}
	return o, nil
}

func (t *Trial) runProgram(ctx context.Context, p process.Program, work Work, o *Outcome) error {
	options := process.Options{Streams: process.Streams{Out: o.Stdout, Err: o.Stderr}, Detach: true}
	var printed results
	if p.IsTest {
		options.Out = io.MultiWriter(o.Stdout, &printed)
	} else if work.Input != nil {
		in, err := work.Input.rewind()
		if err != nil {
			return err
		}
		options.In = in
	}
	var pkg string
	if t.probed {
		options.Keep = func(c *model.Capture) error {
			if c.Kind == model.Benchmark {
				pkg = c.Package
			}
			o.Recording.Captures = append(o.Recording.Captures, c)
			return nil
		}
	}
	var result process.Result
	var err error
	if t.Load == nil {
		result, err = runToEnd(ctx, p, options)
	} else {
		result, err = t.serve(ctx, p, options, work, o)
	}
	maps.Copy(o.Files, result.Files)
	o.Metrics.Merge(result.Usage)
	benchmarks := printed.benchmarks(t.place(p), p.Args)
	for _, b := range benchmarks {
		b.Package = pkg
		for _, name := range []metric.Name{metric.ProcessCPU, metric.ProcessPeakRSS} {
			if len(benchmarks) == 1 && result.Usage.Has(name) {
				b.Metrics[name] = result.Usage[name]
			}
		}
		o.Benchmarks = append(o.Benchmarks, b)
	}
	switch {
	case err != nil:
		return err
	case result.Signal != 0:
		return fmt.Errorf("it ended by signal: %v", result.Signal)
	case result.Status != 0:
		return fmt.Errorf("it exited with status %d", result.Status)
	}
	return nil
}

func runToEnd(ctx context.Context, p process.Program, options process.Options) (process.Result, error) {
	run, err := process.Start(p, options)
	if err != nil {
		return process.Result{}, err
	}
	defer context.AfterFunc(ctx, func() { run.Signal(syscall.SIGKILL) })()
	result, err := run.Wait(nil)
	result.Usage.Nanos(metric.ProcessCPU, int64(result.AllCPU))
	return result, err
}

func (t *Trial) serve(ctx context.Context, p process.Program, options process.Options, work Work, o *Outcome) (process.Result, error) {
	l := *t.Load
	if work.requests > 0 {
		l.Requests, l.Duration = work.requests, 0
	}
	generator := t.newOutput()
	result, err := l.Drive(ctx, p, options, generator)
	o.Traffic, o.Caveats = result.Traffic, slices.Concat(o.Caveats, result.Caveats)
	switch {
	case err != nil:
		err = fmt.Errorf("%w%s", err, generator.tail())
	case result.Traffic.Errors > 0:
		err = errors.New(loadtest.Failures(result.Traffic))
	}
	return result.Result, err
}

// Pin returns work that is the same amount on every run, given the outcome of
// one run of each variant. A load of some seconds, or a benchmark, would
// otherwise do more of it the faster the program is.
func (t *Trial) Pin(work Work, one, other *Outcome) (Work, error) {
	work.requests = min(one.Traffic.Requests, other.Traffic.Requests)
	if len(one.Benchmarks)+len(other.Benchmarks) == 0 {
		return work, nil
	}
	common := commonBenchmarks(one, other)
	if len(common) == 0 {
		return work, errors.New("the sides have no benchmark in common; " +
			"use one that both have, or --patch for the change alone")
	}
	return t.WithBenchmarks(work, common), nil
}
