package rule

import (
	"math"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Without CPU samples, a line must allocate this share of all bytes, and this many.
const (
	worthwhileBytes = 0.1
	leastBytes      = 32 << 20
)

// A cost is what some allocations take.
type cost struct {
	bytes, objects float64
	toll, own      float64      // shares of the CPU: in the runtime, and in the code that allocates
	basis          metric.Basis // of toll, which is modelled if it includes a part of the background GC
}

func (c cost) plus(other cost) cost {
	return cost{
		bytes: c.bytes + other.bytes, objects: c.objects + other.objects,
		toll: c.toll + other.toll, own: c.own + other.own,
		basis: metric.Weaker(c.basis, other.basis),
	}
}

// meanSize returns the mean bytes of the objects, or zero if none was sampled.
func (c cost) meanSize() int64 {
	if c.objects == 0 {
		return 0
	}
	return int64(math.Round(c.bytes / c.objects))
}

// costAt returns the cost of those of a line's allocations whose stacks pass a
// test. They bear the line's part of the GC in proportion to their bytes.
func (e *evidence) costAt(line *report.Site, test stackTest) cost {
	c := cost{basis: metric.Sampled}
	for _, a := range e.allocs[line.At.Position()] {
		if test(a.Stack) {
			c.bytes += float64(a.Bytes)
			c.objects += float64(a.Objects)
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
		c.toll += gc * c.bytes / line.Values[metric.AllocBytes]
		c.basis = metric.Modelled
	}
	return c
}

// isCostly reports whether a cost is at least a share of the CPU or, without CPU samples, much of the bytes.
func (e *evidence) isCostly(c cost, least float64) bool {
	if e.hasCPU() {
		return e.matters(c.toll, least)
	}
	return c.bytes >= max(leastBytes, worthwhileBytes*e.total(metric.AllocBytes))
}

// heaviest groups those of a line's allocations that pass a test. It returns a stack
// of the most expensive group, or nil if there is none, and that group's share of them.
func (e *evidence) heaviest(line *report.Site, test stackTest, groupOf func(model.Stack) string) (model.Stack, float64) {
	var groups tally[string]
	examples := map[string]model.Stack{}
	weigh := func(s model.Stack, weight float64) {
		if weight > 0 && test(s) {
			group := groupOf(s)
			groups.add(group, weight)
			examples[group] = s
		}
	}
	allocs := e.allocs[line.At.Position()]
	for _, a := range allocs {
		weigh(a.Stack, float64(weightOf(a)))
	}
	if len(allocs) == 0 {
		for _, s := range e.cpu[line.At.Position()] {
			if s.part == metric.TollAlloc {
				weigh(s.Stack, s.share)
			}
		}
	}
	return examples[groups.top], groups.topShare()
}

// objectWeight is how many bytes cost as much to allocate, or to mark, as one more object does.
const objectWeight = 64

func weightOf(a model.Alloc) int64 { return a.Bytes + objectWeight*a.Objects }

// objectSize returns the mean size of some objects, of which there must be one.
func objectSize(a model.Alloc) int64 { return (a.Bytes + a.Objects/2) / a.Objects }

// oneSizeShare returns the share that the commonest size has of the bytes of
// those of a line's allocations that pass a test.
func (e *evidence) oneSizeShare(line *report.Site, test stackTest) float64 {
	var sizes tally[int64]
	for _, a := range e.allocs[line.At.Position()] {
		if a.Objects > 0 && test(a.Stack) {
			sizes.add(objectSize(a), float64(a.Bytes))
		}
	}
	return sizes.topShare()
}
