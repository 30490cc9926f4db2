package gclog

import (
	"cmp"
	"slices"
)

// isNewestFirst goes by whether cycles more often follow the number under
// theirs or the one over it. Other processes' lines may come between the two.
// If the batch does not tell, the answer is as before.
func isNewestFirst(batch []record, before bool) bool {
	var recent [16]float64 // the last cycles' numbers, as a ring
	seen := 0
	rising := 0 // votes for oldest first, less those against
	for i := range batch {
		if batch[i].kind != cycleLine {
			continue
		}
		n := batch[i].of[number]
		if seen > 0 {
			earlier := recent[:min(seen, len(recent))]
			rising += cmp.Compare(n, recent[(seen-1)%len(recent)])
			if slices.Contains(earlier, n-1) {
				rising += 2
			}
			if slices.Contains(earlier, n+1) {
				rising -= 2
			}
		}
		recent[seen%len(recent)], seen = n, seen+1
	}
	return rising < 0 || rising == 0 && before
}

// attachForcedTails gives each "(forced)" on a line of its own to the record that it was parted from.
func attachForcedTails(batch []record, newestFirst bool) {
	const reach = 64 // other sources' records
	neighbour := func(i, step int) *record {
		for j := i + step; j >= 0 && j < len(batch) && (j-i)*step <= reach; j += step {
			if batch[j].source == batch[i].source && batch[j].kind != forcedTail {
				return &batch[j]
			}
		}
		if j := i + step; batch[i].source == "" && j >= 0 && j < len(batch) {
			return &batch[j] // folded without its margin
		}
		return nil
	}
	for i := range batch {
		if batch[i].kind != forcedTail {
			continue
		}
		owner := neighbour(i, -1)
		if older := neighbour(i, +1); newestFirst && older != nil && older.textFollows {
			owner = older
		}
		if owner != nil {
			owner.forced = true
		}
	}
}
