package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"gotoll/internal/core/model"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/loadtest"
	"gotoll/internal/measure/process"
	"gotoll/internal/measure/workload"
)

func runCommand() command {
	return command{
		name: "run", usage: "[flags] [go build flags] TARGET [args]", summary: "run a program and report what the runtime cost it",
		details: "TARGET is a package, .go files or an executable; what follows it is the program's. " +
			"An executable from `gotoll build` gives the whole report, and any other Go executable its GC and memory. " +
			"The program's input, output, signals and exit status are its own. Ctrl-C stops it and still gives the report. " +
			"With --load, gotoll drives it as a server and then stops it.",
		setup: func(flags *flag.FlagSet) action { return newMeasurement(workload.Run, flags).run },
	}
}

func testCommand() command {
	return command{
		name: "test", usage: "[flags] [go test flags] [packages]", summary: "the same for tests and benchmarks",
		details: "Each package's test binary and each benchmark is a subject. A benchmark's figures cover only its timed part. " +
			"go test's output and exit status are unchanged. Put a test's own flag after -args if gotoll has one of that name.",
		setup: func(flags *flag.FlagSet) action { return newMeasurement(workload.Test, flags).run },
	}
}

// A measurement is one gotoll run or gotoll test.
type measurement struct {
	*keeping
	verb  string
	flags *flag.FlagSet
	load  func() (*loadtest.Load, error) // nil for test

	stackLog stackLogFlag
}

func newMeasurement(verb string, flags *flag.FlagSet) *measurement {
	m := &measurement{keeping: newKeeping(flags, os.Stderr), verb: verb, flags: flags}
	if verb == workload.Run {
		m.load = loadtest.Flags(flags)
		m.stackLog.declare(flags)
		m.page.declare(flags, "serve a live page")
	}
	return m
}

func (m *measurement) run(ctx context.Context, args []string) (int, error) {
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
	defer m.page.stop()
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
	builder.Watch = func(glance process.Glance) {
		m.page.follow(func() *model.Recording {
			c, files := glance()
			rec := recordingOf(folder, c)
			if rec != nil && !m.noSource {
				builder.Quote(rec, files)
			}
			return rec
		})
	}

	// From here the program may have run, so whatever can be saved and shown is.
	outcome, measureErr := builder.Record(ctx, folder)
	rec, err := recording.Open(string(folder))
	if err == nil {
		rec.Captures = append(rec.Captures, outcome.Unsaved...)
		m.partial = len(outcome.Unsaved) > 0
	}
	if err != nil || len(rec.Captures) == 0 && measureErr != nil {
		return outcome.Status, errors.Join(measureErr, err)
	}
	if !m.noSource {
		builder.Annotate(context.WithoutCancel(ctx), rec, outcome.Files)
	}
	if m.out.format == "text" && m.out.path == "" && isTerminal(m.out.stream) {
		fmt.Fprintln(m.out.stream) // to part the report from the program's output
	}
	broken, err := m.finish(folder, rec)
	if err := errors.Join(measureErr, err); err != nil {
		return outcome.Status, err
	}
	m.page.holdAtTerminal(ctx)
	return cmp.Or(outcome.Status, broken), nil
}
