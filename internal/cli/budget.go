package cli

import (
	"errors"
	"flag"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gotoll/internal/analyze/budget"
	"gotoll/internal/core/report"
)

// budgets are those that --budget gave.
type budgets []budget.Budget

func newBudgets(flags *flag.FlagSet) *budgets {
	all := new(budgets)
	flags.Func("budget", "exit with 1 unless `'METRIC<=VALUE'` holds; repeatable. "+
		"VALUE is such as 200MB, 2ms or 10%, or +5% of a base. "+
		"METRIC/op and METRIC/req are for each operation or request. NAME:METRIC is for the subjects that a regular expression matches", func(text string) error {
		b, err := budget.Parse(text)
		*all = append(*all, b)
		return err
	})
	flags.Func("budgets", "read a budget from each line of `FILE`, in which # starts a comment", func(path string) error {
		more, err := readBudgets(path)
		*all = append(*all, more...)
		return err
	})
	return all
}

func readBudgets(path string) ([]budget.Budget, error) {
	const largest = 1 << 20
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), largest+1))
	if err != nil {
		return nil, err
	} else if len(text) > largest {
		return nil, errors.New("it is over 1 MiB, so it is not a list of budgets")
	}
	return budget.ParseFile(string(text))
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
