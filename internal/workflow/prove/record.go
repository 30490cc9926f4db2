package prove

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/pipeline"
)

// Record builds a workload with probes and runs it once, for a workflow to
// draw its candidates from. It is an error if the workload fails.
func Record(ctx context.Context, w workload.Workload, o Options) (*repeat.Trial, *repeat.Outcome, error) {
	o.setDefaults()
	built, err := repeat.Build(ctx, w, true, o.Dir, o.Notes)
	if err != nil {
		return nil, nil, err
	}
	o.Progress("recording one run")
	outcome, err := built.Run(ctx, repeat.Work{Input: o.Input, Limit: cmp.Or(o.MaxTime, repeat.Patience)})
	if err == nil && outcome.Failure != nil {
		err = fmt.Errorf("the workload fails as it is: %w", outcome.Failure)
	}
	return built, outcome, err
}

// Subjects returns those that a probed run is judged by: its benchmarks if it had any, and otherwise its processes.
func Subjects(ctx context.Context, built *repeat.Trial, o *repeat.Outcome, inspect bool) []*report.Subject {
	r := pipeline.Report(ctx, o.Recording, pipeline.Source{Files: o.Files, Build: built.Builder, Inspect: inspect})
	return slices.DeleteFunc(r.Subjects, func(s *report.Subject) bool {
		return len(o.Benchmarks) > 0 && s.Kind != model.Benchmark
	})
}
