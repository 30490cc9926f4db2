package probe

import (
	"cmp"
	"slices"

	"gotoll/internal/core/model"
)

// Decoding go statements and pools, which events refer to by the ref of their entry.

// site returns a capture's go site, adding it if it is new.
func (d *Decoder) site(c *draft, ref uint64) *model.GoSite {
	if c.sites[ref] == nil {
		c.sites[ref] = d.newSite(d.entry(ref))
	}
	return c.sites[ref]
}

func (d *Decoder) newSite(e entry) *model.GoSite {
	raw, pcs := view[tollSite](e.value)
	s := &model.GoSite{ID: int64(e.ref), Stack: d.stack(pcs)}
	_, yours := s.Stack.Yours()
	start := d.stack([]uint64{raw.start})
	switch {
	case raw.system != 0:
		s.Owner = model.OwnerRuntime
	case raw.main != 0:
		s.Owner, s.Stack = model.OwnerMain, d.stack([]uint64{d.header.mainMain})
	case !yours && len(start) > 0 && start[0].Yours:
		// As with time.AfterFunc: the user's part is the function that is run.
		s.Stack = append(s.Stack, start[0])
	}
	return s
}

// addAlive adds the goroutines alive at the snapshot, also those that never ran in the window.
func (d *Decoder) addAlive(c *model.Capture) {
	for _, e := range d.entries[tollKindSite] {
		raw, _ := view[tollSite](e.value)
		alive, bytes := d.gauge(raw.gauge)
		if alive == 0 {
			continue
		}
		byID := func(s model.GoSite, id int64) int { return cmp.Compare(s.ID, id) }
		i, found := slices.BinarySearchFunc(c.Goroutines, int64(e.ref), byID)
		if !found {
			c.Goroutines = slices.Insert(c.Goroutines, i, *d.newSite(e))
		}
		s := &c.Goroutines[i]
		s.Alive = alive
		s.Peak = max(s.Peak, alive)
		s.Bytes = max(s.Bytes, bytes)
	}
}

func (d *Decoder) addPool(c *model.Capture, e entry, t *tollPoolTally) {
	key, _ := view[tollPoolKey](e.key)
	raw, pcs := view[tollPool](e.value)
	p := model.Pool{
		ID: int64(e.ref), Stack: append(d.stack([]uint64{key.newFunc}), outsideProbe(d.stack(pcs)).OutsidePool()...),
		Private: int64(t.gets[TollPrivate]), Shared: int64(t.gets[TollShared]), Stolen: int64(t.gets[TollStolen]),
		Victim: int64(t.gets[TollVictim]), Misses: int64(t.gets[TollMiss]),
		Dropped: int64(t.dropped), ItemMax: int64(t.largest),
	}
	if key.variable != 0 {
		symbols := d.symbols()
		p.Name = cmp.Or(symbols.variable(key.variable, d.header.text), symbols.variable(raw.holder, d.header.text))
	}
	for class, n := range t.puts {
		if n > 0 {
			p.Puts += int64(n)
			c.Puts = append(c.Puts, model.PoolCall{Pool: p.ID, Size: int64(tollClassSize(class)), Count: int64(n)})
		}
	}
	c.Pools = append(c.Pools, p)
}
