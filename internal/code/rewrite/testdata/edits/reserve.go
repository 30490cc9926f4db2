package main

import (
	"fmt"
	"strings"
)

func letters(rows []row) []rune {
	all := []rune{}
	for _, r := range rows {
		for _, letter := range r.name {
			all = append(all, letter) // fix reserve 64
		}
	}
	return all
}

func halvings(rows []row) (steps []int) {
	for _, r := range rows {
		for n := r.size; n > 0; n /= 2 {
			steps = append(steps, n) // fix reserve 128
		}
	}
	return steps
}

func outline(rows []row) string {
	var text strings.Builder // one line for each row
	var walk func(int)
	walk = func(i int) {
		if i < len(rows) {
			fmt.Fprintln(&text, rows[i].name) // fix reserve 256
			walk(i + 1)
		}
	}
	walk(0)
	return text.String()
}

type grid struct {
	cells []int
	marks []row
}

func (t *grid) add(n int) {
	t.cells = append(t.cells, n*len(t.cells))              // fix regrow 1048576
	t.marks = append(t.marks, row{size: n + len(t.marks)}) // fix regrow 96
}

func tryReserving(rows []row) {
	try(func() (sum int) {
		var t grid
		for n := range 2000 * len(rows) {
			t.add(n)
			sum += t.cells[n/2] + t.marks[n/3].size
		}
		return sum
	})
	try(func() any { return letters(rows) })
	try(func() any { return halvings(rows) })
	try(func() any { return outline(rows) })
}
