package detect

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// countAliveOnce prepares for a part's goroutines to be added to a capture's.
// Both count the same ones as alive, so only the first to count them keeps its counts.
func countAliveOnce(c, part *model.Capture) {
	switch {
	case c.Totals.Has(metric.GoroutineAlive):
		uncount(part)
	case part.From(model.Trace) && c.From(model.LeakProfile):
		uncount(c) // the trace's count holds the leaked ones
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

// placeGoroutines places the goroutines whose go statement only another input knows, and says what none does.
func placeGoroutines(c *model.Capture) {
	if !c.Has(model.ProbeGoroutine) {
		return
	}
	c.Unseen = append(c.Unseen, metric.GoroutineBytes, metric.StackSizeStart, metric.StackSizeStartMax,
		metric.SchedHandoffs, metric.SchedHandoffTime)
	if !c.From(model.Trace) {
		c.Unseen = append(c.Unseen, metric.GoroutineCreated)
	} else if alive := c.Totals[metric.GoroutineAlive]; alive.Value > c.Totals.Of(metric.GoroutinePeak) {
		c.Totals[metric.GoroutinePeak] = alive
	}

	statements := map[string]model.Stack{} // by the function that they start; two are enough to leave a doubt
	var main model.Stack
	for _, g := range c.Goroutines {
		known := statements[g.Entry]
		if g.Owner == "" && g.Unplaced == 0 && g.Entry != "" && len(known) < 2 && !slices.Contains(known, g.Stack[0]) {
			statements[g.Entry] = append(known, g.Stack[0])
		}
		if g.Owner == model.OwnerMain && main == nil {
			main = g.Stack
		}
	}
	var unplaced, stackless, startUnknown int64
	for i := range c.Goroutines {
		g := &c.Goroutines[i]
		switch {
		case g.Owner == model.OwnerMain:
			g.Stack = main
		case g.Owner != "" || g.Unplaced == 0:
		case len(g.Stack) == 0:
			stackless += g.Alive
		case g.Unplaced == model.StartUnknown:
			startUnknown += g.Alive
		case len(statements[g.Entry]) == 1:
			g.Stack = slices.Concat(statements[g.Entry], g.Stack)
			g.Unplaced = 0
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
		c.Limit("The trace does not say which go statement started %s older than it, "+
			"so they are listed at a line of the function that they started in.",
			unit.Counted(float64(unplaced), "goroutine"))
	}
	if startUnknown > 0 {
		c.Limit("Where %s started is unknown, as their stacks lack the outer calls. They are listed at the outermost call that is left.",
			unit.Counted(float64(startUnknown), "goroutine"))
	}
	if stackless > 0 && !c.From(model.Dump, model.GoroutineProfile, model.LeakProfile) {
		c.Limit("Before Go 1.23 a trace has no stack for a goroutine that sleeps through it. "+
			"%s of those count as alive, though a few are the runtime's own.",
			unit.Count(float64(stackless)))
	}
}
