package model

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAnOutlineKeepsExtremesAndSumsInWhateverPartsItIsGathered(t *testing.T) {
	const count, limit, spike = 30_000, 500, 1234
	random := rand.New(rand.NewPCG(1, 2))
	var whole, part Outline
	var assists int64
	for n := int64(1); n <= count; n++ {
		c := Cycle{Number: n, Start: n * 1e8, Pause1: random.Int64N(1e5), Assist: random.Int64N(1e6), Live: random.Int64N(1e7)}
		if n == spike {
			c.Pause1 = 95e6
		}
		if n > 1 {
			assists += c.Assist
		}
		part.Add(c)
		if n%7500 == 0 {
			part.Fit(limit, nil)
			whole.Append(part)
			whole.Fit(limit, nil)
			part = Outline{}
		}
	}

	var sum Interval
	var numbers []int64
	for _, w := range whole.Waypoints {
		sum.Add(w.Since)
		numbers = append(numbers, w.Number)
	}
	if len(numbers) > limit || len(numbers) < limit/3 || !slices.IsSorted(numbers) {
		t.Errorf("it kept the cycles %v", numbers)
	}
	for _, n := range []int64{1, spike, count} {
		if !slices.Contains(numbers, n) {
			t.Errorf("it dropped cycle %d", n)
		}
	}
	life := whole.Waypoints[len(numbers)-1].Ended - whole.Waypoints[0].Ended
	if sum.Cycles != count || sum.Assist != assists || sum.Covered != life {
		t.Errorf("it sums up to %+v; want %d cycles and %d ns of assists in %d ns", sum, count, assists, life)
	}
}
