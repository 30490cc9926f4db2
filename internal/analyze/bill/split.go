package bill

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A splitter divides the time of requests into parts. Waits and work are timed, and CPU samples
// say how much of the work was the runtime's, and at which lines it was.
type splitter struct {
	places
	partOf  func(model.Stack) metric.Name
	overall workShares  // of the whole process
	busiest model.Frame // the user's line that takes most CPU
}

func (b *biller) newSplitter(p places) *splitter {
	s := &splitter{places: p, partOf: NewClassifier(b.Capture)}
	var lines vote[model.Frame]
	for _, t := range b.CPU {
		if line, ok := t.Stack.Yours(); ok {
			s.addSample(&s.overall, t.Stack, line, float64(t.Count))
			lines.add(line, float64(t.Nanos))
		}
	}
	s.busiest = lines.top
	return s
}

// workShares weigh CPU samples: those of own work, and those of the toll.
type workShares struct {
	own, toll           float64
	ownLines, tollLines vote[model.Frame]
}

func (s *splitter) addSample(w *workShares, stack model.Stack, line model.Frame, weight float64) {
	if !line.Yours {
		line = model.Frame{}
	}
	switch s.partOf(stack) {
	case metric.ProbeCPU:
	case metric.OwnCPU:
		w.own += weight
		w.ownLines.add(line, weight)
	default:
		w.toll += weight
		w.tollLines.add(line, weight)
	}
}

func (s *splitter) workIn(portions []portion) (w workShares) {
	for _, p := range portions {
		for _, step := range p.Steps {
			if step.Reason == model.Working && step.At != 0 {
				at := s.step(step)
				s.addSample(&w, at.Stack, at.line(), float64(step.Count)*p.share)
			}
		}
	}
	return w
}

// A partKey tells the parts of a request apart.
type partKey struct {
	kind   metric.Name
	line   string // the position of a wait that happens at one
	queued bool
}

// A partSum is a part while steps are added to it.
type partSum struct {
	partKey
	seconds, times, displaced float64
	at, behind                vote[model.Frame]
}

// partSums keeps parts in the order of their first steps.
type partSums struct {
	list  []*partSum
	byKey map[partKey]*partSum
}

func (all *partSums) of(key partKey) *partSum {
	if all.byKey == nil {
		all.byKey = map[partKey]*partSum{}
	}
	if all.byKey[key] == nil {
		all.byKey[key] = &partSum{partKey: key}
		all.list = append(all.list, all.byKey[key])
	}
	return all.byKey[key]
}

// add adds a share of a step to its part, and returns that.
func (s *splitter) add(all *partSums, step model.Step, share float64) *partSum {
	w := s.step(step)
	key, line, seconds := partKey{kind: w.kind, queued: step.Reason == model.Queued}, w.line(), w.seconds*share
	if w.kind.IsBlocked() && line != (model.Frame{}) {
		key.line = line.Position()
	}
	p := all.of(key)
	p.seconds += seconds
	p.behind.add(w.culprit(), seconds)
	if key.line != "" || line.Yours && w.kind != metric.WaitCPU {
		p.at.add(line, seconds)
	}
	// An HTTP client also waits for its own goroutines, but only once in a call for the one that reads.
	if key.line != "" && (w.kind != metric.WaitNetwork || step.Reason == model.OnReader || step.Reason == model.OnPoller) {
		p.times += float64(step.Count) * share
	}
	if w.kind == metric.WaitCPU && (step.Reason == model.ForThread || step.Reason == model.InCall) {
		p.displaced += seconds
	}
	return p
}

// part returns a sum as a part of n requests that took some seconds in all.
func (p *partSum) part(n, seconds float64) report.Part {
	return report.Part{
		Part: p.kind, Share: p.seconds / seconds, Seconds: p.seconds / n, Basis: metric.Counted,
		At: located(p.at.top), Behind: located(p.behind.top),
		Times: p.times / n, Queued: p.queued, Displaced: p.displaced / p.seconds,
	}
}

