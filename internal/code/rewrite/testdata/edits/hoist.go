package main

import (
	"bytes"
	"regexp"
	"strings"
)

func (t *table) search(term string) (n int) {
	for _, r := range t.rows {
		if strings.Contains(strings.ToLower(r.name), strings.ToLower(term)) { // fix hoist
			n++
		}
	}
	return n
}

type query struct {
	words []string
	term  string
}

func (q *query) count() (n int) {
	for _, word := range q.words {
		for range word {
			// Case does not matter.
			wanted := strings.ToUpper(q.term) // fix hoist

			n += strings.Count(word, wanted)
		}
	}
	return n
}

// hasDigits reports whether s has a number in it.
func hasDigits(s string) bool {
	re := regexp.MustCompile(`\d+`) // fix hoist
	return re.MatchString(s)
}

func escape(rows []row) (out string) {
	for _, r := range rows {
		out = strings.NewReplacer(",", `\,`, " ", "_").Replace(out + r.name) // fix hoist
	}
	return out
}

func matching(rows []row, pattern string) (n int) {
	for _, r := range rows {
		re := regexp.MustCompile(pattern) // fix hoist
		if re.MatchString(r.name) {
			n++
		}
	}
	return n
}

func containing(rows []row, part string) (n int) {
	for _, r := range rows {
		n += bytes.Count([]byte(r.name), []byte(part)) // fix hoist
	}
	return n
}

func tryHoisting(rows []row) {
	try(func() any { return []any{(&table{rows}).search("AB"), (&query{names(rows), "a"}).count()} })
	try(func() any {
		return []any{hasDigits(joined(rows)), escape(rows), matching(rows, "^a"), containing(rows, "b")}
	})
	try(func() any { return matching(rows, "(") })
}
