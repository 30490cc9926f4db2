package probe

import (
	"cmp"
	"maps"
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// Decoding waits and requests. Both refer to other stacks, each of which becomes a model.Place with the ref of its event.

// place adds the stack of an event to a capture's places, and returns its ID, or zero if there is no such event.
func (d *Decoder) place(c *draft, ref uint64) int64 {
	e := d.entry(ref)
	if e.kind != tollKindEvent {
		return 0
	}
	if c.places[ref] == nil {
		key, pcs := view[tollEventKey](e.key)
		c.places[ref] = &model.Place{ID: int64(ref), Sample: model.Sample{Stack: d.stack(pcs), Go: int64(key.site)}}
		if !d.is(key, model.HookCPU) {
			c.places[ref].Stack = outsideProbe(c.places[ref].Stack)
		}
		if key.site != 0 {
			d.site(c, key.site)
		}
	}
	return int64(ref)
}

func (d *Decoder) step(c *draft, reason, at, via uint64, count, nanos int64) model.Step {
	s := model.Step{Reason: model.ReasonOf(int64(reason)), At: d.place(c, at), Via: d.place(c, via), Count: count, Nanos: nanos}
	if key, _ := view[tollEventKey](d.entry(at).key); s.At != 0 && d.is(key, model.HookWait) {
		s.Behind = d.place(c, key.b)
	}
	return s
}

// addRequests adds the requests that ended in some windows.
func (d *Decoder) addRequests(c *draft, windows []Window) {
	bands := map[uint64]*model.Band{}
	for _, e := range d.entries[tollKindBand] {
		if len(e.key) == 5 && slices.Contains(windows, Window(e.key[0])) {
			bands[e.ref] = d.band(e)
		}
	}
	for _, e := range d.entries[tollKindStep] {
		sum, _ := view[tollStepSum](e.value)
		if band := bands[e.key[0]]; band != nil && len(e.key) == 4 && sum.nanos > 0 {
			band.Steps = append(band.Steps, d.step(c, e.key[1], e.key[2], e.key[3], int64(sum.count), int64(sum.nanos)))
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(bands)) {
		if bands[ref].Requests() > 0 {
			c.Bands = append(c.Bands, *bands[ref])
		}
	}
	for _, e := range d.entries[tollKindSlowest] {
		if slices.Contains(windows, Window(e.key[0])) {
			d.addSlowest(c, e)
		}
	}
	slices.SortStableFunc(c.Slowest, func(a, b model.Request) int { return cmp.Compare(b.Nanos, a.Nanos) })
	c.Slowest = c.Slowest[:min(len(c.Slowest), tollKept)]
	if c.unfollowed > 0 {
		c.Limit("%s were not followed, as too many goroutines were serving at once. The figures by route lack them.",
			unit.Counted(float64(c.unfollowed), "request"))
	}
}

func (d *Decoder) band(e entry) *model.Band {
	raw, _ := view[tollBand](e.value)
	band := &model.Band{
		Route: d.route(e.key[1]), Port: int(e.key[4]), From: int64(e.key[2]), Width: int64(e.key[3]), Max: int64(raw.max),
		CPU: int64(raw.cpu), AllocBytes: int64(raw.allocBytes), AllocObjects: int64(raw.allocObjects),
	}
	for _, n := range raw.counts {
		band.Counts = append(band.Counts, int64(n))
	}
	for reason, nanos := range raw.unplaced {
		if nanos > 0 {
			band.Steps = append(band.Steps, model.Step{Reason: model.ReasonOf(int64(reason)), Nanos: int64(nanos)})
		}
	}
	return band
}

func (d *Decoder) addSlowest(c *draft, e entry) {
	all, _ := view[tollSlowest](e.value)
	for _, raw := range all.requests {
		if raw.nanos == 0 {
			continue
		}
		r := model.Request{Route: d.route(raw.route), Start: int64(raw.start), Nanos: int64(raw.nanos), Folded: raw.folded != 0}
		for _, s := range raw.steps[:min(raw.n, tollSteps)] {
			r.Steps = append(r.Steps, d.step(c, uint64(s.reason), uint64(s.at), uint64(s.via), int64(s.count), s.nanos))
		}
		c.Slowest = append(c.Slowest, r)
	}
}

// route returns the name of a route. The children of a crowded one are data, so they all become the wildcard.
func (d *Decoder) route(ref uint64) string {
	var path string
	for e := d.entry(ref); e.kind == tollKindRoute && len(e.key) == 3 && e.key[0] < e.ref; e = d.entry(e.key[0]) {
		_, text := view[tollRoute](e.value)
		name := textOf(text, e.key[2])
		if e.key[0] == 0 && path == "" {
			return name
		} else if e.key[0] == 0 {
			return name + " " + path
		}
		if parent, _ := view[tollRoute](d.entry(e.key[0]).value); parent.crowded != 0 {
			name = tollWildcard
		}
		path = "/" + name + path
	}
	return model.OtherRoutes
}
