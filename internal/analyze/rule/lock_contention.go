package rule

import (
	"cmp"
	"fmt"
	"slices"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func lockContention() Rule {
	return Rule{
		ID: LockContention, Fires: "goroutines wait long for a lock",
		Help: Help{
			Mechanism: "Only one goroutine at a time runs under a sync.Mutex. The others spin for a moment and then " +
				"sleep, so the wait takes little CPU and a CPU profile hardly shows it. The finding is at the line that " +
				"waits, and names the line that held the lock for most of that time.",
			Threshold: "The lock takes a tenth of the time of requests, and 1 ms of each; or a tenth of the time of a " +
				"benchmark or a batch program, whose cores could have done other work. Where it is not known what is " +
				"delayed, half a goroutine waits on average, or a dump shows 10 waiting.",
			Before: "mu.Lock()\ndefer mu.Unlock()\nprices = fetch()",
			After:  "fresh := fetch()\nmu.Lock()\nprices = fresh\nmu.Unlock()",
			Leave:  "When the lock is there to make callers take turns, as for a device or one connection.",
		},
		Remedies: lockRemedies().describe(),
		needs:    []need{needLocks}, find: findContention,
	}
}

func needLocks(e *evidence) string {
	return unless(e.metrics.Has(metric.WaitLock) || len(e.Sightings) > 0,
		"it needs waits: use `gotoll run` on the program's package, or add an execution trace or a mutex profile")
}

// A contention is a lock that is waited for, with what is known of its holder. Any of its fields may be zero.
type contention struct {
	holder  *report.Location
	hold    model.Hold
	library string // the library's function that has the lock, if it is not the user's own
	// While the lock is held, the holder mostly blocks at a line for something, or else works most at one.
	blocksAt, worksAt *report.Location
	blocksOn          metric.Name
}

func lockRemedies() remedies[contention] {
	holder := func(c contention) *report.Location { return c.holder }
	return remedies[contention]{{
		id: "spare-library-lock", when: "The lock is inside a library.",
		applies: func(c contention) bool { return c.library != "" },
		advice:  "Call the library less often, as with a buffer or in batches, or give each goroutine its own value of the library's type.",
		detail: func(c contention) string {
			return fmt.Sprintf("The lock is inside %s. Call that less often, as with a buffer or in batches, "+
				"or give each goroutine its own value to call it on.", c.library)
		},
	}, {
		id: "unlock-before-waiting", when: "The holder blocks while it has the lock: on I/O, a sleep or another goroutine.",
		applies: func(c contention) bool { return c.blocksAt != nil },
		advice:  "Do the slow call before taking the lock, or after letting go, and hold it only to read or store the result.",
		detail: func(c contention) string {
			return fmt.Sprintf("The holder %s at %s while it has the lock. Do that before taking the lock, or after "+
				"letting go, and hold it only to read or store the result.", blockedWords[c.blocksOn], c.blocksAt.Position())
		},
		changeAt: func(c contention) *report.Location { return c.blocksAt },
	}, {
		id: "use-atomic", when: "The holder only counts one variable up or down.",
		applies: func(c contention) bool { return c.hold.Use == model.OnlyCounts },
		advice: "Make the counter an atomic.Int64, if nothing else under the lock must agree with it; " +
			"or count in each goroutine, and add up once.",
		changeAt: holder,
	}, {
		id: "read-lock", when: "The holder only reads, under a lock that shuts out other readers.",
		applies: func(c contention) bool { return c.hold.Use == model.OnlyReads && !c.hold.Shared },
		advice: "The holder only reads. Use a sync.RWMutex and its RLock there; " +
			"or, if writes are rare, publish a new copy through an atomic.Pointer.",
		changeAt: holder,
	}, {
		id: "shard-lock", when: "The holder writes only the entry of one key.",
		applies:  func(c contention) bool { return c.hold.Use == model.WritesByKey },
		advice:   "Split the container and its lock into shards, chosen by a hash of the key. That helps if the keys differ.",
		changeAt: holder,
	}, {
		id: "hold-less", when: "The holder works under the lock, or it is not known what it does.",
		advice: "Hold the lock for less: do outside it whatever touches no shared data. " +
			"Or give each goroutine, or each shard of the keys, its own copy of what it guards.",
		detail: func(c contention) string {
			if c.worksAt == nil {
				return ""
			}
			return fmt.Sprintf("Most of the work under the lock is at %s. Do that outside it, if it touches no shared data. "+
				"Or give each goroutine, or each shard of the keys, its own copy of what the lock guards.", c.worksAt.Position())
		},
		changeAt: func(c contention) *report.Location { return cmp.Or(c.worksAt, c.holder) },
	}}
}

// blockedWords complete "The holder".
var blockedWords = map[metric.Name]string{
	metric.WaitLock: "waits for another lock", metric.WaitChannel: "waits for another goroutine",
	metric.WaitNetwork: "waits for the network", metric.WaitSyscall: "blocks in a system call", metric.WaitSleep: "sleeps",
}

func findContention(e *evidence) []finding {
	found := atEach(e.subject.SitesOf(report.WaitSite), e.contentionAt)
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.stake, a.stake) })
	return found[:min(len(found), 3)]
}

