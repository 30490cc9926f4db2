package bill

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A wait is some blocked time, with its stacks looked up.
type wait struct {
	model.Sample
	kind    metric.Name
	seconds float64
	via     model.Stack  // where a request waited for this goroutine
	behind  model.Sample // what ended it, or held the lock
}

func (w wait) line() model.Frame { return lineOf(w.Stack, w.via) }

// isIdle reports whether a wait is that of a program with nothing to do: for a connection, or for a signal.
func (w wait) isIdle() bool {
	return within(w.Stack, "internal/poll.(*FD).Accept") || within(w.behind.Stack, "os/signal.")
}

// places finds a capture's places by their IDs.
type places map[int64]model.Sample

func placesOf(c *model.Capture) places {
	all := places{}
	for _, p := range c.Places {
		all[p.ID] = p.Sample
	}
	return all
}

func (p places) waits(c *model.Capture) (all []wait) {
	for _, w := range c.Waits {
		all = append(all, wait{
			Sample: w.Sample, kind: WaitKind(w.Reason, w.Stack), seconds: float64(w.Nanos) / 1e9, behind: p[w.Behind],
		})
	}
	return all
}

func (p places) step(s model.Step) wait {
	at := p[s.At]
	return wait{
		Sample: at, kind: WaitKind(s.Reason, at.Stack), seconds: float64(s.Nanos) / 1e9,
		via: p[s.Via].Stack, behind: p[s.Behind],
	}
}

// delays are the waits that hold up what a program is for. Other waits are idleness.
type delays struct {
	of      report.Delayed // empty if that is not known
	seconds float64        // all the time of those; zero if it is not known
	basis   metric.Basis
	waits   []wait
}

func delaysOf(c *model.Capture, p places, all []wait) delays {
	if len(c.Bands) > 0 && isService(c, all) {
		d := delays{of: report.Requests, basis: metric.Counted}
		for _, band := range loadedOf(c, c.Bands) {
			for _, s := range band.Steps {
				d.seconds += float64(s.Nanos) / 1e9
				d.waits = append(d.waits, p.step(s))
			}
		}
		return d
	}
	of, isRoot := rootsOf(c, all)
	if isRoot == nil {
		return delays{}
	}
	g := newWaitGraph(c, all)
	d := delays{of: of, basis: metric.Modelled, seconds: c.Totals.Of(metric.ProcessWall)}
	if of == report.Requests {
		d.seconds = g.timeOfSites(isRoot)
	}
	g.least = d.seconds / 2000
	for _, w := range all {
		if isRoot(w.Sample) && !w.isIdle() {
			g.follow(w, []int64{w.Go})
		}
	}
	d.waits = g.found
	return d
}

// rootsOf says what a capture's waits may delay, and gives a test for the stacks of that. The test is nil if there is no such thing.
func rootsOf(c *model.Capture, all []wait) (report.Delayed, func(model.Sample) bool) {
	some := func(test func(wait) bool) bool { return slices.ContainsFunc(all, test) }
	switch {
	case c.Kind == model.Benchmark:
		return report.Operations, under("testing.(*B).runN")
	case some(func(w wait) bool { return inTest(w.Sample) }): // tests wait on purpose
		return "", nil
	case !isService(c, all):
		return report.Main, inMain
	case some(func(w wait) bool { return inHandler(w.Sample) }),
		slices.ContainsFunc(c.CPU, func(t model.Timed) bool { return inHandler(t.Sample) }):
		return report.Requests, inHandler
	}
	return "", nil
}

// isService reports whether a program may be one that runs until it is told to stop.
func isService(c *model.Capture, all []wait) bool {
	switch {
	case c.Load != nil || c.End == nil || c.End.Running || c.From(model.BlockProfile, model.MutexProfile):
		return true
	case c.From(model.Trace): // which leaves out the waits that it does not see end
		return !slices.ContainsFunc(all, func(w wait) bool { return inMain(w.Sample) && !w.isIdle() })
	}
	wasStopped := c.End.Signal != "" || slices.ContainsFunc(all, func(w wait) bool { return within(w.behind.Stack, "os/signal.") })
	return wasStopped && (len(c.Bands) > 0 || slices.ContainsFunc(all, func(w wait) bool { return w.kind == metric.WaitNetwork }))
}

