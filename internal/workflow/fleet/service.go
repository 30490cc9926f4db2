package fleet

import (
	"fmt"
	"math"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// mostGCShare bounds an estimate of the GC's part of a process's CPU. Under the runtime's limiter it is about that.
const mostGCShare = 0.5

// A service is the figures of one group of instances, and what they come to.
type service struct {
	report.Service
	window  float64 // seconds
	figures map[figure]float64
	notes   []string
}

func (s *service) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *service) has(figures ...figure) bool {
	for _, f := range figures {
		if _, ok := s.figures[f]; !ok {
			return false
		}
	}
	return true
}

func (s *service) assess() *report.Service {
	s.Instances = int(s.figures[instances])
	for name, f := range map[metric.Name]figure{metric.GCLive: liveHeap, metric.GoroutineAlive: goroutines, metric.StackBytes: stacks, metric.ProcessRSS: resident} {
		if s.has(f) {
			s.Metrics.Put(name, s.figures[f], metric.Sampled)
		}
	}
	for name, f := range map[metric.Name]figure{metric.AllocBytes: allocated, metric.GCCycles: cycles, metric.ProcessCPU: cpu} {
		if s.has(f) {
			s.Metrics.Put(name, s.figures[f], metric.Counted)
		}
	}
	s.addGCCPU()

	seconds, running, basis := s.coverage()
	for rate, total := range map[metric.Name]metric.Name{metric.AllocRate: metric.AllocBytes, metric.GCCores: metric.GCCPU, metric.ProcessCores: metric.ProcessCPU} {
		if v, ok := s.Metrics[total]; ok {
			s.Metrics.Put(rate, v.Value/seconds*running, metric.Weaker(v.Basis, basis))
		}
	}
	if gc, ok := s.Metrics[metric.GCCPU]; ok && s.figures[cpu] > 0 {
		s.Metrics.Put(metric.GCCoresShare, gc.Value/s.figures[cpu], gc.Basis)
	}
	if s.has(allocated, cycles, goal) && s.Metrics.Has(metric.GCCPU) {
		s.recommend(seconds, running)
	} else {
		s.note("series are missing, or have under two samples in the window, so no setting is recommended. Lengthen --window, or keep all of go_memstats_* and go_gc_duration_seconds.")
	}
	return &s.Service
}

// coverage returns the seconds that the counters cover, over all instances,
// and the number of instances that the service's rates are to be for.
func (s *service) coverage() (seconds, running float64, basis metric.Basis) {
	now, covered := s.figures[instances], s.figures[instanceSeconds]
	switch {
	case covered > 0 && covered < 0.9*now*s.window:
		s.note("the samples cover only part of the window, so rates are from that part, for the instances that run now.")
		return covered, now, metric.Sampled
	case covered > 1.1*now*s.window: // it has shrunk
		return covered, covered / s.window, metric.Counted
	}
	return now * s.window, now, metric.Counted
}

// addGCCPU takes the runtime's own figure where it is exported, and otherwise prices each cycle.
func (s *service) addGCCPU() {
	f := s.figures
	seconds, basis := f[gcCPU], metric.Counted
	switch {
	case s.has(gcCPU) && f[timedCycles] >= 0.999*f[cycles]:
	case s.has(gcCPU) && f[timedCycles] > 0:
		seconds, basis = seconds*f[cycles]/f[timedCycles], metric.Modelled
		s.note("only some instances export their GC CPU; the others' cycles are taken to cost the same.")
	case s.has(cycles, liveObjects):
		seconds, basis = f[cycles]*pacer.CycleCost(f[liveObjects], f[goroutines]), metric.Modelled
		if s.has(cpu) {
			seconds = min(seconds, mostGCShare*f[cpu])
		}
		s.note("GC cores are modelled from cycles and heap objects, and may be off by a factor of two or more. For counted ones, export runtime/metrics with client_golang's WithGoCollectorRuntimeMetrics(MetricsAll).")
	default:
		return
	}
	if s.has(cpu) && seconds > f[cpu] {
		seconds, basis = mostGCShare*f[cpu], metric.Modelled
		s.note("the GC's clocks show more than the process's CPU, as on a throttled or busy host, so GC is taken as half of that CPU.")
	}
	s.Metrics.Put(metric.GCCPU, seconds, basis)
}

