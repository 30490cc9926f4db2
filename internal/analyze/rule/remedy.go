package rule

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gotoll/internal/core/report"
)

// A remedy is one piece of advice, for the cases C that a rule finds. To add one, add
// it to its rule's list: findings, gotoll fix, the help and the manual all read that.
type remedy[C any] struct {
	id report.RemedyID // stable: users' scripts rely on it

	when    string       // the cases that it is for, in words
	applies func(C) bool // the same, as a test; nil for all that no earlier remedy takes

	advice string         // what to do
	detail func(C) string // the same with the case's names and figures; nil or "" leaves the advice as it is

	changeAt func(C) *report.Location // the line to edit, if it may not be the finding's own
	// needsDeath says that it saves nothing if the result of the call is kept.
	needsDeath bool

	edits []report.Edit // those with which gotoll fix carries it out
	next  func(C) step  // nil for gotoll fix if there are edits, and else for a proof of the user's own edit
}

// remedies are a rule's choices, in order of precedence.
type remedies[C any] []remedy[C]

// choose returns the first remedy that applies to a case.
func (all remedies[C]) choose(c C) (remedy[C], bool) {
	for _, r := range all {
		if r.applies == nil || r.applies(c) {
			return r, true
		}
	}
	return remedy[C]{}, false
}

// advise gives a finding the first remedy that applies to its case, and reports whether one does.
func (all remedies[C]) advise(f *finding, c C) bool {
	r, ok := all.choose(c)
	if !ok {
		return false
	}
	f.Remedy, f.Action, f.Edits = r.id, r.advice, r.edits
	if r.detail != nil {
		f.Action = cmp.Or(r.detail(c), r.advice)
	}
	f.ChangeAt = nil
	if r.changeAt != nil {
		if at := r.changeAt(c); at != nil && (f.At == nil || at.Position() != f.At.Position()) && (!isInTest(at) || isInTest(f.At)) {
			f.ChangeAt = at
		}
	}
	f.next = fixIf(len(r.edits) > 0)
	if r.next != nil {
		f.next = r.next(c)
	}
	return true
}

// isInTest reports whether a place, which may be nil, is in a test. To change a benchmark makes no program faster.
func isInTest(at *report.Location) bool { return at != nil && strings.HasSuffix(at.File, "_test.go") }

// A Remedy describes a piece of advice, for `gotoll help` and the manual.
type Remedy struct {
	ID     report.RemedyID
	When   string
	Advice string
	Edits  []report.Edit
	Rules  []report.RuleID // those that give it; set only by Remedies
}

func (all remedies[C]) describe() []Remedy {
	var described []Remedy
	for _, r := range all {
		described = append(described, Remedy{ID: r.id, When: r.when, Advice: r.advice, Edits: r.edits})
	}
	return described
}

// Remedies returns every remedy once, in the order of their ids.
func Remedies() []Remedy {
	byID := map[report.RemedyID]Remedy{}
	for _, rule := range All() {
		for _, r := range rule.Remedies {
			r.Rules = append(byID[r.ID].Rules, rule.ID)
			byID[r.ID] = r
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b Remedy) int { return cmp.Compare(a.ID, b.ID) })
}