// under returns a test for the stacks that have one of some functions.
func under(functions ...string) func(model.Sample) bool {
	return func(s model.Sample) bool {
		return slices.ContainsFunc(s.Stack, func(f model.Frame) bool { return slices.Contains(functions, f.Function) })
	}
}

var (
	inHandler = under("net/http.serverHandler.ServeHTTP", "google.golang.org/grpc.(*Server).handleStream")
	inMain    = under("main.main", "runtime.main")
	inTest    = under("testing.(*M).Run", "testing.tRunner")
)

// A waitGraph says what the goroutines of each go statement spent their time on. Time that one waits
// for another is taken to be spent as that other's is on the whole, so its results are modelled.
type waitGraph struct {
	cpu   []model.Timed
	work  map[int64]float64 // seconds on a core, by go statement
	waits map[int64][]wait
	least float64 // seconds that are too few to follow
	found []wait
}

func newWaitGraph(c *model.Capture, all []wait) *waitGraph {
	g := &waitGraph{cpu: c.CPU, work: map[int64]float64{}, waits: map[int64][]wait{}}
	for _, t := range c.CPU {
		g.work[t.Go] += float64(t.Nanos) / 1e9
	}
	for _, w := range all {
		g.waits[w.Go] = append(g.waits[w.Go], w)
	}
	return g
}

// timeOfSites returns the time that goroutines spent at the stacks which pass a test, and waiting for a core in between.
func (g *waitGraph) timeOfSites(test func(model.Sample) bool) (seconds float64) {
	sites := map[int64]bool{}
	for _, t := range g.cpu {
		if test(t.Sample) {
			seconds, sites[t.Go] = seconds+float64(t.Nanos)/1e9, true
		}
	}
	for site, waits := range g.waits {
		passes := sites[site] || slices.ContainsFunc(waits, func(w wait) bool { return test(w.Sample) })
		for _, w := range waits {
			if passes && (len(w.Stack) == 0 || test(w.Sample)) {
				seconds += w.seconds
			}
		}
	}
	return seconds
}

// follow divides a wait among the waits of the goroutines that ended it. path has the go statements that led here.
func (g *waitGraph) follow(w wait, path []int64) {
	const deepest = 4
	helper := w.behind.Go
	if w.kind != metric.WaitChannel || helper == 0 || slices.Contains(path, helper) || len(path) > deepest || w.seconds <= g.least {
		g.found = append(g.found, w)
		return
	}
	// A helper that waits for those who wait for it has run out of work, and holds nothing up.
	// Nor does one that waits for a core, while its like have them.
	isBusy := func(own wait) bool {
		return !own.isIdle() && own.kind != metric.WaitCPU && (own.kind != metric.WaitChannel || !slices.Contains(path, own.behind.Go))
	}
	busy := g.work[helper]
	for _, own := range g.waits[helper] {
		if isBusy(own) {
			busy += own.seconds
		}
	}
	explained := min(w.seconds, busy)
	for _, own := range g.waits[helper] {
		if isBusy(own) && explained > 0 {
			own.seconds, own.via = own.seconds*explained/busy, w.Stack
			g.follow(own, append(slices.Clip(path), helper))
		}
	}
	if w.seconds -= explained; w.seconds > 0 {
		g.found = append(g.found, w)
	}
}

// Delays lists by call stack the blocked time that holds up what a program is for.
func Delays(c *model.Capture) (charges []report.Charge) {
	p := placesOf(c)
	for _, w := range delaysOf(c, p, p.waits(c)).waits {
		if w.kind.IsBlocked() && len(w.Stack) > 0 {
			charges = append(charges, report.Charge{Stack: slices.Concat(w.Stack, w.via), Metric: metric.WaitDelay, Value: w.seconds})
		}
	}
	return charges
}
