package rule

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

const (
	// worthwhile is the least share of the CPU that a cause must cost.
	worthwhile = 0.03
	// A cause needs leastSamples CPU samples of its own. Under fewSamples in all, silence says little.
	leastSamples, fewSamples = 5, 25
	// Without CPU samples, an allocation must be this share of all bytes, and this many.
	worthwhileBytes, leastBytes = 0.1, 32 << 20
)

// evidence is what the rules know of one subject, and what they have explained so far.
type evidence struct {
	*model.Capture
	subject *report.Subject
	m       metric.Set
	sources map[string]*model.Source
	command []string

	lines  map[string]*report.Site // by position
	allocs map[string][]model.Alloc
	cpu    map[string][]sample

	// explained holds the lines that have their finding. Stack growth, a cause apart, does not count.
	explained map[string]bool
	// gcExplained says that something other than the pace of allocation makes collection dear.
	gcExplained, thrashing, schedulerExplained bool
}

// A sample is some CPU time, as a share of all.
type sample struct {
	model.Stack
	part  metric.Name
	share float64
}

func newEvidence(s *report.Subject, c *model.Capture, rec *model.Recording) *evidence {
	e := &evidence{
		Capture: c, subject: s, m: s.Metrics, sources: rec.Sources, command: rec.Command,
		lines: map[string]*report.Site{}, allocs: map[string][]model.Alloc{}, cpu: map[string][]sample{}, explained: map[string]bool{},
	}
	for _, line := range s.SitesOf(report.LineSite) {
		e.lines[line.At.Position()] = line
	}
	for _, a := range c.Allocs {
		e.allocs[owner(a.Stack)] = append(e.allocs[owner(a.Stack)], a)
	}
	var nanos float64
	for _, t := range c.CPU {
		nanos += float64(t.Nanos)
	}
	partOf := bill.NewClassifier(c)
	for _, t := range c.CPU {
		e.cpu[owner(t.Stack)] = append(e.cpu[owner(t.Stack)], sample{t.Stack, partOf(t.Stack), float64(t.Nanos) / nanos})
	}
	return e
}

// owner returns the position of the user's nearest line, or "".
func owner(s model.Stack) string {
	if f, ok := s.Yours(); ok {
		return f.Position()
	}
	return ""
}

// open returns the user's lines that have no finding yet, dearest first.
func (e *evidence) open() []*report.Site {
	return slices.DeleteFunc(e.subject.SitesOf(report.LineSite), func(s *report.Site) bool { return e.explained[s.At.Position()] })
}

// top returns the line that has most of a metric, or nil if none has any.
func (e *evidence) top(name metric.Name) *report.Site {
	var best *report.Site
	for _, line := range e.subject.SitesOf(report.LineSite) {
		if line.Values[name] > 0 && (best == nil || line.Values[name] > best.Values[name]) {
			best = line
		}
	}
	return best
}

func (e *evidence) facts(at report.Location) model.Facts {
	if source := e.sources[at.Position()]; source != nil && source.Facts != nil {
		return *source.Facts
	}
	return model.Facts{}
}

func (e *evidence) location(f model.Frame) *report.Location {
	l := report.LocationOf(f)
	l.Quote(e.sources)
	return &l
}

func (e *evidence) hasCPU() bool { return e.m.Has(metric.TollShare) }

// share returns some parts' seconds as a share of the CPU.
func (e *evidence) share(values report.Values, parts ...metric.Name) (share float64) {
	for _, part := range parts {
		if e.hasCPU() {
			share += values[part] / e.m.Of(metric.ProcessCPU)
		}
	}
	return share
}

// whole is share for the whole subject.
func (e *evidence) whole(parts ...metric.Name) float64 {
	return e.share(report.ValuesOf(e.m), parts...)
}

func collection() []metric.Name {
	return []metric.Name{metric.TollGCMark, metric.TollGCAssist, metric.TollGCIdle, metric.TollGCSweep}
}

// matters reports whether a share of the CPU is at least so large, and is more than a few samples' luck.
func (e *evidence) matters(share, least float64) bool {
	return share >= least && share*e.m.Of(metric.CPUSamples) >= leastSamples
}

// A cost is what some allocations take.
type cost struct {
	bytes, objects float64
	toll, own      float64 // shares of the CPU: in the runtime, and in the code that makes them
	modelled       bool    // toll has a part of the background GC in it
}

func (c cost) plus(other cost) cost {
	return cost{c.bytes + other.bytes, c.objects + other.objects, c.toll + other.toll, c.own + other.own, c.modelled || other.modelled}
}

func always(model.Stack) bool { return true }

