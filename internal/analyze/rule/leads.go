package rule

import (
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// leadDepth is how many of the user's lines on a stack are leads: the one that allocates, and its nearest callers.
const leadDepth = 3

// Leads returns, in no order, every line at which an edit may spare a subject some allocation, however little.
// A line that regrows something to a usual size has a second lead, for the edits that rest on that size.
func Leads(s *report.Subject, c *model.Capture) (leads []report.Lead) {
	e := newEvidence(s, c, nil)
	indexes := map[string]int{} // by position
	for _, a := range c.Allocs {
		yours := filter(a.Stack, func(f model.Frame) bool { return f.Yours })
		for _, f := range yours[:min(len(yours), leadDepth)] {
			i, seen := indexes[f.Position()]
			if !seen {
				i, indexes[f.Position()] = len(leads), len(leads)
				leads = append(leads, report.Lead{Rule: HotAllocation, At: report.LocationOf(f), Edits: report.AllocationEdits()})
			}
			leads[i].Objects += float64(a.Objects)
			leads[i].Bytes += float64(a.Bytes)
		}
	}
	for i, lead := range slices.Clone(leads) {
		line := e.lines[lead.At.Position()]
		if line == nil {
			continue
		}
		stack, _ := e.heaviest(line, regrows, callSite)
		if stack == nil {
			continue
		}
		size := e.finalSize(line, stack).capacity
		leads[i].Rule, leads[i].Size = GrowingContainer, size
		if size > 0 {
			lead = leads[i]
			lead.Edits = []report.Edit{report.EditReserve, report.EditRegrow}
			leads = append(leads, lead)
		}
	}
	return leads
}
