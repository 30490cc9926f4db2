package rule

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A need is some data without which a rule cannot call a subject clean.
// It returns "" if the evidence has that data, and else the way to get it.
type need func(*evidence) string

// lacks returns the way to meet the first of some needs that is not met, or "".
func (e *evidence) lacks(needs []need) string {
	for _, need := range needs {
		if reason := need(e); reason != "" {
			return reason
		}
	}
	return ""
}

// unless returns a reason for skipping a rule, unless its need is met.
func unless(met bool, reason string) string {
	if met {
		return ""
	}
	return reason
}

const withProbes = "it needs probes: give `gotoll run` the program's package"

func needPools(e *evidence) string { return unless(e.Has(model.ProbePool), withProbes) }

func needHandoffs(e *evidence) string { return unless(e.metrics.Has(metric.SchedHandoffs), withProbes) }

func needGoroutines(e *evidence) string {
	isOnlyCount := e.From(model.Scrape) && len(e.Goroutines) == 0
	if !e.metrics.Has(metric.GoroutineAlive) || isOnlyCount {
		return "it needs goroutines: use `gotoll run` on the program's package, or add a goroutine dump"
	}
	return unless(e.subject.Unread.Missing == 0,
		"some goroutines' stacks could not be read: give the dump whole, as Go wrote it")
}

func needCPU(e *evidence) string {
	if !e.Has(model.ProbeCPU) {
		return "it needs CPU samples: use `gotoll run` on the program's package, or add a CPU profile"
	}
	return unless(e.total(metric.CPUSamples) >= fewSamples, "the run was too short: give it a second of CPU or more")
}

// needStacks is for rules that can go by bytes when there are no CPU samples.
func needStacks(e *evidence) string {
	if e.Has(model.ProbeCPU) {
		return needCPU(e)
	}
	return unless(e.Has(model.ProbeAlloc),
		"it needs call stacks: use `gotoll run` on the program's package, or add a heap profile")
}

const withSource = "it needs the source, type-checked: give `gotoll run` the program's package, without --no-source"

func needSource(e *evidence) string {
	if len(e.sources) == 0 && e.Revision.Digests != nil && len(e.costlyLines()) > 0 {
		return "it needs the source: run `gotoll report` on this recording in the program's module"
	}
	for _, at := range e.costlyLines() {
		if source := e.sources[at.Position()]; source == nil || source.Facts == nil {
			return withSource
		}
	}
	return unless(e.hasCPU(), withProbes)
}

// needText is for the lines that do much work of their own. Only their text tells whether they need facts.
func needText(e *evidence) string {
	for _, line := range e.subject.SitesOf(report.LineSite) {
		if e.matters(line.Values[metric.OwnShare], 2*worthwhile) && e.sources[line.At.Position()] == nil {
			return withSource
		}
	}
	return ""
}

// needSeveralCycles is for rules that weigh cycles. Only their timing can do that for a log, as it has no CPU time.
func needSeveralCycles(e *evidence) string {
	if reason := needCycles(e); reason != "" {
		return reason
	}
	return unless(e.metrics.Has(metric.ProcessCPU) || len(e.Cycles) == 0 || len(e.Cycles) >= leastCycles,
		"it needs five GC cycles or more: give a longer log, or use `gotoll run`")
}

func needCycles(e *evidence) string {
	hasEach := len(e.Cycles) > 0 || e.total(metric.GCCycles) == 0
	return unless(e.metrics.Has(metric.GCCycles) && hasEach,
		"it needs each GC cycle: use `gotoll run`, or add a log made with GODEBUG=gctrace=1")
}
