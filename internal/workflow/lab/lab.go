// Package lab measures the runtime's unit costs, and judges what has been
// published about them. It builds the small programs in the folder programs,
// runs each variant in fresh processes, and turns what they print into a report.Lab.
//
// An experiment is a folder in programs, a file here with its plan, and a row in Experiments.
package lab

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/host/scratch"
)

// Run carries out experiments. A variant that fails is part of the report, and no error.
func Run(ctx context.Context, experiments []Experiment, s Settings, progress func(status string)) (*report.Lab, error) {
	return run(ctx, embedded, experiments, s, freeMemory(), progress)
}

// run is Run with the programs' source and the bytes of free memory given, as tests need.
func run(ctx context.Context, sources fs.FS, experiments []Experiment, s Settings, free int64,
	progress func(status string)) (*report.Lab, error) {
	if err := s.check(experiments, free); err != nil {
		return nil, err
	}
	dir, err := scratch.Temp()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	trials, err := newTrials(ctx, sources, experiments, s, dir)
	if err != nil {
		return nil, err
	}

	// All is built before anything is timed. Then each round runs every variant
	// once, so that a figure's interval takes in how the machine drifts over the whole run.
	var stolen float64
	for round := 0; round <= s.Repeats; round++ {
		for _, t := range trials {
			if r := t.result; round == 0 {
				progress(fmt.Sprintf("building %s with %s (slow the first time)", r.Experiment, r.Toolchain))
				t.prepare(ctx, free)
			} else {
				progress(fmt.Sprintf("round %d of %d: %s on %s", round, s.Repeats, r.Experiment, r.Toolchain))
				t.round(ctx, s)
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
		}
		stolen += stolenShare() / float64(s.Repeats+1)
	}

	machine := report.Machine{OS: runtime.GOOS, CPU: cpuName(), Cores: runtime.NumCPU(), GOMAXPROCS: s.GOMAXPROCS}
	lab := report.NewLab(machine, s.Repeats)
	for _, t := range trials {
		lab.Results = append(lab.Results, t.conclude())
	}
	lab.Caveats = append(lab.Caveats, caveats(lab, s, stolen)...)
	return lab, nil
}

func newTrials(ctx context.Context, sources fs.FS, experiments []Experiment, s Settings, dir string) ([]*trial, error) {
	targets, err := findTargets(ctx, s, dir)
	if err != nil {
		return nil, err
	}
	sets := make([]*programSet, len(targets))
	for i, t := range targets {
		sets[i], err = newProgramSet(t, sources, experiments, dir)
		if err != nil {
			return nil, err
		}
	}
	var trials []*trial
	for _, e := range experiments {
		for _, programs := range sets {
			trials = append(trials, newTrial(e, programs, s))
		}
	}
	return trials, nil
}

// caveats qualifies a report, during which other work took a share of the cores.
func caveats(lab *report.Lab, s Settings, stolen float64) (all []string) {
	const busy = 0.15
	if lab.HasTimes() && stolen > busy {
		all = append(all, fmt.Sprintf("The machine was busy: between rounds, other work had the cores for %s of the time. "+
			"Times, and the verdicts on them, may be far off; run again when it is quiet.", unit.Percent(stolen)))
	}
	if lab.HasTimes() && s.Repeats < MinRepeats {
		all = append(all, fmt.Sprintf("With fewer than %d repeats there are no intervals, so a verdict on a time may be luck.",
			MinRepeats))
	}
	parked := slices.ContainsFunc(lab.Results, func(r *report.LabResult) bool { return r.Experiment == goroutineCostName })
	if parked && s.Goroutines < fewGoroutines {
		all = append(all, fmt.Sprintf("The runtime takes memory in blocks, so with under %s goroutines the bytes for each are rough.",
			unit.Count(fewGoroutines)))
	}
	if experiment := os.Getenv("GOEXPERIMENT"); experiment != "" {
		all = append(all, "The programs were built with GOEXPERIMENT="+experiment+".")
	}
	return all
}
