package rule

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

const schedulerMechanism = "The scheduler runs goroutines (G) on threads (M), each of which needs one of GOMAXPROCS processors (P). "

func lockedThread() Rule {
	return Rule{
		ID: "locked-thread", Fires: "thread hand-offs cost much",
		Help: Help{
			Mechanism: schedulerMechanism + "Usually a thread switches to the next goroutine without the kernel. A goroutine that called runtime.LockOSThread, " +
				"or is in a callback from C, can run only on its own thread. Each time it waits, that thread must give its P away and sleep, and be woken " +
				"and given a P again. That takes microseconds, against some hundred nanoseconds for a plain switch.",
			Threshold: "There are 1,000 hand-offs, and they take 3% of the CPU or a tenth of the time.",
			Before:    "runtime.LockOSThread()\nfor call := range calls { // one wake-up for each call\n\tcall()\n}",
			After:     "runtime.LockOSThread()\nfor batch := range batches {\n\tfor _, call := range batch {\n\t\tcall()\n\t}\n}",
			Leave:     "When a C library or the operating system needs the thread and calls cannot be batched. The lock itself must then stay.",
		},
		lacks: func(e *evidence) string {
			if !e.m.Has(metric.SchedHandoffs) {
				return withProbes
			}
			return ""
		},
		find: findHandoffs,
	}
}

func findHandoffs(e *evidence) (found []finding) {
	for _, h := range e.subject.SitesOf(report.HandoffSite) {
		n, waited := h.Values[metric.SchedHandoffs], h.Values[metric.SchedHandoffTime]
		// A hand-off is tens of times dearer than another switch.
		const dearer = 20
		all := e.m.Of(metric.SchedHandoffs)
		share := e.whole(metric.TollScheduler) * dearer * n / (dearer*all + e.m.Of(metric.SchedSwitches) - all)
		ofTime := waited / max(e.m.Of(metric.ProcessWall), waited)
		if n < 1000 || !e.matters(share, worthwhile) && ofTime < 0.1 {
			continue
		}
		e.schedulerExplained = true
		if len(found) > 0 && n < all/5 {
			continue
		}
		f := e.explain(*h.Owner(), max(share, ofTime))
		f.take(h, metric.SchedHandoffs, metric.SchedHandoffTime)
		if f.Cost = unit.Seconds(waited) + " of waiting"; share >= 0.01 {
			f.costsCPU(share, metric.Modelled)
		}
		f.Summary = fmt.Sprintf("A goroutine that is locked to its thread waits here, and waking the thread takes %s each time: %s.",
			unit.Seconds(waited/n), e.times(n, "hand-off"))
		f.Action = "Send it work in batches, or hold LockOSThread only around the calls that need the thread."
		found = append(found, f)
	}
	return found
}

func schedulerChurn() Rule {
	return Rule{
		ID: "scheduler-churn", Fires: "switches between goroutines cost much",
		Help: Help{
			Mechanism: schedulerMechanism + "Each time a goroutine starts, or waits for a channel or a lock, it is queued, and an idle thread is woken to " +
				"look for it. That costs from a few hundred nanoseconds to microseconds. When the work between two switches is as short as that, " +
				"the program mostly runs the scheduler. The finding is at the line where goroutines most often stop or start.",
			Threshold: "The scheduler takes 15% of the CPU for your lines, in a process that keeps a third of a core busy.",
			Before:    "for _, row := range rows {\n\tout <- row\n}",
			After:     "for batch := range slices.Chunk(rows, 256) {\n\tout <- batch\n}",
			Leave:     "When each item must be passed on at once, and latency matters more than CPU.",
		},
		lacks: needsCPU, find: findChurn,
	}
}

func findChurn(e *evidence) []finding {
	const churning = 0.15
	var share, switches float64
	for _, line := range e.open() {
		share, switches = share+e.share(line.Values, metric.TollScheduler), switches+line.Values[metric.SchedSwitches]
	}
	if !e.Has(model.ProbeSched) { // a profile gives most of the scheduler's time to no line
		share = e.whole(metric.TollScheduler)
	}
	// An idle process spends its little CPU on waking up, and has nothing to gain.
	idle := e.m.Of(metric.ProcessCPU) < e.m.Of(metric.ProcessWall)/3
	line := e.top(metric.TollScheduler)
	if e.schedulerExplained || idle || line == nil || e.explained[line.At.Position()] || !e.matters(share, churning) {
		return nil
	}
	f := e.explain(line.At, share+e.costAt(line, always).toll)
	f.costsCPU(share, metric.Modelled)
	f.takeTotals(e.m, metric.SchedSwitches)
	what, action := e.stopsAt(line)
	f.Summary, f.Action = "Goroutines do little work between switches, and are most often "+what+" here.", action
	if switches > 0 && e.m.Of(metric.OwnCPU)/switches < 50e-6 {
		f.Summary = fmt.Sprintf("Goroutines do ≈%s of work between switches (≈%s), and are most often %s here.", unit.Seconds(e.m.Of(metric.OwnCPU)/switches), e.times(unit.TwoDigits(switches), "switch"), what)
	} else if e.m.Has(metric.SchedSwitches) {
		f.Summary = "Goroutines seldom switch, but their channels and locks cost much even so, most of it here."
		f.Action = "Pass batches in place of single items. Where one goroutine both sends and receives, use a slice."
	}
	return []finding{f}
}

// stopsAt says what goroutines do at a line that makes work for the scheduler, and what to do about it.
func (e *evidence) stopsAt(line *report.Site) (what, action string) {
	kinds := []struct {
		test         func(model.Stack) bool
		what, action string
	}{
		{under("runtime.chan", "runtime.select"), "waiting on a channel", "Send batches in place of single items. A buffer helps too, if the channel has none."},
		{under("sync.(*Mutex)", "sync.(*RWMutex)"), "waiting on a lock", "Hold the lock for less time, split it by key, or let each goroutine gather its own results and merge them once."},
		{under("runtime.Gosched", "time.Sleep"), "yielding", "Wait on a channel or a sync.Cond in place of polling, or yield far less often."},
		{under("internal/poll.", "syscall."), "waiting for input and output", "Read and write in larger pieces, through bufio."},
		{under("iter.Pull"), "in iter.Pull", "Range over the sequence in place of pulling from it."},
		{always, "starting and ending", "Give each goroutine more to do: a few workers with a share of the items each, or a plain loop."},
	}
	weights, best := make([]float64, len(kinds)), len(kinds)-1
	weigh := func(s model.Stack, weight float64) {
		for i, kind := range kinds {
			if kind.test(s) {
				if weights[i] += weight; weights[i] > weights[best] {
					best = i
				}
				return
			}
		}
	}
	for _, r := range e.Resumes {
		if owner(r.Stack) == line.At.Position() {
			weigh(r.Stack, float64(r.Count)/e.m.Of(metric.SchedSwitches)*e.whole(metric.TollScheduler)/2)
		}
	}
	for _, s := range e.cpu[line.At.Position()] {
		if s.part == metric.TollScheduler {
			weigh(s.Stack, s.share)
		}
	}
	return kinds[best].what, kinds[best].action
}
