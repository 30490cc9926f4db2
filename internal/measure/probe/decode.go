package probe

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/unit"
)

// A Decoder turns a snapshot into captures.
type Decoder struct {
	*Snapshot
	origins *origin.Map
	symbols func() *Symbols
	kinds   []model.EventKind
	named   map[uint64][]model.Frame // by PC
}

// Decoder returns a decoder that names frames by origins, and pools by what
// symbols returns. That is called only if a pool has a variable.
func (s *Snapshot) Decoder(origins *origin.Map, symbols func() *Symbols) *Decoder {
	return &Decoder{s, origins, symbols, model.EventKinds(), map[uint64][]model.Frame{}}
}

// Process returns the counts of the process's whole life, less what only the
// operating system knows.
func (d *Decoder) Process() *model.Capture {
	return d.until(tollAllocs{}, slices.Sorted(maps.Keys(d.tallies))...)
}

// Measured is Process for gotoll's window, which is open or has just closed.
func (d *Decoder) Measured() *model.Capture { return d.until(d.header.beforeMeasured, d.Window) }

// until returns the counts of some windows that reach up to the snapshot, given what was allocated before them.
func (d *Decoder) until(before tollAllocs, windows ...Window) *model.Capture {
	c := d.capture(windows, d.header.gauge)
	if c.Has(model.ProbeAlloc) {
		c.Totals.Count(metric.AllocBytes, int64(d.header.allocated.bytes-before.bytes))
		c.Totals.Count(metric.AllocObjects, int64(d.header.allocated.objects-before.objects))
	}
	d.addAlive(c)
	d.addLive(c)
	d.addStackLog(c, windows)
	if d.header.starved != 0 {
		c.End.Crash = &model.Crash{Kind: model.OutOfMemory, Message: "out of memory", Bytes: int64(d.header.asked)}
		if tally := d.entry(d.header.starvedAt); tally.kind == tollKindTally {
			_, pcs := view[tollEventKey](d.entry(tally.key[0]).key)
			c.End.Crash.Stack = outsideProbe(d.stack(pcs))
		}
	}
	if c.Has(model.ProbeAlloc) && c.Has(model.ProbeGC) && float64(d.header.heap) > c.Totals.Of(metric.GCHeapMax) {
		c.Totals.Count(metric.GCHeapMax, int64(d.header.heap))
	}
	return c
}

// Benchmark returns the counts of a benchmark's timed part.
func (d *Decoder) Benchmark(b *Bench) *model.Capture {
	c := d.capture(b.Windows, b.sum.gauge)
	c.Name, c.Kind, c.GOMAXPROCS = b.Name, model.Benchmark, int(b.sum.procs)
	c.Totals.Count(metric.BenchIterations, int64(b.sum.iterations))
	c.Totals.Nanos(metric.ProcessWall, int64(b.sum.wall))
	c.Totals.Nanos(metric.ProcessCPU, int64(b.sum.cpu))
	c.Totals.Count(metric.AllocBytes, int64(b.sum.allocBytes))
	c.Totals.Count(metric.AllocObjects, int64(b.sum.allocObjects))
	return c
}

// A draft is a capture with the sums that are still growing.
type draft struct {
	*model.Capture
	gc      model.GCTotals
	limited int64
	peak    tollPeak
	events  map[uint64]*eventSum // these three by their owner's ref
	sites   map[uint64]*model.GoSite
	pools   map[uint64]*tollPoolTally
	places  map[uint64]*model.Place // by their event's ref

	unfollowed uint64
}

// An eventSum adds up the tallies of one event.
type eventSum struct{ count, bytes, nanos, shortLived, longLived uint64 }

// capture sums the tallies of some windows. The gauge is that of goroutines at their end.
func (d *Decoder) capture(windows []Window, gauge uint64) *model.Capture {
	end := &model.End{LostEvents: int64(d.header.lost), LostStacks: int64(d.header.blind)}
	c := &draft{
		Capture: &model.Capture{Info: d.info(), End: end},
		events:  map[uint64]*eventSum{}, sites: map[uint64]*model.GoSite{}, pools: map[uint64]*tollPoolTally{},
		places: map[uint64]*model.Place{},
	}
	for _, w := range windows {
		for _, tally := range d.tallies[w] {
			d.addTally(c, tally)
		}
	}
	if d.before != nil {
		d.addAllocsSince(c, d.before)
	}
	for _, ref := range slices.Sorted(maps.Keys(c.events)) {
		d.addEvent(c, d.entry(ref), c.events[ref])
	}
	d.addRequests(c, windows)
	for _, ref := range slices.Sorted(maps.Keys(c.places)) {
		c.Places = append(c.Places, *c.places[ref])
	}
	if d.header.untimed != 0 {
		c.Limit("Waits were timed for %s of the goroutines that were alive at once, so they are too low.", unit.Count(tollMaxTasks))
	}
	for _, ref := range slices.Sorted(maps.Keys(c.sites)) {
		c.Goroutines = append(c.Goroutines, *c.sites[ref])
	}
	for _, ref := range slices.Sorted(maps.Keys(c.pools)) {
		d.addPool(c.Capture, d.entry(ref), c.pools[ref])
	}
	if c.Has(model.ProbeGC) {
		c.gc.Put(c.Totals)
		c.Totals.Count(metric.GCLimited, c.limited)
	}
	if c.Has(model.ProbeGoroutine) {
		alive, bytes := d.gauge(gauge)
		c.Totals.Count(metric.GoroutineAlive, alive)
		c.Totals.Count(metric.GoroutinePeak, max(alive, int64(c.peak.goroutines)))
		c.Totals.Count(metric.GoroutineBytes, max(bytes, int64(c.peak.bytes)))
	}
	return c.Capture
}

