package lab

import (
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

func timed(samples ...float64) report.Figure { return seconds("", "").from("").summarise(samples) }

func TestSummaries(t *testing.T) {
	f := timed(9, 1, 2, 3, 4, 5, 6, 7, 8, 100)
	if f.Value.Value != 5.5 || *f.Low != 2 || *f.High != 9 || f.Margin != 3.5 || f.Basis != metric.Sampled || f.Samples[0] != 9 {
		t.Errorf("ten times give %+v, from %v to %v", f, *f.Low, *f.High)
	}
	six := []float64{1, 2, 3, 4, 5, 6}[:MinRepeats]
	if timed(six...).Low == nil || timed(six[1:]...).Low != nil {
		t.Errorf("intervals do not start at %d repeats", MinRepeats)
	}
	objects := count("", "").from("")
	if f := objects.summarise([]float64{4, 3}); f.Value.Value != 3 || f.Basis != metric.Counted {
		t.Errorf("two counts give %+v", f)
	}
	objects.sum = true
	if f := objects.summarise(six); f.Value.Value != 21 || f.Low != nil {
		t.Errorf("a sum gives %+v", f)
	}
}

func TestVerdictsFollowTheInterval(t *testing.T) {
	metrics := map[metric.Name]report.Figure{
		"a": timed(10, 20, 30, 40, 50, 60), "twice": timed(20, 40, 60, 80, 100, 120), "zero": timed(0, 0, 0, 0, 0, 0),
	}
	for i, c := range []struct {
		quantity
		holds bounds
		want  report.Verdict
	}{
		{timeOf("a"), bounds{10, 60}, report.Holds},
		{timeOf("a"), atLeast(61), report.DoesNotHold},
		{timeOf("a"), atMost(9), report.DoesNotHold},
		{timeOf("a"), atLeast(11), report.Unclear},
		{timeOf("absent"), atMost(1), report.Untested},
		{multiple("twice", "a"), equal(2), report.Holds}, // though their intervals overlap
		{multiple("a", "zero"), atLeast(1), report.Untested},
		{multiple("absent", "a"), atMost(1), report.Untested},
	} {
		if got := (claim{"", c.quantity, c.holds}).judge(metrics); got.Verdict != c.want || (got.Measured == "") != (c.want == report.Untested) {
			t.Errorf("case %d: got %+v, want %s", i, got, c.want)
		}
	}
}

// judged interprets figures that a test makes up.
func judged(experiment, release string, values map[metric.Name]float64) *report.LabResult {
	e, _ := Find(experiment)
	r := &report.LabResult{Metrics: map[metric.Name]report.Figure{}}
	for name, v := range values {
		r.Metrics[name] = timed(v)
	}
	e.plan(Defaults(), &target{release: release}).interpret(r)
	return r
}

func TestAdviceFollowsTheFigures(t *testing.T) {
	savings := func(from int) map[metric.Name]float64 {
		values, bare := map[metric.Name]float64{}, bufferMode{name: "bare"}
		for size := 256; size <= 32*kib; size *= 2 {
			values[bare.metric("saved", size)] = float64(size - from + 1)
		}
		values[bare.metric("saved", 256)] = 1 // a win below a loss does not count
		return values
	}
	for _, c := range []struct {
		experiment, release string
		values              map[metric.Name]float64
		verdict             report.Verdict
		advice              string
	}{
		{"gc-tight-loop", "go1.26", map[metric.Name]float64{"loop.pause": 1e-4, "loop.time": 0.1}, report.DoesNotHold, "need no runtime.Gosched"},
		{"gc-tight-loop", "go1.26", map[metric.Name]float64{"loop.pause": 0.09, "loop.time": 0.1}, report.Holds, "Call runtime.Gosched"},
		{"gc-tight-loop", "go1.13", map[metric.Name]float64{"loop.pause_no_preemption": 0.09, "loop.time_no_preemption": 0.1}, report.Holds, "Call runtime.Gosched"},
		{"gc-tight-loop", "go1.26", map[metric.Name]float64{"loop.pause_no_preemption": 0.09, "loop.time_no_preemption": 0.1}, report.Untested, ""},
		{"pool-vs-alloc", "go1.26", map[metric.Name]float64{"pool.fresh_time": 9, "pool.slice_time": 2, "pool.pointer_time": 1, "pool.slice_put_bytes": 0}, report.HoldsPartly, "Pool hot"},
		{"pool-vs-alloc", "go1.26", map[metric.Name]float64{"pool.fresh_time": 1, "pool.slice_time": 2, "pool.pointer_time": 2}, report.DoesNotHold, "not surely faster"},
		{"gc-service", "go1.26", map[metric.Name]float64{"service.rate_before": 1, "service.rate_after": 4, "service.rate_before_gc_off": 2}, report.Holds, "Fix allocation first"},
		{"gc-service", "go1.26", map[metric.Name]float64{"service.rate_before": 1, "service.rate_after": 1, "service.rate_before_gc_off": 2}, report.HoldsPartly, "higher GOGC"},
		{"stack-vs-pool", "go1.26", savings(2 * kib), report.Untested, "from 2 KiB up"},
		{"stack-vs-pool", "go1.26", savings(64 * kib), report.Untested, "on the stack"},
	} {
		r := judged(c.experiment, c.release, c.values)
		if advice := strings.Join(r.Advice, " "); r.Verdict != c.verdict || !strings.Contains(advice, c.advice) || c.advice == "" && advice != "" {
			t.Errorf("%s with %v: %s, %q; want %s, %q", c.experiment, c.values, r.Verdict, advice, c.verdict, c.advice)
		}
	}
}

func TestMetricNamesAreUnique(t *testing.T) {
	names := metric.Names()
	for _, e := range Experiments() {
		for _, row := range e.Rows() {
			if slices.Contains(names, string(row.Metric)) {
				t.Errorf("%s gives %s, which means something else too", e.Name, row.Metric)
			}
			names = append(names, string(row.Metric))
		}
	}
}
