package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"os"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/host/checkout"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/loadtest"
	"gotoll/internal/measure/process"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/pipeline"
)

func runCommand() command {
	return command{
		name: "run", usage: "[flags] [go build flags] TARGET [args]", summary: "run a program and report what the runtime cost it",
		details: "TARGET is a package, .go files or an executable; what follows it is the program's. " +
			"An executable from `gotoll build` gives the whole report, and any other Go executable its GC and memory. " +
			"The program's input, output, signals and exit status are its own. Ctrl-C stops it and still gives the report. " +
			"With --load, gotoll drives it as a server and then stops it.",
		setup: func(flags *flag.FlagSet, std Streams) action {
			m := newRunCmd(workload.Run, flags, std)
			return m.page.around(m.run)
		},
	}
}

func testCommand() command {
	return command{
		name: "test", usage: "[flags] [go test flags] [packages]", summary: "the same for tests and benchmarks",
		details: "Each package's test binary and each benchmark is a subject. A benchmark's figures cover only its timed part. " +
			"go test's output and exit status are unchanged. Put a test's own flag after -args if gotoll has one of that name.",
		setup: func(flags *flag.FlagSet, std Streams) action { return newRunCmd(workload.Test, flags, std).run },
	}
}

// heapFlag is the flag that sets Workload.Heap.
const heapFlag = "heap"

// runCmd holds the flags of gotoll run or gotoll test, and runs it.
type runCmd struct {
	*recorder
	verb  string
	flags *flag.FlagSet
	load  func() (*loadtest.Load, error) // nil for test

	stackLog stackLogFlag
}

func newRunCmd(verb string, flags *flag.FlagSet, std Streams) *runCmd {
	m := &runCmd{recorder: newRecorder(flags, std, toStderr), verb: verb, flags: flags}
	flags.Bool(heapFlag, false, "name what holds the heap, by snapshots that stop the program for a moment")
	if verb == workload.Run {
		m.load = loadtest.Flags(flags)
		m.stackLog.declare(flags)
		m.page.declare(flags, "serve a live page")
	}
	return m
}

func (m *runCmd) run(ctx context.Context, args []string) (int, error) {
	w, err := parseWorkload(m.verb, args, m.flags, m.load)
	if err != nil {
		return 0, err
	}
	if err := errors.Join(m.stackLog.apply(&w), m.check()); err != nil {
		return 0, err
	}
	if err := m.page.start(m.out, "The program is being built."); err != nil {
		return 0, err
	}
	dir, err := scratch.Temp()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	folder, err := m.start(dir, w.Command())
	if err != nil {
		return 0, err
	}
	builder, err := workload.NewBuilder(ctx, w, true, dir, m.out.notes())
	if err != nil {
		return 0, err
	}
	if m.noSource && !w.Executable { // a later report can then add the lines
		root := origin.FindWorkspace(w.Dir).Dir
		builder.Revision = model.Revision{Digests: checkout.Digests(root), Commit: checkout.Head(ctx, root)}
	}
	builder.Watch = func(glance process.Glance) {
		m.page.follow(ctx, func() (*model.Recording, pipeline.Source) {
			c, files := glance()
			return recordingOf(folder, c), m.allowed(pipeline.Source{Files: files, Build: builder})
		})
	}
	return m.measure(ctx, builder, folder)
}

// measure runs the program into a recording. Once it may have run, whatever can be saved and shown is, even after an error.
func (m *runCmd) measure(ctx context.Context, builder *workload.Builder, folder recording.Dir) (int, error) {
	outcome, measureErr := builder.Record(ctx, folder, m.out.std)
	rec, err := folder.Open()
	if err == nil {
		rec.Captures = append(rec.Captures, outcome.Unsaved...)
		m.partial = len(outcome.Unsaved) > 0
	}
	if err != nil || len(rec.Captures) == 0 && measureErr != nil {
		return outcome.Status, errors.Join(measureErr, err)
	}
	broken, err := m.finish(ctx, folder, rec, pipeline.Source{Files: outcome.Files, Build: builder, Inspect: true})
	if err := errors.Join(measureErr, err); err != nil {
		return outcome.Status, err
	}
	m.page.holdAtTerminal(ctx)
	return cmp.Or(outcome.Status, broken), nil
}
