package model

// A CrashKind says what ended a process.
type CrashKind string

// The kinds of crash. A stack overflow is not among them: it has a type of its own, Overflow.
const (
	OutOfMemory CrashKind = "out-of-memory"
	FatalError  CrashKind = "fatal-error" // any other of the runtime's, such as a deadlock or concurrent map writes
	Panic       CrashKind = "panic"       // one that nothing recovered
	FatalSignal CrashKind = "signal"      // such as SIGSEGV in C code; SIGQUIT asks for a dump, and is no crash
)

// A Crash is the death of a process, as the runtime printed it.
type Crash struct {
	Kind CrashKind `json:"kind"`
	// Message is the runtime's words, without "fatal error: " or "panic: ". It is for people only.
	Message string `json:"message"`
	Bytes   int64  `json:"bytes,omitempty"`  // what the allocation that ran out of memory asked for, if that is known
	Stack   Stack  `json:"stack,omitempty"`  // of the goroutine that crashed, if that is known
	Killed  bool   `json:"killed,omitempty"` // the kernel ended it, and not the runtime
}

// UnreadStacks counts the goroutines of a dump or a goroutine profile whose
// stacks were not understood. Rules could not judge those, so a report on such
// input must not say that nothing is worth changing.
type UnreadStacks struct {
	Missing int64 `json:"missing,omitempty"` // no frame could be read, so they are in the total but at no site
	Cut     int64 `json:"cut,omitempty"`     // the stack breaks off, so the text may be cut short and its total too low
}

// The values of GoSite.Unplaced. It is zero if the go statement is known.
const (
	// EntryOnly says that the site's stack starts in the function that its goroutines started in.
	EntryOnly = 1
	// StartUnknown says that their stacks are cut, so the site's starts at the outermost call that is left.
	StartUnknown = 2
)