// split divides the time of n requests. If they have few CPU samples, their work is split as some more is.
func (s *splitter) split(portions []portion, n float64, moreWork workShares) report.Split {
	var sums partSums
	var seconds float64
	for _, p := range portions {
		for _, step := range p.Steps {
			s.add(&sums, step, p.share)
			seconds += float64(step.Nanos) / 1e9 * p.share
		}
	}
	split := report.Split{Seconds: seconds / n, Parts: []report.Part{}}
	for _, sum := range withoutTrifles(sums.list, seconds) {
		part := sum.part(n, seconds)
		switch sum.kind {
		case metric.OwnCPU:
			split.Parts = append(split.Parts, divideWork(part, s.workIn(portions), moreWork, s.overall)...)
			continue
		case metric.WaitCPU:
			part.At = located(s.busiest)
		}
		split.Parts = append(split.Parts, part)
	}
	slices.SortStableFunc(split.Parts, func(a, b report.Part) int { return cmp.Compare(b.Share, a.Share) })
	return split
}

// withoutTrifles adds up, by their kind alone, the waits that have under a two-hundredth of some seconds.
func withoutTrifles(sums []*partSum, seconds float64) (kept []*partSum) {
	var rest partSums
	for _, sum := range sums {
		switch {
		case sum.seconds <= 0:
		case sum.kind.IsBlocked() && (sum.line == "" || sum.seconds < seconds/200):
			rest.of(partKey{kind: sum.kind}).seconds += sum.seconds
		default:
			kept = append(kept, sum)
		}
	}
	return append(kept, rest.list...)
}

// divideWork splits time on a core into own work and toll, by the first of some shares that has enough samples.
func divideWork(work report.Part, choices ...workShares) (parts []report.Part) {
	const enough = 4
	i := slices.IndexFunc(choices, func(w workShares) bool { return w.own+w.toll >= enough })
	if i < 0 {
		work.At = nil
		return []report.Part{work}
	}
	w := choices[i]
	add := func(name metric.Name, weight float64, lines vote[model.Frame]) {
		share := weight / (w.own + w.toll)
		part := report.Part{Part: name, Share: work.Share * share, Seconds: work.Seconds * share, Basis: metric.Sampled}
		if i < len(choices)-1 { // the lines of the whole process may be those of other routes
			part.At = located(lines.top)
		}
		if share > 0 {
			parts = append(parts, part)
		}
	}
	add(metric.OwnCPU, w.own, w.ownLines)
	add(metric.TollTotal, w.toll, w.tollLines)
	return parts
}

// Waterfalls returns a capture's slowest requests, step by step.
func Waterfalls(c *model.Capture) (all []report.Waterfall) {
	s := &splitter{places: placesOf(c)}
	for _, r := range c.Slowest {
		fall := report.Waterfall{Route: r.Route, Seconds: float64(r.Nanos) / 1e9, Folded: r.Folded}
		var sums partSums
		spans, at := map[*partSum][]report.Span{}, 0.0
		for _, step := range r.Steps {
			sum, end := s.add(&sums, step, 1), at+float64(step.Nanos)/1e9
			spans[sum], at = append(spans[sum], report.Span{From: at, To: end}), end
		}
		for _, sum := range sums.list {
			if sum.seconds > 0 && at > 0 {
				fall.Rows = append(fall.Rows, report.WaterfallRow{Part: sum.part(1, at), Spans: spans[sum]})
			}
		}
		for _, cycle := range c.Cycles {
			from, to := cycle.Start-r.Start, cycle.Start+cycle.Pause1+cycle.Mark+cycle.Pause2-r.Start
			if from < r.Nanos && to > 0 {
				fall.Cycles = append(fall.Cycles, report.Span{From: float64(max(from, 0)) / 1e9, To: float64(min(to, r.Nanos)) / 1e9})
			}
		}
		all = append(all, fall)
	}
	return all
}
