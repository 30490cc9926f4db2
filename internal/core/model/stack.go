package model

import (
	"fmt"
	"path"
	"strings"
)

// A Frame is one call. File is relative to the user's module for their own
// code, and starts with the import path for the rest.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Yours    bool   `json:"yours,omitempty"` // in the main module
}

// Position returns "file:line", which identifies a source line in a recording.
func (f Frame) Position() string { return fmt.Sprintf("%s:%d", f.File, f.Line) }

// InRuntime reports whether the frame is the runtime's. It goes by file, as
// the runtime defines functions under other packages' names, such as time.Sleep.
func (f Frame) InRuntime() bool {
	if f.Yours {
		return false
	}
	return path.Dir(f.File) == "runtime" || strings.HasPrefix(f.File, "internal/runtime/") ||
		strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "reflect.mapassign")
}

// InPool reports whether the frame is sync.Pool's.
func (f Frame) InPool() bool { return !f.Yours && strings.HasPrefix(f.File, "sync/pool") }

// InProbe reports whether the frame is in code that gotoll added to the program.
func (f Frame) InProbe() bool { return !f.Yours && strings.Contains(f.File, "/"+ProbeFilePrefix) }

// ProbeFilePrefix starts the name of each file that gotoll adds to a standard package.
const ProbeFilePrefix = "zz_gotoll_"

// A Stack lists calls, innermost first. A call that recursion repeats stands
// once, at its innermost place.
type Stack []Frame

// Yours returns the nearest frame in the main module.
func (s Stack) Yours() (Frame, bool) {
	for _, f := range s {
		if f.Yours {
			return f, true
		}
	}
	return Frame{}, false
}

// Caller returns the first frame outside the runtime, or if there is none the
// function of the runtime's that the goroutine started in.
func (s Stack) Caller() (Frame, bool) {
	var outermost Frame
	for _, f := range s {
		if !f.InRuntime() {
			return f, true
		}
		if f.Function != "runtime.goexit" {
			outermost = f
		}
	}
	return outermost, outermost != Frame{}
}

// Nearest returns the user's nearest frame, or else the Caller. It is zero for an empty stack.
func (s Stack) Nearest() Frame {
	f, ok := s.Yours()
	if !ok {
		f, _ = s.Caller()
	}
	return f
}

// OutsidePool returns the stack from the call of a sync.Pool's method outwards.
func (s Stack) OutsidePool() Stack {
	for len(s) > 0 && s[0].InPool() {
		s = s[1:]
	}
	return s
}
