// Package rule turns a bill into advice. It is pure: what it knows of the
// source was gathered while recording. Each rule is a file, with its explanation.
package rule

import (
	"cmp"
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A Rule finds one kind of cause.
type Rule struct {
	ID    string
	Fires string // completes "It fires when it matters that…"
	Help

	// lacks says how to get the data that the rule needs, or "" if it has it.
	lacks func(*evidence) string
	find  func(*evidence) []finding
	edits []report.Edit // those that gotoll fix may try for its findings
}

// Help explains a rule, for `gotoll help` and the manual.
type Help struct {
	Mechanism     string // what the runtime does
	Threshold     string
	Before, After string // code, or shell commands
	Leave         string // when to leave it alone
}

// All returns the rules, the most specific first. A line goes to the first rule that explains it.
func All() []Rule {
	return []Rule{
		gcForced(), gcLimitThrash(), goroutinePileup(),
		poolBoxing(), poolNoPut(), poolMisses(), poolOversized(),
		heapGrowth(), gcScanHeavy(), lockedThread(), stackGrowth(),
		largeLocal(), loopInvariant(), growingContainer(), gcAssist(), schedulerChurn(), hotAllocation(),
		gcSmallHeap(), gcHeadroom(), gcLongPause(),
	}
}

// A finding has what is at stake: a share of the CPU, or its like for memory and latency.
type finding struct {
	report.Finding
	stake float64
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
		apply(r.Subjects[i], c, rec, m)
	}
}

func apply(s *report.Subject, c *model.Capture, rec *model.Recording, m Machine) {
	e := newEvidence(s, c, rec)
	var all []finding
	for _, r := range All() {
		found := r.find(e)
		if reason := r.lacks(e); reason != "" && len(found) == 0 {
			s.Skipped = append(s.Skipped, report.Skipped{Rule: r.ID, Reason: reason})
		}
		for _, f := range found {
			f.Rule, f.Edits = r.ID, r.edits
			if f.Try == "" || hasNoEdit(f.Finding, rec, m) {
				f.Try = e.tryEdit()
			}
			all = append(all, f)
		}
	}
	slices.SortStableFunc(all, func(a, b finding) int { return cmp.Compare(b.stake, a.stake) })
	for _, f := range all {
		s.Findings = append(s.Findings, f.Finding)
	}
}

// hasNoEdit reports whether a finding offers gotoll fix, which was seen to have no edit for it.
func hasNoEdit(f report.Finding, rec *model.Recording, m Machine) bool {
	if !OffersFix(f) {
		return false
	}
	source := rec.Sources[f.At.Position()]
	if source != nil && slices.Contains(source.NoEdit, f.Rule) {
		return true
	}
	return m.EditFits != nil && !m.EditFits(f)
}
