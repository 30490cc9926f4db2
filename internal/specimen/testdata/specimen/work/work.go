// Package work holds the specimen's faults.
package work

import "sync/atomic"

type node struct {
	next  *node
	links [511]*node
}

var kept atomic.Value

// Churn allocates n objects of 4 KiB, and keeps them until the next call.
func Churn(n int) {
	var list *node
	for i := 0; i < n; i++ {
		list = &node{next: list}
	}
	kept.Store(list)
}

// Hang blocks for ever.
func Hang() {
	<-make(chan int)
}
