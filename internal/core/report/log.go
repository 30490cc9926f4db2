package report

// An Overflow is a crash because a goroutine's stack outgrew its limit.
type Overflow struct {
	Limit      int64      `json:"limit_bytes"`
	Depth      int64      `json:"depth,omitempty"`       // frames, if the traceback tells
	Repeats    []Location `json:"repeats"`               // the calls of the recursion, innermost first
	RoundBytes int64      `json:"round_bytes,omitempty"` // of stack for one of each of them
}
