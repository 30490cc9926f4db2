package lab

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/measure/process"
)

// A trial is one experiment being carried out on one target.
type trial struct {
	plan
	programs *programSet
	runs     []*variantRuns // one for each variant of the plan
	result   *report.LabResult
}

// variantRuns is what the processes of one variant have given so far.
type variantRuns struct {
	variant
	program  process.Program
	readings []readings // from each process
	stopped  error      // why it is not run again: a skipReason, or a failure
}

func newTrial(e Experiment, programs *programSet, s Settings) *trial {
	p := e.plan(s, programs.target)
	return &trial{plan: p, programs: programs, result: &report.LabResult{
		Experiment: e.Name, Measures: e.Measures,
		GoVersion: programs.version, Arch: programs.arch, Toolchain: programs.label,
		Metrics: map[metric.Name]report.Figure{}, Rows: p.rows(), PublishedFor: p.publishedFor,
		Claims: []report.Claim{}, Advice: []string{}, Skipped: []report.Omission{}, Failed: []report.Omission{},
	}}
}

// prepare builds the variants that can run with free bytes of memory.
func (t *trial) prepare(ctx context.Context, free int64) {
	for _, v := range t.variants {
		runs := &variantRuns{variant: v, stopped: v.obstacle(t.programs.target, free)}
		if runs.stopped == nil {
			runs.program, runs.stopped = t.programs.program(ctx, t.result.Experiment, v.buildMode)
		}
		t.runs = append(t.runs, runs)
	}
}

// obstacle returns the reason to skip a variant, or nil.
func (v variant) obstacle(t *target, free int64) error {
	const addressSpace = 3 * gib // that a 32-bit process can count on
	need := unit.Bytes(float64(v.needs.memory))
	switch arch := t.archOf(v.buildMode); {
	case arch == "":
		return skipReason(fmt.Sprintf("%s/%s runs no 32-bit programs", runtime.GOOS, runtime.GOARCH))
	case v.narrow && arch == t.arch:
		return skipReason("its other figures are for 32 bits already")
	case !t.since(v.needs.release):
		return skipReason(fmt.Sprintf("%s came with %s", v.needs.feature, v.needs.release))
	case runtime.GOMAXPROCS(0) < v.needs.cores:
		return skipReason(fmt.Sprintf("it needs %d cores, and gotoll may use %d", v.needs.cores, runtime.GOMAXPROCS(0)))
	case v.needs.memory > free:
		return skipReason(fmt.Sprintf("it needs about %s of memory, and this machine has %s to give",
			need, unit.Bytes(float64(free))))
	case v.needs.memory > addressSpace && arch == narrowArch():
		return skipReason(fmt.Sprintf("it needs about %s of memory, which is more than 32 bits can address", need))
	}
	return nil
}

// round runs each variant one more time.
func (t *trial) round(ctx context.Context, s Settings) {
	for _, v := range t.runs {
		if v.stopped != nil || v.once && len(v.readings) > 0 || ctx.Err() != nil {
			continue
		}
		got, err := v.measure(ctx, v.program, s, t.result)
		v.readings = append(v.readings, got)
		v.stopped = err
	}
}

// conclude fills in the result. A variant that failed even once gives no
// figures, as those of the processes that survived would be a biased sample.
func (t *trial) conclude() *report.LabResult {
	r := t.result
	for _, v := range t.runs {
		if reason, ok := errors.AsType[skipReason](v.stopped); ok {
			r.Skipped = append(r.Skipped, report.Omission{Variant: v.name, Reason: string(reason)})
			continue
		} else if v.stopped != nil {
			r.Failed = append(r.Failed, report.Omission{Variant: v.name, Reason: v.stopped.Error()})
			continue
		}
		for _, y := range v.yields {
			var samples []float64
			for _, got := range v.readings {
				samples = append(samples, got[y.from])
			}
			r.Metrics[y.name] = y.summarise(samples)
		}
	}
	t.interpret(r)
	return r
}

// interpret adds to a result what follows from its metrics.
func (p plan) interpret(r *report.LabResult) {
	for _, d := range p.derived {
		if value, ok := consult(r.Metrics, d.value); ok && !math.IsNaN(value) && !math.IsInf(value, 0) {
			r.Metrics[d.name] = report.Figure{Value: metric.Value{Value: value, Unit: d.unit, Basis: d.basis}}
		}
	}
	for _, c := range p.claims {
		r.Claims = append(r.Claims, c.judge(r.Metrics))
	}
	r.Verdict = overall(r.Claims)
	for _, advise := range p.advice {
		if sentence, ok := consult(r.Metrics, advise); ok {
			r.Advice = append(r.Advice, sentence)
		}
	}
}
