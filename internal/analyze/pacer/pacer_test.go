package pacer

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A program is a made-up one whose marking is instant, so its cycles follow from arithmetic.
type program struct {
	live      func(allocated float64) float64 // MiB
	allocated float64                         // MiB, at 1000 a second
	costPer   float64                         // seconds for each cycle
}

func steady(live, allocated, costPer float64) program {
	return program{func(a float64) float64 { return min(a, live) }, allocated, costPer}
}

// run collects whenever the heap is 61/64 of the way to its goal, or 4 MiB short of it.
func (p program) run(s Setting) *model.Capture {
	const runtime, outside = 6, 10
	c := &model.Capture{Info: model.Info{GOGC: s.GOGC(), GOMEMLIMIT: s.GOMEMLIMIT(), Totals: metric.Set{}}}
	var totals model.GCTotals
	for clock, marked := 0.0, 0.0; ; {
		goal := math.Inf(1)
		if ratio := float64(s.Percent) / 100; s.Percent != Off {
			goal = max(marked*(1+ratio), 4*ratio)
		}
		if s.Limit > 0 {
			goal = max(min(goal, 0.97*float64(s.Limit/mib-runtime)), marked+1)
		}
		trigger := max(marked+(goal-marked)*61/64, goal-4)
		if clock += trigger - marked; clock > p.allocated {
			totals.HeapMax = max(totals.HeapMax, int64((trigger-clock+p.allocated)*mib))
			break
		}
		marked = p.live(clock)
		cycle := model.Cycle{
			Number: int64(len(c.Cycles) + 1), Start: int64(clock * 1e6), Mark: 1, Background: int64(p.costPer * 1e9), Procs: 2,
			Trigger: int64(trigger * mib), End: int64(trigger * mib), Live: int64(marked * mib), Goal: int64(goal * mib),
			Scan: &model.Scan{Heap: int64(marked * mib)}, Memory: &model.Memory{Allocated: int64(clock * mib), Mapped: int64((trigger + runtime) * mib)},
		}
		c.Cycles = append(c.Cycles, cycle)
		totals.Add(cycle)
	}
	totals.Put(c.Totals)
	c.Totals.Count(metric.AllocBytes, int64(p.allocated*mib))
	c.Totals.Count(metric.ProcessPeakRSS, totals.HeapMax+(runtime+outside)*mib)
	c.Totals.Put(metric.ProcessWall, p.allocated/1000, metric.Counted)
	c.Totals.Put(metric.ProcessCPU, p.allocated/1000+c.Totals.Of(metric.GCCPU), metric.Counted)
	return c
}

// asLog keeps what gctrace prints.
func asLog(c *model.Capture) *model.Capture {
	log := &model.Capture{Info: model.Info{Totals: metric.Set{}}}
	for _, y := range c.Cycles {
		y.Trigger, y.End, y.Live, y.Goal, y.Scan, y.Memory = y.Trigger/mib*mib, y.End/mib*mib, y.Live/mib*mib, y.Goal/mib*mib, nil, nil
		y.Roots = new(int64)
		log.Cycles = append(log.Cycles, y)
	}
	return log
}

var byDefault = Setting{Percent: 100}

