package main

import (
	"sort"
	"strings"
)

func sortedNames(rows []row) string {
	names := make([]string, len(rows)) // fix stack-buffer
	for i, r := range rows {
		names[i] = r.name
	}
	sort.Strings(names)
	return strings.Join(names, ",")
}

func dashes(width int) string {
	line := make([]byte, 0, width) // fix stack-buffer
	for len(line) < cap(line) {
		line = append(line, '-')
	}
	return string(line)
}

func medianSize(rows []row) int {
	var sizes []int
	for _, r := range rows {
		if r.size != 0 {
			sizes = append(sizes, r.size) // fix stack-buffer
		}
	}
	sort.Slice(sizes, func(i, j int) bool { return sizes[i] < sizes[j] })
	return sizes[len(sizes)/2]
}

// The slice dies in each caller, where the function is inlined.
func columnOf(rows []row) []string {
	column := make([]string, len(rows)) // fix stack-buffer
	for i := range rows {
		column[i] = rows[i].name
	}
	return column
}

func init() {
	for _, n := range []int{-1, 0, 3, 300} {
		rows := make([]row, max(n, 0))
		for i := range rows {
			rows[i] = row{dashes(i % 3), n - i}
		}
		try(func() string { return sortedNames(rows) + strings.Join(columnOf(rows), ";") })
		try(func() string { return dashes(n) })
		try(func() int { return medianSize(rows) })
	}
}
