package gclog

import (
	"cmp"
	"hash/maphash"
	"slices"

	"gotoll/internal/core/model"
)

// repeats knows the cycles of earlier files, so that files which overlap count each once.
type repeats struct {
	seed    maphash.Seed
	hashes  []uint64
	earlier int             // how many of the hashes are of earlier files; those are sorted
	inside  map[string]bool // the sources whose last cycle was a repeat
	count   int64
}

const mostRemembered = 500_000

func (r *repeats) startFile() {
	if r.inside == nil {
		r.seed = maphash.MakeSeed()
	}
	slices.Sort(r.hashes)
	r.earlier, r.inside = len(r.hashes), map[string]bool{}
}

// has reports whether an earlier file had the same cycle's line, and remembers it if not.
func (r *repeats) has(line *record) bool {
	if r.earlier == 0 && len(r.hashes) == mostRemembered {
		return false
	}
	h := maphash.Comparable(r.seed, [...]float64{line.of[number], line.of[start], line.of[pause1], line.of[mark], line.of[pause2], line.of[background], line.of[heapEnd]})
	h ^= maphash.String(r.seed, line.source)
	if _, found := slices.BinarySearch(r.hashes[:r.earlier], h); found {
		r.inside[line.source], r.count = true, r.count+1
		return true
	}
	delete(r.inside, line.source)
	if len(r.hashes) < mostRemembered {
		r.hashes = append(r.hashes, h)
	}
	return false
}

// covers reports whether a line that is no cycle's stands among repeated ones.
func (r *repeats) covers(line *record) bool { return r.inside[line.source] }

// echoedBy reports whether a cycle that continues nothing is one of this
// process's again, as when a shipper retries or a reply quotes it. A first
// cycle is not: it starts a process, however like another.
func (p *process) echoedBy(c *cycle) bool {
	i, found := slices.BinarySearchFunc(p.gc.kept, c.Number, func(k model.Cycle, n int64) int { return cmp.Compare(k.Number, n) })
	if !found || c.Number == 1 {
		return false
	}
	k := p.gc.kept[i]
	return k.Start == c.Start && k.Pause1 == c.Pause1 && k.Mark == c.Mark && k.Pause2 == c.Pause2 && k.Background == c.Background
}
