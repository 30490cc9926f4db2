package bill

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// goroutineSite returns the site for a go statement's id, or nil for the runtime's own.
func (b *biller) goroutineSite(id int64) *report.Site {
	g := b.goSites[id]
	if g == nil || g.Owner == model.OwnerRuntime || len(g.Stack) == 0 {
		return nil
	}
	var apart int64 // the main goroutine's line may hold a go statement too
	if g.Owner == model.OwnerMain {
		apart = -1
	}
	s := b.site(report.GoroutineSite, g.Stack[0], g.Stack, apart)
	s.Name = g.Owner
	s.Unplaced = g.Unplaced > 0
	s.StartUnknown = g.Unplaced == model.StartUnknown
	return s
}

// addGoroutines makes a site of each go statement.
func (b *biller) addGoroutines() {
	if b.Has(model.ProbeGoroutine) {
		b.startTotals(metric.GoroutineCreated)
	}
	if b.Has(model.ProbeSched) {
		b.startTotals(metric.SchedSwitches)
	}
	for _, g := range b.Goroutines {
		s, line := b.goroutineSite(g.ID), b.line(b.starter(g.ID))
		if b.Has(model.ProbeSched) {
			b.total(metric.SchedSwitches, float64(g.Switches))
			count(metric.SchedSwitches, g.Switches, s)
		}
		if s == nil {
			continue
		}
		b.total(metric.GoroutineCreated, float64(g.Created))
		count(metric.GoroutineCreated, g.Created, s, line)
		if b.Kind != model.Benchmark {
			count(metric.GoroutineAlive, g.Alive, s)
		}
		if g.Peak > 0 {
			// The probe keeps one peak for each site, unless it could not tell which frame is the user's.
			basis := metric.Counted
			if _, again := s.Values[metric.GoroutinePeak]; again {
				basis = metric.Modelled
			}
			s.Add(metric.GoroutinePeak, float64(g.Peak), basis)
			s.Add(metric.GoroutineBytes, float64(g.Bytes), basis)
		}
		if g.Created > 0 {
			if least, ok := s.Values[metric.StackSizeStart]; !ok || float64(g.StartMin) < least {
				s.Values[metric.StackSizeStart], s.Basis[metric.StackSizeStart] = float64(g.StartMin), metric.Counted
			}
			raise(s, metric.StackSizeStartMax, g.StartMax)
		}
	}
	if b.Has(model.ProbeStack) {
		b.addStacks()
		b.addStackLog()
	}
}
