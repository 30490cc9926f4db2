package rule

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func goroutinePileup() Rule {
	return Rule{
		ID: GoroutinePileup, Fires: "goroutines of one go statement accumulate",
		Help: Help{
			Mechanism: "A goroutine that waits for ever is never collected. It keeps its stack, some 450 bytes of " +
				"bookkeeping and all that it points to, and each GC cycle scans its stack again. The same happens " +
				"for a while when goroutines are started faster than they end. The runtime keeps the bookkeeping of " +
				"the peak for the life of the process. The finding is at the go statement. It is at the lock if a " +
				"dump shows them queueing for one, and at your request if they belong to the connections of an HTTP " +
				"client.",
			Threshold: "500 are left at the end, and are idle or still rising in number; or the goroutineleak " +
				"profile finds any; or 10,000 are alive at once and hold a fifth of the memory.",
			Before: "reply := make(chan result)\ngo func() { reply <- fetch() }() // waits for ever after a timeout\n" +
				"select {\ncase r := <-reply:\ncase <-ctx.Done():\n}",
			After: "reply := make(chan result, 1)\ngo func() { reply <- fetch() }()\n" +
				"select {\ncase r := <-reply:\ncase <-ctx.Done():\n}",
			Leave: "When each stands for something that is really open, such as a client's connection.",
		},
		Remedies: slices.Concat(pileupRemedies().describe(), connectionRemedies().describe(),
			libraryGoroutineRemedies().describe()),
		needs: []need{needGoroutines}, find: findPileups,
	}
}

// A pileup is the goroutines of one go statement, of which there are too many.
type pileup struct {
	*report.Site
	lasting bool // they are still there at the end; otherwise there were too many at one time
	usual   spot // where half of them or more were seen; zero if there is no such place, or no dump or profile
}

// A spot is some goroutines that wait for the same kind of thing, under the same line of the user's.
type spot struct {
	stack model.Stack // of one of them
	count float64
}

func (s spot) waits(w wait) bool { return waitOf(s.stack) == w }

func pileupRemedies() remedies[pileup] {
	return remedies[pileup]{{
		id: "release-lock", when: "The goroutines queue for a lock.",
		applies: func(p pileup) bool { return p.usual.waits(onLock) },
		advice: "Find the goroutine that holds the lock, and have it let go sooner: unlock on every path, " +
			"and do nothing that can block or take long while holding it.",
	}, {
		id: "set-deadline", when: "The goroutines wait for the network or for a file.",
		applies: func(p pileup) bool { return p.usual.waits(onIO) || under("net/http.(*Client).")(p.usual.stack) },
		advice:  "Give the call a deadline or a timeout, and close the connection when its work is over.",
	}, {
		id: "end-goroutine", when: whenEndless,
		applies: func(p pileup) bool { return p.lasting },
		advice:  endGoroutine,
	}, {
		id: "bound-goroutines", when: "Goroutines start faster than they end.",
		advice: "Bound them: a few workers that read from a channel, or errgroup's SetLimit.",
	}}
}

// The words of end-goroutine, which the rules on memory give too.
const (
	whenEndless  = "The goroutines never end, for any other reason."
	endGoroutine = "Give each a way to end: a buffer for the channel that it sends on, a close, or a context that it selects on."
)

func findPileups(e *evidence) (found []finding) {
	var all, connections []pileup
	sightings := e.sightingsByStatement()
	for _, g := range e.subject.SitesOf(report.GoroutineSite) {
		p, ok := e.pileupAt(g)
		if !ok {
			continue
		}
		p.usual = usualSpot(sightings[statementAt(g)])
		if p.lasting && isClientConnection(g) {
			connections = append(connections, p)
		} else {
			all = append(all, p)
		}
	}
	if len(connections) > 0 {
		found = append(found, e.connectionsFinding(connections))
	}
	for _, p := range all {
		if len(all) == 1 || !watchesHandler(p.Site) { // those pile up only with the handlers, which have the finding
			found = append(found, e.pileupFinding(p))
		}
	}
	return found
}

func (e *evidence) sightingsByStatement() map[statement][]model.Sighting {
	statements := map[int64]statement{}
	for _, g := range e.Goroutines {
		statements[g.ID] = statementOf(g)
	}
	sightings := map[statement][]model.Sighting{}
	for _, s := range e.Sightings {
		sightings[statements[s.Go]] = append(sightings[statements[s.Go]], s)
	}
	return sightings
}

// usualSpot returns the spot that has at least half of some goroutines, or zero.
func usualSpot(sightings []model.Sighting) spot {
	type key struct {
		wait
		yours string
	}
	var counts tally[key]
	examples := map[key]model.Stack{}
	for _, s := range sightings {
		k := key{waitOf(s.Stack), owner(s.Stack)}
		counts.add(k, float64(max(s.Count, s.Leaked)))
		examples[k] = s.Stack
	}
	if counts.topShare() < 0.5 {
		return spot{}
	}
	return spot{examples[counts.top], counts.weights[counts.top]}
}

