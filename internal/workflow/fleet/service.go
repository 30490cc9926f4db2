package fleet

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	prom "github.com/prometheus/common/model"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// mostGCShare bounds an estimate of the GC's part of a process's CPU. Under the runtime's limiter it is about that.
const mostGCShare = 0.5

// A service is the figures of one group of instances, and the row of the report that they come to.
type service struct {
	report.Service
	library library // that the figures are from
	partial bool    // another library has a different number of its instances
	window  float64 // seconds
	figures map[figure]float64
	notes   []string
}

func newService(l library, o Options, labels prom.Metric) *service {
	s := &service{library: l, window: o.Window.Seconds(), figures: map[figure]float64{}}
	s.Labels, s.Metrics = map[string]string{}, metric.Set{}
	for name, value := range labels {
		s.Labels[string(name)] = string(value)
	}
	var parts []string
	for _, name := range o.By {
		parts = append(parts, cmp.Or(s.Labels[name], "(no "+name+")"))
	}
	s.Name = strings.Join(parts, "/")
	return s
}

// set keeps a figure, unless it cannot be right.
func (s *service) set(f figure, value float64) {
	if value >= 0 && !math.IsInf(value, 0) {
		s.figures[f] = value
	} else {
		s.note("a sample of %s is NaN, infinite or negative, so what rests on it is left out.", f)
	}
}

// note adds a remark that is to follow the service's name.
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

// put gives the service a metric, if it has the figure for it.
func (s *service) put(name metric.Name, f figure, basis metric.Basis) {
	if s.has(f) {
		s.Metrics.Put(name, s.figures[f], basis)
	}
}

// nearlyAll is the share of a total that is taken as the whole of it, as two queries round differently.
const nearlyAll = 0.999

// assess works out the service's row.
func (s *service) assess() *report.Service {
	f := s.figures
	s.Instances = int(f[instances])
	if s.partial {
		s.note("not all of its instances export the same metrics. The figures are of those with %s.", s.library.name)
	}
	if s.library.optionalCycles && f[countedAllocation] < nearlyAll*f[allocated] {
		delete(f, cycles) // they are of some instances only
	}
	s.put(metric.AllocBytes, allocated, metric.Counted)
	s.put(metric.GCCycles, cycles, metric.Counted)
	s.put(metric.ProcessCPU, cpu, metric.Counted)
	s.put(metric.GoroutineAlive, goroutines, metric.Sampled)
	s.put(metric.StackBytes, stacks, metric.Sampled)
	s.put(metric.ProcessRSS, resident, metric.Sampled)
	s.put(metric.GCLive, lowestHeap, metric.Modelled)
	s.put(metric.GCLive, liveHeap, metric.Sampled)
	s.modelCycles()
	s.addGCCPU()

	seconds, running, basis := s.coverage()
	for rate, total := range map[metric.Name]metric.Name{
		metric.AllocRate: metric.AllocBytes, metric.GCCores: metric.GCCPU, metric.ProcessCores: metric.ProcessCPU,
	} {
		if v, ok := s.Metrics[total]; ok {
			s.Metrics.Put(rate, v.Value/seconds*running, metric.Weaker(v.Basis, basis))
		}
	}
	if gc, ok := s.Metrics[metric.GCCPU]; ok && f[cpu] > 0 {
		s.Metrics.Put(metric.GCCoresShare, gc.Value/f[cpu], gc.Basis)
	}
	if s.has(allocated, cycles, goal) && s.Metrics.Has(metric.GCCPU) {
		s.recommend(seconds, running)
	} else {
		s.note("series are missing, or have under two samples in the window, so no setting is recommended. %s.",
			s.library.forSetting)
	}
	return &s.Service
}

// coverage returns the seconds that the counters cover, over all instances,
// and the number of instances that the service's rates are to be for.
func (s *service) coverage() (seconds, running float64, basis metric.Basis) {
	now, covered := s.figures[instances], s.figures[instanceSeconds]
	switch {
	case covered > 0 && covered < 0.9*now*s.window:
		s.note("the samples cover only part of the window, " +
			"so rates are from that part, for the instances that run now.")
		return covered, now, metric.Sampled
	case covered > 1.1*now*s.window: // it has shrunk
		return covered, covered / s.window, metric.Counted
	}
	return now * s.window, now, metric.Counted
}

// modelCycles works out cycles that are not exported: each comes when the heap has grown from what is live to its goal.
// That takes a goal that GOGC set, as only such a one tells what is live.
func (s *service) modelCycles() {
	f := s.figures
	setting, known := s.exportedSetting()
	if s.has(cycles) || !s.has(allocated, goal) || !known || setting.Percent <= 0 || s.limited(setting) {
		return
	}
	marked, _ := pacer.MarkedFor(f[goal], f[stacks], setting.Percent)
	s.set(cycles, f[allocated]/(f[goal]-marked))
	s.put(metric.GCCycles, cycles, metric.Modelled)
}

// timedShare returns the part of the service's work that was done by instances that export their GC CPU.
func (s *service) timedShare() float64 {
	part, whole := s.figures[timedCycles], s.figures[cycles]
	if s.library.optionalCycles {
		part, whole = s.figures[timedAllocation], s.figures[allocated]
	}
	if part >= nearlyAll*whole {
		return 1
	}
	return part / whole
}

