// Package charts adds to a finished report what only a page or a profile shows: timelines,
// call trees and costs by call stack. It runs between the pipeline and package layout, and is pure.
// The cycles and calls on a page are bounded, however large the recording.
package charts

import (
	"cmp"
	"slices"

	"gotoll/internal/analyze/bill"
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

// Draw gives pictures to the most important subjects of a recording's report, or to all of them.
func Draw(r *report.Report, rec *model.Recording, all bool) {
	r.Sources = rec.Sources
	order := make([]int, len(r.Subjects))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return compareImportance(r.Subjects[b], r.Subjects[a]) })
	sharers := min(len(order), maxSubjects)
	if !all {
		order = order[:sharers]
	}
	for _, i := range order {
		s, c := r.Subjects[i], rec.Captures[i]
		s.Pictures = timelines(c, maxCycles/sharers)
		s.Pictures.Flames = flames(Charges(c, s.Metrics), maxCalls/sharers)
		s.Pictures.Waterfalls = bill.Waterfalls(c)
		if snapshot := c.MainSnapshot(); snapshot != nil {
			s.Pictures.Flames[metric.HeapHeld] = icicle(snapshot)
		}
	}
}

// compareImportance ranks a crash or a failure highest, then benchmarks, and subjects of one rank by their cost.
func compareImportance(a, b *report.Subject) int {
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)),
		cmp.Compare(a.Metrics.Of(metric.TollTotal), b.Metrics.Of(metric.TollTotal)),
		cmp.Compare(a.Metrics.Of(metric.GCCPU), b.Metrics.Of(metric.GCCPU)),
	)
}

func rank(s *report.Subject) int {
	switch {
	case s.Overflow != nil, s.Crash != nil, s.ExitStatus != nil && *s.ExitStatus != 0:
		return 2
	case s.Metrics.Of(metric.BenchIterations) > 0:
		return 1
	}
	return 0
}
