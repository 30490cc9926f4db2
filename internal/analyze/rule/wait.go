package rule

import "gotoll/internal/core/model"

// A wait is the reason for which a goroutine is in the scheduler's hands.
type wait int

const (
	noWait wait = iota // it is starting, ending or ready to run
	onChannel
	onLock
	sleeping
	yielding
	onIO
	inPull
)

// String completes "goroutines are".
func (w wait) String() string {
	return [...]string{
		noWait:    "starting and ending",
		onChannel: "waiting on a channel",
		onLock:    "waiting on a lock",
		sleeping:  "sleeping",
		yielding:  "yielding",
		onIO:      "waiting for input and output",
		inPull:    "in iter.Pull",
	}[w]
}

// waitOf goes by the functions that the user's nearest line called.
func waitOf(s model.Stack) wait {
	switch {
	case under("runtime.chan", "runtime.select")(s):
		return onChannel
	case under("sync.(*Mutex)", "sync.(*RWMutex)")(s):
		return onLock
	case under("time.Sleep")(s):
		return sleeping
	case under("runtime.Gosched")(s):
		return yielding
	case under("internal/poll.", "syscall.")(s):
		return onIO
	case under("iter.Pull")(s):
		return inPull
	}
	return noWait
}
