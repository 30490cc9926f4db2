package cli

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"strconv"
	"strings"

	"gotoll/internal/core/unit"
	"gotoll/internal/host/scratch"
	"gotoll/internal/measure/loadtest"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/prove"
)

// A repeater holds what prove, fix and tune share, as they all run a WORKLOAD many times.
type repeater struct {
	prove.Options
	flags *flag.FlagSet
	stdin io.Reader
	load  func() (*loadtest.Load, error)
}

// newRepeater declares the flags of a proof and of a load. maxTime explains --max-time.
func newRepeater(flags *flag.FlagSet, std Streams, maxTime string) *repeater {
	t := &repeater{flags: flags, stdin: std.In, load: loadtest.Flags(flags)}
	flags.Bool(heapFlag, false, "name what holds the heap, in the runs with probes")
	flags.Var((*unit.Duration)(&t.MaxTime), "max-time", maxTime)
	flags.Func("effect", "the least change in CPU or time that is worth having, a `PERCENT`", func(text string) error {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if err != nil || !strings.HasSuffix(text, "%") || !(percent > 0 && percent < 100) {
			return errors.New("give a percentage above 0, such as 2%")
		}
		t.Effect = percent / 100
		return nil
	})
	return t
}

// parse sets gotoll's flags, on either side of run or test, and returns the workload.
func (t *repeater) parse(args []string) (w workload.Workload, err error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "--" {
		args, err = workload.TakeOwnFlag(args, t.flags)
		if err != nil {
			return w, usageError{err}
		}
	}
	for len(args) > 0 && (args[0] == "--" || args[0] == "go" || args[0] == "gotoll") {
		args = args[1:]
	}
	if len(args) == 0 || args[0] != workload.Run && args[0] != workload.Test {
		return w, usagef("%s needs a workload: a whole command line such as `run ./cmd/app` or `test -bench . ./parser`",
			t.flags.Name())
	}
	w, err = parseWorkload(args[0], args[1:], t.flags, t.load)
	if err == nil && t.Latency && (w.Load == nil || w.Load.Command != "") {
		err = usagef("--latency goes by the times of gotoll's own load, as in `run --load URL ./cmd/server`")
	}
	return w, err
}

// offerLatency declares the flag that makes latency the goal.
func (t *repeater) offerLatency() {
	t.flags.BoolVar(&t.Latency, "latency", false, "judge by the p99 latency of a load, and not by CPU and time; the least effect is then 10%")
}

func parseWorkload(verb string, args []string, flags *flag.FlagSet, load func() (*loadtest.Load, error)) (workload.Workload, error) {
	w, err := workload.Parse(verb, args, flags)
	if heap := flags.Lookup(heapFlag); heap != nil {
		w.Heap = heap.Value.String() == "true"
	}
	if err == nil && load != nil {
		w.Load, err = load()
	}
	if err == nil && w.Load != nil && verb != workload.Run {
		err = errors.New("a load is for a server; use it with run, not test")
	}
	if err != nil {
		return w, usageError{err}
	}
	return w, nil
}

// start makes the scratch folder, saves standard input and shows progress, until done is called.
func (t *repeater) start(ctx context.Context, w workload.Workload, out *output) (done func(), err error) {
	t.Dir, err = scratch.Temp()
	if err != nil {
		return nil, err
	}
	progress := newProgress(out.notes())
	t.Notes, t.Progress = progress, progress.show
	done = func() {
		progress.clear()
		t.Input.Close()
		os.RemoveAll(t.Dir)
	}
	if w.Verb == workload.Run && w.Load == nil {
		t.Input, err = repeat.SaveInput(ctx, t.stdin, t.Dir, progress)
	}
	if err != nil {
		done()
		return nil, usageError{err}
	}
	return done, nil
}
