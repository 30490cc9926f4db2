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
			Mechanism: "A goroutine that waits for ever is never collected. It keeps its stack, some 450 bytes of bookkeeping and all " +
				"that it points to, and each GC cycle scans its stack again. The same happens for a while when goroutines are " +
				"started faster than they end. The runtime keeps the bookkeeping of the peak for the life of the process.",
			Threshold: "500 are left at the end, and are idle or still rising in number; or the goroutineleak profile finds any; " +
				"or 10,000 are alive at once and hold a fifth of the memory.",
			Before: "reply := make(chan result)\ngo func() { reply <- fetch() }() // waits for ever after a timeout\n" +
				"select {\ncase r := <-reply:\ncase <-ctx.Done():\n}",
			After: "reply := make(chan result, 1)\ngo func() { reply <- fetch() }()\n" +
				"select {\ncase r := <-reply:\ncase <-ctx.Done():\n}",
			Leave: "When each stands for something that is really open, such as a client's connection.",
		},
		Remedies: slices.Concat(pileupRemedies().describe(), libraryGoroutineRemedies().describe()),
		needs:    []need{needGoroutines}, find: findPileups,
	}
}

// A pileup is the goroutines of one go statement, of which there are too many.
type pileup struct {
	*report.Site
	lasting bool // they are still there at the end; otherwise there were too many at one time
}

func pileupRemedies() remedies[pileup] {
	return remedies[pileup]{{
		id: "end-goroutine", when: "The goroutines never end.",
		applies: func(p pileup) bool { return p.lasting },
		advice:  "Give each a way to end: a buffer for the channel that it sends on, a close, or a context that it selects on.",
	}, {
		id: "bound-goroutines", when: "Goroutines start faster than they end.",
		advice: "Bound them: a few workers that read from a channel, or errgroup's SetLimit.",
	}}
}

func findPileups(e *evidence) (found []finding) {
	for _, g := range e.subject.SitesOf(report.GoroutineSite) {
		if p, ok := e.pileupAt(g); ok {
			found = append(found, e.pileupFinding(p))
		}
	}
	return found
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

func (e *evidence) pileupFinding(p pileup) finding {
	const leastEach = 2<<10 + 450 // bytes of stack and bookkeeping
	alive, bytes := p.Values[metric.GoroutineAlive], p.Values[metric.GoroutineBytes]
	cost := unit.Bytes(bytes)
	if bytes == 0 {
		bytes = alive * leastEach
		cost = "at least ~" + unit.Bytes(bytes)
	}
	stake := e.memoryStake(bytes)
	if line := e.lines[p.Owner().Position()]; line != nil {
		stake += line.Values[metric.TollShare]
	}
	e.gcExplained = e.gcExplained || bytes > e.total(metric.GCLiveMax)/2

	f := e.explain(*p.Owner(), max(stake, worthwhile))
	f.Cost = cost + " of memory"
	f.take(p.Site, metric.GoroutineCreated, metric.GoroutineAlive, metric.GoroutinePeak, metric.GoroutineBytes)
	started := "started here"
	if p.Unplaced {
		started = "started in this function"
	}
	created, counted := p.Values[metric.GoroutineCreated]
	switch proved := p.Values[metric.GoroutineLeaked]; {
	case !p.lasting:
		f.say("Goroutines start here faster than they end: %s were alive at once.", unit.Count(p.Values[metric.GoroutinePeak]))
	case proved > 0:
		f.take(p.Site, metric.GoroutineLeaked)
		f.say("The runtime has proved that %s %s can never wake.", unit.Counted(proved, "goroutine"), started)
	case counted && len(e.Inputs) == 0:
		f.say("Of %s %s, %s never ended.", unit.Counted(max(created, alive), "goroutine"), started, unit.Count(alive))
	default:
		f.say("%s %s are still alive.", unit.Counted(alive, "goroutine"), started)
	}
	if p.lasting && len(p.States) > 0 && p.States[0].Yours != nil {
		usual := p.States[0]
		where := usual.Yours.Position()
		if usual.State != "" {
			where += ", in state " + usual.State
		}
		f.say("Of them, %s stood at %s.", unit.Count(float64(usual.Count)), where)
	}
	pileupRemedies().advise(&f, p)
	adviseLibraryGoroutines(&f, p.Site)
	return f
}

// goroutinesRise reports whether the process had a third more goroutines at its end than half-way.
func (e *evidence) goroutinesRise() bool {
	known := slices.DeleteFunc(slices.Clone(e.Series), func(p model.Point) bool { return p.Goroutines == 0 })
	if len(known) == 0 {
		return false
	}
	first, last := known[0], known[len(known)-1]
	halfWay := slices.IndexFunc(known, func(p model.Point) bool { return p.At >= (first.At+last.At)/2 })
	return halfWay >= 0 && last.Goroutines > known[halfWay].Goroutines*4/3
}
