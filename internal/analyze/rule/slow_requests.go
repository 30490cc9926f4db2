package rule

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func slowRequests() Rule {
	return Rule{
		ID: SlowRequests, Fires: "a route's slowest requests spend much of their time on one thing",
		Help: Help{
			Mechanism: "gotoll follows each request of a net/http server from its arrival to its handler's return, through " +
				"the goroutines that it waits for. It divides the time of each route's slowest hundredth into work, the " +
				"GC, waiting for a core, and each wait at its line. The finding is at the largest part.",
			Threshold: "In a route with 20 requests, one part takes a third of that time and 10 ms of each request: 5 ms if " +
				"it is ten round trips or more, and 20 ms if it is waiting for a core in a program that keeps half of " +
				"its own busy. Time in which other programs had the cores does not count.",
			Before: "for _, id := range ids {\n\trows = append(rows, fetch(id))\n}",
			After:  "rows = fetchAll(ids)",
			Leave:  "When the route waits on purpose, as a long poll does, or is fast enough for its users.",
		},
		Remedies: slices.Concat(slownessRemedies().describe(), lockRemedies().describe()),
		needs:    []need{needRequests}, find: findSlowRequests,
	}
}

func needRequests(e *evidence) string {
	if !e.Has(model.ProbeRequest) {
		return withProbes
	}
	return unless(e.Load == nil || len(e.Bands) > 0, "it needs requests, and net/http's server handled none")
}

// A slowness is the largest part of a route's slowest requests.
type slowness struct {
	report.Part
	usually float64 // the seconds of the same part in the median request
	procs   int
	busyAt  *report.Location // for a channel: what those who end the wait spend their time on
}

// manyTrips is the number of round trips in one request from which their number is the fault.
const manyTrips = 10

func (s slowness) isChatty() bool {
	return s.Part.Part == metric.WaitNetwork && s.Times >= manyTrips-0.5
}

func slownessRemedies() remedies[slowness] {
	is := func(name metric.Name) func(slowness) bool {
		return func(s slowness) bool { return s.Part.Part == name }
	}
	prove := alwaysStep[slowness](proveLatency)
	return remedies[slowness]{{
		id: "batch-round-trips", when: "A request makes ten round trips or more at one line.", applies: slowness.isChatty,
		advice: "Ask for all of it in one call, as with a join or a batch; or else make the calls at the same time.", next: prove,
	}, {
		id: "bound-upstream", when: "Requests wait for the network.", applies: is(metric.WaitNetwork),
		advice: "The time is spent at the other end. Speed that up, cache its answers, or give the call a deadline and a fallback.",
		next:   prove,
	}, {
		id: "widen-queue", when: "Requests wait on a channel: for a slot, a worker or another goroutine's result.",
		applies: is(metric.WaitChannel),
		advice: "If the channel limits how many run at once, raise that limit or the number of workers, as far as what it " +
			"protects allows; or make each turn shorter.",
		detail: func(s slowness) string {
			if s.busyAt == nil {
				return ""
			}
			return fmt.Sprintf("Those that end the wait spend most of their time at %s. Make that shorter; "+
				"or let more of them run at once, as far as what they share allows.", s.busyAt.Position())
		},
		changeAt: func(s slowness) *report.Location { return s.busyAt },
		next:     prove,
	}, {
		id: "drop-sleep", when: "Requests sleep, or wait for a timer.", applies: is(metric.WaitSleep),
		advice: "Wait for the event itself, on a channel or a context; or shorten the sleep, or move it out of the request.",
		next:   prove,
	}, {
		id: "move-blocking-call", when: "Requests block in a system call or in C.", applies: is(metric.WaitSyscall),
		advice: "Make the call less often, as one for many requests; or after the answer, if the client need not wait for it.",
		next:   prove,
	}, {
		id: "tune-for-latency", when: "Requests lose their time to the GC.", applies: is(metric.WaitGC),
		advice: "Allocate less in requests, or keep fewer pointers alive; or give the GC more room, so that fewer requests meet a cycle.",
		next:   alwaysStep[slowness](tuneLatency),
	}, {
		id: "add-cores", when: "Requests wait for a core.", applies: is(metric.WaitCPU),
		advice: "There is more work than cores. Use less CPU for each request, give it more cores, or send it less at once.",
		detail: func(s slowness) string {
			return fmt.Sprintf("There is more work than GOMAXPROCS=%d can do. Use less CPU for each request, "+
				"give it more cores, or send it less at once.", s.procs)
		},
		next: prove,
	}, {
		id: "work-less", when: "Requests spend their time on a core.",
		advice: "Do less work here: cache the result, bound the size of the input, or do it outside the request.", next: prove,
	}}
}

func findSlowRequests(e *evidence) (found []finding) {
	for _, f := range atEach(e.subject.SitesOf(report.RouteSite), e.slownessOf) {
		// Routes that are slow for one reason have one finding, which is the slowest's.
		same := func(other finding) bool {
			return other.Remedy == f.Remedy && (f.At == nil || other.At != nil && other.At.Position() == f.At.Position())
		}
		if !slices.ContainsFunc(found, same) {
			found = append(found, f)
		}
	}
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.stake, a.stake) })
	return found[:min(len(found), 5)]
}