// addAllocsSince adds what a process that is alone has sampled since an earlier snapshot. It keeps those samples in no window.
func (d *Decoder) addAllocsSince(c *draft, before *Snapshot) {
	c.End.LostEvents -= int64(before.header.lost)
	c.End.LostStacks -= int64(before.header.blind)
	for _, tally := range d.tallies[Outside] {
		if kind, _ := view[tollEventKey](d.entry(tally.key[0]).key); d.entry(tally.key[0]).kind != tollKindEvent || !d.is(kind, model.HookAlloc) {
			continue
		}
		now, _ := view[tollEventTally](tally.value)
		old, _ := view[tollEventTally](before.entry(tally.ref).value)
		if now.count > old.count {
			longLived := int64(now.longLivedAt(d.header.swept)) - int64(old.longLivedAt(before.header.swept))
			c.events[tally.key[0]] = &eventSum{
				count: now.count - old.count, shortLived: now.freedSoon - old.freedSoon, longLived: uint64(max(longLived, 0)),
			}
		}
	}
}

// is reports whether an event is one of a hook's.
func (d *Decoder) is(key *tollEventKey, hook model.Hook) bool {
	return key.event < uint64(len(d.kinds)) && d.kinds[key.event].Hook == hook
}

// gauge returns the goroutines in a gauge, and their bytes of stack and bookkeeping.
func (d *Decoder) gauge(gauge uint64) (goroutines, bytes int64) {
	goroutines, bytes = unpackGauge(gauge)
	return goroutines, bytes + goroutines*int64(d.header.goroutineSize)
}

func (d *Decoder) info() model.Info {
	h := d.header
	info := model.Info{
		GoVersion: d.text(uint64(h.version)), Race: h.race != 0,
		GOGC: "off", GOMEMLIMIT: "off", GOMAXPROCS: int(h.procs), GCVaried: h.gcVaried != 0,
		Probes: d.Probes(), Limits: markerNotes(d.marker()),
		Revision: model.Revision{Digests: slices.Collect(strings.FieldsFuncSeq(d.text(uint64(h.digests)), func(r rune) bool { return r == ',' }))},
		Totals:   metric.Set{}, FrameBytes: map[string]int64{},
	}
	if h.gcPercent >= 0 {
		info.GOGC = strconv.FormatInt(h.gcPercent, 10)
	}
	if h.gcLimit != math.MaxInt64 {
		info.GOMEMLIMIT = strconv.FormatInt(h.gcLimit, 10)
	}
	return info
}

// addTally adds one P's counters for one window to their owner's.
func (d *Decoder) addTally(c *draft, tally entry) {
	switch owner := d.entry(tally.key[0]); {
	case tally.key[0] == 0:
		t, _ := view[tollTotals](tally.value)
		c.addTotals(t)
	case owner.kind == tollKindEvent:
		t, _ := view[tollEventTally](tally.value)
		sum := ensure(c.events, owner.ref)
		sum.count += t.count
		sum.bytes += t.bytes
		sum.nanos += t.nanos
		sum.shortLived += t.freedSoon
		sum.longLived += t.longLivedAt(d.header.swept)
	case owner.kind == tollKindSite:
		t, _ := view[tollSiteTally](tally.value)
		s := d.site(c, owner.ref)
		if t.created > 0 && (s.Created == 0 || int64(t.startMin) < s.StartMin) {
			s.StartMin = int64(t.startMin)
		}
		s.StartMax = max(s.StartMax, int64(t.startMax))
		s.Created += int64(t.created)
		s.Switches += int64(t.switches)
		s.Peak = max(s.Peak, int64(t.site.goroutines))
		s.Bytes = max(s.Bytes, int64(t.site.bytes))
		c.peak = tollPeak{max(c.peak.goroutines, t.process.goroutines), max(c.peak.bytes, t.process.bytes)}
	case owner.kind == tollKindPool:
		t, _ := view[tollPoolTally](tally.value)
		sum := ensure(c.pools, owner.ref)
		for i, n := range t.gets {
			sum.gets[i] += n
		}
		for i, n := range t.puts {
			sum.puts[i] += n
		}
		sum.dropped += t.dropped
		sum.largest = max(sum.largest, t.largest)
	}
}

func ensure[T any](m map[uint64]*T, key uint64) *T {
	if m[key] == nil {
		m[key] = new(T)
	}
	return m[key]
}

func (c *draft) addTotals(t *tollTotals) {
	c.limited += int64(t.limited)
	c.unfollowed += t.unfollowed
	c.End.SnapshotCPU += int64(t.snapshotCPU)
	c.End.SnapshotWall += int64(t.snapshotWall)
	c.gc.Merge(model.GCTotals{
		Cycles: int64(t.cycles), Forced: int64(t.forced), PauseTotal: int64(t.pauseTotal), PauseMax: int64(t.pauseMax),
		Assist: int64(t.assist), Background: int64(t.background), Idle: int64(t.idle),
		LiveMax: int64(t.liveMax), HeapMax: int64(t.heapMax),
	})
	c.addStacklessCPU("runtime._ExternalCode", t.foreignSamples, t.foreignNanos)
	c.addStacklessCPU("runtime.sysmon", 0, t.monitorNanos)
}

// addStacklessCPU adds the time of threads whose stacks are not taken, under the runtime's name for them.
func (c *draft) addStacklessCPU(function string, samples, nanos uint64) {
	if nanos > 0 {
		at := model.Sample{Stack: model.Stack{{Function: function, File: "runtime/proc.go"}}}
		c.CPU = append(c.CPU, model.Timed{Sample: at, Count: int64(samples), Nanos: int64(nanos)})
	}
}
