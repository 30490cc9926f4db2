package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/input/recording"
)

func versionCommand() command {
	return command{
		name: "version", summary: "print gotoll's version",
		setup: func(flags *flag.FlagSet, std Streams) action {
			return func(_ context.Context, args []string) (int, error) {
				if _, err := parseFlags(flags, args); errors.Is(err, flag.ErrHelp) {
					return 0, err
				}
				// Scripts read standard output, which is this one line whatever the arguments.
				_, err := fmt.Fprintln(std.Out, "gotoll", recording.Version())
				fmt.Fprintf(std.Err, "built with %s for %s/%s\nprobes for %s\nrecording format %d, JSON schema %d\n",
					runtime.Version(), runtime.GOOS, runtime.GOARCH, model.ProbedReleases, recording.Format, report.Schema)
				return 0, err
			}
		},
	}
}
