package text

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

// load writes what a server's load was, and what each request cost.
func (p *subjectPage) load() {
	requests := p.Metrics.Of(metric.LoadRequests)
	if requests == 0 {
		return
	}
	var failed, latency, pace string
	if p.Metrics.Of(metric.LoadErrors) > 0 {
		failed = p.value(metric.LoadErrors) + " failed"
	}
	if p.Metrics.Has(metric.LoadP50) {
		latency = "latency " + p.value(metric.LoadP50) + " median, " + p.value(metric.LoadP99) + " p99, " + p.value(metric.LoadMax) + " at most"
	}
	p.line("Load         %s", join("   ", p.value(metric.LoadRequests)+" requests", failed, p.value(metric.LoadRate), latency))

	each := func(name metric.Name, noun string) string {
		v, known := p.Metrics[name]
		if !known || v.Value < requests/100 && v.Unit == metric.Count {
			return ""
		}
		figure := unit.Figure(v.Value/requests, v.Unit, metric.Weaker(v.Basis, p.Metrics[metric.LoadRequests].Basis))
		if v.Unit == metric.Count {
			return unit.Plural(figure, noun)
		}
		return join(" ", figure, noun)
	}
	p.line("Per request  %s", join("   ", each(metric.ProcessCPU, "CPU"), join(" in ", each(metric.AllocBytes, ""), each(metric.AllocObjects, "object")),
		each(metric.GoroutineCreated, "goroutine"), each(metric.StackGrowths, "stack growth")))
	if p.Metrics.Has(metric.LoadRequestsPerGC) && p.Metrics.Has(metric.ProcessWall) {
		pace = unit.Seconds(p.Metrics.Of(metric.ProcessWall) / p.Metrics.Of(metric.GCCycles))
		p.line("Collection   every %s requests, or %s", p.value(metric.LoadRequestsPerGC), pace)
	}
}
