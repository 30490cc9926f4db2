package markdown

import (
	"regexp"
	"strings"

	"gotoll/internal/render/layout"
)

// markup matches what Markdown, or GitHub on top of it, would not leave as text:
// signs that mean something anywhere, those that do at the start of a line, and links.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&#~!$]|^[-+=]|^\\d+[.)]( |$)|://|(?i)www\\.")

// escape makes text on one line stay text.
func escape(s string) string { return escapeSpan(strings.TrimSpace(s)) }

func escapeSpan(s string) string {
	return unmention(markup.ReplaceAllStringFunc(layout.Clean(s), func(found string) string {
		sign := max(strings.IndexAny(found, ".)"), 0)
		return found[:sign] + `\` + found[sign:]
	}))
}

// unmention puts a word joiner after each @, which would otherwise notify someone.
func unmention(s string) string { return strings.ReplaceAll(s, "@", "@\u2060") }

// fenceFor returns a run of backquotes that is longer than any in s.
func fenceFor(s string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence
}

// code makes a span of code, or nothing of empty text.
func code(s string) string {
	if s = strings.TrimSpace(layout.Clean(s)); s == "" {
		return ""
	}
	fence := fenceFor(s, 1)
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}

func prose(p layout.Prose) string {
	var b strings.Builder
	for i, span := range p.Spans() {
		switch {
		case i%2 == 0:
			b.WriteString(escapeSpan(span))
		case strings.HasSuffix(b.String(), "`"): // fences that touched would make one
			b.WriteString(" " + code(span))
		default:
			b.WriteString(code(span))
		}
	}
	return strings.TrimSpace(b.String())
}
