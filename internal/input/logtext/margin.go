package logtext

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"
)

// longestMargin is the most bytes of a prefix that go to name its source.
const longestMargin = 256

// A Margin is what stands before the program's text on a line: a shipper's
// time and names, a mail's quote marks, a line number. Only a reader that
// knows the text can tell where it starts; the margin of that line then finds
// the text on others.
type Margin struct {
	prefix         string
	quoted         bool   // the text is in quotes
	name           string // of the prefix alone
	source, stream string
}

// MarginOf returns the margin of a line whose text starts at an offset.
func MarginOf(line Line, at int) Margin {
	if at == 0 {
		return Margin{source: line.Source, stream: line.Stream}
	}
	prefix := line.Text[:at]
	if at > 4*longestMargin {
		prefix = nil // the program's own unfinished line
	}
	prefix, quoted := bytes.CutSuffix(prefix, []byte(`"`)) // there only if the text needs it
	return Margin{prefix: string(prefix), quoted: quoted, name: sourceName(prefix), source: line.Source, stream: line.Stream}
}

// Name says which process printed the line, as far as the wrappers tell. It is
// a hint: text that is no name gets in, and processes may share a name.
func (m Margin) Name() string {
	if m.source == "" || m.name == "" {
		return m.source + m.name
	}
	return m.source + " " + m.name
}

// SameWrapper reports whether a line came in the same wrapper, whatever its prefix.
func (m Margin) SameWrapper(line Line) bool {
	return line.Source == m.source && line.Stream == m.stream
}

// Cut returns the text of a line that has a margin of the same form and name.
func (m Margin) Cut(line Line) (text []byte, ok bool) {
	if !m.SameWrapper(line) {
		return nil, false
	}
	if m.prefix == "" && !m.quoted {
		return line.Text, true
	}
	form, text := strings.TrimLeft(m.prefix, " "), line.Text
	if form == "" {
		form = m.prefix
	} else {
		text = bytes.TrimLeft(text, " ") // numbers are padded on the left
	}
	// Compare the two a run of one class at a time, as times and counters differ from line to line.
	for form != "" {
		want, got := runLength(form), runLength(text)
		if got > 0 && class(text[0]) != class(form[0]) {
			got = 0
		}
		if want == len(form) {
			got = min(got, want) // the rest of this run is the text's
		}
		if got == 0 && (want < len(form) || class(form[0]) != ' ') {
			return nil, false
		}
		form, text = form[want:], text[got:]
	}
	if sourceName(line.Text[:len(line.Text)-len(text)]) != m.name {
		return nil, false
	}
	if inner, ok := bytes.CutPrefix(text, []byte(`"`)); ok {
		return inner[:closingQuote(inner)], true
	}
	return text, true
}

// closingQuote returns where quoted text ends, passing quotes that are escaped or doubled.
func closingQuote(text []byte) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' || bytes.HasPrefix(text[i:], []byte(`""`)) {
			i++
		} else if text[i] == '"' {
			return i
		}
	}
	return len(text)
}

// class is 'a' for any letter or digit, and otherwise the byte itself.
func class(c byte) byte {
	if c >= '0' && c <= '9' || c|' ' >= 'a' && c|' ' <= 'z' || c >= 0x80 {
		return 'a'
	}
	return c
}

// runLength returns how many bytes of one class a text starts with.
func runLength[T string | []byte](text T) int {
	n := 0
	for n < len(text) && class(text[n]) == class(text[0]) {
		n++
	}
	return n
}

// sourceName returns the words of a prefix that are not times, counters or levels.
func sourceName(prefix []byte) string {
	if len(prefix) == 0 {
		return ""
	}
	var names []string
	for word := range strings.FieldsFuncSeq(string(prefix[:min(len(prefix), longestMargin)]), isBreak) {
		if key, value, ok := strings.Cut(word, "="); ok {
			if roleOf(key) == sourceField && value != "" {
				names = append(names, value)
			}
			continue
		}
		word = strings.TrimFunc(word, func(r rune) bool { return r < 0x80 && class(byte(r)) != 'a' })
		if strings.Count(word, "[") > strings.Count(word, "]") {
			word += "]" // as in app[4242]
		}
		if isName(word) {
			names = append(names, word)
		}
	}
	return shorten(strings.Join(names, " "))
}

func isBreak(r rune) bool { return r <= ' ' || strings.ContainsRune(`|,;:"'`, r) }

// commonWords are those of times and levels, which name no process.
var commonWords = strings.Fields(`jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun am pm utc gmt
	trace debug info notice warn warning error err out stdout stderr log message msg`)

func isName(word string) bool {
	switch alphabetic := letters(word); {
	case alphabetic == "":
		_, err := netip.ParseAddr(word)
		return err == nil
	case len(alphabetic) <= 2 && len(word) >= len(alphabetic)+4 && strings.Trim(alphabetic, "tziwe") == "":
		return false // a part of 2026-03-09T23:59:59.028Z, or glog's I0309
	default:
		return !slices.Contains(commonWords, alphabetic) && (alphabetic != "z" || len(word) == 1)
	}
}
