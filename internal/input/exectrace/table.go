package exectrace

import (
	"cmp"
	"maps"
	"slices"

	"golang.org/x/exp/trace"
)

// A goroutineTable holds the goroutines that are alive. Every event looks one
// up, so as many as fit lie in an array, where they cost no hashing or allocation.
type goroutineTable struct {
	slots [1024]goroutine           // by ID, modulo the length; a free slot's state is GoUndetermined
	rest  map[trace.GoID]*goroutine // those whose slot was taken
}

func (t *goroutineTable) slot(id trace.GoID) *goroutine {
	return &t.slots[uint64(id)%uint64(len(t.slots))]
}

// find returns nil for a goroutine that is not in the table.
func (t *goroutineTable) find(id trace.GoID) *goroutine {
	if g := t.slot(id); g.id == id && g.state != trace.GoUndetermined {
		return g
	}
	return t.rest[id]
}

func (t *goroutineTable) add(id trace.GoID, state trace.GoState) *goroutine {
	g := t.slot(id)
	if g.state != trace.GoUndetermined {
		g = new(goroutine)
		t.rest[id] = g
	}
	*g = goroutine{}
	g.id, g.state = id, state
	return g
}

func (t *goroutineTable) remove(g *goroutine) {
	if g == t.slot(g.id) {
		g.state = trace.GoUndetermined
	} else {
		delete(t.rest, g.id)
	}
}

// all returns the goroutines in order of ID.
func (t *goroutineTable) all() []*goroutine {
	all := slices.Collect(maps.Values(t.rest))
	for i := range t.slots {
		if g := &t.slots[i]; g.state != trace.GoUndetermined {
			all = append(all, g)
		}
	}
	slices.SortFunc(all, func(a, b *goroutine) int { return cmp.Compare(a.id, b.id) })
	return all
}
