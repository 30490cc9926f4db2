package bill

import (
	"fmt"
	"math"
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
		"pool probe does not fit": func(c *model.Capture) { c.Probes = c.Probes[:len(c.Probes)-2] },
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
