package gclog

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// otherStats sums what one process's lines tell of everything but its cycles.
type otherStats struct {
	lines    int64 // of all the kinds below
	timed    int64 // cycles that the timer started
	overflow *model.Overflow

	scavenger metric.Set

	// Of schedtrace.
	snapshots  int64
	queue      int64 // in the latest snapshot
	queueSum   float64
	queueMax   int64
	threadsMax int64
	idleShares float64 // summed over the snapshots
	procs      int64

	inits map[string]model.Init // by package

	// Of stackDebug.
	stackLines int64
	moves      map[[2]int64]model.Resize // by old and new size
}

// maxInits is how many packages' initialisations are kept of a process.
const maxInits = 20_000

func (o *otherStats) add(r *record) {
	o.lines++
	switch r.kind {
	case timerLine:
		o.timed++
	case overflowLine:
		o.overflow = r.overflow
	case scavLine:
		o.addScavenger(r)
	case schedLine:
		o.snapshots++
		o.queue = 0
		o.procs = r.whole(procs)
		o.threadsMax = max(o.threadsMax, r.whole(threads))
		o.idleShares += r.of[idleProcs] / r.of[procs]
		o.addQueue(r.whole(globalQueue) + r.whole(localQueues))
	case queueLine:
		o.addQueue(r.whole(localQueues))
	case initLine:
		o.addInit(model.Init{Package: r.name, Nanos: r.nanos(initTime), Bytes: r.whole(initBytes), Objects: r.whole(initObjects)})
	case stackLine:
		o.stackLines++
	case copyLine:
		o.stackLines++
		// Up to Go 1.8 a stack's bounds leave out a few bytes of its block.
		size := func(low, high field) int64 { return 1 << bits.Len64(uint64(max(r.of[high]-r.of[low], 1))-1) }
		copied := int64(r.of[oldHigh] - r.of[oldPointer])
		o.addMove(model.Resize{From: size(oldLow, oldHigh), To: size(newLow, newHigh), Count: 1, Copied: copied})
	}
}

func (o *otherStats) addScavenger(r *record) {
	if o.scavenger == nil {
		o.scavenger = metric.Set{}
	}
	set := o.scavenger
	if r.has(returned) || r.has(returnedMB) {
		bytes := (r.of[returned]+r.of[returnedEagerly])*(1<<10) + r.of[returnedMB]*(1<<20)
		set.Put(metric.ScavengerReturned, set.Of(metric.ScavengerReturned)+bytes, metric.Counted)
	}
	if r.has(released) || r.has(releasedMB) {
		set.Put(metric.ScavengerReleased, r.of[released]*(1<<10)+r.of[releasedMB]*(1<<20), metric.Counted)
	}
	if r.has(inUseShare) {
		set.Put(metric.ScavengerInUse, min(r.of[inUseShare]/100, 1), metric.Counted)
	} else if r.of[consumedMB] > 0 {
		set.Put(metric.ScavengerInUse, min(r.of[inUseMB]/r.of[consumedMB], 1), metric.Counted)
	}
}

func (o *otherStats) addQueue(goroutines int64) {
	o.queue += goroutines
	o.queueSum += float64(goroutines)
	o.queueMax = max(o.queueMax, o.queue)
}

func (o *otherStats) addInit(init model.Init) {
	if o.inits == nil {
		o.inits = map[string]model.Init{}
	}
	if len(o.inits) < maxInits {
		o.inits[init.Package] = init
	}
}

func (o *otherStats) addMove(m model.Resize) {
	if o.moves == nil {
		o.moves = map[[2]int64]model.Resize{}
	}
	key := [2]int64{m.From, m.To}
	m.Count += o.moves[key].Count
	m.Copied += o.moves[key].Copied
	o.moves[key] = m
}

// append adds later lines of the same process.
func (o *otherStats) append(later *otherStats) {
	o.lines += later.lines
	o.timed += later.timed
	o.stackLines += later.stackLines
	o.overflow = cmp.Or(later.overflow, o.overflow)
	o.procs = cmp.Or(later.procs, o.procs)
	for name, v := range later.scavenger {
		if o.scavenger == nil {
			o.scavenger = metric.Set{}
		}
		if name == metric.ScavengerReturned {
			v.Value += o.scavenger.Of(name)
		}
		o.scavenger[name] = v
	}
	o.snapshots += later.snapshots
	o.queueSum += later.queueSum
	o.idleShares += later.idleShares
	o.queueMax = max(o.queueMax, later.queueMax)
	o.threadsMax = max(o.threadsMax, later.threadsMax)
	for _, init := range later.inits {
		o.addInit(init)
	}
	for _, m := range later.moves {
		o.addMove(m)
	}
}

// put sets the metrics, and the facts that go with them.
func (o *otherStats) put(set metric.Set, facts *model.LogFacts) {
	maps.Copy(set, o.scavenger)
	if o.timed > 0 {
		set.Count(metric.GCTimed, o.timed)
	}
	if n := float64(o.snapshots); n > 0 {
		set.Count(metric.SchedSnapshots, o.snapshots)
		set.Put(metric.SchedQueueMean, o.queueSum/n, metric.Sampled)
		set.Put(metric.SchedQueueMax, float64(o.queueMax), metric.Sampled)
		set.Put(metric.SchedIdleShare, o.idleShares/n, metric.Sampled)
		set.Put(metric.SchedThreadsMax, float64(o.threadsMax), metric.Sampled)
	}
	if len(o.inits) > 0 {
		facts.Inits = slices.SortedFunc(maps.Values(o.inits), func(a, b model.Init) int {
			return cmp.Or(cmp.Compare(b.Nanos, a.Nanos), cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Package, b.Package))
		})
		var all model.Init
		for _, init := range facts.Inits {
			all.Nanos += init.Nanos
			all.Bytes += init.Bytes
			all.Objects += init.Objects
		}
		set.Nanos(metric.InitTime, all.Nanos)
		set.Count(metric.InitBytes, all.Bytes)
		set.Count(metric.InitObjects, all.Objects)
	}
	if o.stackLines > 0 {
		o.putStacks(set, facts)
	}
}

func (o *otherStats) putStacks(set metric.Set, facts *model.LogFacts) {
	var growths, shrinks, copied, largest int64
	for _, key := range slices.SortedFunc(maps.Keys(o.moves), func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) }) {
		m := o.moves[key]
		if m.To > m.From {
			growths += m.Count
			copied += m.Copied
		} else if m.To < m.From {
			shrinks += m.Count
		}
		largest = max(largest, m.From, m.To)
		facts.Moves = append(facts.Moves, m)
	}
	set.Count(metric.StackGrowths, growths)
	set.Count(metric.StackShrinks, shrinks)
	set.Count(metric.StackCopied, copied)
	if largest > 0 {
		set.Count(metric.StackSizeMax, largest)
	}
}
