package cli

import (
	"context"
	"flag"
	"fmt"
	"runtime"

	"gotoll/internal/model"
	"gotoll/internal/recording"
	"gotoll/internal/report"
)

func versionCommand() command {
	return command{
		name: "version", summary: "print gotoll's version",
		setup: func(flags *flag.FlagSet) action {
			return func(_ context.Context, args []string) (int, error) {
				if _, err := parseFlags(flags, args); err != nil {
					return 0, err
				}
				_, err := fmt.Printf("gotoll %s\nbuilt with %s for %s/%s\nprobes for %s\nrecording format %d, JSON schema %d\n",
					recording.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, model.ProbedReleases, recording.Format, report.Schema)
				return 0, err
			}
		},
	}
}
