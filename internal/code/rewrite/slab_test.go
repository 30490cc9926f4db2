package rewrite_test

import (
	"slices"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/report"
)

// lifetimes returns what the markers of slabs say was measured. The number of such a marker
// is the percentage of its line's objects that grow old; one above 100 stands for too few samples.
func lifetimes(markers []marker) (all []rewrite.Lifetime) {
	for _, m := range markers {
		measured := rewrite.Lifetime{File: m.File, Line: m.Line}
		switch {
		case !slices.Contains(m.Edits, report.EditSlab):
			continue
		case m.Bytes == 0:
			measured.Lifetime = report.ShortLived
		case m.Bytes < 100:
			measured.Lifetime = report.MixedLifetimes
		case m.Bytes == 100:
			measured.Lifetime = report.LongLived
		}
		all = append(all, measured)
	}
	return all
}
