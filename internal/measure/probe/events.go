package probe

import (
	"gotoll/internal/core/model"
)

// stack returns the calls that some PCs stand for.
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

// event returns the kind of an event's entry, its tally without the counts, and its PCs.
// The kind has no Hook if the entry is not an event's.
func (d *Decoder) event(e entry) (kind model.EventKind, t model.Tally, pcs []uint64) {
	key, pcs := view[tollEventKey](e.key)
	if e.kind != tollKindEvent || key.event >= uint64(len(d.kinds)) {
		return kind, t, nil
	}
	kind = d.kinds[key.event]
	t = model.Tally{
		Sample: model.Sample{Stack: d.stack(pcs), Go: int64(key.site)},
		A:      int64(key.a), B: int64(key.b),
		Text: func(ref int64) string { return d.text(uint64(ref)) },
	}
	if kind.Hook != model.HookCPU { // which is to show the time that the hooks take
		t.Stack = outsideProbe(t.Stack)
	}
	return kind, t, pcs
}

// addEvent adds the sum of an event's tallies to the list of its kind.
func (d *Decoder) addEvent(c *draft, e entry, sum *eventSum) {
	kind, t, pcs := d.event(e)
	if kind.Hook == "" {
		return
	}
	t.Count, t.Bytes, t.Nanos = int64(sum.count), int64(sum.bytes), int64(sum.nanos)
	t.ShortLived, t.LongLived = int64(sum.shortLived), int64(sum.longLived)
	if kind.Hook == model.HookWait {
		t.B = d.place(c, uint64(t.B))
	}
	kind.List(c.Capture).AddTally(t)
	if t.Go != 0 {
		d.site(c, uint64(t.Go))
	}
	if kind.Hook == model.HookMove {
		d.noteFrameSizes(c.FrameBytes, pcs)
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

// addLive adds the objects, from whichever window, that the last fully swept
// cycle found live.
func (d *Decoder) addLive(c *model.Capture) {
	swept := d.header.swept
	c.HasLive = swept > 0 && c.Has(model.ProbeAlloc)
	if !c.HasLive {
		return
	}
	live := map[uint64]int64{} // samples, by their event's ref
	for _, tallies := range d.tallies {
		for _, tally := range tallies {
			t, _ := view[tollEventTally](tally.value)
			live[tally.key[0]] += t.liveAt(swept)
		}
	}
	for _, e := range d.entries[tollKindEvent] {
		if key, _ := view[tollEventKey](e.key); !d.is(key, model.HookAlloc) || live[e.ref] <= 0 {
			continue
		}
		_, t, _ := d.event(e)
		t.Count = live[e.ref]
		a := model.AllocOf(t)
		c.Allocs = append(c.Allocs, model.Alloc{
			Sample: a.Sample, Type: a.Type, Pointers: a.Pointers, LiveObjects: a.Objects, LiveBytes: a.Bytes,
		})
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

// longLivedAt returns the samples that are known to have outlived two cycles, once the given one is swept.
// It leaves out those that were allocated since the cycle before that, so it may be too low by a few.
func (t *tollEventTally) longLivedAt(cycle uint64) uint64 {
	var undecided uint64
	for _, recent := range t.recentAllocs {
		if recent>>32+1 >= cycle {
			undecided += uint64(uint32(recent))
		}
	}
	late := t.freed - t.freedSoon
	return uint64(max(int64(late)+max(int64(t.count-t.freed-undecided), 0), 0))
}
