package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var hunkStart = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

// recounted returns a patch whose hunks' headers agree with their lines. One that is written and not
// generated seldom has them right, and git then refuses it or, worse, leaves out the lines past the count.
func recounted(patch string) string {
	lines := strings.Split(strings.TrimRight(patch, "\n"), "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, "@@") {
			continue
		}
		var old, now int
		for j := i + 1; j < len(lines) && isInHunk(lines[j:]); j++ {
			switch cmp.Or(strings.TrimSuffix(lines[j], "\r"), " ")[0] {
			case ' ':
				old, now = old+1, now+1
			case '-':
				old++
			case '+':
				now++
			}
		}
		starts := []string{"", "2", "2"} // git looks for a hunk near its line, unless that is the first
		if found := hunkStart.FindStringSubmatch(line); found != nil {
			starts = found
		}
		lines[i] = fmt.Sprintf("@@ -%s,%d +%s,%d @@", starts[1], old, starts[2], now)
		if strings.HasSuffix(line, "\r") {
			lines[i] += "\r"
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// isInHunk reports whether the first of a patch's remaining lines still belongs to a hunk.
func isInHunk(rest []string) bool {
	line := strings.TrimSuffix(rest[0], "\r")
	switch {
	case line == "": // a line of context that lost its space, or a gap before the next file
		next := slices.IndexFunc(rest[:min(len(rest), 100)], func(l string) bool { return strings.TrimSuffix(l, "\r") != "" })
		return next > 0 && (strings.HasPrefix(rest[next], "@@") || isInHunk(rest[next:]))
	case line == "-- ": // the signature of a mail
		return false
	case strings.HasPrefix(line, "--- ") && len(rest) > 1 && strings.HasPrefix(rest[1], "+++ "):
		return false
	}
	return strings.ContainsAny(line[:1], " +-\\")
}
