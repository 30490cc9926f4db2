package pacer

import (
	"slices"

	"gotoll/internal/core/model"
)

// A clue is a cycle's heap goal, with what the cycle before it left. A log cuts
// each to a whole MiB, so the true sizes are within half a MiB.
type clue struct {
	goal, marked, roots float64
	first               bool // the process's first cycle, which has none before it
	// old says that Go 1.17 or earlier printed it. That raised a goal to a MiB above the trigger, and had no limit.
	old bool
}

// fits reports whether GOGC alone would have set the goal. above says that it would have set a higher one.
func (c clue) fits(percent int) (fits, above bool) {
	if percent == Off {
		return false, true
	}
	low, high := percentGoal(0, 0, percent), percentGoal(0, mib, percent)
	if !c.first {
		low = percentGoal(c.marked-mib/2, max(c.roots-mib, 0), percent)
		high = max(percentGoal(c.marked+mib/2, c.roots+2*mib, percent), c.marked+2*mib)
	}
	if c.old {
		high += mib
	}
	above = low >= c.goal+mib/2
	return !above && high >= c.goal-mib/2, above
}

// infer finds the setting that explains the most heap goals. Of settings that
// explain as many, it takes the one that people are likeliest to choose.
func infer(c *model.Capture) Setting {
	clues := cluesOf(c.Cycles)
	if len(clues) == 0 {
		if len(c.Cycles) > 0 && !slices.ContainsFunc(c.Cycles, func(c model.Cycle) bool { return c.Goal > 0 }) {
			return Setting{Percent: Off}
		}
		return Setting{Percent: 100}
	}
	percent, explained := likeliest(clues, func(c clue, percent int) bool {
		fits, _ := c.fits(percent)
		return fits
	})
	// A steady heap under a limit looks like some odd GOGC, unless the first cycle tells them apart.
	likely := percent >= 20 && (percent <= 150 || percent%50 == 0)
	if clues[0].first {
		likely, _ = clues[0].fits(percent)
	}
	if clues[0].old || likely && explained >= 0.9 {
		return Setting{Percent: percent}
	}

	// Under a limit the goals gather at a ceiling, or follow a live heap that is above it.
	var goals []float64
	for _, c := range clues {
		if c.goal > c.marked+mib {
			goals = append(goals, c.goal)
		}
	}
	if len(goals) == 0 {
		goals = []float64{clues[0].goal}
	}
	slices.Sort(goals)
	ceiling := goals[len(goals)*9/10]
	limited, explainedWithLimit := likeliest(clues, func(c clue, percent int) bool {
		fits, above := c.fits(percent)
		return fits || above && (c.goal >= 0.8*ceiling-mib || c.goal <= c.marked+mib)
	})
	if explainedWithLimit < explained || likely && explainedWithLimit == explained {
		return Setting{Percent: percent}
	}
	return Setting{limited, footprintOf(c, 0).limitFor(ceiling)}
}

func cluesOf(cycles []model.Cycle) (clues []clue) {
	stride := len(cycles)/2000 + 1
	for i, c := range cycles {
		old := c.Scan == nil && c.Roots == nil
		switch {
		case c.Goal == 0 || i > 100 && i%stride != 0: // the first cycles tell the most, as the heap is growing
		case c.Number == 1:
			clues = append(clues, clue{goal: sizesOf(c).goal, first: true, old: old})
		case i > 0 && cycles[i-1].Number == c.Number-1:
			before := sizesOf(cycles[i-1])
			clues = append(clues, clue{goal: sizesOf(c).goal, marked: before.marked, roots: before.roots, old: old})
		}
	}
	return clues
}

// likeliest returns the first GOGC that explains the most clues, and their share.
func likeliest(clues []clue, explains func(clue, int) bool) (percent int, share float64) {
	candidates := []int{100, Off}
	// Round numbers come first.
	for _, series := range []struct{ step, last int }{
		{100, 2000}, {50, 1000}, {25, 300}, {10, 1000}, {5, 200}, {1, 100}, {200, 10000},
	} {
		for p := series.step; p <= series.last; p += series.step {
			candidates = append(candidates, p)
		}
	}
	percent = 100
	for _, candidate := range candidates {
		var count float64
		for _, c := range clues {
			if explains(c, candidate) {
				count++
			}
		}
		if explained := count / float64(len(clues)); explained > share {
			percent, share = candidate, explained
		}
	}
	return percent, share
}
