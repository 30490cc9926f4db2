package rule

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// In mature code no line allocates much, but many lines allocate for one reason. This file
// adds such lines up into findings of hot-allocation; spread_themes.go says what they can share.

// mostLines bounds the lines that a finding lists.
const mostLines = 20

// A group is the lines that allocate mostly for one theme, the most expensive first.
type group struct {
	theme
	members []member
}

// A member is a line of a group, with the cost of those of its allocations that have the theme.
type member struct {
	line *report.Site
	cost
	allocs []*model.Alloc
	weight float64 // of those, by weightOf
}

func (g group) cost() cost {
	sum := cost{basis: metric.Sampled}
	for _, m := range g.members {
		sum = sum.plus(m.cost)
	}
	return sum
}

// compareGroups orders groups by their claim to a line that they share: by the precision of their
// themes, then by their CPU, and by their bytes where that is equal or unknown.
func compareGroups(a, b group) int {
	x, y := a.cost(), b.cost()
	return cmp.Or(cmp.Compare(a.precision(), b.precision()),
		cmp.Compare(x.toll*a.reach(), y.toll*b.reach()), cmp.Compare(x.bytes*a.reach(), y.bytes*b.reach()))
}

// findSpread returns a finding for each group of the unexplained lines that is expensive enough.
func (e *evidence) findSpread() (found []finding) {
	for _, g := range e.groups(e.unexplained()) {
		lead := g.members[0].line
		f := e.explain(lead.At)
		e.adviseLine(&f, lead, e.costAt(lead, anyStack))
		f.Summary = ""
		e.costs(&f, g.cost())
		e.describe(&f, g)
		for _, m := range g.members {
			e.explain(m.line.At)
			if len(f.Lines) < mostLines {
				f.Lines = append(f.Lines, m.line.At)
			}
		}
		found = append(found, f)
	}
	return found
}

// groups picks the expensive groups of some lines. It takes one at a time, and then leaves its lines
// out of the others, so that no cost is counted twice.
func (e *evidence) groups(lines []*report.Site) (picked []group) {
	isCostly := func(g group) bool { return len(g.members) > 1 && e.isCostly(g.cost(), hotShare) }
	candidates := e.candidates(lines)
	for {
		candidates = filter(candidates, isCostly)
		if len(candidates) == 0 {
			return picked
		}
		best := slices.MaxFunc(candidates, compareGroups)
		picked = append(picked, best)
		taken := map[*report.Site]bool{}
		for _, m := range best.members {
			taken[m.line] = true
		}
		for i, g := range candidates {
			candidates[i].members = filter(g.members, func(m member) bool { return !taken[m.line] })
		}
	}
}

// candidates returns a group for each theme that is most of some line's allocation. A line may be in several.
// Of groups that are alike, the one with the nearer theme comes first.
func (e *evidence) candidates(lines []*report.Site) (all []group) {
	indexes, constructors := map[theme]int{}, e.constructors()
	for _, line := range lines {
		var themes []theme // in order of first sight
		allocs := map[theme][]*model.Alloc{}
		ofLine := e.allocsAt(line)
		for _, a := range ofLine {
			for _, t := range themesOf(*a, constructors) {
				if allocs[t] == nil {
					themes = append(themes, t)
				}
				allocs[t] = append(allocs[t], a)
			}
		}
		whole, weight := e.costAt(line, anyStack), sumWeights(ofLine)
		for _, t := range themes {
			// The line's remedy is for what it mostly allocates, so a lesser theme could not use it.
			m := member{line: line, allocs: allocs[t], weight: sumWeights(allocs[t])}
			if m.weight <= weight/2 {
				continue
			}
			m.toll, m.basis = whole.toll*m.weight/weight, whole.basis
			for _, a := range m.allocs {
				m.bytes, m.objects = m.bytes+float64(a.Bytes), m.objects+float64(a.Objects)
			}
			if _, seen := indexes[t]; !seen {
				indexes[t] = len(all)
				all = append(all, group{theme: t})
			}
			all[indexes[t]].members = append(all[indexes[t]].members, m)
		}
	}
	for _, g := range all {
		// A thin line has few CPU samples, so chance would often pick the first by those.
		slices.SortStableFunc(g.members, func(a, b member) int { return cmp.Compare(b.weight, a.weight) })
	}
	slices.SortStableFunc(all, func(a, b group) int { return cmp.Compare(a.kind, b.kind) })
	return all
}

// allocsAt returns a line's allocations. They are pointers, as each may be in several groups of a large recording.
func (e *evidence) allocsAt(line *report.Site) (all []*model.Alloc) {
	allocs := e.allocs[line.At.Position()]
	for i := range allocs {
		if weightOf(allocs[i]) > 0 { // the others only tell what is live
			all = append(all, &allocs[i])
		}
	}
	return all
}

func sumWeights(allocs []*model.Alloc) (sum float64) {
	for _, a := range allocs {
		sum += float64(weightOf(*a))
	}
	return sum
}

// spreadLines returns the lines at which the findings of groups may be.
func (e *evidence) spreadLines() (lines []report.Location) {
	isThin := func(line *report.Site) bool { return !e.isCostly(e.costAt(line, anyStack), hotShare) }
	for _, g := range e.groups(filter(e.unexplained(), isThin)) {
		for _, m := range g.members[:2] { // another rule may explain the first
			lines = append(lines, m.line.At)
		}
	}
	return lines
}
