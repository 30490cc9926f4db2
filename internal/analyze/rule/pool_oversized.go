package rule

import (
	"cmp"
	"fmt"
	"math/bits"
	"regexp"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func poolOversized() Rule {
	return Rule{
		ID: PoolOversized, Fires: "rare huge items stay in a pool",
		Help: Help{
			Mechanism: "A pool drops only items that lie unused for two GC cycles. A buffer that one huge request " +
				"enlarged is then taken and put back by small requests, so it never lies unused. In time every " +
				"buffer in the pool has the size of the largest request. As they are all live, the heap's goal is " +
				"twice that. gotoll sees the capacity of each item, and not how much of it is used.",
			Threshold: "The largest item has 1 MiB, and items that large are rarely made. Also, 20 Puts were of " +
				"items a sixteenth as large; or the item was enlarged after New, and the process spends too little " +
				"CPU for each Put to fill a quarter of it.",
			Before: "buf.Reset()\npool.Put(buf)",
			After:  "if buf.Cap() <= 64<<10 {\n\tbuf.Reset()\n\tpool.Put(buf)\n}",
			Leave:  "When large requests are common: dropping their buffers would allocate them again each time.",
		},
		Remedies: oversizedRemedies().describe(),
		needs:    []need{needPools}, find: findOversized,
		edits: []report.Edit{report.EditPoolCap},
	}
}

// An oversizedPut is the call that gave a pool its largest item.
type oversizedPut struct {
	report.Caller
	most string // the largest item to keep, in words
}

func oversizedRemedies() remedies[oversizedPut] {
	return remedies[oversizedPut]{{
		id: "pass-in-pieces", when: "The Put is in a library.",
		applies: func(p oversizedPut) bool { return inDependency(p.Caller) },
		advice:  "The library should drop large items. On your side, pass large values in pieces.",
		detail: func(p oversizedPut) string {
			return fmt.Sprintf("The Put is at %s, and should drop items over %s. On your side, pass large values in pieces.",
				p.At.Position(), p.most)
		},
	}, {
		id: "cap-pooled-items", when: "The Put is in your own code.",
		advice: "Put an item back only if its capacity is small.",
		detail: func(p oversizedPut) string { return "Put an item back only if its capacity is at most " + p.most + "." },
		edits:  []report.Edit{report.EditPoolCap},
	}}
}

func findOversized(e *evidence) []finding {
	return atEach(e.subject.SitesOf(report.PoolSite), e.oversized)
}

const (
	hugeItem = 1 << 20  // bytes from which a pooled item is worth a finding
	leastCap = 64 << 10 // the lowest cap to advise
	// fillRate is generous for the bytes that a program can write and then use in a second of CPU.
	fillRate = 16 << 30
)

func (e *evidence) oversized(pool *report.Site) (finding, bool) {
	largest, puts := pool.Values[metric.PoolItemMax], pool.Values[metric.PoolPuts]
	if largest < hugeItem || len(pool.LargePuts) == 0 {
		return finding{}, false
	}
	items := e.hugeItems(largest)
	var made, held float64
	for _, a := range items {
		made += float64(a.Objects)
		held += float64(a.LiveBytes)
	}
	held = max(held, largest)
	if made > puts/10 || held < e.total(metric.ProcessPeakRSS)/50 {
		return finding{}, false
	}
	needed, proof := smallUses(pool)
	if needed == 0 && slices.ContainsFunc(items, e.isEnlarged) {
		needed, proof = e.briefUses(pool)
	}
	if needed == 0 {
		return finding{}, false
	}

	put := pool.LargePuts[0]
	f := e.explain(*cmp.Or(put.Yours, &put.At))
	e.poolsExplained = true
	f.take(pool, metric.PoolItemMax, metric.PoolPuts)
	f.Cost = "≈" + unit.Bytes(held) + " held"
	f.stake = max(e.memoryStake(2*held), worthwhile)
	// The growing of those items may get a finding too, which goes after this one whatever the samples say.
	for _, line := range e.growers(items) {
		f.stake = max(f.stake, e.costAt(line, anyStack).toll)
	}
	f.EditBytes = min(max(needed, leastCap), int64(largest)/4)
	f.say("%s takes back items of up to %s, though %s.", poolName(pool), unit.Bytes(largest), proof)
	if inDependency(put) {
		f.Cause = &put.At
	}
	oversizedRemedies().advise(&f, oversizedPut{put, unit.Bytes(float64(f.EditBytes))})
	return f, true
}

// hugeItems returns the allocations that may be a pool's largest items, going by their size.
// Objects of that size are nearly always sampled.
func (e *evidence) hugeItems(largest float64) []model.Alloc {
	alike := filter(e.Allocs, func(a model.Alloc) bool {
		size := float64(a.Bytes+a.LiveBytes) / float64(max(a.Objects+a.LiveObjects, 1))
		return size > largest*0.55 && size < largest*1.3
	})
	// The data that enlarged an item is often of the same size, and is not the pool's.
	if grown := filter(alike, func(a model.Alloc) bool { return regrows(a.Stack) }); len(grown) > 0 {
		return grown
	}
	return alike
}

// growers returns the lines that regrow something in the functions that regrew some items.
// An item's last growth and most of the earlier ones can be at different lines.
func (e *evidence) growers(items []model.Alloc) []*report.Site {
	functions := map[string]bool{}
	for _, a := range items {
		if f, ok := a.Stack.Yours(); ok && regrows(a.Stack) {
			functions[f.Function] = true
		}
	}
	return filter(e.subject.SitesOf(report.LineSite), func(line *report.Site) bool {
		return functions[line.At.Function] && e.costAt(line, regrows).bytes >= hugeItem
	})
}

// fixedSize matches a call of Grow or make whose size is written as a number.
var fixedSize = regexp.MustCompile(`(Grow\(|make\([^,]+,)[\d\s_,*<]+\)`)

// isEnlarged reports whether an allocation gave a pooled item the size that one use asked for.
// An item that New or a fixed number makes large is meant to be so.
func (e *evidence) isEnlarged(a model.Alloc) bool {
	if slices.ContainsFunc(a.Stack, model.Frame.InPool) {
		return false
	}
	source := e.sources[owner(a.Stack)]
	sized := under("bytes.(*Buffer).Grow", "slices.Grow")(a.Stack) || entry(a.Stack) == "runtime.makeslice"
	return regrows(a.Stack) || sized && source != nil && !fixedSize.MatchString(source.Text)
}

// smallUses returns the bytes that served many uses of a pool, with the proof in words, or zero.
// It goes by the items that were put back far smaller than the largest.
func smallUses(pool *report.Site) (needed int64, proof string) {
	var puts int64
	for _, size := range pool.ItemSizes {
		if float64(size.UpTo) <= pool.Values[metric.PoolItemMax]/16 {
			puts += size.Count
			needed = max(needed, size.UpTo)
		}
	}
	if puts < 20 {
		return 0, ""
	}
	return needed, fmt.Sprintf("%s of its Puts needed at most %s", unit.Count(float64(puts)), unit.Bytes(float64(needed)))
}

// briefUses is smallUses for a pool whose items were huge from the first, so that none shows
// a smaller size. The CPU time for each use then bounds how much of an item the mean use fills.
func (e *evidence) briefUses(pool *report.Site) (needed int64, proof string) {
	largest := pool.Values[metric.PoolItemMax]
	var puts float64
	for _, size := range pool.ItemSizes {
		if float64(size.UpTo) >= largest {
			puts += float64(size.Count)
		}
	}
	each := e.total(metric.ProcessCPU) / puts
	if puts < 20 || each == 0 || each*fillRate > largest/4 {
		return 0, ""
	}
	powerOfTwo := int64(1) << bits.Len64(uint64(each*fillRate))
	return powerOfTwo, fmt.Sprintf("the process spends only %s of CPU for each of their %s, too little to fill one",
		unit.Seconds(each), unit.Counted(puts, "Put"))
}
