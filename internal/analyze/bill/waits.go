package bill

import (
	"cmp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A vote finds the heaviest of some things. Of equals, the first to get there stays.
type vote[T comparable] struct {
	weights map[T]float64
	top     T
	total   float64
}

func (v *vote[T]) add(thing T, weight float64) {
	var none T
	if thing == none {
		return
	}
	if v.weights == nil {
		v.weights, v.top = map[T]float64{}, thing
	}
	v.weights[thing] += weight
	v.total += weight
	if v.weights[thing] > v.weights[v.top] {
		v.top = thing
	}
}

// located returns the place of a frame, or nil for the zero frame.
func located(f model.Frame) *report.Location {
	if f == (model.Frame{}) {
		return nil
	}
	return new(report.LocationOf(f))
}

// A waitingLine is a wait site while its waits are added.
type waitingLine struct {
	*report.Site
	kinds                  vote[metric.Name]
	behind, inside, delays vote[model.Frame] // delays is behind, for the waits that hold something up
}

type waitingLines map[string]*waitingLine

// waitingLine returns the site of a wait's line, or nil if it has none.
func (b *biller) waitingLine(lines waitingLines, w wait) *waitingLine {
	at := w.line()
	if !w.kind.IsBlocked() || at == (model.Frame{}) {
		return nil
	}
	line := lines[at.Position()]
	if line == nil {
		line = &waitingLine{Site: b.site(report.WaitSite, at, model.Stack{at}, 0)}
		lines[at.Position()] = line
	}
	line.kinds.add(w.kind, w.seconds)
	if caller := blockingCaller(w.Stack); !caller.Yours && caller != at {
		line.inside.add(caller, w.seconds)
	}
	return line
}

// culprit returns the line that a wait was behind, if it is of a kind that has one.
func (w wait) culprit() model.Frame {
	if w.kind != metric.WaitLock && w.kind != metric.WaitChannel {
		return model.Frame{}
	}
	return lineOf(w.behind.Stack)
}

// addWaits charges blocked time to lines, and says what it delayed.
func (b *biller) addWaits() {
	lines, p := waitingLines{}, placesOf(b.Capture)
	all := p.waits(b.Capture)
	known, basis := b.knownWaits()
	for _, kind := range known {
		b.subject.Metrics.Put(kind, 0, basis)
	}
	for _, w := range b.withHolders(all) {
		if slices.Contains(known, w.kind) {
			b.subject.Metrics.Put(w.kind, b.subject.Metrics.Of(w.kind)+w.seconds, basis)
		}
		if line := b.waitingLine(lines, w); line != nil {
			line.Add(w.kind, w.seconds, basis)
			line.behind.add(w.culprit(), w.seconds)
			line.Unplaced = !b.From(model.BlockProfile) && b.From(model.MutexProfile)
		}
	}
	if len(known) > 0 {
		d := delaysOf(b.Capture, p, all)
		b.addDelays(lines, d)
		b.addSpare(all, d)
	}
	b.addWaiting(lines)
	for _, line := range lines {
		line.Name = string(line.kinds.top)
		if line.inside.total >= line.kinds.total/2 {
			line.Inside = located(line.inside.top)
		}
		if kind := line.kinds.top; kind == metric.WaitLock || kind == metric.WaitChannel {
			line.Behind = located(cmp.Or(line.delays.top, line.behind.top))
		}
	}
	b.addRequests(p)
}

// knownWaits returns the kinds of wait that a capture has all of, and how they were got.
func (b *biller) knownWaits() ([]metric.Name, metric.Basis) {
	switch {
	case len(b.Waits) == 0 && !b.Has(model.ProbeWait): // a profile that was not turned on
		return nil, ""
	case b.From(model.BlockProfile):
		return []metric.Name{metric.WaitLock, metric.WaitChannel}, metric.Sampled
	case b.From(model.MutexProfile):
		return []metric.Name{metric.WaitLock}, metric.Sampled
	case !b.Has(model.ProbeWait):
		return nil, ""
	case b.From(model.Trace):
		return metric.Waits(), metric.Counted
	}
	return metric.Waits(), metric.Sampled
}

// withHolders joins a mutex profile's waits, which have only a holder, to a block profile's, which have none.
// Without those, each wait is put at its holder's line.
func (b *biller) withHolders(all []wait) (joined []wait) {
	var holders, waiters vote[model.Frame]
	stacks, inFunction := map[model.Frame]model.Sample{}, map[string]*vote[model.Frame]{}
	for _, w := range all {
		switch line := w.culprit(); {
		case w.kind != metric.WaitLock:
		case len(w.Stack) > 0:
			waiters.add(w.line(), w.seconds)
		case !b.From(model.BlockProfile):
			w.Sample = w.behind
		default:
			if inFunction[line.Function] == nil {
				inFunction[line.Function] = new(vote[model.Frame])
			}
			holders.add(line, w.seconds)
			inFunction[line.Function].add(line, w.seconds)
			stacks[line] = w.behind
			continue
		}
		joined = append(joined, w)
	}
	for i, w := range joined {
		if w.kind != metric.WaitLock || holders.total == 0 {
			continue
		}
		// The profiles do not name the lock. But a line with nearly all of the waiting must be behind the main holder.
		if waiters.weights[w.line()] >= 0.8*waiters.total && holders.weights[holders.top] >= holders.total/2 {
			joined[i].behind = stacks[holders.top]
		} else if same := inFunction[w.line().Function]; same != nil {
			joined[i].behind = stacks[same.top]
		}
	}
	return joined
}

func (b *biller) addDelays(lines waitingLines, d delays) {
	if d.of == "" {
		return
	}
	b.subject.Delayed = d.of
	var total float64
	for _, w := range d.waits {
		line := b.waitingLine(lines, w)
		if line == nil {
			continue
		}
		total += w.seconds
		line.Add(metric.WaitDelay, w.seconds, d.basis)
		line.delays.add(w.culprit(), w.seconds)
		if d.seconds > 0 && !b.From(model.BlockProfile, model.MutexProfile) { // those do not have all of the time
			line.Add(metric.WaitShare, w.seconds/d.seconds, d.basis)
			line.Values[metric.WaitShare] = min(line.Values[metric.WaitShare], 1)
		}
	}
	b.subject.Metrics.Put(metric.WaitDelay, total, d.basis)
	if d.seconds > 0 && !b.From(model.BlockProfile, model.MutexProfile) {
		b.subject.Metrics.Put(metric.WaitShare, min(total/d.seconds, 1), d.basis)
	}
}

// addSpare says what the other goroutines waited for, if a batch program left much of its cores unused.
func (b *biller) addSpare(all []wait, d delays) {
	const shortest = 0.2 // seconds
	m := b.subject.Metrics
	wall, wanted := m.Of(metric.ProcessWall), m.Of(metric.ProcessCPU)+m.Of(metric.ProcessQueued)
	if d.of != report.Main || wall < shortest || b.GOMAXPROCS < 2 || wanted == 0 || wanted > 0.65*wall*float64(b.GOMAXPROCS) {
		return
	}
	type cause struct {
		at, behind model.Frame
		kind       metric.Name
	}
	var causes vote[cause]
	for _, w := range all {
		if site := b.goSites[w.Go]; site != nil && site.Owner == "" && w.kind.IsBlocked() && w.line().Yours {
			causes.add(cause{w.line(), w.culprit(), w.kind}, w.seconds)
		}
	}
	b.subject.Spare = &report.Spare{Used: m.Of(metric.ProcessCPU) / wall}
	if top, spare := causes.top, b.subject.Spare; causes.weights[top] >= wall/4 {
		spare.At, spare.Wait, spare.Behind = located(top.at), top.kind, located(top.behind)
	}
}

// addWaiting counts the goroutines that a dump or a profile found blocked at each line.
func (b *biller) addWaiting(lines waitingLines) {
	for _, seen := range b.Sightings {
		reason, isBlocked := seen.Reason()
		if site := b.goSites[seen.Go]; !isBlocked || seen.Count == 0 || site != nil && site.Owner == model.OwnerRuntime {
			continue
		}
		w := wait{Sample: seen.Sample, kind: WaitKind(reason, seen.Stack), seconds: float64(seen.Count) * 1e-9}
		if line := b.waitingLine(lines, w); line != nil {
			count(metric.WaitGoroutines, seen.Count, line.Site)
		}
	}
}
