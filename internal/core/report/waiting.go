package report

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// Delayed says whose time a subject's wait.delay is a part of.
type Delayed string

// What waits can delay.
const (
	Requests   Delayed = "requests"
	Operations Delayed = "operations"
	Main       Delayed = "main"
)

// A Tail explains the slowest hundredth of some requests.
type Tail struct {
	Requests int64 `json:"requests"`
	// Over is the seconds that each took at least.
	Over float64 `json:"over"`
	Split
	// Median is the same for the tenth of the requests that are around the median.
	Median Split `json:"median"`
}

// A Split divides the time of some requests.
type Split struct {
	// Seconds is their mean time.
	Seconds float64 `json:"seconds"`
	// Parts come largest first, and their shares add up to 1.
	Parts []Part `json:"parts"`
}

// ShareOf returns the share of the parts that have some names.
func (s Split) ShareOf(names ...metric.Name) (share float64) {
	for _, p := range s.Parts {
		for _, name := range names {
			if p.Part == name {
				share += p.Share
			}
		}
	}
	return share
}

// Like returns the part that is the same thing at the same line as one of another split, or zero.
func (s Split) Like(other Part) Part {
	for _, p := range s.Parts {
		if p.Part == other.Part && p.Queued == other.Queued && (!p.IsBlocked() || p.At.is(other.At)) {
			return p
		}
	}
	return Part{}
}

func (l *Location) is(other *Location) bool {
	return l == other || l != nil && other != nil && l.Position() == other.Position()
}

// A Part is one thing that requests spent time on.
type Part struct {
	// Part is a wait.* name, own.cpu or toll.total.
	Part  metric.Name `json:"part"`
	Share float64     `json:"share"`
	// Seconds is its time in each request, on average.
	Seconds float64      `json:"seconds"`
	Basis   metric.Basis `json:"basis"`
	// At is the line that waits. For work and the GC it is the line that has most of it, and for
	// wait.cpu the one that keeps the cores busiest.
	At *Location `json:"at,omitempty"`
	// Behind is the line that held the lock, or that ended the wait for a channel.
	Behind *Location `json:"behind,omitempty"`
	// Times is how often each request waited at the line. For the network, it counts round trips.
	Times float64 `json:"times,omitempty"`
	// Queued says that the wait came before the handler started.
	Queued bool `json:"queued,omitempty"`
	// Displaced is the share of a wait.cpu in which the goroutine had a thread, but the system gave that no core.
	Displaced float64 `json:"displaced,omitempty"`
}

// IsBlocked reports whether a part is a wait that happens at its line.
func (p Part) IsBlocked() bool { return p.Part.IsBlocked() }

// A Target is one URL of a load.
type Target = model.Target

// Spare says what kept a program from using its cores.
type Spare struct {
	// Used is how many it kept busy, on average.
	Used float64 `json:"used"`
	// At is where its other goroutines waited most. It is absent if they had nothing to do.
	At     *Location   `json:"at,omitempty"`
	Wait   metric.Name `json:"wait,omitempty"`
	Behind *Location   `json:"behind,omitempty"`
}

// A Waterfall is one request, step by step. Times are seconds from its start.
type Waterfall struct {
	Route   string
	Seconds float64
	Rows    []WaterfallRow // in the order of their first spans
	Cycles  []Span         // of the GC, as far as they overlap it
	Folded  bool           // like steps are added up, so their order is lost
}

// A WaterfallRow is a part of a request, with the times at which it took place.
type WaterfallRow struct {
	Part
	Spans []Span
}

// A Span is a stretch of time.
type Span struct{ From, To float64 }

// locations returns the places that a tail names. It may be nil.
func (t *Tail) locations() (all []*Location) {
	if t == nil {
		return nil
	}
	for _, parts := range [][]Part{t.Parts, t.Median.Parts} {
		for _, p := range parts {
			all = append(all, p.At, p.Behind)
		}
	}
	return all
}

// Tails returns that of a subject, if it has one, and those of its routes.
func (s *Subject) Tails() (all []*Tail) {
	if s.Tail != nil {
		all = append(all, s.Tail)
	}
	for _, route := range s.SitesOf(RouteSite) {
		all = append(all, route.Tail)
	}
	return all
}

// LockHolders returns every place that a subject names as the holder of a lock, those that matter most first.
func (s *Subject) LockHolders() (all []*Location) {
	add := func(kind metric.Name, holder *Location) {
		if kind == metric.WaitLock && holder != nil {
			all = append(all, holder)
		}
	}
	for _, tail := range s.Tails() {
		for _, p := range slices.Concat(tail.Parts, tail.Median.Parts) {
			add(p.Part, p.Behind)
		}
	}
	for _, site := range s.SitesOf(WaitSite) {
		add(metric.Name(site.Name), site.Behind)
		if site.Unplaced {
			all = append(all, &site.At, site.Yours)
		}
	}
	if s.Spare != nil {
		add(s.Spare.Wait, s.Spare.Behind)
	}
	return slices.DeleteFunc(all, func(l *Location) bool { return l == nil })
}
