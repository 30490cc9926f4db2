package cli

import (
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/host/remote"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/attach"
	"gotoll/internal/measure/process"
	"gotoll/internal/workflow/pipeline"
)

func attachCommand() command {
	return command{
		name: "attach", usage: "[flags] (URL | --pid PID)", summary: "measure a live service, by its pprof handlers or its own probes",
		details: "URL is host:port or any URL under /debug/pprof. gotoll takes a CPU profile, the allocations and a trace " +
			"over one window, then the heap and the goroutines, and keeps them as a recording. " +
			"What the service does not give becomes a note. " +
			"It forces no GC, follows no redirect to another host, and stores no credentials. " +
			"With --pid it gives the whole report of `gotoll run` for a window, and never stops the process.",
		setup: func(flags *flag.FlagSet, std Streams) action {
			a := newAttachCmd(flags, std)
			return a.page.around(a.run)
		},
	}
}

// attachCmd holds the flags of gotoll attach, and runs it.
type attachCmd struct {
	*recorder
	flags  *flag.FlagSet
	access remote.Access
	plan   attach.Plan
	pid    int
}

func newAttachCmd(flags *flag.FlagSet, std Streams) *attachCmd {
	a := &attachCmd{recorder: newRecorder(flags, std, toStdout), flags: flags}
	a.plan = attach.Plan{Seconds: 10, TraceSeconds: 10}
	flags.Func("seconds", "measure for `N` seconds (default 10)", wholeSeconds(&a.plan.Seconds, 1))
	flags.Func("trace-seconds", "trace for only the first `N` of them (default 10); 0 takes no trace",
		wholeSeconds(&a.plan.TraceSeconds, 0))
	flags.IntVar(&a.pid, "pid", 0, "measure the process with this `PID`, which `gotoll build` made and GOTOLL=1 started")
	a.access.Flags(flags)
	a.page.declare(flags, "serve a live page")
	return a
}

// wholeSeconds returns the setter of a flag that takes 30, 30s or 2m.
func wholeSeconds(n *int, least int) func(string) error {
	return func(text string) error {
		d, err := unit.ParseDuration(text)
		*n = int(d / time.Second)
		if err != nil || d%time.Second != 0 || *n < least || d > time.Hour {
			return fmt.Errorf("give a whole number of seconds from %d to 3600", least)
		}
		return nil
	}
}

// A target is a running program to measure. watch, unless it is nil, is given a way to look at it meanwhile.
type target func(ctx context.Context, watch func(process.Glance)) (*model.Capture, map[string]string, error)

func (a *attachCmd) run(ctx context.Context, args []string) (int, error) {
	words, err := parseFlags(a.flags, args)
	if err != nil {
		return 0, err
	}
	a.plan.Workspace = currentWorkspace()
	switch {
	case a.pid != 0 && len(words) == 0:
		return a.attachToProcess(ctx)
	case a.pid != 0 || len(words) != 1:
		return 0, usagef("attach takes one address or one process, as in `gotoll attach localhost:6060` or `gotoll attach --pid 1`")
	}
	service, err := attach.NewService(words[0], a.access)
	if err != nil {
		return 0, usageError{err}
	}
	a.plan.TraceSeconds = min(a.plan.TraceSeconds, a.plan.Seconds)
	return a.measure(ctx, []string{"attach", service.URL()}, func(ctx context.Context, watch func(process.Glance)) (*model.Capture, map[string]string, error) {
		if watch != nil {
			a.plan.Watch = func(glance attach.Glance) {
				watch(func() (*model.Capture, map[string]string) { return glance() })
			}
		}
		return service.Measure(ctx, a.plan)
	})
}

func (a *attachCmd) attachToProcess(ctx context.Context) (int, error) {
	alone, err := process.OpenAlone(a.pid, a.plan.Workspace)
	if err != nil {
		return 0, usageError{err}
	}
	defer alone.Close()
	command := []string{"attach", "--pid", fmt.Sprint(a.pid)}
	return a.measure(ctx, command, func(ctx context.Context, watch func(process.Glance)) (*model.Capture, map[string]string, error) {
		c, _, err := alone.Measure(ctx, time.Duration(a.plan.Seconds)*time.Second, watch)
		return c, nil, err
	})
}

func (a *attachCmd) measure(ctx context.Context, command []string, measure target) (int, error) {
	if err := a.check(); err != nil {
		return 0, err
	}
	if err := a.page.start(a.out, "The first figures come in a few seconds."); err != nil {
		return 0, err
	}
	dir, err := scratch.Temp()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	a.plan.Dir = dir
	folder, err := a.start(dir, command)
	if err != nil {
		return 0, err
	}
	var watch func(process.Glance)
	if a.page.server != nil {
		watch = func(glance process.Glance) { a.watch(ctx, folder, glance) }
	}
	if isTerminal(a.out.std.Err) {
		fmt.Fprintf(a.out.std.Err, "gotoll: measuring for %d s\n", a.plan.Seconds)
	}
	c, files, err := measure(ctx, watch)
	if err != nil {
		return 0, err
	}
	if err := folder.Add(c); err != nil {
		return 0, fmt.Errorf("cannot write the recording (%w); free some space or set TMPDIR", err)
	}
	rec, err := folder.Open()
	if err != nil {
		return 0, err
	}
	source := pipeline.Source{Files: files}
	if a.pid != 0 && !a.noSource { // the process may be weeks older than the tree
		source = pipeline.FromTree(context.WithoutCancel(ctx), rec, a.plan.Workspace, dir)
	}
	status, err := a.finish(ctx, folder, rec, source)
	if err == nil {
		a.page.holdAtTerminal(ctx)
	}
	return status, err
}

// watch keeps the live page up to date with what has been measured so far.
func (a *attachCmd) watch(ctx context.Context, folder recording.Dir, glance process.Glance) {
	a.page.follow(ctx, func() (*model.Recording, pipeline.Source) {
		c, files := glance()
		if a.pid != 0 {
			files = nil // their revision is checked only at the end
		}
		return recordingOf(folder, c), a.allowed(pipeline.Source{Files: files})
	})
}
