package rule

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func schedulerChurn() Rule {
	return Rule{
		ID: SchedulerChurn, Fires: "switches between goroutines cost much",
		Help: Help{
			Mechanism: schedulerMechanism + "Each time a goroutine starts, or wakes from waiting for a channel, a " +
				"lock or a timer, it is queued, and an idle thread may be woken to look for it. That costs from a " +
				"few hundred nanoseconds to microseconds. When the work between two switches is as short as that, " +
				"the program mostly runs the scheduler. The finding is at the line where goroutines most often stop " +
				"or start.",
			Threshold: "The scheduler takes 15% of the CPU on behalf of your lines, in a process that keeps a third " +
				"of a core busy.",
			Before: "for _, row := range rows {\n\tout <- row\n}",
			After:  "for batch := range slices.Chunk(rows, 256) {\n\tout <- batch\n}",
			Leave:  "When each item must be passed on at once, and latency matters more than CPU.",
		},
		Remedies: churnRemedies().describe(),
		needs:    []need{needCPU}, find: findChurn,
	}
}

// A churn is a line that makes work for the scheduler.
type churn struct {
	wait wait // what goroutines mostly do there
	rare bool // they are known to switch seldom, so the cost is in the operation itself
}

func churnRemedies() remedies[churn] {
	waits := func(w wait) func(churn) bool { return func(c churn) bool { return c.wait == w } }
	return remedies[churn]{{
		id:      "skip-channel",
		when:    "A channel is used so often that it costs much, though goroutines seldom wait for it.",
		applies: func(c churn) bool { return c.rare && c.wait == onChannel },
		advice:  "Pass batches in place of single items. Where one goroutine both sends and receives, use a slice.",
	}, {
		id: "batch-sends", when: "Goroutines mostly wait on a channel.", applies: waits(onChannel),
		advice: "Send batches in place of single items. A buffer helps too, if the channel has none.",
	}, {
		id: "split-lock", when: "Goroutines mostly wait on a lock.", applies: waits(onLock),
		advice: "Hold the lock for less time, split it by key, or let each goroutine gather its own results and " +
			"merge them once.",
	}, {
		id: "sleep-less", when: "Goroutines mostly sleep for very short times.", applies: waits(sleeping),
		advice: "Sleep less often and for longer. If the sleep is there to poll for something, wait for that on a " +
			"channel or a sync.Cond.",
	}, {
		id: "stop-polling", when: "Goroutines mostly call runtime.Gosched.", applies: waits(yielding),
		advice: "Wait on a channel or a sync.Cond in place of polling, or yield far less often.",
	}, {
		id: "buffer-io", when: "Goroutines mostly wait for input and output.", applies: waits(onIO),
		advice: "Read and write in larger pieces, through bufio.",
	}, {
		id: "range-sequence", when: "The switches are those of iter.Pull.", applies: waits(inPull),
		advice: "Range over the sequence in place of pulling from it.",
	}, {
		id: "fewer-goroutines", when: "Goroutines are started for very small pieces of work.",
		advice: "Give each goroutine more to do: a few workers with a share of the items each, or a plain loop.",
	}}
}

func findChurn(e *evidence) []finding {
	var share, switches float64
	for _, line := range e.unexplained() {
		share += e.share(line.Values, metric.TollScheduler)
		switches += line.Values[metric.SchedSwitches]
	}
	if !e.Has(model.ProbeSched) { // a profile gives most of the scheduler's time to no line
		share = e.wholeShare(metric.TollScheduler)
	}
	// An idle process spends its little CPU on waking up, and has nothing to gain.
	idle := e.total(metric.ProcessCPU) < e.total(metric.ProcessWall)/3
	line := e.top(metric.TollScheduler)
	if e.schedulerExplained || idle || line == nil || e.isExplained(line.At) || !e.matters(share, 0.15) {
		return nil
	}

	f := e.explain(line.At)
	f.costsCPU(share, metric.Modelled)
	f.takeTotals(e.metrics, metric.SchedSwitches)
	c := churn{wait: e.usualWait(line)}
	const littleWork = 50e-6 // seconds between switches
	work := e.total(metric.OwnCPU)
	frequent := work < littleWork*switches
	c.rare = !frequent && e.metrics.Has(metric.SchedSwitches)
	switch {
	case frequent:
		f.say("Goroutines do ≈%s of work between switches (≈%s), and are most often %s here.",
			unit.Seconds(work/switches), e.times(unit.TwoDigits(switches), "switch"), c.wait)
	case c.rare && c.wait == onChannel:
		f.say("Goroutines seldom switch, but their channels cost much even so, most of it here.")
	default:
		f.say("The scheduler works most for this line, where goroutines are most often %s.", c.wait)
	}
	churnRemedies().advise(&f, c)
	return []finding{f}
}

// usualWait returns what goroutines mostly do at a line, weighed by the scheduler's time.
func (e *evidence) usualWait(line *report.Site) wait {
	var waits tally[wait]
	// About half of the scheduler's time is between goroutines, where samples have no line.
	perSwitch := e.wholeShare(metric.TollScheduler) / 2 / max(e.total(metric.SchedSwitches), 1)
	for _, r := range e.Resumes {
		if owner(r.Stack) == line.At.Position() {
			waits.add(waitOf(r.Stack), float64(r.Count)*perSwitch)
		}
	}
	for _, s := range e.cpu[line.At.Position()] {
		if s.part == metric.TollScheduler {
			waits.add(waitOf(s.Stack), s.share)
		}
	}
	return waits.top
}