func (e *evidence) contentionAt(site *report.Site) (finding, bool) {
	f := newFinding(new(site.At))
	if site.Name != string(metric.WaitLock) || !e.weighContention(&f, site) {
		return f, false
	}
	e.explained[site.At.Position()] = true
	f.take(site, metric.WaitLock, metric.WaitDelay, metric.WaitShare, metric.WaitGoroutines)
	f.Behind, f.Cause = site.Behind, site.Inside
	switch {
	case site.Unplaced:
		f.say("A mutex profile does not say where they waited; a block profile does.")
	case site.Behind == nil && len(e.Sightings) > 0:
		e.sayWhoIsPast(&f)
	case site.Behind == nil:
		f.say("The input does not say who held it; a mutex profile does.")
	case site.Behind.Position() == site.At.Position():
		f.say("It was mostly held by other goroutines that took it at this same line.")
	default:
		f.say("It was mostly held at %s.", site.Behind.Position())
	}
	e.sayFighting(&f)
	lockRemedies().advise(&f, e.contentionBehind(site.Behind, site.Inside))
	return f, true
}

// sayFighting adds the CPU that the scheduler takes in the function that waits, if that is much.
func (e *evidence) sayFighting(f *finding) {
	var share float64
	for _, line := range e.subject.SitesOf(report.LineSite) {
		if line.At.Function == f.At.Function {
			share += e.share(line.Values, metric.TollScheduler)
		}
	}
	if e.matters(share, 0.1) && e.total(metric.ProcessCPU) >= e.total(metric.ProcessWall)/3 {
		f.put(metric.TollShare, share, metric.Modelled)
		f.say("Spinning, sleeping and waking in this function also take %s of the CPU.", unit.Figure(share, metric.Ratio, metric.Modelled))
		f.stake = max(f.stake, share)
		e.schedulerExplained = e.schedulerExplained || share >= e.wholeShare(metric.TollScheduler)/2
	}
}

// weighContention gives a finding its cost and first sentence, and reports whether the lock matters.
func (e *evidence) weighContention(f *finding, site *report.Site) bool {
	const leastShare, leastEach, leastInAll, crowd = 0.1, 1e-3, 0.05, 10
	waited, wall := site.Values[metric.WaitLock], e.total(metric.ProcessWall)
	seconds := unit.Figure(waited, metric.Seconds, site.Basis[metric.WaitLock])
	share, isKnown := site.Values[metric.WaitShare], e.metrics.Has(metric.WaitShare)
	lock := "this lock"
	if site.Unplaced {
		lock = "the lock that is held here"
	}
	switch requests := cmp.Or(e.total(metric.RequestCount), e.total(metric.LoadRequests)); {
	case waited == 0:
		n := site.Values[metric.WaitGoroutines]
		f.Cost, f.stake = unit.Counted(n, "goroutine")+" waiting", worthwhile/2
		f.say("%s queue for the lock at %s.", unit.Counted(n, "goroutine"), site.At.Position())
		return n >= crowd && !e.metrics.Has(metric.WaitLock)
	case !isKnown:
		f.Cost, f.stake = seconds+" of waiting", 0.3*waited/max(e.total(metric.WaitLock), waited)
		f.say("Goroutines waited %s in all for %s.", seconds, lock)
		return waited >= max(wall/2, 2*leastInAll) && waited >= leastShare*e.total(metric.WaitLock)
	case e.subject.Delayed == report.Requests:
		f.Cost, f.stake = unit.Figure(share, metric.Ratio, site.Basis[metric.WaitShare])+" of requests' time", share
		f.say("Requests waited %s in all for %s.", unit.Figure(site.Values[metric.WaitDelay], metric.Seconds, site.Basis[metric.WaitDelay]), lock)
		return share >= leastShare && site.Values[metric.WaitDelay] >= max(leastEach*requests, leastInAll)
	}
	share *= 1 - e.usefulShareOfCores()
	f.Cost, f.stake = unit.Figure(share, metric.Ratio, metric.Modelled)+" of the time", share
	f.say("Goroutines waited %s in all for %s, in %s on the clock.", seconds, lock, unit.Seconds(wall))
	return share >= leastShare && share*wall >= leastInAll
}

