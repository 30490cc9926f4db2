package report

import (
	"slices"

	"gotoll/internal/core/model"
)

// briefRows is how many findings, and how many changed lines, a brief result keeps.
const briefRows = 3

// Judged returns the subjects whose findings count: the benchmarks if there are any, as their processes' would repeat them.
func (r *Report) Judged() []*Subject {
	benchmarks := slices.DeleteFunc(slices.Clone(r.Subjects), func(s *Subject) bool { return s.Kind != model.Benchmark })
	if len(benchmarks) == 0 {
		return r.Subjects
	}
	return benchmarks
}

// Brief returns a copy of a result with only its totals and its top findings or lines.
func Brief(result any) any {
	switch r := result.(type) {
	case *Report:
		return r.brief()
	case *Proof:
		return r.brief()
	case *Fixes:
		brief := *r
		brief.Fixes, brief.Advice, brief.Refused, brief.Together = []*Fix{}, first(r.Advice), nil, r.Together.brief()
		for _, fix := range r.Fixes {
			if kept := *fix; kept.Kept {
				kept.Proof = nil
				brief.Fixes = append(brief.Fixes, &kept)
			}
		}
		return &brief
	}
	return result
}

func first[T any](items []T) []T { return items[:min(len(items), briefRows)] }

func (r *Report) brief() *Report {
	judged := r.Judged()
	top := first(CommonFindings(judged))
	brief := *r
	brief.Subjects = []*Subject{}
	for _, whole := range r.Subjects {
		failed := whole.Crash != nil || whole.Signal != "" || whole.ExitStatus != nil && *whole.ExitStatus != 0
		if judged[0].Kind == model.Benchmark && whole.Kind != model.Benchmark && !failed {
			continue // a test binary's totals add nothing to its benchmarks'
		}
		s := *whole
		s.Sites, s.Findings, s.Targets, s.StackLog, s.Cycles, s.Series, s.Pictures = []*Site{}, []Finding{}, nil, nil, nil, nil, nil
		for _, f := range top {
			if f.Subjects[0] == whole {
				f.Lines = nil
				s.Findings = append(s.Findings, f.Finding)
			}
		}
		if whole.Change != nil {
			s.Change = new(*whole.Change)
			s.Change.Lines, s.Change.Holders = first(s.Change.Lines), first(s.Change.Holders)
		}
		brief.Subjects = append(brief.Subjects, &s)
	}
	return &brief
}

// brief may be called on nil.
func (p *Proof) brief() *Proof {
	if p == nil {
		return nil
	}
	brief := *p
	brief.Runs, brief.Lines, brief.Holders = []Pair{}, first(p.Lines), first(p.Holders)
	return &brief
}
