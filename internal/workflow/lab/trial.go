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
)

// A trial is one experiment on one target.
type trial struct {
	plan
	workshop *workshop
	result   *report.LabResult
	// By the index of the variant:
	readings [][]readings // from each process
	stopped  []error      // why it is not run again
}

func newTrial(e Experiment, w *workshop, s Settings) *trial {
	p := e.plan(s, w.target)
	return &trial{
		plan: p, workshop: w, readings: make([][]readings, len(p.variants)), stopped: make([]error, len(p.variants)),
		result: &report.LabResult{
			Experiment: e.Name, Measures: e.Measures, GoVersion: w.version, Arch: w.arch, Toolchain: w.label,
			Metrics: map[metric.Name]report.Figure{}, Rows: p.rows(), PublishedFor: p.publishedFor,
			Claims: []report.Claim{}, Advice: []string{}, Skipped: []report.Omission{}, Failed: []report.Omission{},
		},
	}
}

// prepare builds the variants that can run with free bytes of memory.
func (t *trial) prepare(ctx context.Context, free int64) {
	for i, v := range t.variants {
		if t.stopped[i] = v.obstacle(t.workshop.target, free); t.stopped[i] == nil {
			_, t.stopped[i] = t.workshop.program(ctx, t.result.Experiment, v.flavour)
		}
	}
}

func (v variant) obstacle(t *target, free int64) error {
	const addressSpace = 3 * gib // that a 32-bit process can count on
	need := unit.Bytes(float64(v.needs.memory))
	switch arch := t.archOf(v.flavour); {
	case arch == "":
		return unable(fmt.Sprintf("%s/%s runs no 32-bit programs", runtime.GOOS, runtime.GOARCH))
	case v.narrow && arch == t.arch:
		return unable("its other figures are for 32 bits already")
	case !t.since(v.needs.release):
		return unable(fmt.Sprintf("%s came with %s", v.needs.feature, v.needs.release))
	case runtime.GOMAXPROCS(0) < v.needs.cores:
		return unable(fmt.Sprintf("it needs %d cores, and gotoll may use %d", v.needs.cores, runtime.GOMAXPROCS(0)))
	case v.needs.memory > free:
		return unable(fmt.Sprintf("it needs about %s of memory, and this machine has %s to give", need, unit.Bytes(float64(free))))
	case v.needs.memory > addressSpace && arch == narrowArch():
		return unable(fmt.Sprintf("it needs about %s of memory, which is more than 32 bits can address", need))
	}
	return nil
}

// round runs each variant one more time.
func (t *trial) round(ctx context.Context, s Settings) {
	for i, v := range t.variants {
		if t.stopped[i] != nil || v.once && len(t.readings[i]) > 0 || ctx.Err() != nil {
			continue
		}
		program, _ := t.workshop.program(ctx, t.result.Experiment, v.flavour)
		got, err := v.measure(ctx, program, s, t.result)
		t.readings[i], t.stopped[i] = append(t.readings[i], got), err
	}
}

// conclude fills in the result. A variant that failed even once gives no
// figures, as those of the processes that survived would be a biased sample.
func (t *trial) conclude() *report.LabResult {
	r := t.result
	for i, v := range t.variants {
		if reason, ok := errors.AsType[unable](t.stopped[i]); ok {
			r.Skipped = append(r.Skipped, report.Omission{Variant: v.name, Reason: string(reason)})
			continue
		} else if t.stopped[i] != nil {
			r.Failed = append(r.Failed, report.Omission{Variant: v.name, Reason: t.stopped[i].Error()})
			continue
		}
		for _, y := range v.yields {
			var samples []float64
			for _, got := range t.readings[i] {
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
