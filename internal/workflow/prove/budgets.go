package prove

import (
	"slices"

	"gotoll/internal/analyze/budget"
	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// undecided reports whether a budget's limit lies inside the interval of its timed metric.
func undecided(b budget.Budget, result stats.Result) bool {
	i := slices.IndexFunc(result.Changes, func(c stats.Change) bool { return c.Name == string(b.Metric) })
	switch {
	case i < 0 || !b.Relative:
		return false
	case b.Floor:
		return result.Changes[i].AtLeast(b.Limit) == stats.Undecided
	}
	return result.Changes[i].AtMost(b.Limit) == stats.Undecided
}

// checkBudgets holds the side after to each budget, by its medians.
func (p *prover) checkBudgets(result stats.Result, counted *counts) {
	s := &report.Subject{Metrics: metric.Set{}, Change: &report.Comparison{Changes: p.Changes, Lines: p.Lines}}
	for name, c := range p.Changes {
		s.Metrics[name] = metric.Value{Value: c.After, Unit: c.Unit, Basis: c.Basis}
	}
	if counted != nil {
		s.Sites = counted.whole[after].Sites
	}
	for i, check := range budget.Check(p.Gates, []*report.Subject{s}) {
		if undecided(p.Gates[i], result) {
			check.Summary += "; the noise spans the limit, so the median decided"
		}
		p.Budgets = append(p.Budgets, check)
	}
}
