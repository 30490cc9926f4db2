package bill

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// A Holding is a part of the live heap. No two of a snapshot's overlap.
type Holding struct {
	Index int // of its holder in the snapshot
	Bytes int64
	// Shared says that this is what the holder reaches but does not hold alone.
	Shared bool
}

// Holdings divides a snapshot's heap among its holders, the largest first. It names
// each by as long a path as it can without losing sight of much of the heap.
func Holdings(s *model.Snapshot) []Holding {
	d := divider{Snapshot: s, spare: s.Bytes * 2 / 100, most: make([]int64, len(s.Holders))}
	for i := range slices.Backward(s.Holders) {
		d.most[i] = max(s.Holders[i].Held, d.mostBelow(i))
	}
	for _, root := range s.Children(-1) {
		d.divide(root)
		d.addShared(root)
	}
	slices.SortStableFunc(d.found, func(a, b Holding) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return d.found
}

// A divider finds the holdings of a snapshot.
type divider struct {
	*model.Snapshot
	// most is what each holder holds, or those below it if that is more: a field can hold what its shared struct does not.
	most  []int64
	spare int64 // the bytes that may yet go unlisted, for the sake of longer paths
	found []Holding
}

func (d *divider) mostBelow(i int) (bytes int64) {
	for _, child := range d.Children(i) {
		bytes += d.most[child]
	}
	return bytes
}

func (d *divider) divide(i int) {
	held, lost := d.Holders[i].Held, d.most[i]-d.mostBelow(i)
	if lost > held/500 && lost > min(d.spare, held/10) {
		d.add(Holding{Index: i, Bytes: held})
		return
	}
	d.spare -= lost
	for _, child := range d.Children(i) {
		d.divide(child)
	}
}

// addShared lists what a root reaches but nothing below it holds alone, under the longest path that has most of that.
func (d *divider) addShared(root int) {
	shared := func(i int) int64 { return d.Holders[i].Reached - d.most[i] }
	bytes, at := shared(root), root
	for i := root + 1; i < len(d.Holders) && d.Holders[i].Depth > 0; i++ {
		if shared(i) >= bytes*4/5 && d.Holders[i].SharedWith != "" && d.Holders[at].SharedWith == d.Holders[i].SharedWith {
			at = i
		}
	}
	d.add(Holding{Index: at, Bytes: bytes, Shared: true})
}

// add lists a holding, unless it is a trifle.
func (d *divider) add(h Holding) {
	if h.Bytes > d.Bytes/1000 {
		d.found = append(d.found, h)
	}
}

// addHolders makes a site of each holding, of the peak or the end.
func (b *biller) addHolders() {
	main, last := b.MainSnapshot(), b.SnapshotAt(model.Last)
	if main == nil {
		return
	}
	b.subject.Metrics.Count(metric.HeapReachable, main.Bytes)
	b.subject.HoldersAt = main.Moment
	var names []string
	for _, holding := range Holdings(main) {
		h, site := main.Holders[holding.Index], b.holderSite(main, holding)
		count(metric.HeapHeld, holding.Bytes, site)
		b.total(metric.HeapHeld, float64(holding.Bytes))
		if holding.Shared {
			continue
		}
		names = append(names, h.Name)
		count(metric.HeapHeldObjects, h.HeldObjects, site)
		if h.Kind != model.HoldsValue && h.Entries > 0 && !h.IsBytes() {
			count(metric.HeapEntries, h.Entries, site)
		}
		if last != nil && last != main {
			count(metric.HeapHeldAtEnd, last.Named(h.Name).Held, site)
		}
	}
	if last != nil && last != main {
		for _, holding := range Holdings(last) {
			name := last.Holders[holding.Index].Name
			overlaps := func(other string) bool { return strings.HasPrefix(name, other) || strings.HasPrefix(other, name) }
			if !holding.Shared && holding.Bytes > main.Bytes/100 && !slices.ContainsFunc(names, overlaps) {
				count(metric.HeapHeldAtEnd, holding.Bytes, b.holderSite(last, holding))
			}
		}
	}
	b.noteSnapshots()
}

func (b *biller) holderSite(s *model.Snapshot, holding Holding) *report.Site {
	h := s.Holders[holding.Index]
	site := b.site(report.HolderSite, h.At, nil, int64(len(b.sites)))
	site.Name, site.Type = h.Name, h.Type
	if h.At.Yours && h.At.Line > 0 {
		site.Yours = new(site.At)
	}
	if len(h.Origins) > 0 {
		site.AllocatedAt = new(report.LocationOf(h.Origins[0].Stack.Nearest()))
	}
	if holding.Shared {
		site.Name, site.SharedBy = "shared", slices.DeleteFunc([]string{h.Name, h.SharedWith}, func(name string) bool { return name == "" })
		return site
	}
	if below := s.Holders[s.Deepest(holding.Index)]; below.Name != h.Name {
		site.MostlyIn = below.Name
	}
	if from, to := b.GrowthSnapshots(); from != nil {
		growth := to.Named(h.Name).Held - from.Named(h.Name).Held
		count(metric.HeapGrowth, growth, site)
		if requests := b.Totals.Of(metric.LoadRequests); requests > 0 && from.Moment == model.LoadStart {
			site.Add(metric.HeapGrowthEach, float64(growth)/requests, b.Totals[metric.LoadRequests].Basis)
		}
	}
	return site
}

// noteSnapshots marks the figures that snapshots have changed, if they took long enough to.
func (b *biller) noteSnapshots() {
	if b.End == nil || b.End.SnapshotWall == 0 {
		return
	}
	stopped := float64(b.End.SnapshotWall) / 1e9
	if b.Totals.Has(metric.LoadRequests) {
		b.note("Snapshots of the heap stopped the server for %s during the load. Its CPU, time and pauses leave that out, "+
			"but the latencies and the request rate do not: measure those without --heap.", unit.Seconds(stopped))
	} else if stopped > b.Totals.Of(metric.ProcessWall)/20 {
		b.note("Snapshots of the heap stopped it for %s, which its CPU, time and pauses leave out.", unit.Seconds(stopped))
	}
}