// pileupAt reports whether the goroutines of a site have piled up.
func (e *evidence) pileupAt(g *report.Site) (pileup, bool) {
	const left, crowd, idleSwitches = 500, 10_000, 4
	alive, peak, switches := g.Values[metric.GoroutineAlive], g.Values[metric.GoroutinePeak], g.Values[metric.SchedSwitches]
	created, counted := g.Values[metric.GoroutineCreated]
	// Workers are switched to again and again; and those from before a load's window were not started by it.
	idle := !counted || switches < idleSwitches*created
	if e.From(model.Trace) { // it is a moment of a long life, in which most that piled up were not started
		idle = idle || switches < alive/10
	}
	manyLeft := alive >= left && alive >= peak/2 && (idle || created >= alive/2 && e.goroutinesRise())
	crowded := peak >= crowd && idle && g.Values[metric.GoroutineBytes] >= e.total(metric.ProcessPeakRSS)/5
	p := pileup{Site: g, lasting: manyLeft || g.Values[metric.GoroutineLeaked] > 0}
	return p, p.lasting || crowded
}

// startPileup starts the finding of some goroutines at a line, with the memory that they hold as its cost.
func (e *evidence) startPileup(g *report.Site, at report.Location) finding {
	f := e.explain(at)
	f.take(g, metric.GoroutineCreated, metric.GoroutineAlive, metric.GoroutinePeak, metric.GoroutineBytes)
	if g.Values[metric.GoroutineLeaked] > 0 {
		f.take(g, metric.GoroutineLeaked)
	}
	bytes := g.Values[metric.GoroutineBytes]
	f.Cost = unit.Bytes(bytes) + " of memory"
	if bytes == 0 {
		const leastEach = 2<<10 + 450 // bytes of stack and bookkeeping
		bytes = max(g.Values[metric.GoroutineAlive], g.Values[metric.GoroutineLeaked]) * leastEach
		f.Cost = "at least ~" + unit.Bytes(bytes) + " of memory"
	}
	f.stake = e.memoryStake(bytes)
	if line := e.lines[at.Position()]; line != nil {
		f.stake += line.Values[metric.TollShare]
	}
	f.stake = max(f.stake, worthwhile)
	if e.MainSnapshot() != nil { // the user asked about memory, so it ranks among the holders
		f.stake += 1
	}
	e.stacksExplained = true
	e.gcExplained = e.gcExplained || bytes > e.total(metric.GCLiveMax)/2
	return f
}

func (e *evidence) pileupFinding(p pileup) finding {
	line, inUsersCode := p.usual.stack.Yours()
	if p.usual.waits(onLock) && inUsersCode && !e.explained[line.Position()] {
		f := e.startPileup(p.Site, *e.location(line))
		f.say("%s queue for the lock at %s.", unit.Counted(p.usual.count, "goroutine"), line.Position())
		if !p.Unplaced {
			f.say("They were started at %s.", p.At.Position())
		}
		pileupRemedies().advise(&f, p)
		return f
	}

	f := e.startPileup(p.Site, *p.Owner())
	e.sayHowMany(&f, p)
	sayWhere(&f, p)
	pileupRemedies().advise(&f, p)
	e.sayWaiters(&f, p.Site)
	if startedByLibrary(p.Site) {
		e.sayGoStatement(&f, p.Site)
		// The library's options do not help goroutines that are stuck in the user's code, or at a lock.
		if !inUsersCode && !p.usual.waits(onLock) {
			libraryGoroutineRemedies().advise(&f, append(model.Stack{{Function: p.At.Function}}, p.usual.stack...))
		}
	}
	return f
}

func (e *evidence) sayHowMany(f *finding, p pileup) {
	which := "started here"
	if p.StartUnknown {
		which = "with this call on their stack"
	} else if p.Unplaced {
		which = "started in this function"
	}
	alive, proved := p.Values[metric.GoroutineAlive], p.Values[metric.GoroutineLeaked]
	created, counted := p.Values[metric.GoroutineCreated]
	switch {
	case !p.lasting:
		f.say("Goroutines start here faster than they end: %s were alive at once.",
			unit.Count(p.Values[metric.GoroutinePeak]))
	case proved > 0:
		f.say("The runtime has proved that %s %s can never wake.", unit.Counted(proved, "goroutine"), which)
	case counted && len(e.Inputs) == 0:
		f.say("Of %s %s, %s never ended.", unit.Counted(max(created, alive), "goroutine"), which, unit.Count(alive))
	default:
		f.say("%s %s are still alive.", unit.Counted(alive, "goroutine"), which)
	}
	if p.StartUnknown {
		f.say("Where they started is unknown, as their stacks are cut short.")
	}
}

// sayWhere says what a dump or a profile found most of the goroutines doing.
func sayWhere(f *finding, p pileup) {
	if !p.lasting || len(p.States) == 0 {
		return
	}
	commonest := p.States[0]
	switch {
	case commonest.Yours != nil && commonest.State != "":
		f.say("Of them, %s stood at %s, in state %s.",
			unit.Count(float64(commonest.Count)), commonest.Yours.Position(), commonest.State)
	case commonest.Yours != nil:
		f.say("Of them, %s stood at %s.", unit.Count(float64(commonest.Count)), commonest.Yours.Position())
	case awaitsRequest(p.usual):
		f.say("They hold %s to net/http's server.", unit.Counted(p.usual.count, "idle connection"))
	}
}

// goroutinesRise reports whether the process had a third more goroutines at its end than half-way.
func (e *evidence) goroutinesRise() bool {
	known := filter(e.Series, func(p model.Point) bool { return p.Goroutines > 0 })
	if len(known) == 0 {
		return false
	}
	first, last := known[0], known[len(known)-1]
	halfWay := slices.IndexFunc(known, func(p model.Point) bool { return p.At >= (first.At+last.At)/2 })
	return halfWay >= 0 && last.Goroutines > known[halfWay].Goroutines*4/3
}
