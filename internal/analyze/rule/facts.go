package rule

import (
	"regexp"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// declares matches a line of Go that may bring a large local value into being.
var declares = regexp.MustCompile(`\bvar\b|\bmake\(|\bnew\(|\{\}`)

// NeedFacts returns the lines of a subject whose facts the rules could use, and the callers that their values may be returned to.
// Gathering facts takes time, so they are few.
func NeedFacts(s *report.Subject, c *model.Capture) (lines, callers []report.Location) {
	e := newEvidence(s, c, nil)
	lines = append(e.costlyLines(), e.spreadLines()...)
	for _, at := range lines {
		callers = append(callers, e.usualCallers(at)...)
	}
	return lines, callers
}

// costlyLines returns those at which a rule may fire for their own cost.
func (e *evidence) costlyLines() (lines []report.Location) {
	for _, line := range e.subject.SitesOf(report.LineSite) {
		toll := e.share(line.Values, collection(metric.TollAlloc)...)
		// loop-invariant and large-local count the line's own work too.
		ownWorkCounts := toll >= leastInvariantToll || declares.MatchString(line.At.Source)
		if e.matters(toll, worthwhile) || ownWorkCounts && e.matters(toll+line.Values[metric.OwnShare], 2*worthwhile) {
			lines = append(lines, line.At)
		}
	}
	return lines
}

// NeedsEscapes reports whether the rules could use the compiler's escape analysis of one of
// those lines, which takes a compilation. They could if the line allocates nothing, or if
// a fifth of what it allocates is neither in a library nor the growth of a container.
func NeedsEscapes(c *model.Capture, at report.Location) bool {
	var own, all int64
	for _, a := range c.Allocs {
		if owner(a.Stack) != at.Position() {
			continue
		}
		all += weightOf(a)
		if direct(a.Stack) && !regrows(a.Stack) {
			own += weightOf(a)
		}
	}
	return own >= all/5
}
