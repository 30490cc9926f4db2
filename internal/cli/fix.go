package cli

import (
	"context"
	"errors"
	"flag"

	"gotoll/internal/core/unit"
	"gotoll/internal/workflow/fix"
)

func fixCommand() command {
	return command{
		name: "fix", usage: "[--write] [--memory SIZE] WORKLOAD",
		summary: "try edits where the runtime costs most, and keep those that help",
		details: "WORKLOAD is a whole run or test command line. Each edit is built through an overlay, and is accepted " +
			"if a run with it counts less allocation. Together the edits must pass the tests of the packages that they " +
			"affect, give the same output, and be no worse in time or memory; the least effect is 3% by default. " +
			"The result ends in a diff, and can be piped to git apply. Only --write changes your files.",
		setup: func(flags *flag.FlagSet, std Streams) action { return newFixCmd(flags, std).run },
	}
}

// fixCmd holds the flags of gotoll fix, and runs it.
type fixCmd struct {
	*repeater
	out     *output
	options fix.Options
	write   bool
}

func newFixCmd(flags *flag.FlagSet, std Streams) *fixCmd {
	f := &fixCmd{out: newLinedOutput(flags, std, toStdout)}
	f.repeater = newRepeater(flags, std, "spend at most this `TIME` on each proof "+
		"(default 1m, or 2m for an edit that trades memory; up to 10m for a slow workload)")
	flags.BoolVar(&f.write, "write", false, "write the kept edits to your files")
	flags.Func("memory", "also keep edits that spend memory, while the peak RSS stays inside `SIZE`", f.setMemory)
	flags.IntVar(&f.options.MaxEdits, "max-edits", -1,
		"try `N` edits at most, the most expensive lines first (default: as many as fit in 100s, or in 25 runs)")
	flags.BoolVar(&f.options.SkipTests, "skip-tests", false, "do not run the affected packages' tests")
	flags.Func("test-flags", "run those tests with these go test `FLAGS`, such as '-short -skip TestNetwork'", f.options.SetTestFlags)
	return f
}

func (f *fixCmd) setMemory(size string) (err error) {
	f.Memory, err = unit.ParseBytes(size)
	if err == nil && f.Memory == 0 {
		return errors.New("give a size above zero, such as 64MiB")
	}
	return err
}

func (f *fixCmd) run(ctx context.Context, args []string) (int, error) {
	w, err := f.parse(args)
	if err == nil && w.Executable {
		err = usagef("%s is already built, and has no source to edit; give its package", w.Target[0])
	}
	if err == nil {
		err = f.out.check()
	}
	if err != nil {
		return 0, err
	}
	done, err := f.start(ctx, w, f.out)
	if err != nil {
		return 0, err
	}
	f.options.Options = f.Options
	fixes, changes, err := fix.Run(ctx, w, f.options)
	done()
	if fixes == nil {
		return 0, err
	}
	if f.write && len(changes) > 0 {
		err = fix.Write(changes)
		fixes.Written = err == nil
	}
	return 0, errors.Join(err, f.out.show(fixes))
}
