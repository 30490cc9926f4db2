package refusals

import (
	"fmt"
	"sync"
	"sync/atomic"
)

var (
	keptInt   *int
	keptInts  []int
	keptFuncs []func()
)

func usedAfterTheBranch(n int) int {
	x := n // refuse cold-escape: may be used again
	if n == 0 {
		keptInt = &x
	}
	x++
	return x
}

func sharedByTrips(n int) {
	x := 0 // refuse cold-escape: may be used again
	for i := range n {
		if i == 7 {
			keptInt = &x
		}
	}
}

func addressOfResult(n int) (x int) { // refuse cold-escape: is a result
	if n == 0 {
		keptInt = &x
		return
	}
	return 1
}

func addressOfLock(n int) *sync.Mutex {
	var mu sync.Mutex // refuse cold-escape: must not be copied
	if n == 0 {
		return &mu
	}
	return nil
}

func escapesAnyway(n int) error {
	xs := []int{n} // refuse cold-escape: no edit fits
	if n == 0 {
		return fmt.Errorf("bad %v", xs)
	}
	keptInts = xs
	return nil
}

func keptByPanic(n int) {
	xs := []int{n} // refuse cold-escape: may be kept or changed
	if n == 0 {
		panic(xs)
	}
}

func printedAddress(n int) error {
	xs := []int{n} // refuse cold-escape: would print a copy
	if n == 0 {
		return fmt.Errorf("bad %p", xs)
	}
	return nil
}

func printedAfterMethod(n int, s fmt.Stringer) error {
	xs := []int{n} // refuse cold-escape: calls a method
	if n == 0 {
		return fmt.Errorf("bad %v %v", s, xs)
	}
	return nil
}

func capturesTheTrip(n int) {
	for i := range n {
		keptFuncs = append(keptFuncs, func() { println(i) }) // refuse closure: belongs to the loop
	}
}

func needsAlignment() {
	var done bool
	var count int64
	keptFuncs = append(keptFuncs, func() { done = !done; atomic.AddInt64(&count, 1) }) // refuse closure: no edit fits
}
