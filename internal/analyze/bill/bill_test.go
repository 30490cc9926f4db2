package bill

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// stack makes frames from function names, innermost first. "main:7" is a line of the user's.
func stack(calls string) (s model.Stack) {
	for call := range strings.FieldsSeq(calls) {
		var line int
		if _, err := fmt.Sscanf(call, "main:%d", &line); err == nil {
			s = append(s, model.Frame{Function: "main.f", File: "main.go", Line: line, Yours: true})
		} else if strings.HasPrefix(call, "sync.") {
			s = append(s, model.Frame{Function: call, File: "sync/pool.go"})
		} else {
			s = append(s, model.Frame{Function: "runtime." + call, File: "runtime/x.go"})
		}
	}
	return s
}

func TestParts(t *testing.T) {
	for calls, want := range map[string]metric.Name{
		"memclrNoHeapPointers mallocgc growslice main:1":        metric.TollAlloc,
		"scanObject gcAssistAlloc mallocgc main:1":              metric.TollGCAssist,
		"sweepone deductSweepCredit mallocgc main:1":            metric.TollGCSweep,
		"scanSpan gcDrain gcDrainMarkWorkerIdle gcBgMarkWorker": metric.TollGCIdle,
		"copystack newstack mallocgc main:1":                    metric.TollStack,
		"newstack morestack":                                    metric.TollScheduler, // preemption
		"futex stopm findRunnable schedule mcall":               metric.TollScheduler,
		"procPin sync.(*Pool).Get main:1":                       metric.TollPool,
		"main:2 sync.(*Pool).Get main:1":                        metric.OwnCPU, // the pool's New
		"convT64 main:1":                                        metric.OwnCPU,
		"mallocgc convT64 main:1":                               metric.TollAlloc,
		"memmove main:1":                                        metric.OwnCPU,
		"mapaccess1 main:1":                                     metric.OwnCPU,
		"mProf_Malloc mallocgc main:1":                          metric.ProbeCPU,
		"usleep":                                                metric.TollOther,
	} {
		if got := NewClassifier(new(model.Capture))(stack(calls)); got != want {
			t.Errorf("%s: %s, want %s", calls, got, want)
		}
	}
}

func samples(calls string, n, goSite int64) model.Timed {
	return model.Timed{Sample: model.Sample{Stack: stack(calls), Go: goSite}, Count: n, Nanos: n * 1e7}
}

func TestLinesPay(t *testing.T) {
	c := &model.Capture{
		Info: model.Info{Probes: model.Probes(), Totals: metric.Set{}}, End: &model.End{},
		CPU: []model.Timed{
			samples("gcDrain gcBgMarkWorker", 40, 0), samples("mallocgc main:1", 10, 0), samples("main:1", 20, 0),
			samples("copystack newstack main:2", 20, 9), samples("schedule mcall", 10, 0),
		},
		Allocs:     []model.Alloc{{Sample: model.Sample{Stack: stack("mallocgc main:1")}, Bytes: 300}, {Sample: model.Sample{Stack: stack("mallocgc main:2")}, Bytes: 100}},
		Goroutines: []model.GoSite{{ID: 9, Stack: stack("main:3")}},
		Resumes:    []model.Timed{samples("chanrecv main:4", 128, 9)},
	}
	for i := range c.CPU {
		c.CPU[i].Nanos = c.CPU[i].Count * 18e6 // a tenth short of the CPU time, which they are scaled to
	}
	c.Totals.Put(metric.ProcessCPU, 2, metric.Counted)
	s := Subject(c)
	var got []string
	for _, line := range s.SitesOf(report.LineSite) {
		got = append(got, fmt.Sprintf("%d: %.2f %s, own %.2f", line.At.Line, line.Values[metric.TollTotal], line.Basis[metric.TollTotal], line.Values[metric.OwnCPU]))
	}
	// Marking goes by bytes, growth to the go statement, and scheduling to where goroutines stopped.
	want := "1: 0.80 modelled, own 0.40; 3: 0.40 sampled, own 0.00; 2: 0.20 modelled, own 0.00; 4: 0.20 modelled, own 0.00"
	if strings.Join(got, "; ") != want {
		t.Errorf("lines = %q, want %s", got, want)
	}
	if share := s.Metrics[metric.TollShare]; math.Abs(share.Value-0.8) > 1e-9 || math.Abs(share.Margin-0.089) > 0.001 {
		t.Errorf("toll.share = %+v, want 0.8 with Wilson's margin for 100 samples", share)
	}
}

