package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gotoll/internal/core/report"
	"gotoll/internal/core/suggest"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/benchfmt"
	"gotoll/internal/render/layout"
	"gotoll/internal/workflow/lab"
)

func labCommand() command {
	return command{
		name: "lab", usage: "[flags] [EXPERIMENT…]", summary: "measure the runtime's unit costs on this machine",
		details: "It reruns well-known experiments on the Go runtime, " +
			"and says which of their published claims hold here. " +
			"With no EXPERIMENT it runs them all, in about two minutes; keep the machine quiet meanwhile. " +
			"`gotoll help EXPERIMENT` lists one's metrics. " +
			"The format bench is Go's benchmark format, for benchstat -col toolchain.",
		setup: func(flags *flag.FlagSet, std Streams) action { return newLabCmd(flags, std).run },
	}
}

// labCmd holds the flags of gotoll lab, and runs it.
type labCmd struct {
	flags        *flag.FlagSet
	out          *output
	settings     lab.Settings
	list, source bool
}

func newLabCmd(flags *flag.FlagSet, std Streams) *labCmd {
	l := &labCmd{flags: flags, out: newOutput(flags, std, toStdout, benchFormat), settings: lab.Defaults()}
	flags.Lookup("all").Usage = "show every row and explanation, as when one experiment is named"
	s := &l.settings
	flags.BoolVar(&l.list, "list", false, "list the experiments")
	flags.BoolVar(&l.source, "source", false, "print the experiments' source, and run nothing")
	flags.Func("go", "use the toolchain in `GOROOT`, Go 1.13 or later; repeat it to put toolchains side by side",
		func(root string) error {
			s.Roots = append(s.Roots, root)
			return nil
		})
	flags.Func("bits", "build for this word size; `32,64` puts the two side by side", func(list string) error {
		for word := range strings.SplitSeq(list, ",") {
			bits, err := strconv.Atoi(word)
			if err != nil {
				return errors.New("give 32, 64 or 32,64")
			}
			s.Bits = append(s.Bits, bits)
		}
		return nil
	})
	number := func(value *int, name, usage string) {
		flags.Func(name, fmt.Sprintf("%s (%d)", usage, *value), func(digits string) (err error) {
			*value, err = strconv.Atoi(strings.NewReplacer(",", "", "_", "").Replace(digits))
			if err != nil {
				return errors.New("give a whole number")
			}
			return nil
		})
	}
	size := func(value *int64, name, usage string) {
		flags.Func(name, fmt.Sprintf("%s (%s)", usage, unit.Bytes(float64(*value))), parsedBy(unit.ParseBytes, value))
	}
	number(&s.Goroutines, "goroutines", "park `N` goroutines in goroutine-cost")
	size(&s.Memory, "memory", "say how many of them fit in `SIZE`")
	size(&s.Heap, "heap", "keep `SIZE` live in gc-phases")
	number(&s.Requests, "requests", "send `N` requests to each variant of gc-service, over all repeats")
	number(&s.GOMAXPROCS, "gomaxprocs", "use `N` Ps, except in a variant that needs a number of its own")
	number(&s.Repeats, "repeats", fmt.Sprintf("run each variant in `N` fresh processes; intervals need %d", lab.MinRepeats))
	flags.Var((*unit.Duration)(&s.Timeout), "timeout",
		fmt.Sprintf("stop a process after this `TIME`, and go on with the others (%s)", unit.Seconds(s.Timeout.Seconds())))
	return l
}

func (l *labCmd) run(ctx context.Context, args []string) (int, error) {
	names, err := parseFlags(l.flags, args)
	if err != nil {
		return 0, err
	}
	experiments, err := chooseExperiments(names)
	if err == nil {
		err = l.out.check()
	}
	switch {
	case err != nil:
		return 0, err
	case (l.list || l.source) && l.out.format != "text":
		return 0, usagef("--list and --source give only text, not %s", l.out.format)
	case l.list:
		return 0, l.out.emit(func(w io.Writer) error { return listExperiments(w, experiments) })
	case l.source:
		return 0, l.out.emit(func(w io.Writer) error { return lab.WriteSource(w, experiments) })
	}

	progress := newProgress(l.out.std.Err)
	result, err := lab.Run(ctx, experiments, l.settings, progress.show)
	progress.clear()
	if _, bad := errors.AsType[lab.SettingError](err); bad {
		return 0, usageError{err}
	} else if err != nil {
		return 0, err
	}
	if l.out.format == benchFormat {
		noteOmissions(l.out.std.Err, result)
		err = l.out.emit(func(w io.Writer) error { return benchfmt.Lab(w, result) })
	} else {
		err = l.out.show(result)
	}
	return 0, errors.Join(err, labFailures(result))
}

func chooseExperiments(names []string) ([]lab.Experiment, error) {
	if len(names) == 0 {
		return lab.Experiments(), nil
	}
	var chosen []lab.Experiment
	for i, name := range names {
		e, ok := lab.Find(name)
		if near, hasNear := suggest.Nearest(name, lab.Names()); !ok && hasNear {
			return nil, usagef("unknown experiment %q; did you mean %s?", name, near)
		} else if !ok {
			return nil, usagef("unknown experiment %q; `gotoll lab --list` lists them", name)
		}
		if !slices.Contains(names[:i], name) {
			chosen = append(chosen, e)
		}
	}
	return chosen, nil
}

func listExperiments(w io.Writer, experiments []lab.Experiment) error {
	for _, e := range experiments {
		if _, err := fmt.Fprintf(w, "%-16s%s\n", e.Name, e.Measures); err != nil {
			return err
		}
	}
	return nil
}

// noteOmissions says on standard error what the benchmark format has no place for.
func noteOmissions(stderr io.Writer, result *report.Lab) {
	notes := slices.Clone(result.Caveats)
	for _, r := range result.Results {
		for _, o := range r.Skipped {
			notes = append(notes, fmt.Sprintf("skipped %s on %s, %s: %s", r.Experiment, r.Toolchain, o.Variant, o.Reason))
		}
	}
	for _, note := range slices.Compact(notes) {
		fmt.Fprintln(stderr, "gotoll:", layout.Clean(note))
	}
}

// labFailures names each experiment that failed, with its first reason.
func labFailures(result *report.Lab) error {
	var all []error
	for _, r := range result.Results {
		if len(r.Failed) > 0 {
			all = append(all, fmt.Errorf("%s failed on %s, %s: %s",
				r.Experiment, r.Toolchain, r.Failed[0].Variant, r.Failed[0].Reason))
		}
	}
	return errors.Join(all...)
}
