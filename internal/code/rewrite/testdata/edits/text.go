package main

import (
	"fmt"
	"math"
	"sort"
	"strings"
)

func list(rows []row) string {
	s := ""
	for _, r := range rows {
		if len(s) > 0 {
			s += ";"
		}
		s = s + r.name + "=" // fix string-builder
	}
	return s
}

func doubled(rows []row) string {
	text := "<" // opens
	for _, r := range rows {
		text += r.name + text // fix string-builder
		if strings.HasSuffix(text, "12") {
			text = ""
		}
	}
	return text + ">"
}

type level uint8

func (level) String() string { return "level" }

func formats(r row) []string {
	return []string{
		fmt.Sprint(r.size),                               // fix strconv
		fmt.Sprintf("id-%x!", int16(r.size))[1:],         // fix strconv
		fmt.Sprintf("%d", level(r.size)),                 // fix strconv
		fmt.Sprintf("%v", r.size > 0),                    // fix strconv
		fmt.Sprintf("%q", r.name),                        // fix strconv
		fmt.Sprintf("%.2f", math.Log(float64(r.size))),   // fix strconv
		string([]byte(fmt.Sprintf("%s: %d", r.name, 1))), // fix modernize
	}
}

func longestField(s string) (n int) {
	for _, field := range strings.Split(s, ",") { // fix modernize
		n = max(n, len(field))
	}
	return n
}

func firstField(s string) string {
	first := strings.Split(s, ",")[0] // fix modernize
	return first
}

func sorted(words []string) []string {
	sort.Slice(words, func(i, j int) bool { return words[i] < words[j] }) // fix modernize
	return words
}

func tryText(rows []row) {
	tryAppendForms(rows)
	try(func() any { return []any{list(rows), doubled(rows), sorted(names(rows))} })
	for _, r := range rows {
		try(func() any { return []any{formats(r), longestField(r.name), firstField(r.name)} })
	}
}
