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
	"gotoll/internal/workflow/pipeline"
)

func attachCommand() command {
	return command{
		name: "attach", usage: "[flags] URL", summary: "measure a live service through its net/http/pprof handlers",
		details: "URL is host:port or any URL under /debug/pprof. gotoll takes a CPU profile, the allocations and a trace " +
			"over one window, then the heap and the goroutines, and keeps them as a recording. " +
			"What the service does not give becomes a note. " +
			"It forces no GC, follows no redirect to another host, and stores no credentials.",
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
}

func newAttachCmd(flags *flag.FlagSet, std Streams) *attachCmd {
	a := &attachCmd{recorder: newRecorder(flags, std, toStdout), flags: flags}
	a.plan = attach.Plan{Seconds: 10, TraceSeconds: 10}
	flags.Func("seconds", "measure for `N` seconds (default 10)", wholeSeconds(&a.plan.Seconds, 1))
	flags.Func("trace-seconds", "trace for only the first `N` of them (default 10); 0 takes no trace",
		wholeSeconds(&a.plan.TraceSeconds, 0))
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

func (a *attachCmd) run(ctx context.Context, args []string) (int, error) {
	words, err := parseFlags(a.flags, args)
	if err != nil {
		return 0, err
	}
	if len(words) != 1 {
		return 0, usagef("attach takes one address, as in `gotoll attach localhost:6060`")
	}
	service, err := attach.NewService(words[0], a.access)
	if err != nil {
		return 0, usageError{err}
	}
	if err := a.check(); err != nil {
		return 0, err
	}
	if err := a.page.start(a.out, "The first figures come in a few seconds."); err != nil {
		return 0, err
	}
	a.plan.Dir, err = scratch.Temp()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(a.plan.Dir)
	folder, err := a.start(a.plan.Dir, []string{"attach", service.URL()})
	if err != nil {
		return 0, err
	}
	if a.page.server != nil {
		a.plan.Watch = func(glance attach.Glance) { a.watch(ctx, folder, glance) }
	}
	a.plan.Workspace = currentWorkspace()
	a.plan.TraceSeconds = min(a.plan.TraceSeconds, a.plan.Seconds)
	if isTerminal(a.out.std.Err) {
		fmt.Fprintf(a.out.std.Err, "gotoll: measuring for %d s\n", a.plan.Seconds)
	}
	c, files, err := service.Measure(ctx, a.plan)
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
	status, err := a.finish(ctx, folder, rec, pipeline.Source{Files: files})
	if err == nil {
		a.page.holdAtTerminal(ctx)
	}
	return status, err
}

// watch keeps the live page up to date with what has been measured so far.
func (a *attachCmd) watch(ctx context.Context, folder recording.Dir, glance attach.Glance) {
	a.page.follow(ctx, func() (*model.Recording, pipeline.Source) {
		c, files := glance()
		return recordingOf(folder, c), a.allowed(pipeline.Source{Files: files})
	})
}
