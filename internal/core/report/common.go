package report

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A Common is a finding that some subjects share. Its figures are those of the subject that it costs most.
type Common struct {
	Finding
	Subjects []*Subject // that subject first
}

// CommonFindings lists each finding of some subjects once. Those of several subjects go by their cost,
// with lines of tests last.
func CommonFindings(subjects []*Subject) (all []Common) {
	type key struct {
		rule             RuleID
		position, holder string
	}
	indexes := map[key]int{}
	for _, s := range subjects {
		for _, f := range s.Findings {
			own, k := Common{f, []*Subject{s}}, key{rule: f.Rule, holder: f.Holder}
			if f.At != nil {
				k.position = f.At.Position()
			}
			i, seen := indexes[k]
			switch {
			case !seen:
				indexes[k] = len(all)
				all = append(all, own)
			case costlierFirst(own, all[i]) < 0:
				all[i] = Common{f, slices.Insert(all[i].Subjects, 0, s)}
			default:
				all[i].Subjects = append(all[i].Subjects, s)
			}
		}
	}
	if len(subjects) > 1 {
		slices.SortStableFunc(all, costlierFirst)
	}
	return all
}

func costlierFirst(a, b Common) int {
	switch {
	case a.isInTest() == b.isInTest():
		return cmp.Compare(b.cost(), a.cost())
	case a.isInTest():
		return 1
	}
	return -1
}

func (c Common) isInTest() bool { return c.At != nil && strings.HasSuffix(c.At.File, "_test.go") }

// cost is what findings are ranked by: seconds of a process's CPU, but the share of a benchmark's, as
// go test runs every benchmark about as long.
func (c Common) cost() float64 { return cmp.Or(c.Seconds(), c.share()) }

func (c Common) share() float64 { return c.Values[metric.TollShare] + c.Values[metric.OwnShare] }

// Seconds returns the CPU that the finding costs its first subject, or zero if that is a benchmark or its CPU is not known.
func (c Common) Seconds() float64 {
	if c.Subjects[0].Kind == model.Benchmark {
		return 0
	}
	return c.share() * c.Subjects[0].Metrics.Of(metric.ProcessCPU)
}