// costAt returns the cost of those of a line's allocations whose stacks pass a
// test. They bear the line's part of the GC in proportion to their bytes.
func (e *evidence) costAt(line *report.Site, test func(model.Stack) bool) (c cost) {
	for _, a := range e.allocs[line.At.Position()] {
		if test(a.Stack) {
			c.bytes, c.objects = c.bytes+float64(a.Bytes), c.objects+float64(a.Objects)
		}
	}
	for _, s := range e.cpu[line.At.Position()] {
		switch {
		case s.part == metric.TollAlloc && test(s.Stack):
			c.toll += s.share
		case s.part == metric.OwnCPU && test(s.Stack):
			c.own += s.share
		}
	}
	if gc := e.share(line.Values, collection()...); gc > 0 && c.bytes > 0 && !e.gcExplained {
		c.toll, c.modelled = c.toll+gc*c.bytes/line.Values[metric.AllocBytes], true
	}
	return c
}

// stake weighs a cost, and is zero for one under a least share of the CPU.
func (e *evidence) stake(c cost, least float64) float64 {
	if e.hasCPU() {
		if !e.matters(c.toll, least) {
			return 0
		}
		return c.toll
	}
	if share := c.bytes / max(e.m.Of(metric.AllocBytes), 1); share >= worthwhileBytes && c.bytes >= leastBytes {
		return share / 4 // allocation and collection often take about a quarter of the CPU
	}
	return 0
}

// memoryStake weighs memory against CPU. It takes a large part of a large process to come first.
func (e *evidence) memoryStake(bytes float64) float64 {
	const large = 64 << 20
	all := cmp.Or(e.m.Of(metric.ProcessPeakRSS), e.m.Of(metric.GCHeapMax), bytes)
	return min(bytes/all, 1) * min(math.Sqrt(bytes/large), 1)
}

// inner returns the frames of a stack that the user's nearest line called, innermost first.
func inner(s model.Stack) model.Stack {
	if i := slices.IndexFunc(s, func(f model.Frame) bool { return f.Yours }); i >= 0 {
		return s[:i]
	}
	return s
}

// under returns a test for stacks on which the user's line reaches a function that starts with a prefix.
func under(prefixes ...string) func(model.Stack) bool {
	return func(s model.Stack) bool {
		return slices.ContainsFunc(inner(s), func(f model.Frame) bool { return hasPrefix(f.Function, prefixes...) })
	}
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// callee returns the function outside the runtime that the user's line called, or "".
func callee(s model.Stack) string {
	if calls := inner(s); len(calls) > 0 && !calls[len(calls)-1].InRuntime() {
		return calls[len(calls)-1].Function
	}
	return ""
}

// heaviest returns the stack that stands for the dearest group of a line's
// allocations that pass a test, and that group's share of them.
func (e *evidence) heaviest(line *report.Site, test func(model.Stack) bool, group func(model.Stack) string) (stack model.Stack, share float64) {
	weights, total, best := map[string]float64{}, 0.0, 0.0
	weigh := func(s model.Stack, weight float64) {
		if key := group(s); test(s) {
			if weights[key], total = weights[key]+weight, total+weight; weights[key] > best {
				stack, best = s, weights[key]
			}
		}
	}
	for _, a := range e.allocs[line.At.Position()] {
		weigh(a.Stack, float64(weightOf(a)))
	}
	for _, s := range e.cpu[line.At.Position()] {
		if len(e.allocs[line.At.Position()]) == 0 && s.part == metric.TollAlloc {
			weigh(s.Stack, s.share)
		}
	}
	return stack, best / max(total, 1e-9)
}

// weightOf takes an object to cost as much as 64 bytes do.
func weightOf(a model.Alloc) int64 { return a.Bytes + 64*a.Objects }

func objectSize(a model.Alloc) int64 { return (a.Bytes + a.Objects/2) / a.Objects }

// usualLargest returns the largest size whose count is at least a quarter of the highest count.
func usualLargest(counts map[int64]int64) (size int64) {
	var most int64
	for _, n := range counts {
		most = max(most, n)
	}
	for candidate, n := range counts {
		if n >= most/4 {
			size = max(size, candidate)
		}
	}
	return size
}

// oneSize reports whether objects of one size are more than a share of the bytes of those of a line's allocations that pass a test.
func (e *evidence) oneSize(line *report.Site, test func(model.Stack) bool, share float64) bool {
	bySize, total, largest := map[int64]int64{}, int64(0), int64(0)
	for _, a := range e.allocs[line.At.Position()] {
		if a.Objects > 0 && test(a.Stack) {
			size := objectSize(a)
			bySize[size], total = bySize[size]+a.Bytes, total+a.Bytes
			largest = max(largest, bySize[size])
		}
	}
	return float64(largest) > share*float64(total)
}

// site returns the position of the first frame outside the runtime.
func site(s model.Stack) string {
	f, _ := s.Caller()
	return f.Position()
}
