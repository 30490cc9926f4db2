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
	var samples, nanos float64
	for _, s := range b.CPU {
		samples += float64(s.Count)
		nanos += float64(s.Nanos)
	}
	metrics := b.subject.Metrics
	if b.Has(model.ProbeCPU) {
		metrics.Put(metric.CPUSamples, samples, metric.Counted)
	}
	if nanos == 0 {
		return
	}
	if metrics.Of(metric.ProcessCPU) == 0 {
		metrics.Put(metric.ProcessCPU, nanos/1e9, metric.Sampled)
	}
	cpu := metrics.Of(metric.ProcessCPU)

	parts, unowned := map[metric.Name]float64{}, map[metric.Name]float64{}
	var unownedHandoffs float64
	partOf := NewClassifier(b.Capture)
	for _, s := range b.CPU {
		part, seconds := partOf(s.Stack), cpu*float64(s.Nanos)/nanos
		parts[part] += seconds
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
	b.shareOutGC(unowned)
	b.shareOutScheduler(unowned[metric.TollScheduler], unownedHandoffs)

	sampled := func(name metric.Name, seconds, scale float64) {
		metrics[name] = metric.Value{Value: seconds / cpu * scale, Unit: name.Unit(), Basis: metric.Sampled, Margin: shareMargin(seconds/cpu, samples) * scale}
	}
	var toll float64
	for _, part := range metric.Parts() {
		sampled(part, parts[part], cpu)
		toll += parts[part]
	}
	toll = min(toll, cpu) // against rounding
	sampled(metric.TollTotal, toll, cpu)
	sampled(metric.TollShare, toll, 1)
	sampled(metric.OwnCPU, parts[metric.OwnCPU], cpu)
	sampled(metric.OwnShare, parts[metric.OwnCPU], 1)
	sampled(metric.ProbeCPU, parts[metric.ProbeCPU], cpu)
	for _, line := range b.subject.SitesOf(report.LineSite) {
		sumLine(line, cpu, samples)
	}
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

func sumLine(line *report.Site, cpu, samples float64) {
	line.Add(metric.TollTotal, 0, metric.Sampled)
	for _, part := range metric.Parts() {
		if seconds, ok := line.Values[part]; ok {
			line.Add(metric.TollTotal, seconds, line.Basis[part])
		}
	}
	line.Add(metric.OwnCPU, 0, metric.Sampled)
	for share, seconds := range map[metric.Name]metric.Name{metric.TollShare: metric.TollTotal, metric.OwnShare: metric.OwnCPU} {
		line.Add(share, line.Values[seconds]/cpu, line.Basis[seconds])
		line.Margins[share] = shareMargin(line.Values[share], samples)
	}
}

// A claim is a line's weight in sharing out a cost. A nil line stands for code that is not the user's.
type claim struct {
	line   *report.Site
	weight float64
}

func shareOut(part metric.Name, seconds float64, claims []claim) {
	var sum float64
	for _, c := range claims {
		sum += c.weight
	}
	for _, c := range claims {
		if seconds > 0 && c.weight > 0 {
			add(part, seconds*c.weight/sum, metric.Modelled, c.line)
		}
	}
}

// shareOutGC charges background marking and sweeping to what makes cycles
// happen: forced cycles to the lines that forced them, and the rest to lines
// by the bytes that they allocated.
func (b *biller) shareOutGC(unowned map[metric.Name]float64) {
	var byBytes []claim
	for _, a := range b.Allocs {
		byBytes = append(byBytes, claim{b.payer(a.Sample), float64(a.Bytes)})
	}
	byBytes = append(byBytes, claim{weight: unsampled(b.Capture)})
	byCalls, forced := b.claims(b.ForcedGCs), ForcedShare(b.Cycles)
	for _, part := range backgroundParts() {
		shareOut(part, unowned[part]*forced, byCalls)
		shareOut(part, unowned[part]*(1-forced), byBytes)
	}
}

// ForcedShare returns the share of the GC's time that went to forced cycles.
func ForcedShare(cycles []model.Cycle) float64 {
	var forced, all float64
	for _, c := range cycles {
		cost := float64(c.Cost())
		if all += cost; c.Forced {
			forced += cost
		}
	}
	if all == 0 {
		return 0
	}
	return forced / all
}

// shareOutScheduler charges the scheduler's time between goroutines to the
// lines at which they stopped, by their switches; and that of hand-offs to the
// lines that waited.
func (b *biller) shareOutScheduler(switching, handingOff float64) {
	shareOut(metric.TollScheduler, switching, b.claims(b.Resumes))
	shareOut(metric.TollScheduler, handingOff, b.claims(b.Handoffs))
}

// waiter is payer for a line at which a goroutine chose to wait.
func (b *biller) waiter(s model.Sample) *report.Site {
	if wasStopped(s.Stack) {
		return nil
	}
	return b.payer(s)
}

// claims weighs lines by their counts of some events.
func (b *biller) claims(events []model.Timed) (claims []claim) {
	for _, e := range events {
		claims = append(claims, claim{b.waiter(e.Sample), float64(e.Count)})
	}
	return claims
}
