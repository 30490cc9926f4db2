// Package rule is the last step of analysis: it reads a subject's bill and gives
// it findings. Each rule is a file that holds its explanation, its search and its
// remedies. The package is pure: what it knows of the source was gathered while recording.
package rule

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// The ids of the rules. Users' scripts rely on them.
const (
	CPUThrottled     report.RuleID = "cpu-throttled"
	GCAssist         report.RuleID = "gc-assist"
	GCForced         report.RuleID = "gc-forced"
	GCHeadroom       report.RuleID = "gc-headroom"
	GCLimitThrash    report.RuleID = "gc-limit-thrash"
	GCLongPause      report.RuleID = "gc-long-pause"
	GCScanHeavy      report.RuleID = "gc-scan-heavy"
	GCSmallHeap      report.RuleID = "gc-small-heap"
	GoroutinePileup  report.RuleID = "goroutine-pileup"
	GrowingContainer report.RuleID = "growing-container"
	HeapGrowth       report.RuleID = "heap-growth"
	HeapRetained     report.RuleID = "heap-retained"
	HotAllocation    report.RuleID = "hot-allocation"
	LargeLocal       report.RuleID = "large-local"
	LockContention   report.RuleID = "lock-contention"
	LockedThread     report.RuleID = "locked-thread"
	LoopInvariant    report.RuleID = "loop-invariant"
	MemoryOverhead   report.RuleID = "memory-overhead"
	OutOfMemory      report.RuleID = "out-of-memory"
	PoolBoxing       report.RuleID = "pool-boxing"
	PoolMisses       report.RuleID = "pool-misses"
	PoolNoPut        report.RuleID = "pool-no-put"
	PoolOversized    report.RuleID = "pool-oversized"
	SchedulerChurn   report.RuleID = "scheduler-churn"
	SlowRequests     report.RuleID = "slow-requests"
	StackGrowth      report.RuleID = "stack-growth"
)

// All returns the rules in the order in which they run, the most specific first.
// A line goes to the first rule that explains it.
func All() []Rule {
	return []Rule{
		outOfMemory(), gcForced(), gcLimitThrash(), goroutinePileup(),
		cpuThrottled(), slowRequests(), lockContention(),
		poolBoxing(), poolNoPut(), poolMisses(), poolOversized(),
		heapGrowth(), gcScanHeavy(), heapRetained(), lockedThread(), stackGrowth(),
		largeLocal(), loopInvariant(), growingContainer(), gcAssist(), schedulerChurn(), hotAllocation(),
		gcSmallHeap(), gcHeadroom(), gcLongPause(), memoryOverhead(),
	}
}

// A Rule finds one kind of cause. For each subject it ends as fired, clean or skipped.
type Rule struct {
	ID    report.RuleID
	Fires string // what it finds, in a few words
	Help
	// Remedies are those that its findings can have.
	Remedies []Remedy

	needs []need
	find  func(*evidence) []finding
	// edits are tried by gotoll fix at each of its findings, beside those of the finding's remedy.
	// The remedy is chosen from samples, and the code may still fit an edit that they did not suggest.
	edits []report.Edit
}

// Help explains a rule, for `gotoll help` and the manual.
type Help struct {
	Mechanism     string // what the runtime does
	Threshold     string // when the rule fires
	Before, After string // an example of the fault and its repair
	InShell       bool   // the example is shell commands, and not Go
	Leave         string // when to leave the fault alone
}

// Machine is what advice needs to know of the machine on which it is given. The zero value knows nothing.
type Machine struct {
	// Home is the user's home folder, which a recorded command spells as ~.
	Home string
	// EditFits reports whether one of a finding's edits may fit its line. If it is nil, any may.
	EditFits func(report.Finding) bool
}

// Advise gives each subject of r, the bill of rec, its findings and its skipped rules.
func Advise(r *report.Report, rec *model.Recording, m Machine) {
	for i, c := range rec.Captures {
		advise(r.Subjects[i], c, rec, m)
	}
}

func advise(s *report.Subject, c *model.Capture, rec *model.Recording, m Machine) {
	e := newEvidence(s, c, rec.Sources)
	guide := guide{rec: rec, built: c.Built, timed: c.Totals.Has(metric.LoadP99), Machine: m}
	var all []finding
	for _, r := range All() {
		// A rule may find something in less data than it needs to call a subject clean.
		found := r.find(e)
		if reason := e.lacks(r.needs); reason != "" && len(found) == 0 {
			s.Skipped = append(s.Skipped, report.Skipped{Rule: r.ID, Reason: reason})
		}
		for _, f := range found {
			f.Rule = r.ID
			f.Edits = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.edits, f.Edits))))
			guide.addNextStep(&f)
			all = append(all, f)
		}
	}
	slices.SortStableFunc(all, func(a, b finding) int { return cmp.Compare(b.stake, a.stake) })
	for _, f := range all {
		s.Findings = append(s.Findings, f.Finding)
	}
}
