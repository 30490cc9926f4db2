package profile

import (
	"math"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/goroutines"
)

// heap reads a heap or an allocs profile. The two differ only in which of their values pprof shows first.
func (t table) heap() *model.Capture {
	objects, bytes := t.reader("alloc_objects"), t.reader("alloc_space")
	liveObjects, liveBytes := t.reader("inuse_objects"), t.reader("inuse_space")
	// With a duration it is the difference of two moments, and its in-use values are changes.
	hasLive := t.has("inuse_space") && t.DurationNanos == 0
	var allocs []model.Alloc
	for _, s := range t.Sample {
		a := model.Alloc{Objects: objects(s), Bytes: bytes(s)}
		if hasLive {
			a.LiveObjects = liveObjects(s)
			a.LiveBytes = liveBytes(s)
		}
		if a.Bytes > 0 || a.LiveBytes > 0 {
			a.Stack = stackOf(s)
			a.Samples = int64(math.Round(float64(a.Objects) * Chance(a.Objects, a.Bytes, t.Period)))
			allocs = append(allocs, a)
		}
	}
	c := Heap(allocs, hasLive)
	for column, name := range map[string]metric.Name{"alloc_space": metric.AllocBytes, "alloc_objects": metric.AllocObjects} {
		if !t.has(column) {
			delete(c.Totals, name)
			c.Unseen = append(c.Unseen, name)
		}
	}
	if t.has("inuse_space") && !t.has("inuse_objects") {
		c.Unseen = append(c.Unseen, metric.AllocLiveObjects)
	}
	return c
}

// AddEarlier gives each stack of a heap profile what was live at it in an earlier one of the same process.
func AddEarlier(c, earlier *model.Capture) {
	before := map[string]int64{}
	for _, a := range earlier.Allocs {
		before[goroutines.Key(a.Stack)] += a.LiveBytes
	}
	for i := range c.Allocs {
		key := goroutines.Key(c.Allocs[i].Stack)
		c.Allocs[i].LiveBefore, before[key] = before[key], 0
	}
	for _, a := range earlier.Allocs { // a profile may lack the stacks at which nothing is left
		if key := goroutines.Key(a.Stack); before[key] > 0 {
			c.Allocs, before[key] = append(c.Allocs, model.Alloc{Sample: a.Sample, LiveBefore: before[key]}), 0
		}
	}
	c.HasLiveBefore = true
}

// Chance returns how likely the runtime was to sample each of some objects of
// one size, when it takes a sample every rate bytes on average.
func Chance(objects, bytes, rate int64) float64 {
	if rate <= 1 || objects <= 0 || bytes <= 0 {
		return 1
	}
	return -math.Expm1(-float64(bytes) / float64(objects) / float64(rate))
}

// Heap returns the capture of a heap profile, with the totals that its samples give.
func Heap(allocs []model.Alloc, hasLive bool) *model.Capture {
	c := model.NewCapture(model.HeapProfile, model.ProbeAlloc)
	c.Allocs, c.HasLive = allocs, hasLive
	if len(allocs) == 0 {
		c.Limit("The heap profile has no samples. The runtime publishes them only as GC cycles end, " +
			"so call runtime.GC before writing it, and leave runtime.MemProfileRate above 0.")
		return c
	}
	var objects, bytes, variance float64
	for _, a := range allocs {
		objects += float64(a.Objects)
		bytes += float64(a.Bytes)
		variance += a.Variance()
	}
	c.Totals.Put(metric.AllocObjects, objects, metric.Sampled)
	margin := metric.Z95 * math.Sqrt(variance)
	c.Totals[metric.AllocBytes] = metric.Value{Value: bytes, Unit: metric.Bytes, Basis: metric.Sampled, Margin: margin}
	return c
}
