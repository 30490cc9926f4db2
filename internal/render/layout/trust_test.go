package layout_test

import (
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
	"gotoll/internal/render/layout"
)

// opensWith checks that every format has a phrase on its first screen.
func opensWith(t *testing.T, d *layout.Document, phrase string) {
	t.Helper()
	for format, words := range read(t, d) {
		if start := words[:min(len(words), 400)]; !strings.Contains(strings.ToLower(start), strings.ToLower(phrase)) {
			t.Errorf("%s does not open with %q: %s", format, phrase, start)
		}
	}
}

func TestACrashComesFirstAndIsNoCleanBill(t *testing.T) {
	at := &report.Location{File: "main.go", Line: 36, Source: "table := make([]byte, n)"}
	for want, crash := range map[string]*report.Crash{
		"out of memory, asking for 6 GiB at main.go:36": {
			Kind: model.OutOfMemory, Message: "out of memory", Bytes: 6 << 30, At: at,
		},
		"out of memory": {Kind: model.OutOfMemory},
		"a panic at main.go:36: index out of range":  {Kind: model.Panic, Message: "index out of range", At: at},
		"a fatal error: all goroutines are asleep":   {Kind: model.FatalError, Message: "all goroutines are asleep"},
		"a signal at main.go:36: SIGSEGV: violation": {Kind: model.FatalSignal, Message: "SIGSEGV: violation", At: at},
	} {
		s := process("shop")
		s.Crash = crash
		opensWith(t, layout.Brief(reportOf(s)), want)
		says(t, layout.Brief(reportOf(s)), "!worth changing")

		among := layout.Brief(reportOf(process("a"), process("b"), s))
		opensWith(t, among, "a crash in shop")
		says(t, among, want)
	}
}

func TestNothingIsWorthChangingOnlyWhereRulesCouldLook(t *testing.T) {
	skipped := []report.Skipped{
		{Rule: "gc-forced", Reason: "it needs cycles"}, {Rule: "gc-assist", Reason: "it needs cycles"},
	}
	for want, change := range map[string]func(*report.Subject){
		"3 goroutines could not be judged": func(s *report.Subject) {
			s.Unread = model.UnreadStacks{Missing: 2, Cut: 1}
		},
		"2 rules lacked the data to look": func(s *report.Subject) { s.Skipped = skipped },
		"it failed, so":                   func(s *report.Subject) { s.ExitStatus = new(2) },
	} {
		s := process("shop")
		change(s)
		says(t, layout.Brief(reportOf(s)), want, "!worth changing")
	}
	s := process("shop")
	s.Metrics.Count(metric.GCCycles, 30)
	says(t, layout.Brief(reportOf(s)), "Nothing is worth changing.")
	s.Skipped = skipped
	says(t, layout.Brief(reportOf(s)), "The rules that could run found nothing worth changing.")
}

func TestAFailedTestIsNotHidden(t *testing.T) {
	good, bad, stopped := process("shop/good"), process("shop/bad"), process("shop/server")
	good.Metrics.Nanos(metric.ProcessCPU, 1e9)
	bad.ExitStatus = new(1)
	stopped.Signal, stopped.ExitStatus = "interrupt", new(130)
	for _, d := range []*layout.Document{
		layout.Brief(reportOf(good, bad, stopped)), layout.Of(reportOf(benchmark("A", 1), bad), false),
	} {
		opensWith(t, d, "1 process failed")
		opensWith(t, d, "exit status 1 in shop/bad")
	}
	if v, ok := layout.Of(reportOf(bad), false).Blocks[0].(layout.Verdict); !ok || v.Tone != layout.Bad {
		t.Errorf("alone, it opens with %+v", v)
	}
}

func TestAnEstimateIsNeverOverTheWhole(t *testing.T) {
	s := process("shop")
	s.Metrics[metric.TollShare] = metric.Value{Value: 0.9999, Unit: metric.Ratio, Basis: metric.Sampled, Margin: 0.22}
	says(t, layout.Brief(reportOf(s)), "took ≈100% (at least 78%) of the CPU", "!99.9", "!±22")
}

func TestALowerBoundSaysSo(t *testing.T) {
	s := process("shop")
	s.Metrics.Count(metric.AllocBytes, 4096)
	s.Metrics[metric.AllocObjects] = metric.Value{Value: 7, Unit: metric.Count, Basis: metric.Counted, AtLeast: true}
	says(t, layout.Brief(reportOf(s)), "in at least 7 objects")
	says(t, layout.Brief(reportOf(s, process("other"))), "≥7")
}