// usefulShareOfCores returns how much of the Ps' time went to other things than idling and fighting for locks.
// So much of a wait for a lock would otherwise have been a wait for a core.
func (e *evidence) usefulShareOfCores() float64 {
	cores := e.total(metric.ProcessWall) * float64(max(e.GOMAXPROCS, 1))
	used := e.total(metric.ProcessCPU) + e.total(metric.ProcessQueued)
	for _, samples := range e.cpu {
		for _, s := range samples {
			if s.part == metric.TollScheduler || waitOf(s.Stack) == onLock {
				used -= s.share * e.total(metric.ProcessCPU)
			}
		}
	}
	if !e.hasCPU() { // a trace times the work
		for _, w := range e.Waits {
			if w.Reason == model.Working {
				used += float64(w.Nanos) / 1e9
			}
		}
	}
	return min(max(used/cores, 0), 1)
}

// contentionBehind finds what the holder of a lock does while it has it. Either line may be nil.
func (e *evidence) contentionBehind(holder, inside *report.Location) (c contention) {
	if inside != nil {
		c.library = model.ShortName(inside.Function)
	}
	if holder == nil || !holder.Yours {
		return c
	}
	c.holder = holder
	source := e.sources[holder.Position()]
	if source == nil || source.Hold == nil {
		return c
	}
	c.hold = *source.Hold
	heldAt := func(stack model.Stack) (model.Frame, bool) {
		i := slices.IndexFunc(stack, func(f model.Frame) bool {
			return f.Function == holder.Function && f.File == holder.File && f.Line > c.hold.From && f.Line <= c.hold.To
		})
		if i < 0 {
			return model.Frame{}, false
		}
		return stack[i], true
	}
	var blocks, works tally[model.Frame]
	var kinds tally[metric.Name]
	for _, w := range e.Waits {
		if line, ok := heldAt(w.Stack); ok && bill.WaitKind(w.Reason, w.Stack).IsBlocked() {
			blocks.add(line, float64(w.Nanos))
			kinds.add(bill.WaitKind(w.Reason, w.Stack), float64(w.Nanos))
		}
	}
	for _, t := range e.CPU {
		if line, ok := heldAt(t.Stack); ok && waitOf(t.Stack) != onLock {
			works.add(line, float64(t.Nanos))
		}
	}
	const enoughWork = 20e6 // ns: some samples
	switch {
	case blocks.total > works.total && blocks.total >= enoughWork:
		c.blocksAt, c.blocksOn = e.location(blocks.top), kinds.top
	case works.total >= enoughWork && works.topShare() >= 0.5:
		c.worksAt = e.location(works.top)
	}
	return c
}

// sayWhoIsPast names the goroutine of a dump that has got past the line at which the others queue, if just one has.
func (e *evidence) sayWhoIsPast(f *finding) {
	var past []model.Frame
	for _, s := range e.Sightings {
		for _, frame := range s.Stack {
			if frame.Function == f.At.Function && frame.File == f.At.File && frame.Line > f.At.Line {
				past = append(past, slices.Repeat([]model.Frame{frame}, int(min(s.Count, 2)))...)
			}
		}
	}
	if len(past) == 1 {
		f.Behind = e.location(past[0])
		f.say("One goroutine is further on in that function, at %s, and may be the one that holds it.", f.Behind.Position())
	} else {
		f.say("The dump does not show who holds it.")
	}
}