// addGCCPU takes the runtime's own figure where it is exported, and otherwise prices each cycle.
func (s *service) addGCCPU() {
	f := s.figures
	priced := func(objects float64) float64 {
		seconds := f[cycles] * pacer.CycleCost(objects, f[goroutines])
		if s.has(cpu) {
			return min(seconds, mostGCShare*f[cpu])
		}
		return seconds
	}
	seconds, basis := f[gcCPU], metric.Modelled
	switch timed := s.timedShare(); {
	case s.has(gcCPU) && timed == 1:
		basis = metric.Counted
	case s.has(gcCPU) && timed > 0:
		seconds /= timed
		s.note("only some instances export their GC CPU; the others' cycles are taken to cost the same.")
	case s.has(cycles, liveObjects):
		seconds = priced(f[liveObjects])
		s.note("GC cores are modelled from cycles and heap objects, and may be off by a factor of two or more. "+
			"For counted ones, %s.", s.library.forGCCPU)
	case s.has(cycles, goal, allocations) && f[allocated] > 0:
		setting, _ := s.exportedSetting()
		seconds = priced(s.marked(setting) * f[allocations] / f[allocated])
		s.note("GC cores are modelled as if live objects were of the mean size of all that are allocated, "+
			"and are far off where they are not. For counted ones, %s.", s.library.forGCCPU)
	default:
		return
	}
	if s.has(cpu) && seconds > f[cpu] {
		seconds, basis = mostGCShare*f[cpu], metric.Modelled
		s.note("the GC's clocks show more than the process's CPU, as on a throttled or busy host, " +
			"so GC is taken as half of that CPU.")
	}
	s.Metrics.Put(metric.GCCPU, seconds, basis)
}

// recommend models the mean instance as a steady one.
func (s *service) recommend(seconds, running float64) {
	f := s.figures
	setting := s.setting()
	steady := pacer.Steady{
		Setting: setting, Marked: s.marked(setting), Goal: f[goal], Stacks: f[stacks], RSS: f[resident],
		Allocated: f[allocated] / seconds, Cycles: f[cycles] / seconds,
		GCCPU: s.Metrics.Of(metric.GCCPU) / seconds, CPU: f[cpu] / seconds,
	}
	if !s.has(liveHeap) {
		s.Metrics.Put(metric.GCLive, math.Round(steady.Marked), metric.Modelled)
	}
	if f[lowestLimit] != f[highestLimit] {
		s.note("its instances differ in GOMEMLIMIT, so no one setting is recommended. Tell them apart with --by or --selector.")
		return
	}
	s.Current = &report.Setting{GOGC: setting.GOGC(), GOMEMLIMIT: setting.GOMEMLIMIT(), Metrics: metric.Set{}}
	if setting == (pacer.Setting{Percent: pacer.Off}) {
		s.note("the GC is off, so no setting is recommended.")
		return
	}

	advice := steady.Model().Recommend(0)
	if advice.Observed.Tight {
		s.note("GOMEMLIMIT is near the live heap, so cycles run back to back. " +
			"The recommended limit needs a container with room for it.")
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

// exportedSetting returns the setting that the series give, with the lowest of the instances' limits.
// It reports whether they all have that GOGC.
func (s *service) exportedSetting() (setting pacer.Setting, known bool) {
	f := s.figures
	if f[lowestLimit] < noLimit {
		setting.Limit = int64(f[lowestLimit])
	}
	if !s.has(lowestPercent) || f[lowestPercent] != f[highestPercent] {
		return setting, false
	}
	setting.Percent = pacer.Off // which is -1, exported without its sign
	if f[lowestPercent] <= math.MaxInt32 {
		setting.Percent = int(f[lowestPercent])
	}
	return setting, true
}

// setting returns what the series give, with a GOGC inferred from the heap if they give none or several.
func (s *service) setting() pacer.Setting {
	setting, known := s.exportedSetting()
	if known {
		return setting
	}
	s.Inferred = true
	setting.Percent = 100
	if s.has(liveHeap) || s.has(heapInUse) || s.library.optionalCycles {
		setting.Percent = pacer.PercentFor(s.figures[goal], s.trough(), s.figures[stacks])
	}
	if s.has(lowestPercent) {
		s.note("its instances differ in GOGC, so figures are of their mean. Tell them apart with --by.")
	} else {
		s.note("GOGC is inferred from the heap, and a GOMEMLIMIT would go unseen. client_golang 1.20 and later export both.")
	}
	return setting
}

// limited reports whether the heap goal is so near a setting's limit that the limit may have set it.
func (s *service) limited(setting pacer.Setting) bool {
	return setting.Limit > 0 && s.figures[goal]+s.figures[stacks] > 0.7*float64(setting.Limit)
}

// marked returns the live heap. The goal tells it better than the heap in use does, if GOGC alone set the goal.
func (s *service) marked(setting pacer.Setting) float64 {
	marked, ok := pacer.MarkedFor(s.figures[goal], s.figures[stacks], setting.Percent)
	if s.has(liveHeap) || !ok || s.limited(setting) {
		return s.trough()
	}
	return marked
}

// trough returns the live heap if it is exported, and otherwise the low point of the heap's
// sawtooth. The heap rises from there to its goal by what is allocated between two cycles.
func (s *service) trough() float64 {
	f := s.figures
	rise := f[allocated] / max(f[cycles], 1)
	switch {
	case s.has(liveHeap):
		return f[liveHeap]
	case s.has(heapInUse):
		return max(f[heapInUse]-rise/2, f[heapInUse]/20)
	}
	return max(f[goal]-rise, f[goal]/20)
}
