package layout

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

const (
	deepStack    = 64 << 10 // bytes; a lone goroutine is notable only from this size
	manySwitches = 1000
)

// hasSnapshot reports whether the subject's goroutines were each seen, in a dump or a profile.
func (s subject) hasSnapshot() bool {
	return slices.ContainsFunc(s.Sites, func(site *report.Site) bool { return len(site.States) > 0 })
}

// goroutines lists the go statements, with what their goroutines cost and were doing.
func (s subject) goroutines() []Block {
	if len(s.SitesOf(report.GoroutineSite)) == 0 {
		return []Block{Absent{"This input shows no goroutine. A dump, a goroutine profile or a trace lists them, " +
			"and `gotoll run` on a package counts their stacks too."}}
	}
	seen := s.hasSnapshot()
	sites := s.notable(report.GoroutineSite, func(site *report.Site) bool {
		v := site.Values
		return seen && v[metric.GoroutineAlive] > 0 || max(v[metric.GoroutineCreated], v[metric.GoroutinePeak]) > 1 ||
			v[metric.StackSizeMax] >= deepStack || v[metric.SchedSwitches] >= manySwitches
	})
	areMain := len(sites) > 0 && len(sites[0].States) > 0 && !s.Metrics.Has(metric.TollShare) // they are most of the report
	limit := topRows
	if areMain {
		limit = 6
	}
	table := tabulate(sites, s.depth.rows(limit), func(site *report.Site) row {
		place := s.placeCell(site)
		if site.Name == model.OwnerMain {
			place = textCell("the main goroutine")
		} else if site.StartUnknown {
			place.Text = "start unknown, above " + place.Text
		}
		if s.depth != brief || areMain || site == sites[0] {
			place.Details = s.goroutineDetails(site)
		}
		of := s.entries(site)
		return row{
			words("started at", place), of("started", metric.GoroutineCreated), of("peak", metric.GoroutinePeak),
			of("alive", metric.GoroutineAlive).only(!s.isBenchmark()),
			of("locked", metric.GoroutineLocked).only(s.Metrics.Of(metric.GoroutineLocked) > 0),
			of("leaked", metric.GoroutineLeaked).only(s.Metrics.Of(metric.GoroutineLeaked) > 0),
			of("memory", metric.GoroutineBytes), of("switches", metric.SchedSwitches), of("growths", metric.StackGrowths),
			of("largest stack", metric.StackSizeMax).extra(),
		}
	}).titled("Goroutines").counted()
	return append(table.blocks(), s.states()...)
}

func (s subject) goroutineGist() string {
	if s.Metrics.Of(metric.GoroutineCreated) <= 1 && s.Metrics.Of(metric.SchedSwitches) < manySwitches {
		return ""
	}
	each := "%s" + s.opSuffix(metric.GoroutineCreated)
	return Join(", ", phrase(each, phrase("%s started", s.each(metric.GoroutineCreated))),
		s.fill("%s at once", metric.GoroutinePeak),
		phrase(each, s.counted(metric.StackGrowths, "stack growth")),
		phrase(each, s.counted(metric.SchedSwitches, "switch")))
}

// goroutineDetails says how the stacks of a site's goroutines grew, or else where the goroutines were.
func (s subject) goroutineDetails(site *report.Site) (details []string) {
	if len(site.Moves) > 0 {
		return s.stackDetails(site)
	}
	limit := 10
	if s.depth == brief {
		limit = 2
	}
	for _, state := range few(s.depth, site.States, limit) {
		var place string
		if state.Yours != nil {
			place = Join(" ", "at", state.Yours.Position(), Cut(state.Yours.Source, 50))
		} else if state.At != nil {
			place = "in " + s.depth.short(state.At.Function) + ", " + path.Base(state.At.Position())
		}
		waited := when(state.Minutes > 0, "(some for "+unit.Seconds(float64(state.Minutes)*60)+" or more)")
		details = append(details, Join(" ", unit.Count(float64(state.Count)), state.State, waited, place))
	}
	return details
}

