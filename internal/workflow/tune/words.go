package tune

import (
	"fmt"
	"math"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

// summary says what to do, and what the model expects of it.
func (t *tuner) summary(a pacer.Advice) string {
	budget := unit.Bytes(float64(t.Budget))
	switch {
	case a.Verdict == pacer.CannotFit:
		return t.cannotFit()
	case a.Verdict == pacer.NoGain && t.Budget == 0:
		return fmt.Sprintf("Leave it at %v: tuning would gain nothing. %s", a.Setting, t.whyNoGain())
	case a.Verdict == pacer.NoGain && a.Setting == a.Observed.Setting:
		return fmt.Sprintf("Leave it at %v: it stays inside %s, and tuning would gain nothing there.",
			a.Setting, budget)
	case a.Verdict == pacer.NoGain:
		return fmt.Sprintf("Tuning would gain nothing inside %s. To keep it there, set %v: %s.",
			budget, a.Setting, t.effect(a.Prediction))
	case t.Budget > 0:
		return fmt.Sprintf("To stay inside %s, set %v: %s.", budget, a.Setting, t.effect(a.Prediction))
	case a.Observed.Tight:
		return fmt.Sprintf("GOMEMLIMIT is too near the live heap of %s. Set %v: %s.",
			t.live(), a.Setting, t.effect(a.Prediction))
	}
	return fmt.Sprintf("Set %v: %s.", a.Setting, t.effect(a.Prediction))
}

func (t *tuner) cannotFit() string {
	why := "It cannot fit safely: %s leaves too little room beside a live heap that reaches %s."
	if float64(t.Budget) <= t.model.Live {
		why = "It cannot fit: %s is below its live heap of %s."
	}
	return fmt.Sprintf(why+" Give it %s or more, or keep less alive.",
		unit.Bytes(float64(t.Budget)), t.live(), pacer.Setting{Limit: t.model.LeastBudget()}.GOMEMLIMIT())
}

// live prints the most that was live. It is the figure of the current setting's row, unless a stall inflated that.
func (t *tuner) live() string {
	live := t.current().Metrics[metric.GCLiveMax]
	if t.model.Live < live.Value {
		return "~" + unit.Bytes(t.model.Live)
	}
	return unit.Figure(live.Value, live.Unit, live.Basis)
}

// ifRising warns, beside any advice, of a live heap that had not levelled off.
func (t *tuner) ifRising() string {
	g := t.model.Growth
	if g == nil {
		return ""
	}
	return fmt.Sprintf(" Beware: the live heap kept rising, from %s to %s, so this holds only for a run of this length.",
		unit.Bytes(g.From), unit.Bytes(g.To))
}

func (t *tuner) whyNoGain() string {
	switch run := t.model.Observed; {
	case t.capture.Totals.Of(metric.GCForced) > run.Cycles.Value/2:
		return "The program forces most of its cycles, which no setting stops; remove its calls of runtime.GC."
	case run.Limit > 0:
		return "Its GOMEMLIMIT was kept; give --memory to try another."
	}
	return "More memory would save under 3% of the CPU, or less than the memory is worth."
}

// effect compares a prediction with the run, in the most useful CPU figure that can be trusted.
func (t *tuner) effect(p pacer.Prediction) string {
	run := t.model.Observed
	cpu := fmt.Sprintf("~%s in place of %s",
		unit.Counted(math.Round(p.Cycles.Value), "cycle"), unit.Count(run.Cycles.Value))
	switch {
	case t.model.Busy:
	case run.CPU > 0:
		cpu = change("~", p.CPU/run.CPU, "CPU")
	case run.GCCPU.Value > 0:
		cpu = change("~", p.GCCPU.Value/run.GCCPU.Value, "GC CPU")
	}
	now := t.current().Metrics[metric.ProcessPeakRSS]
	return fmt.Sprintf("%s, and ~%s at the peak against %s now",
		cpu, unit.Bytes(p.RSS.Value), unit.Figure(now.Value, now.Unit, now.Basis))
}

// change words a ratio of after to before.
func change(sign string, ratio float64, what string) string {
	switch {
	case math.Abs(ratio-1) < 0.01:
		return "the same " + what
	case ratio < 1:
		return fmt.Sprintf("%s%s less %s", sign, unit.Percent(1-ratio), what)
	}
	return fmt.Sprintf("%s%s more %s", sign, unit.Percent(ratio-1), what)
}

// caveats says what should temper trust in the model.
func (t *tuner) caveats(a pacer.Advice) []string {
	m, totals := t.model, t.capture.Totals
	list := []string{}
	say := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	if m.Growth != nil {
		say("The live heap kept rising. If the process runs for longer it will need more than any figure here: a higher GOGC " +
			"multiplies the growth, and a GOMEMLIMIT will come to make cycles run back to back. " +
			"Unless it is loading data that it needs, find the leak first; `gotoll report` on the same input says more.")
	}
	if t.grewAfterCycles() {
		say("No cycle saw more than %s live, but the heap was growing. At that rate it reached %s by the end of the run.",
			unit.Bytes(totals.Of(metric.GCLiveMax)), t.live())
	}
	if t.inferred {
		say("The input does not say its settings. %v is inferred from its heap goals; if that is wrong, "+
			"give --ran-with.", m.Observed.Setting)
	}
	if m.Busy && m.Observed.CPU == 0 {
		say("CPU figures are withheld: many pauses took over 2 ms, the sign of a busy or throttled machine, " +
			"which inflates the GC's clocks. Cycles and memory are less affected.")
	} else if m.Busy {
		say("Modelled CPU figures are withheld: the machine was busy, which inflates the GC's clocks. " +
			"Cycles and memory are less affected; for CPU, record again when it is quiet.")
	} else if !totals.Has(metric.ProcessCPU) {
		say("GC CPU is the log's elapsed time, which a busy machine inflates. " +
			"The knee takes the process to keep one core busy.")
	}
	if m.Assumed() {
		say("The input has no RSS, so peak RSS is the heap plus a usual 8 MiB or so. Add any memory from cgo or mmap.")
	}
	if rss := totals.Of(metric.ProcessPeakRSS); rss > 0 && m.Observed.RSS.Value > 1.25*rss {
		say("Part of the heap was never touched, so it took no resident memory. Predicted RSS counts all of it, " +
			"and may be too high.")
	}
	if cycles := m.Observed.Cycles.Value; cycles < pacer.FirmCycles {
		say("Only %s were seen, so figures are ranges. A longer run, or one with GOGC=25, narrows them.",
			unit.Counted(cycles, "cycle"))
	}
	if m.Spiky() {
		say("The live heap is spiky: at least %s, and perhaps ~%s between cycles, so figures are ranges. "+
			"A run with GOGC=25 narrows them.",
			t.live(), unit.Bytes(m.LiveBound))
	}
	if t.Budget > 0 && a.Verdict != pacer.CannotFit && a.Limit < m.LeastLimit() {
		say("The budget is tight, so a low GOGC holds the heap down and GOMEMLIMIT only stops it overshooting. "+
			"With a larger live heap, cycles would run back to back. %s would leave room.",
			pacer.Setting{Limit: m.LeastBudget()}.GOMEMLIMIT())
	}
	if end := t.capture.End; end != nil && end.LostCycles > 0 {
		say("Only the last %s were replayed, and scaled up to the whole; an earlier peak of the heap is not predicted.",
			unit.Counted(float64(len(t.capture.Cycles)), "cycle"))
	}
	if t.capture.GCInCode {
		say("The program sets GOGC itself, so the environment's has no effect and no other setting can be run. " +
			"Make the change in its call of debug.SetGCPercent.")
	}
	if t.capture.GCVaried {
		say("The program changed its GOGC during the run. The modelled rows are for one that keeps a single value, " +
			"so they may disagree with the run.")
	}
	if t.capture.LimitInCode {
		limit, _ := pacer.ParseGOMEMLIMIT(t.capture.GOMEMLIMIT)
		say("The program sets a memory limit of %s itself, which may overrule GOMEMLIMIT. To change that, "+
			"see its call of debug.SetMemoryLimit.", unit.Bytes(float64(limit)))
	}
	if t.capture.Race {
		say("Built with -race, which takes much of the CPU and memory. Measure without it.")
	}
	if end := t.capture.End; end != nil && end.Status != nil && *end.Status != 0 && end.Signal == "" {
		say("The program exited with status %d, so the run may not be a typical one.", *end.Status)
	}
	if t.others > 0 {
		say("This is the subject whose GC cost most, of %d. Choose another with --subject.", t.others+1)
	}
	return list
}
