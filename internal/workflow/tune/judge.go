package tune

import (
	"fmt"
	"slices"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// judge replaces the model's recommendation with the one that the trials
// support. They must be in order of memory, the least first.
func (t *tuner) judge(r *report.Tuning) {
	run := t.model.Observed
	mustChange := run.Tight || t.Budget > 0 && run.RSS.Value > float64(t.Budget)
	best := proved(r.Trials)
	if best == nil && (mustChange || t.Budget > 0) { // a limit is wanted even if it saves nothing
		best = passable(r.Trials, r.Recommended, mustChange)
	}

	budget := unit.Bytes(float64(t.Budget))
	r.Verdict, r.Recommended = string(pacer.Change), nil
	switch {
	case best == nil && mustChange && t.Budget > 0:
		r.Verdict = string(pacer.CannotFit)
		r.Summary = fmt.Sprintf("It does not fit: each setting that was run failed or went over %s. Give it more, or keep less alive.", budget)
	case best == nil:
		r.Verdict, r.Recommended = string(pacer.NoGain), &r.Current
		r.Summary = fmt.Sprintf("Leave it at %v: no other setting was shown to save CPU.%s", run.Setting, ifNoisy(r.Trials))
	case t.Budget == 0:
		r.Summary = fmt.Sprintf("Set %s. Measured: %s.", best.Words(), measured(*best))
	case mustChange || saves(*best):
		r.Summary = fmt.Sprintf("To stay inside %s, set %s. Measured: %s.", budget, best.Words(), measured(*best))
	default:
		r.Verdict = string(pacer.NoGain)
		r.Summary = fmt.Sprintf("To keep it inside %s, set %s. Measured: %s.%s", budget, best.Words(), measured(*best), ifNoisy(r.Trials))
	}
	if best != nil {
		r.Recommended = &best.Setting
	}
}

// proved returns the trial that was shown to be best, if any. More memory must buy a worthwhile saving.
func proved(trials []report.Trial) (best *report.Trial) {
	for i, t := range trials {
		if t.Note == "" && (saves(t) || frees(t)) && (best == nil || cpuRatio(t) < cpuRatio(*best)-pacer.Worthwhile) {
			best = &trials[i]
		}
	}
	return best
}

// passable returns the model's choice if the runs have nothing against it, and otherwise the cheapest that fitted.
func passable(trials []report.Trial, modelled *report.Setting, mustChange bool) (best *report.Trial) {
	for i, t := range trials {
		switch {
		case t.Note != "" || costs(t) && !mustChange:
		case modelled != nil && t.Same(*modelled):
			return &trials[i]
		case best == nil || cpuRatio(t) < cpuRatio(*best):
			best = &trials[i]
		}
	}
	return best
}

func cpuRatio(t report.Trial) float64 { return *t.Measured[metric.ProcessCPU].Ratio }

// saves reports whether a trial's saving is worthwhile and beyond the noise.
func saves(t report.Trial) bool {
	high := t.Measured[metric.ProcessCPU].High
	return high != nil && *high < 1 && cpuRatio(t) <= 1-pacer.Worthwhile
}

// costs reports whether a trial's loss is beyond the noise.
func costs(t report.Trial) bool {
	low := t.Measured[metric.ProcessCPU].Low
	return low != nil && *low > 1 && cpuRatio(t) >= 1+pacer.Worthwhile
}

// frees reports whether a trial halves the memory for no more CPU.
func frees(t report.Trial) bool {
	memory := t.Measured[metric.ProcessPeakRSS].Ratio
	return memory != nil && *memory < 0.5 && cpuRatio(t) < 1+pacer.Worthwhile
}

// ifNoisy says what to do if a trial seemed to save, short of proof.
func ifNoisy(trials []report.Trial) string {
	if slices.ContainsFunc(trials, func(t report.Trial) bool { return t.Note == "" && cpuRatio(t) <= 1-pacer.Worthwhile }) {
		return " There may be a gain, but the runs were too few or too noisy to tell; raise --max-time."
	}
	return ""
}

// measured quotes a change in CPU only if it is beyond the noise.
func measured(t report.Trial) string {
	text := "no clear change in CPU"
	if saves(t) || costs(t) {
		text = change("", cpuRatio(t), "CPU")
	}
	if rss, ok := t.Measured[metric.ProcessPeakRSS]; ok {
		text += fmt.Sprintf(", and %s at the peak against %s now", unit.Bytes(rss.After), unit.Bytes(rss.Before))
	}
	return text
}
