// Package pacer predicts a program's GC under other settings, and chooses a setting,
// for tune, fleet and the rules about the GC. It is pure: no files, network or clock.
//
// [New] reduces one run's cycles to a history of the live heap, which no setting
// changes (history.go). [Model.Predict] replays the runtime's pacer over that history
// (replay.go) and turns the heap's size into the process's (footprint.go).
// [Model.Recommend] chooses among such predictions (advice.go). docs/tune.md gives the errors.
package pacer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

const (
	// MinCycles is the fewest cycles that a model is made from.
	MinCycles = 3
	// FirmCycles is the fewest, seen and predicted, for which a figure is given without its range.
	FirmCycles = 10
)

// What a change costs beyond gc.cpu, measured on the studied programs of benchmarks/tune.
const (
	barrierFactor = 1.1           // write barriers, for each second of gc.cpu
	cycleSeconds  = 0.3e-3        // refilling span caches and waking workers, for each cycle
	faultSeconds  = 0.75e-3 / mib // the first touch of each byte of fresh memory
)

// Replays differ less than real runs do, so a range reaches at least this far.
const heapDoubt, costDoubt = 0.1, 0.25

// The reasons that a capture gives no model.
var (
	ErrFewCycles = errors.New("too few GC cycles")
	ErrOff       = errors.New("the GC was off")
)

// A Model predicts one run under other settings.
type Model struct {
	// Observed is the run itself.
	Observed Prediction
	// Live is the most that a cycle marked, short of a stall, or would have at the end. LiveBound
	// is the most that may have been live between cycles.
	Live, LiveBound float64
	// Growth is how the live heap rose over the run, or nil if it levelled off.
	Growth *Growth
	// reachable is the most that was live without what marking itself kept alive, which shrinks under pressure.
	reachable float64
	// Busy says that waiting for cores inflated the GC's times. The model takes
	// that out well enough to choose a setting, but not to quote CPU figures.
	Busy bool

	footprint
	// replays returns the outcomes of a GOGC under a ceiling on the heap goal:
	// one for each way that the run may have gone.
	replays func(percent int, ceiling float64) []outcome
	seconds float64 // that the run took
	ongoing bool    // the run is a stretch of a longer life
}

// A Range is a figure with the least and the most that the replays gave.
type Range struct{ Value, Low, High float64 }

func exactly(value float64) Range { return Range{value, value, value} }

// rangeOf sorts values and returns their range. Its value is their middle one, or the higher of two.
func rangeOf(values []float64) Range {
	slices.Sort(values)
	return Range{values[len(values)/2], values[0], values[len(values)-1]}
}

// widened reaches at least a share of the value, and an amount, to either side.
func (r Range) widened(share, amount float64) Range {
	reach := share*r.Value + amount
	return Range{r.Value, max(min(r.Low, r.Value-reach), 0), max(r.High, r.Value+reach)}
}

func (r Range) through(f func(float64) float64) Range { return Range{f(r.Value), f(r.Low), f(r.High)} }

// A Prediction is a run under one setting. Sizes are bytes and times are seconds.
type Prediction struct {
	Setting
	// Tight says that the limit is too near the live heap for the replay to hold.
	// Only the observed run then has figures.
	Tight bool
	// Unbounded says that the heap would grow for as long as the process lives, so there are no figures.
	Unbounded bool
	// Unsure says that the ranges matter: there are few cycles, or the heap is spiky.
	Unsure bool

	Cycles, GCCPU, Heap, RSS Range
	// CPU is the process's, or zero if the input does not tell.
	CPU float64
	// Saving is the CPU saved against the observed run; it is negative for a dearer setting.
	Saving float64
}

// SettingOf returns the setting that a capture ran with, and whether any of it had to be inferred from its cycles.
func SettingOf(c *model.Capture) (s Setting, inferred bool) {
	percent, percentErr := ParseGOGC(c.GOGC)
	limit, limitErr := ParseGOMEMLIMIT(c.GOMEMLIMIT)
	// A limit that a program derives from its machine, far above its heap, is nothing to advise or to model.
	if c.LimitInCode && percent != Off && float64(limit) > 32*c.Totals.Of(metric.GCHeapMax) {
		limit = 0
	}
	if percentErr == nil && limitErr == nil {
		return Setting{percent, limit}, false
	}
	s = infer(c)
	if percentErr == nil {
		s.Percent = percent
	}
	if limitErr == nil {
		s.Limit = limit
	}
	return s, true
}

// New models a capture that ran with a setting.
func New(c *model.Capture, ranWith Setting) (*Model, error) {
	if ranWith == (Setting{Percent: Off}) {
		return nil, ErrOff
	}
	if len(c.Cycles) < MinCycles {
		return nil, fmt.Errorf("%w: %d, and the model needs %d", ErrFewCycles, len(c.Cycles), MinCycles)
	}
	h := historyOf(c)
	var cost, heap float64
	for _, cycle := range c.Cycles {
		cost += costOf(cycle)
		heap = max(heap, sizesOf(cycle).end)
	}
	heap = max(heap, c.Totals.Of(metric.GCHeapMax))
	cycles := cmp.Or(c.Totals.Of(metric.GCCycles), float64(len(c.Cycles)))
	// The totals also cover cycles whose records were lost, and the history only those that were kept.
	scale := cycles / float64(len(c.Cycles))
	seconds := max(h.moments[len(h.moments)-1].seconds-h.moments[0].seconds, 0) * scale

	m := &Model{footprint: footprintOf(c, heap), seconds: seconds, ongoing: h.ongoing}
	m.setLive(c, h)
	m.Growth = GrowthOf(c)

	cpu, queued := c.Totals.Of(metric.ProcessCPU), c.Totals.Of(metric.ProcessQueued)
	gcCPU := cmp.Or(c.Totals.Of(metric.GCCPU), cost)
	m.Busy = c.Totals.Busy() || cpu > 0 && gcCPU > cpu || cpu == 0 && stalled(c.Cycles)
	if m.Busy && cpu > 0 {
		gcCPU = min(gcCPU*cpu/(cpu+queued), 0.8*cpu)
	}
	m.observe(Prediction{Setting: ranWith, Cycles: exactly(cycles), GCCPU: exactly(gcCPU), Heap: exactly(heap), CPU: cpu})

	n := min(max(20_000/len(c.Cycles), 1), 21) // many cycles even out chance by themselves
	e := ensemble{variants: h.variants(n), cycleScale: scale, costScale: gcCPU / max(cost, 1e-9)}
	m.replays = e.replay
	correction := m.correction(c.Cycles)
	m.replays = ensemble{h.withoutStalls().variants(n), correction * e.cycleScale, correction * e.costScale}.replay
	return m, nil
}

