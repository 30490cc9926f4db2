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
	"gotoll/internal/measure/repeat"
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
// there may be both an error and a tuning. proof.Progress must be set.
func Measure(ctx context.Context, w workload.Workload, o Options, proof prove.Options) (*report.Tuning, error) {
	probed, err := repeat.Build(ctx, w, true, proof.Dir, proof.Notes)
	if err != nil {
		return nil, err
	}
	proof.Progress("recording one run")
	began := time.Now()
	outcome, err := probed.Run(ctx, repeat.Work{Input: proof.Input, Limit: cmp.Or(proof.MaxTime, repeat.Patience)})
	if err != nil {
		return nil, err
	} else if outcome.Failure != "" {
		return nil, fmt.Errorf("nothing can be tuned while the workload fails: %s", outcome.Failure)
	}
	runTime := time.Since(began)
	t, err := newTuner(outcome.Recording, o)
	if err != nil {
		return nil, err
	}
	r := t.predict()
	if t.capture.GCInCode { // no environment can change it
		return r, nil
	}

	candidates := slices.DeleteFunc(t.model.Candidates(o.Budget), func(p pacer.Prediction) bool { return p.Setting == t.model.Observed.Setting })
	if len(candidates) == 0 {
		return r, nil
	}
	n := time.Duration(len(candidates))
	total := cmp.Or(proof.MaxTime, min(max(leastTime, n*runsForVerdict*runTime), mostTime))
	proof.MaxTime, proof.AnyOutput = max(total/n, 5*runTime), true
	show := proof.Progress
	for i, p := range candidates {
		proof.Progress = func(status string) { show(fmt.Sprintf("%v (%d of %d): %s", p.Setting, i+1, n, status)) }
		env := []string{"GOGC=" + p.GOGC()}
		if p.Limit != t.model.Observed.Limit { // some programs choose a limit only if the variable is not set
			env = append(env, "GOMEMLIMIT="+p.GOMEMLIMIT())
		}
		result, err := prove.Run(ctx, prove.WorkTree(w), prove.WithEnv(w, env...), proof)
		if err != nil {
			if result != nil && result.Failure != "" {
				err = fmt.Errorf("%w. %s", err, result.Failure)
			}
			r.Caveats = append(r.Caveats, "The runs were cut short, so the recommendation is the model's.")
			return r, err
		}
		r.Trials = append(r.Trials, t.trialOf(p, result))
		if result.Failure != "" {
			r.Caveats = append(r.Caveats, result.Failure)
		} else if same := result.SameOutput; same != nil && !*same {
			r.Caveats = append(r.Caveats, fmt.Sprintf("The program's output differs under %v; `gotoll prove --env` shows where.", p.Setting))
		}
	}
	slices.SortFunc(r.Trials, func(a, b report.Trial) int {
		return cmp.Compare(a.Predicted[metric.ProcessPeakRSS].After, b.Predicted[metric.ProcessPeakRSS].After)
	})
	t.judge(r)
	var tried []pacer.Setting
	for _, p := range candidates {
		tried = append(tried, p.Setting)
	}
	r.Settings = t.rows(tried...)
	return r, nil
}

func (t *tuner) trialOf(p pacer.Prediction, proof *report.Proof) report.Trial {
	tried := report.Trial{Setting: newSetting(p.Setting), Predicted: report.Changes{}, Measured: report.Changes{}, Pairs: proof.Pairs}
	now := t.current().Metrics
	for name, value := range t.predicted(p).Metrics {
		tried.Predicted[name] = report.NewChange(now[name], value)
	}
	for name, c := range proof.Changes {
		if tried.Predicted[name].Basis != "" || name == metric.ProcessCPU || name == metric.ProcessWall || strings.HasPrefix(string(name), "load.") {
			tried.Measured[name] = c
			tried.Metrics.Put(name, c.After, c.Basis)
		}
	}
	for _, pair := range proof.Runs {
		tried.HighestRSS = max(tried.HighestRSS, pair.After.Values[metric.ProcessPeakRSS])
	}
	switch {
	case proof.Failure != "" || tried.Measured[metric.ProcessCPU].Ratio == nil:
		tried.Note = "failed"
	case t.Budget > 0 && tried.HighestRSS > float64(t.Budget):
		tried.Note = "went over"
	}
	return tried
}
