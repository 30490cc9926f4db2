package diff

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// Holders returns the holders whose size changed, the largest change first. Both subjects must have snapshots.
func Holders(before, after *report.Subject) (changed []report.HolderChange) {
	if !before.Metrics.Has(metric.HeapReachable) || !after.Metrics.Has(metric.HeapReachable) {
		return nil
	}
	sides := [2][]*report.Site{before.SitesOf(report.HolderSite), after.SitesOf(report.HolderSite)}
	// One side may list a holder whole, and the other its fields. They are compared by the shorter path.
	var all []report.HolderChange
	byLength := func(a, b *report.Site) int { return cmp.Compare(len(a.Name), len(b.Name)) }
	for _, h := range slices.SortedStableFunc(slices.Values(slices.Concat(sides[0], sides[1])), byLength) {
		i := slices.IndexFunc(all, func(c report.HolderChange) bool { return isWithin(h.Name, c.Name) })
		if i < 0 {
			i, all = len(all), append(all, report.HolderChange{Name: h.Name})
		}
		if slices.Contains(sides[0], h) {
			all[i].Before += h.Values[metric.HeapHeld]
		} else {
			all[i].After += h.Values[metric.HeapHeld]
		}
	}

	// A snapshot may be a fifth short of the peak, so a holder must move by more.
	const leastShare, leastBytes = 0.25, 256 << 10
	whole := max(before.Metrics.Of(metric.HeapReachable), after.Metrics.Of(metric.HeapReachable))
	moved := func(c report.HolderChange) float64 { return math.Abs(c.After - c.Before) }
	changed = slices.DeleteFunc(all, func(c report.HolderChange) bool {
		return moved(c) < max(leastShare*max(c.Before, c.After), ofSubject*whole, leastBytes)
	})
	slices.SortStableFunc(changed, func(a, b report.HolderChange) int { return cmp.Compare(moved(b), moved(a)) })
	return changed
}

// isWithin reports whether a path is another, or goes on from it.
func isWithin(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], ".[:"))
}
