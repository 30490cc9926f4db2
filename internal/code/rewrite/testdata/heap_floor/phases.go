package main

import (
	"fmt"
	"runtime"
	"runtime/metrics"
)

var held []byte

func init() {
	phases = func() {
		first := gcPercent()
		held = make([]byte, 100<<20)
		large := gcPercent()
		held = nil
		fmt.Println(first, large, gcPercent())
	}
}

// gcPercent returns the percent once the finalizers of a cycle have run. One goroutine runs
// them all, a cycle's in any order, so it is done with a cycle when it has come to the next.
func gcPercent() uint64 {
	for i := 0; i < 3; i++ {
		ran := make(chan bool)
		runtime.SetFinalizer(new([32]byte), func(*[32]byte) { close(ran) })
		runtime.GC()
		<-ran
	}
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(percent)
	return percent[0].Value.Uint64()
}
