package model

import (
	"errors"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
)

// A Reason is what a goroutine spent some time on, as the runtime sees it. What the programmer
// was waiting for also depends on the stack. The words are part of the recording's format.
type Reason string

// The reasons.
const (
	Working     Reason = "working"
	OnLock      Reason = "lock"
	OnGoroutine Reason = "goroutine" // by a channel, a WaitGroup or a Cond
	OnReader    Reason = "reader"    // the same, for a library's goroutine that had been waiting for the network
	OnPoller    Reason = "poller"    // for a socket or a pipe
	InCall      Reason = "call"      // in a system call or in C, and not on a core
	OnTimer     Reason = "timer"
	ForGC       Reason = "gc"     // in an assist or a pause, or ready while the GC had the Ps
	ForCore     Reason = "core"   // ready, while other goroutines had the Ps
	ForThread   Reason = "thread" // running, while the system gave its thread no core
	Queued      Reason = "queued" // ForCore, before a request's handler started
)

// ReasonOf returns the reason that the probes count under a number.
func ReasonOf(n int64) Reason {
	all := []Reason{Working, OnLock, OnGoroutine, OnReader, OnPoller, InCall, OnTimer, ForGC, ForCore, ForThread, Queued}
	return all[min(uint64(n), uint64(len(all)-1))]
}

// reasonsByFunction gives the reason for which some functions, by the starts of their names, block.
var reasonsByFunction = []struct {
	prefix string
	Reason
}{
	{"sync.(*Mutex).", OnLock}, {"sync.(*RWMutex).", OnLock}, {"internal/sync.(*Mutex).", OnLock},
	{"internal/poll.(*fdMutex).", OnLock}, {"sync.(*WaitGroup).Wait", OnGoroutine}, {"sync.(*Cond).Wait", OnGoroutine},
	{"runtime.chansend", OnGoroutine}, {"runtime.chanrecv", OnGoroutine}, {"runtime.selectgo", OnGoroutine},
	{"time.Sleep", OnTimer}, {"internal/poll.runtime_pollWait", OnPoller},
	{"syscall.Syscall", InCall}, {"syscall.syscall", InCall}, {"runtime.cgocall", InCall},
}

// Reason returns why a goroutine with this stack is blocked, if its innermost calls tell.
func (s Stack) Reason() (Reason, bool) {
	for _, f := range s[:min(len(s), 8)] {
		for _, r := range reasonsByFunction {
			if !f.Yours && strings.HasPrefix(f.Function, r.prefix) {
				return r.Reason, true
			}
		}
	}
	return "", false
}

// Reason returns why some goroutines are blocked, if they are. A dump hides the runtime's calls, but gives a state.
func (s Sighting) Reason() (Reason, bool) {
	switch word, _, _ := strings.Cut(s.State, " "); word {
	case "running", "runnable":
		return "", false
	case "chan", "select":
		return OnGoroutine, true
	}
	return s.Stack.Reason()
}

// A Wait is the time that goroutines spent waiting at one stack. A wait for a core has no stack, nor has one
// from a mutex profile, which knows only who held the lock. A trace also gives the time spent Working.
type Wait struct {
	Sample
	Reason Reason
	Nanos  int64
	// Behind is the ID of the Place that ended the waits or, for a lock, that let go after holding it. It may be zero.
	Behind int64
}

func (w *Wait) row() Row {
	r := w.rowOf([]Column{count("behind").at(&w.Behind)}, nanos("delay").at(&w.Nanos))
	r.Name = (*string)(&w.Reason)
	return r
}

// waitOf reads a tally whose A is the reason and whose B is the place.
func waitOf(t Tally) Wait {
	return Wait{Sample: t.Sample, Reason: ReasonOf(t.A), Nanos: t.Nanos, Behind: t.B}
}

// A Place is a stack that waits and requests refer to. Its ID is not zero.
type Place struct {
	Sample
	ID int64
}

func (p *Place) row() Row { return p.rowOf(nil, count("place").at(&p.ID)) }

// AddPlace gives a capture a place, and returns its ID. AppendEvents keeps apart those of several captures.
func (c *Capture) AddPlace(s Sample) int64 {
	id := int64(len(c.Places) + 1)
	c.Places = append(c.Places, Place{s, id})
	return id
}

// A Step is some of a request's time. Its places are IDs, and zero if there is none.
type Step struct {
	Reason Reason `json:"reason"`
	// At is where it waited or, if it was working, where a CPU sample fell. Behind is as in a Wait.
	At     int64 `json:"at,omitempty"`
	Behind int64 `json:"behind,omitempty"`
	// Via is where the request waited for the goroutine that took this step, if that was another.
	Via   int64 `json:"via,omitempty"`
	Count int64 `json:"count,omitempty"` // of waits or samples; meaningless without At
	Nanos int64 `json:"ns"`
}

// OtherRoutes names the requests for whose routes there was no room.
const OtherRoutes = "(other)"

// A Band sums the requests of one route that took about as long, to within 6%. Times are ns.
type Band struct {
	Route string `json:"route"`
	Port  int    `json:"port,omitempty"` // on which they came, if that was TCP's
	From  int64  `json:"from_ns"`
	Width int64  `json:"width_ns"`
	// Counts are the requests in equal slices of that width.
	Counts []int64 `json:"counts"`
	Max    int64   `json:"max_ns"`
	// CPU and the allocations are those of all the requests' goroutines. The allocations are sampled.
	CPU          int64 `json:"cpu_ns"`
	AllocBytes   int64 `json:"alloc_bytes,omitempty"`
	AllocObjects int64 `json:"alloc_objects,omitempty"`
	// Steps add up to the requests' time.
	Steps []Step `json:"steps"`
}

// Requests returns how many the band has.
func (b *Band) Requests() (n int64) {
	for _, count := range b.Counts {
		n += count
	}
	return n
}

// Check refuses a band that no gotoll wrote.
func (b *Band) Check() error {
	isNegative := func(s Step) bool { return s.Nanos < 0 }
	if b.Requests() <= 0 || slices.Min(b.Counts) < 0 || b.From < 0 || b.Width <= 0 || slices.ContainsFunc(b.Steps, isNegative) {
		return errors.New("a band of requests has impossible figures")
	}
	return nil
}

// A Request is one of the slowest, with its steps.
type Request struct {
	Route string `json:"route"`
	Start int64  `json:"start_ns"` // on the clock of Cycle.Start
	Nanos int64  `json:"ns"`
	Steps []Step `json:"steps"`
	// Folded says that it had too many steps to keep in order, so like ones are added up.
	Folded bool `json:"folded,omitempty"`
}

// A Load says that a capture covers a window of a server's life: under gotoll's load, or as attach found it.
type Load struct {
	Port    int      `json:"port,omitempty"`    // zero if it is not known
	Targets []Target `json:"targets,omitempty"` // if it had several
}

// A Target is one URL of a load, with the metrics of its own requests.
type Target struct {
	// Name is its method and path, and its place in the load's list if another has the same.
	Name    string     `json:"name"`
	Metrics metric.Set `json:"metrics"`
}