// setLive works out how large the live heap got.
func (m *Model) setLive(c *model.Capture, h history) {
	var marked float64
	for _, cycle := range c.Cycles {
		marked = max(marked, sizesOf(cycle).marked)
	}
	m.reachable = h.liveMax()
	// A cycle that stalled marks all that was allocated meanwhile, which a limit would have held back.
	marked = min(marked, roomy*m.reachable+2*mib)
	if c.Totals.Of(metric.GCCycles) > float64(len(c.Cycles)) { // a cycle whose record was lost may have marked more
		marked = max(marked, c.Totals.Of(metric.GCLiveMax))
	}
	m.Live = max(marked, h.moments[len(h.moments)-1].live)
	m.LiveBound = max(m.Live, h.withPeaks(func() float64 { return 1 }).liveMax())
}

// correction returns the factor that makes the replay of the run's own setting agree with the run.
// With few cycles a mismatch is chance, not bias, and forced cycles are replayed exactly.
func (m *Model) correction(cycles []model.Cycle) float64 {
	var forced float64
	for _, c := range cycles {
		if c.Forced {
			forced++
		}
	}
	run, again := m.Observed, m.Predict(m.Observed.Setting)
	if again.Tight || len(cycles) < 3*FirmCycles || forced >= run.Cycles.Value/10 {
		return 1
	}
	return min(max(run.Cycles.Value/again.Cycles.Value, 0.8), 1.25)
}

// stalled is a log's only sign of a busy host: stopping the world takes
// microseconds, unless a thread first has to wait for a core.
func stalled(cycles []model.Cycle) bool {
	var slow float64
	for _, c := range cycles {
		if max(c.Pause1, c.Pause2) > 2e6 {
			slow++
		}
	}
	return slow > max(0.15*float64(len(cycles)), 1)
}

// observe completes the figures of the run itself, and keeps them.
func (m *Model) observe(run Prediction) {
	run.Tight = m.isTight(run.Setting)
	run.RSS = run.Heap.through(m.resident)
	m.Observed = run
}

// Spiky reports whether the live heap may have been much larger between cycles than any of them saw.
func (m *Model) Spiky() bool { return m.LiveBound > 1.2*m.Live }

// Assumed reports whether memory outside the heap is a usual figure, as the input does not tell it.
func (m *Model) Assumed() bool { return m.assumed }

// LeastLimit returns the smallest GOMEMLIMIT that is not tight under any GOGC.
func (m *Model) LeastLimit() int64 {
	return m.limitFor(max(roomy*m.reachable, 1.25*m.Live, 1.1*m.LiveBound, m.Live+mib))
}

// isTight reports whether a setting's limit would pace the GC, and with too little room.
// A limit that a low GOGC keeps the heap goal under paces nothing: it only stops an overshoot.
func (m *Model) isTight(s Setting) bool {
	if s.Limit == 0 || s.Limit >= m.LeastLimit() {
		return false
	}
	return s.Percent == Off || s.Limit < m.limitFor(percentGoal(m.Live, 0, max(s.Percent, leastPercent)))
}

// Predict replays the run under a setting.
func (m *Model) Predict(s Setting) Prediction {
	p := Prediction{Setting: s, Tight: m.isTight(s), Unbounded: m.ongoing && s == Setting{Percent: Off}}
	if p.Tight || p.Unbounded {
		return p
	}
	var cycles, costs, peaks []float64
	var bound float64
	for _, o := range m.replays(s.Percent, m.ceiling(s.Limit)) {
		cycles = append(cycles, o.cycles)
		costs = append(costs, o.cost)
		peaks = append(peaks, o.peak)
		bound = max(bound, o.bound)
	}
	p.Cycles = rangeOf(cycles).widened(0, 1)
	p.GCCPU = rangeOf(costs).widened(costDoubt, 0)
	p.Heap = rangeOf(peaks).widened(heapDoubt, 0)
	p.Heap.High = max(p.Heap.High, bound)
	p.RSS = p.Heap.through(m.resident)
	p.Unsure = min(p.Cycles.Value, m.Observed.Cycles.Value) < FirmCycles || m.Spiky()

	run := m.Observed
	p.Saving = barrierFactor*(run.GCCPU.Value-p.GCCPU.Value) + cycleSeconds*(run.Cycles.Value-p.Cycles.Value)
	if !m.ongoing { // a long life pays for its pages once
		p.Saving -= faultSeconds * m.touches(p.RSS.Value-run.RSS.Value)
	}
	if run.CPU > 0 {
		p.CPU = max(run.CPU-p.Saving, p.GCCPU.Value+run.CPU/20)
		p.Saving = run.CPU - p.CPU
	}
	return p
}
