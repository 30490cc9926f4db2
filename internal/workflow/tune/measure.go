package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/prove"
)

// By default the runs take a minute, or for a slow workload what verdicts take, up to ten.
const (
	leastTime, mostTime = time.Minute, 10 * time.Minute
	runsForVerdict      = 40
)

// Measure records a workload, proves the model's best settings against the
// current one, and recommends from what was measured. If it is interrupted
// there may be both an error and a tuning. proofs.Progress must be set.
func Measure(ctx context.Context, w workload.Workload, o Options, proofs prove.Options) (*report.Tuning, error) {
	_, recorded, err := prove.Record(ctx, w, proofs)
	if err != nil {
		return nil, err
	}
	t, err := newTuner(recorded.Recording, o)
	if err != nil {
		return nil, err
	}
	r := t.predict()
	candidates := t.model.Candidates(o.Budget)
	if proofs.Latency {
		candidates = t.latencyCandidates(candidates)
	}
	candidates = slices.DeleteFunc(candidates, func(p pacer.Prediction) bool {
		return p.Setting == t.model.Observed.Setting
	})
	if len(candidates) == 0 || t.capture.GCInCode { // no environment overrules the code
		return r, nil
	}

	n := time.Duration(len(candidates))
	total := cmp.Or(proofs.MaxTime, min(max(leastTime, n*runsForVerdict*recorded.Elapsed), mostTime))
	proofs.MaxTime = max(total/n, 5*recorded.Elapsed)
	proofs.Criteria = t.criteria(proofs.Criteria)
	show := proofs.Progress
	var trials []trial
	for i, p := range candidates {
		proofs.Progress = func(status string) { show(fmt.Sprintf("%v (%d of %d): %s", p.Setting, i+1, n, status)) }
		proof, err := prove.Try(ctx, w, t.candidate(p.Setting), proofs)
		if err != nil {
			if proof != nil && proof.Failure != "" {
				err = fmt.Errorf("%w. %s", err, proof.Failure)
			}
			t.addTrials(r, trials)
			r.Caveats = append(r.Caveats, "The runs were cut short, so the recommendation is the model's.")
			return r, err
		}
		trials = append(trials, trial{p, proofs.Goal(), proof})
	}
	t.conclude(r, trials)
	return r, nil
}

// latencyCandidates adds the roomiest settings that fit. The model does not predict latency, and a tail
// gets shorter only once under a hundredth of the requests meet a cycle, which may be far past the knee.
func (t *tuner) latencyCandidates(candidates []pacer.Prediction) []pacer.Prediction {
	for _, percent := range []int{400, 1600} {
		p := t.model.Predict(pacer.Setting{Percent: percent, Limit: t.model.Observed.Limit})
		room := cmp.Or(float64(t.Budget), 4*t.model.Observed.RSS.Value+64<<20)
		isNew := !slices.ContainsFunc(candidates, func(other pacer.Prediction) bool { return other.Setting == p.Setting })
		if isNew && !p.Tight && !p.Unbounded && p.RSS.High <= room && percent > t.model.Observed.Percent {
			candidates = append(candidates, p)
		}
	}
	return candidates
}

// criteria are those of gotoll prove, but let a setting that gains spend memory, up to any budget.
// A program's output may depend on its collections, so a difference only gets a note.
func (t *tuner) criteria(c prove.Criteria) prove.Criteria {
	c.Memory, c.AnyOutput = cmp.Or(t.Budget, prove.AnyMemory), true
	return c
}

func (t *tuner) candidate(s pacer.Setting) prove.Candidate {
	if s.Limit == t.model.Observed.Limit { // some programs choose a limit only if the variable is not set
		return prove.Env("GOGC=" + s.GOGC())
	}
	return prove.Env("GOGC="+s.GOGC(), "GOMEMLIMIT="+s.GOMEMLIMIT())
}

// conclude turns the model's tuning into the one that some trials support.
func (t *tuner) conclude(r *report.Tuning, trials []trial) {
	slices.SortFunc(trials, func(a, b trial) int { return cmp.Compare(a.prediction.RSS.Value, b.prediction.RSS.Value) })
	t.addTrials(r, trials)
	t.choose(r, trials)
	r.Summary += t.ifRising()
	var tried []pacer.Setting
	for _, each := range trials {
		tried = append(tried, each.prediction.Setting)
	}
	r.Settings = t.rows(tried...)
}

// addTrials gives a tuning a row for each trial, and the notes on them.
func (t *tuner) addTrials(r *report.Tuning, trials []trial) {
	for _, tried := range trials {
		r.Trials = append(r.Trials, t.trialRow(tried))
		if tried.Failure != "" {
			r.Caveats = append(r.Caveats, tried.Failure)
		} else if tried.OutputDiffers() {
			r.Caveats = append(r.Caveats, fmt.Sprintf("The program's output differs under %v; `gotoll prove --env` shows where.",
				tried.prediction.Setting))
		}
	}
}

// trialRow puts what was measured beside what was predicted.
func (t *tuner) trialRow(tried trial) report.Trial {
	row := report.Trial{
		Setting: newSetting(tried.prediction.Setting), Verdict: tried.Verdict,
		Predicted: report.Changes{}, Measured: report.Changes{}, Pairs: tried.Pairs, HighestRSS: tried.HighestPeak(),
	}
	now := t.current().Metrics
	for name, value := range t.predicted(tried.prediction).Metrics {
		row.Predicted[name] = report.NewChange(now[name], value)
	}
	for name, c := range tried.Changes {
		_, predicted := row.Predicted[name]
		if predicted || name == metric.ProcessCPU || name == metric.ProcessWall || strings.HasPrefix(string(name), "load.") {
			row.Measured[name] = c
			row.Metrics.Put(name, c.After, c.Basis)
		}
	}
	switch {
	case tried.Cause == report.AfterFails:
		row.Note = "failed"
	case tried.Cause == report.OverMemory:
		row.Note = "went over"
	case tried.Verdict == report.Worse:
		row.Note = "worse"
	}
	return row
}
