package specimen

import (
	"fmt"

	"gotoll/internal/analysis"
	"gotoll/internal/metric"
	"gotoll/internal/picture"
	"gotoll/internal/report"
)

// Results returns a result of each kind, by name. Each of their strings that a user's files could fill ends in text.
func Results(text string) map[string]any {
	at := report.Location{Function: "main.handle" + text, File: "shop" + text + ".go", Line: 10, Source: "render(cart)" + text}
	proof := proof(text, at)
	return map[string]any{
		"report": reportOf(1, text, proof), "subjects": reportOf(3, text, proof),
		"proof": proof, "fixes": fixes(text, at, proof), "tuning": tuning(text, proof), "lab": lab(text), "fleet": fleet(text),
	}
}

func reportOf(subjects int, text string, proof *report.Proof) *report.Report {
	rec := Recording(200, 60, text)
	for len(rec.Captures) < subjects {
		rec.Captures = append(rec.Captures, Recording(20, 10, text).Captures...)
	}
	r := analysis.Report(rec)
	picture.Draw(r, rec, false)
	r.Budgets, r.Subjects[0].Change = proof.Budgets, &report.Comparison{Changes: proof.Changes, Lines: proof.Lines}
	return r
}

func proof(text string, at report.Location) *report.Proof {
	p := report.NewProof([]string{"run", "." + text}, "HEAD"+text, "the work tree"+text)
	p.Verdict, p.Summary, p.Pairs, p.Caveats = "better", "It uses less CPU."+text, 8, []string{"It is made up." + text}
	cpu := report.Change{Before: 2, After: 1, Ratio: new(0.5), Low: new(0.45), High: new(0.55), Unit: metric.Seconds, Basis: metric.Counted, Verdict: "better"}
	p.Changes = report.Changes{metric.ProcessCPU: cpu, metric.GCCycles: {After: 3, Unit: metric.Count, Basis: metric.Counted}}
	p.Benchmarks = []report.BenchmarkChange{{Name: "BenchmarkRender" + text, Change: cpu}}
	p.Lines = []report.LineChange{{Before: &at, Changes: p.Changes}}
	p.Budgets = []report.Check{
		{Budget: "gc.cycles<=2", Subject: "shop" + text, Summary: "it is 3" + text, Lines: []report.Blame{{At: at, Summary: "most of it" + text}}},
		{Budget: "process.cpu<=2s", Kept: true, Summary: "it is 1 s" + text, Lines: []report.Blame{}},
	}
	for i := range p.Pairs {
		run := func(seconds float64) report.Run {
			return report.Run{Values: report.Values{metric.ProcessCPU: seconds + float64(i%3)/10}}
		}
		p.Runs = append(p.Runs, report.Pair{Before: run(1.9), After: run(0.9)})
	}
	return p
}

func fixes(text string, at report.Location, proof *report.Proof) *report.Fixes {
	f := report.NewFixes(proof.Command)
	f.Diff, f.Together = "--- a/shop.go\n+++ b/shop.go\n@@ -9,2 +9,2 @@\n for {\n-\tvar page []byte\n+\tpage := make([]byte, 0, 512) // ```"+text+"\n", proof
	f.Fixes = []*report.Fix{
		{Rule: "growing-container", At: at, Description: "give page a capacity" + text, Diff: f.Diff, Verdict: "better", Kept: true, Reason: "it uses less CPU", Proof: proof},
		{Rule: "stack-growth", At: at, Description: "grow the stack once" + text, Verdict: report.Unproved, Reason: "the tests fail\n--- FAIL: TestRender" + text},
	}
	f.Advice = []report.Advice{{NoEdit: "there is no edit" + text, Finding: report.Finding{
		Rule: "hot-allocation", At: &at, Cost: "~9% of CPU", Summary: "It allocates much." + text, Action: "Reuse the page." + text, Try: "gotoll run ." + text,
	}}}
	return f
}

func setting(percent int) report.Setting {
	s := report.Setting{GOGC: fmt.Sprint(percent), GOMEMLIMIT: "off", Metrics: metric.Set{}}
	s.Metrics.Put(metric.GCCPU, 100/float64(percent), metric.Modelled)
	s.Metrics.Put(metric.ProcessPeakRSS, float64(100+percent)*(1<<17), metric.Modelled)
	return s
}

func tuning(text string, proof *report.Proof) *report.Tuning {
	t := report.NewTuning("shop" + text)
	t.Verdict, t.Summary, t.Budget, t.Caveats = "change", "Set GOGC=400."+text, 100<<20, proof.Caveats
	t.Settings = []report.Setting{setting(50), setting(100), setting(200), setting(400), setting(800)}
	t.Current, t.Knee, t.Recommended = t.Settings[1], t.Settings[3], &t.Settings[3]
	t.Trials = []report.Trial{{Setting: t.Knee, Predicted: proof.Changes, Measured: proof.Changes, Pairs: 8}}
	t.Trials[0].Note = text
	return t
}

func lab(text string) *report.Lab {
	l := report.NewLab(report.Machine{OS: "linux", CPU: "a CPU" + text, Cores: 2, GOMAXPROCS: 2}, 6)
	for i, toolchain := range []string{"go1.25.0" + text, "go1.26.0"} {
		r := &report.LabResult{
			Experiment: "context-switch", Measures: "a switch", Toolchain: toolchain, Metrics: map[metric.Name]report.Figure{}, Advice: []string{"Lock no thread." + text},
			Claims: []report.Claim{{Claim: "A switch is cheap", Verdict: report.Holds, Measured: "140 ns" + text, HoldsIf: "under 1 µs"}},
			Gets:   []report.PoolGets{{Variant: "put back" + text, Values: report.Values{metric.PoolPrivate: 9, metric.PoolMisses: 1}}},
			Failed: []report.Omission{{Variant: "threads", Reason: "it crashed" + text}},
		}
		for j, name := range []metric.Name{"switch.goroutine", "switch.locked"} {
			v := float64(2+i) * float64(1+99*j) * 1e-7
			r.Rows = append(r.Rows, report.LabRow{Metric: name, Unit: metric.Seconds, Meaning: string(name)})
			r.Metrics[name] = report.Figure{Value: metric.Value{Value: v, Unit: metric.Seconds, Basis: metric.Sampled}, Low: new(v * 0.8), High: new(v * 1.3), Samples: []float64{v * 0.8, v, v * 1.3}}
		}
		l.Results = append(l.Results, r)
	}
	return l
}

func fleet(text string) *report.Fleet {
	f := &report.Fleet{Header: report.Header{Schema: report.Schema, Kind: "fleet"}, Summary: "Start with the first." + text, Seconds: 3600, By: []string{"job" + text}}
	for i := range 15 {
		s := &report.Service{Name: fmt.Sprint("service", i, text), Instances: 3, Metrics: metric.Set{}, Current: new(setting(100)), Recommended: new(setting(400))}
		s.Metrics.Put(metric.GCCores, 4/float64(i+1), metric.Counted)
		s.Metrics.Put(metric.GCLive, float64(i*i+1)*(20<<20), metric.Sampled)
		s.Recommended.Metrics.Put(metric.GCCoresSaved, 3/float64(i+1), metric.Modelled)
		f.Services = append(f.Services, s)
	}
	return f
}
