// This program runs the code that the edits change, and prints what it does.
// A comment "fix EDITS [BYTES]" asks for the edits of its line.
package main

import "fmt"

type row struct {
	name string
	size int
}

// try prints a result exactly, telling nil from empty, or that there was a panic.
func try[T any](f func() T) {
	defer func() {
		if recover() != nil {
			fmt.Println("panic")
		}
	}()
	fmt.Printf("%#v\n", f())
}

func main() {
	for _, rows := range [][]row{nil, {}, {{"", 0}}, {{"Ab", 1}, {"c,d", -2}, {"ab 12", 300}}} {
		tryPresizing(rows)
		tryReserving(rows)
		tryHoisting(rows)
		tryText(rows)
		tryPools(rows)
	}
	tryGoroutines()
}
