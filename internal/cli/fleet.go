package cli

import (
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"time"

	"gotoll/internal/core/unit"
	"gotoll/internal/workflow/fleet"
)

func fleetCommand() command {
	return command{
		name: "fleet", usage: "[flags] PROMETHEUS_URL", summary: "rank many services by what GC costs them",
		details: "It asks Prometheus, Thanos or Mimir for the Go metrics of client_golang or of OpenTelemetry. " +
			"The default ones are enough, and those of runtime/metrics are used where they exist. " +
			"The server aggregates, so the number of queries is the same for any number of instances. " +
			"A bearer token may also be in " + tokenVar + ", and a user and password in the URL.",
		setup: func(flags *flag.FlagSet, std Streams) action { return newFleetCmd(flags, std).run },
	}
}

const tokenVar = "GOTOLL_PROMETHEUS_TOKEN"

// fleetCmd holds the flags of gotoll fleet, and runs it.
type fleetCmd struct {
	fleet.Options
	flags *flag.FlagSet
	out   *output
}

func newFleetCmd(flags *flag.FlagSet, std Streams) *fleetCmd {
	f := &fleetCmd{flags: flags, out: newOutput(flags, std, toStdout)}
	f.Options = fleet.Options{By: []string{"job"}, Window: time.Hour, Timeout: 30 * time.Second}
	flags.Func("by", "group instances into services by these `LABELS`, such as namespace,app (default job)",
		parsedBy(fleet.ParseLabels, &f.By))
	flags.Func("selector", "take only the series that fit `MATCHERS`, such as env=prod or {team=~\"a|b\"}; repeatable",
		f.addSelector)
	flags.Func("window", "look at this much `TIME`, such as 30m or 7d (default 1h)",
		parsedBy(fleet.ParseWindow, &f.Window))
	flags.Func("at", "end the window at this `TIME`, as RFC 3339 or seconds since 1970, and not now",
		parsedBy(fleet.ParseTime, &f.At))
	flags.Var((*unit.Duration)(&f.Timeout), "timeout", "wait this `TIME` for each query (default 30s)")
	f.Access.Flags(flags)
	return f
}

// parsedBy returns the setter of a flag whose text a function parses.
func parsedBy[T any](parse func(string) (T, error), value *T) func(string) error {
	return func(text string) (err error) {
		*value, err = parse(text)
		return err
	}
}

func (f *fleetCmd) addSelector(text string) error {
	matchers, err := fleet.ParseSelector(text)
	f.Selector = append(f.Selector, matchers...)
	return err
}

func (f *fleetCmd) run(ctx context.Context, args []string) (int, error) {
	words, err := parseFlags(f.flags, args)
	if err != nil {
		return 0, err
	}
	if len(words) != 1 {
		return 0, usagef("fleet needs one address, as in `gotoll fleet http://localhost:9090`")
	}
	if err := f.out.check(); err != nil {
		return 0, err
	}
	f.URL = words[0]
	f.Access.Token = strings.TrimSpace(os.Getenv(tokenVar))
	ranking, err := fleet.Rank(ctx, f.Options)
	if _, unusable := errors.AsType[*fleet.InputError](err); unusable {
		return 0, usageError{err}
	} else if err != nil {
		return 0, err
	}
	return 0, f.out.show(ranking)
}
