package annotate

import (
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// A line that zeroes a large local has no toll, so it ranks behind every line that allocates.
func TestHotLinesHaveThoseWithMuchOwnWork(t *testing.T) {
	s := new(report.Subject)
	for line := range 40 {
		s.Sites = append(s.Sites, &report.Site{Kind: report.LineSite, Yours: &report.Location{Line: line}, Values: report.Values{}})
	}
	s.Sites[35].Values[metric.OwnShare] = 0.5
	if hot := HotLines(&report.Report{Subjects: []*report.Subject{s}}); len(hot) != sitesOfKind+1 || hot[sitesOfKind].Line != 35 {
		t.Errorf("got %v", hot)
	}
}
