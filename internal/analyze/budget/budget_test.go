package budget

import (
	"fmt"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"alloc.bytes<=200MB": "2e+08", " gc.heap_max <= 1.5GiB ": "1.610612736e+09", "alloc.bytes/op<=64": "64",
		"gc.pause_max<=2ms": "0.002", "process.cpu<1.5": "1.5", "toll.share<=10%": "0.1", "toll.share≤0.25": "0.25",
		"gc.cycles<=10,000": "10000", "alloc.objects<=1.5M": "1.5e+06", "load.rate>=2k/s": "2000", "process.cpu<=+5%": "1.05", "load.rate>=-10%": "0.9",

		"alloc.bytes": "in quotes", "alloc.bytes<=": "in quotes", "gc.cylces<=1": "did you mean gc.cycles?", "zzz<=1": "help metrics",
		"alloc.bytes<=5%": "write +5%", "toll.share<=10": "not a share", "gc.cycles<=1,5": "not a number", "gc.cycles<=NaN": "not a number",
		"gc.pause_max<=2MB": "not a time", "alloc.bytes<=2ms": "unknown unit", "gc.cycles<=+5": "such as +5%", "process.peak_rss/op<=1MB": "not a total",
	} {
		b, err := Parse(text)
		if got := fmt.Sprint(b.Limit); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	s := &report.Subject{Metrics: metric.Set{}, Change: &report.Comparison{Changes: report.Changes{
		metric.AllocBytes: {Ratio: new(1.05)}, metric.PoolMisses: {After: 3},
	}}}
	s.Metrics.Count(metric.AllocBytes, 1000)
	s.Metrics.Count(metric.BenchIterations, 10)
	s.Metrics.Count(metric.ProcessWall, 4)
	for text, want := range map[string]bool{
		"alloc.bytes<=250/s": true, "alloc.bytes<=249/s": false, "bench.iterations>=3/s": false, "bench.iterations>=2/s": true,
		"alloc.bytes<=1000": true, "alloc.bytes<1000": false, "alloc.bytes>=1000": true, "alloc.bytes>1001": false,
		"alloc.bytes/op<=100": true, "alloc.bytes/op<=99": false, "alloc.bytes/req<=1GB": false,
		"alloc.bytes<=+5%": true, "alloc.bytes<=+4%": false, "pool.misses<=+900%": false, "gc.cycles<=+5%": false, "gc.cycles<=5": false,
	} {
		b, _ := Parse(text)
		if checks := Check([]Budget{b}, []*report.Subject{s}); len(checks) != 1 || checks[0].Kept != want {
			t.Errorf("%s: %+v, want kept: %v", text, checks, want)
		}
	}
}

func TestRates(t *testing.T) {
	for text, want := range map[string]float64{"alloc.rate<=100MB/s": 1e8, "alloc.rate<=1.5 GiB/s": 1.5 * (1 << 30), "gc.live_trend<=1KiB": 1024, "alloc.rate<=1,000/s": 1000, "gc.rate<=5/s": 5} {
		if b, err := Parse(text); err != nil || b.Limit != want {
			t.Errorf("%s: %v, %v; want %v", text, b.Limit, err, want)
		}
	}
	for text, want := range map[string]string{
		"alloc.rate<=1XB/s": "unknown unit", "load.rate>=1MB/s": "not a number",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %s", text, err, want)
		}
	}
}

func TestALimitKeepsItsFraction(t *testing.T) {
	for text, want := range map[string]float64{
		"alloc.bytes/op<=0.5": 0.5, "alloc.bytes/op<=.25 B": 0.25, "process.wall/op<=2.5ns": 2.5e-9, "process.cpu<=1m1.5s": 61.5, "alloc.bytes<=1.5kB": 1500,
	} {
		if b, err := Parse(text); err != nil || !b.allows(want) || b.allows(want*1.001) {
			t.Errorf("%s: %v, %v; want %v", text, b.Limit, err, want)
		}
	}
}

func TestAChangeForEachRequestNeedsTheBasesRequests(t *testing.T) {
	s := &report.Subject{Metrics: metric.Set{}, Change: &report.Comparison{Changes: report.Changes{metric.GCCycles: {Ratio: new(0.5)}}}}
	s.Metrics.Count(metric.LoadRequests, 10)
	b, _ := Parse("gc.cycles/req<=+5%")
	if c := Check([]Budget{b}, []*report.Subject{s})[0]; c.Kept || !strings.Contains(c.Summary, "for each request on both sides") {
		t.Errorf("a base without requests gave %+v", c)
	}
	s.Change.Changes[metric.LoadRequests] = report.Change{Before: 10, After: 10, Ratio: new(1.0)}
	if c := Check([]Budget{b}, []*report.Subject{s})[0]; !c.Kept {
		t.Errorf("a base with requests gave %+v", c)
	}
}

func TestANearMissIsSpeltOut(t *testing.T) {
	s := &report.Subject{Metrics: metric.Set{}, Change: &report.Comparison{Changes: report.Changes{metric.AllocBytes: {Ratio: new(1.0512)}}}}
	s.Metrics.Count(metric.AllocBytes, 41_000)
	s.Metrics.Count(metric.BenchIterations, 10)
	for text, want := range map[string]string{
		"alloc.bytes/op<=4KiB": "it is 4 KiB for each operation, which is 4 B over the limit",
		"alloc.bytes/op>=4101": "it is 4 KiB for each operation, which is 1 B under the limit",
		"alloc.bytes/op<4100":  "it is 4 KiB for each operation",
		"alloc.bytes/op<=2KiB": "it is 4 KiB for each operation",
		"alloc.bytes<=+5%":     "+5%, which is 0.1% of the base over the limit",
	} {
		b, _ := Parse(text)
		if c := Check([]Budget{b}, []*report.Subject{s})[0]; c.Kept || !strings.HasSuffix(c.Summary, want) {
			t.Errorf("%s: %+v; want %q", text, c, want)
		}
	}
}

func TestBudgetsByName(t *testing.T) {
	var subjects []*report.Subject
	for name, objects := range map[string]int64{"BenchmarkParse-8": 10, "BenchmarkParse/a:b#01-8": 20, "BenchmarkPrint-8": 30} {
		subjects = append(subjects, &report.Subject{Name: name, Metrics: metric.Set{}})
		subjects[len(subjects)-1].Metrics.Count(metric.AllocObjects, objects)
	}
	for text, want := range map[string]string{
		"Parse:alloc.objects<=20": "2 true", "Parse$:alloc.objects<=10": "1 true", "# none\r\n'a:b#01 : alloc.objects<=19' # why\r\n": "1 false",
		"Gone:alloc.objects<=99": "1 false", "Print:alloc.objects<=30\nalloc.objects<=30": "4 true",
		"\n(:alloc.objects<=1": "line 2: what comes before the colon", "# only this": "no budget",
	} {
		budgets, err := ParseFile(text)
		checks := Check(budgets, subjects)
		if got := fmt.Sprint(len(checks), report.AllKept(checks)); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %s, %v; want %s", text, got, err, want)
		}
	}
}
