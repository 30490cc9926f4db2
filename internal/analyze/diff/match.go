package diff

import (
	"cmp"
	"maps"
	"slices"

	"gotoll/internal/core/report"
)

// A matcher pairs the lines of two versions of a program.
type matcher struct {
	old, now []*report.Site // not yet paired
	pairs    [][2]*report.Site
}

// match pairs lines by their text, and what is left by its place in its
// function. A line without a counterpart is paired with nil.
func match(old, now []*report.Site) [][2]*report.Site {
	byLine := func(a, b *report.Site) int { return cmp.Or(cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line) }
	m := &matcher{old: slices.SortedFunc(slices.Values(old), byLine), now: slices.SortedFunc(slices.Values(now), byLine)}
	// A function can move to another file, and a closure can get another number.
	m.byText(func(at report.Location) string { return at.Function })
	m.byText(func(at report.Location) string { return at.File })
	m.byPlace()
	for _, s := range m.old {
		m.pairs = append(m.pairs, [2]*report.Site{s, nil})
	}
	for _, s := range m.now {
		m.pairs = append(m.pairs, [2]*report.Site{nil, s})
	}
	return m.pairs
}

// pair gives each new line, in order, to the old line that choose picks from those in its scope, if any.
func (m *matcher) pair(scope func(report.Location) string, choose func(s *report.Site, candidates []*report.Site) int) {
	scopes, taken := group(m.old, scope), map[*report.Site]bool{}
	for _, s := range m.now {
		key := scope(s.At)
		if i := choose(s, scopes[key]); i >= 0 {
			m.pairs = append(m.pairs, [2]*report.Site{scopes[key][i], s})
			taken[s], taken[scopes[key][i]] = true, true
			scopes[key] = slices.Delete(scopes[key], i, i+1)
		}
	}
	isTaken := func(s *report.Site) bool { return taken[s] }
	m.old, m.now = slices.DeleteFunc(m.old, isTaken), slices.DeleteFunc(m.now, isTaken)
}

func group(sites []*report.Site, scope func(report.Location) string) map[string][]*report.Site {
	groups := map[string][]*report.Site{}
	for _, s := range sites {
		groups[scope(s.At)] = append(groups[scope(s.At)], s)
	}
	return groups
}

func (m *matcher) byText(scope func(report.Location) string) {
	m.pair(scope, func(s *report.Site, candidates []*report.Site) int {
		return slices.IndexFunc(candidates, func(old *report.Site) bool { return s.At.Source != "" && old.At.Source == s.At.Source })
	})
}

// byPlace pairs a line with the one that lies where it would, had it moved as far as most of its function's did.
func (m *matcher) byPlace() {
	const slack = 2 // lines
	function := func(at report.Location) string { return at.Function }
	votes := map[string]map[int]int{} // by function, then by distance moved
	vote := func(old, now *report.Site, weight int) {
		if votes[now.At.Function] == nil {
			votes[now.At.Function] = map[int]int{}
		}
		votes[now.At.Function][now.At.Line-old.At.Line] += weight
	}
	for _, pair := range m.pairs {
		vote(pair[0], pair[1], 10)
	}
	olds := group(m.old, function)
	for _, s := range m.now {
		for _, old := range olds[s.At.Function] {
			vote(old, s, 1)
		}
	}
	for allowed := range slack + 1 {
		m.pair(function, func(s *report.Site, candidates []*report.Site) int {
			if len(candidates) == 0 {
				return -1
			}
			tally := votes[s.At.Function]
			shift := slices.MaxFunc(slices.Collect(maps.Keys(tally)), func(a, b int) int { return cmp.Or(tally[a]-tally[b], b*b-a*a, a-b) })
			return slices.IndexFunc(candidates, func(old *report.Site) bool {
				off := s.At.Line - old.At.Line - shift
				return max(off, -off) <= allowed
			})
		})
	}
}
