package bill

import (
	"cmp"
	"maps"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

const (
	largeFrame = 512 // bytes from which a frame is listed: a quarter of the smallest stack
	maxFrames  = 8   // listed for one go statement
)

// addStacks charges the growing and shrinking of stacks to their go statements.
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
		largest = max(largest, m.From, m.To)
		if s != nil {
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
		sizes := [2]int64{m.From, m.To}
		sum := sums[sizes]
		sums[sizes] = report.Move{From: m.From, To: m.To, Count: sum.Count + m.Count, Copied: sum.Copied + m.Copied}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b report.Move) int {
		growthsFirst := cmp.Compare(a.From, a.To) - cmp.Compare(b.From, b.To)
		return cmp.Or(growthsFirst, cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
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

// addStackLog lists the moves that --trace-stacks asked for. It needs the totals of addStacks.
func (b *biller) addStackLog() {
	if b.StackLogLimit == 0 {
		return
	}
	totals := b.subject.Metrics
	log := &report.StackLog{
		Limit: b.StackLogLimit, Total: int64(totals.Of(metric.StackGrowths) + totals.Of(metric.StackShrinks)),
		Steps: make([]report.StackStep, len(b.StackLog)),
	}
	place := func(f *model.Frame) *report.Location {
		if f == nil {
			return nil
		}
		return new(report.LocationOf(*f))
	}
	for i, s := range b.StackLog {
		step := report.StackStep{
			Seconds: float64(s.At) / 1e9, Goroutine: s.Goroutine, From: s.From, To: s.To, Used: s.Used,
			At: place(s.Entered), FrameBytes: s.FrameBytes, Cycle: s.Cycle, Go: yoursIn(b.starter(s.Go)),
		}
		if s.To > s.From {
			step.Yours = cmp.Or(place(s.Call), step.Go)
		}
		if g := b.goSites[s.Go]; g != nil {
			step.Owner = g.Owner
		}
		log.Steps[i] = step
	}
	b.subject.StackLog = log
}
