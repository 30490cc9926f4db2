package rewrite

import "gotoll/internal/core/report"

// Kinds lists the kinds of edit that the package can write.
func Kinds() (names []report.Edit) {
	for _, k := range kinds() {
		names = append(names, k.name)
	}
	return names
}
