// Context-switch times the ways of passing control between two pieces of code.
// Run it with GOMAXPROCS=1, and the channel variants also with 2.
package main

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"gotoll/internal/workflow/lab/programs/harness"
)

var variants = map[string]func(){
	"gosched":        timed(func(n int) { yield(n, false) }),
	"locked":         timed(func(n int) { yield(n, true) }),
	"channel":        timed(roundTrips),
	"channel-across": timed(roundTripsAcross),
	"state-machine":  timed(stateMachine),
	"time-slice":     timeSlice,
}

func main() { harness.Main(variants) }

func timed(loop harness.Loop) func() {
	return func() { harness.Report("time", harness.Time(loop)[0]) }
}

// total keeps the values that were passed, so that the work is not dead code.
var total int

// yield has two goroutines make n switches between them.
func yield(n int, lock bool) {
	var done sync.WaitGroup
	done.Add(2)
	for _, turns := range []int{n / 2, n - n/2} {
		go func(turns int) {
			defer done.Done()
			if lock {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
			}
			for i := 0; i < turns; i++ {
				runtime.Gosched()
			}
		}(turns)
	}
	done.Wait()
}

func echo(requests <-chan int, replies chan<- int) {
	for v := range requests {
		replies <- v
	}
}

// roundTrips leaves it to the scheduler where the other goroutine runs, which
// is mostly on the sender's P once the sender waits.
func roundTrips(n int) {
	requests, replies := make(chan int), make(chan int)
	defer close(requests)
	go echo(requests, replies)
	for i := 0; i < n; i++ {
		requests <- i
		total += <-replies
	}
}

// roundTripsAcross never gives its P up, so the other goroutine has to be woken on another.
func roundTripsAcross(n int) {
	requests, replies := make(chan int, 1), make(chan int, 1)
	defer close(requests)
	go echo(requests, replies)
	for i := 0; i < n; i++ {
		requests <- i
		for waiting := true; waiting; {
			select {
			case v := <-replies:
				total, waiting = total+v, false
			default:
			}
		}
	}
}

// A counter is a generator without a stack: it keeps its place in a field.
type counter struct{ state, value int }

//go:noinline
func (c *counter) next() int {
	switch c.state {
	case 0:
		c.state = 1
	case 1:
		c.value++
	}
	return c.value
}

//go:noinline
func stateMachine(n int) {
	var c counter
	for i := 0; i < n; i++ {
		total += c.next()
	}
}

// timeSlice has two goroutines that never block share one P, and times their turns.
func timeSlice() {
	const turns = 9
	var owner, changes int32
	var changed [turns + 2]time.Time
	var done sync.WaitGroup
	done.Add(2)
	for id := int32(1); id <= 2; id++ {
		go func(id int32) {
			defer done.Done()
			for atomic.LoadInt32(&changes) <= turns {
				busy()
				if atomic.SwapInt32(&owner, id) != id {
					changed[atomic.AddInt32(&changes, 1)-1] = time.Now()
				}
			}
		}(id)
	}
	done.Wait()
	var lengths []float64
	for i := 1; i <= turns; i++ {
		lengths = append(lengths, changed[i].Sub(changed[i-1]).Seconds())
	}
	harness.Report("time", harness.Median(lengths))
}

// busy has a prologue, which is where a goroutine can be stopped before Go 1.14.
//
//go:noinline
func busy() { stateMachine(1) }
