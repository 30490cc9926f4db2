package lab

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// assumedMemory stands in for the free memory where the system does not tell it.
const assumedMemory = 4 * gib

// stolenShare spins briefly on a few cores, and returns the share of that time
// for which other work had them.
func stolenShare() float64 {
	const (
		length = 60 * time.Millisecond
		gap    = 200 * time.Microsecond // longer than an interrupt takes
	)
	var stolen, total atomic.Int64
	var spinners sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 2) {
		spinners.Go(func() {
			var last time.Duration
			for start := time.Now(); last < length; {
				now := time.Since(start)
				if now-last > gap {
					stolen.Add(int64(now - last))
				}
				last = now
			}
			total.Add(int64(last))
		})
	}
	spinners.Wait()
	return float64(stolen.Load()) / float64(total.Load())
}
