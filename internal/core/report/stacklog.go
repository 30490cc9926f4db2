package report

// A StackLog lists a process's first moves of stacks, in order. All is counted.
type StackLog struct {
	Limit int         `json:"limit"`
	Total int64       `json:"total"` // growths and shrinks, listed or not
	Steps []StackStep `json:"steps"`
}

// A StackStep is one growth or shrink. Sizes are bytes.
type StackStep struct {
	Seconds   float64 `json:"seconds"` // from the start of the process
	Goroutine int64   `json:"goroutine"`
	From      int64   `json:"from"`
	To        int64   `json:"to"`
	Used      int64   `json:"used"`

	// At is the function whose frame did not fit in a growth.
	At         *Location `json:"at,omitempty"`
	FrameBytes int64     `json:"frame_bytes,omitempty"`
	// Yours is the line that caused a growth: the user's nearest call, or else their go statement.
	Yours *Location `json:"yours,omitempty"`
	// Cycle is the GC cycle that caused a shrink.
	Cycle int64 `json:"gc_cycle,omitempty"`

	// Go is the user's line that started the goroutine. Owner is "main" or "runtime" for one that none did.
	Go    *Location `json:"go,omitempty"`
	Owner string    `json:"owner,omitempty"`
}
