package pipeline

import (
	"slices"

	"gotoll/internal/analyze/diff"
	"gotoll/internal/analyze/rule"
	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Leads returns the lines at which an edit may spare some allocation, given a capture and its subject.
func Leads(s *report.Subject, c *model.Capture) []report.Lead { return rule.Leads(s, c) }

// Lifetimes returns how long the objects of each line were measured to live. files is as in a [Source].
func Lifetimes(subjects []*report.Subject, files map[string]string) (all []rewrite.Lifetime) {
	if len(files) == 0 {
		return nil
	}
	for _, line := range diff.Sum(subjects).SitesOf(report.LineSite) {
		if line.Values[metric.AllocObjects] > 0 {
			all = append(all, rewrite.Lifetime{File: files[line.At.File], Line: line.At.Line, Lifetime: line.Lifetime()})
		}
	}
	return all
}

// SmallHeapRule is the rule that the edit heap-floor answers.
const SmallHeapRule = rule.GCSmallHeap

// IsOnLiveMemory reports whether a finding is about memory that stays live.
func IsOnLiveMemory(f report.Finding) bool {
	return f.Rule == rule.HeapGrowth || f.Rule == rule.HeapRetained
}

// LacksHolder reports whether a subject has such a finding that does not name its holder.
func LacksHolder(s *report.Subject) bool {
	return slices.ContainsFunc(s.Findings, func(f report.Finding) bool { return IsOnLiveMemory(f) && f.Holder == "" })
}
