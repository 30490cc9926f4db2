package diff

import (
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Attach gives each subject of a report its change from its counterpart in the base, and
// returns how many have one. Caveats name the subjects that only one of the two has.
func Attach(r, base *report.Report) (matched int) {
	olds := counterparts(r, base)
	var gone []string
	for _, old := range unmatched(base, olds) {
		gone = append(gone, old.Name)
	}
	for _, s := range r.Subjects {
		old := olds[s]
		if old == nil {
			s.Caveats = append(s.Caveats, "The base has no subject of this name, so there is nothing to compare it with.")
			continue
		}
		s.Change = Compare(old, s)
		s.Caveats = slices.Concat(s.Caveats, doubts(old), otherSettings(old, s))
		if matched == 0 && len(gone) > 0 {
			s.Caveats = append(s.Caveats, fmt.Sprintf("Only in the base, and so not compared: %s.", strings.Join(gone, ", ")))
		}
		matched++
	}
	return matched
}

// counterparts returns the subject in the base for each of a report's that has one.
func counterparts(r, base *report.Report) map[*report.Subject]*report.Subject {
	type identity struct{ name, pkg string }
	unused := map[identity][]*report.Subject{}
	for _, old := range base.Subjects {
		id := identity{old.Name, old.Package}
		unused[id] = append(unused[id], old)
	}
	olds := map[*report.Subject]*report.Subject{}
	for _, s := range r.Subjects {
		id := identity{s.Name, s.Package}
		if left := unused[id]; len(left) > 0 {
			olds[s], unused[id] = left[0], left[1:]
		}
	}
	// One program on each side may well have been built under two names.
	if now, then := processes(r), processes(base); len(now) == 1 && len(then) == 1 {
		olds[now[0]] = then[0]
	}
	return olds
}

// unmatched returns the subjects of a base that are no other's counterpart.
func unmatched(base *report.Report, olds map[*report.Subject]*report.Subject) []*report.Subject {
	used := map[*report.Subject]bool{}
	for _, old := range olds {
		used[old] = true
	}
	return slices.DeleteFunc(slices.Clone(base.Subjects), func(old *report.Subject) bool { return used[old] })
}

func processes(r *report.Report) []*report.Subject {
	return slices.DeleteFunc(slices.Clone(r.Subjects), func(s *report.Subject) bool { return s.Kind != model.Process })
}

// doubts says what a comparison with a base cannot show.
func doubts(old *report.Subject) []string {
	caveats := []string{"One run a side proves counts, but not times: they vary by tens of percent between runs of one program. " +
		"`gotoll prove` measures those."}
	if slices.ContainsFunc(old.Inputs, func(in model.Input) bool { return in.Kind == model.BenchOutput }) {
		caveats = append(caveats, "The base is go test's output, which rounds bytes and objects down for each operation, "+
			"so a change of less than one may be rounding alone. For an exact base, use `gotoll test -bench . --record FILE`.")
	}
	for _, v := range old.Metrics {
		if v.AtLeast {
			return append(caveats, "Some figures of the base are only lower bounds; `gotoll report` on it says why.")
		}
	}
	return caveats
}

func otherSettings(old, s *report.Subject) (caveats []string) {
	compare := func(setting, was, is string) {
		if was != is && was != "" && is != "" {
			caveats = append(caveats, fmt.Sprintf("%s differs too: %s in the base, %s here.", setting, was, is))
		}
	}
	compare("Go", old.GoVersion, s.GoVersion)
	compare("GOGC", old.GOGC, s.GOGC)
	compare("GOMEMLIMIT", old.GOMEMLIMIT, s.GOMEMLIMIT)
	if old.GOMAXPROCS > 0 && s.GOMAXPROCS > 0 {
		compare("GOMAXPROCS", fmt.Sprint(old.GOMAXPROCS), fmt.Sprint(s.GOMAXPROCS))
	}
	return caveats
}
