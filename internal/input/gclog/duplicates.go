package gclog

import (
	"cmp"
	"hash/maphash"
	"slices"

	"gotoll/internal/core/model"
)

// duplicates remembers the cycles of earlier files, so that files which overlap count each once.
type duplicates struct {
	seed      maphash.Seed
	fileOf    map[uint64]int32 // the first file that had a cycle, by the hash of its line
	repeating map[string]bool  // the sources of this file whose last cycle was a duplicate
	count     int64
}

// maxRemembered is how many cycles are remembered. Later ones are compared with those, but not with each other.
const maxRemembered = 500_000

func newDuplicates() duplicates {
	return duplicates{seed: maphash.MakeSeed(), fileOf: map[uint64]int32{}, repeating: map[string]bool{}}
}

// check reports whether an earlier file had the same cycle's line, and remembers the line if not.
func (d *duplicates) check(r *record, file int) bool {
	full := len(d.fileOf) == maxRemembered
	if full && file == 0 {
		return false
	}
	v := &r.of
	hash := maphash.Comparable(d.seed, [...]float64{v[number], v[start], v[pause1], v[mark], v[pause2], v[background], v[heapEnd]})
	hash ^= maphash.String(d.seed, r.source)
	first, known := d.fileOf[hash]
	if known && int(first) < file {
		d.repeating[r.source] = true
		d.count++
		return true
	}
	delete(d.repeating, r.source)
	if !full {
		d.fileOf[hash] = int32(file)
	}
	return false
}

// hasCycle reports whether a cycle that continues nothing is one of this
// process's again, as when a shipper retries or a reply quotes it. A first
// cycle is not: it starts a process, however like another.
func (p *process) hasCycle(c *cycle) bool {
	byNumber := func(kept model.Cycle, number int64) int { return cmp.Compare(kept.Number, number) }
	i, found := slices.BinarySearchFunc(p.gc.kept, c.Number, byNumber)
	if !found || c.Number == 1 {
		return false
	}
	k := p.gc.kept[i]
	return k.Start == c.Start && k.Pause1 == c.Pause1 && k.Mark == c.Mark && k.Pause2 == c.Pause2 && k.Background == c.Background
}
