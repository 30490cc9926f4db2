package tune

import (
	"fmt"
	"slices"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// A trial is a setting that was run against the current one, with the proof of it.
// Whether a setting is better is package prove's to say; tune only chooses among those that are.
type trial struct {
	prediction pacer.Prediction
	goal       metric.Name
	*report.Proof
}

// ruledOut reports whether a run with the setting failed, or went over the budget.
func (t trial) ruledOut() bool { return t.Cause == report.AfterFails || t.Cause == report.OverMemory }

// cost returns the ratio of the goal to the current setting's.
func (t trial) cost() float64 { return t.Ratio(t.goal) }

// harmless reports whether the proof has nothing against the setting.
func (t trial) harmless() bool {
	for _, c := range t.Changes {
		if c.Verdict == report.Worse {
			return false
		}
	}
	return !t.ruledOut()
}

// choose replaces the model's recommendation with the one that some trials support.
// They must be in order of memory, the least first, as r.Trials is.
func (t *tuner) choose(r *report.Tuning, trials []trial) {
	overBudget := t.overBudget(trials)
	best := bestProved(trials)
	gains := best >= 0
	if best < 0 && (t.Budget > 0 || t.model.Observed.Tight) { // a limit that fits is wanted even if it saves nothing
		best = cheapest(trials, r.Recommended, trial.harmless)
	}
	if best < 0 && overBudget { // the current setting is no choice, so another may cost something
		best = cheapest(trials, r.Recommended, func(t trial) bool { return !t.ruledOut() })
	}

	budget := unit.Bytes(float64(t.Budget))
	switch {
	case best < 0 && overBudget:
		r.Verdict, r.Recommended = string(pacer.CannotFit), nil
		r.Summary = fmt.Sprintf("It does not fit: each setting that was run failed or went over %s. "+
			"Give it more, or keep less alive.", budget)
		return
	case best < 0:
		r.Verdict, r.Recommended = string(pacer.NoGain), &r.Current
		r.Summary = fmt.Sprintf("Leave it at %v: no other setting was shown to be better.%s",
			t.model.Observed.Setting, ifNoisy(trials))
		return
	}
	r.Verdict, r.Recommended = string(pacer.Change), &r.Trials[best].Setting
	setting := fmt.Sprintf("%s. Measured: %s.", r.Recommended.Words(), trials[best].measured())
	switch {
	case t.Budget == 0:
		r.Summary = "Set " + setting
	case gains || overBudget || t.model.Observed.Tight:
		r.Summary = fmt.Sprintf("To stay inside %s, set %s", budget, setting)
	default:
		r.Verdict = string(pacer.NoGain)
		r.Summary = fmt.Sprintf("To keep it inside %s, set %s%s", budget, setting, ifNoisy(trials))
	}
}

// overBudget reports whether the current setting broke the budget, in the recording or in any proof.
func (t *tuner) overBudget(trials []trial) bool {
	peak := t.model.Observed.RSS.Value
	for _, tried := range trials {
		for _, pair := range tried.Runs {
			peak = max(peak, pair.Before.Values[metric.ProcessPeakRSS])
		}
	}
	return t.Budget > 0 && peak > float64(t.Budget)
}

// bestProved returns the index of the best trial that was proved better, or -1.
// Of two, the one that takes more memory must save a worthwhile share more.
func bestProved(trials []trial) int {
	best := -1
	for i, t := range trials {
		if t.Verdict == report.Better && (best < 0 || t.cost() < trials[best].cost()-pacer.Worthwhile) {
			best = i
		}
	}
	return best
}

// cheapest returns the index of an acceptable trial, or -1: the model's own
// choice if that is one, as the runs have settled no order, or else the one that costs least.
func cheapest(trials []trial, modelled *report.Setting, acceptable func(trial) bool) int {
	best := -1
	for i, t := range trials {
		switch {
		case !acceptable(t):
		case modelled != nil && modelled.Same(newSetting(t.prediction.Setting)) && t.Verdict != report.Worse:
			return i
		case best < 0 || t.cost() < trials[best].cost():
			best = i
		}
	}
	return best
}

// ifNoisy says what to do if a trial seemed to save, short of proof.
func ifNoisy(trials []trial) string {
	seemsToSave := func(t trial) bool {
		return !t.ruledOut() && t.Changes[t.goal].Verdict == report.Inconclusive && t.cost() <= 1-pacer.Worthwhile
	}
	if slices.ContainsFunc(trials, seemsToSave) {
		return " There may be a gain, but the runs were too few or too noisy to tell; raise --max-time."
	}
	return ""
}

// measured quotes the changes that the proof settled, and the peak of memory.
func (t trial) measured() string {
	settled := func(name metric.Name) bool {
		return t.Changes[name].Verdict == report.Better || t.Changes[name].Verdict == report.Worse
	}
	text := "no clear change in CPU"
	switch {
	case settled(metric.ProcessCPU):
		text = change("", t.Ratio(metric.ProcessCPU), "CPU")
	case settled(metric.ProcessWall):
		text += ", " + change("", t.Ratio(metric.ProcessWall), "time")
	}
	if settled(metric.LoadP99) {
		text += ", " + change("", t.Ratio(metric.LoadP99), "p99 latency")
	}
	if rss, ok := t.Changes[metric.ProcessPeakRSS]; ok {
		text += fmt.Sprintf(", and %s at the peak against %s now", unit.Bytes(rss.After), unit.Bytes(rss.Before))
	}
	return text
}