func TestMissingDataIsAbsent(t *testing.T) {
	s := Subject(&model.Capture{Info: model.Info{Probes: []model.Probe{model.ProbeCPU, model.ProbeStack}}, End: &model.End{}})
	for name, want := range map[metric.Name]bool{metric.StackGrowths: true, metric.PoolGets: false, metric.SchedSwitches: false, metric.TollShare: false} {
		if s.Metrics.Has(name) != want {
			t.Errorf("%s is present: %v", name, !want)
		}
	}
}

func TestCaveats(t *testing.T) {
	for want, change := range map[string]func(*model.Capture){
		"":                        func(*model.Capture) {},
		"too short":               func(c *model.Capture) { c.CPU[0].Count = 99 },
		"machine was busy":        func(c *model.Capture) { c.Totals.Put(metric.ProcessQueued, 1, metric.Sampled) },
		"-race":                   func(c *model.Capture) { c.Race = true },
		"cut short":               func(c *model.Capture) { c.End = nil },
		"3 events were lost":      func(c *model.Capture) { c.End.LostEvents = 3 },
		"pool probe does not fit": func(c *model.Capture) { c.Probes = c.Probes[:slices.Index(c.Probes, model.ProbePool)] },
	} {
		c := &model.Capture{Info: model.Info{Probes: model.Probes(), Totals: metric.Set{}}, End: &model.End{}, CPU: []model.Timed{samples("main:1", 100, 0)}}
		change(c)
		if got := Subject(c).Caveats; !strings.Contains(strings.Join(got, ""), want) || len(got) != min(len(want), 1) {
			t.Errorf("caveats = %q, want one with %q", got, want)
		}
	}
}

// A program that turned sampling off early has its first lines sampled and no others.
func TestFewSamplesDoNotPayForAllOfTheGC(t *testing.T) {
	c := &model.Capture{Info: model.Info{Probes: model.Probes(), Totals: metric.Set{}}, End: new(model.End)}
	c.Totals.Count(metric.AllocBytes, 100<<20)
	c.Allocs = []model.Alloc{{Sample: model.Sample{Stack: stack("mallocgc main:1")}, Bytes: 1 << 20, Objects: 1}}
	c.CPU = []model.Timed{{Sample: model.Sample{Stack: stack("gcDrain gcBgMarkWorker")}, Count: 250, Nanos: 1e9}}
	s := Subject(c)
	if share := s.SitesOf(report.LineSite)[0].Values[metric.TollShare]; math.Abs(share-0.01) > 1e-9 || !strings.Contains(strings.Join(s.Caveats, " "), "Little or none") {
		t.Errorf("the line with a hundredth of the bytes pays %v; caveats %q", share, s.Caveats)
	}
}

func TestZeroingAndCopyingForGrowth(t *testing.T) {
	const zero, move = "memclrNoHeapPointers", "memmove"
	for _, c := range []struct {
		leaf, caller string
		want         metric.Name
	}{
		{zero, "bytes.growSlice", metric.TollAlloc},
		{move, "bytes.growSlice", metric.TollAlloc},
		{move, "strings.(*Builder).grow", metric.TollAlloc},
		{zero, "slices.Grow[go.shape.[]uint8,go.shape.uint8]", metric.TollAlloc},
		{zero, "slices.Insert[...]", metric.TollAlloc},
		{move, "io.ReadAll", metric.TollAlloc},
		{move, "example.com/ring.(*Ring[...]).growBuffer", metric.TollAlloc},
		{move, "slices.Insert[...]", metric.OwnCPU},
		{move, "bytes.(*Buffer).grow", metric.OwnCPU},
		{move, "bytes.(*Buffer).Write", metric.OwnCPU},
		{zero, "example.com/plant.growth", metric.OwnCPU},
		{"memhash", "example.com/table.grow", metric.OwnCPU},
	} {
		s := slices.Insert(stack(c.leaf+" main:1"), 1, model.Frame{Function: c.caller, File: "lib/x.go"})
		if got := NewClassifier(new(model.Capture))(s); got != c.want {
			t.Errorf("%s in %s: %s, want %s", c.leaf, c.caller, got, c.want)
		}
	}
}

