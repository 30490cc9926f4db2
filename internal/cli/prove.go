package cli

import (
	"context"
	"errors"
	"flag"
	"io"
	"slices"
	"strings"

	"gotoll/internal/core/report"
	"gotoll/internal/host/scratch"
	"gotoll/internal/measure/workload"
	"gotoll/internal/render/benchfmt"
	"gotoll/internal/workflow/prove"
)

func proveCommand() command {
	return command{
		name: "prove", usage: "(--base REF | --patch FILE | --env K=V…) WORKLOAD", summary: "measure whether a change helps",
		details: "WORKLOAD is a whole command line: run ./cmd/app, run --load URL ./cmd/server, or test -bench . ./parser. " +
			"Both sides run in shuffled pairs until the verdict is sure or time is up: " +
			"better, worse, mixed, no-difference or inconclusive. The least effect is 5% by default. " +
			"The exit status is 1 for worse, or for a broken budget. Your tree, index and stash are not touched.",
		setup: func(flags *flag.FlagSet, std Streams) action { return newProveCmd(flags, std).run },
	}
}

// proveCmd holds the flags of gotoll prove, and runs it.
type proveCmd struct {
	*repeater
	out               *output
	budgets           *budgets
	base, patch, runs string
	env               []string
}

func newProveCmd(flags *flag.FlagSet, std Streams) *proveCmd {
	p := &proveCmd{out: newLinedOutput(flags, std, toStdout), budgets: newBudgets(flags)}
	p.repeater = newRepeater(flags, std, "spend at most this `TIME` on runs (default 1m, or up to 10m for a slow workload)")
	p.offerLatency()
	flags.BoolVar(&p.OnlyCounts, "counts", false, "compare only the bytes and objects of each benchmark, exactly and without timing; any rise is worse")
	flags.StringVar(&p.base, "base", "", "compare the work tree with a git `REF`")
	flags.StringVar(&p.patch, "patch", "", "compare the work tree with what the patch in `FILE` would make of it")
	flags.Func("env", "compare without and with the setting `K=V`; repeatable", func(setting string) error {
		if strings.Index(setting, "=") < 1 {
			return errors.New("write NAME=VALUE, as in GOGC=400")
		}
		p.env = append(p.env, setting)
		return nil
	})
	flags.BoolVar(&p.AnyOutput, "any-output", false, "let the side after be better although its output differs")
	flags.StringVar(&p.runs, "runs", "", "also write each run to `FILE` in Go's benchmark format, for benchstat -col side")
	return p
}

func (p *proveCmd) run(ctx context.Context, args []string) (int, error) {
	w, err := p.parse(args)
	if err != nil {
		return 0, err
	}
	changes := []string{p.base, p.patch, strings.Join(p.env, " ")}
	if len(slices.DeleteFunc(changes, func(flag string) bool { return flag == "" })) != 1 {
		return 0, usagef("give one of --base REF, --patch FILE and --env K=V; " +
			"a setting for both sides goes in gotoll's own environment")
	}
	if p.OnlyCounts && (w.Verb != workload.Test || p.runs != "" || w.Heap) {
		return 0, usagef("--counts compares benchmarks, as in `test -bench . ./...`, and has no use for --runs or --heap")
	}
	if err := errors.Join(p.out.check(p.patch), p.out.checkBeside("runs", p.runs)); err != nil {
		return 0, err
	}
	proof, err := p.prove(ctx, w)
	if errors.Is(err, prove.NoBenchmarks{}) {
		err = usageError{err}
	}
	if proof == nil {
		return 0, err
	}
	if proof.Cause == report.OtherOutput {
		proof.Caveats = append(proof.Caveats, "If the output is meant to differ, add --any-output.")
	}
	if p.runs != "" {
		err = errors.Join(err, scratch.WriteFile(p.runs, func(w io.Writer) error { return benchfmt.Runs(w, proof) }))
	}
	err = errors.Join(err, p.out.show(proof))
	if err == nil && (proof.Verdict == report.Worse || !report.AllKept(proof.Budgets)) {
		return exitBroken, nil
	}
	return exitFine, err
}

func (p *proveCmd) prove(ctx context.Context, w workload.Workload) (*report.Proof, error) {
	done, err := p.start(ctx, w, p.out)
	if err != nil {
		return nil, err
	}
	defer done()
	before, after, err := p.sides(ctx, w)
	if err != nil {
		return nil, usageError{errors.Join(context.Cause(ctx), err)}
	}
	p.Budgets = *p.budgets
	return prove.Run(ctx, before, after, p.Options)
}

// sides returns the two variants of the workload that the flags ask to compare.
func (p *proveCmd) sides(ctx context.Context, w workload.Workload) (before, after prove.Side, err error) {
	switch {
	case p.base != "":
		return prove.SinceRef(ctx, w, p.base, p.Options)
	case p.patch != "":
		patch, err := prove.Patch(ctx, w, p.patch, p.Dir)
		return prove.WorkTree(w), patch.Apply(w), err
	}
	return prove.WorkTree(w), prove.Env(p.env...).Apply(w), nil
}