func modelOf(t *testing.T, c *model.Capture) *Model {
	t.Helper()
	s, _ := SettingOf(c)
	m, err := New(c, s)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func near(t *testing.T, what any, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance*want {
		t.Errorf("%v: got %.4g, want %.4g within %v%%", what, got, want, tolerance*100)
	}
}

func TestPredictsOtherSettings(t *testing.T) {
	growing := program{func(a float64) float64 { return a / 100 }, 20_000, 0.01}
	for name, p := range map[string]program{"steady": steady(100, 50_000, 0.02), "tiny": steady(0.5, 5000, 0.001), "growing": growing} {
		m := modelOf(t, p.run(byDefault))
		for _, s := range []Setting{{50, 0}, {200, 0}, {800, 0}, {Off, 500 * mib}, {400, 400 * mib}} {
			got, want := m.Predict(s), p.run(s).Totals
			what := name + " " + s.String()
			near(t, what+" cycles", got.Cycles.Value, want.Of(metric.GCCycles), 0.05)
			near(t, what+" GC CPU", got.GCCPU.Value, want.Of(metric.GCCPU), 0.05)
			near(t, what+" RSS", got.RSS.Value, want.Of(metric.ProcessPeakRSS), 0.08)
		}
	}
}

func TestPredictsFromAStretchOfALog(t *testing.T) {
	p := steady(100, 50_000, 0.02)
	log := asLog(p.run(byDefault))
	log.Cycles = log.Cycles[100:106] // too short for GOGC=1600 to collect at all
	got := modelOf(t, log).Predict(Setting{Percent: 1600})
	near(t, "the heap that a service goes on to reach", got.Heap.Value, 1700*mib, 0.05)
	if !got.Unsure || got.CPU != 0 {
		t.Errorf("got %+v; want it unsure, and without the process's CPU", got)
	}
}

func TestAGapInALogAddsNoCycles(t *testing.T) {
	log := asLog(steady(100, 50_000, 0.02).run(byDefault))
	log.Cycles = slices.Concat(log.Cycles[100:110], log.Cycles[400:410])
	near(t, "cycles", modelOf(t, log).Predict(Setting{Percent: 200}).Cycles.Value, 10, 0.1)
}

func TestAnyCyclesGiveFiniteFigures(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	some := func(most int64) int64 { return rng.Int64N(most) * rng.Int64N(2) } // often zero
	for range 60 {
		c := &model.Capture{Info: model.Info{Totals: metric.Set{}}}
		for n := range 3 + some(12) {
			c.Cycles = append(c.Cycles, model.Cycle{
				Number: n + some(5), Start: some(1e12), Mark: some(1e8), Assist: some(1e8), Idle: some(1e8), Procs: some(4), Forced: some(3) == 2,
				Trigger: some(100) * mib, End: some(100) * mib, Live: some(100) * mib, Goal: some(100) * mib, Roots: new(some(3) * mib),
			})
		}
		m, err := New(c, Setting{int(some(300)), some(200) * mib})
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range []Prediction{m.Predict(Setting{}), m.Predict(Setting{Percent: Off}), m.Recommend(0).Prediction, m.Recommend(300 * mib).Prediction} {
			if _, err := json.Marshal(p); err != nil || p.Cycles.Low < 0 || p.RSS.Low < 0 || p.RSS.High > 1<<40 {
				t.Fatalf("got %+v (%v) from %+v", p, err, c.Cycles)
			}
		}
	}
}

func TestForcedAndPeriodicCyclesStay(t *testing.T) {
	forced, idle := steady(100, 5000, 0.02).run(byDefault), steady(100, 5000, 0.02).run(byDefault)
	for i := range forced.Cycles {
		forced.Cycles[i].Forced = true
		idle.Cycles[i].Start = int64(i) * 120e9
	}
	for name, c := range map[string]*model.Capture{"forced": forced, "periodic": idle} {
		m := modelOf(t, c)
		near(t, name, m.Predict(Setting{Percent: 800}).Cycles.Value, float64(len(c.Cycles)), 0.15)
		if a := m.Recommend(0); a.Verdict != NoGain {
			t.Errorf("%s: %v %v; want no gain", name, a.Verdict, a.Setting)
		}
	}
}

func TestSpikyHeapsGetRanges(t *testing.T) {
	p := program{func(a float64) float64 { return min(a, 10+max(math.Mod(a, 500)-380, 0)) }, 20_000, 0.01}
	m := modelOf(t, p.run(byDefault))
	got := m.Predict(Setting{Percent: 400})
	if m.LiveBound < 130*mib || !m.Spiky() || !got.Unsure || got.RSS.High < 1.2*got.RSS.Low {
		t.Errorf("bound %.0f MiB, %+v; want the true peak of 130 MiB covered, and a wide range", m.LiveBound/mib, got)
	}
}

func TestAStallIsNotPredictedAgain(t *testing.T) {
	p := steady(0.5, 500, 0.001)
	c := p.run(byDefault)
	stalled := &c.Cycles[60] // 9 MiB more were allocated while it marked, and never touched
	stalled.End, stalled.Live, stalled.Memory.Mapped = stalled.End+9*mib, stalled.Live+9*mib, stalled.Memory.Mapped+9*mib
	c.Totals.Count(metric.ProcessPeakRSS, 10*mib)
	if live := modelOf(t, c).Live; live > 3*mib {
		t.Errorf("%.1f MiB is taken to be live", live/mib)
	}
	for _, s := range []Setting{{Percent: 50}, {Percent: 800}} {
		near(t, s, modelOf(t, c).Predict(s).RSS.Value, p.run(s).Totals.Of(metric.ProcessPeakRSS)-10*mib, 0.3)
	}
}

func TestOnlyTouchedMemorySavesFirstTouches(t *testing.T) {
	// The peak is of one stall, which no other setting is predicted to repeat.
	saving := func(stall, touched int64) float64 {
		c := steady(0.5, 500, 0.001).run(byDefault)
		stalled := &c.Cycles[60]
		stalled.End, stalled.Live, stalled.Memory.Mapped = stalled.End+stall, stalled.Live+stall, stalled.Memory.Mapped+stall
		c.Totals.Count(metric.ProcessPeakRSS, 10*mib+touched)
		return modelOf(t, c).Predict(Setting{Percent: 200}).Saving
	}
	none := saving(0, 0)
	near(t, "an untouched peak", saving(100*mib, 0), none, 0.1)
	near(t, "one touched in part", saving(100*mib, 40*mib), none+40*mib*faultSeconds, 0.1)
	near(t, "a touched one", saving(100*mib, 100*mib), none+100*mib*faultSeconds, 0.1)
}

func TestALuckyRunDoesNotHideTheKnee(t *testing.T) {
	// A stall doubles the next goal, so the run has fewer cycles than GOGC=200 would usually have.
	c := steady(0.5, 80, 0.005).run(byDefault)
	stalled, next := &c.Cycles[10], &c.Cycles[11]
	stalled.End, stalled.Live, next.Trigger, next.End = stalled.End+100*mib, stalled.Live+100*mib, 200*mib, 200*mib
	m := modelOf(t, c)
	if doubled := m.Predict(Setting{Percent: 200}); doubled.Saving >= 0 {
		t.Fatalf("the run was not lucky: %+v", doubled)
	}
	if a := m.Recommend(0); a.Verdict != Change || a.Percent < 400 {
		t.Errorf("%v %v; want a change to 400 or more", a.Verdict, a.Setting)
	}
}

func TestAnUntouchedHeapFitsNoSmallerBudget(t *testing.T) {
	c := steady(100, 5000, 0.01).run(byDefault)
	c.Totals.Count(metric.ProcessPeakRSS, 30*mib)
	if a := modelOf(t, c).Recommend(60 * mib); a.Verdict != CannotFit {
		t.Errorf("100 MiB live is said to fit in 60 with %v", a.Setting)
	}
}

func TestBudgets(t *testing.T) {
	p := steady(100, 50_000, 0.05)
	m := modelOf(t, p.run(byDefault))
	lowPercents := 0
	for budget := int64(40 * mib); budget < 4000*mib; budget += budget / 10 {
		a := m.Recommend(budget)
		if a.Verdict == CannotFit {
			if budget >= m.LeastBudget() {
				t.Errorf("%d MiB is said not to fit", budget/mib)
			}
			continue
		}
		if rss := p.run(a.Setting).Totals.Of(metric.ProcessPeakRSS); rss > float64(budget) {
			t.Errorf("%v took %.0f MiB of %d", a.Setting, rss/mib, budget/mib)
		}
		if a.Limit < 125*mib || a.Limit > budget {
			t.Errorf("%d MiB: %v; want a limit inside the budget, and well above the live heap", budget/mib, a.Setting)
		}
		// Under a limit near the live heap, GOGC must set the pace.
		if a.Limit < m.LeastLimit() {
			unlimited := p.run(Setting{Percent: a.Percent}).Totals.Of(metric.GCCycles)
			near(t, a.Setting, p.run(a.Setting).Totals.Of(metric.GCCycles), unlimited, 0.01)
			lowPercents++
		}
	}
	if lowPercents == 0 {
		t.Error("no budget was too small for a roomy limit")
	}
	if a := m.Recommend(100 * mib); a.Verdict != CannotFit {
		t.Errorf("a budget below the live heap gives %v", a.Verdict)
	}
}

func TestGrowth(t *testing.T) {
	for name, test := range map[string]struct {
		live   func(allocated float64) float64
		rising bool
	}{
		"a slow leak":        {func(a float64) float64 { return a / 50 }, true},
		"a pure leak":        {func(a float64) float64 { return a }, true},
		"a cache that fills": {func(a float64) float64 { return min(a/10, 100) }, false},
		"spikes":             {func(a float64) float64 { return min(a, 10+max(math.Mod(a, 500)-380, 0)) }, false},
		"a tiny leak":        {func(a float64) float64 { return a / 1000 }, false},
	} {
		if growth := GrowthOf(program{test.live, 5000, 0.01}.run(byDefault)); (growth != nil) != test.rising {
			t.Errorf("%s: %+v", name, growth)
		}
	}
	// What a slow last cycle kept alive does not make a full cache look as if it still grew.
	c := program{func(a float64) float64 { return min(a/30, 100) }, 5000, 0.01}.run(byDefault)
	last := &c.Cycles[len(c.Cycles)-1]
	last.End += 30 * mib
	last.Live += 30 * mib
	if growth := GrowthOf(c); growth != nil {
		t.Errorf("a slow last cycle: %+v", growth)
	}
}

func TestAdvise(t *testing.T) {
	for name, test := range map[string]struct {
		capture *model.Capture
		want    func(Advice) bool
	}{
		"a small heap gets a higher GOGC": {steady(0.5, 5000, 0.001).run(byDefault), func(a Advice) bool {
			return a.Verdict == Change && a.Percent >= 400 && a.Limit == 0 && a.Saving > 0
		}},
		"a cheap GC is left alone": {steady(100, 50_000, 0.0005).run(byDefault), func(a Advice) bool {
			return a.Verdict == NoGain && a.Setting == byDefault
		}},
		"a tight limit is raised": {steady(100, 5000, 0.01).run(Setting{100, 110 * mib}), func(a Advice) bool {
			return a.Verdict == Change && a.Observed.Tight && a.Limit >= 200*mib && a.Cycles.Value < a.Observed.Cycles.Value/10
		}},
		"a roomy limit is kept": {steady(100, 50_000, 0.05).run(Setting{100, 500 * mib}), func(a Advice) bool {
			return a.Percent > 100 && a.Limit == 500*mib
		}},
		"memory that buys nothing is given back": {steady(100, 50_000, 0.0005).run(Setting{Percent: 1600}), func(a Advice) bool {
			return a.Verdict == Change && a.Percent == 100
		}},
	} {
		if a, ok := Advise(test.capture); !ok || !test.want(a) {
			t.Errorf("%s: got %+v", name, a)
		}
	}
}

func TestBusyHost(t *testing.T) {
	c := steady(100, 50_000, 0.05).run(byDefault)
	if modelOf(t, c).Busy {
		t.Error("a quiet run is called busy")
	}
	c.Totals.Put(metric.ProcessQueued, c.Totals.Of(metric.ProcessCPU), metric.Sampled)
	if a, _ := Advise(c); !a.Busy || a.Verdict != Change {
		t.Errorf("got %+v; want advice that is marked busy", a)
	}
}

func TestBusyHostInALog(t *testing.T) {
	log := asLog(steady(100, 5000, 0.05).run(byDefault))
	log.Cycles[0].Pause1 = 5e6
	if modelOf(t, log).Busy {
		t.Error("one long pause is called busy")
	}
	for i := 0; i < len(log.Cycles); i += 3 {
		log.Cycles[i].Pause2 = 5e6
	}
	if !modelOf(t, log).Busy {
		t.Error("many long pauses are not called busy")
	}
}

func TestRefusals(t *testing.T) {
	if _, err := New(steady(100, 10, 0.01).run(byDefault), byDefault); !errors.Is(err, ErrFewCycles) {
		t.Errorf("a short run gives %v", err)
	}
	if _, err := New(steady(100, 1000, 0.01).run(Setting{Percent: Off}), Setting{Percent: Off}); !errors.Is(err, ErrOff) {
		t.Errorf("a run without the GC gives %v", err)
	}
}

func TestInfersALogsSetting(t *testing.T) {
	for _, live := range []float64{0.5, 20, 300} {
		for _, want := range []Setting{{50, 0}, {100, 0}, {300, 0}, {800, 0}, {Off, 700 * mib}, {400, 700 * mib}} {
			got, inferred := SettingOf(asLog(steady(live, 20_000, 0.01).run(want)))
			if want.Percent != Off && float64(want.Percent)/100*live < 700 {
				want.Limit = 0 // it never bound, so it left no trace
			}
			if !inferred || got.Percent != want.Percent || math.Abs(float64(got.Limit-want.Limit)) > 0.03*float64(want.Limit) {
				t.Errorf("%v MiB live: inferred %v, want %v", live, got, want)
			}
		}
	}
}

func TestInfersASpiralInTheMiddleOfALog(t *testing.T) {
	log := asLog(steady(100, 500, 0.01).run(Setting{100, 100 * mib}))
	log.Cycles = log.Cycles[50:]
	if a, ok := Advise(log); !ok || !a.Observed.Tight {
		t.Errorf("inferred %v; want a tight limit", a.Observed.Setting)
	}
}

func TestCapacity(t *testing.T) {
	c := steady(100, 5000, 0.1).run(byDefault)
	m := modelOf(t, c)
	if _, ok := m.Capacity(c, 1<<30); ok {
		t.Error("capacity without measured goroutines")
	}
	c.Totals.Count(metric.GoroutinePeak, 1000)
	c.Totals.Count(metric.GoroutineBytes, 1000*8192)
	small, _ := m.Capacity(c, 1<<30)
	large, _ := m.Capacity(c, 2<<30)
	near(t, "bytes each", small.Each, 8192, 0)
	near(t, "goroutines in one more GiB, less headroom", large.More-small.More, 0.95*(1<<30)/(8192+goroutineRecord/2), 0.01)
	if none, _ := m.Capacity(c, 50*mib); none.More != 0 || small.Cost <= 0 {
		t.Errorf("got %+v and %+v; want none in a budget that is too small, and a cost for some", none, small)
	}
}

func TestSteadyAgreesWithTheReplay(t *testing.T) {
	s := Steady{Setting: byDefault, Marked: 100 * mib, Goal: 200 * mib, Allocated: 1000 * mib, Cycles: 10, GCCPU: 0.5, CPU: 1.5, RSS: 216 * mib}
	got, want := s.Model().Recommend(0), modelOf(t, steady(100, 500_000, 0.05).run(byDefault)).Recommend(0)
	if got.Setting != want.Setting {
		t.Errorf("got %v, want %v", got.Setting, want.Setting)
	}
	near(t, "saving each second", got.Saving, want.Saving/500, 0.1)

	s.Allocated = 10 * mib // so nearly all of its cycles are forced
	if a := s.Model().Recommend(0); a.Verdict != NoGain {
		t.Errorf("forced cycles give %v %v", a.Verdict, a.Setting)
	}
}
