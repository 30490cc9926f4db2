package bill

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// addSightings says, of each go statement, what its goroutines were doing and where.
func (b *biller) addSightings() {
	type key struct {
		site          *report.Site
		state, at, by string
	}
	index := map[key]int{}
	for _, seen := range b.Sightings {
		s := b.goroutineSite(seen.Go)
		if s == nil {
			continue
		}
		if b.Totals.Has(metric.GoroutineLocked) {
			count(metric.GoroutineLocked, seen.Locked, s)
		}
		if b.Totals.Has(metric.GoroutineLeaked) {
			count(metric.GoroutineLeaked, seen.Leaked, s)
		}
		if seen.Count == 0 {
			continue // a leak that another input has counted
		}
		state := report.State{State: seen.State, Yours: yoursIn(seen.Stack)}
		if at, ok := seen.Stack.Caller(); ok {
			state.At = new(report.LocationOf(at))
		}
		k := key{s, seen.State, position(state.At), position(state.Yours)}
		if _, ok := index[k]; !ok {
			index[k] = len(s.States)
			s.States = append(s.States, state)
		}
		sum := &s.States[index[k]]
		sum.Count += seen.Count
		sum.Minutes = max(sum.Minutes, seen.Minutes)
	}
	for _, s := range b.subject.SitesOf(report.GoroutineSite) {
		slices.SortStableFunc(s.States, func(a, b report.State) int { return cmp.Compare(b.Count, a.Count) })
	}
}

func position(l *report.Location) string {
	if l == nil {
		return ""
	}
	return l.Position()
}
