// Package charts adds to a report what a page or a profile shows beyond it: timelines,
// call trees and source. It is pure. A page's cycles and calls are bounded; a profile's charges are not.
package charts

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Bounds on a page. Its subjects share the cycles and the calls.
const (
	maxSubjects = 12
	maxCycles   = 10_000
	maxCalls    = 15_000 // for each kind of flame
)

// Draw gives pictures to the dearest subjects of a recording's report, or to all of them.
func Draw(r *report.Report, rec *model.Recording, all bool) {
	r.Sources = rec.Sources
	order := make([]int, len(r.Subjects))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(interest(r.Subjects[b]), interest(r.Subjects[a])) })
	if !all {
		order = order[:min(len(order), maxSubjects)]
	}
	share := min(len(order), maxSubjects)
	for _, i := range order {
		s, c := r.Subjects[i], rec.Captures[i]
		p := &report.Pictures{Cycles: thin(c.Cycles, c.Lanes, maxCycles/share), AllCycles: len(c.Cycles), Lanes: c.Lanes}
		p.Tracks = tracks(c, p.Cycles)
		p.Flames = flames(Charges(c, s.Metrics), maxCalls/share)
		s.Pictures = p
	}
}

// interest ranks a subject: a crash first, then benchmarks, and then by cost.
func interest(s *report.Subject) []float64 {
	rank := cmp.Compare(s.Metrics.Of(metric.BenchIterations), 0)
	if s.Overflow != nil {
		rank = 2
	}
	return []float64{float64(rank), s.Metrics.Of(metric.TollTotal), s.Metrics.Of(metric.GCCPU)}
}
