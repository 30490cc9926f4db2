package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os/signal"
	"slices"
	"strings"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/detect"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/tune"
)

func tuneCommand() command {
	return command{
		name: "tune", usage: "[--memory SIZE] [--gogc LIST] (FILE | WORKLOAD)",
		summary: "predict other GC settings and recommend one",
		details: "FILE is a recording or a gctrace log; with none it is the last recording. " +
			"WORKLOAD is a whole command line, such as run ./cmd/app or run --load URL ./cmd/server: " +
			"gotoll records it, runs the few best settings in pairs with the current one, " +
			"and recommends from what it measured. " +
			"Without --memory it recommends the knee, beyond which more memory buys little. " +
			"The exit status is 1 if the program cannot fit.",
		setup: func(flags *flag.FlagSet, std Streams) action { return newTuneCmd(flags, std).run },
	}
}

// tuneCmd holds the flags of gotoll tune, and runs it.
type tuneCmd struct {
	*repeater
	out     *output
	options tune.Options
	source  detect.Options
}

func newTuneCmd(flags *flag.FlagSet, std Streams) *tuneCmd {
	t := &tuneCmd{out: newOutput(flags, std, toStdout)}
	flags.Lookup("all").Usage = "show every setting that was considered, not the usual few"
	t.repeater = newRepeater(flags, std,
		"with a WORKLOAD, spend about this `TIME` on runs (default 1m, or up to 10m for a slow workload)")
	t.offerLatency()
	flags.Func("memory", "recommend the cheapest setting whose peak RSS stays inside `SIZE`, such as 512MiB", t.setBudget)
	flags.Func("gogc", "show the values of GOGC in `LIST`, such as 50,100,400, each without a limit", t.addPercents)
	flags.Func("ran-with", "overrule the `SETTING` that a log is inferred to have run with: "+
		"GOGC=200, GOMEMLIMIT=1GiB or both", t.setRanWith)
	flags.StringVar(&t.options.Subject, "subject", "",
		"tune the process or benchmark with this `NAME`, not the one whose GC cost most")
	var logFlags flag.FlagSet // its --requests is not the load's
	t.source.Log.Flags(&logFlags)
	for _, f := range []*flag.Flag{logFlags.Lookup("from"), logFlags.Lookup("to")} {
		flags.Var(f.Value, f.Name, f.Usage)
	}
	return t
}

func (t *tuneCmd) setBudget(size string) (err error) {
	t.options.Budget, err = unit.ParseBytes(size)
	if err == nil && t.options.Budget == 0 {
		return errors.New("give a size above zero, such as 512MiB")
	}
	return err
}

// listItems splits a list at commas and spaces.
func listItems(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func (t *tuneCmd) addPercents(list string) error {
	for _, item := range listItems(list) {
		percent, err := pacer.ParseGOGC(item)
		if err != nil {
			return err
		}
		t.options.Percents = append(t.options.Percents, percent)
	}
	if len(t.options.Percents) == 0 {
		return errors.New("give some values, such as 50,100,400")
	}
	return nil
}

func (t *tuneCmd) setRanWith(list string) (err error) {
	for _, item := range listItems(list) {
		switch name, value, _ := strings.Cut(item, "="); name {
		case "GOGC":
			_, err = pacer.ParseGOGC(value)
			t.options.GOGC = value
		case "GOMEMLIMIT":
			_, err = pacer.ParseGOMEMLIMIT(value)
			t.options.GOMEMLIMIT = value
		default:
			err = fmt.Errorf("%q is no setting; write GOGC=200 or GOMEMLIMIT=1GiB", item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tuneCmd) run(ctx context.Context, args []string) (status int, err error) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && args[0] != "--" {
		args, err = workload.TakeOwnFlag(args, t.flags)
		if err != nil {
			return 0, usageError{err}
		}
	}
	var r *report.Tuning
	if isWorkload(args) {
		r, err = t.measure(ctx, args)
	} else {
		r, err = t.predict(args)
	}
	if _, unusable := errors.AsType[*tune.InputError](err); unusable {
		err = usageError{err}
	}
	if r == nil {
		return 0, err
	}
	if err == nil && r.Recommended == nil {
		status = exitBroken
	}
	return status, errors.Join(err, t.out.show(r))
}

// isWorkload reports whether some arguments are a command line, and not files.
func isWorkload(args []string) bool {
	i := slices.IndexFunc(args, func(arg string) bool { return arg != "--" && arg != "go" && arg != "gotoll" })
	return i >= 0 && (args[i] == workload.Run || args[i] == workload.Test)
}

// measure tunes a workload, by running it.
func (t *tuneCmd) measure(ctx context.Context, args []string) (*report.Tuning, error) {
	w, err := t.parse(args)
	if err == nil {
		err = t.out.check()
	}
	if err != nil {
		return nil, err
	}
	if t.options.GOGC+t.options.GOMEMLIMIT != "" || t.source.Log.From+t.source.Log.To > 0 {
		return nil, usagef("--ran-with, --from and --to are for a log; " +
			"to run a workload with a setting, put that in gotoll's own environment")
	}
	done, err := t.start(ctx, w, t.out)
	if err != nil {
		return nil, err
	}
	defer done()
	t.options.All = t.out.all
	return tune.Measure(ctx, w, t.options, t.Options)
}

// predict tunes from files, or from the last recording.
func (t *tuneCmd) predict(args []string) (*report.Tuning, error) {
	signal.Reset() // there is nothing to clean up
	files, err := parseFlags(t.flags, args)
	if err == nil {
		err = t.out.check(files...)
	}
	if err != nil {
		return nil, err
	}
	if load, err := t.load(); load != nil || err != nil || t.MaxTime != 0 || t.Effect != 0 || t.Latency {
		return nil, usagef("a load, --latency, --max-time and --effect are for a workload, " +
			"as in `gotoll tune run ./cmd/app`; a file is not run")
	}
	t.source.Stdin = t.stdin
	rec, _, err := loadInputs(files, t.source, t.out.notes())
	if err != nil {
		return nil, err
	}
	t.options.All = t.out.all
	return tune.Predict(rec, t.options)
}
