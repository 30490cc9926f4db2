package diff

import (
	"cmp"
	"slices"

	"gotoll/internal/core/report"
)

// A matcher pairs the lines of two versions of a program. Apart from sorting, its work is linear in their number.
type matcher struct {
	old, now []*report.Site // not yet paired, in the order of their files and lines
	pairs    [][2]*report.Site
}

// match pairs lines by their text, and what is left by its place in its
// function. A line without a counterpart is paired with nil.
func match(old, now []*report.Site) [][2]*report.Site {
	byLine := func(a, b *report.Site) int { return cmp.Or(cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line) }
	m := &matcher{old: slices.SortedFunc(slices.Values(old), byLine), now: slices.SortedFunc(slices.Values(now), byLine)}
	// A function can move to another file, and a closure can get another number.
	m.byText(func(at report.Location) key { return key{scope: at.Function, text: at.Source} })
	m.byText(func(at report.Location) key { return key{scope: at.File, text: at.Source} })
	m.byPlace()
	for _, s := range m.old {
		m.pairs = append(m.pairs, [2]*report.Site{s, nil})
	}
	for _, s := range m.now {
		m.pairs = append(m.pairs, [2]*report.Site{nil, s})
	}
	return m.pairs
}

// A key is what a line is looked up by: its function or file, and its text or number.
type key struct {
	scope, text string
	line        int
}

func group(sites []*report.Site, keyOf func(report.Location) key) map[key][]*report.Site {
	groups := map[key][]*report.Site{}
	for _, s := range sites {
		k := keyOf(s.At)
		groups[k] = append(groups[k], s)
	}
	return groups
}

// pair gives each new line, in order, the first old line that is left under one of the keys that it wants.
func (m *matcher) pair(keyOf func(report.Location) key, wanted func(report.Location) []key) {
	olds, taken := group(m.old, keyOf), map[*report.Site]bool{}
	for _, s := range m.now {
		for _, k := range wanted(s.At) {
			if left := olds[k]; len(left) > 0 {
				m.pairs = append(m.pairs, [2]*report.Site{left[0], s})
				taken[left[0]], taken[s] = true, true
				olds[k] = left[1:]
				break
			}
		}
	}
	isTaken := func(s *report.Site) bool { return taken[s] }
	m.old = slices.DeleteFunc(m.old, isTaken)
	m.now = slices.DeleteFunc(m.now, isTaken)
}

func (m *matcher) byText(keyOf func(report.Location) key) {
	m.pair(keyOf, func(at report.Location) []key {
		if at.Source == "" {
			return nil
		}
		return []key{keyOf(at)}
	})
}

// byPlace pairs a line with the one that lies where it would, had it moved as far as most of its function's did.
func (m *matcher) byPlace() {
	const slack = 2 // lines
	shifts := m.shifts()
	place := func(at report.Location) key { return key{scope: at.Function, line: at.Line} }
	for off := range slack + 1 {
		m.pair(place, func(at report.Location) []key {
			line := at.Line - shifts[at.Function]
			return []key{{scope: at.Function, line: line - off}, {scope: at.Function, line: line + off}}
		})
	}
}

// shifts returns how far most lines of each function have moved. A line that was paired by its text has ten
// votes. Any other has one for the distance from each old line of about its rank in the function.
func (m *matcher) shifts() map[string]int {
	const pairedVotes, nearRanks = 10, 16
	type move struct {
		function string
		distance int
	}
	votes := map[move]int{}
	for _, pair := range m.pairs {
		votes[move{pair[1].At.Function, pair[1].At.Line - pair[0].At.Line}] += pairedVotes
	}
	function := func(at report.Location) key { return key{scope: at.Function} }
	allOld := group(m.old, function)
	for k, sites := range group(m.now, function) {
		olds := allOld[k]
		for i, s := range sites {
			rank := i * len(olds) / len(sites)
			for _, old := range olds[max(rank-nearRanks, 0):min(rank+nearRanks, len(olds))] {
				votes[move{k.scope, s.At.Line - old.At.Line}]++
			}
		}
	}
	shifts := map[string]int{}
	for candidate, n := range votes {
		a, b := candidate.distance, shifts[candidate.function]
		// Of two with as many votes, the shorter wins, and then the one down the file.
		if cmp.Or(n-votes[move{candidate.function, b}], b*b-a*a, a-b) > 0 {
			shifts[candidate.function] = a
		}
	}
	return shifts
}
