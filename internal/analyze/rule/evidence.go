package rule

import (
	"cmp"
	"math"
	"slices"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

const (
	// worthwhile is the least share of the CPU that a cause must cost.
	worthwhile = 0.03
	// leastSamples is how many CPU samples a cause must have of its own.
	leastSamples = 5
	// fewSamples is how many a subject must have in all, for it to be called clean.
	fewSamples = 25
)

// evidence is what the rules know of one subject, and what they have explained so far.
type evidence struct {
	*model.Capture
	subject *report.Subject
	metrics metric.Set // the subject's

	// These go by the position of the user's line.
	sources map[string]*model.Source
	lines   map[string]*report.Site
	allocs  map[string][]model.Alloc
	cpu     map[string][]sample
	// explained holds the lines that have their finding. Stack growth is a separate cause, and does not count.
	explained map[string]bool

	gcExplained        bool // something other than the rate of allocation makes collection expensive
	thrashing          bool // that is a memory limit
	schedulerExplained bool // locked threads or a lock account for the scheduler's time

	unexplainedKeepers []keeper // nil until they are first asked for
	// These say that a finding already accounts for some of the memory.
	growthExplained, overheadExplained, stacksExplained, connectionsExplained, poolsExplained bool
}

// A sample is the CPU time at one stack.
type sample struct {
	model.Stack
	part  metric.Name // of the toll, or own work
	share float64     // of all the subject's CPU time
}

func newEvidence(s *report.Subject, c *model.Capture, sources map[string]*model.Source) *evidence {
	e := &evidence{
		Capture: c, subject: s, metrics: s.Metrics, sources: sources,
		lines:     map[string]*report.Site{},
		allocs:    map[string][]model.Alloc{},
		cpu:       map[string][]sample{},
		explained: map[string]bool{},
	}
	for _, line := range s.SitesOf(report.LineSite) {
		e.lines[line.At.Position()] = line
	}
	for _, a := range c.Allocs {
		at := owner(a.Stack)
		e.allocs[at] = append(e.allocs[at], a)
	}
	var nanos float64
	for _, t := range c.CPU {
		nanos += float64(t.Nanos)
	}
	partOf := bill.NewClassifier(c)
	for _, t := range c.CPU {
		at := owner(t.Stack)
		e.cpu[at] = append(e.cpu[at], sample{t.Stack, partOf(t.Stack), float64(t.Nanos) / nanos})
	}
	return e
}

// total returns one of the subject's metrics, or zero if it is not known.
func (e *evidence) total(name metric.Name) float64 { return e.metrics.Of(name) }

func (e *evidence) hasCPU() bool { return e.metrics.Has(metric.TollShare) }

func (e *evidence) isExplained(at report.Location) bool { return e.explained[at.Position()] }

// unexplained returns the user's lines that have no finding yet, the most expensive first.
func (e *evidence) unexplained() []*report.Site {
	return slices.DeleteFunc(e.subject.SitesOf(report.LineSite), func(s *report.Site) bool { return e.isExplained(s.At) })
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

// facts returns what the source and the compiler say of a line, which may be nothing.
func (e *evidence) facts(at report.Location) model.Facts {
	if source := e.sources[at.Position()]; source != nil && source.Facts != nil {
		return *source.Facts
	}
	return model.Facts{}
}

// location returns the place of a frame, with the text of its line if that is known.
func (e *evidence) location(f model.Frame) *report.Location {
	l := report.LocationOf(f)
	l.Quote(e.sources)
	return &l
}

// share returns some parts of a site's toll as a share of the CPU.
func (e *evidence) share(values report.Values, parts ...metric.Name) (share float64) {
	if !e.hasCPU() {
		return 0
	}
	for _, part := range parts {
		share += values[part] / e.total(metric.ProcessCPU)
	}
	return share
}

// wholeShare returns some parts of the whole subject's toll as a share of the CPU.
func (e *evidence) wholeShare(parts ...metric.Name) float64 {
	return e.share(report.ValuesOf(e.metrics), parts...)
}

// collection returns the parts of the toll that are the garbage collector's, and some more.
func collection(more ...metric.Name) []metric.Name {
	return append([]metric.Name{metric.TollGCMark, metric.TollGCAssist, metric.TollGCIdle, metric.TollGCSweep}, more...)
}

// matters reports whether a share of the CPU is at least so large, and rests on enough samples to be more than chance.
func (e *evidence) matters(share, least float64) bool {
	return share >= least && share*e.total(metric.CPUSamples) >= leastSamples
}

// memoryStake weighs memory against CPU. It takes a large part of a large process to come first.
func (e *evidence) memoryStake(bytes float64) float64 {
	const large = 64 << 20
	all := cmp.Or(e.total(metric.MemoryTotal), e.total(metric.ProcessPeakRSS), e.total(metric.GCHeapMax), bytes)
	return min(bytes/all, 1) * min(math.Sqrt(bytes/large), 1)
}
