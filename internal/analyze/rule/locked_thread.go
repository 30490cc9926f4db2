package rule

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

const schedulerMechanism = "The scheduler runs goroutines on threads, each of which needs one of GOMAXPROCS " +
	"processors (Ps). "

func lockedThread() Rule {
	return Rule{
		ID: LockedThread, Fires: "waking a goroutine that is locked to its thread costs much",
		Help: Help{
			Mechanism: schedulerMechanism + "Usually a thread switches to the next goroutine without the kernel's " +
				"help. A goroutine that called runtime.LockOSThread, or is in a callback from C, can run only on its " +
				"own thread. Each time it waits, that thread must give its P away and sleep, and later be woken and " +
				"given a P again. Such a hand-off takes microseconds, against a few hundred nanoseconds for a plain " +
				"switch.",
			Threshold: "There are 1,000 hand-offs at one place, and they take 3% of the CPU or a tenth of the " +
				"elapsed time.",
			Before: "runtime.LockOSThread()\nfor call := range calls { // one wake-up for each call\n\tcall()\n}",
			After: "runtime.LockOSThread()\nfor batch := range batches {\n\tfor _, call := range batch {\n" +
				"\t\tcall()\n\t}\n}",
			Leave: "When a C library or the operating system needs the thread, and the calls cannot be batched.",
		},
		Remedies: handoffRemedies().describe(),
		needs:    []need{needHandoffs}, find: findHandoffs,
	}
}

func handoffRemedies() remedies[*report.Site] {
	return remedies[*report.Site]{{
		id: "batch-locked-calls", when: "A locked goroutine is woken for each small piece of work.",
		advice: "Send it work in batches, or hold LockOSThread only around the calls that need the thread.",
	}}
}

func findHandoffs(e *evidence) (found []finding) {
	const switchesPerHandoff = 20 // a hand-off costs about as much as so many plain switches
	all := e.total(metric.SchedHandoffs)
	plain := e.total(metric.SchedSwitches) - all
	for _, h := range e.subject.SitesOf(report.HandoffSite) {
		n, waited := h.Values[metric.SchedHandoffs], h.Values[metric.SchedHandoffTime]
		share := e.wholeShare(metric.TollScheduler) * switchesPerHandoff * n / (switchesPerHandoff*all + plain)
		ofTime := waited / max(e.total(metric.ProcessWall), waited)
		if n < 1000 || !e.matters(share, worthwhile) && ofTime < 0.1 {
			continue
		}
		e.schedulerExplained = true
		if len(found) > 0 && n < all/5 {
			continue
		}

		f := e.explain(*h.Owner())
		f.take(h, metric.SchedHandoffs, metric.SchedHandoffTime)
		if share >= worthwhile {
			f.costsCPU(share, metric.Modelled)
		} else {
			f.Cost = unit.Seconds(waited) + " of waiting"
			f.stake = ofTime
		}
		f.say("A goroutine that is locked to its thread waits here, and waking the thread takes %s each time: %s.",
			unit.Seconds(waited/n), e.times(n, "hand-off"))
		handoffRemedies().advise(&f, h)
		found = append(found, f)
	}
	return found
}
