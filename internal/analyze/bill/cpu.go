package bill

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// addCPU sorts the samples into parts and charges them to lines. Samples give
// only the shares; the seconds are those shares of the CPU time that the
// operating system counted.
func (b *biller) addCPU() {
	sampling := samplingOf(b.Capture)
	metrics := b.subject.Metrics
	if b.Has(model.ProbeCPU) {
		metrics.Put(metric.CPUSamples, sampling.samples, metric.Counted)
	}
	if sampling.samples <= 0 || sampling.nanos <= 0 {
		return
	}
	if metrics.Of(metric.ProcessCPU) == 0 {
		metrics.Put(metric.ProcessCPU, sampling.nanos/1e9, metric.Sampled)
	}
	cpu := metrics.Of(metric.ProcessCPU)
	parts := b.chargeLines(cpu, sampling.nanos)

	// put sets a metric in seconds if whole is the CPU time, or as a share if whole is 1.
	put := func(name metric.Name, seconds, whole float64) {
		share := seconds / cpu
		margin := shareMargin(share, sampling.effective)
		metrics[name] = metric.Value{Value: share * whole, Unit: name.Unit(), Basis: metric.Sampled, Margin: margin * whole}
	}
	var toll float64
	for _, part := range metric.Parts() {
		put(part, parts[part], cpu)
		toll += parts[part]
	}
	toll = min(toll, cpu) // against rounding
	put(metric.TollTotal, toll, cpu)
	put(metric.TollShare, toll, 1)
	put(metric.OwnCPU, parts[metric.OwnCPU], cpu)
	put(metric.OwnShare, parts[metric.OwnCPU], 1)
	put(metric.ProbeCPU, parts[metric.ProbeCPU], cpu)
	for _, name := range []metric.Name{metric.TollTotal, metric.OwnCPU} {
		metrics[name] = sampling.widen(metrics[name], cpu)
	}
	for _, name := range []metric.Name{metric.TollShare, metric.OwnShare} {
		metrics[name] = sampling.widen(metrics[name], 1)
	}
	for _, line := range b.subject.SitesOf(report.LineSite) {
		sumLine(line, cpu, sampling.effective)
	}
}

// chargeLines charges each sample to a line and to functions, and returns the seconds of each part.
// The samples' nanos are scaled so as to add up to cpu seconds.
func (b *biller) chargeLines(cpu, nanos float64) (parts map[metric.Name]float64) {
	parts = map[metric.Name]float64{}
	unowned := map[metric.Name]float64{} // spent away from the program's goroutines
	var unownedHandoffs float64
	var own []work
	partOf := NewClassifier(b.Capture)
	for _, s := range b.CPU {
		part, seconds := partOf(s.Stack), cpu*float64(s.Nanos)/nanos
		parts[part] += seconds
		if part == metric.OwnCPU {
			own = append(own, newWork(s.Stack, seconds))
		}
		if part == metric.ProbeCPU || part == metric.TollScheduler && inPreemption(s.Stack) {
			continue
		}
		switch line := b.cpuPayer(part, s.Sample); {
		case line != nil:
			line.Add(part, seconds, metric.Sampled)
		case part == metric.TollScheduler && isHandoff(s.Stack):
			unownedHandoffs += seconds
		case s.Go == 0 || b.goSites[s.Go] == nil || b.goSites[s.Go].Owner == model.OwnerRuntime || isGC(part):
			unowned[part] += seconds
		}
		if part == metric.TollStack {
			add(part, seconds, metric.Sampled, b.goroutineSite(s.Go))
		}
	}
	b.addFunctions(own)
	b.shareOutGC(unowned)
	b.shareOutScheduler(unowned[metric.TollScheduler], unownedHandoffs)
	return parts
}

func (b *biller) cpuPayer(part metric.Name, s model.Sample) *report.Site {
	if part == metric.TollStack {
		return b.stackPayer(s)
	}
	return b.payer(s)
}

func isGC(part metric.Name) bool { return slices.Contains(backgroundParts(), part) }

func backgroundParts() []metric.Name {
	return []metric.Name{metric.TollGCMark, metric.TollGCIdle, metric.TollGCSweep}
}

// sumLine gives a line its total toll, and its shares of the CPU time.
func sumLine(line *report.Site, cpu, samples float64) {
	line.Add(metric.TollTotal, 0, metric.Sampled)
	for _, part := range metric.Parts() {
		if seconds, ok := line.Values[part]; ok {
			line.Add(metric.TollTotal, seconds, line.Basis[part])
		}
	}
	line.Add(metric.OwnCPU, 0, metric.Sampled)
	addShare := func(share, seconds metric.Name) {
		line.Add(share, line.Values[seconds]/cpu, line.Basis[seconds])
		line.Margins[share] = shareMargin(line.Values[share], samples)
	}
	addShare(metric.TollShare, metric.TollTotal)
	addShare(metric.OwnShare, metric.OwnCPU)
}