func (s subject) stackDetails(site *report.Site) []string {
	sizes := "stacks "
	if start, ok := site.Values[metric.StackSizeStart]; ok {
		most := site.Values[metric.StackSizeStartMax]
		sizes += "start at " + unit.Bytes(start) + when(most > start, " to "+unit.Bytes(most)) + " and "
	}
	sizes += "reach " + s.siteFigure(site, metric.StackSizeMax) +
		phrase("; %s copied", s.siteFigure(site, metric.StackCopied))
	frames := list(few(s.depth, site.Frames, 2), func(f report.StackFrame) string {
		return s.depth.short(f.At.Function) + " " + size(f.Bytes)
	})
	moves := list(site.Moves, func(m report.Move) string { return s.times(size(m.From)+" → "+size(m.To), m.Count) })
	return nonEmpty(sizes, phrase("large frames: %s", frames), when(s.depth != brief, "moves: "+moves))
}

// states sums up a snapshot of the goroutines.
func (s subject) states() []Block {
	if !s.hasSnapshot() {
		return nil
	}
	counts := map[string]int64{}
	for _, site := range s.Sites {
		for _, state := range site.States {
			counts[state.State] += state.Count
		}
	}
	delete(counts, "") // a profile gives no states
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	shown := few(s.depth, names, 6)
	states := list(shown, func(name string) string { return unit.Count(float64(counts[name])) + " " + name })
	if more := len(names) - len(shown); more > 0 {
		states += ", " + unit.Counted(float64(more), "other state")
	}
	var topics Topics
	topics.add("States", states, s.fillIfAny("%s locked to a thread", metric.GoroutineLocked),
		s.fill("%s leaked, which can never wake", metric.GoroutineLeaked))
	return topics.blocks()
}

// handoffs lists where goroutines that are locked to their threads waited.
func (s subject) handoffs() []Block {
	sites := s.notable(report.HandoffSite, func(site *report.Site) bool {
		return site.Values[metric.SchedHandoffs] >= 20
	})
	return tabulate(sites, s.depth.rows(topRows), func(site *report.Site) row {
		of := s.entries(site)
		return row{
			words("place", s.placeCell(site)), of("hand-offs", metric.SchedHandoffs),
			of("waiting", metric.SchedHandoffTime),
		}
	}).titled("Locked threads").counted().blocks()
}

// stackLog lists the moves of stacks that --trace-stacks asked for.
func (s subject) stackLog() []Block {
	log := s.StackLog
	if log == nil {
		return nil
	}
	listed := unit.Count(float64(len(log.Steps)))
	intro := fmt.Sprintf("The first %s of %s growths and shrinks of stacks, in order; --trace-stacks=N lists N", listed,
		unit.Count(float64(log.Total)))
	switch {
	case log.Total == 0:
		intro = "No stack grew or shrank."
	case log.Total == int64(len(log.Steps)):
		intro = "Each growth and shrink of a stack, in order: " + listed
	}
	return []Block{Group{Blocks: append([]Block{Prose(intro)}, stackSteps(log.Steps, s.depth).blocks()...)}}
}

func stackSteps(steps []report.StackStep, d depth) Table {
	introduced := map[int64]bool{} // a goroutine's number is never reused, so its origin needs saying only once
	return tabulate(steps, noLimit, func(s report.StackStep) row {
		origin := s.Owner
		if s.Go != nil && !introduced[s.Goroutine] {
			origin = "from " + s.Go.Position()
		}
		introduced[s.Goroutine] = true
		return row{
			numbers("ms", numberCell(fmt.Sprintf("%8.3f", s.Seconds*1e3), s.Seconds)).named(),
			words("goroutine", textCell(Join(" ", fmt.Sprint(s.Goroutine), origin))),
			numbers("from", bytesCell(s.From)), numbers("to", bytesCell(s.To)),
			numbers("in use", numberCell(unit.Precise(float64(s.Used), metric.Bytes), float64(s.Used))),
			words("caused by", codeCell(stepCause(s, d))),
		}
	})
}

// stepCause says what made a stack move.
func stepCause(s report.StackStep, d depth) string {
	if s.To < s.From {
		return fmt.Sprint("GC cycle ", s.Cycle)
	}
	var line, entered string
	if s.Yours != nil {
		line = s.Yours.Position()
	}
	if s.At != nil {
		entered = fmt.Sprintf("%s (%s frame)", d.short(s.At.Function), size(s.FrameBytes))
	}
	return cmp.Or(Join(" → ", line, entered), "-")
}