func probed(cpu float64, rows ...model.Timed) *model.Capture {
	c := &model.Capture{Info: model.Info{Probes: model.Probes(), Totals: metric.Set{}}, End: new(model.End), CPU: rows}
	c.Totals.Put(metric.ProcessCPU, cpu, metric.Counted)
	return c
}

func TestUnsampledTimeIsSaidAndAllowedFor(t *testing.T) {
	s := Subject(probed(10, samples("main:1", 430, 0), samples("schedule mcall", 40, 0)))
	if share := s.Metrics[metric.TollShare]; share.Value+share.Margin < 0.57 || !strings.Contains(s.Caveats[0], "only 47%") {
		t.Errorf("toll.share = %+v, and may be 57%%; caveats %q", share, s.Caveats)
	}
}

func TestMonitorIsBilledButIsNoSample(t *testing.T) {
	monitor := model.Timed{Sample: model.Sample{Stack: stack("sysmon")}, Nanos: 1e9}
	c := probed(4, samples("main:1", 300, 0), monitor)
	c.Resumes = []model.Timed{samples("chanrecv main:1", 128, 0)}
	s := Subject(c)
	if s.Metrics.Of(metric.TollScheduler) != 1 || s.Metrics.Of(metric.CPUSamples) != 300 || len(s.Caveats) > 0 {
		t.Errorf("metrics %v, caveats %q", s.Metrics, s.Caveats)
	}
	if toll := s.Sites[0].Values[metric.TollTotal]; toll != 0 {
		t.Errorf("a line pays %v s for the monitor", toll)
	}
	if Subject(probed(1, monitor)).Metrics.Has(metric.TollShare) {
		t.Error("there is a bill without any sample")
	}
}

func TestOneHeavySampleIsOneSample(t *testing.T) {
	heavy := model.Timed{Sample: model.Sample{Stack: stack("schedule mcall")}, Count: 1, Nanos: 1e9}
	if share := Subject(probed(2, samples("main:1", 100, 0), heavy)).Metrics[metric.TollShare]; share.Margin < 0.3 {
		t.Errorf("toll.share = %+v, though it rests on one sample", share)
	}
}

func TestLowerBounds(t *testing.T) {
	for name, c := range map[string]struct {
		end            model.End
		objects, pools bool
	}{
		"exited":                  {end: model.End{Status: new(0), Flushed: new(true)}},
		"killed":                  {end: model.End{Status: new(137), Signal: "killed", Flushed: new(false)}, objects: true},
		"broken pipe":             {end: model.End{Status: new(141), Signal: "broken pipe", Flushed: new(true)}},
		"older, broken pipe":      {end: model.End{Status: new(141), Signal: "broken pipe"}, objects: true},
		"older, interrupted":      {end: model.End{Status: new(130), Signal: "interrupt"}},
		"older, with status 137":  {end: model.End{Status: new(137)}},
		"older, and left running": {end: model.End{Running: true}, objects: true},
		"tables full":             {end: model.End{LostEvents: 1}, pools: true},
	} {
		capture := probed(1)
		capture.End = &c.end
		capture.Totals.Count(metric.AllocObjects, 7)
		m := Subject(capture).Metrics
		if m[metric.AllocObjects].AtLeast != c.objects || m[metric.PoolGets].AtLeast != c.pools {
			t.Errorf("%s: objects %+v, Gets %+v", name, m[metric.AllocObjects], m[metric.PoolGets])
		}
	}
}
