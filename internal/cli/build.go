package cli

import (
	"context"
	"flag"
	"os"

	"gotoll/internal/core/origin"
	"gotoll/internal/host/checkout"
	"gotoll/internal/host/scratch"
	"gotoll/internal/measure/workload"
)

func buildCommand() command {
	return command{
		name: "build", usage: "[go build flags] PACKAGE", summary: "build a probed executable, to run elsewhere under gotoll run",
		details: "It takes go build's flags, -o among them, and heeds GOOS and GOARCH. " +
			"Run on its own, the executable counts nothing and writes nothing. Under `gotoll run` it needs no Go toolchain. " +
			"Started with GOTOLL=1 on Linux, it counts in its own memory, for `gotoll attach --pid`.",
		setup: func(flags *flag.FlagSet, std Streams) action {
			return func(ctx context.Context, args []string) (int, error) { return 0, build(ctx, flags, args, std) }
		},
	}
}

func build(ctx context.Context, flags *flag.FlagSet, args []string, std Streams) error {
	w, err := workload.Parse(workload.Build, args, flags)
	if err != nil {
		return usageError{err}
	}
	dir, err := scratch.Temp()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	builder, err := workload.NewBuilder(ctx, w, true, dir, std.Err)
	if err != nil {
		return err
	}
	builder.Revision.Digests = checkout.Digests(origin.FindWorkspace(w.Dir).Dir)
	return builder.Build(ctx, std.Out, std.Err)
}