// recommend models the mean instance as a steady one.
func (s *service) recommend(seconds, running float64) {
	f := s.figures
	setting := s.setting()
	steady := pacer.Steady{
		Setting: setting, Marked: s.marked(setting), Goal: f[goal], Stacks: f[stacks], RSS: f[resident],
		Allocated: f[allocated] / seconds, Cycles: f[cycles] / seconds, GCCPU: s.Metrics.Of(metric.GCCPU) / seconds, CPU: f[cpu] / seconds,
	}
	if !s.has(liveHeap) {
		s.Metrics.Put(metric.GCLive, math.Round(steady.Marked), metric.Modelled)
	}
	s.Current = &report.Setting{GOGC: setting.GOGC(), GOMEMLIMIT: setting.GOMEMLIMIT(), Metrics: metric.Set{}}
	if setting == (pacer.Setting{Percent: pacer.Off}) {
		s.note("the GC is off, so no setting is recommended.")
		return
	}

	advice := steady.Model().Recommend(0)
	if advice.Observed.Tight {
		s.note("GOMEMLIMIT is near the live heap, so cycles run back to back. The recommended limit needs a container with room for it.")
	}
	after := metric.Set{}
	// The saving is marking's alone, so that it and the cores left add up to the cores now.
	saved := (advice.Observed.GCCPU.Value - advice.GCCPU.Value) * running
	after.Put(metric.GCCoresSaved, saved, metric.Modelled)
	after.Put(metric.GCCores, s.Metrics.Of(metric.GCCores)-saved, metric.Modelled)
	if s.has(resident) {
		after.Put(metric.ProcessRSS, math.Round(f[resident]+advice.RSS.Value-advice.Observed.RSS.Value), metric.Modelled)
	}
	s.Recommended = &report.Setting{GOGC: advice.GOGC(), GOMEMLIMIT: advice.GOMEMLIMIT(), Metrics: after}
}

// setting returns what the series say, or else suggest.
func (s *service) setting() (setting pacer.Setting) {
	f := s.figures
	if f[limit] < 1<<62 { // no limit is exported as the largest int64
		setting.Limit = int64(f[limit])
	}
	switch known := s.has(lowestPercent) && f[lowestPercent] == f[highestPercent]; {
	case known && f[lowestPercent] > math.MaxInt32: // off is -1, exported without its sign
		setting.Percent = pacer.Off
	case known:
		setting.Percent = int(f[lowestPercent])
	case s.has(lowestPercent):
		s.note("its instances differ in GOGC, so figures are of their mean. Tell them apart with --by.")
		fallthrough
	default:
		if setting.Percent, s.Inferred = 100, true; s.has(liveHeap) || s.has(heapInUse) {
			setting.Percent = pacer.PercentFor(f[goal], s.trough(), f[stacks])
		}
		s.note("GOGC is inferred from the heap, and a GOMEMLIMIT would go unseen. client_golang 1.20 and later export both.")
	}
	return setting
}

// marked returns the live heap. The goal tells it better than the heap in use does, if GOGC alone set the goal.
func (s *service) marked(setting pacer.Setting) float64 {
	f := s.figures
	marked, ok := pacer.MarkedFor(f[goal], f[stacks], setting.Percent)
	limited := setting.Limit > 0 && f[goal]+f[stacks] > 0.7*float64(setting.Limit)
	if s.has(liveHeap) || s.has(heapInUse) && (!ok || limited) {
		return s.trough()
	}
	return marked
}

// trough returns the live heap if it is exported. Otherwise, as the heap in use
// is a sawtooth, it is the mean less half of what is allocated between cycles.
func (s *service) trough() float64 {
	f := s.figures
	if s.has(liveHeap) {
		return f[liveHeap]
	}
	return max(f[heapInUse]-f[allocated]/max(f[cycles], 1)/2, f[heapInUse]/20)
}
