package layout

import (
	"cmp"
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// An Annotation is one message for an editor or a diff.
type Annotation struct {
	At      *report.Location // nil if it concerns no line of the user's
	Level   Level
	Rule    string
	Message string
}

// A Level is how grave an annotation is, by SARIF's names.
type Level string

// The levels. An error is something that fails the command.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Note    Level = "note"
)

// The rules of annotations that are no findings.
const (
	budgetRule     = "budget"
	allocationRule = "allocation-rose"
	proofRule      = "proof"
	editRule       = "edit"
)

// Annotations returns the messages of a report, a proof or some fixes, the most important first.
func Annotations(result any) (all []Annotation) {
	switch r := result.(type) {
	case *report.Report:
		all = budgetAnnotations(r.Budgets)
		for _, f := range report.CommonFindings(r.Judged()) {
			all = append(all, findingAnnotations(f.Finding, when(len(r.Subjects) > 1, " in "+f.Subjects[0].Name))...)
		}
	case *report.Proof:
		all = append(budgetAnnotations(r.Budgets), proofAnnotations(r)...)
	case *report.Fixes:
		for _, fix := range where(r.Fixes, func(f *report.Fix) bool { return f.Kept }) {
			all = append(all, Annotation{&fix.At, Warning, editRule, fix.Description + ": " + fix.Reason})
		}
		for _, advice := range r.Advice {
			all = append(all, findingAnnotations(advice.Finding, "")...)
		}
	}
	for i, a := range all {
		if a.At != nil && !a.At.Yours {
			all[i].At, all[i].Message = nil, a.At.Position()+": "+a.Message
		}
	}
	return all
}

func findingAnnotations(f report.Finding, subject string) []Annotation {
	all := []Annotation{{f.At, Warning, string(f.Rule), Join(" ", Capital(f.Cost)+subject+".", f.Summary, f.Why, f.Action)}}
	if f.ChangeAt != nil && f.ChangeAt.Yours {
		all = append(all, Annotation{f.ChangeAt, Note, string(f.Rule), "This is the line to change. " + f.Action})
	}
	return all
}

func budgetAnnotations(checks []report.Check) (all []Annotation) {
	for _, c := range where(checks, isBroken) {
		a := Annotation{Level: Error, Rule: budgetRule, Message: Join(" in ", c.Budget+" is broken", c.Subject) + ": " + c.Summary + "."}
		if len(c.Lines) > 0 {
			a.At, a.Message = &c.Lines[0].At, a.Message+" This line has "+c.Lines[0].Summary+"."
		}
		all = append(all, a)
	}
	return all
}

func proofAnnotations(p *report.Proof) (all []Annotation) {
	for _, c := range where(p.Counts, func(c report.Counted) bool { return c.Verdict == report.Worse || c.Verdict == report.Mixed }) {
		a := Annotation{Level: Error, Rule: allocationRule, Message: c.Name + " allocates more for each operation: " + exactChanges(c.Changes) + "."}
		if c.Budgeted || c.Verdict == report.Mixed {
			a.Level = Warning
		}
		if l := c.Cause(); l != nil {
			a.At, a.Message = l.After, a.Message+" This line has "+exactChanges(l.Changes)+"."
		}
		all = append(all, a)
	}
	verdict := Annotation{Level: Note, Rule: proofRule, Message: Join(". ", fmt.Sprintf("%s: %s", p.Verdict, p.Summary), p.Failure)}
	if p.Verdict == report.Worse {
		verdict.Level = Error
	}
	if len(p.Counts) > 0 {
		return all
	}
	for _, l := range top(brief, p.Lines, 10) {
		if l.After != nil {
			all = append(all, Annotation{l.After, cmp.Or(Level(when(p.Verdict == report.Worse, string(Warning))), Note), proofRule, lineCosts(l)})
		}
	}
	return append(all, verdict)
}

func exactChanges(changes report.Changes) string {
	word := func(name metric.Name, noun string) string {
		before, after := exactPair(changes[name])
		return when(before != after, before+" → "+after+" "+noun)
	}
	return Join(" and ", word(metric.AllocObjects, "objects"), word(metric.AllocBytes, "bytes"))
}
