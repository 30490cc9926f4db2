package bill

import (
	"cmp"
	"maps"
	"math"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// addFootprint gives the subject the parts of its resident memory.
func (b *biller) addFootprint() {
	m := b.subject.Metrics
	switch {
	case b.Memory != nil:
		parts, untouched := NewSplitter(b.Capture).split(*b.Memory)
		maps.Copy(m, parts)
		b.noteFootprint(untouched)
	case b.From(model.HeapProfile) && m.Has(metric.AllocLiveBytes):
		m[metric.MemoryLive] = m[metric.AllocLiveBytes]
	}
}

func (b *biller) noteFootprint(untouched float64) {
	const large = 16 << 20
	if b.Memory.Resident > 0 && untouched > max(large, b.subject.Metrics.Of(metric.MemoryTotal)/10) {
		b.note("The runtime had %s more than was resident: memory that was never written, or was swapped out. "+
			"The parts of memory leave that out.", unit.Bytes(untouched))
	}
	if b.Memory.Resident == 0 && b.subject.Metrics.Has(metric.MemoryTotal) {
		b.note("The input does not tell resident memory. Its total is what the runtime holds, up to any peak that is known, without the executable or C's memory.")
	}
}

// A Splitter divides the footprints of one capture into the memory.* parts.
type Splitter struct {
	capture *model.Capture
	// survival gives the share of what was allocated that stayed live, after a cycle that found so much live.
	survival map[int64]float64
}

// NewSplitter learns from a capture's cycles how its live heap moved between them.
func NewSplitter(c *model.Capture) Splitter {
	s := Splitter{c, map[int64]float64{}}
	var before int64
	for _, cycle := range c.Cycles {
		share := min(float64(cycle.Live-before)/float64(max(cycle.End-before, 1)), 1)
		// Until a later cycle tells, it is taken to go on as it did. So it is before a fall, whose time is not known.
		if share < 0 {
			s.survival[cycle.Live], before = 0, cycle.Live
			continue
		}
		s.survival[before], s.survival[cycle.Live], before = share, share, cycle.Live
	}
	return s
}

// Split returns those parts of a footprint that it tells, and their total.
func (s Splitter) Split(f model.Footprint) metric.Set {
	parts, _ := s.split(f)
	return parts
}

// split also returns the bytes that the runtime counts but that were not resident.
func (s Splitter) split(f model.Footprint) (parts metric.Set, untouched float64) {
	parts = metric.Set{}
	isComplete := f.Spans > 0 && f.Stacks > 0 && f.Tables > 0
	put := func(name metric.Name, bytes int64, isKnown bool) {
		if isKnown {
			parts.Count(name, max(bytes, 0))
		}
	}
	put(metric.MemorySlack, f.Spans-f.Objects, f.Spans > 0 && f.Objects > 0)
	put(metric.MemoryFree, f.Free, f.Free > 0 || isComplete)
	put(metric.MemoryStacks, f.Stacks, f.Stacks > 0)
	put(metric.MemoryRuntime, f.Tables, f.Tables > 0)
	put(metric.MemoryFiles, f.Files, f.Files > 0)
	if live, isKnown := s.live(f); isKnown && f.Objects > 0 {
		parts.Put(metric.MemoryLive, live, metric.Modelled)
		parts.Put(metric.MemoryGarbage, float64(f.Objects)-live, metric.Modelled)
	} else if f.Objects > 0 { // no cycle has told the two apart
		parts.Put(metric.MemoryLive, float64(f.Objects), metric.Modelled)
	}

	switch rest := float64(f.Resident - f.Files - f.Mapped()); {
	case f.Resident == 0 && (isComplete || f.Total > 0):
		total := min(float64(f.Mapped()), cmp.Or(s.capture.Totals.Of(metric.ProcessPeakRSS), math.Inf(1)))
		parts.Put(metric.MemoryTotal, total, metric.Modelled)
		untouched = float64(f.Mapped()) - total
		leaveOut(parts, untouched)
	case f.Resident > 0:
		parts.Count(metric.MemoryTotal, f.Resident)
		if isComplete && f.Files > 0 {
			parts.Put(metric.MemoryForeign, max(rest, 0), metric.Modelled)
		}
		untouched = max(-rest, 0)
		leaveOut(parts, untouched)
	}
	return parts, untouched
}

// live returns the bytes of a footprint's objects that were live, and whether anything tells.
func (s Splitter) live(f model.Footprint) (bytes float64, isKnown bool) {
	objects := float64(f.Objects)
	if f.Live > 0 || len(s.survival) > 0 {
		last := float64(f.Live)
		return min(last+s.survival[f.Live]*max(objects-last, 0), objects), true
	}
	var sampled int64
	for _, a := range s.capture.Allocs {
		sampled += a.LiveBytes
	}
	if len(s.capture.Inputs) == 0 {
		return 0, false
	}
	// By default, the goal is twice what was live.
	bytes = float64(cmp.Or(sampled, f.Goal/2))
	return min(bytes, objects), bytes > 0
}

// leaveOut takes some bytes that were not resident from the parts that are likeliest never to have been written.
func leaveOut(parts metric.Set, bytes float64) {
	take := func(most float64, names ...metric.Name) {
		var all float64
		for _, name := range names {
			all += parts.Of(name)
		}
		taken := min(bytes, most*all)
		for _, name := range names {
			if v := parts.Of(name); v > 0 && taken > 0 {
				parts.Put(name, v-taken*v/all, metric.Modelled)
			}
		}
		bytes -= taken
	}
	take(0.6, metric.MemoryRuntime)
	take(1, metric.MemoryFree)
	take(1, metric.MemoryLive, metric.MemoryGarbage, metric.MemorySlack, metric.MemoryStacks)
	take(1, metric.MemoryRuntime)
}
