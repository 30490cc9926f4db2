package gclog

import (
	"bytes"
	"regexp"
)

// tearPoints returns the offsets at which the program's output may begin, in a
// text that follows a format only so far.
//
// The runtime writes a token at a time, so a tear is at the end of one. The
// doubt is whether the last tokens that matched are the runtime's at all: digits
// of the program's can pass for a number, or lengthen one.
func tearPoints(m *match, text []byte) []int {
	n := m.tokens
	if n == 0 || n == len(m.format.tokens) {
		return nil
	}
	last, end := m.format.tokens[n-1], m.end(n)
	switch {
	case end == len(text):
		return []int{end} // the output was a bare newline, or a shipper made a line of each write
	case m.ranOut:
		return nil // folded
	case last.text == "": // a number
		own, certain := fieldEnd(fields[last.field].form, text, skipSpace(text, m.end(n-1)), end)
		if certain {
			return []int{m.end(n - 1), own}
		}
		if len(m.format.tokens[n-2].text) > 1 {
			return []int{m.end(n - 1)} // the number is the program's
		}
		return nil // a lone sign before digits of the program's may be the program's too
	case n > 1 && m.format.tokens[n-2].text == "" && !bytes.HasSuffix(text[:end], []byte(last.text)):
		// The literal is not as the runtime writes it, so it may be the start of the output.
		own, certain := fieldEnd(fields[m.format.tokens[n-2].field].form, text, skipSpace(text, m.end(n-2)), m.end(n-1))
		if certain {
			return []int{own, end}
		}
	}
	return []int{end}
}

var (
	// The forms that show their own end, whatever digits follow.
	wholeMillis  = regexp.MustCompile(`^(?:0\.0\d\d|0\.\d\d|[1-9]\.\d|0)`)
	wholeSeconds = regexp.MustCompile(`^\d+\.\d{3}`)
	// A sign and more digits, where the format has another sign, are the rest of another candidate.
	moreNumbers = regexp.MustCompile(`^[+/]\d`)
	// What follows digits that may be the program's: a word, more of an address or a version, or of an id.
	afterForeignDigits = regexp.MustCompile(`^(?:[ \t]+\S|[-+.,:/>]+\d|[0-9a-f]{6})`)
)

// fieldEnd returns where a field, read from start to end, ends without the program's digits, and whether that is certain.
func fieldEnd(f form, text []byte, start, end int) (int, bool) {
	var own []byte
	switch f {
	case millis:
		own = wholeMillis.Find(text[start:end])
	case seconds:
		own = wholeSeconds.Find(text[start:end])
	case float, delta:
		return end, true // their values are not used
	case word:
		return end, end == len(text)
	case address:
		return end, end == len(text) || hexDigit(text[end-1]) < 10
	default:
		if text[start] == '0' && f != queues {
			own = text[start : start+1]
		}
	}
	if own != nil {
		return start + len(own), start+len(own) < end || !moreNumbers.Match(text[end:])
	}
	return end, bytes.IndexByte(text[start:end], '.') < 0 && !afterForeignDigits.Match(text[end:])
}
