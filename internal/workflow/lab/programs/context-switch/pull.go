//go:build go1.23
// +build go1.23

package main

import "iter"

func init() { variants["pull"] = timed(pull) }

// pull takes n values from an iterator: each is a switch there and one back.
func pull(n int) {
	next, stop := iter.Pull(func(yield func(int) bool) {
		for i := 0; yield(i); i++ {
		}
	})
	defer stop()
	for i := 0; i < n; i++ {
		v, _ := next()
		total += v
	}
}
