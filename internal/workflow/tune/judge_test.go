package tune

import (
	"strings"
	"testing"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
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

// A result is what the runs of one GOGC showed: the ratio of CPU, give or take some noise, and the peak in MiB.
type result struct {
	percent          int
	cpu, noise, peak float64
}

func TestJudge(t *testing.T) {
	for name, test := range map[string]struct {
		budget  int64
		results []result
		verdict pacer.Verdict
		gogc    string
		says    string
	}{
		"measurement overrules the model":   {0, []result{{200, 0.8, 0.05, 300}, {400, 0.9, 0.05, 500}}, pacer.Change, "200", "20% less CPU"},
		"more memory must buy more":         {0, []result{{200, 0.8, 0.05, 300}, {400, 0.79, 0.05, 500}}, pacer.Change, "200", ""},
		"and is taken when it does":         {0, []result{{200, 0.8, 0.05, 300}, {400, 0.7, 0.05, 500}}, pacer.Change, "400", ""},
		"noise proves nothing":              {0, []result{{200, 0.9, 0.3, 300}}, pacer.NoGain, "100", "--max-time"},
		"no gain":                           {0, []result{{200, 1, 0.02, 300}}, pacer.NoGain, "100", "Leave it"},
		"one run over the budget rules out": {400 * mib, []result{{200, 0.8, 0.05, 300}, {400, 0.6, 0.05, 401}}, pacer.Change, "200", "inside 400 MiB"},
		"a budget gets its limit anyway":    {400 * mib, []result{{200, 1, 0.02, 300}}, pacer.NoGain, "200", "To keep it inside"},
		"noise is not quoted":               {400 * mib, []result{{200, 0.9, 0.3, 300}}, pacer.NoGain, "200", "no clear change in CPU"},
		"a tight budget may cost CPU":       {200 * mib, []result{{50, 1.3, 0.05, 180}}, pacer.Change, "50", "30% more CPU"},
		"nothing fits":                      {200 * mib, []result{{50, 1.3, 0.05, 210}}, pacer.CannotFit, "", "does not fit"},
	} {
		tuner, err := newTuner(steadyRecording(), Options{Budget: test.budget})
		if err != nil {
			t.Fatal(err)
		}
		r := tuner.predict()
		for _, got := range test.results {
			proof := report.NewProof(nil, "", "")
			proof.Changes[metric.ProcessCPU] = report.Change{Ratio: &got.cpu, Low: new(got.cpu - got.noise), High: new(got.cpu + got.noise)}
			for _, peak := range []float64{100, got.peak, 100} {
				proof.Runs = append(proof.Runs, report.Pair{After: report.Run{Values: report.Values{metric.ProcessPeakRSS: peak * mib}}})
			}
			r.Trials = append(r.Trials, tuner.trialOf(tuner.model.Predict(pacer.Setting{Percent: got.percent}), proof))
		}
		tuner.judge(r)
		var gogc string
		if r.Recommended != nil {
			gogc = r.Recommended.GOGC
		}
		if r.Verdict != string(test.verdict) || gogc != test.gogc || !strings.Contains(r.Summary, test.says) {
			t.Errorf("%s: %s, GOGC=%s: %s", name, r.Verdict, gogc, r.Summary)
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
