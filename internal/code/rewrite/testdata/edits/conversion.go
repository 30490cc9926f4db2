package main

import (
	"bufio"
	"bytes"
	"regexp"
	"strings"
)

var onlyDigits = regexp.MustCompile(`^\d+$`)

func classify(line []byte, mark string) (bool, int, bool) {
	isComment := strings.HasPrefix(string(line), "#") // fix conversion
	at := strings.Index(string(line), mark)           // fix conversion
	isNumber := onlyDigits.MatchString(string(line))  // fix conversion
	return isComment, at, isNumber
}

func tidy(s string, b []byte) string {
	var out strings.Builder
	out.WriteString(string(b))                  // fix conversion
	out.Write([]byte(s))                        // fix conversion
	tail := append([]byte("<"), []byte(s)...)   // fix conversion
	trimmed := string(bytes.ToUpper([]byte(s))) // fix conversion
	w := bufio.NewWriter(&out)
	w.Write([]byte(trimmed)) // fix conversion
	w.Flush()
	return out.String() + string(tail)
}

func intern(table map[string]int, text []byte, from int) int {
	key := string(text[from:]) // fix conversion
	if id, ok := table[key]; ok {
		return id
	}
	table[key] = len(table)
	return table[key]
}

func register(ids map[string]int, names []string, name []byte) []string {
	ids[string(name)] = len(names) // fix conversion
	return append(names, string(name))
}

func splitCells(line []byte) (cells []string) {
	start := 0
	for i, c := range line {
		if c == ',' {
			cells = append(cells, string(line[start:i])) // fix conversion
			start = i + 1
		}
	}
	return cells
}

type domain struct {
	text   [16]byte
	length int
}

func (d *domain) suffixes(into map[string]int, out []byte) []byte {
	for i := 0; i < d.length; i++ {
		if d.text[i] == '.' {
			into[string(d.text[i:])] = len(out) // fix conversion
		}
		out = append(out, '+')
	}
	return out
}

func init() {
	table := map[string]int{}
	for _, s := range []string{"", "# a,b,", "12", "x.y.z", "12"} {
		d := domain{length: len(s)}
		copy(d.text[:], s)
		try(func() []any { a, b, c := classify([]byte(s), "b"); return []any{a, b, c} })
		try(func() string { return tidy(s, []byte("b")) })
		try(func() int { return intern(table, []byte(s), 1) })
		try(func() []string { return register(table, splitCells([]byte(s)), []byte(s)) })
		try(func() []byte { return d.suffixes(table, d.text[4:4]) })
	}
	try(func() map[string]int { return table })
}
