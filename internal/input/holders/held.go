package holders

import "gotoll/internal/input/heapdump"

// steps is a set of the steps of one path, with the root as bit 0. An object's cuts are
// the steps of its own path whose pointers lie on every way to it: clearing those would free it.
type steps uint32

func firstSteps(n int) steps { return 1<<n - 1 }

// A passage says what a pointer passes on, from the cuts of its own object to those of its target. Its low
// byte is how many steps it inherits, the later ones being its own; its next is how many it shares with the target's path.
type passage uint32

// ignored is the passage of a pointer that does not count.
const ignored passage = 1<<32 - 1

func (p passage) apply(cuts steps) steps {
	if p == ignored {
		return ^steps(0)
	}
	return (cuts | ^firstSteps(int(p&0xff))) & firstSteps(int(p>>8))
}

// arrive follows a pointer from an object with some path and cuts. For a root, that path is nil.
func (w *walk) arrive(p *pointer, from *path, cuts steps) passage {
	isNew := w.marks[p.to].path == 0
	if isNew && w.barred[p.to] {
		return ignored
	}
	if isNew {
		w.reach(p)
		w.marks[p.to].cuts = ^steps(0)
	}
	target := w.all[w.marks[p.to].path]
	if target.tier < p.path.tier {
		return ignored
	}
	inherited, common := 0, commonSteps(p.path, target)
	if from != nil {
		inherited = commonSteps(from, p.path)
	}
	switch {
	case isNew:
	case common <= target.depth:
		target.shareWith(p.path)
	case p.leaf != nil && p.path == target:
		target.used += int64(p.extent(w.Size(p.to))) // many pieces may use all of one buffer
	}
	way := passage(inherited | common<<8)
	if w.lower(p.to, way.apply(cuts)) && !isNew {
		w.lowered = append(w.lowered, p.to)
	}
	return way
}

// lower takes away those of an object's cuts that are not among some steps, and reports whether there were any.
func (w *walk) lower(o heapdump.Object, kept steps) bool {
	before := w.marks[o].cuts
	w.marks[o].cuts &= kept
	return w.marks[o].cuts != before
}

func (p *path) shareWith(other *path) {
	const mostSharers = 16
	if p.sharers == nil {
		p.sharers = map[*path]int64{}
	}
	if len(p.sharers) < mostSharers || p.sharers[other] > 0 {
		p.sharers[other]++
	}
}

// settle passes on the cuts that objects have lost, until none loses more. Each can lose only as many as its path has steps.
func (w *walk) settle() {
	for len(w.lowered) > 0 {
		o := w.lowered[len(w.lowered)-1]
		w.lowered = w.lowered[:len(w.lowered)-1]
		from, to := w.Edges(o)
		for i := from; i < to; i++ {
			if e := w.Edge(i); e.To != heapdump.None && w.lower(e.To, passage(e.Before).apply(w.marks[o].cuts)) {
				w.lowered = append(w.lowered, e.To)
			}
		}
	}
}

// addUp counts each object into the steps of its path. It returns how many were reached.
func (w *walk) addUp() (objects int64) {
	for o, m := range w.marks {
		if m.path == 0 {
			continue
		}
		objects++
		size := int64(w.Size(heapdump.Object(o)))
		for p := w.all[m.path]; p != nil; p = p.parent {
			p.reached += size
			if m.cuts&(1<<p.depth) != 0 {
				p.held += size
				p.heldObjects++
			}
		}
	}
	for _, s := range w.Samples {
		if o, _ := w.Find(s.Address); o != heapdump.None && w.marks[o].path != 0 {
			for p := w.all[w.marks[o].path]; p != nil; p = p.parent {
				if p.origins == nil {
					p.origins = map[uint64]int64{}
				}
				p.origins[s.Tally]++
			}
		}
	}
	return objects
}
