package rule

import (
	"cmp"
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func poolOversized() Rule {
	return Rule{
		ID: PoolOversized, Fires: "rare huge items stay in a pool",
		Help: Help{
			Mechanism: "A pool drops only items that lie unused for two GC cycles. A buffer that one huge request enlarged is then " +
				"taken and put back by small requests, so it never lies unused. In time every buffer in the pool has the size of " +
				"the largest request. As they are all live, the heap's goal is twice that. gotoll sees the capacity of each item, " +
				"and not how much of it is used.",
			Threshold: "The largest item has 1 MiB, which is 16 times the size that many items have, and items that large are rarely made.",
			Before:    "buf.Reset()\npool.Put(buf)",
			After:     "if buf.Cap() <= 64<<10 {\n\tbuf.Reset()\n\tpool.Put(buf)\n}",
			Leave:     "When large requests are common: dropping their buffers would allocate them again each time.",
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
				shortPosition(&p.At), p.most)
		},
	}, {
		id: "cap-pooled-items", when: "The Put is in your own code.",
		advice: "Put an item back only if its capacity is small.",
		detail: func(p oversizedPut) string { return "Put an item back only if its capacity is at most " + p.most + "." },
		edits:  []report.Edit{report.EditPoolCap},
	}}
}

func findOversized(e *evidence) (found []finding) {
	const huge, spread, leastCap = 1 << 20, 16, 64 << 10
	for _, pool := range e.subject.SitesOf(report.PoolSite) {
		largest, puts := pool.Values[metric.PoolItemMax], pool.Values[metric.PoolPuts]
		var small, usual int64 // the puts of items far below the largest, and the size of those
		for _, size := range pool.ItemSizes {
			if float64(size.UpTo) <= largest/spread {
				small += size.Count
				usual = max(usual, size.UpTo)
			}
		}
		if largest < huge || small < 20 || len(pool.LargePuts) == 0 {
			continue
		}
		// Objects of this size are nearly always sampled.
		var made, held float64
		for _, a := range e.Allocs {
			size := float64(a.Bytes+a.LiveBytes) / float64(max(a.Objects+a.LiveObjects, 1))
			if size > largest/2 && size < largest*1.3 {
				made += float64(a.Objects)
				held += float64(a.LiveBytes)
			}
		}
		held = max(held, largest)
		if made > puts/10 || held < e.total(metric.ProcessPeakRSS)/50 {
			continue
		}

		put := pool.LargePuts[0]
		f := e.explain(*cmp.Or(put.Yours, &put.At), max(e.memoryStake(2*held), worthwhile))
		f.take(pool, metric.PoolItemMax, metric.PoolPuts)
		f.Cost = "≈" + unit.Bytes(held) + " held"
		f.EditBytes = min(max(usual, leastCap), int64(largest)/4)
		f.say("%s takes back items of up to %s, though %s of its Puts needed at most %s.",
			poolName(pool), unit.Bytes(largest), unit.Count(float64(small)), unit.Bytes(float64(usual)))
		if inDependency(put) {
			f.Cause = &put.At
		}
		oversizedRemedies().advise(&f, oversizedPut{put, unit.Bytes(float64(f.EditBytes))})
		found = append(found, f)
	}
	return found
}
