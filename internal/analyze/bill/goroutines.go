package bill

import (
	"cmp"
	"maps"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A frame is listed from this size up, a quarter of the smallest stack; and only so many are.
const (
	largeFrame = 512
	maxFrames  = 8
)

// goroutineSite returns the site for a go statement's id, or nil for the runtime's own.
func (b *biller) goroutineSite(id int64) *report.Site {
	g := b.goSites[id]
	if g == nil || g.Owner == model.OwnerRuntime || len(g.Stack) == 0 {
		return nil
	}
	var apart int64 // the main goroutine's line may hold a go statement too
	if g.Owner == model.OwnerMain {
		apart = -1
	}
	s := b.site(report.GoroutineSite, g.Stack[0], g.Stack, apart)
	s.Name, s.Unplaced = g.Owner, g.Unplaced > 0
	return s
}

func (b *biller) addGoroutines() {
	if b.Has(model.ProbeGoroutine) {
		b.startTotals(metric.GoroutineCreated)
	}
	if b.Has(model.ProbeSched) {
		b.startTotals(metric.SchedSwitches)
	}
	for _, g := range b.Goroutines {
		s, line := b.goroutineSite(g.ID), b.line(b.starter(g.ID))
		if b.Has(model.ProbeSched) {
			b.total(metric.SchedSwitches, float64(g.Switches))
			count(metric.SchedSwitches, g.Switches, s)
		}
		if s == nil {
			continue
		}
		b.total(metric.GoroutineCreated, float64(g.Created))
		count(metric.GoroutineCreated, g.Created, s, line)
		if b.Kind != model.Benchmark {
			count(metric.GoroutineAlive, g.Alive, s)
		}
		if g.Peak > 0 {
			// The probe keeps one peak for each site, unless it could not tell which frame is the user's.
			basis := metric.Counted
			if _, again := s.Values[metric.GoroutinePeak]; again {
				basis = metric.Modelled
			}
			s.Add(metric.GoroutinePeak, float64(g.Peak), basis)
			s.Add(metric.GoroutineBytes, float64(g.Bytes), basis)
		}
		if g.Created > 0 {
			if least, ok := s.Values[metric.StackSizeStart]; !ok || float64(g.StartMin) < least {
				s.Values[metric.StackSizeStart], s.Basis[metric.StackSizeStart] = float64(g.StartMin), metric.Counted
			}
			raise(s, metric.StackSizeStartMax, g.StartMax)
		}
	}
	if b.Has(model.ProbeStack) {
		b.addStacks()
		b.addStackLog()
	}
}

func (b *biller) addStacks() {
	counts := []metric.Name{metric.StackGrowths, metric.StackShrinks, metric.StackCopied}
	b.startTotals(counts...)
	var largest int64
	for _, s := range b.subject.SitesOf(report.GoroutineSite) {
		for _, name := range counts {
			count(name, 0, s)
		}
		if start := int64(s.Values[metric.StackSizeStartMax]); start > 0 {
			raise(s, metric.StackSizeMax, start)
			largest = max(largest, start)
		}
	}
	moves := map[*report.Site][]model.Move{}
	for _, m := range b.Moves {
		s, line := b.goroutineSite(m.Go), b.stackPayer(m.Sample)
		if m.To > m.From {
			b.total(metric.StackGrowths, float64(m.Count))
			b.total(metric.StackCopied, float64(m.Copied))
			count(metric.StackGrowths, m.Count, s, line)
			count(metric.StackCopied, m.Copied, s, line)
		} else {
			b.total(metric.StackShrinks, float64(m.Count))
			count(metric.StackShrinks, m.Count, s, line)
		}
		if largest = max(largest, m.From, m.To); s != nil {
			raise(s, metric.StackSizeMax, max(m.From, m.To))
			moves[s] = append(moves[s], m)
		}
	}
	if largest > 0 {
		b.subject.Metrics.Count(metric.StackSizeMax, largest)
	}
	for s, moves := range moves {
		s.Moves, s.Frames = sumMoves(moves), b.largeFrames(moves)
	}
}

// sumMoves lists growths by size, then shrinks.
func sumMoves(moves []model.Move) []report.Move {
	sums := map[[2]int64]report.Move{}
	for _, m := range moves {
		sum := sums[[2]int64{m.From, m.To}]
		sums[[2]int64{m.From, m.To}] = report.Move{From: m.From, To: m.To, Count: sum.Count + m.Count, Copied: sum.Copied + m.Copied}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b report.Move) int {
		return cmp.Or(cmp.Compare(a.From, a.To)-cmp.Compare(b.From, b.To), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
}

// largeFrames lists the frames that did most to fill the stacks that grew.
func (b *biller) largeFrames(moves []model.Move) []report.StackFrame {
	frames := map[string]report.StackFrame{}
	for _, m := range moves {
		seen := map[string]bool{}
		for _, f := range m.Stack {
			if size := b.FrameBytes[f.Function]; size >= largeFrame && !seen[f.Function] {
				seen[f.Function] = true
				frame, ok := frames[f.Function]
				if !ok {
					frame = report.StackFrame{At: report.LocationOf(f), Yours: f.Yours, Bytes: size}
				}
				frame.Growths += m.Count
				frames[f.Function] = frame
			}
		}
	}
	sorted := slices.SortedFunc(maps.Values(frames), func(a, b report.StackFrame) int {
		return cmp.Or(cmp.Compare(b.Bytes*b.Growths, a.Bytes*a.Growths), cmp.Compare(a.At.Function, b.At.Function))
	})
	return sorted[:min(len(sorted), maxFrames)]
}

func (b *biller) addSwitches() {
	if !b.Has(model.ProbeSched) {
		return
	}
	basis := metric.Sampled
	if b.From(model.Trace) {
		basis = metric.Counted
	}
	for _, r := range b.Resumes {
		add(metric.SchedSwitches, float64(r.Count), basis, b.waiter(r.Sample))
	}
	b.startTotals(metric.SchedHandoffs, metric.SchedHandoffTime)
	for _, h := range b.Handoffs {
		sites := []*report.Site{b.payer(h.Sample)}
		if at, ok := h.Stack.Caller(); ok {
			sites = append(sites, b.site(report.HandoffSite, at, h.Stack, 0))
		}
		b.total(metric.SchedHandoffs, float64(h.Count))
		b.total(metric.SchedHandoffTime, float64(h.Nanos)/1e9)
		count(metric.SchedHandoffs, h.Count, sites...)
		add(metric.SchedHandoffTime, float64(h.Nanos)/1e9, metric.Counted, sites...)
	}
}
