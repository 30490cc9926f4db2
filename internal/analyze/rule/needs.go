package rule

import (
	"regexp"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

var declares = regexp.MustCompile(`\bvar\b|\bmake\(|\bnew\(|\{\}`)

// NeedFacts returns the lines of a subject whose facts the rules could use. Gathering facts takes time, so they are few.
func NeedFacts(s *report.Subject) (lines []report.Location) {
	e := &evidence{m: s.Metrics}
	for _, line := range s.SitesOf(report.LineSite) {
		toll, own := e.share(line.Values, append(collection(), metric.TollAlloc)...), line.Values[metric.OwnShare]
		if e.matters(toll, worthwhile) || e.matters(toll+own, 2*worthwhile) && (toll >= leastInvariantToll || declares.MatchString(line.At.Source)) {
			lines = append(lines, line.At)
		}
	}
	return lines
}

// NeedsEscapes reports whether the rules could use the compiler's escape analysis
// of one of those lines, which takes a compilation: it allocates nothing, or
// a fair part of its allocation is its own and is no regrowth.
func NeedsEscapes(c *model.Capture, at report.Location) bool {
	var own, all int64
	for _, a := range c.Allocs {
		if owner(a.Stack) == at.Position() {
			if all += weightOf(a); callee(a.Stack) == "" && !regrows(a.Stack) {
				own += weightOf(a)
			}
		}
	}
	return own >= all/5
}
