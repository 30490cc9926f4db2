package rule

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func stackGrowth() Rule {
	return Rule{
		ID: StackGrowth, Fires: "goroutines of one go statement keep regrowing their stacks",
		Help: Help{
			Mechanism: "A goroutine starts with a small stack: 2 KiB, or the average size that the last GC cycle " +
				"saw. When a call does not fit, the runtime allocates a stack of twice the size, copies the old one, " +
				"and walks every frame to adjust the pointers into it. The deeper the stack, the more the copy " +
				"costs. The grown stack is freed when the goroutine ends, so the next goroutine pays again. The GC " +
				"also halves a stack that is under a quarter full. Profilers blame whichever function overflowed the " +
				"stack, but the cause is the go statement.",
			Threshold: "The stacks of one go statement are copied 100 times or more, and that takes 3% of the CPU.",
			Before:    "for _, job := range jobs {\n\twg.Go(func() { handle(job) })\n}",
			After: "for range runtime.GOMAXPROCS(0) {\n\twg.Go(func() {\n" +
				"\t\tfor job := range queue {\n\t\t\thandle(job)\n\t\t}\n\t})\n}",
			Leave: "When very many of these goroutines wait at once: a larger stack for each then costs more in " +
				"memory than the copies cost in time.",
		},
		Remedies: slices.Concat(stackRemedies().describe(), libraryGoroutineRemedies().describe()),
		needs:    []need{needCPU}, find: findStackGrowth,
		edits: []report.Edit{report.EditGrowStack},
	}
}

// regrownStacks says how the stacks of one go statement grow. It is zero if only a profile shows them.
type regrownStacks struct {
	bytes     int64 // the size that they usually reach
	shrunk    bool  // the GC shrinks them between their deep moments
	oneGrowth bool  // each gets there in about one copy, so growing it at entry would save nothing
}

func stackRemedies() remedies[regrownStacks] {
	return remedies[regrownStacks]{{
		id: "stop-shrinking", when: "The GC shrinks the stacks, and they grow again.",
		applies: func(s regrownStacks) bool { return s.shrunk },
		advice:  "Collect less often, or turn shrinking off, which keeps each stack at its largest.",
		next:    alwaysStep[regrownStacks](proveSettings, "GODEBUG=gcshrinkstackoff=1"),
	}, {
		id: "keep-workers", when: "Each new goroutine's stack is copied about once.",
		applies: func(s regrownStacks) bool { return s.oneGrowth },
		advice:  "Keep a few workers alive and send them the work, so that their stacks are grown once.",
	}, {
		id:   "grow-stack-once",
		when: "Each new goroutine's stack is copied several times, or it is not known how often.",
		advice: "Keep a few workers alive, or grow the stack once at entry. `gotoll run` names the go statement and " +
			"the size.",
		detail: func(s regrownStacks) string {
			if s.bytes == 0 {
				return ""
			}
			return "Keep a few workers alive, or grow the stack once at entry, to " + unit.Bytes(float64(s.bytes)) + "."
		},
		edits: []report.Edit{report.EditGrowStack},
		next:  func(s regrownStacks) step { return fixIf(s.bytes > 0) },
	}}
}

func findStackGrowth(e *evidence) (found []finding) {
	if !e.Has(model.ProbeStack) || !e.Has(model.ProbeGoroutine) {
		return e.stackGrowthInProfile()
	}
	for _, g := range e.subject.SitesOf(report.GoroutineSite) {
		share := e.share(g.Values, metric.TollStack)
		if e.matters(share, worthwhile) && g.Values[metric.StackGrowths] >= 100 && !e.isExplained(*g.Owner()) {
			found = append(found, e.stackGrowthAt(g, share))
		}
	}
	return found
}

