package model

// A Point is a process's state at one time. A value that is not known is left out.
type Point struct {
	At           int64 `json:"at_ns"`
	CPU          int64 `json:"cpu_ns,omitempty"`
	RSS          int64 `json:"rss_bytes,omitempty"`
	Heap         int64 `json:"heap_bytes,omitempty"`
	AllocBytes   int64 `json:"alloc_bytes,omitempty"`
	AllocObjects int64 `json:"alloc_objects,omitempty"`
	Cycles       int64 `json:"cycles,omitempty"`
	Goroutines   int64 `json:"goroutines,omitempty"`
	StackBytes   int64 `json:"stack_bytes,omitempty"`
	Throttled    int64 `json:"throttled_periods,omitempty"` // of its container, so far

	Memory *Footprint `json:"memory,omitempty"`
}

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
