package leaks

import (
	"fmt"
	"io"

	"leaks/lib"
)

type point struct{ x, y int }

func labels(a string) error {
	return lib.Check(a, "b") // leak count interface cold
}

func alsoKept(a string) error {
	return lib.CheckAndKeep(a, "b") // leak kept stored
}

func throughHelper(a string) error {
	names := []string{a} // leak helper passed cold
	return lib.Describe(lib.Same(names))
}

func interned(b []byte) int {
	return lib.Number(string(b)) // leak miss map-key cold
}

func read(r io.Reader) {
	var buf [4]byte // leak reader passed
	lib.Fill(r, buf[:])
}

func sameFunction(x int) {
	p := point{x, x} // leak panics passed cold
	if p.x < 0 {
		panic(&p) // mark panics
	}
}

func coldAndHot(x int) error {
	p := point{x, x} // leak none
	if p.x < 0 {
		return fmt.Errorf("bad %v", &p)
	}
	fmt.Println(&p)
	return nil
}

func madeInTheColdBranch(x int) {
	if x < 0 {
		p := point{x, x} // leak none
		panic(&p)
	}
}

func recursive(a string) error {
	return lib.Each([]string{a}) // leak each interface cold
}
