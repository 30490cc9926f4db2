package tune

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/workflow/prove"
)

const mib = 1 << 20

// steadyRecording keeps 100 MiB live for 50 cycles at GOGC=100, and peaks at 220 MiB.
func steadyRecording() *model.Recording {
	return recordingOf(50, func(int64) int64 { return 100 * mib })
}

// recordingOf returns some cycles at GOGC=100, from the middle of a run, given the live heap at each.
func recordingOf(cycles int64, live func(n int64) int64) *model.Recording {
	c := &model.Capture{Info: model.Info{Name: "app", GOGC: "100", GOMEMLIMIT: "off", Totals: metric.Set{}}}
	var totals model.GCTotals
	var allocated int64
	for n := range cycles {
		goal := 2 * live(n-1)
		allocated += goal/2 - 4*mib
		c.Cycles = append(c.Cycles, model.Cycle{
			Number: n + 10, Start: n * 1e8, Background: 4e7, Procs: 2,
			Trigger: goal - 4*mib, End: goal - 4*mib, Live: live(n), Goal: goal,
			Memory: &model.Memory{Allocated: allocated, Mapped: goal + 5*mib},
		})
		totals.Add(c.Cycles[n])
	}
	totals.Put(c.Totals)
	c.Totals.Count(metric.ProcessPeakRSS, totals.HeapMax+24*mib)
	c.Totals.Put(metric.ProcessCPU, 6, metric.Counted)
	return &model.Recording{Captures: []*model.Capture{c}}
}

// A result is what the runs of one GOGC showed, against 220 MiB and a second of CPU.
type result struct {
	percent    int
	cpu, noise float64 // the CPU is off by the noise, up and down in turn
	peak       float64 // MiB
	p99        float64 // the ratio of latency, if there is a load
}

// proofOf returns the judged proof of 40 such pairs.
func proofOf(r result, c prove.Criteria) *report.Proof {
	proof := report.NewProof(nil, "", "")
	for i := range 40 {
		before := report.Values{metric.ProcessCPU: 1, metric.ProcessWall: 1, metric.ProcessPeakRSS: 220 * mib}
		cpu := r.cpu + r.noise*float64(i%2*2-1)
		after := report.Values{metric.ProcessCPU: cpu, metric.ProcessWall: cpu, metric.ProcessPeakRSS: r.peak * mib}
		if r.p99 > 0 {
			before[metric.LoadP99], after[metric.LoadP99] = 1, r.p99
		}
		proof.Runs = append(proof.Runs, report.Pair{Before: report.Run{Values: before}, After: report.Run{Values: after}})
	}
	prove.Judge(proof, c)
	return proof
}

func TestChoosesByTheVerdictsOfProve(t *testing.T) {
	for name, test := range map[string]struct {
		budget  int64
		results []result
		verdict pacer.Verdict
		gogc    string
		says    string
	}{
		"measurement overrules the model": {0, []result{{200, 0.8, 0, 300, 0}, {400, 0.9, 0, 500, 0}}, pacer.Change, "200", "20% less CPU"},
		"more memory must buy more":       {0, []result{{200, 0.8, 0, 300, 0}, {400, 0.79, 0, 500, 0}}, pacer.Change, "200", ""},
		"and is taken when it does":       {0, []result{{200, 0.8, 0, 300, 0}, {400, 0.7, 0, 500, 0}}, pacer.Change, "400", ""},
		"noise proves nothing":            {0, []result{{200, 0.9, 0.3, 220, 0}}, pacer.NoGain, "100", "--max-time"},
		"no gain":                         {0, []result{{200, 1, 0, 300, 0}}, pacer.NoGain, "100", "Leave it"},
		"a gain that prove finds small":   {0, []result{{200, 0.96, 0, 300, 0}}, pacer.NoGain, "100", "Leave it"},
		"a gain that costs latency":       {0, []result{{200, 0.8, 0, 300, 2}}, pacer.NoGain, "100", "Leave it"},
		"a gain in latency alone":         {0, []result{{200, 1, 0, 300, 0.5}}, pacer.Change, "200", "50% less p99"},
		"going over the budget rules out": {400 * mib, []result{{200, 0.8, 0, 300, 0}, {400, 0.6, 0, 401, 0}}, pacer.Change, "200", "inside 400 MiB"},
		"a budget gets its limit anyway":  {400 * mib, []result{{200, 1, 0, 220, 0}}, pacer.NoGain, "200", "To keep it inside"},
		"but takes no memory for nothing": {400 * mib, []result{{200, 1, 0, 300, 0}}, pacer.NoGain, "100", "Leave it"},
		"noise is not quoted":             {400 * mib, []result{{200, 0.9, 0.3, 220, 0}}, pacer.NoGain, "200", "no clear change in CPU"},
		"a tight budget may cost CPU":     {200 * mib, []result{{50, 1.3, 0, 180, 0}}, pacer.Change, "50", "30% more CPU"},
		"nothing fits":                    {200 * mib, []result{{50, 1.3, 0, 210, 0}}, pacer.CannotFit, "", "does not fit"},
	} {
		tuner, err := newTuner(steadyRecording(), Options{Budget: test.budget})
		if err != nil {
			t.Fatal(err)
		}
		var trials []trial
		for _, got := range test.results {
			trials = append(trials, trial{tuner.model.Predict(pacer.Setting{Percent: got.percent}), metric.ProcessCPU, proofOf(got, tuner.criteria(prove.Criteria{}))})
		}
		r := tuner.predict()
		tuner.conclude(r, trials)
		var gogc string
		if r.Recommended != nil {
			gogc = r.Recommended.GOGC
		}
		if r.Verdict != string(test.verdict) || gogc != test.gogc || !strings.Contains(r.Summary, test.says) {
			t.Errorf("%s: %s, GOGC=%s: %s", name, r.Verdict, gogc, r.Summary)
		}
		for _, got := range test.results {
			if strconv.Itoa(got.percent) == gogc && proofOf(got, prove.Criteria{}).Verdict == report.Worse {
				t.Errorf("%s: gotoll prove calls GOGC=%s worse", name, gogc)
			}
		}
	}
}

