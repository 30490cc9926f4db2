package gclog

import (
	"bytes"
	"strings"
)

// A format is one form of line: the literals and numbers that the runtime
// prints for it, in order. Each is a write of its own, so a line can be torn
// between any two of them and nowhere else.
type format struct {
	kind   lineKind
	tokens []token // the first and the last are literals
}

// A token is a literal if it has text, and otherwise a field.
type token struct {
	text  string
	field field
}

// newFormat takes strings, fields and slices of the two.
func newFormat(k lineKind, parts ...any) *format {
	s := &format{kind: k}
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			s.tokens = append(s.tokens, token{text: part})
		case field:
			s.tokens = append(s.tokens, token{field: part})
		case []any:
			s.tokens = append(s.tokens, newFormat(k, part...).tokens...)
		}
	}
	return s
}

// maxTokens is more than any format has.
const maxTokens = 48

// A match says how far a text follows a format.
type match struct {
	format *format
	tokens int              // how many matched
	ends   [maxTokens]int16 // where each of them ends in the text
	ranOut bool             // the text ended before anything went against the format
	values
}

// values are a line's numbers as printed, by field.
type values struct {
	of      [fieldCount]float64
	present [fieldCount]bool
}

func (v *values) has(f field) bool { return v.present[f] }

// end returns where the first n tokens end.
func (m *match) end(n int) int {
	if n == 0 {
		return 0
	}
	return int(m.ends[n-1])
}

// textOf returns the text of a token.
func (m *match) textOf(text []byte, i int) []byte {
	return bytes.TrimSpace(text[m.end(i):m.end(i+1)])
}

// longestLine bounds a runtime's line, with room for the run queues of a thousand Ps.
const longestLine = 8 << 10

// try matches the start of a text. Spaces and the case of letters do not
// count, as folding and editors change them.
func (m *match) try(s *format, text []byte) bool {
	text = text[:min(len(text), longestLine)]
	m.format = s
	m.tokens = 0
	m.ranOut = false
	m.values = values{}
	at := 0
	for i, t := range s.tokens {
		var ok bool
		end := at + len(t.text)
		switch {
		case t.text == "":
			at, ok = m.readField(t.field, text, skipSpace(text, at))
		case end <= len(text) && (t.text[0] == text[at] && end == at+1 || string(text[at:end]) == t.text): // as it mostly is
			at, ok = end, true
		default:
			at, ok = looseLiteral(t.text, text, at)
			// "2 MB stacks", torn before the M by "Processing", is not "2 P".
			isLast := i == len(s.tokens)-1
			if ok && isLast && at < len(text) && isLetter(text[at]) && !bytes.HasSuffix(text[:at], []byte(t.text)) {
				ok = false
			}
		}
		if !ok {
			m.ranOut = at == len(text)
			return false
		}
		m.ends[i] = int16(at)
		m.tokens = i + 1
	}
	return true
}

// looseLiteral returns where a literal ends, or where the text goes against it.
func looseLiteral(literal string, text []byte, at int) (int, bool) {
	for _, c := range []byte(literal) {
		if c == ' ' {
			continue
		}
		at = skipSpace(text, at)
		if at == len(text) || text[at] != c && (!isLetter(c) || text[at]^' ' != c) {
			return at, false
		}
		at++
	}
	return at, true
}

// readField returns where a field ends, or where the text goes against it.
func (m *match) readField(f field, text []byte, at int) (end int, ok bool) {
	var value float64
	switch form := fields[f].form; form {
	case whole, millis, seconds:
		value, end = readDecimal(text, at, form != whole)
	case signed:
		sign := 1.0
		if at < len(text) && text[at] == '-' {
			sign = -1
			at++
		}
		value, end = readDecimal(text, at, false)
		value *= sign
	case address:
		end, ok = looseLiteral("0x", text, at)
		if !ok {
			return end, false
		}
		for at = end; end < len(text) && hexDigit(text[end]) >= 0; end++ {
			value = value*16 + float64(hexDigit(text[end]))
		}
	case queues:
		for end = at; end < len(text) && isDigit(text[end]); end = skipSpace(text, end) {
			var length float64
			length, end = readDecimal(text, end, false)
			value += length
			m.of[queueCount]++
		}
	case float:
		end = at
		if at < len(text) && !isLetter(text[at]) || bytes.HasPrefix(text[at:], []byte("NaN")) {
			end = skipWhile(text, at, func(c byte) bool { return isDigit(c) || strings.IndexByte("+-.eInfNa", c) >= 0 })
		}
	case word:
		end = skipWhile(text, at, func(c byte) bool { return c > ' ' && c != '@' })
	case delta:
		end = skipWhile(text, at, func(c byte) bool { return c >= 0x80 || c == '?' })
	}
	m.of[f], m.present[f] = value, true
	return end, end > at
}

// readDecimal reads digits, with a fraction if one is allowed.
func readDecimal(text []byte, at int, fraction bool) (value float64, end int) {
	const maxDigits = 19
	var digits uint64
	limit := min(len(text), at+maxDigits)
	for end = at; end < limit && isDigit(text[end]); end++ {
		digits = digits*10 + uint64(text[end]-'0')
	}
	if !fraction || end == at || end == limit || text[end] != '.' {
		return float64(digits), end
	}
	scale := 1.0
	for end++; end < limit && isDigit(text[end]); end++ {
		digits = digits*10 + uint64(text[end]-'0')
		scale = scale * 10
	}
	return float64(digits) / scale, end
}

// skipWhile returns the first offset, from at on, of a byte that is not in some set.
func skipWhile(text []byte, at int, in func(byte) bool) int {
	for at < len(text) && in(text[at]) {
		at++
	}
	return at
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && text[at] <= ' ' && (text[at] == ' ' || text[at] == '\t') {
		at++
	}
	return at
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|' ')-'a' < 26 }

// hexDigit returns the value of a digit, or -1.
func hexDigit(c byte) int { return strings.IndexByte("0123456789abcdef", c) }
