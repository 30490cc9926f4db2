package pacer

// A Steady is one second of a process whose load and live heap hold still.
// Sizes are bytes and times are seconds. CPU and RSS are zero if not known.
type Steady struct {
	Setting
	Marked, Goal, Stacks float64
	Allocated, Cycles    float64
	GCCPU, CPU, RSS      float64
}

// unexplained is how many times the cycles that allocation accounts for can be
// put down to early triggers and uneven load. Any more are taken to be forced.
const unexplained = 2

// stackUse is the share of stack memory that is taken to be in use, and so to count towards the goal.
const stackUse = 1.0 / 3

// Model models a steady process. Its predictions are for one second.
func (s Steady) Model() *Model {
	m := &Model{
		footprint: footprint{runtime: usualRuntime + s.Stacks, outside: usualResident, assumed: true},
		Live:      s.Marked, LiveBound: s.Marked, reachable: s.Marked, seconds: 1, ongoing: true,
	}
	if s.RSS > 0 {
		m.fit(s.RSS, s.Goal)
	}
	m.observe(Prediction{
		Setting: s.Setting, Cycles: exactly(s.Cycles), GCCPU: exactly(s.GCCPU), Heap: exactly(s.Goal), CPU: s.CPU,
	})

	paced := func(goal float64) float64 { return s.Allocated / max(goal-s.Marked, 64<<10) }
	scale, forced := 1.0, 0.0
	if now := paced(s.Goal); now > 0 && s.Cycles > 1.2/forcedPeriod {
		scale = min(s.Cycles/now, unexplained)
		forced = s.Cycles - scale*now
	}
	if m.Observed.Tight { // the goal says nothing of how often such a heap collects
		scale, forced = 1, 0
	}
	m.replays = func(percent int, ceiling float64) []outcome {
		r := replay{percent: percent, ceiling: ceiling, marked: s.Marked, now: moment{roots: stackUse * s.Stacks}}
		_, goal := r.pace()
		cycles := max(scale*paced(goal)+forced, min(1.0/forcedPeriod, s.Cycles))
		return []outcome{{cycles: cycles, cost: cycles * s.GCCPU / max(s.Cycles, 1e-9), peak: goal}}
	}
	return m
}

// MarkedFor returns what the last cycle marked, given the goal that GOGC then
// set. It reports false for a goal at the minimum, which any small heap has.
func MarkedFor(goal, stacks float64, percent int) (float64, bool) {
	ratio := float64(percent) / 100
	return max((goal-stackUse*stacks*ratio)/(1+ratio), 0), percent > 0 && goal > 1.02*heapMinimum*ratio
}

// PercentFor returns the common GOGC that best explains a goal, given a rough figure for what was marked.
func PercentFor(goal, marked, stacks float64) int {
	miss := func(percent int) float64 {
		ratio := percentGoal(marked, stackUse*stacks, percent) / goal
		return max(ratio, 1/ratio)
	}
	best := 100
	if miss(best) < 1.4 {
		return best
	}
	for _, percent := range []int{25, 50, 200, 300, 400, 600, 800, 1600} {
		if miss(percent) < miss(best) {
			best = percent
		}
	}
	return best
}

// CycleCost estimates a cycle's seconds of CPU from what it has to mark. The
// prices are from the studied programs of benchmarks/tune, which gives their error.
func CycleCost(liveObjects, goroutines float64) float64 {
	return 0.5e-3 + 50e-9*liveObjects + 2e-6*goroutines
}
