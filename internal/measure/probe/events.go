package probe

import (
	"maps"
	"math"
	"slices"

	"gotoll/internal/core/model"
)

// stack names PCs.
func (d *Decoder) stack(pcs []uint64) model.Stack {
	var stack model.Stack
	for _, pc := range pcs {
		frames, ok := d.named[pc]
		if !ok {
			raw, _ := d.frames(pc)
			for _, f := range raw {
				frames = append(frames, d.origins.Frame(d.text(f.function), d.text(f.file), int(f.line)))
			}
			d.named[pc] = frames
		}
		stack = append(stack, frames...)
	}
	return stack
}

// outsideProbe drops the frames by which a hook took the stack.
func outsideProbe(s model.Stack) model.Stack {
	for len(s) > 0 && (s[0].InProbe() || s[0].Function == "runtime.systemstack_switch") {
		s = s[1:]
	}
	return s
}

func outsidePool(s model.Stack) model.Stack {
	for s = outsideProbe(s); len(s) > 0 && s[0].InPool(); {
		s = s[1:]
	}
	return s
}

func (d *Decoder) addEvent(c *draft, e entry, t *tollEventTally) {
	key, pcs := view[tollEventKey](e.key)
	sample := model.Sample{Stack: d.stack(pcs), Go: int64(key.site)}
	if key.site != 0 {
		d.site(c, key.site)
	}
	if key.event != tollEventCPU {
		sample.Stack = outsideProbe(sample.Stack)
	}
	count := int64(t.count)
	timed := model.Timed{Sample: sample, Count: count, Nanos: int64(t.nanos)}
	call := model.PoolCall{Sample: model.Sample{Stack: outsidePool(sample.Stack), Go: sample.Go}, Pool: int64(key.a), Count: count}
	switch key.event {
	case tollEventCPU:
		timed.Nanos = count * int64(key.a)
		c.CPU = append(c.CPU, timed)
	case tollEventAlloc:
		a := model.Alloc{Sample: sample, Samples: count, Pointers: int64(key.b & 1)}
		a.Objects, a.Bytes = unsample(key, count)
		c.Allocs = append(c.Allocs, a)
	case tollEventGrowth, tollEventShrink:
		c.Moves = append(c.Moves, model.Move{Sample: sample, From: int64(key.a), To: int64(key.b), Count: count, Copied: int64(t.bytes)})
		d.noteFrameSizes(c.FrameBytes, pcs)
	case tollEventAssist:
		c.Assists = append(c.Assists, timed)
	case tollEventAssistWait:
		c.AssistWaits = append(c.AssistWaits, timed)
	case tollEventForcedGC:
		c.ForcedGCs = append(c.ForcedGCs, timed)
	case tollEventHandoff:
		c.Handoffs = append(c.Handoffs, timed)
	case tollEventResume:
		timed.Count *= int64(key.a)
		c.Resumes = append(c.Resumes, timed)
	case tollEventMiss:
		c.Misses = append(c.Misses, call)
	case tollEventLargePut:
		call.Size = classSize(key.b)
		c.LargePuts = append(c.LargePuts, call)
	}
}

// noteFrameSizes gives each frame's size to its outermost function, into which the others were inlined.
func (d *Decoder) noteFrameSizes(sizes map[string]int64, pcs []uint64) {
	const returnAddress = 8
	for _, pc := range pcs {
		if frames := d.named[pc]; len(frames) > 0 {
			size, _ := view[uint64](d.places[pc].value)
			function := frames[len(frames)-1].Function
			sizes[function] = max(sizes[function], int64(*size)+returnAddress)
		}
	}
}

// unsample estimates the objects and bytes that some samples stand for. The
// runtime samples at exponentially spaced bytes (see its nextSample), so an
// object is picked with probability 1 - exp(-size/rate).
func unsample(key *tollEventKey, samples int64) (objects, bytes int64) {
	size, rate, n := float64(key.a), float64(key.b>>1), float64(samples)
	if rate > 1 && size > 0 {
		n /= -math.Expm1(-size / rate)
	}
	return int64(math.Round(n)), int64(math.Round(n * size))
}

// addLive adds the objects, from whichever window, that the last fully swept
// cycle found live.
func (d *Decoder) addLive(c *model.Capture) {
	swept := d.header.swept
	if c.HasLive = swept > 0 && c.Has(model.ProbeAlloc); !c.HasLive {
		return
	}
	live := map[uint64]int64{}
	for _, tallies := range d.tallies {
		for _, tally := range tallies {
			owner := d.entry(tally.key[0])
			if key, _ := view[tollEventKey](owner.key); owner.kind == tollKindEvent && key.event == tollEventAlloc {
				t, _ := view[tollEventTally](tally.value)
				live[owner.ref] += t.liveAt(swept)
			}
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(live)) {
		if live[ref] > 0 {
			key, pcs := view[tollEventKey](d.entry(ref).key)
			a := model.Alloc{Sample: model.Sample{Stack: outsideProbe(d.stack(pcs)), Go: int64(key.site)}, Pointers: int64(key.b & 1)}
			a.LiveObjects, a.LiveBytes = unsample(key, live[ref])
			c.Allocs = append(c.Allocs, a)
		}
	}
}

// liveAt returns the samples that were live when the given cycle finished
// marking: not those allocated since, but also those that a later cycle freed.
func (t *tollEventTally) liveAt(cycle uint64) int64 {
	n := int64(t.count - t.freed)
	for _, recent := range t.recentAllocs {
		if recent>>32 >= cycle {
			n -= int64(uint32(recent))
		}
	}
	if t.recentFrees>>32 > cycle {
		n += int64(uint32(t.recentFrees))
	}
	return n
}
