package rule

import (
	"fmt"
	"math"
	"sort"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func cpuThrottled() Rule {
	return Rule{
		ID: CPUThrottled, Fires: "the container's CPU quota stops the program",
		Help: Help{
			Mechanism: "A container with a CPU limit may run for so long in each period, usually of 100 ms. Once its " +
				"threads have used that up, the kernel stops them all until the next. The more threads run at once, " +
				"the sooner that is, and the GC marks on every idle P. Go sets GOMAXPROCS from the quota only if go.mod " +
				"says 1.25 or later, and never below 2. The figures are the cgroup's own, from cpu.stat.",
			Threshold: "The kernel stopped it in 5% of the periods and for 50 ms, and it used most of the container's CPU itself.",
			Before:    "./server # 16 cores, a quota of 2", After: "GOMAXPROCS=2 ./server", InShell: true,
			Leave: "In a batch job that is meant to use its quota and no more.",
		},
		Remedies: throttleRemedies().describe(),
		needs:    []need{needQuota}, find: findThrottling,
	}
}

// needQuota goes by the wait probe, as every gotoll that has it also looks for a quota.
func needQuota(e *evidence) string {
	return unless(e.metrics.Has(metric.CPUQuota) || e.Has(model.ProbeWait) && len(e.Inputs) == 0, withProbes)
}

// A throttling is a program that runs into its quota.
type throttling struct {
	quota, used float64 // cores
	procs       int
	byGC        bool // it is stopped in GC cycles, and seldom outside them
}

func (t throttling) fittingProcs() int { return int(math.Ceil(t.quota)) }

func throttleRemedies() remedies[throttling] {
	return remedies[throttling]{{
		id: "fit-gomaxprocs", when: "GOMAXPROCS is above the quota.",
		applies: func(t throttling) bool { return t.procs > t.fittingProcs() },
		advice:  "Set GOMAXPROCS to the quota, so that bursts are spread over the period.",
		detail: func(t throttling) string {
			return fmt.Sprintf("Set GOMAXPROCS=%d, so that bursts are spread over the period.", t.fittingProcs()) +
				when(t.used >= 0.9*t.quota, " It uses all of its quota, so more throughput takes a higher one.")
		},
		next: func(t throttling) step {
			return step{kind: proveSettings, settings: []string{fmt.Sprint("GOMAXPROCS=", t.fittingProcs())}}
		},
	}, {
		id: "collect-less-often", when: "It is stopped in GC cycles, and seldom outside them.",
		applies: func(t throttling) bool { return t.byGC },
		advice:  "Give the GC more room, so that it runs less often; or raise the quota.",
		next:    alwaysStep[throttling](runTune),
	}, {
		id: "raise-quota", when: "It has more work than its quota allows.",
		advice: "Raise the container's CPU limit, or use less CPU.", next: alwaysStep[throttling](measureAgain),
	}}
}

func findThrottling(e *evidence) []finding {
	share, stopped := e.total(metric.CPUThrottledShare), e.total(metric.CPUThrottled)
	cpu := e.total(metric.ProcessCPU)
	if share < 0.05 || stopped < 0.05 || cpu < 0.7*e.total(metric.CPUContainer) {
		return nil
	}
	t := throttling{quota: e.total(metric.CPUQuota), used: cpu / e.total(metric.ProcessWall), procs: e.GOMAXPROCS}
	f := newFinding(nil)
	f.takeTotals(e.metrics, metric.CPUQuota, metric.CPUThrottled, metric.CPUThrottledShare)
	f.Cost, f.stake = unit.Percent(share)+" of periods", share
	if e.subject.Tail != nil && e.subject.Tail.ShareOf(metric.WaitCPU, metric.WaitGC) >= 0.5 {
		f.stake += 1 // it is what the slow requests wait for
	}
	f.say("The kernel stopped the container at its quota of %.3g cores in %s of the periods, for %s over all cores.",
		t.quota, unit.Percent(share), unit.Seconds(stopped))
	f.say("The program used %.2g cores on average%s.", t.used, when(t.procs > 0, fmt.Sprint(", with GOMAXPROCS=", t.procs)))
	if inGC, outside, known := e.throttledByGC(); known {
		t.byGC = inGC >= 3*outside
		f.say("It was stopped in %s of the stretches with a GC cycle, and in %s of the others.", unit.Percent(inGC), unit.Percent(outside))
	}
	throttleRemedies().advise(&f, t)
	return []finding{f}
}

// throttledByGC returns the share of the stretches between polls in which the container was stopped: of those
// during or just after a GC cycle, and of the rest. They are known if there are several of each.
func (e *evidence) throttledByGC() (inGC, outside float64, known bool) {
	const period, several = 100e6, 5 // the kernel counts a stop at the end of its period
	var stretches, stopped [2]float64
	for i := 1; i < len(e.Series); i++ {
		from, to := e.Series[i-1], e.Series[i]
		next := sort.Search(len(e.Cycles), func(n int) bool { return e.Cycles[n].Start+e.Cycles[n].Mark >= from.At-period })
		group := 0
		if next < len(e.Cycles) && e.Cycles[next].Start < to.At {
			group = 1
		}
		stretches[group]++
		if to.Throttled > from.Throttled {
			stopped[group]++
		}
	}
	return stopped[1] / stretches[1], stopped[0] / stretches[0], min(stretches[0], stretches[1]) >= several && stopped[0]+stopped[1] > 0
}