func TestABenchmarkMarksWhatIsPerOperation(t *testing.T) {
	r, s := server()
	s.Kind = model.Benchmark
	s.Metrics.Count(metric.BenchIterations, 100)
	says(t, layout.Of(r, false), "9/op 40", "900/op private", "MiB/op", "20 cycles; paused")
	says(t, layout.Brief(r), "9 started/op")
	page := read(t, layout.Of(r, false))["html"]
	for _, want := range []string{"For the whole benchmark Iterations 100", "goroutine.created 900 9/op"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestALogsZeroSizeIsUnderOneMiB(t *testing.T) {
	s := process("gc.log")
	s.Log = &model.LogFacts{}
	for _, name := range []metric.Name{metric.GCHeapMax, metric.GCLiveMax, metric.AllocBytes} {
		s.Metrics.Count(name, 0)
	}
	says(t, layout.Of(reportOf(s), false), "under 1 MiB throughout", "! 0 B")
	says(t, layout.Of(reportOf(s, s), false), "! 0 B")
}

func TestPiecesOfAProfileAreOneInput(t *testing.T) {
	s := process("service")
	for range 8 {
		s.Inputs = append(s.Inputs, model.Input{Kind: model.CPUProfile, Seconds: 2})
	}
	says(t, layout.Of(reportOf(s), false), "CPU profile (16 s)", "!2 s")
}

func TestWhatIsMissingIsFoldedAway(t *testing.T) {
	s := process("dump.txt")
	s.Pictures = &report.Pictures{}
	s.Sites = []*report.Site{
		{Kind: report.GoroutineSite, Values: report.Values{metric.GoroutineAlive: 7}, StartUnknown: true},
	}
	d := layout.Of(reportOf(s), false)
	var ids []string
	for _, block := range d.Blocks {
		if section, ok := block.(layout.Section); ok && !section.Folded {
			ids = append(ids, section.ID)
		}
	}
	if got := strings.Join(ids, " "); got != "findings goroutines" {
		t.Errorf("the open sections are %s", got)
	}
	says(t, d, "start unknown")
}

func TestThePageStartsAtTheCostliestFinding(t *testing.T) {
	finding := func(line int, share float64) []report.Finding {
		at := &report.Location{File: "shop.go", Line: line}
		return []report.Finding{{Rule: "hot-allocation", At: at, Values: report.Values{metric.TollShare: share}}}
	}
	// The second has the smaller share of its own CPU, but ten times as much of it.
	small, large := process("small"), process("large")
	small.Metrics.Nanos(metric.ProcessCPU, 1e9)
	large.Metrics.Nanos(metric.ProcessCPU, 10e9)
	small.Findings, large.Findings = finding(1, 0.6), finding(2, 0.3)
	if page := read(t, layout.Of(reportOf(small, large), false))["html"]; !strings.Contains(page, "Start at shop.go:2") {
		t.Error(page)
	}
}

func TestAProofsFiguresAgreeWithItsRatios(t *testing.T) {
	p := report.NewProof(nil, "a", "b")
	p.Pairs = 8
	p.Changes[metric.ProcessCPU] = report.Change{
		Before: 1.24, After: 1.19, Ratio: new(1.19 / 1.24), Unit: metric.Seconds, Basis: metric.Counted,
	}
	says(t, layout.Brief(p), "CPU 1.24 s 1.19 s -4%")
}

func TestAProofOfOnePairHasNoInterval(t *testing.T) {
	p := report.NewProof(nil, "a", "b")
	p.Pairs = 1
	p.Changes[metric.ProcessCPU] = report.Change{
		Before: 2, After: 1, Ratio: new(0.5), Unit: metric.Seconds, Basis: metric.Counted,
	}
	p.Changes[metric.GCCycles] = report.Change{
		Before: 20, After: 10, Ratio: new(0.5), Unit: metric.Count, Basis: metric.Counted, Probed: true, Pairs: 1,
	}
	says(t, layout.Of(p, false), "-50%", "1 probed pair", "!interval", "!median", "!range")
}

func TestFixNamesWhatGotBetter(t *testing.T) {
	f := fixture.Results("")["fixes"].(*report.Fixes)
	f.Together.Changes = report.Changes{
		metric.ProcessCPU:     {Ratio: new(1.009), Verdict: report.NoDifference},
		metric.ProcessPeakRSS: {Ratio: new(0.6), Low: new(0.55), High: new(0.69), Verdict: report.Better},
	}
	says(t, layout.Brief(f), "better: peak memory -40% (-45% to -31%, 8 pairs)", "!CPU +0.9% (")
}