// stackGrowthAt returns the finding of a go statement whose stack copies take a share of the CPU.
func (e *evidence) stackGrowthAt(g *report.Site, share float64) finding {
	growths, created := g.Values[metric.StackGrowths], g.Values[metric.GoroutineCreated]
	stacks := regrownStacks{bytes: usualStackSize(g.Moves), shrunk: g.Values[metric.StackShrinks] > growths/3}
	hasLargeFrame := len(g.Frames) > 0 && g.Frames[0].Bytes >= stacks.bytes/4
	stacks.oneGrowth = stacks.bytes <= 4<<10 || hasLargeFrame && growths < created*1.2

	f := newFinding(g.Owner())
	f.costsCPU(share, metric.Sampled)
	f.take(g, metric.StackGrowths, metric.StackCopied, metric.StackShrinks, metric.StackSizeMax, metric.GoroutineCreated)
	f.EditBytes = stacks.bytes
	stackRemedies().advise(&f, stacks)
	reach := unit.Bytes(float64(stacks.bytes))
	if stacks.shrunk {
		f.say("The GC shrinks these stacks while they are shallow, and they regrow to %s: %s.",
			reach, e.times(growths, "growth"))
		return f
	}
	if call := e.deepCall(g); call != "" {
		reach += " inside " + model.ShortName(call)
	}
	f.say("The stacks of %s start at %s and regrow to %s: %s copies for each.", e.times(created, "goroutine"),
		unit.Bytes(g.Values[metric.StackSizeStart]), reach, unit.Count(growths/max(created, 1)))
	if hasLargeFrame {
		frame := g.Frames[0]
		f.say("The frame of %s alone takes %s.", model.ShortName(frame.At.Function), unit.Bytes(float64(frame.Bytes)))
	}
	if startedByLibrary(g) {
		e.sayGoStatement(&f, g)
		libraryGoroutineRemedies().advise(&f, model.Stack{{Function: g.At.Function}})
	}
	return f
}

// usualStackSize returns the largest size that a quarter as many stacks reach as reach the commonest one.
func usualStackSize(moves []report.Move) (usual int64) {
	var reaching tally[int64]
	for _, m := range moves {
		if m.To > m.From {
			reaching.add(m.To, float64(m.Count))
		}
	}
	for size, n := range reaching.weights {
		if n >= reaching.weights[reaching.top]/4 {
			usual = max(usual, size)
		}
	}
	return usual
}

// deepCall returns the user's call, or else function, under which most of a site's stack was copied, or "".
func (e *evidence) deepCall(g *report.Site) string {
	ofSite := map[int64]bool{}
	for _, s := range e.Goroutines {
		ofSite[s.ID] = statementOf(s) == statementAt(g)
	}
	var copied tally[string]
	for _, m := range e.Moves {
		if f, ok := m.Stack.Yours(); ok && ofSite[m.Go] {
			copied.add(cmp.Or(callee(m.Stack), f.Function), float64(m.Copied))
		}
	}
	return copied.top
}

// stackGrowthInProfile does without counts: a CPU profile shows the function that a goroutine started in.
func (e *evidence) stackGrowthInProfile() []finding {
	share := e.wholeShare(metric.TollStack)
	if !e.matters(share, worthwhile) {
		return nil
	}
	var shares tally[string]
	entries := map[string]model.Frame{}
	for _, line := range e.subject.SitesOf(report.LineSite) {
		for _, s := range e.cpu[line.At.Position()] {
			if s.part == metric.TollStack {
				entry := outermostYours(s.Stack)
				shares.add(entry.Function, s.share)
				entries[entry.Function] = entry
			}
		}
	}

	f := newFinding(nil)
	f.costsCPU(share, metric.Sampled)
	if shares.weights[shares.top] > share/3 {
		f.At = e.location(entries[shares.top])
		f.say("Goroutines that run %s keep outgrowing their stacks.", model.ShortName(shares.top))
	} else {
		f.say("Goroutines keep outgrowing their stacks.")
	}
	stackRemedies().advise(&f, regrownStacks{})
	return []finding{f}
}

// outermostYours returns the first of the user's frames that a goroutine entered.
func outermostYours(s model.Stack) (outermost model.Frame) {
	for _, f := range s {
		if f.Yours {
			outermost = f
		}
	}
	return outermost
}
