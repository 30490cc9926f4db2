package report

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
)

// A Common is a finding that some subjects share, as the one to which it matters most has it.
type Common struct {
	Finding
	Subjects []*Subject // that one first
}

// CommonFindings lists each finding of some subjects once. Those of several
// subjects go by their share of the CPU, with lines of tests last.
func CommonFindings(subjects []*Subject) (all []Common) {
	weight := func(f Finding) float64 {
		if f.At != nil && strings.HasSuffix(f.At.File, "_test.go") {
			return f.Values[metric.TollShare] - 1
		}
		return f.Values[metric.TollShare] + f.Values[metric.OwnShare]
	}
	for _, s := range subjects {
		for _, f := range s.Findings {
			switch i := slices.IndexFunc(all, func(c Common) bool { return c.Rule == f.Rule && samePlace(c.At, f.At) }); {
			case i < 0:
				all = append(all, Common{f, []*Subject{s}})
			case weight(f) > weight(all[i].Finding):
				all[i] = Common{f, slices.Insert(all[i].Subjects, 0, s)}
			default:
				all[i].Subjects = append(all[i].Subjects, s)
			}
		}
	}
	if len(subjects) > 1 {
		slices.SortStableFunc(all, func(a, b Common) int { return cmp.Compare(weight(b.Finding), weight(a.Finding)) })
	}
	return all
}

func samePlace(a, b *Location) bool {
	return a == b || a != nil && b != nil && a.Position() == b.Position()
}

// Silence says what it means that some subjects have no finding.
func Silence(subjects []*Subject) string {
	some := func(test func(*Subject) bool) bool { return slices.ContainsFunc(subjects, test) }
	dear := func(s *Subject) bool { return s.Metrics.Of(metric.TollShare) >= 0.2 }
	switch {
	case some(func(s *Subject) bool { return len(s.Skipped) > 0 }):
		return "The rules that could run found nothing worth changing."
	case some(func(s *Subject) bool { return dear(s) && s.Metrics.Of(metric.CPUSamples) < 100 }):
		return "No line stands out in so short a run."
	case some(dear):
		return "No one change is worth making: the toll is spread thinly."
	}
	return "Nothing is worth changing."
}
