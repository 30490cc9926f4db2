package rule

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func heapRetained() Rule {
	return Rule{
		ID: HeapRetained, Fires: "one holder or line keeps much memory alive",
		Help: Help{
			Mechanism: "The collector frees only what nothing points to, and by default lets the heap grow to twice " +
				"that. With --heap the finding names the holder, and is at the line to change. Without it, the " +
				"finding is at the line that allocated the memory, and its remedy goes by that line's stack.",
			Threshold: "With --heap, a holder has 2 MiB and a tenth of the live heap. Without it, the lines of one " +
				"function allocated 16 MiB and a fifth of what is live.",
			Before: "id, _, _ := strings.Cut(document, \"\\n\")\nids = append(ids, id) // keeps the whole document",
			After:  "id, _, _ := strings.Cut(document, \"\\n\")\nids = append(ids, strings.Clone(id))",
			Leave:  "When it is data that the program needs, or a cache that has reached its bound.",
		},
		Remedies: keeperRemedies().describe(),
		needs:    []need{needLive}, find: findRetained,
	}
}

const withMemory = "it needs figures on memory: use `gotoll run` on the program's package, or add a heap profile made with ?debug=1"

func needLive(e *evidence) string {
	neverCollected := e.Has(model.ProbeAlloc) && len(e.Inputs) == 0
	return unless(e.HasLive || neverCollected || e.Kind == model.Benchmark, withMemory)
}

func findRetained(e *evidence) (found []finding) {
	const most = 3
	if e.Kind == model.Benchmark {
		return nil
	}
	for _, k := range e.keepers() {
		if len(found) == most || !e.isLarge(k) {
			continue
		}
		f := e.keeperFinding(k, "")
		isCertain := k.hasHolder() && k.reason != unexplainedSize && k.reason != manyEntries || k.isOfContexts() || k.isOfDefers()
		if e.hasBetterFinding(k, f.At) || k.isRuntimes() && !isCertain && !k.isOfTimers() {
			continue
		}
		switch {
		case k.hasHolder(): // the user asked about memory
			f.stake += 1
		case !isCertain && len(e.Inputs) == 0:
			f.stake = e.ordinaryStake(f.stake)
		}
		if isCertain && f.At != nil {
			e.explain(*f.At)
		}
		found = append(found, f)
	}
	return found
}

// hasBetterFinding reports whether an earlier rule has explained a keeper's memory, which is at a line or nil.
func (e *evidence) hasBetterFinding(k keeper, at *report.Location) bool {
	if k.isOfConnections() {
		return e.connectionsExplained
	}
	if k.hasHolder() {
		return k.reason == pooledItems && e.poolsExplained
	}
	return e.poolsExplained || at != nil && e.isExplained(*at)
}

func (e *evidence) isLarge(k keeper) bool {
	if k.hasHolder() {
		return k.bytes >= max(2<<20, float64(e.SnapshotAt(k.moment).Bytes)/10)
	}
	return k.bytes >= max(16<<20, e.total(metric.AllocLiveBytes)/5)
}

// ordinaryStake lowers the stake of memory that may well be what the program needs, so that the bill for CPU comes first.
func (e *evidence) ordinaryStake(stake float64) float64 {
	switch {
	case e.isNearLimit():
		return stake
	case e.metrics.Has(metric.LoadRequests):
		return stake / 8
	}
	return stake * worthwhile
}

// sayWaiters adds to the finding of some goroutines where they wait and what they hold, if a snapshot has about as many.
func (e *evidence) sayWaiters(f *finding, g *report.Site) {
	alive := g.Values[metric.GoroutineAlive]
	i := slices.IndexFunc(e.keepers(), func(k keeper) bool {
		n := float64(k.holder.Entries)
		return k.reason == manyGoroutines && k.holder.At.Yours && n > 0.75*alive && n < 1.1*alive
	})
	if i < 0 {
		return
	}
	k := e.takeKeeper(i)
	f.Holder = k.holder.Name
	if at := e.location(k.holder.At); at.Position() != f.At.Position() {
		f.ChangeAt = at
	}
	f.put(metric.HeapHeld, k.bytes, k.basis)
	f.say("Most wait at %s, and they keep %s of heap alive.", k.holder.At.Position(), unit.Bytes(k.bytes))
	bytes := k.bytes + g.Values[metric.GoroutineBytes]
	f.Cost, f.stake = unit.Bytes(bytes)+" of memory", 1+e.memoryStake(bytes+k.bytes)
}
