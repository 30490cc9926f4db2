package tune

import (
	"strconv"
	"strings"
	"testing"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/workflow/prove"
)

const mib = 1 << 20

// steadyRecording keeps 100 MiB live for 50 cycles at GOGC=100, and peaks at 220 MiB.
func steadyRecording() *model.Recording {
	c := &model.Capture{Info: model.Info{Name: "app", GOGC: "100", GOMEMLIMIT: "off", Totals: metric.Set{}}}
	var totals model.GCTotals
	for n := range int64(50) {
		c.Cycles = append(c.Cycles, model.Cycle{
			Number: n + 10, Start: n * 1e8, Background: 4e7, Procs: 2, Trigger: 196 * mib, End: 196 * mib, Live: 100 * mib, Goal: 200 * mib,
			Memory: &model.Memory{Allocated: n * 96 * mib, Mapped: 205 * mib},
		})
		totals.Add(c.Cycles[n])
	}
	totals.Put(c.Totals)
	c.Totals.Count(metric.ProcessPeakRSS, 220*mib)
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
			trials = append(trials, trial{tuner.model.Predict(pacer.Setting{Percent: got.percent}), proofOf(got, tuner.criteria(0))})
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
