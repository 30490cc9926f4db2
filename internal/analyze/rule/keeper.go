package rule

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A keeper is some live memory that has one cause. With snapshots that is a holder.
// Without them, all that is known is where the memory was allocated.
type keeper struct {
	bytes   float64
	basis   metric.Basis
	origins []model.Origin // the largest first
	objects float64        // without snapshots

	// growth is the change in bytes since an earlier snapshot or profile, if hasGrowth.
	growth    float64
	hasGrowth bool
	rising    bool // the whole live heap was still rising at the end

	// With snapshots: the path from the root to where most of the memory is, and the step of it that explains its size.
	chain  []model.Holder
	holder model.Holder
	reason reason
	moment model.Moment
	sharer string // another path that keeps the same memory alive
}

// A reason is why a holder is large.
type reason int

const (
	unexplainedSize reason = iota
	uncancelled
	deferredCalls
	manyGoroutines
	staleTail
	emptiedMap
	shortPiece
	backlog
	pooledItems
	manyEntries
)

func (k keeper) hasHolder() bool { return k.chain != nil }

// grows reports whether there is evidence that the memory goes on rising.
func (k keeper) grows() bool {
	isMadeOnce := k.hasHolder() && k.reason == unexplainedSize && k.growth == k.bytes && k.holder.HeldObjects < 10
	if k.reason == staleTail || k.reason == emptiedMap || isMadeOnce { // what is left over does not grow
		return false
	}
	return k.hasGrowth && k.growth > k.bytes/10 || !k.hasGrowth && k.rising
}

// origin returns the heaviest of the stacks that pass a test, and the share of the memory that they all allocated.
func (k keeper) origin(test stackTest) (heaviest model.Stack, share float64) {
	var passed, all int64
	for _, o := range slices.Backward(k.origins) {
		all += o.Bytes
		if test(o.Stack) {
			heaviest, passed = o.Stack, passed+o.Bytes
		}
	}
	return heaviest, float64(passed) / float64(max(all, 1))
}

// from reports whether at least a share of the memory was allocated by stacks that pass a test.
func (k keeper) from(test stackTest, least float64) bool {
	_, share := k.origin(test)
	return share >= least
}

// keepers returns those that have no finding yet, the largest first.
func (e *evidence) keepers() []keeper {
	if e.unexplainedKeepers == nil {
		all := e.keepersByLine()
		if main := e.MainSnapshot(); main != nil {
			all = e.keepersIn(main)
			if last := e.SnapshotAt(model.Last); last != nil && last != main {
				all = append(all, filter(e.keepersIn(last), func(k keeper) bool { return indexOf(all, k.holder.Name) < 0 })...)
			}
		}
		slices.SortStableFunc(all, func(a, b keeper) int { return cmp.Compare(b.bytes, a.bytes) })
		e.unexplainedKeepers = append([]keeper{}, all...)
	}
	return e.unexplainedKeepers
}

func indexOf(all []keeper, holder string) int {
	return slices.IndexFunc(all, func(k keeper) bool { return k.holder.Name == holder })
}

// takeKeeper removes the i'th keeper from those that have no finding.
func (e *evidence) takeKeeper(i int) keeper {
	k := e.keepers()[i]
	e.unexplainedKeepers = slices.Delete(slices.Clone(e.unexplainedKeepers), i, i+1)
	return k
}

// keepersByLine groups the live samples by the function that allocated them, and all contexts together.
func (e *evidence) keepersByLine() (all []keeper) {
	indexes := map[string]int{}
	for _, a := range e.Allocs {
		at := a.Stack.Nearest()
		if !e.HasLive || a.LiveBytes+a.LiveBefore == 0 || at.InRuntime() || under("runtime.malg")(a.Stack) {
			continue
		}
		key := at.Function
		if inContext(a.Stack) {
			key = "context"
		}
		if _, known := indexes[key]; !known {
			indexes[key], all = len(all), append(all, keeper{basis: metric.Sampled, hasGrowth: e.HasLiveBefore})
		}
		k := &all[indexes[key]]
		k.bytes += float64(a.LiveBytes)
		k.objects += float64(a.LiveObjects)
		k.growth += float64(a.LiveBytes - a.LiveBefore)
		k.origins = append(k.origins, model.Origin{Stack: a.Stack, Bytes: a.LiveBytes})
	}
	for _, k := range all {
		slices.SortStableFunc(k.origins, func(a, b model.Origin) int { return cmp.Compare(b.Bytes, a.Bytes) })
	}
	return all
}

