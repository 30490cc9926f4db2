// This file runs the generated programs that are named on the command line,
// and has the functions through which they report.
package main

import (
	"fmt"
	"os"
	"reflect"
)

var programs = map[string]func(){}

func main() {
	for _, name := range os.Args[1:] {
		fmt.Println("=== begin")
		ticks = 0
		try(programs[name])
		fmt.Println("=== end")
	}
}

// say prints values exactly, telling nil from empty.
func say(values ...any) {
	for _, v := range values {
		fmt.Printf("%#v ", v)
	}
	fmt.Println()
}

// try prints the panic that ends f, if one does.
func try(f func()) {
	defer func() {
		if r := recover(); r != nil {
			fmt.Println("panic:", r)
		}
	}()
	f()
}

var ticks int

// tick shows when it is called, and returns another number each time.
func tick() int {
	ticks++
	fmt.Println("tick", ticks)
	return ticks
}

// elsewhere stands for another package, which could append to a slice twice.
func elsewhere(slice any) {
	v := reflect.ValueOf(slice)
	say(slice)
	fmt.Println("spare capacity:", v.Cap() > v.Len())
}

// meanwhile runs two functions with no order between them, so that the race
// detector reports any memory that both use. The first must not print.
func meanwhile(other, f func()) {
	done := make(chan bool)
	go func() {
		other()
		close(done)
	}()
	try(f)
	<-done
}

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}
