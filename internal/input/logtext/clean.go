package logtext

import (
	"bytes"
	"html"
	"regexp"
	"strconv"
	"strings"
)

// isPlain reports whether clean would leave a text as it is. It may say no when unsure.
func isPlain(text []byte) bool {
	var odd uint8
	for _, c := range text {
		odd |= oddBytes[c]
	}
	return odd == 0
}

// oddBytes has a 1 for each byte that may need cleaning.
var oddBytes = func() (odd [256]uint8) {
	for c := range odd {
		if c < ' ' && c != '\t' || c > '~' || strings.ContainsRune(`&<\#`, rune(c)) {
			odd[c] = 1
		}
	}
	return odd
}()

var (
	// JSON and Go quoting that no decoder took off, Markdown's backslashes, and rsyslog's octal.
	escape = regexp.MustCompile(`\\+(?:u00[0-9a-fA-F]{2}|u2206|x1[bB]|033|[>+/])|#0(?:11|12|15|33)`)
	// Colours and cursor moves, also as cat -v shows them; then titles and links.
	terminalCode = regexp.MustCompile(`(?:\x1b|\^\[)(?:\[[0-9;:?]*[A-Za-z]|\(B)|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)`)
	lineTag      = regexp.MustCompile(`(?i)<br ?/?>|</(?:p|div|li|tr)>`)
	otherTag     = regexp.MustCompile(`(?i)</?(?:span|code|pre|a|b|i|em|strong|font|mark|p|div|li|td|tr)(?: [^<>]*)?>`)

	typography = strings.NewReplacer(
		"\r\n", "\n", "\r", "\n", "\u2028", "\n",
		"\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u3000", " ", "\u200b", "", "\u00ad", "", "\ufeff", "",
		"→", "->", "–>", "->", "—>", "->", "\u2212", "-", "\u2011", "-",
	)
)

// clean undoes what quoting, terminals, web pages and editors do to text. Line endings become \n.
func clean(text []byte) []byte {
	if bytes.ContainsAny(text, `\#`) {
		text = escape.ReplaceAllFunc(text, unescape)
	}
	const longestShown = 4 << 20 // a longer line is from no terminal or web page, and would take seconds to search
	shown := len(text) <= longestShown
	if shown && bytes.ContainsAny(text, "\x1b^") {
		text = terminalCode.ReplaceAll(text, nil)
	}
	if shown && bytes.IndexByte(text, '<') >= 0 {
		text = otherTag.ReplaceAll(lineTag.ReplaceAll(text, []byte("\n")), nil)
	}
	s := strings.TrimLeft(string(text), "\x00") // a log that was truncated in place starts with these
	if strings.Contains(s, "&") && strings.Contains(s, ";") {
		s = html.UnescapeString(html.UnescapeString(s)) // forums escape what was escaped already
	}
	return []byte(typography.Replace(s))
}

// unescape returns what a match of escape stands for.
func unescape(e []byte) []byte {
	digits, base := strings.TrimLeft(string(e), `\#`), 8
	if digits[0] == 'u' || digits[0] == 'x' {
		digits, base = digits[1:], 16
	}
	code, err := strconv.ParseUint(digits, base, 16)
	if err != nil {
		return []byte(digits) // a sign that stands for itself
	}
	return []byte(string(rune(code)))
}