// keepersIn makes a keeper of each of a snapshot's holdings. Those with one explanation become one.
func (e *evidence) keepersIn(s *model.Snapshot) (all []keeper) {
	from, to := e.GrowthSnapshots()
	for _, holding := range bill.Holdings(s) {
		k := keeper{basis: metric.Counted, bytes: float64(holding.Bytes), moment: s.Moment, chain: s.Path(s.Deepest(holding.Index))}
		k.holder, k.reason = explain(k.chain, s.Holders[holding.Index], from)
		k.origins = k.holder.Origins
		if holding.Shared {
			k.sharer = s.Holders[holding.Index].SharedWith
		}
		if from != nil {
			k.growth, k.hasGrowth = float64(to.Named(k.holder.Name).Reached-from.Named(k.holder.Name).Reached), true
		}
		if i := indexOf(all, k.holder.Name); i >= 0 {
			all[i].bytes += k.bytes
		} else {
			all = append(all, k)
		}
	}
	for i := range all {
		all[i].growth = min(all[i].growth, all[i].bytes) // its holder may reach more than is counted here
	}
	return all
}

// explain returns the step of a path that explains the size of one of them, and how. earlier may be nil.
func explain(chain []model.Holder, large model.Holder, earlier *model.Snapshot) (model.Holder, reason) {
	const many, several = 100, 10
	grew := func(h model.Holder) bool {
		before := earlier.Named(h.Name).Entries
		return earlier != nil && h.Entries >= several && h.Entries > before+before/10
	}
	piled := func(h model.Holder) bool { return h.Entries >= many || grew(h) }
	// wastes reports whether most of the memory is room that lies unused. A little in each of very many entries is no cause.
	outerEntries := int64(1)
	wastes := func(h model.Holder, times, leastEach int64) bool {
		return h.Own > times*h.Used && h.Own-h.Used > max(large.Reached/2, leastEach*outerEntries)
	}
	for _, h := range chain {
		switch {
		case h.Kind == model.HoldsChildren && piled(h):
			return h, uncancelled
		case h.Kind == model.HoldsDeferrals && piled(h):
			return h, deferredCalls
		case h.Kind == model.HoldsPool:
			return h, pooledItems
		case h.Kind == model.HoldsTail:
			return h, staleTail
		case h.Kind == model.HoldsMap && wastes(h, 8, 4<<10):
			return h, emptiedMap
		case h.Kind != model.HoldsMap && wastes(h, 4, 256):
			return h, shortPiece
		}
		outerEntries = max(outerEntries, h.Entries)
	}

	// Of nested containers, the one that multiplies the entries most is the one to bound.
	best, why, most, above := large, unexplainedSize, 1.0, 1.0
	for _, h := range chain {
		if h.Kind == model.HoldsValue || h.Entries == 0 || h.IsBytes() {
			continue
		}
		fanOut := float64(h.Entries) / above
		above = float64(h.Entries)
		holdsData := h.Own == h.Reached && why != unexplainedSize // such as the bytes of each entry
		if fanOut > most && !holdsData && (piled(h) || h.Kind == model.HoldsChannel) {
			best, why, most = h, reasonOf(h.Kind), fanOut
		}
		if why != unexplainedSize && grew(best) {
			break
		}
	}
	return best, why
}

func reasonOf(kind model.HolderKind) reason {
	switch kind {
	case model.HoldsChannel:
		return backlog
	case model.HoldsFrames:
		return manyGoroutines
	}
	return manyEntries
}

// isRuntimes reports whether only the runtime's own variables keep the memory, as they do that of goroutines and timers.
func (k keeper) isRuntimes() bool {
	return k.hasHolder() && strings.HasPrefix(k.chain[0].Name, "runtime.")
}

var (
	makesContext = under("context.WithCancel", "context.WithTimeout", "context.WithDeadline", "context.AfterFunc")
	// awaitsCancel is for what cancel would free: a place among a parent's children, or a timer.
	awaitsCancel = func(s model.Stack) bool {
		return makesContext(s) && under("context.(*cancelCtx).propagateCancel", "context.propagateCancel", "time.AfterFunc")(s)
	}
	defers     = under("runtime.deferproc", "runtime.newdefer")
	makesTimer = under("time.AfterFunc", "time.NewTicker", "time.Tick")
	growsMap   = under("runtime.mapassign", "internal/runtime/maps.", "runtime.hashGrow")
	copiesText = under("runtime.slicebytetostring", "strings.(*Builder).")
)

func inContext(s model.Stack) bool { return makesContext(s) || under("context.(*cancelCtx).")(s) }
