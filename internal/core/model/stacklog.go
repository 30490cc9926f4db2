package model

// A StackStep is one move of one goroutine's stack. Sizes are bytes.
type StackStep struct {
	At        int64 `json:"at_ns"` // from the start of the process
	Goroutine int64 `json:"goroutine"`
	Go        int64 `json:"go,omitempty"` // ID of the goroutine's GoSite
	From      int64 `json:"from_bytes"`
	To        int64 `json:"to_bytes"`
	Used      int64 `json:"used_bytes"`

	// Of a growth: the function whose frame did not fit, and the user's nearest call that led to it.
	Entered    *Frame `json:"entered,omitempty"`
	FrameBytes int64  `json:"frame_bytes,omitempty"`
	Call       *Frame `json:"call,omitempty"`
	// Of a shrink: the GC cycle that asked for it.
	Cycle int64 `json:"cycle,omitempty"`
}
