package detect

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// addGoroutines gives a capture the go sites of a part. Only the first that counted those alive keeps that count.
func addGoroutines(c, p *model.Capture) {
	offset, counted := int64(len(c.Goroutines)), c.Totals.Has(metric.GoroutineAlive)
	if p.From(model.Trace) && !counted && c.From(model.LeakProfile) {
		uncount(c) // the trace's count holds the leaked ones
	}
	if counted {
		uncount(p)
	}
	for _, g := range p.Goroutines {
		g.ID += offset
		c.Goroutines = append(c.Goroutines, g)
	}
	for _, s := range p.Sightings {
		s.Go += offset
		c.Sightings = append(c.Sightings, s)
	}
}

func uncount(c *model.Capture) {
	for i := range c.Goroutines {
		c.Goroutines[i].Alive = 0
	}
	for i := range c.Sightings {
		c.Sightings[i].Count = 0
	}
}

// settleGoroutines places the goroutines whose go statement only another input knows, and says what none does.
func settleGoroutines(c *model.Capture) {
	if !c.Has(model.ProbeGoroutine) {
		return
	}
	c.Unseen = append(c.Unseen, metric.GoroutineBytes, metric.StackSizeStart, metric.StackSizeStartMax, metric.SchedHandoffs, metric.SchedHandoffTime)
	if !c.From(model.Trace) {
		c.Unseen = append(c.Unseen, metric.GoroutineCreated)
	} else if alive := c.Totals[metric.GoroutineAlive]; alive.Value > c.Totals.Of(metric.GoroutinePeak) {
		c.Totals[metric.GoroutinePeak] = alive
	}

	statements := map[string]model.Stack{} // by the function that they start
	var main model.Stack
	for _, g := range c.Goroutines {
		if g.Owner == "" && g.Unplaced == 0 && g.Entry != "" && !slices.Contains(statements[g.Entry], g.Stack[0]) {
			statements[g.Entry] = append(statements[g.Entry], g.Stack[0])
		}
		if g.Owner == model.OwnerMain && main == nil {
			main = g.Stack
		}
	}
	var unplaced, faceless int64
	for i := range c.Goroutines {
		switch g := &c.Goroutines[i]; {
		case g.Owner == model.OwnerMain:
			g.Stack = main
		case g.Owner != "" || g.Unplaced == 0:
		case len(g.Stack) == 0:
			faceless += g.Alive
		case len(statements[g.Entry]) == 1:
			g.Stack, g.Unplaced = slices.Concat(statements[g.Entry], g.Stack), 0
		default:
			unplaced += g.Alive
		}
	}
	switch {
	case c.From(model.Dump):
	case unplaced > 0 && c.From(model.GoroutineProfile, model.LeakProfile):
		c.Limit("A goroutine profile names no go statements, so goroutines are listed at a line of the function that they started in. " +
			"A dump, from /debug/pprof/goroutine?debug=2, gives statements and states.")
	case unplaced > 1:
		c.Limit("The trace does not say which go statement started %s older than it, so they are listed at a line of the function that they started in.",
			unit.Counted(float64(unplaced), "goroutine"))
	}
	if faceless > 0 && !c.From(model.Dump, model.GoroutineProfile, model.LeakProfile) {
		c.Limit("Before Go 1.23 a trace has no stack for a goroutine that sleeps through it. %s of those count as alive, though a few are the runtime's own.",
			unit.Count(float64(faceless)))
	}
}
