package main

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"sync"
)

func names(rows []row) []string {
	var out []string
	// Order is kept.
	for _, r := range rows {
		out = append(out, r.name) // fix presize-slice
	}
	return out
}

func large(rows []row) (out []row) {
	for _, r := range rows {
		if r.size < 100 {
			continue
		}
		out = append(out, r) // fix presize-slice
	}
	return
}

func pairs(rows []row) []int {
	out := []int{} // never nil
	for i := 0; i < len(rows); i++ {
		out = append(out, i) // fix presize-slice
		out = append(out, rows[i].size)
	}
	return out
}

func squares(n int) []int {
	var out []int
	for i := range n {
		out = append(out, i*i) // fix presize-slice
	}
	return out
}

func sizeAt(rows []row, i int) int { return rows[i].size }

func firstSizes(rows []row, n int) []int {
	out := make([]int, 0)
	for i := 0; i < n; i++ {
		out = append(out, sizeAt(rows, i)) // fix presize-slice
	}
	return out
}

type table struct{ rows []row }

func reversed(rows []row) table {
	t := table{}
	for i := len(rows) - 1; i >= 0; i-- {
		t.rows = append(t.rows, rows[i]) // fix presize-slice
	}
	return t
}

func (t *table) numbered() []row {
	var hits []row
	for _, r := range t.rows {
		if hasDigits(r.name) {
			hits = append(hits, r) // fix presize-slice
		}
	}
	return hits
}

func index(t *table) map[string]int {
	// Later rows win.
	sizes := map[string]int{} // by name
	if t == nil {
		return nil
	}
	for _, r := range t.rows {
		sizes[r.name] = r.size // fix presize-map
	}
	return sizes
}

func keys(mu *sync.Mutex, sizes map[string]int) []string {
	out := []string{}
	mu.Lock()
	defer mu.Unlock()
	for name := range sizes {
		out = append(out, name) // fix presize-slice
	}
	slices.Sort(out)
	return out
}

func nameSet(rows []row) map[string]bool {
	set := make(map[string]bool)
outer:
	for _, name := range names(rows) {
		for _, c := range name {
			if c == ',' {
				continue outer
			}
		}
		set[name] = true // fix presize-map
	}
	return set
}

func joined(rows []row) string {
	var b strings.Builder
	for i, r := range rows {
		if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(r.name) // fix presize-buffer
	}
	return b.String()
}

func dots(n int) []byte {
	buf := new(bytes.Buffer)
	for range n {
		buf.WriteByte('.') // fix presize-buffer
	}
	return buf.Bytes()
}

func top(rows []row, n int) []int {
	var sizes []int
	for _, r := range rows {
		sizes = append(sizes, r.size) // fix presize-slice
	}
	slices.Sort(sizes)
	if len(sizes) > n {
		sizes = sizes[:n]
	}
	return sizes
}

func positive(rows []row) ([]int, bool) {
	var sizes []int
	for _, r := range rows {
		if r.size < 0 {
			return sizes, false
		}
		sizes = append(sizes, r.size) // fix presize-slice
	}
	return sizes, true
}

func nonEmpty(words []string, slices int) (kept []string) {
	for _, word := range words[slices:] {
		if word != "" {
			kept = append(kept, word) // fix presize-slice
		}
	}
	return kept
}

func concatenated(chunks ...[]byte) string {
	var buf bytes.Buffer
	for _, chunk := range chunks {
		buf.Write(chunk) // fix presize-buffer
	}
	return buf.String()
}

func tryPresizing(rows []row) {
	try(func() any {
		return []any{names(rows), large(rows), pairs(rows), reversed(rows), nameSet(rows), joined(rows)}
	})
	try(func() any {
		return []any{(&table{rows}).numbered(), index(nil), keys(new(sync.Mutex), index(&table{rows}))}
	})
	try(func() any { return []any{squares(len(rows) - 1), dots(len(rows) - 1), firstSizes(rows, len(rows)-1)} })
	try(func() any { return []any{top(rows, 2), nonEmpty(names(rows), 0), concatenated(dots(len(rows)), nil)} })
	try(func() any {
		sizes, all := positive(rows)
		return []any{sizes, all}
	})
	try(func() any { return firstSizes(rows, math.MaxInt) })
}
