package process

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
)

// A Program is an executable and how to run it.
type Program struct {
	Path    string
	Args    []string
	Dir     string
	Env     []string
	Wrapper []string // a command to run it through, as with go's -exec
	IsTest  bool     // it is the test binary of the package in Dir

	Workspace origin.Workspace
	Built     bool // by gotoll, from source
	// Unprobed says why the program was built without probes, if gotoll built it so.
	Unprobed string
	// TrailDir is a folder in which to leave what Rescue needs, or "".
	TrailDir string
	// StackLog is how many moves of stacks to list one by one.
	StackLog int
	// AllocRate, unless it is zero, is the mean bytes between samples of the heap. More samples find smaller
	// sites, and slow the program. One that sets runtime.MemProfileRate above zero keeps its own rate.
	AllocRate int
	// Census is as in probe.Settings. Under one, no allocation is sampled, and the GC empties no pool.
	Census map[string]int
	// Revision is that of the source, for an executable that does not tell it.
	Revision model.Revision
	// Heap takes snapshots of the heap, to find what holds it.
	Heap bool
}

// Streams are a program's standard streams. An *os.File is handed over as it is.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Options say what to measure of a program, and where the results go.
type Options struct {
	Streams
	// Keep takes each capture. If it is nil, only what the operating system counts is observed.
	Keep func(*model.Capture) error
	// Watch, unless it or Keep is nil, is given a way to look at the program once that has started.
	Watch func(Glance)
	// Detach gives the program a process group of its own, which Signal and Wait then act on.
	Detach bool
}

// A Result is how a run ended.
type Result struct {
	Status int            // 128+n for signal n
	Signal syscall.Signal // zero if it exited by itself
	Usage  metric.Set     // the process metrics, of the window if there was one
	// AllCPU is the CPU time of its whole life, with that of the children that it waited for.
	AllCPU time.Duration
	// Files gives the place on this machine of each source file of the user's in the captures.
	Files map[string]string
}

// ExitStatus returns a process's status as a shell would, and the signal that ended it, if any.
func ExitStatus(state *os.ProcessState) (int, syscall.Signal) {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), status.Signal()
	}
	return state.ExitCode(), 0
}

// A NotGoError says that a file is no Go executable.
type NotGoError struct{ Path string }

func (e *NotGoError) Error() string {
	return fmt.Sprintf("%s is not a Go executable; give a Go package, .go files or an executable that Go built", e.Path)
}
