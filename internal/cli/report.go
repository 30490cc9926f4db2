package cli

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"os/signal"

	"gotoll/internal/analyze/diff"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/report"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/detect"
	"gotoll/internal/workflow/pipeline"
)

func reportCommand() command {
	return command{
		name: "report", usage: "[flags] [FILE…]", summary: "report on recordings, logs, profiles, traces and dumps",
		details: "FILE is a recording; a log with the runtime's lines, as from GODEBUG=gctrace=1; a CPU, heap, allocs, block, mutex, goroutine or goroutineleak profile; " +
			"a goroutine dump; an execution trace; runtime.MemStats or a scrape of /metrics; or the output of go test -bench. Kinds are told by content, and gzip and zstd are unpacked. " +
			"- is standard input, one gctrace line in quotes is explained, and with no FILE it is the last recording. " +
			"Files of one process make one subject. In the program's module, its lines get their source. Nothing that a file names is run.",
		setup: func(flags *flag.FlagSet, std Streams) action {
			r := newReportCmd(flags, std)
			return r.page.around(r.run)
		},
	}
}

// reportCmd holds the flags of gotoll report, and runs it.
type reportCmd struct {
	flags    *flag.FlagSet
	out      *output
	budgets  *budgets
	page     servedPage
	base     string
	noSource bool
	source   detect.Options
}

func newReportCmd(flags *flag.FlagSet, std Streams) *reportCmd {
	r := &reportCmd{flags: flags, out: newLinedOutput(flags, std, toStdout, pprofFormat), budgets: newBudgets(flags)}
	flags.StringVar(&r.base, "base", "", "show the change from the recording, log or profile in `FILE`")
	flags.BoolVar(&r.noSource, "no-source", false, "add no source lines from this tree to a recording that has none")
	r.page.declare(flags, "serve the page until Ctrl-C, live while a log is piped in,")
	r.source.Log.Flags(flags)
	return r
}

func (r *reportCmd) run(ctx context.Context, args []string) (int, error) {
	signal.Reset() // there is nothing to clean up
	files, err := parseFlags(r.flags, args)
	if err != nil {
		return 0, err
	}
	onlyServed := r.page.address != "" && r.out.format == "" && r.out.path == ""
	if err := r.check(files); err != nil {
		return 0, err
	}
	const waiting = "The input has given no GC cycle so far. A Go program prints them with `GODEBUG=gctrace=1`, on its standard error."
	if err := r.page.start(r.out, waiting); err != nil {
		return 0, err
	}

	r.source.Stdin = r.page.followInput(ctx, files, r.source)
	rec, source, err := loadInputs(files, r.source, r.out.notes())
	if err != nil {
		return 0, err
	}
	result, err := r.report(ctx, rec, source)
	if err != nil {
		return 0, err
	}
	if r.base != "" {
		if err := compare(ctx, result, r.base, r.source); err != nil {
			return 0, err
		}
	}

	status := r.budgets.check(result)
	if !onlyServed {
		err = r.out.writeReport(result, rec)
	}
	ctx, stop := untilSignal()
	defer stop()
	err = errors.Join(err, r.page.finish(result, rec))
	if err == nil {
		r.page.hold(ctx)
	}
	return status, err
}

// report returns that of a recording. One that was made without its source gets it from the working folder's tree.
func (r *reportCmd) report(ctx context.Context, rec *model.Recording, source pipeline.Source) (*report.Report, error) {
	if ws := currentWorkspace(); !r.noSource && pipeline.LacksSource(rec, ws) {
		dir, err := scratch.Temp()
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		source = pipeline.FromTree(ctx, rec, ws, dir)
	}
	return pipeline.Report(ctx, rec, source), nil
}

// check finds out before any work whether the flags fit together and the result can be written.
func (r *reportCmd) check(files []string) error {
	if err := r.out.check(append([]string{r.base}, files...)...); err != nil {
		return err
	}
	if r.base == "" {
		return r.budgets.needNoBase()
	}
	return nil
}

// compare adds the change from a base to a report.
func compare(ctx context.Context, r *report.Report, base string, o detect.Options) error {
	rec, source, err := loadFiles([]string{base}, o)
	if err != nil {
		return err
	}
	if matched := diff.Attach(r, pipeline.Report(ctx, rec, source)); matched == 0 {
		return usagef("--base %s has no program or benchmark in common with the report; record the same workload for both", base)
	}
	return nil
}

// loadInputs reads what the user named, or with no names the last recording, whose date goes to notes.
func loadInputs(files []string, o detect.Options, notes io.Writer) (*model.Recording, pipeline.Source, error) {
	if len(files) == 0 {
		return loadLast(o, notes)
	}
	return loadFiles(files, o)
}

// loadFiles reads some files as one recording. It also returns the way to the source of the files' frames.
func loadFiles(files []string, o detect.Options) (*model.Recording, pipeline.Source, error) {
	limitMemoryForInput()
	o.Workspace = currentWorkspace()
	rec, found, err := detect.Load(files, o)
	if err != nil {
		return nil, pipeline.Source{}, usageError{err}
	}
	return rec, pipeline.Source{Files: found}, nil
}

func currentWorkspace() origin.Workspace {
	dir, err := os.Getwd()
	if err != nil {
		return origin.Workspace{}
	}
	return origin.FindWorkspace(dir)
}
