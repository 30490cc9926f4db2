package model

// A Latency sums up the requests of a load that ended in one stretch of time. Times are ns.
type Latency struct {
	At       int64 `json:"at_ns"` // the stretch's end, from the start of the process
	Requests int64 `json:"requests"`
	Total    int64 `json:"total_ns"`
	Max      int64 `json:"max_ns"`
}

// An Activity is what a P did. Its letter is how a recording stores it.
type Activity byte

// The activities.
const (
	NoGoroutine Activity = '.' // idle, in the scheduler or lent to a system call
	Program     Activity = 'p'
	RuntimeWork Activity = 'r' // a goroutine of the runtime's, such as the background sweeper
	Paused      Activity = 'x'
	Assisting   Activity = 'a'
	Marking     Activity = 'b'
	IdleMarking Activity = 'i'
	Sweeping    Activity = 's'
)

// Lanes say what each P did around one GC cycle, as an execution trace tells.
type Lanes struct {
	// Start is that of the cycle. It, From and To are ns on the clock of Cycle.Start.
	Start int64 `json:"start_ns"`
	From  int64 `json:"from_ns"`
	To    int64 `json:"to_ns"`
	// Procs holds, for each P, the Activity that took most of each equal slice of that time.
	Procs []string `json:"procs"`
}
