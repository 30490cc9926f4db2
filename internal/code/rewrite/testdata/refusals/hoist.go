package refusals

import (
	"bytes"
	"io"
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
		use(strings.ToLower(w)) // refuse hoist: w is declared in the loop
		use(strings.ToLower(a)) // refuse hoist: the loop changes a
		a = w
	}
	for _, w := range words {
		*p = strings.ToLower(b) + w // refuse hoist: the store to *p could change b
	}
	for range words {
		_ = strings.ToLower(c)      // refuse hoist: could change c
		_ = strings.ToLower(global) // refuse hoist: could change global
		set()
	}
	for range words {
		r.term = strings.ToLower(q.term) // refuse hoist: the store to r.term
	}
	for range words {
		<-ch
		_ = strings.ToLower(q.term) // refuse hoist: another goroutine
	}
	for i := range words {
		_ = string(raw) // refuse hoist: the loop changes raw
		raw[i]++
	}
}

func panics(words []string, q *query, pattern string, n int) {
	for _, w := range words {
		_ = w != "" && strings.ToLower(q.term) == w               // refuse hoist: not always evaluated
		_ = words[n] + strings.Repeat("x", n)                     // refuse hoist: would then come before words[n]
		_ = w != "" && regexp.MustCompile(pattern).MatchString(w) // refuse hoist: not always evaluated
	}
	_ = regexp.MustCompile("(").MatchString(pattern) // refuse hoist: when the program starts
}

func sharing(words []string, s string) (kept [][]byte) {
	for range words {
		kept = append(kept, []byte(s)) // refuse hoist: cannot be shared
		b := []byte(s)                 // refuse hoist: cannot be shared
		b[0]++
		use(bytes.TrimSpace([]byte(s))) // refuse hoist: cannot be shared
		re := regexp.MustCompile("a+")  // refuse hoist: cannot be shared
		re.Longest()
		_, _ = regexp.Compile(s) // refuse hoist: more than one result
		strings.Clone(s)         // refuse hoist: is not used
	}
	const local = "a"
	use(strings.ToUpper(local)) // refuse hoist: local to its function
	return kept
}

func once(words []string, s string) string {
	for range words {
		return strings.ToLower(s) // refuse hoist: at most once
	}
	return ""
}

type digits struct{}

// A variable in early.go calls this through an interface.
func (digits) check(s string) bool {
	return regexp.MustCompile(`\d`).MatchString(s) // refuse hoist: when the one at early.go:5 is initialised
}

func otherPlatforms(s string) bool {
	return regexp.MustCompile(`\d`).MatchString(s) // refuse hoist: tagged.go
}

type inner struct{ name string }

type outer struct{ *inner }

func embedded(o *outer, all []*inner) {
	for _, each := range all {
		_ = strings.ToLower(o.name) // refuse hoist: the loop changes o.name
		o.inner = each
	}
}

type scrambler struct{}

func (scrambler) Write(p []byte) (int, error) {
	p[0]++
	return len(p), nil
}

func written(w io.Writer) {
	w.Write([]byte("text")) // refuse hoist: cannot be shared
}
