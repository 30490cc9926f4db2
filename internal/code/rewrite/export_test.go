package rewrite

import (
	"slices"

	"gotoll/internal/core/report"
)

func init() { panicked = func(cause any) { panic(cause) } }

// Kinds lists the kinds of edit that the package can write.
func Kinds() (names []report.Edit) {
	for _, k := range kinds() {
		names = append(names, k.name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Clashes reports whether two candidates are the same, or cannot both be applied.
func (c Candidate) Clashes(other Candidate) bool { return c.sameEdits(other) || c.conflicts(other) }
