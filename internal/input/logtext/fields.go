package logtext

import (
	"slices"
	"strings"
)

// A role is what a field of a JSON record, a CSV row or a key=value prefix is for.
type role int

const (
	otherField   role = iota
	messageField      // holds the program's text
	sourceField       // says which process printed it
)

var (
	messageNames = []string{"log", "message", "msg", "output", "text", "textpayload", "line", "body", "content", "raw", "stringvalue", "stderr"}
	sourceNames  = []string{"pod", "container", "host", "instance", "service", "app", "pid", "process", "package", "logstream", "unit", "task", "dyno", "job", "identifier"}
)

// roleOf goes by a field's name, whatever its case and punctuation: @message, _PID, kubernetes.pod_name.
func roleOf(field string) role {
	if slices.Contains(messageNames, letters(field[strings.LastIndexByte(field, '.')+1:])) {
		return messageField
	}
	name := letters(field)
	stem := strings.TrimSuffix(strings.TrimSuffix(name, "name"), "id")
	for _, source := range sourceNames {
		if strings.HasSuffix(name, source) || strings.HasSuffix(stem, source) {
			return sourceField
		}
	}
	return otherField
}

// letters returns the ASCII letters of s, in lower case.
func letters(s string) string {
	return strings.Map(func(r rune) rune {
		r |= ' '
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, s)
}

// joinSources names a source by its fields' values. Some shippers shuffle the fields.
func joinSources(values []string) string {
	slices.Sort(values)
	return shorten(strings.TrimSpace(strings.Join(slices.Compact(values), " ")))
}

func shorten(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), longestMargin)], "")
}
