package report

import "gotoll/internal/core/model"

// A Crash says that the program died, and where.
type Crash struct {
	Kind    model.CrashKind `json:"kind"`             // out-of-memory, fatal-error, panic or signal
	Message string          `json:"message"`          // as the runtime printed it
	Bytes   int64           `json:"bytes,omitempty"`  // what the allocation that ran out of memory asked for, if that is told
	Killed  bool            `json:"killed,omitempty"` // the kernel ended it, and not the runtime
	// At is the nearest line of the user's in the goroutine that crashed, or else its first outside the runtime.
	At *Location `json:"at,omitempty"`
}

// NewCrash returns the report's form of a crash, or nil for nil.
func NewCrash(c *model.Crash) *Crash {
	if c == nil {
		return nil
	}
	crash := &Crash{Kind: c.Kind, Message: c.Message, Bytes: c.Bytes, Killed: c.Killed}
	if frame := c.Stack.Nearest(); frame != (model.Frame{}) {
		crash.At = new(LocationOf(frame))
	}
	return crash
}
