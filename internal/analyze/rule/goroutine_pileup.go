package rule

import (
	"fmt"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func goroutinePileup() Rule {
	return Rule{
		ID: "goroutine-pileup", Fires: "goroutines of one go statement accumulate",
		Help: Help{
			Mechanism: "A goroutine that waits for ever is never collected. It keeps its stack, some 450 bytes of bookkeeping and all that it points to, " +
				"and each GC cycle scans its stack again. The same happens for a while when goroutines are started faster than they end. " +
				"The bookkeeping of the peak is kept for the life of the process.",
			Threshold: "500 are left at the end, and are idle or still rising in number; or the goroutineleak profile finds any; or 10,000 are alive at once and hold a fifth of the memory.",
			Before:    "reply := make(chan result)\ngo func() { reply <- fetch() }() // waits for ever after a timeout\nselect {\ncase r := <-reply:\ncase <-ctx.Done():\n}",
			After:     "reply := make(chan result, 1)\ngo func() { reply <- fetch() }()\nselect {\ncase r := <-reply:\ncase <-ctx.Done():\n}",
			Leave:     "When each stands for something that is really open, such as a client's connection.",
		},
		lacks: func(e *evidence) string {
			if !e.m.Has(metric.GoroutineAlive) {
				return "it needs goroutines: use `gotoll run` on the program's package, or add a goroutine dump"
			}
			return ""
		},
		find: findPileups,
	}
}

func findPileups(e *evidence) (found []finding) {
	const left, crowd, idleSwitches = 500, 10_000, 4
	for _, g := range e.subject.SitesOf(report.GoroutineSite) {
		alive, peak, bytes := g.Values[metric.GoroutineAlive], g.Values[metric.GoroutinePeak], g.Values[metric.GoroutineBytes]
		created, counted := g.Values[metric.GoroutineCreated]
		// Workers are switched to again and again; and those from before a load's window were not started by it.
		idle := !counted || g.Values[metric.SchedSwitches] < idleSwitches*created
		if e.From(model.Trace) { // it is a moment of a long life, in which most that piled up were not started
			idle = idle || g.Values[metric.SchedSwitches] < alive/10
		}
		proved := g.Values[metric.GoroutineLeaked]
		leaked := proved > 0 || alive >= left && alive >= peak/2 && (idle || created >= alive/2 && e.goroutinesRise())
		if !leaked && (peak < crowd || bytes < e.m.Of(metric.ProcessPeakRSS)/5 || !idle) {
			continue
		}
		if bytes == 0 {
			bytes = alive * (2<<10 + 450) // the least that they can hold
		}
		stake := e.memoryStake(bytes)
		if line := e.lines[g.Owner().Position()]; line != nil {
			stake += line.Values[metric.TollShare]
		}
		f := e.explain(*g.Owner(), max(stake, worthwhile))
		f.take(g, metric.GoroutineCreated, metric.GoroutineAlive, metric.GoroutinePeak, metric.GoroutineBytes)
		if f.Cost = unit.Bytes(bytes) + " of memory"; g.Values[metric.GoroutineBytes] == 0 {
			f.Cost = "at least ~" + f.Cost
		}
		if leaked {
			f.Summary = fmt.Sprintf("%s started here are still alive.", unit.Counted(alive, "goroutine"))
			if proved > 0 {
				f.take(g, metric.GoroutineLeaked)
				f.Summary = fmt.Sprintf("The runtime has proved that %s started here can never wake.", unit.Counted(proved, "goroutine"))
			} else if counted && len(e.Inputs) == 0 {
				f.Summary = fmt.Sprintf("Of %s started here, %s never ended.", unit.Counted(max(created, alive), "goroutine"), unit.Count(alive))
			}
			if g.Unplaced {
				f.Summary = strings.Replace(f.Summary, "started here", "started in this function", 1)
			}
			f.Summary += mostlyAt(g)
			f.Action = "Give each a way to end: a buffer for the channel that it sends on, a close, or a context that it selects on."
		} else {
			f.Summary = fmt.Sprintf("Goroutines start here faster than they end: %s were alive at once.", unit.Count(peak))
			f.Action = "Bound them: a few workers that read from a channel, or errgroup's SetLimit."
		}
		e.adviseLibrary(&f, g)
		e.gcExplained = e.gcExplained || bytes > e.m.Of(metric.GCLiveMax)/2
		found = append(found, f)
	}
	return found
}

// mostlyAt says where a dump or a profile found most of a site's goroutines, if that is at a line of the user's.
func mostlyAt(g *report.Site) string {
	if len(g.States) == 0 || g.States[0].Yours == nil {
		return ""
	}
	s := g.States[0]
	where := fmt.Sprintf(" Of them, %s stood at %s", unit.Count(float64(s.Count)), s.Yours.Position())
	if s.State == "" {
		return where + "."
	}
	return where + ", in state " + s.State + "."
}

// goroutinesRise reports whether the process had a third more goroutines at its end than half-way.
func (e *evidence) goroutinesRise() bool {
	var known []model.Point
	for _, p := range e.Series {
		if p.Goroutines > 0 {
			known = append(known, p)
		}
	}
	for _, p := range known {
		if last := known[len(known)-1]; p.At >= (known[0].At+last.At)/2 {
			return last.Goroutines > p.Goroutines*4/3
		}
	}
	return false
}
