package main

import "fmt"

var callbacks []func() int

func walker(rows []row) {
	// at is the next row.
	var at int // fix closure
	total := 100
	var visit func() int // it calls itself
	visit = func() int {
		if at == len(rows) {
			return total
		}
		total += rows[at].size
		at++
		return visit()
	}
	callbacks = append(callbacks, visit)
}

func repeated(rows []row, n int) {
	for range n {
		callbacks = append(callbacks, func() int { return len(rows) }) // fix closure
	}
	for range n {
		// The same for each trip.
		count := func() int { return n } // fix closure
		callbacks = append(callbacks, count)
	}
}

func scaled(rows []row, factor int) { // fix closure
	if factor == 0 {
		factor = 1
	}
	for _, r := range rows {
		callbacks = append(callbacks, func() int { return r.size * factor })
	}
}

func init() {
	rows := []row{{"a", 1}, {"b", 2}}
	walker(rows)
	repeated(rows, 2)
	scaled(rows, 0)
	for _, f := range callbacks {
		fmt.Println(f())
	}
}
