package rule

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func gcLongPause() Rule {
	return Rule{
		ID: GCLongPause, Fires: "the GC's pauses are long",
		Help: Help{
			Mechanism: "A cycle stops the world twice, to start marking and to end it. The work in each pause takes " +
				"tens of microseconds, whatever the heap's size. But a pause lasts until the last goroutine has " +
				"stopped. So it is long when a thread gets no core, as under a container's CPU quota, or when a " +
				"goroutine cannot be preempted: in a very large copy, in assembly, or in a loop without calls under " +
				"GODEBUG=asyncpreemptoff=1.",
			Threshold: "One pause takes 10 ms. If the machine was busy, it must take 50 ms. If that is not known, it " +
				"must take 50 ms, or one cycle in twenty, and at least three, must have a pause of 10 ms.",
			Before: "copy(dst, src) // a gigabyte, which cannot be interrupted",
			After:  "for i := 0; i < len(src); i += 1 << 20 {\n\tcopy(dst[i:], src[i:min(i+1<<20, len(src))])\n}",
			Leave:  "In a batch job, where nobody waits for a single answer.",
		},
		Remedies: pauseRemedies().describe(),
		needs:    []need{needCycles}, find: findLongPauses,
	}
}

// longPauses sums up the cycles that have a long pause. Times are seconds.
type longPauses struct {
	cycles, total, longest float64
	procs                  int64 // GOMAXPROCS in the last of them
	// starved says that the threads may have waited for a core long enough to explain the pauses.
	starved bool
}

func pauseRemedies() remedies[longPauses] {
	return remedies[longPauses]{{
		id: "raise-cpu-quota", when: "GOMAXPROCS is 1, so a pause waits for no other goroutine.",
		applies: func(p longPauses) bool { return p.procs == 1 },
		advice: "Give the process a whole core: raise or remove its container's CPU limit (nr_throttled in cpu.stat " +
			"shows whether that binds), or move other work off the machine. Check too that it is not swapped out.",
		next: alwaysStep[longPauses](measureAgain),
	}, {
		id: "lower-gomaxprocs", when: "The threads waited for cores, or it is not known whether they did.",
		applies: func(p longPauses) bool { return p.starved },
		advice: "Check that GOMAXPROCS is no more than the cores that the process really gets. " +
			"If so, cut very large copies into pieces, and drop asyncpreemptoff.",
		next: func(p longPauses) step {
			return step{kind: proveSettings, settings: []string{fmt.Sprint("GOMAXPROCS=", max(p.procs/2, 1))}}
		},
	}, {
		id: "allow-preemption", when: "The threads had their cores, so some goroutine did not stop when asked.",
		advice: "Let every goroutine be interrupted: cut very large copies into pieces, and drop " +
			"GODEBUG=asyncpreemptoff=1 if it is set.",
	}}
}

func findLongPauses(e *evidence) []finding {
	const long, certain = 0.010, 0.050
	var p longPauses
	for _, c := range e.Cycles {
		if pause := float64(max(c.Pause1, c.Pause2)) / 1e9; pause >= long {
			p.cycles++
			p.total += pause
			p.longest = max(p.longest, pause)
			p.procs = c.Procs
		}
	}
	if p.cycles == 0 || e.Kind == model.Benchmark {
		return nil
	}
	// Waiting for a core explains as much pause as there was waiting.
	queued, known := e.metrics[metric.ProcessQueued]
	p.starved = !known || queued.Value > p.total/2
	byChance := p.cycles < max(float64(len(e.Cycles))/20, 3)
	if known {
		byChance = p.starved || e.metrics.Busy()
	}
	if byChance && p.longest < certain {
		return nil
	}

	logged := float64(e.Cycles[len(e.Cycles)-1].Start-e.Cycles[0].Start) / 1e9
	span := max(e.total(metric.ProcessWall), logged, p.total)
	f := newFinding(nil)
	f.stake = max(p.total/span, min(p.longest, 0.3)) // 100 ms weighs as much as 10% of the CPU
	f.takeTotals(e.metrics, metric.GCPauseMax, metric.GCPauseTotal)
	f.Cost = "pauses of up to " + unit.Seconds(p.longest)
	cause := ", waiting for some goroutine to stop."
	if p.procs == 1 {
		cause = ". With one P there is no other goroutine to wait for, so the thread itself probably got no CPU."
	}
	f.say("In %s of %s the world stood still for over 10 ms%s",
		unit.Count(p.cycles), unit.Counted(float64(len(e.Cycles)), "cycle"), cause)
	pauseRemedies().advise(&f, p)
	return []finding{f}
}
