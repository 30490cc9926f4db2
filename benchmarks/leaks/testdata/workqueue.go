// A controller works off most of a burst of large objects, and then keeps up with a trickle.
package main

import (
	"runtime"

	"k8s.io/client-go/util/workqueue"
)

type object struct{ spec [16 << 10]byte }

var queue = workqueue.New()

func work(n int) {
	for i := 0; i < n; i++ {
		item, _ := queue.Get()
		queue.Done(item)
	}
}

func main() {
	for i := 0; i < 3000; i++ {
		queue.Add(new(object))
	}
	work(2990)
	runtime.GC()
}
