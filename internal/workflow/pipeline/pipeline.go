// Package pipeline makes the report of a recording: its bill, then its findings. It is pure.
package pipeline

import (
	"gotoll/internal/analyze/bill"
	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Report returns everything that can be said of a recording.
func Report(rec *model.Recording) *report.Report {
	r := bill.Report(rec)
	for i, c := range rec.Captures {
		rule.Apply(r.Subjects[i], c, rec)
	}
	return r
}