func predict(t *testing.T, rec *model.Recording, o Options) *report.Tuning {
	t.Helper()
	r, err := Predict(rec, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func risingRecording() *model.Recording {
	return recordingOf(12, func(n int64) int64 { return (40 + 15*n) * mib })
}

func TestARisingHeapGetsAWarning(t *testing.T) {
	for _, budget := range []int64{0, 2000 * mib} {
		if r := predict(t, risingRecording(), Options{Budget: budget}); !strings.Contains(r.Summary, "kept rising") {
			t.Errorf("a rising heap: %s", r.Summary)
		}
		if r := predict(t, steadyRecording(), Options{Budget: budget}); strings.Contains(fmt.Sprint(r), "rising") {
			t.Errorf("a steady heap: %s %q", r.Summary, r.Caveats)
		}
	}
}

func TestTheLiveHeapHasOneFigure(t *testing.T) {
	for want, rec := range map[string]*model.Recording{"100 MiB": steadyRecording(), "~220 MiB": risingRecording()} {
		r := predict(t, rec, Options{Budget: 50 * mib})
		live := r.Current.Metrics[metric.GCLiveMax]
		if unit.Figure(live.Value, live.Unit, live.Basis) != want || !strings.Contains(r.Summary, "live heap of "+want) {
			t.Errorf("want %s; got %+v, and %s", want, live, r.Summary)
		}
	}
}

// GOGC alone does not bound resident memory, as the runtime keeps the pages that large objects have freed.
func TestATightBudgetStillGetsALimit(t *testing.T) {
	r := predict(t, steadyRecording(), Options{Budget: 180 * mib})
	limit, _ := pacer.ParseGOMEMLIMIT(r.Recommended.GOMEMLIMIT)
	percent, _ := pacer.ParseGOGC(r.Recommended.GOGC)
	if limit < 130*mib || limit > 171*mib || percent >= 100 || !r.Recommended.Metrics.Has(metric.GCCycles) {
		t.Errorf("got %+v", r.Recommended)
	}
	if !strings.Contains(strings.Join(r.Caveats, ""), "The budget is tight") {
		t.Errorf("caveats: %q", r.Caveats)
	}
}

func TestAllShowsEverySettingConsidered(t *testing.T) {
	shows := func(all bool, gogc string, limited bool) bool {
		settings := predict(t, steadyRecording(), Options{Budget: 1000 * mib, All: all}).Settings
		return slices.ContainsFunc(settings, func(s report.Setting) bool {
			return s.GOGC == gogc && (s.GOMEMLIMIT != "off") == limited
		})
	}
	for _, limited := range []bool{false, true} {
		if shows(false, "150", limited) || !shows(true, "150", limited) || !shows(true, "6400", limited) {
			t.Errorf("with a limit %v: --all adds no rows", limited)
		}
	}
}

func TestBusyHostWithholdsCPU(t *testing.T) {
	rec := steadyRecording()
	rec.Captures[0].Totals.Put(metric.ProcessQueued, 5, metric.Sampled)
	r, err := Predict(rec, Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range append(r.Settings, r.Current, r.Knee, *r.Recommended) {
		if s.Metrics.Has(metric.GCCPU) || s.Metrics.Has(metric.ProcessCPU) || !s.Metrics.Has(metric.GCCycles) {
			t.Errorf("%s has %v", s.Words(), s.Metrics)
		}
	}
	if strings.Contains(r.Summary, "CPU") || !strings.Contains(strings.Join(r.Caveats, ""), "withheld") {
		t.Errorf("%s %q", r.Summary, r.Caveats)
	}
}
