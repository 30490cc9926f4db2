package report

import "gotoll/internal/core/metric"

// A Lifetime says how long a site's objects live, as the garbage collector saw it. It is empty if that is not known.
type Lifetime string

// The lifetimes. A short life is one of at most two GC cycles, which may be far longer than a call.
const (
	ShortLived     Lifetime = "short"
	LongLived      Lifetime = "long"
	MixedLifetimes Lifetime = "mixed"
)

// Alike reports whether nearly all the objects share one fate. If they do not, and are allocated
// many at once, the few that live long keep the others' memory.
func (l Lifetime) Alike() bool { return l == ShortLived || l == LongLived }

// Lifetime returns that of the objects of a line or allocation site. Samples cannot show
// an exception that is rarer than one in some tens.
func (s *Site) Lifetime() Lifetime {
	const leastSamples, nearlyAll = 20, 0.95
	short, long := s.Values[metric.AllocShortLived], s.Values[metric.AllocLongLived]
	switch all := short + long; {
	case all < leastSamples:
		return ""
	case short >= nearlyAll*all:
		return ShortLived
	case long >= nearlyAll*all:
		return LongLived
	}
	return MixedLifetimes
}