func (e *evidence) slownessOf(route *report.Site) (finding, bool) {
	tail := route.Tail
	if route.Values[metric.RequestCount] < 20 || len(tail.Parts) == 0 {
		return finding{}, false
	}
	s := slowness{Part: tail.Parts[0], usually: tail.Median.Like(tail.Parts[0]).Seconds, procs: e.GOMAXPROCS}
	least := 0.01
	if s.isChatty() {
		least = 0.005
	} else if s.Part.Part == metric.WaitCPU {
		least = 0.02
	}
	// On a busy machine, a goroutine also waits for the system to wake a thread.
	isSaturated := e.total(metric.ProcessCPU) >= e.total(metric.ProcessWall)*float64(e.GOMAXPROCS)/2
	if s.Part.Part == metric.WaitCPU && !isSaturated || s.Share < 1.0/3 || s.Seconds*(1-s.Displaced) < least {
		return finding{}, false
	}

	f := newFinding(s.At)
	f.Route, f.Behind = route.Name, s.Behind
	f.take(route, metric.RequestCount, metric.RequestP50, metric.RequestP99)
	f.put(s.Part.Part, s.Seconds*float64(tail.Requests), s.Basis)
	f.Cost = fmt.Sprintf("%s of %s", unit.Figure(s.Seconds, metric.Seconds, s.Basis), unit.Seconds(tail.Seconds)) + " in the slowest requests"
	f.say("The slowest 1%% of %s spend %s of their time %s.", route.Name, unit.Figure(s.Share, metric.Ratio, s.Basis), s.words())
	f.say("The median request takes %s, and spends %s on this.", unit.Seconds(tail.Median.Seconds), cmp.Or(when(s.usually > 0, unit.Seconds(s.usually)), "nothing"))
	if s.Part.Part == metric.WaitChannel && s.Behind != nil {
		s.busyAt = e.busiestLineUnder(s.Behind.Function)
	}
	// 50 ms weigh as much as half of the CPU. Where the remedy is to save CPU, other findings say how.
	f.stake = s.Seconds / (s.Seconds + 0.05)
	if s.Part.Part == metric.WaitCPU || s.Part.Part == metric.TollTotal || route.Port != 0 {
		f.stake = worthwhile
	} else if !s.IsBlocked() {
		f.stake = min(f.stake, 0.15)
	}
	if s.Part.Part == metric.WaitLock {
		lockRemedies().advise(&f, e.contentionBehind(s.Behind, e.libraryLockAt(s.At)))
		f.next = step{kind: proveLatency}
	} else {
		slownessRemedies().advise(&f, s)
	}
	return f, true
}

func when(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

// busiestLineUnder returns the user's line that has over half of the time spent in a function and its calls,
// working or waiting for anything but a channel. It returns nil if there is none.
func (e *evidence) busiestLineUnder(function string) *report.Location {
	var lines tally[model.Frame]
	add := func(stack model.Stack, nanos int64) {
		if line, ok := stack.Yours(); ok && slices.ContainsFunc(stack, func(f model.Frame) bool { return f.Function == function }) {
			lines.add(line, float64(nanos))
		}
	}
	for _, t := range e.CPU {
		add(t.Stack, t.Nanos)
	}
	for _, w := range e.Waits {
		if kind := bill.WaitKind(w.Reason, w.Stack); kind.IsBlocked() && kind != metric.WaitChannel {
			add(w.Stack, w.Nanos)
		}
	}
	if lines.topShare() <= 0.5 || lines.total < 50e6 {
		return nil
	}
	return e.location(lines.top)
}

// libraryLockAt returns the library's line that takes the lock which a line waits for, or nil.
func (e *evidence) libraryLockAt(at *report.Location) *report.Location {
	for _, site := range e.subject.SitesOf(report.WaitSite) {
		if at != nil && site.At.Position() == at.Position() {
			return site.Inside
		}
	}
	return nil
}

// words complete "spend their time".
func (s slowness) words() string {
	place := func(format string, l *report.Location) string {
		if l == nil {
			return ""
		}
		return fmt.Sprintf(format, l.Position())
	}
	at := place(" at %s", s.At)
	switch name := s.Part.Part; {
	case s.isChatty():
		return fmt.Sprintf("in %s round trips%s", unit.Count(math.Round(s.Times)), at)
	case name == metric.WaitLock && s.At != nil && s.Behind != nil:
		return place("at %s", s.At) + place(", behind the lock held at %s", s.Behind)
	case name == metric.WaitLock:
		return "waiting for a lock" + at
	case name == metric.WaitChannel:
		return "waiting on a channel" + at + place(", until %s ends the wait", s.Behind)
	case name == metric.WaitNetwork:
		return "waiting for the network" + at
	case name == metric.WaitSyscall:
		return "blocked in a system call" + at
	case name == metric.WaitSleep:
		return "asleep" + at
	case name == metric.WaitGC:
		return "on the GC, in assists and pauses or without a core while it marks" + place(", most of all at %s", s.At)
	case name == metric.WaitCPU:
		return when(s.Queued, "queueing before the handler starts, ") + "waiting for a core" + place(", while %s keeps the cores busiest", s.At)
	case name == metric.TollTotal:
		return "in the runtime" + place(", most of all for %s", s.At)
	}
	return "on their own work" + place(", most of all at %s", s.At)
}
