package rule

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// What rules may lack, each as the way to get it.

const withProbes = "it needs probes: give `gotoll run` the program's package"

func needs(probe model.Probe, more ...func(*evidence) string) func(*evidence) string {
	return func(e *evidence) string {
		if !e.Has(probe) {
			return withProbes
		}
		return first(e, more)
	}
}

func all(checks ...func(*evidence) string) func(*evidence) string {
	return func(e *evidence) string { return first(e, checks) }
}

func first(e *evidence, checks []func(*evidence) string) string {
	for _, lacks := range checks {
		if reason := lacks(e); reason != "" {
			return reason
		}
	}
	return ""
}

func needsCPU(e *evidence) string {
	switch {
	case !e.Has(model.ProbeCPU):
		return "it needs CPU samples: use `gotoll run` on the program's package, or add a CPU profile"
	case e.m.Of(metric.CPUSamples) < fewSamples:
		return "the run was too short: give it a second of CPU or more"
	}
	return ""
}

// needsSites is for rules that can go by bytes when there are no CPU samples.
func needsSites(e *evidence) string {
	switch {
	case e.Has(model.ProbeCPU):
		return needsCPU(e)
	case !e.Has(model.ProbeAlloc):
		return "it needs call stacks: use `gotoll run` on the program's package, or add a heap profile"
	}
	return ""
}

func needsSource(e *evidence) string {
	for _, at := range NeedFacts(e.subject) {
		if source := e.sources[at.Position()]; source == nil || source.Facts == nil {
			return "it needs the source, type-checked: give `gotoll run` the program's package, without --no-source"
		}
	}
	if !e.hasCPU() {
		return withProbes
	}
	return ""
}

func needsCycles(e *evidence) string {
	if !e.m.Has(metric.GCCycles) || len(e.Cycles) == 0 && e.m.Of(metric.GCCycles) > 0 {
		return "it needs each GC cycle: use `gotoll run`, or add a log made with GODEBUG=gctrace=1"
	}
	return ""
}
