package cli

import (
	"flag"

	"gotoll/internal/analyze/budget"
	"gotoll/internal/core/report"
)

// budgets are those that --budget gave.
type budgets []budget.Budget

func newBudgets(flags *flag.FlagSet) *budgets {
	all := new(budgets)
	flags.Func("budget", "exit with 1 unless `'METRIC<=VALUE'` holds; repeatable. "+
		"VALUE is such as 200MB, 2ms or 10%, or +5% of a base. "+
		"METRIC/op and METRIC/req are for each operation or request", func(text string) error {
		b, err := budget.Parse(text)
		*all = append(*all, b)
		return err
	})
	return all
}

// needNoBase refuses a relative budget, for a command that has nothing to compare with.
func (all budgets) needNoBase() error {
	for _, b := range all {
		if b.Relative {
			return usagef("--budget %s is relative to a base; use it with `gotoll report --base FILE` or `gotoll prove`", b.Text)
		}
	}
	return nil
}

// check adds the budgets' results to a report, and returns the exit status.
func (all budgets) check(r *report.Report) int {
	r.Budgets = append(r.Budgets, budget.Check(all, r.Subjects)...)
	if !report.AllKept(r.Budgets) {
		return exitBroken
	}
	return exitFine
}
