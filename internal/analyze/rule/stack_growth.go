package rule

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func stackGrowth() Rule {
	return Rule{
		ID: "stack-growth", Fires: "goroutines of one go statement keep regrowing their stacks",
		Help: Help{
			Mechanism: "A goroutine starts with a small stack: 2 KiB, or the average that the last GC saw. When a call does not fit, the runtime allocates " +
				"a stack of twice the size, copies the old one, and walks every frame to mend the pointers into it. The deeper the stack, the dearer the " +
				"copy. The grown stack is freed when the goroutine ends, so the next one pays again; and the GC halves a stack that is under a quarter full. " +
				"Profilers blame whichever function overflowed, but the cause is the go statement.",
			Threshold: "The go statement's stack copies take 3% of the CPU, and there are 100 or more.",
			Before:    "for _, job := range jobs {\n\twg.Go(func() { handle(job) })\n}",
			After:     "for range runtime.GOMAXPROCS(0) {\n\twg.Go(func() {\n\t\tfor job := range queue {\n\t\t\thandle(job)\n\t\t}\n\t})\n}",
			Leave:     "When very many of these goroutines wait at once: a larger stack for each then costs more memory than the copies cost time.",
		},
		lacks: needsCPU, find: findStackGrowth,
		edits: []report.Edit{report.EditGrowStack},
	}
}

func findStackGrowth(e *evidence) (found []finding) {
	if !e.Has(model.ProbeStack) || !e.Has(model.ProbeGoroutine) {
		return e.stackGrowthInProfile()
	}
	for _, g := range e.subject.SitesOf(report.GoroutineSite) {
		share, growths, created := e.share(g.Values, metric.TollStack), g.Values[metric.StackGrowths], g.Values[metric.GoroutineCreated]
		if !e.matters(share, worthwhile) || growths < 100 || e.explained[g.Owner().Position()] {
			continue
		}
		f := newFinding(g.Owner(), share)
		f.costsCPU(share, metric.Sampled)
		f.take(g, metric.StackGrowths, metric.StackCopied, metric.StackShrinks, metric.StackSizeMax, metric.GoroutineCreated)
		f.EditBytes = usualSize(g.Moves)
		reach := unit.Bytes(float64(f.EditBytes))
		if g.Values[metric.StackShrinks] > growths/3 {
			f.Summary = fmt.Sprintf("The GC shrinks these stacks while they are shallow, and they regrow to %s: %s.", reach, e.times(growths, "growth"))
			f.Action = "Collect less often, or turn shrinking off, which keeps each stack at its largest."
			f.Try = e.trySetting("GODEBUG=gcshrinkstackoff=1")
			found = append(found, f)
			continue
		}
		f.Summary = fmt.Sprintf("The stacks of %s start at %s and regrow to %s%s: %s copies for each.", e.times(created, "goroutine"),
			unit.Bytes(g.Values[metric.StackSizeStart]), reach, e.deepCall(g), unit.Count(growths/max(created, 1)))
		if len(g.Frames) > 0 && g.Frames[0].Bytes >= f.EditBytes/4 {
			f.Summary += fmt.Sprintf(" The frame of %s alone takes %s.", spelt(g.Frames[0].At.Function), unit.Bytes(float64(g.Frames[0].Bytes)))
		}
		f.Action, f.Try = fmt.Sprintf("Keep a few workers alive, or grow the stack once at entry, to %s.", reach), e.tryFix()
		if f.EditBytes <= 4<<10 || growths < created*1.2 && len(g.Frames) > 0 && g.Frames[0].Bytes >= f.EditBytes/4 {
			f.Action, f.Try = "Keep a few workers alive and send them the work, so that their stacks are grown once.", ""
		}
		e.adviseLibrary(&f, g)
		found = append(found, f)
	}
	return found
}

// adviseLibrary names a library's go statement, and gives its lever if it has one.
func (e *evidence) adviseLibrary(f *finding, g *report.Site) {
	if g.At == *g.Owner() && g.Yours != nil || hasPrefix(g.At.Function, "sync.", "golang.org/x/sync/", "time.") {
		return
	}
	f.Cause = &g.At
	f.Summary += fmt.Sprintf(" The go statement is in %s, at %s.", spelt(g.At.Function), position(f.Cause))
	if l, known := pull(goroutineLevers(), model.Stack{{Function: g.At.Function}}); known {
		f.Action, f.Try = l.action, ""
	}
}

// usualSize returns the largest size that a fair part of the stacks reach.
func usualSize(moves []report.Move) int64 {
	reaching := map[int64]int64{}
	for _, m := range moves {
		if m.To > m.From {
			reaching[m.To] += m.Count
		}
	}
	return usualLargest(reaching)
}

// deepCall names the user's call under which most of a site's stack was copied.
func (e *evidence) deepCall(g *report.Site) string {
	ids := map[int64]bool{}
	for _, s := range e.Goroutines {
		ids[s.ID] = len(s.Stack) > 0 && s.Stack[0].Position() == g.At.Position() && (g.Yours == nil || owner(s.Stack) == g.Yours.Position())
	}
	copied, best := map[string]int64{}, ""
	for _, m := range e.Moves {
		if f, ok := m.Stack.Yours(); ok && ids[m.Go] {
			name := callee(m.Stack)
			if name == "" {
				name = f.Function
			}
			if copied[name] += m.Copied; copied[name] > copied[best] {
				best = name
			}
		}
	}
	if best == "" {
		return ""
	}
	return " inside " + spelt(best)
}

// stackGrowthInProfile does without counts: a CPU profile shows the function that a goroutine started in.
func (e *evidence) stackGrowthInProfile() (found []finding) {
	shares, entries := map[string]float64{}, map[string]model.Frame{}
	best := ""
	for _, line := range e.subject.SitesOf(report.LineSite) {
		for _, s := range e.cpu[line.At.Position()] {
			if s.part != metric.TollStack {
				continue
			}
			var entry model.Frame
			for _, f := range s.Stack {
				if f.Yours {
					entry = f
				}
			}
			if shares[entry.Function], entries[entry.Function] = shares[entry.Function]+s.share, entry; shares[entry.Function] > shares[best] {
				best = entry.Function
			}
		}
	}
	share := e.whole(metric.TollStack)
	if !e.matters(share, worthwhile) {
		return nil
	}
	f := newFinding(nil, share)
	f.costsCPU(share, metric.Sampled)
	f.Summary, f.Action = "Goroutines keep outgrowing their stacks.", "Keep a few workers alive, or grow the stack once at entry. `gotoll run` names the go statement and the size."
	if shares[best] > share/3 {
		f.At = e.location(entries[best])
		f.Summary = fmt.Sprintf("Goroutines that run %s keep outgrowing their stacks.", spelt(best))
	}
	return []finding{f}
}
