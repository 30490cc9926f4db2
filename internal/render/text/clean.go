package text

import "gotoll/internal/render/layout"

// Clean is layout.Clean, for a message to a terminal.
func Clean(s string) string { return layout.Clean(s) }

// CleanLines is layout.CleanLines, for a message to a terminal.
func CleanLines(s string) string { return layout.CleanLines(s) }
