package inspect

import (
	"slices"
	"strings"
	"unicode"
)

// flagValues returns each value of a build flag that takes one, weakest first.
func (b *build) flagValues(name string) (values []string) {
	args := slices.Concat(b.goflags, b.Flags)
	for i, arg := range args {
		key, value, joined := strings.Cut(arg, "=")
		switch {
		case key != "-"+name && key != "--"+name:
		case joined:
			values = append(values, value)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

// flag returns the value in force of a build flag, or "".
func (b *build) flag(name string) string {
	if values := b.flagValues(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func withoutCoverage(flags []string) (kept []string) {
	for i := 0; i < len(flags); i++ {
		switch key, _, joined := strings.Cut(strings.TrimPrefix(flags[i], "-"), "="); strings.TrimPrefix(key, "-") {
		case "cover":
		case "covermode", "coverpkg":
			if !joined {
				i++
			}
		default:
			kept = append(kept, flags[i])
		}
	}
	return kept
}

// splitQuoted splits at spaces as the go command splits GOFLAGS: a field may
// be wrapped in quotes, and nothing is escaped.
func splitQuoted(s string) (fields []string) {
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		var field string
		if quote := s[:1]; quote == `"` || quote == "'" {
			field, s, _ = strings.Cut(s[1:], quote)
		} else if end := strings.IndexFunc(s, unicode.IsSpace); end >= 0 {
			field, s = s[:end], s[end:]
		} else {
			field, s = s, ""
		}
		fields = append(fields, field)
	}
	return fields
}

// quote makes one field of s for a flag that holds a list, such as -gcflags.
func quote(s string) string {
	if strings.Contains(s, "'") {
		return `"` + s + `"`
	}
	return "'" + s + "'"
}
