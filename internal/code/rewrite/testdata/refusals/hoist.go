package refusals

import (
	"bytes"
	"regexp"
	"strings"
)

var global string

type query struct{ term string }

func use(...any) {}

func changes(words []string, a, b, c string, q, r *query, raw []byte, ch chan int) {
	p := &b
	set := func() { c = "x" }
	for _, w := range words {
		use(strings.ToLower(w)) // refuse loop-invariant: w is declared in the loop
		use(strings.ToLower(a)) // refuse loop-invariant: the loop changes a
		a = w
	}
	for _, w := range words {
		*p = strings.ToLower(b) + w // refuse loop-invariant: the store to *p could change b
	}
	for range words {
		_ = strings.ToLower(c)      // refuse loop-invariant: could change c
		_ = strings.ToLower(global) // refuse loop-invariant: could change global
		set()
	}
	for range words {
		r.term = strings.ToLower(q.term) // refuse loop-invariant: the store to r.term
	}
	for range words {
		<-ch
		_ = strings.ToLower(q.term) // refuse loop-invariant: another goroutine
	}
	for i := range words {
		_ = string(raw) // refuse loop-invariant: the loop changes raw
		raw[i]++
	}
}

func panics(words []string, q *query, pattern string, n int) {
	for _, w := range words {
		_ = strings.ToLower(q.term)                               // refuse loop-invariant: can panic
		_ = strings.Repeat("x", n)                                // refuse loop-invariant: can panic
		_ = w != "" && regexp.MustCompile(pattern).MatchString(w) // refuse loop-invariant: can panic
	}
	_ = regexp.MustCompile("(").MatchString(pattern) // refuse hot-allocation: when the program starts
}

func sharing(words []string, s string) (kept [][]byte) {
	for range words {
		kept = append(kept, []byte(s)) // refuse loop-invariant: cannot be shared
		b := []byte(s)                 // refuse loop-invariant: cannot be shared
		b[0]++
		use(bytes.TrimSpace([]byte(s))) // refuse loop-invariant: cannot be shared
		re := regexp.MustCompile("a+")  // refuse loop-invariant: cannot be shared
		re.Longest()
		_, _ = regexp.Compile(s) // refuse loop-invariant: more than one result
		strings.Clone(s)         // refuse loop-invariant: is not used
		const suffix = "x"
		use(strings.ToLower(s + suffix)) // refuse loop-invariant: declared in the loop
	}
	const local = "a"
	use(strings.ToUpper(local)) // refuse hot-allocation: local to its function
	return kept
}

func once(words []string, s string) string {
	for range words {
		return strings.ToLower(s) // refuse loop-invariant: at most once
	}
	return ""
}

type checker interface{ check(string) bool }

type digits struct{}

var early = checker(digits{}).check("1")

func (digits) check(s string) bool {
	return regexp.MustCompile(`\d`).MatchString(s) // refuse hot-allocation: still being initialised
}
